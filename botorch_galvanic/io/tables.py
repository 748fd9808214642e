"""A table that knows where it came from: finding its columns, and reading them as numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import FileError
from botorch_galvanic.io.numbers import AmbiguousNumber, is_number, parse_column
from botorch_galvanic.io.units import convert, split_header


def name_key(name: str) -> str:
    """What is left of a name when letter case, spaces and punctuation make no difference."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """A frame that remembers its file and its row numbers there, so that errors can name them."""

    frame: pd.DataFrame
    name: str
    rows: Sequence[int]
    titles: str = ""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "the table") -> "Table":
        return cls(frame.rename(columns=str).reset_index(drop=True), name, range(1, len(frame) + 1))

    def error(self, problem: str, position: int | None = None, column: str = "") -> FileError:
        row = None if position is None else self.rows[position]
        return FileError(self.name, problem, row, column)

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
        column = self.find(*names)
        if column is None:
            present = ", ".join(map(repr, self.frame.columns[:20]))
            raise self.error(f"there is no column {names[0]!r}. Its columns are {present}.")
        return column

    def numbers(
        self, column: str, unit: str | None = None, *, blanks: bool = False, bare: bool = False
    ) -> np.ndarray:
        """A column as finite floats, converted to `unit` if the header or a cell states another.

        With `blanks`, an empty cell gives NaN rather than an error. With `bare`, the header is
        only a name, even if it ends like a unit.
        """
        stated = (split_header(column)[1] or unit) if unit and not bare else unit
        cells = self.frame[column]
        if not pd.api.types.is_numeric_dtype(cells):
            cells = pd.Series([self._number(at, column, c, stated) for at, c in enumerate(cells)])
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        faulty = np.flatnonzero(np.isinf(values) if blanks else ~np.isfinite(values))
        if faulty.size:
            problem = "is empty" if np.isnan(values[faulty[0]]) else "is infinite"
            raise self.error(f"the cell {problem}, and a number is needed.", faulty[0], column)
        try:
            return convert(values, stated, unit) if stated and unit else values
        except ValueError as error:
            raise self.error(str(error), column=column) from None

    def _number(self, position: int, column: str, cell: Any, unit: str | None) -> float:
        if pd.isna(cell):
            return np.nan
        try:
            return parse_quantity(cell, unit or "") if isinstance(cell, str) else float(cell)
        except (TypeError, ValueError):
            raise self.error(f"{str(cell)[:40]!r} is not a number.", position, column) from None


def parse_quantity(text: str, unit: str) -> float:
    """A typed value such as "31,7", "50 µm" or "80%", in `unit` (which a bare number is in)."""
    parts = re.fullmatch(r"\s*([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)\s*((?:[^\W\d_]|[%°]).*)?", text)
    if parts is None or not is_number(parts[1]):
        raise ValueError(f"{text!r} is not a number.")
    try:
        value = float(parse_column([parts[1]], set())[0])
    except AmbiguousNumber:
        raise ValueError(f"{text!r} can be read in two ways. Use a decimal point.") from None
    return convert(value, parts[2], unit) if parts[2] else value
