"""The one reader of tables: CSV and other delimited text, COMSOL exports and xlsx."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.cells import SPACES, WORKBOOK, Grid, sample, text_grid, workbook_grid
from botorch_galvanic.io.files import MAX_COLUMNS, FileError, PathLike, Source
from botorch_galvanic.io.layout import Layout, find_layout
from botorch_galvanic.io.numbers import AmbiguousNumber, decimal_marks, is_number, parse_column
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
                raise self.error(f"both {found[0]!r} and {found[1]!r} could be {name}. Keep one.")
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
    parts = re.fullmatch(r"\s*([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)\s*(\D.*)?", text)
    if parts is None or not is_number(parts[1]):
        raise ValueError(f"{text!r} is not a number.")
    try:
        value = float(parse_column([parts[1]], set())[0])
    except AmbiguousNumber:
        raise ValueError(f"{text!r} can be read in two ways. Use a decimal point.") from None
    return convert(value, parts[2], unit) if parts[2] else value


def read_table(
    path: PathLike, *, sheet: str | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """The table in a text file, a COMSOL export or an xlsx workbook, with numbers as numbers.

    Separators, decimal commas, encodings, title rows and empty rows make no difference. Names
    stay as written, and a row of units under them is joined on as "name (unit)".

    Args:
        sheet: The sheet to read, if a workbook has several tables.
        decimal: "." or ",", for a file whose numbers (such as 1,234) do not show which it is.
    """
    return load_table(path, sheet=sheet, decimal=decimal).frame


def load_table(
    path: PathLike | Source, *, sheet: str | None = None, decimal: str | None = None
) -> Table:
    """As `read_table`, but with the means to find columns, convert units and name faulty cells."""
    source = Source.read(path)
    if source.is_workbook:
        return parse_grid(source.name, workbook_grid(source, sheet), decimal)
    return parse_grid(source.name, text_grid(source.name, source.lines), decimal)


def parse_grid(name: str, grid: Grid, decimal: str | None = None) -> Table:
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if not grid.rows:
        raise FileError(name, "the file is empty.")
    if max(map(len, grid.rows)) > MAX_COLUMNS:
        raise FileError(name, f"it has more than the limit of {MAX_COLUMNS:,} columns.")
    layout = find_layout(grid)
    numbers = [grid.numbers[at] for at in layout.body]
    columns = _columns(name, grid, layout)
    marks = {decimal} if decimal else _file_marks(grid, columns)
    parsed = {}
    for column, cells in columns.items():
        try:
            parsed[column] = parse_column(cells, marks)
        except AmbiguousNumber as error:
            position, text = error.args
            problem = (
                f"{text!r} may have a decimal mark or a thousands separator. "
                "Say which mark is decimal with --decimal (decimal=), or write it without one."
            )
            raise FileError(name, problem, numbers[position], column) from None
    above = grid.rows[: layout.body[0]] if layout.body else []
    titles = "\n".join(" ".join(map(str, row)) for row in above)
    return Table(pd.DataFrame(parsed), name, numbers, titles)


def _columns(name: str, grid: Grid, layout: Layout) -> dict[str, Sequence[Any]]:
    rows = [grid.rows[at] for at in layout.body]
    width = max(len(layout.names), max(map(len, rows), default=0))
    if layout.names and grid.separator != WORKBOOK:
        named = len(layout.names)
        for at, row in zip(layout.body, rows, strict=True):
            # Between spaces an empty cell leaves no trace, so the rest of its row would shift.
            if (len(row) > named and "".join(row[named:]).strip()) or (
                grid.separator == SPACES and len(row) < named
            ):
                problem = f"it has {len(row)} cells under {named} names."
                if grid.separator == ",":
                    problem += " Is a comma used both between cells and inside one?"
                raise FileError(name, problem, grid.numbers[at])
    padded = (row if len(row) == width else row + [""] * (width - len(row)) for row in rows)
    columns: dict[str, Sequence[Any]] = {}
    for at, cells in enumerate(list(zip(*padded, strict=True)) or [()] * width):
        column = layout.names[at] if at < len(layout.names) else ""
        if column or any(str(cell).strip() for cell in cells):
            column = column or f"column {at + 1}"
            columns[_unique(column, columns)] = cells
    return columns


def _file_marks(grid: Grid, columns: dict[str, Sequence[Any]]) -> set[str]:
    marks = set().union(*(decimal_marks(sample(cells, 100)) for cells in columns.values()))
    if not marks and grid.separator == ";":
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        return {","} if any("," in "".join(cells) for cells in columns.values()) else set()
    return marks


def _unique(column: str, taken: dict[str, Any]) -> str:
    """A repeated name gains underscores, which `Table.find` ignores, so it reports the clash."""
    while column in taken:
        column = f"_{column}"
    return column
