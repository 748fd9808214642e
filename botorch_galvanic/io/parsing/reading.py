"""The one reader of tables: CSV and other delimited text, COMSOL exports and xlsx."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import HEAD_ROWS, FileError, Source
from botorch_galvanic.io.headers import split_header
from botorch_galvanic.io.numbers import GAPS, MISSING, is_number, marks_shown, parse_number
from botorch_galvanic.io.parsing.delimited import (
    ASK_FOR_MARK,
    Reading,
    choose_reading,
    end_of_line,
    split_body,
)
from botorch_galvanic.io.parsing.layout import without_apostrophe
from botorch_galvanic.io.parsing.rows import check_width, other_rows, remarks_in, texts
from botorch_galvanic.io.parsing.workbooks import UNSAVED, read_sheet
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import is_same_unit, is_unit, with_unit
from botorch_galvanic.saving import PathLike

# A line that may be a number, a gap or a formula, or that has space or an apostrophe to lose.
_NEEDS_A_LOOK = re.compile(
    r"\n(?:[\s'(#]|(?:[-+.,' 0-9%eEdD]++|(?i:n/?an?|null|[-+]?inf\w*))\n)", re.ASCII
)


def read_table(
    path: PathLike, *, sheet: str | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """The table in a text file, a COMSOL export or an xlsx workbook, with numbers as numbers.

    A row of units is joined on as "name (unit)". A warning names any rows that are left out.

    Args:
        path: The file. Its separator, decimal mark, encoding and titles make no difference.
        sheet: The sheet to read, if a workbook has several tables.
        decimal: "." or ",", for a file whose numbers (such as 1,234) do not show which it is.

    Example:
        >>> from botorch_galvanic.io import read_table, write_file
        >>> read_table(write_file("wear.csv", "load;wear\\n5;0,25")).to_dict("list")
        {'load': [5], 'wear': [0.25]}
    """
    return load_table(path, sheet=sheet, decimal=decimal).announced().frame


def load_table(
    path: PathLike | Source, *, sheet: str | None = None, decimal: str | None = None
) -> Table:
    """As `read_table`, with the same `path`, `sheet` and `decimal`, but giving a `Table`.

    Example:
        >>> from botorch_galvanic.io import load_table, write_file
        >>> load_table(write_file("wear.csv", "test,wear\\nA,1\\nB,3\\nMean,2")).notes
        ['Left out as a summary: row 4.']
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"`decimal=` must be '.' or ',', not {decimal!r}.")
    source = Source.read(path)
    if not source.is_workbook:
        return parse_text(source.name, source.text, decimal=decimal)
    rows = read_sheet(source, sheet)
    cells = pd.DataFrame(list(zip_longest(*rows.values())), columns=list(rows), dtype=object).T
    cells = cells.where(cells != "").dropna(how="all")
    if cells.empty:
        raise FileError(source.name, "the sheet is empty.")
    head = {n: texts(row) for n, *row in islice(cells.itertuples(name=None), HEAD_ROWS)}
    reading = Reading.of(head, "", decimal)
    body = cells.loc[reading.layout.start :]
    # Stored numbers have no decimal mark, so only those that were typed as text can show one.
    typed = body.iloc[:HEAD_ROWS, reading.layout.numeric].to_numpy().ravel()
    table = _table(source.name, body, reading, {decimal} if decimal else marks_shown(typed))
    titles, above = (
        "".join("\t".join(row) + "\n" for number, row in head.items() if number < end)
        for end in (reading.layout.start, reading.layout.first)
    )
    return replace(table, titles=titles.strip(), remarks=above + table.remarks)


def parse_text(name: str, text: str, offset: int = 0, decimal: str | None = None) -> Table:
    """The table in `text`, above which its file has `offset` more lines."""
    reading = choose_reading(name, text, decimal)
    layout = reading.layout
    table = _table(name, split_body(name, text, reading, offset), reading, reading.marks)
    # As they were written, since "Ru = 1,200 ohm" is one cell however the others are separated.
    titles, above = (text[: end_of_line(text, n - 1)] for n in (layout.start, layout.first))
    return replace(table, titles=titles.strip(), remarks=above + table.remarks)


