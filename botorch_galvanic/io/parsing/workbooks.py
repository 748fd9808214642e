"""The cells of an xlsx workbook, as a spreadsheet shows them."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import ZipFile

from botorch_galvanic.io.files import HEAD_ROWS, FileError, Source, check_shape, check_size
from botorch_galvanic.io.numbers import is_number

Sheet = dict[int, list[Any]]  # The rows that hold anything, by their number.
UNSAVED = "(a formula without a saved value)"
_SPARE_COLUMNS = 20
# Those that state their place can go without moving the others.
_EMPTY_CELLS = re.compile(rb'<c r="[^>]*+(?<=/)>(?:<c r="[^>]*+(?<=/)>)*+')
_EMPTY_ROW = re.compile(rb'<row r="[^>]*+(?:(?<=/)>|></row>)')


def read_sheet(source: Source, sheet: str | None) -> Sheet:
    """The sheet that is named, or else the only one that holds a table."""
    from openpyxl import load_workbook  # Slow to import, and most files are text.

    try:
        entries = ZipFile(BytesIO(source.content)).infolist()
        if not any(entry.filename.startswith("xl/") for entry in entries):
            problem = "this is a zip archive or an ods file. Unpack it, or save it as xlsx."
            raise FileError(source.name, problem)
        unpacked = sum(entry.file_size for entry in entries)
        check_size(f"{source.name} (unpacked)", unpacked)
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(BytesIO(source.content), read_only=True, data_only=True)
            page, xml, rows = _choose(source, book.worksheets, sheet)
            # An empty cell may be a formula, which only a second reading shows.
            if any(None in row for row in rows.values()):
                for number, cell in _stored(page, xml, formulas=True):
                    row = rows.get(number, [])
                    if cell.data_type == "f" and row[cell.column - 1 : cell.column] == [None]:
                        row[cell.column - 1] = UNSAVED
    except FileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise FileError(source.name, f"this is not a readable xlsx workbook ({error}).") from None
    return {
        number: ["" if cell is None else cell for cell in row]
        for number, row in rows.items()
        if any(cell not in (None, "") for cell in row)
    }


def _choose(source: Source, pages: list[Any], sheet: str | None) -> tuple[Any, bytes, Sheet]:
    """Sheets that are not asked for are not read, so their size does not matter."""
    wanted = [page for page in pages if sheet is None or page.title.casefold() == sheet.casefold()]
    xml = {page.title: _filled(source, page) for page in wanted}
    sheets = {page.title: _rows(source, page, xml[page.title]) for page in wanted}
    tables = [title for title, rows in sheets.items() if _holds_table(rows)]
    if len(tables) > 1 or not sheets:
        titles = ", ".join(map(repr, tables or [page.title for page in pages]))
        raise FileError(source.name, f"choose one of its sheets with `sheet=`: {titles}.")
    title = max(tables or sheets, key=lambda title: sum(map(len, sheets[title].values())))
    return next(page for page in wanted if page.title == title), xml[title], sheets[title]


def _holds_table(rows: Sheet) -> bool:
    return sum(sum(map(is_number, row)) > 1 for row in islice(rows.values(), HEAD_ROWS)) > 1


def _filled(source: Source, page: Any) -> bytes:
    """The sheet less what was only formatted. Parsing takes far longer than this and counting."""
    with page._get_source() as stream:
        xml = stream.read()
    ends = xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>")
    check_shape(source.name, ends, 1, source.max_rows)
    return _EMPTY_ROW.sub(b"", _EMPTY_CELLS.sub(b"", xml))


def _rows(source: Source, page: Any, xml: bytes) -> Sheet:
    """A cell without a value is None if it is stored, as an unsaved formula is, and else ""."""
    rows: Sheet = {}
    width = 0
    for number, cell in _stored(page, xml, formulas=False):
        if (shown := _shown(cell)) not in (None, ""):
            width = max(width, cell.column)
        elif cell.column > width + _SPARE_COLUMNS:  # A fill colour may reach the sheet's edge.
            continue
        row = rows.setdefault(number, [])
        row += [*[""] * (cell.column - 1 - len(row)), shown]
        if shown is not None:
            check_shape(source.name, 1, width)
    filled = sum(any(cell not in (None, "") for cell in row) for row in rows.values())
    check_shape(source.name, filled, width, source.max_rows)
    return rows


def _stored(page: Any, xml: bytes, *, formulas: bool) -> Iterator[tuple[int, Any]]:
    """Only the cells that the file holds. `iter_rows` would make up all that lie between them."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = page.parent
    parser = WorkSheetParser(
        BytesIO(xml),
        page._shared_strings,
        data_only=not formulas,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
    )
    for number, cells in parser.parse():
        for cell in cells:
            yield number, ReadOnlyCell(page, **cell)


def _shown(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return "" if cell.data_type == "str" else None
    if type(value) not in (int, float):
        return str(value)
    # A % in quotes or after a backslash is only printed. A bare one also multiplies by 100.
    if "%" in (form := cell.number_format):
        scale = 100 if "%" in re.sub(r'"[^"]*"|\\.', "", form) else 1
        return f"{value * scale:.14e} %"
    return value
