"""The one reader of tables: CSV and other delimited text, COMSOL exports and xlsx."""

import re
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib import NumpyVersion

from botorch_galvanic.io.cells import SPACES, WORKBOOK, Grid, sample, text_grid, workbook_grid
from botorch_galvanic.io.files import MAX_COLUMNS, FileError, PathLike, Source
from botorch_galvanic.io.layout import Layout, find_layout
from botorch_galvanic.io.numbers import AmbiguousNumber, decimal_marks, parse_column
from botorch_galvanic.io.tables import Table

# Titles, names and footers lie within this many lines of the start and of the end.
_HEAD, _TAIL = 300, 20
# From pandas 3.1 every digit is kept without asking, and asking is deprecated.
_EXACT = {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}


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
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal (decimal=) must be '.' or ',', not {decimal!r}.")
    source = Source.read(path)
    if source.is_workbook:
        return _parse_grid(source.name, workbook_grid(source, sheet), decimal)
    return parse_lines(source.name, source.lines, decimal=decimal)


def parse_lines(
    name: str, lines: list[str], first_number: int = 1, decimal: str | None = None
) -> Table:
    """The table in `lines`, of which the first has `first_number` in its file."""
    if len(lines) > 2 * _HEAD:
        try:
            return _parse_long(name, lines, first_number, decimal)
        except ValueError:
            pass  # Something in it is irregular, so every cell needs a look.
    return _parse_grid(name, text_grid(name, lines, first_number), decimal)


def _parse_long(name: str, lines: list[str], first_number: int, decimal: str | None) -> Table:
    """Learn the layout from both ends, and let pandas' fast parser read the plain rows between."""
    grid = text_grid(name, lines[:_HEAD] + lines[-_TAIL:], first_number)
    ends, layout = _parse_grid(name, grid, decimal), find_layout(grid)
    columns = _columns(name, grid, layout)
    marks = {decimal} if decimal else _file_marks(grid, columns)
    before = int(np.searchsorted(ends.rows, first_number + _HEAD))
    text, spaced = "\n".join(["", *lines[_HEAD:-_TAIL]]), grid.separator == SPACES
    if not 0 < before < len(ends.rows) or len(marks) > 1 or re.search("\n[#%]", text):
        raise ValueError
    middle = pd.read_csv(
        BytesIO(text.encode()),
        sep=r"\s+" if spaced else grid.separator,
        decimal="," if "," in marks else ".",
        header=None,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **_EXACT,
    )
    blank, count = middle.isna(), len(lines) - _HEAD - _TAIL
    kept = [at for at in middle if any(layout.names[at : at + 1]) or not blank[at].all()]
    if len(middle) != count or blank.all(axis=1).any() or (spaced and blank.any(axis=None)):
        raise ValueError
    parsed = {}
    for column, at in zip(columns, kept, strict=True):
        outer, inner = ends.frame[column].to_numpy(), middle[at].to_numpy()
        if inner.dtype.kind not in "if":
            if outer.dtype != object or inner.dtype != object:
                raise ValueError
            codes, texts = pd.factorize(middle[at].fillna(""))
            inner = parse_column(texts.tolist(), marks)[codes]
        parsed[column] = np.concatenate([outer[:before], inner, outer[before:]])
    start = first_number + _HEAD
    rows = [
        *ends.rows[:before],
        *range(start, start + count),
        *(row + count for row in ends.rows[before:]),
    ]
    return Table(pd.DataFrame(parsed), name, rows, ends.titles)


def _parse_grid(name: str, grid: Grid, decimal: str | None = None) -> Table:
    if not grid.rows:
        raise FileError(name, "the file is empty.")
    if max(map(len, grid.rows)) > MAX_COLUMNS:
        raise FileError(name, f"it has more than the limit of {MAX_COLUMNS:,} columns.")
    layout = find_layout(grid)
    numbers = [grid.numbers[at] for at in layout.body]
    columns = _columns(name, grid, layout)
    if not columns:
        raise FileError(name, "it holds text, but no table.")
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