def _table(name: str, cells: pd.DataFrame, reading: Reading, marks: set[str]) -> Table:
    layout, left_out = reading.layout, other_rows(cells, reading)
    remarks = remarks_in(cells, left_out, reading)
    cells = cells.drop(index=list(left_out)) if left_out else cells
    check_width(name, cells, reading)
    columns: dict[str, Any] = {}
    for at, (_, column) in enumerate(cells.items()):
        header = "".join(layout.names[at : at + 1])
        if header or any(texts(column.dropna().unique())):
            header = header or f"column {at + 1}"
            try:
                header = _joined(header, "".join(layout.units[at : at + 1]), layout.start - 1)
                header, values = _parse(header, column, marks)
            except FileError as error:
                raise FileError(name, error.args[1], error.args[2], header) from None
            # One empty row makes pandas read whole numbers as floats.
            if values.dtype == float and _are_integers(values, layout.sample, at):
                values = values.astype(np.int64)
            while header in columns:  # `Table.find` ignores underscores, so it reports the clash.
                header = f"_{header}"
            columns[header] = values
    if not columns or (cells.empty and len(columns) < 2 and len(reading.rows) > 1):
        raise FileError(name, "it holds text, but no table.")
    left_out = {row: reason for row, reason in sorted(left_out.items()) if reason}
    frame = pd.DataFrame(columns, copy=False)
    shown = "".join(sorted(marks))
    return Table(frame, name, _listed(cells.index), "", left_out, shown, remarks=remarks)


def _listed(rows: pd.Index) -> Sequence[int]:
    is_unbroken = len(rows) > HEAD_ROWS and rows[-1] - rows[0] == len(rows) - 1
    return range(rows[0], rows[-1] + 1) if is_unbroken else rows.tolist()


def _joined(header: str, unit: str, row: int) -> str:
    """The `header` with the `unit` beneath it, unless it states that itself."""
    own = split_header(header)[1]
    if not unit or is_same_unit(own, unit):
        return header
    # The 1 of a logger's "Temp(1)" is its place in an array.
    if is_unit(own) and own != "1" and header.endswith(tuple(")]%")):
        raise FileError("", f"the header says {own}, but the row of units says {unit}.", row)
    return with_unit(header, unit)


def _parse(header: str, column: pd.Series, marks: set[str]) -> tuple[str, np.ndarray]:
    """The values of a column: numbers if at least half of it is, and otherwise text."""
    if column.dtype.kind in "iuf":
        return header, column.to_numpy()
    with suppress(TypeError):  # Not all cells are text.
        joined = "\n".join(["", *column.to_numpy(object).tolist(), ""])
        is_padded = " \n" in joined or "\t" in joined
        if joined.isascii() and not (is_padded or _NEEDS_A_LOOK.search(joined)):
            return header, column.to_numpy(object)
    if (values := _plain(column, marks)) is not None:
        return header, values
    codes, distinct = pd.factorize(column.to_numpy(object), use_na_sentinel=False)
    cells = list(map(_tidy, distinct))
    if UNSAVED in cells:
        problem = "the formula has no saved value. Open the file in a spreadsheet and save it."
        raise FileError("", problem, column.index[codes == cells.index(UNSAVED)][0])
    words, unit = [cell for cell in cells if isinstance(cell, str)], split_header(header)[1]
    shares = {text: text[:-1].strip() for text in words if text[-1] == "%" and is_number(text[:-1])}
    bare = (is_number(cell) and cell == cell for cell in cells)
    if shares and ("%" in unit or not (unit or any(bare))):
        header = header if unit else with_unit(header, "%")
        cells = [shares.get(cell, cell) for cell in cells]
    counts, filled = np.bincount(codes), np.array([cell == cell for cell in cells], dtype=bool)
    numbers = np.array(list(map(is_number, cells)), dtype=bool) & filled
    if 2 * counts[numbers].sum() >= counts[filled].sum():
        shown = marks | marks_shown(cells)
        for at in np.flatnonzero(numbers).tolist():
            try:
                cells[at] = parse_number(cells[at], shown) if type(cells[at]) is str else cells[at]
            except ValueError as error:
                row = column.index[codes == at][0]
                raise FileError("", f"{error} {ASK_FOR_MARK}", row) from None
    return header, np.array(cells, dtype=object if str in map(type, cells) else None)[codes]


def _plain(column: pd.Series, marks: set[str]) -> np.ndarray | None:
    """The values, if only an "n/a" or a row that is now left out kept pandas from converting them.

    A long log often has one, and would take too long cell by cell.
    """
    filled = ~(column.isna() | column.isin(GAPS)).to_numpy()
    cells, values = column.to_numpy(object)[filled], np.full(len(column), np.nan)
    with suppress(TypeError, ValueError):
        written = "".join([cell for cell in cells.tolist() if type(cell) is not float])
        if marks == {"."} and re.fullmatch(r"[-+\d eE]*\.[-+\d eE.]*", written):
            values[filled] = cells.astype(float)
            return values
    return None


def _tidy(cell: Any) -> Any:
    if not isinstance(cell, str):
        return np.nan if cell is None else cell
    if (text := cell.strip()).lower() in MISSING:
        return np.nan
    return unicodedata.normalize("NFC", without_apostrophe(text))


def _are_integers(values: np.ndarray, sample: list[list[str]], at: int) -> bool:
    written = "".join(row[at] for row in sample if at < len(row) and is_number(row[at]))
    if not re.fullmatch(r"[-+\d]+", written):
        return False
    return bool(np.all((values == np.round(values)) & (np.abs(values) < 2**53)))
