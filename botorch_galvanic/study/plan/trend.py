"""The built-in solver, on kinetics pooled over a study's own scans, as its surrogate's trend."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import Cell, CoupleTrend, assumed_anode, fit_trend
from botorch_galvanic.corrosion.kinetics.trend import Measured
from botorch_galvanic.io import convert
from botorch_galvanic.space import Point
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import RATE_UNIT, SOLVER_UNITS
from botorch_galvanic.study.store.records import ROLES, EnvironmentEntry, ScanEntry
from botorch_galvanic.study.store.settings import Settings

# Pooling fits every scan. Beyond this many environments of one metal, the runs teach the surrogate
# what further scans would add to the trend.
MOST_POOLED = 16
Item = TypeVar("Item")


class StudyScan(NamedTuple):
    """A scan in use, with the costly choices that it stands for, such as the metal."""

    entry: ScanEntry
    measured: Measured
    choices: Point


@dataclass(frozen=True)
class SolverTrend:
    """One output of the couple, for a table of the study's inputs.

    Attributes:
        settings: They say what the inputs and outputs mean to the solver.
        output: The current or the junction rate.
        couples: For each choice of metals and shape, those `choices` and the pooled `kinetics`.
        factors: By input, how many times the table's values exceed the study's.
    """

    settings: Settings
    output: str
    couples: Sequence[Mapping[str, Any]]
    factors: Mapping[str, float] = field(default_factory=dict)
    name = "couple solver"

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        values = np.zeros(len(table))
        for number, rows, arguments in self._by_couple(table):
            values[rows] = self._values(self._kinetics[number], arguments)
        return values

    def doubt(self, table: pd.DataFrame) -> np.ndarray:
        """The SD of each independent error that the scans, and so the results, have in common."""
        quantity = "current" if self.output == self.settings.solver.current else "junction"
        parts = np.zeros((len(table), 1))
        for number, rows, arguments in self._by_couple(table):
            kinetics = self._kinetics[number]
            sizes = np.abs(self._values(kinetics, arguments))[:, None]
            own = sizes * kinetics.doubt(arguments, quantity, in_parts=True)
            parts = np.broadcast_to(parts, (len(table), own.shape[1])).copy()
            parts[rows] = own
        return parts

    @cached_property
    def _kinetics(self) -> list[CoupleTrend]:
        return [CoupleTrend.from_dict(part["kinetics"]) for part in self.couples]

    def _by_couple(self, table: pd.DataFrame) -> Iterator[tuple[int, np.ndarray, pd.DataFrame]]:
        """Each couple that `table` has, which rows are its own, and their solver's arguments."""
        table = table.assign(**{name: table[name] / by for name, by in self.factors.items()})
        arguments = self.settings.solver.arguments(table)
        for number, part in enumerate(self.couples):
            rows = np.ones(len(table), dtype=bool)
            for name, label in part["choices"].items():
                rows &= (table[name] == label).to_numpy()
            if rows.any():
                yield number, rows, arguments if rows.all() else arguments[rows]

    def _values(self, kinetics: CoupleTrend, arguments: pd.DataFrame) -> np.ndarray:
        if self.output == self.settings.solver.current:
            return kinetics.current(arguments) * self.settings.solver.current_factor(arguments)
        metal = (arguments[name].to_numpy() for name in ("equivalent_weight", "density"))
        # The study's rate is the anode's, which a reversed couple protects.
        rate = kinetics.junction_rate(arguments, *metal) * (kinetics.current(arguments) > 0)
        return convert(rate, RATE_UNIT, self.settings.unit(self.output))

    def to_data(self) -> dict[str, Any]:
        data = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return data | {"settings": self.settings.model_dump(mode="json")}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        # Beside a trend of format 1 stood its doubt, as the same table over the film alone.
        couples = [
            {
                "choices": part["choices"],
                "kinetics": {"doubts": part.get("doubt")} | part["kinetics"],
            }
            for part in data["couples"]
        ]
        settings = Settings.model_validate(data["settings"])
        return cls(**{**data, "settings": settings, "couples": couples})


def pooled_scans(book: Book) -> list[StudyScan]:
    """Those that results rest on, so that one fit still serves both stages of a round.

    A shared scan has the brine in which it was measured, and only the choices it is restricted to.
    """
    settings, ledger = book.settings, book.ledger
    if settings.solver.obstacle or getattr(settings.couple, "trend", None) != "solver":
        return []
    served = {run.environment for run in ledger.runs_with("done")}
    # By role and metal, the replicates of each environment. Those that are shared count once.
    kinds: dict[tuple, dict[int, tuple[list[ScanEntry], Point]]] = defaultdict(dict)
    for environment, role in product(ledger.environments_with("done"), ROLES):
        if environment.id in served and (scans := ledger.scans_in_use(environment.id, role)):
            choices = _choices(environment) if scans[0].environment else scans[0].serves
            metal = choices.get(settings.solver.metal_input(role) or "")
            kinds[role, metal][scans[0].id] = scans, choices
    found = [
        StudyScan(scan, (book.curve(scan), *book.measured_in(scans)), choices)
        for kind in kinds.values()
        for scans, choices in _spread([*kind.values()])
        for scan in scans
    ]
    return found if any(scan.entry.metal == "cathode" for scan in found) else []


def _choices(environment: EnvironmentEntry) -> Point:
    return {name: value for name, value in environment.point.items() if isinstance(value, str)}


def _spread(items: list[Item]) -> list[Item]:
    """Up to `MOST_POOLED` of them, at even steps from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(len(items), MOST_POOLED))
    return [items[round(place)] for place in places]


def pool_kinetics(
    settings: Settings, scans: Sequence[StudyScan], *, with_doubt: bool = True
) -> list[dict[str, Any]]:
    """The `couples` of a `SolverTrend`."""
    metals = {role: settings.solver.metal_input(role) for role in ROLES}
    names = [name for name in (*metals.values(), "shape") if name in settings.inputs]
    ends = {name: (spec.bounds or spec.choices or ())[:2] for name, spec in settings.inputs.items()}
    corners = settings.solver.arguments(pd.DataFrame(ends))
    ranges = {name: tuple(corners[name].tolist()) for name in SOLVER_UNITS}
    couples = []
    for labels in product(*(settings.inputs[name].choices or () for name in names)):
        choices, found = dict(zip(names, labels, strict=True)), {}
        for role, name in metals.items():
            of_role = [scan for scan in scans if scan.entry.metal == role]
            own = [s for s in of_role if name not in s.choices or s.choices[name] == choices[name]]
            # A metal that has no scan yet borrows the others'. The GP learns how far off that is.
            found[role] = [scan.measured for scan in own or of_role]
        anodes = found["anode"] or [(assumed_anode(), *found["cathode"][0][1:])]
        shape = choices.get("shape", settings.solver.shapes[0])
        kinetics = fit_trend(
            anodes,
            found["cathode"],
            Cell(),
            ranges,
            shape,
            service_layer=settings.solver.service_layer,
            with_doubt=with_doubt,
        )
        couples.append({"choices": choices, "kinetics": kinetics.to_dict()})
    return couples
