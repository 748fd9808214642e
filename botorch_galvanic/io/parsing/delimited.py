"""Delimited text: its separator and decimal mark are settled together, and pandas splits it."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pandas as pd
from numpy.lib import NumpyVersion

from botorch_galvanic.io.files import (
    HEAD_ROWS,
    MAX_COLUMNS,
    FileError,
    check_shape,
    count_lines,
)
from botorch_galvanic.io.numbers import GAPS, is_number, marks_shown
from botorch_galvanic.io.parsing.layout import VALUE_LIKE, Layout, Rows, find_layout, is_comment

SPACES = " "
ASK_FOR_MARK = "Say which mark is decimal with `decimal=`."
_ENOUGH_ROWS = 30
_MOST_WORDS = 200  # With more in a line, and another separator at hand, spaces are none.
_PIECE = 2_000_000  # characters
_BESIDE_NUMBER = re.compile(r'\t|\d"? *[;|,]|[;|,] *"?[-+−]?[.\d]')
_LONG_NUMBER = re.compile(r"\d[.\d]\d")
_GROUPED, _HUNDREDS = re.compile(r"-?\d{1,3}\.\d\d0"), re.compile(r"-?\d{3}")
# From pandas 3.1 every digit is kept without asking, and asking is deprecated.
_EXACT = {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}


@dataclass(frozen=True)
class Reading:
    """One way to read a file's first rows, with the numbers and the decimal marks that it finds."""

    separator: str
    rows: Rows
    layout: Layout
    numbers: list[str]
    marks: set[str]

    @classmethod
    def of(cls, rows: Rows, separator: str, decimal: str | None) -> "Reading":
        layout = find_layout(rows, separator == SPACES)
        cells = [row[at] for row in layout.sample for at in layout.numeric]
        numbers = [cell for cell in cells if is_number(cell, decimal or ".,")]
        return cls(separator, rows, layout, numbers, {decimal} if decimal else marks_shown(cells))

    def has_columns(self, lines: list[str]) -> bool:
        return self.separator != SPACES and all(rank := self.rank(lines)) and rank[-1] > 1

    def rank(self, lines: list[str]) -> tuple[int, ...]:
        """Best has a header, leaves no other separator beside a number, and reads most digits."""
        names, layout = self.layout.names, self.layout
        first = lines[min(layout.first, len(lines)) - 1]
        first = re.sub(r"(?<=\d),(?=\d)", "", first.strip())
        is_clean = (set(first) - {self.separator}).isdisjoint("\t;|,")
        # Text may hold spaces and numbers, so spaces yield to any mark that sets a number apart.
        yields = self.separator == SPACES and _BESIDE_NUMBER.search(first)
        width = sum(map(bool, names))
        is_split = all(len(row) > 1 for n, row in self.rows.items() if n >= layout.header)
        is_words = width > 1 and is_split and not _LONG_NUMBER.search(first)
        is_table = bool(self.numbers) or is_words
        is_named = is_table and is_clean and width > 0 and not any(map(VALUE_LIKE.match, names))
        digits = len(re.sub(r"\D", "", "".join(self.numbers)))
        return is_named, digits > 0, not yields, digits, width


def choose_reading(name: str, text: str, decimal: str | None) -> Reading:
    lines = _head(text)
    head = "".join(lines)
    readings: list[Reading] = []
    for line in (lines[0], lines[-1]):
        bare = re.sub(r'"[^"]*"', "", line) if len(line) > MAX_COLUMNS else ""
        check_shape(name, 1, 1 + (max(map(bare.count, "\t;|,")) or len(bare.split()) - 1))
    marks = [mark for mark in " \t;|," if mark in head]
    if marks[1:] and any(len(line.split()) > _MOST_WORDS for line in lines):
        marks = [mark for mark in marks if mark != SPACES]
    for separator in marks + ["\t"] * ("\t" not in head):
        # In a file without tabs they read a single column, which no table with names can be.
        if separator not in head and any(one.has_columns(lines) for one in readings):
            break
        with suppress(csv.Error):
            if rows := _first_rows(lines, separator):
                readings.append(Reading.of(rows, separator, decimal))
    if not readings:
        raise FileError(name, "this is not a table." if head.strip() else "the file is empty.")
    readings.sort(key=lambda reading: " \t;|,".index(reading.separator))
    ranks = [reading.rank(lines) for reading in readings]
    best = [reading for reading, rank in zip(readings, ranks, strict=True) if rank == max(ranks)]
    if best[-1].separator == "," and best[-1].numbers != best[0].numbers:
        if not decimal:
            raise FileError(name, f"a comma may separate cells or mark decimals. {ASK_FOR_MARK}")
        best = best[:-1] if decimal == "," else best
    reading = max(reversed(best), key=lambda reading: len(reading.numbers))
    if not reading.marks and reading.separator != ",":
        for cells in zip(*reading.layout.sample, strict=True):
            # A program that writes 1.250 for 1.25 also writes 800.000 for 800.
            if all(any(map(form.fullmatch, cells)) for form in (_GROUPED, _HUNDREDS)):
                problem = f"the point in {next(filter(_GROUPED.fullmatch, cells))!r} may mark"
                raise FileError(name, f"{problem} decimals or thousands. {ASK_FOR_MARK}")
    return reading


