"""A study opened for one command: its settings and its ledger, checked against each other."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from botorch_galvanic.corrosion import Cell, PolarizationCurve, convert_reference
from botorch_galvanic.corrosion.kinetics.hierarchy import POTENTIAL_SCATTER
from botorch_galvanic.corrosion.kinetics.metal_fit import (
    MetalFit,
    carry_anode,
    fit_anode,
    fit_cathode,
)
from botorch_galvanic.corrosion.scans.stated_brine import StatedBrine, assumed
from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.saving import write_file
from botorch_galvanic.space import Output
from botorch_galvanic.study.store.couple import BRINE
from botorch_galvanic.study.store.edits import (
    adopt_older_scans,
    check_meaning,
    check_unapplied,
    convert_mass_losses,
)
from botorch_galvanic.study.store.ledger import Ledger, open_ledger
from botorch_galvanic.study.store.records import ROLES, Role, ScanEntry
from botorch_galvanic.study.store.settings import Settings, parse_settings

SETTINGS_FILE, LEDGER_FILE, SHEETS_FOLDER = "study.toml", "ledger.sqlite", "sheets"
MIN_RESULTS = 5


class Consent(NamedTuple):
    """What the user has explicitly allowed a command."""

    correct: bool = False
    replicate: bool = False
    accept: bool = False


@dataclass(frozen=True)
class Book:
    """What every step works on. `messages` collects what the step has to tell the user."""

    folder: Path
    settings: Settings
    ledger: Ledger
    consent: Consent
    messages: list[str] = field(default_factory=list)

    def say(self, message: str) -> None:
        if message not in self.messages:
            self.messages.append(message)

    @property
    def outputs(self) -> list[Output]:
        """The outputs as a campaign takes them, with `settings.output` first.

        One that has a negative result, or that may be reversed, is not positive.
        """
        settings, main = self.settings, self.settings.output
        runs = [*self.ledger.runs_with("done"), *self.ledger.measurements_with("done")]
        signed = {name for run in runs for name, value in run.values.items() if value < 0}
        signed |= set(filter(self.may_be_reversed, settings.outputs))
        return [
            Output(
                spec.name,
                spec.unit,
                spec.positive and spec.name not in signed,
                spec.target_error or (settings.stop.target_error if spec is main else None),
                spec.bounds,
            )
            for spec in sorted(settings.outputs.values(), key=lambda spec: spec is not main)
        ]

    @property
    def cost(self) -> float | None:
        """What has been spent, if the study states its costs."""
        if (costs := self.settings.costs) is None:
            return None
        records, real = self.ledger.records, self.ledger.measurements_with("done", "failed")
        whole = replace(records, runs=[*records.runs, *real])
        return whole.cost(costs.scan, costs.simulation, self.settings.measurement_cost or 0)

    @property
    def predictable(self) -> list[str]:
        """The outputs that have enough results for a surrogate, the main one first."""
        names = dict.fromkeys([self.settings.output.name, *self.settings.outputs])
        return [name for name in names if len(self.ledger.records.with_result(name)) >= MIN_RESULTS]

    def may_be_reversed(self, output: str) -> bool:
        """Whether this is a couple's current, and the record shows that it can be negative.

        The metals' names cannot tell. A negative result does, and so does a cathode's scan that
        does not rest clearly above the anode's.
        """
        ledger = self.ledger
        if output != self.settings.solver.current:
            return False
        finished = [*ledger.runs_with("done"), *ledger.measurements_with("done")]
        if any(run.values.get(output, 0) < 0 for run in finished):
            return True
        for environment in ledger.environments:
            anodes, cathodes = (
                [curve.corrosion_potential for curve in self.curves(environment, role)]
                for role in ROLES
            )
            if anodes and cathodes and min(cathodes) < max(anodes) + POTENTIAL_SCATTER:
                return True
        return False

    def brine(self, environment: int) -> tuple[float, float]:
        """The temperature in °C and the chloride in mol/L, for a study that knows them."""
        point, solver = self.ledger.environments[environment].point, self.settings.solver
        return solver.value(point, "temperature"), solver.value(point, "chloride")

    def measured_in(self, scans: Sequence[ScanEntry]) -> StatedBrine:
        """The brine of replicates: their environment's, or as stated, or as the study fixes it."""
        settings = self.settings
        if scans[0].environment and settings.solver.has_brine:
            return self.brine(scans[0].environment)
        known = {k: getattr(settings.couple, k, None) for k in BRINE if k not in settings.inputs}
        for scan in reversed(scans):
            known |= scan.brine
        return known.get("temperature"), known.get("chloride")

    def curve(self, scan: ScanEntry) -> PolarizationCurve:
        """A scan on the study's reference scale, with what is known of its cell."""
        curve = self.ledger.curve(scan.id).replace(
            resistance=scan.resistance, rpm=scan.rpm, diffusion_layer=scan.diffusion_layer
        )
        return convert_reference(curve, scan.reference, self.settings.solver.scale)

    def curves(self, environment: int, role: Role) -> list[PolarizationCurve]:
        """The replicates of one metal that an environment's runs rest on."""
        return list(map(self.curve, self.ledger.scans_in_use(environment, role)))

    def fit(
        self, environment: int | None, scans: Sequence[ScanEntry], *, accept: bool = False
    ) -> MetalFit | None:
        """The fit to replicates, or None for a cathode in a brine that the study does not know."""
        is_anode, curves = scans[0].metal == "anode", list(map(self.curve, scans))
        measured = self.measured_in(scans)
        if environment is None or not self.settings.solver.has_brine:
            return fit_anode(curves, Cell(), *assumed(measured)) if is_anode else None
        if is_anode:
            return carry_anode(curves, Cell(), measured, self.brine(environment))
        return fit_cathode(curves, Cell(), *self.brine(environment), accept=accept)


