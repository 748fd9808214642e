"""What a table says of real specimens beyond a study's own columns, such as their mass loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.corrosion.rates import mass_loss
from botorch_galvanic.io import Table, convert
from botorch_galvanic.io.units import is_convertible, with_unit
from botorch_galvanic.space import Point
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.store.settings import Settings

LOSS, CONTROL = "mass loss", "control mass loss"
AIR = ("humidity", "salt load")  # Their usual units go without saying.
# By name, what else a column may be called, and the kinds of unit that it may have.
COLUMNS = {
    "humidity": (("relative humidity", "RH"), ("%",)),
    "salt load": (("salt loading", "load density"), ("g/m2",)),
    LOSS: (("weight loss", "anode mass loss"), ("g", "g/m", "g/m2")),
    CONTROL: (("control", "uncoupled mass loss", "blank mass loss"), ("g", "g/m", "g/m2")),
    "duration": (("exposure time", "exposure"), ("h",)),
    "width": (("joint width", "joint length"), ("m",)),
}


class Column(NamedTuple):
    header: str
    unit: str
    values: np.ndarray
    errors: np.ndarray


@dataclass(frozen=True)
class Specimens:
    """Those `columns` by name, each row's salt, and by row the values that have been taken."""

    table: Table
    columns: dict[str, Column]
    salts: Sequence[str]
    stated: dict[int, dict[str, float | str]] = field(default_factory=dict)

    @classmethod
    def read(cls, table: Table, settings: Settings, headers: Mapping[str, str]) -> Self:
        units = {name: kinds for name, (_, kinds) in COLUMNS.items() if name in headers}
        current = settings.solver.current
        # An ammeter reads the whole specimen's current.
        is_whole = current in headers and is_convertible(table.unit(headers[current]) or "", "A")
        if is_whole and settings.solver.is_per_length:
            units[current] = ("A",)
        columns = {
            name: _read_column(table, name, headers, kinds)
            for name, kinds in units.items()
            if name == current or table.frame[headers[name]].notna().any()
        }
        return cls(table, columns, entries.read_texts(table, headers.get("salt")))

    def has(self, name: str, at: int) -> bool:
        return name in self.columns and not np.isnan(self.columns[name].values[at])

    def take(self, name: str, at: int, purpose: str = "") -> float:
        if not self.has(name, at):
            example = with_unit(name, COLUMNS[name][1][0])
            problem = f"{purpose} needs the {name}. Add a column {example!r}, or give it with"
            raise self.table.error(f"{problem} `values={{{name!r}: VALUE}}`.", at)
        column = self.columns[name]
        value = float(column.values[at])
        self.stated.setdefault(at, {})[with_unit(name, column.unit)] = float(f"{value:.12g}")
        return value

    def used(self) -> dict[str, tuple[np.ndarray, str]]:
        """The values and the unit of each column that some row has needed."""
        taken = {header for stated in self.stated.values() for header in stated}
        return {
            name: (column.values, column.unit)
            for name, column in self.columns.items()
            if with_unit(name, column.unit) in taken
        }

    def current(self, settings: Settings, at: int, point: Point) -> tuple[Result, float | None]:
        """The study's current, and the equivalent weight if it comes from a mass loss."""
        solver, weight = settings.solver, None
        name = LOSS if self.has(LOSS, at) else solver.current
        value, sd, unit = (
            self.take(name, at),
            self.columns[name].errors[at],
            self.columns[name].unit,
        )
        arguments = solver.arguments([point])
        factor, is_strip = solver.current_factor(arguments)[0], arguments["shape"][0] == "strip"
        if unit == "g/m2":
            factor *= solver.anode_area(arguments)[0]
        elif unit == "g/m" and not is_strip:
            raise self.table.error("give a disk's mass loss in g or in g/m2.", at)
        elif unit != "g/m" and is_strip:
            factor /= self.take("width", at, f"a strip's {name} in {unit}")
        if name == LOSS:
            weight = float(arguments["equivalent_weight"][0])
            factor /= float(mass_loss(3600 * self.take("duration", at, "a mass loss"), weight))
        if name == LOSS and self.has(CONTROL, at):
            if self.columns[CONTROL].unit != unit:
                raise self.table.error(f"give the control's mass loss in {unit} too.", at)
            value -= self.take(CONTROL, at)
            sd = np.hypot(sd, np.nan_to_num(self.columns[CONTROL].errors[at]))
        return Result(float(value * factor), None if np.isnan(sd) else float(sd * factor)), weight


def _read_column(
    table: Table, name: str, headers: Mapping[str, str], kinds: Sequence[str]
) -> Column:
    header = headers[name]
    stated = table.unit(header) or (kinds[0] if name in AIR else "")
    if not (unit := next((kind for kind in kinds if stated and is_convertible(stated, kind)), "")):
        problem = f"state the unit of the {name}, such as {' or '.join(kinds)}."
        raise table.error(problem, column=header)
    values = table.numbers(header, stated, name=name, blanks=True)
    table.require_possible(header, name, values, stated)
    if name in ("duration", "width", "salt load") and (values <= 0).any():
        raise table.error(f"the {name} must be above 0.", np.argmax(values <= 0), header)
    errors = np.full(len(values), np.nan)
    if column := headers.get(f"{name} error"):
        errors = entries.read_errors(table, column, stated, values)
    return Column(header, unit, convert(values, stated, unit), convert(errors, stated, unit))
