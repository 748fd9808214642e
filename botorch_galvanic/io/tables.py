"""A table that knows where it came from: finding its columns, and reading them as numbers."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import FileError
from botorch_galvanic.io.numbers import is_number, parse_quantity, split_quantity
from botorch_galvanic.io.units import convert, is_convertible, is_unit, split_header


def name_key(name: str) -> str:
    """What is left of a name when letter case, spaces and punctuation make no difference."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """A frame that remembers its file and its row numbers there, so that errors can name them.

    Attributes:
        frame, name, rows: The table, the name of its file, and the number of each row there.
        titles: The text above the data.
        left_out: What each row that was left out is, by its number. `notes` puts that in words.
        marks: The decimal marks that the file's numbers show.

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
                if name_key(name) in (name_key(column), name_key(split_header(column)[0]))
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
        if (column := self.find(*names)) is None:
            present = ", ".join(map(repr, self.frame.columns[:20]))
            raise self.error(f"there is no column {names[0]!r}. Its columns are {present}.")
        return column

    def unit(self, column: str) -> str | None:
        """The unit in the header of `column` or else in its cells; None if it holds mostly text."""
        cells, stated = self.frame[column].dropna(), split_header(column)[1]
        if pd.api.types.is_numeric_dtype(cells):
            return stated
        parts = [split_quantity(str(cell)) for cell in cells]
        # Grades such as 316L, 304H and 17-4PH are labels, unless a space sets a unit apart.
        pairs = zip(parts, map(str, cells), strict=True)
        units = (u for (_, u), cell in pairs if f" {u}" in cell or (is_unit(u) and u not in "LlHS"))
        unit = stated or next(filter(None, units), "")
        fitting = sum(is_number(n) and is_convertible(own or unit, unit) for n, own in parts)
        return unit if 2 * fitting > len(cells) else None

    def numbers(
        self, column: str, unit: str | None = None, *, blanks: bool = False, bare: bool = False
    ) -> np.ndarray:
        """A `column` as finite floats, converted to `unit` if the header or a cell states another.

        With `blanks`, an empty cell gives NaN rather than an error. With `bare`, the header is
        only a name, even if it ends like a unit, as "param_a" does. A % in it still counts.
        """
        stated = "" if bare and "%" not in column else split_header(column)[1]
        cells = self.frame[column]
        if not pd.api.types.is_numeric_dtype(cells):
            own = stated or unit or self.unit(column) or ""
            cells = pd.Series([self._number(at, column, c, own) for at, c in enumerate(cells)])
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        for at in np.flatnonzero(np.isinf(values) if blanks else ~np.isfinite(values)):
            problem = "is empty" if np.isnan(values[at]) else "is infinite"
            raise self.error(f"the cell {problem}, and a number is needed.", at, column)
        with self.blaming(column=column):
            return convert(values, stated, unit) if stated and unit else values

    def _number(self, position: int, column: str, cell: Any, unit: str) -> float:
        if is_number(cell) and not isinstance(cell, str):
            return float(cell)
        with self.blaming(position, column):
            return np.nan if pd.isna(cell) else parse_quantity(str(cell), unit, self.marks)