def settings_text(folder: Path) -> str:
    if not (folder / SETTINGS_FILE).is_file():
        raise FileError(str(folder), f"there is no {SETTINGS_FILE} here. `init` starts a study.")
    return Source.read(folder / SETTINGS_FILE).text.removesuffix("\n") + "\n"


def load_settings(folder: Path) -> Settings:
    return checked_settings(settings_text(folder), folder)


def checked_settings(text: str, folder: Path) -> Settings:
    file = str(folder / SETTINGS_FILE)
    settings = parse_settings(text, file)
    for (section, key), path in settings.files.items():
        if not (folder / path).is_file():
            raise FileError(file, f"{section}.{key}: there is no file {folder / path}.")
    return settings


@contextmanager
def started_ledger(folder: Path, *, write: bool) -> Iterator[Ledger]:
    settings_text(folder)
    unstarted = FileError(
        str(folder), f"there is no {LEDGER_FILE} here. `init` starts one from this {SETTINGS_FILE}."
    )
    if not (folder / LEDGER_FILE).is_file():
        raise unstarted
    with open_ledger(folder / LEDGER_FILE, write=write) as ledger:
        if ledger.is_new:
            raise unstarted
        yield ledger


@contextmanager
def open_book(
    folder: Path, consent: Consent | None = None, *, write: bool, applying_edit: bool = False
) -> Iterator[Book]:
    with started_ledger(folder, write=write) as ledger:
        settings, file = load_settings(folder), str(folder / SETTINGS_FILE)
        check_meaning(settings, ledger, file)
        adopt_older_scans(settings, ledger, file)
        convert_mass_losses(settings, ledger)
        if not applying_edit:
            check_unapplied(settings, ledger, file)
        yield Book(folder, settings, ledger, consent or Consent())


@contextmanager
def undoing(file: Path) -> Iterator[None]:
    """Put `file` back if the block fails. That takes no room, so it works on a full disk."""
    before = file.with_name(f".{file.name}.{uuid.uuid4().hex[:8]}.before")
    if existed := file.exists():
        write_file(before, file.read_bytes())
    try:
        yield
    except Exception:
        before.replace(file) if existed else file.unlink(missing_ok=True)
        raise
    finally:
        before.unlink(missing_ok=True)
