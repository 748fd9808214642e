"""A text file or a workbook as a grid of cells, before anything is known about its header."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from botorch_galvanic.io.files import MAX_COLUMNS, FileError, Source, check_rows, check_size
from botorch_galvanic.io.numbers import is_number

SPACES = " "
WORKBOOK = "xlsx"
COMMENT_MARKS = ("%", "#")
_COMSOL_WIDTH = 25
_TITLE_ROWS = 100


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, and the number that each has in an editor or a spreadsheet."""

    rows: list[list[Any]]
    numbers: list[int]
    separator: str


def sample(items: Sequence[Any], size: int = 400) -> Sequence[Any]:
    return items[:: len(items) // size + 1]


def text_grid(name: str, lines: Sequence[str], first_number: int = 1) -> Grid:
    separator = _separator([line for line in sample(lines) if len(line) < 100_000])
    rows, numbers = [], []
    if separator == SPACES:
        for number, line in enumerate(lines, first_number):
            if cells := line.split():
                # A line of names is split once the width of the table is known.
                is_data = not line.lstrip().startswith(COMMENT_MARKS) and any(map(is_number, cells))
                rows.append(cells if is_data else [line.strip()])
                numbers.append(number)
        return Grid(rows, numbers, separator)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            if joined := "".join(cells).strip():
                if reader.line_num > done + 1 and _is_runaway(
                    joined, lines[done : reader.line_num]
                ):
                    raise csv.Error("a quotation mark is never closed")
                rows.append(cells)
                numbers.append(first_number + done)
            done = reader.line_num
    except csv.Error as error:
        raise FileError(name, f"this is not a table: {error}.", first_number + done) from None
    return Grid(rows, numbers, separator)


def _is_runaway(text: str, lines: Sequence[str]) -> bool:
    """Whether a cell of several lines has swallowed the rows below it."""
    return "\n" in text and sum(line.count('"') for line in lines) % 2 == 1


def _separator(lines: Sequence[str]) -> str:
    """The first separator that sets numbers apart on nearly as many lines as the best one does."""
    body = [line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS)]
    counts, regular = {}, []
    for separator in "\t;|,":
        rows = [next(csv.reader([line], delimiter=separator)) for line in body]
        counts[separator] = sum(len(row) > 1 and any(map(is_number, row)) for row in rows)
        widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
        if 2 * max(widths.values(), default=0) > len(rows):
            regular.append(separator)
    if regular and not any(counts.values()):
        return regular[0]  # A table of text, in whose sentences spaces set numbers apart too.
    words = [line.split() for line in body]
    counts[SPACES] = sum(len(row) > 1 and any(map(is_number, row)) for row in words)
    # In "0,5 1,5", and in a single column under a name, the commas are decimal marks.
    all_numbers = [row for row in words if all(map(is_number, row))]
    names = [line for line in lines if re.search("[A-DF-Za-df-z]", line)]
    mostly = all_numbers and 2 * len(all_numbers) >= len(body)
    if mostly and (len(all_numbers[-1]) > 1 or (names and "," not in names[-1])):
        counts[","] = 0
    best = max(counts.values())
    return next(separator for separator, count in counts.items() if count >= 0.7 * best)


def split_names(line: str, width: int) -> list[str]:
    """`width` names from a line in which spaces both separate the names and occur inside them."""
    line = line.lstrip("%# ")
    padded = re.split(r"\s{2,}", line)
    # COMSOL puts a single space after a name that fills its column.
    overlong = rf"(.{{{_COMSOL_WIDTH - 3},}}?)\s(?![(\[])"
    after_units = re.split(r"\s{2,}|(?<=[)\]])\s+", line)
    attempts = (
        padded,
        after_units,
        [name for part in after_units for name in re.split(overlong, part) if name],
        re.split(r"\s+(?![(\[\s])(?![^(\[]*[)\]])", line),
        [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)],
    )
    return next((names for names in attempts if len(names) == width), padded)


def workbook_grid(source: Source, sheet: str | None) -> Grid:
    sheets = _read_sheets(source)
    if sheet is not None:
        chosen = [title for title in sheets if title.casefold() == sheet.casefold()]
    else:
        chosen = [title for title, grid in sheets.items() if _holds_table(grid)]
        chosen = chosen or [max(sheets, key=lambda title: sum(map(len, sheets[title].rows)))]
    if len(chosen) != 1:
        titles = ", ".join(map(repr, chosen or sheets))
        raise FileError(source.name, f"choose one of its sheets with --sheet (sheet=): {titles}.")
    return sheets[chosen[0]]


def _holds_table(grid: Grid) -> bool:
    return sum(sum(map(is_number, row)) > 1 for row in sample(grid.rows)) > 1


def _read_sheets(source: Source) -> dict[str, Grid]:
    from openpyxl import load_workbook  # Slow to import, and most files are text.

    try:
        unpacked = sum(entry.file_size for entry in ZipFile(BytesIO(source.content)).infolist())
        check_size(f"{source.name} (unpacked)", unpacked)
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(BytesIO(source.content), read_only=True, data_only=True)
            return {sheet.title: _sheet_grid(source, sheet) for sheet in book.worksheets}
    except FileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise FileError(source.name, f"this is not a readable xlsx workbook ({error}).") from None


def _sheet_grid(source: Source, sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    rows, numbers = [], []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else value for value in values[: MAX_COLUMNS + 1]]
        if any(str(cell).strip() for cell in cells):
            rows.append(cells)
            numbers.append(number)
            check_rows(source.name, len(rows) - _TITLE_ROWS, source.max_rows)
    return Grid(rows, numbers, WORKBOOK)
