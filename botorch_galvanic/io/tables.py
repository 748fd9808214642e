"""A table that knows where it came from: finding its columns, and reading them as numbers."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import FileError
from botorch_galvanic.io.headers import (
    Header,
    UnclearHeader,
    name_key,
    read_header,
    units_announced,
)
from botorch_galvanic.io.numbers import is_number, parse_number, split_quantity
from botorch_galvanic.io.quantities import convert_as, impossible, words_for
from botorch_galvanic.io.units import is_convertible, is_same_unit, is_unit

_WITH_UNIT = re.compile(r"(.+?)\s*[(\[]((?:[^()\[\]]|\([^()]*\))+)[)\]]")


@dataclass(frozen=True)
class Table:
    """A frame that remembers its file and its row numbers there, so that errors can name them.

    Attributes:
        frame, name, rows: The table, the name of its file, and the number of each row there.
        titles: The text above the data.
        left_out: What each row that was left out is, by its number. `notes` puts that in words.
        marks: The decimal marks that the file's numbers show.
        units: The units that the user has stated for columns, through `told`.
        remarks: The file's titles, comments and footer, without the names of the columns.

    Example:
        >>> from botorch_galvanic.io import load_table, write_file
        >>> table = load_table(write_file("films.csv", "Run,Film (mm)\\n1,2\\n2,50 um"))
        >>> table.numbers(table.require("film"), "um").tolist()
        [2000.0, 50.0]
    """

    frame: pd.DataFrame
    name: str
    rows: Sequence[int]
    titles: str = ""
    left_out: Mapping[int, str] = field(default_factory=dict)
    marks: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    remarks: str = ""

    @property
    def notes(self) -> list[str]:
        """A sentence for each kind of row that was left out."""
        rows: dict[str, list[str]] = {}
        for number, kind in self.left_out.items():
            rows.setdefault(kind, []).append(str(number))
        return [
            f"Left out as {kind}: row{'s' * (len(found) > 1)} {', '.join(found[:20])}"
            + (f" and {len(found) - 20} more." if found[20:] else ".")
            for kind, found in rows.items()
        ]

    def announced(self) -> "Table":
        """This table, after a warning with its `notes` if it has any."""
        if self.left_out:
            warnings.warn(f"{self.name}: {' '.join(self.notes)}", stacklevel=3)
        return self

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "the table") -> "Table":
        """A `frame` from memory, which messages call by `name`."""
        return cls(frame.rename(columns=str).reset_index(drop=True), name, range(1, len(frame) + 1))

    def error(
        self, problem: str, position: int | np.integer | None = None, column: str = ""
    ) -> FileError:
        """The error for a `problem` in the row at `position` of the frame, and in `column`."""
        row = None if position is None else self.rows[int(position)]
        return FileError(self.name, problem, row, column)

    @contextmanager
    def blaming(self, position: int | None = None, column: str = "") -> Iterator[None]:
        """Restate a `ValueError` as the `error` of the row at `position`, and of `column`."""
        try:
            yield
        except ValueError as error:
            raise self.error(str(error), position, column) from None

    def find(self, *names: str) -> str | None:
        """The column that has one of `names`, in any letter case and with or without a unit."""
        for name in names:
            found = [
                column
                for column in self.frame
                if name_key(name) in (name_key(column), name_key(read_header(column).name))
            ]
            if name in found and f"_{name}" not in found:
                return name
            if len(found) > 1:
                first, second = (column.lstrip("_") for column in found[:2])
                raise self.error(f"both {first!r} and {second!r} could be {name}. Keep one.")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        """As `find`, but it is an error if no column has one of `names`."""
        column, unit = self._named(*names)
        if column is None or (unit and self.units.get(column) != unit):
            present = ", ".join(map(repr, self.frame.columns[:20]))
            raise self.error(f"there is no column {names[0]!r}. Its columns are {present}.")
        return column

    def told(self, names: Iterable[str]) -> "Table":
        """This table, where each of `names` such as "T_air (°F)" gives a column its unit."""
        units = dict(self.units)
        for column, unit in map(self._named, names):
            if column and unit:
                own = ""
                with suppress(UnclearHeader):
                    own = read_header(column).unit_as((), unit)
                # The user may add to the header's unit, as in "0.1 °C" or "g/L NaCl".
                if (
                    own
                    and is_convertible(own, unit)
                    and not is_same_unit(own, unit)
                    and own not in unit
                ):
                    raise self.error(f"the header says {own}, not {unit}.", column=column)
                units[column] = unit
        return replace(self, units=units)

    def _named(self, *names: str) -> tuple[str | None, str]:
        """The column, and the unit that the first name adds to it."""
        parts = _WITH_UNIT.fullmatch(names[0].strip())
        if parts and names[0] not in self.frame and parts[1] in self.frame:
            return parts[1], parts[2]
        if (column := self.find(*names)) or not parts:
            return column, ""
        return self.find(parts[1]), parts[2]

    def header(self, column: str) -> Header:
        """What the header of `column` says, with the unit that the user has stated for it."""
        header = read_header(column)
        return replace(header, unit=self.units.get(column, header.unit))

    def unit(self, column: str) -> str | None:
        """The unit in the header of `column` or else in its cells; None if it holds mostly text."""
        cells, stated = self.frame[column].dropna(), self.header(column).unit
        if pd.api.types.is_numeric_dtype(cells):
            return stated
        parts = [split_quantity(str(cell)) for cell in cells]
        # Grades such as 316L, 304H and 17-4PH are labels, unless a space sets a unit apart.
        pairs = zip(parts, map(str, cells), strict=True)
        units = (
            u for (_, u), cell in pairs if f" {u}" in cell or (is_unit(u) and u not in "LlHSDd")
        )
        unit = stated or next(filter(None, units), "")
        fitting = sum(is_number(n) and is_convertible(own or unit, unit) for n, own in parts)
        return unit if 2 * fitting > len(cells) else None

    def stated_unit(self, column: str, name: str, unit: str) -> str:
        """The unit that a `column` states for the quantity `name`, which is wanted in `unit`."""
        if column in self.units:
            return self.units[column]
        try:
            return self._own_unit(column, name, unit) or self._unannounced(unit)
        except UnclearHeader as doubt:
            if "no unit" in str(doubt) and self._has_units_in_cells(column):
                return ""
            example = f"{column} ({unit or '1'})"
            raise self.error(
                f"{doubt}. Give the unit of its numbers in a plain header, or after the column's "
                f"name in the option that chooses it, as in {example!r}.",
                column=column,
            ) from None

    def _own_unit(self, column: str, name: str, unit: str) -> str:
        # A name may end like a unit, as "param_a" does. Brackets or a % still make one.
        if name_key(column) == name_key(name) and not column.endswith(tuple(")]）］%")):
            return "%" * ("%" in column and "%" not in name)
        if name_key((header := read_header(column)).name) == name_key(name):
            return header.unit
        return header.unit_as(words_for(name), unit)

    def _unannounced(self, unit: str) -> str:
        """No unit, unless a remark or a column of units names another than the usual `unit`."""
        for other in units_announced(self.remarks + self.listed("units?|scale")):
            if unit and is_convertible(other, unit) and not is_same_unit(other, unit):
                raise UnclearHeader(f"it states no unit, and the file mentions {other}")
        return ""

    def listed(self, words: str) -> str:
        """Lines such as "Unit: mm", from the columns of text that have one of `words` in a name."""
        return "".join(
            f"{column}: {cell}\n"
            for column, cells in self.frame.items()
            if cells.dtype.kind == "O" and re.search(rf"(?i)(?<![a-z])({words})(?![a-z])", column)
            for cell in cells.dropna().unique()[:20]
        )

    def _has_units_in_cells(self, column: str) -> bool:
        return all(split_quantity(str(cell))[1] for cell in self.frame[column].dropna())

    def numbers(
        self,
        column: str,
        unit: str | None = None,
        *,
        name: str = "",
        blanks: bool = False,
        bare: bool = False,
    ) -> np.ndarray:
        """A `column` as finite floats, converted to `unit` if the header or a cell states another.

        With the `name` of its quantity, a word in the header that is not understood is an error.
        With `blanks`, an empty cell gives NaN rather than an error. With `bare`, the header is
        only a name, even if it ends like a unit, as "param_a" does. A % in it still counts.
        """
        if name:
            stated = self.stated_unit(column, name, unit or "")
        else:
            stated = "" if bare and "%" not in column else self.header(column).unit
        cells, own = self.frame[column], np.zeros(len(self.frame), dtype=bool)
        if stated and unit:
            with self.blaming(column=column):
                convert_as(name, 1.0, stated, unit, column)
        if not pd.api.types.is_numeric_dtype(cells):
            target = unit or stated or self.unit(column) or ""
            read = [self._number(at, column, cell, name, target) for at, cell in enumerate(cells)]
            cells, own = pd.Series([n for n, _ in read]), np.array([o for _, o in read], dtype=bool)
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        for at in np.flatnonzero(np.isinf(values) if blanks else ~np.isfinite(values)):
            problem = "is empty" if np.isnan(values[at]) else "is infinite"
            raise self.error(f"the cell {problem}, and a number is needed.", at, column)
        if not (stated and unit):
            return values
        return np.where(own, values, convert_as(name, values, stated, unit, column))

    def require_possible(self, column: str, name: str, values: np.ndarray, unit: str) -> None:
        """Refuse those `values` in `unit`, of a `column`, that the quantity `name` cannot have."""
        if found := impossible(name, values, unit):
            raise self.error(found[1], found[0], column)

    def _number(self, at: int, column: str, cell: Any, name: str, unit: str) -> tuple[float, bool]:
        """The cell's value, and whether it had a unit of its own, and so is in `unit` already."""
        if pd.isna(cell) or (is_number(cell) and not isinstance(cell, str)):
            return np.nan if pd.isna(cell) else float(cell), False
        with self.blaming(at, column):
            number, own = split_quantity(str(cell))
            value = float(parse_number(number, self.marks))
            return convert_as(name, value, own, unit, column) if own else value, bool(own)
