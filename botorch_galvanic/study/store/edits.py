"""Edits of study.toml that bear on what is already recorded."""

import logging
from dataclasses import replace
from typing import Any

from botorch_galvanic.corrosion import reference_potential
from botorch_galvanic.io.files import FileError
from botorch_galvanic.space import Point
from botorch_galvanic.study.store.couple import SOLVER_UNITS
from botorch_galvanic.study.store.ledger import Ledger
from botorch_galvanic.study.store.records import EnvironmentEntry, RunEntry, ScanEntry
from botorch_galvanic.study.store.sections import CoupleSection
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import numbers

# What the solver took for a setting before study.toml had it.
_DEFAULTS = {
    key: field.default
    for key, field in CoupleSection.model_fields.items()
    if not field.is_required()
}
logger = logging.getLogger(__name__)


def check_meaning(settings: Settings, ledger: Ledger, file: str) -> None:
    """Refuse an edit that would change what the recorded numbers mean.

    Outputs may be added, and so may an input for what `[couple]` has fixed until now.
    """
    now, before = _meaning(settings), ledger.fact("meaning", [])
    freed = _freed(settings, ledger, before)
    gone, new = set(before) - set(now), set(now) - set(before)
    new -= {_phrase(settings, name) for name in freed}
    other_inputs = any(not phrase.startswith("the output") for phrase in gone | new)
    finished = [*ledger.runs_with("done"), *ledger.measurements_with("done")]
    recorded = {f"the output {name}" for run in finished for name in run.results}
    lost = any(
        phrase == name or phrase.startswith(f"{name} (") for phrase in gone for name in recorded
    )
    if lost or (other_inputs and (finished or ledger.environments_with("done"))):
        raise FileError(
            file,
            f"it has {'; '.join(sorted(new)) or 'nothing'} where the record has "
            f"{'; '.join(sorted(gone)) or 'nothing'}. Put that back. To go on with other inputs "
            "or units, `export` the runs and `init` a new study.",
        )
    entries: list[RunEntry | EnvironmentEntry] = [*ledger.runs.values()]
    entries += [*ledger.measurements.values(), *ledger.environments.values()]
    if other_inputs:
        for proposal in entries:
            ledger.put(replace(proposal, status="withdrawn", point={}), "inputs changed")
    elif freed:
        _fill_in(settings, ledger, entries, freed)
    ledger.put_fact("meaning", now)
    if not edited_couple(settings, ledger):
        ledger.put_fact("couple", settings.solver.basis)
    measurements = ledger.measurements_with("pending", "done")
    points = [record.point for record in (*ledger.records.all, *measurements)]
    for entry in settings.space.inputs:
        for value in {point[entry.name] for point in points if entry.name in point}:
            if not entry.accepts(value):
                problem = f"inputs.{entry.name} must allow {value!r}, which is on record."
                raise FileError(file, problem)


def _meaning(settings: Settings) -> list[str]:
    inputs = [_phrase(settings, name) for name in settings.inputs]
    return sorted([*inputs, *(f"the output {settings.label(name)}" for name in settings.outputs)])


def _phrase(settings: Settings, name: str) -> str:
    kind = "choice" if settings.inputs[name].choices else "input"
    return f"the {'costly ' * (name in settings.costly)}{kind} {settings.label(name)}"


def _freed(settings: Settings, ledger: Ledger, before: list[str]) -> Point:
    """The new inputs that were fixed under `[couple]`, each with the value that it had."""
    if settings.couple is None:
        return {}
    # What the solver used counts over a line that was edited since, and that over an older line.
    kept = {key.removeprefix("couple."): value for key, value in ledger.fact("couple", {}).items()}
    lines = settings.couple.model_dump(exclude_unset=True)
    is_solved = any(run.is_solved for run in ledger.runs.values())
    known = _DEFAULTS | (kept if is_solved else kept | lines)
    words = {word for phrase in before for word in phrase.split()}
    new = [name for name in settings.inputs if name not in words and known.get(name) is not None]
    solver = settings.solver
    sizes = {name: known[name] for name in new if name in SOLVER_UNITS and solver.has_inputs(name)}
    values = {name: float(f"{value:.12g}") for name, value in solver.as_inputs(sizes).items()}
    return values | {name: known[name] for name in new if name == "shape"}


def _fill_in(
    settings: Settings, ledger: Ledger, entries: list[RunEntry | EnvironmentEntry], freed: Point
) -> None:
    costly = {name: value for name, value in freed.items() if name in settings.costly}
    for entry in filter(lambda entry: entry.point, entries):
        if isinstance(entry, EnvironmentEntry):
            entry = replace(entry, proposed=entry.proposed and entry.proposed | costly)
        added = costly if isinstance(entry, EnvironmentEntry) else freed
        ledger.put(replace(entry, point=entry.point | added), "input added")