def _head(text: str) -> list[str]:
    """The first lines, up to where enough of them in a row look like those further down."""
    lines = text[: end_of_line(text, HEAD_ROWS)].rstrip("\n").split("\n")
    if len(lines) > 2 * _ENOUGH_ROWS:
        usual, alike = _outline(lines[len(lines) * 3 // 4]), 0
        for number, line in enumerate(lines, 1):
            alike = alike + 1 if _outline(line) == usual else 0
            if alike == _ENOUGH_ROWS and any(map(str.isdigit, line)):
                return lines[:number]
    return lines


def _outline(line: str) -> tuple[int, ...]:
    return *map(line.count, "\t;|,"), len(line.split())


def end_of_line(text: str, number: int) -> int:
    end = 0
    for _ in range(number):
        end = text.find("\n", end) + 1 or len(text)
    return end


def _first_rows(lines: list[str], separator: str) -> Rows:
    spaced, rows, done = separator == SPACES, {}, 0
    tidy = [line.strip().replace("\t", " ") for line in lines] if spaced else lines
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(cells := list(map(str.strip, cells))):
            # Names may hold spaces, so they are split once the width of the table is known.
            is_whole = spaced and (is_comment(cells, spaced) or not any(map(is_number, cells)))
            rows[done + 1] = [tidy[done]] if is_whole else cells
        done = reader.line_num
    return rows


def split_body(name: str, text: str, reading: Reading, offset: int) -> pd.DataFrame:
    """The cells below the header, by row number. Columns of plain numbers are already parsed."""
    layout = reading.layout
    parts: list[pd.DataFrame] = []
    start, row = end_of_line(text, layout.start - 1), layout.start + offset
    width = max(len(layout.names), len(layout.sample[0]))
    end = len(text)
    if end - start > _PIECE and text[-2] in f"\n{reading.separator}":
        end = len(text.rstrip(f"\n{reading.separator}"))  # Rows that were only formatted.
    # Pieces take half the time and memory of the whole, but a quoted cell must not be cut.
    size = end if '"' in text else _PIECE * (1 + width // 10)
    while start < end or not parts:
        stop = text.find("\n", start + size, end) + 1 or end
        parts.append(_split(name, text[start:stop].encode(), reading, row, width))
        row, start, width = row + len(parts[-1]), stop, parts[-1].shape[1]
    return pd.concat(parts) if parts[1:] else parts[0]


def _split(name: str, body: bytes, reading: Reading, start: int, width: int) -> pd.DataFrame:
    """The rows in `body`, numbered from `start`, in at least `width` columns."""
    separator, count = reading.separator, count_lines(body) + (body[-1:] not in b"\n")
    # Between spaces, only a cell that is truly absent may be empty: it shifts its row.
    gaps = [""] if separator == SPACES else GAPS
    columns = enumerate(zip(*reading.layout.sample, strict=True))
    texts = [at for at, cells in columns if not all(c in gaps or is_number(c) for c in cells)]
    while True:
        check_shape(name, start + count, width)
        try:
            cells = pd.read_csv(
                # pandas takes the width from the first row, so it gets a full one.
                BytesIO(f"{separator.join('0' * width)}\n".encode() + body),
                sep=r"\s+" if separator == SPACES else separator,
                decimal="," if reading.marks == {","} and separator != "," else ".",
                header=None,
                dtype=dict.fromkeys(texts, object),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=gaps,
                low_memory=False,
                **_EXACT,
            ).iloc[1:]
            break
        except pd.errors.ParserError as error:
            if wider := re.search(r"saw (\d+)", str(error)):
                width = int(wider[1])
                continue
            row = re.search(r"starting at row (\d+)", str(error))
            problem = "a quotation mark is never closed." if row else f"not a table: {error}"
            raise FileError(name, problem, row and start + int(row[1]) - 1) from None
    rows = start + np.arange(len(cells))
    if len(cells) < count:  # Some quoted cell runs over several lines.
        breaks = cells.map(lambda cell: str(cell).count("\n")).sum(axis=1).to_numpy()
        rows += breaks.cumsum() - breaks
        # Two lone quotation marks, as for "ditto", would swallow the rows between them.
        swallowed = cells.map(lambda cell: "\n" in str(cell) and cell.endswith(separator))
        for row in rows[swallowed.any(axis=1)]:
            raise FileError(name, "a quotation mark is not closed within its row.", row)
    cells.index = pd.Index(rows)
    return cells
