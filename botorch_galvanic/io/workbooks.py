"""The cells of an xlsx workbook, as a spreadsheet shows them."""

import re
import warnings
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import ZipFile

from botorch_galvanic.io.files import HEAD_ROWS, FileError, Source, check_shape, check_size
from botorch_galvanic.io.numbers import is_number

Sheet = dict[int, list[Any]]  # The rows that hold anything, by their number.
UNSAVED = "(a formula without a saved value)"


def read_sheet(source: Source, sheet: str | None) -> Sheet:
    """The sheet that is named, or else the only one that holds a table."""
    from openpyxl import load_workbook  # Slow to import, and most files are text.

    try:
        unpacked = sum(entry.file_size for entry in ZipFile(BytesIO(source.content)).infolist())
        check_size(f"{source.name} (unpacked)", unpacked)
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(BytesIO(source.content), read_only=True, data_only=True)
            title, rows = _choose(source, book.worksheets, sheet)
            # An empty cell may be a formula, which only a second reading shows.
            if any(None in row for row in rows.values()):
                page = load_workbook(BytesIO(source.content), read_only=True)[title]
                for number, written in _rows(source, page).items():
                    rows[number] = [
                        UNSAVED if value is None and formula is not None else value
                        for value, formula in zip(rows[number], written, strict=True)
                    ]
    except FileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise FileError(source.name, f"this is not a readable xlsx workbook ({error}).") from None
    return {n: ["" if cell is None else cell for cell in row] for n, row in rows.items()}


def _choose(source: Source, pages: list[Any], sheet: str | None) -> tuple[str, Sheet]:
    """Sheets that are not asked for are not read, so their size does not matter."""
    wanted = [page for page in pages if sheet is None or page.title.casefold() == sheet.casefold()]
    sheets = {page.title: _rows(source, page) for page in wanted}
    tables = [title for title, rows in sheets.items() if _holds_table(rows)]
    if len(tables) > 1 or not sheets:
        titles = ", ".join(map(repr, tables or [page.title for page in pages]))
        raise FileError(source.name, f"choose one of its sheets with `sheet=`: {titles}.")
    title = max(tables or sheets, key=lambda title: sum(map(len, sheets[title].values())))
    return title, sheets[title]


def _holds_table(rows: Sheet) -> bool:
    return sum(sum(map(is_number, row)) > 1 for row in islice(rows.values(), HEAD_ROWS)) > 1


def _rows(source: Source, page: Any) -> Sheet:
    page.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    rows, filled = {}, 0
    for number, cells in enumerate(page.iter_rows(), 1):
        if cells:
            rows[number] = row = list(map(_shown, cells))
            width = max((at for at, cell in enumerate(row, 1) if cell not in (None, "")), default=0)
            check_shape(source.name, filled := filled + bool(width), width, source.max_rows)
    return rows


def _shown(cell: Any) -> Any:
    """None only for a cell that is stored without a value, as an unsaved formula is."""
    value = cell.value
    if value is None:
        return None if hasattr(cell, "row") and cell.data_type != "str" else ""
    if type(value) not in (int, float):
        return str(value)
    # A % in quotes or after a backslash is only printed. A bare one also multiplies by 100.
    if "%" in (form := cell.number_format):
        scale = 100 if "%" in re.sub(r'"[^"]*"|\\.', "", form) else 1
        return f"{value * scale:.14e} %"
    return value