def convert_mass_losses(settings: Settings, ledger: Ledger) -> None:
    """The current that a mass loss stands for follows an edit of the equivalent weight."""
    weighed = [entry for entry in ledger.measurements_with("done") if entry.equivalent_weight]
    if not (weighed and settings.couple):
        return
    weights = settings.solver.arguments([entry.point for entry in weighed])["equivalent_weight"]
    for entry, weight in zip(weighed, weights.tolist(), strict=True):
        name, ratio = settings.solver.current, (entry.equivalent_weight or weight) / weight
        if ratio != 1 and (old := entry.results.get(name)):
            new = replace(old, value=old.value * ratio, sd=old.sd and old.sd * ratio)
            results = {**entry.results, name: new}
            ledger.put(replace(entry, results=results, equivalent_weight=weight), "converted")


def check_unapplied(settings: Settings, ledger: Ledger, file: str) -> None:
    """Refuse to go on with scans or solved runs that rest on values which have been edited."""
    if edited := edited_scans(settings, ledger):
        first = min(edited)
        key, now = next(iter(edited[first].items()))
        affected = numbers("scan", [number for number in edited if key in edited[number]])
        raise FileError(
            file,
            f"cell.{key} is {_shown(now)}, but it was {_shown(getattr(ledger.scans[first], key))} "
            f"for {affected}. If the old value was a mistake, run `record` with "
            "`applies_to='all'`. If the cell has changed since, run it with `applies_to='later'`.",
        )
    for key, (was, now) in edited_couple(settings, ledger).items():
        raise FileError(
            file,
            f"{key} is {_shown(now)}, but runs were solved for {_shown(was)}. Put that back, or "
            "run `record` with `applies_to='all'` to queue those runs again.",
        )
    if old := [run.id for run in ledger.runs.values() if run.superseded]:
        logger.warning(
            f"An earlier version solved {numbers('run', old)} as if the joint had the diffusion "
            "layer of the scans' cell. `simulate` solves them for still brine or, if [couple] has "
            "one, for its service_layer."
        )


def _shown(value: Any) -> str:
    return "not given" if value is None else repr(value) if isinstance(value, str) else f"{value:g}"


def cell_values(settings: Settings, scan: ScanEntry) -> dict[str, Any]:
    """What `[cell]` says that bears on `scan`."""
    cell = settings.cell
    values: dict[str, Any] = cell.model_dump(include={"diffusion_layer", "resistance_ohm"})
    if cell.reference is not None:
        values["reference"] = cell.reference
    if cell.area_cm2 is not None and scan.area_cm2 is not None:
        values["area_cm2"] = cell.area_cm2
    if cell.kind is not None:
        values["rpm"] = cell.rpm
    return values


def differing(settings: Settings, scan: ScanEntry) -> dict[str, Any]:
    """The values of `[cell]` that are not those of `scan`."""

    def differs(key: str, value: Any) -> bool:
        if key == "reference":
            return reference_potential(value) != reference_potential(scan.reference)
        return value != getattr(scan, key)

    return {key: value for key, value in cell_values(settings, scan).items() if differs(key, value)}


def edited_scans(settings: Settings, ledger: Ledger) -> dict[int, dict[str, Any]]:
    """By scan in use, the new values of the conditions that it took from `[cell]`."""
    edited = {
        scan.id: {k: v for k, v in differing(settings, scan).items() if k in (scan.followed or ())}
        for scan in ledger.scans.values()
        if scan.status == "done"
    }
    return {number: values for number, values in edited.items() if values}


def adopt_older_scans(settings: Settings, ledger: Ledger, file: str) -> None:
    """Format 1 did not keep what a scan took from `[cell]`, so go by where the two agree.

    A value that no scan has may have been edited. Reading goes on, but writing must ask first.
    """
    older = [scan for scan in ledger.scans.values() if scan.followed is None]
    apart = [set(differing(settings, scan)) for scan in older if scan.status == "done"]
    edited = set.intersection(*apart) if apart else set()
    for scan in older:
        own = differing(settings, scan).keys() - (edited if ledger.writes else set())
        followed = sorted(cell_values(settings, scan).keys() - own)
        ledger.scans[scan.id] = replace(scan, followed=followed)
        ledger.store(ledger.scans[scan.id])
    for key in sorted(edited) if not ledger.writes else ():
        logger.warning(f"{file}: cell.{key} is not the value that the scans were read with.")


def edited_couple(settings: Settings, ledger: Ledger) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each part of the solver's basis that has changed under it."""
    if not any(run.is_solved for run in ledger.runs.values()):
        return {}
    used = {f"couple.{key}": value for key, value in _DEFAULTS.items()} | ledger.fact("couple", {})
    edited: dict[str, tuple[Any, Any]] = {}
    for key, now in settings.solver.basis.items():
        # An anode without a section of its own had the values under [couple].
        was = used.get(key, used.get(f"couple.{key.rpartition('.')[2]}", now))
        edited |= {key: (was, now)} if was != now else {}
    return edited
