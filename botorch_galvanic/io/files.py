"""Reading a user's file within limits, and naming the place of a fault in it."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from botorch_galvanic.saving import PathLike

MAX_BYTES = 250_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_LINE = 100_000  # bytes
HEAD_ROWS = 500  # Titles and names lie within this many rows of a table's start.

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# Files that hold their data in a program's own form, and what to export in their place.
# The pattern of a file's first bytes, its endings, what it is, and the way out.
_CONTAINERS = (
    (rb"BIO-LOGIC MODULAR FILE", ".mpr", "an EC-Lab file", "Export it as text (.mpt) in EC-Lab"),
    (rb"\W*\{.*PalmSens", ".pssession", "a PSTrace session", "Export the curve as CSV in PSTrace"),
    (None, ".idf .ids", "an IviumSoft file", "Export the scan as text in IviumSoft"),
    (None, ".nox", "a NOVA file", "Export the scan's data as ASCII in NOVA"),
    (None, ".hobo .hproj", "a HOBOware file", "Export its table as CSV in HOBOware"),
    (rb"\x89HDF|CDF[\x01\x02]|GRIB", "", "a NetCDF or GRIB file", "Download the series as CSV"),
    (rb"\xd0\xcf\x11\xe0", "", "a binary file, such as an old Excel's", "Save it as xlsx or CSV"),
    (rb"\x1f\x8b", "", "a compressed file", "Unpack it first"),
    (rb'[\s\xef\xbb\xbf\xff\xfe]*\[?\s*\{\s*"', "", "a JSON file", "Export the table as CSV"),
)


class FileError(ValueError):
    """A `problem` in a user's `file`, with the `row` and the `column` where it lies.

    Example:
        >>> from botorch_galvanic.io import FileError
        >>> print(FileError("runs.csv", "the cell is empty.", 4, "load"))
        runs.csv, row 4, column 'load': the cell is empty.
    """

    def __init__(self, file: str, problem: str, row: int | None = None, column: str = "") -> None:
        super().__init__(file, problem, row, column)

    def __str__(self) -> str:
        file, problem, row, column = self.args
        place = [file, f"row {row}" if row else "", f"column {column!r}" if column else ""]
        return f"{', '.join(filter(None, place))}: {problem}"


@dataclass(frozen=True)
class Source:
    """A file's name and bytes, read once so that what is parsed is what is archived."""

    name: str
    content: bytes
    max_rows: int = MAX_ROWS

    @classmethod
    def read(cls, path: "PathLike | Source", max_rows: int = MAX_ROWS) -> "Source":
        """`max_rows` lets a caller with a lower limit refuse a long file before it is parsed."""
        if isinstance(path, Source):
            return path
        file = Path(path)
        if not file.is_file():
            raise FileError(str(file), "this is a folder." if file.is_dir() else "no such file.")
        _refuse_container(file)
        check_size(str(file), file.stat().st_size)
        return cls(str(file), file.read_bytes(), max_rows)

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @cached_property
    def text(self) -> str:
        """The content, with each line ending in a plain newline."""
        self.check_lines()
        # A table is no prose, so the library gets nothing to judge the language by.
        text = str(from_bytes(self.content, 1, 1, math.inf, cp_isolation=_ENCODINGS).best())
        if "\0" in (text := text.strip("\0\x1a\ufeff")):
            raise FileError(self.name, "this is a binary file. Save it as text, CSV or xlsx.")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def check_lines(self) -> None:
        """The limits are checked on the bytes, which takes no time and no memory."""
        content, start = b"" if self.is_workbook else self.content, 0
        while len(content) - start > MAX_LINE:
            end = max(content.rfind(mark, start, start + MAX_LINE) for mark in (b"\n", b"\r"))
            if end < 0:
                problem = f"a line is longer than the limit of {MAX_LINE:,} characters."
                raise FileError(self.name, f"{problem} A table may have {MAX_COLUMNS:,} columns.")
            start = end + 1
        most = min(self.max_rows, MAX_ROWS) + HEAD_ROWS
        if len(content) > 2 * most and (count_lines(content) or content.count(b"\r")) > most:
            # Spreadsheets save rows that were only formatted, as separators alone.
            filled = sum(1 for _ in islice(re.finditer(rb"\w[^\n\r]*", content), most + 1))
            check_shape(self.name, filled, 1, self.max_rows)


def _refuse_container(file: Path) -> None:
    with file.open("rb") as stream:
        start = stream.read(2000).replace(b"\0", b"")
    for pattern, endings, what, advice in _CONTAINERS:
        if file.suffix.lower() in endings.split() or (pattern and re.match(pattern, start, re.S)):
            problem = f"this is {what}, which cannot be read. {advice}, and give that file."
            raise FileError(str(file), problem)


def count_lines(content: bytes) -> int:
    """Several times as fast as `bytes.count`. It goes by pieces, to need no memory."""
    letters, piece = np.frombuffer(content, np.uint8), 1 << 16
    ends = (letters[at : at + piece] == ord("\n") for at in range(0, len(letters), piece))
    return int(sum(map(np.count_nonzero, ends)))


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise FileError(name, f"{size / 1e6:,.0f} MB is over the limit of {MAX_BYTES // 10**6} MB.")


def check_shape(name: str, rows: int, columns: int, max_rows: int = MAX_ROWS) -> None:
    if rows > (max_rows := min(max_rows, MAX_ROWS)) + HEAD_ROWS:  # Some rows are titles.
        raise FileError(name, f"it has more than the limit of {max_rows:,} rows.")
    if columns > MAX_COLUMNS:
        raise FileError(name, f"it has more than the limit of {MAX_COLUMNS:,} columns.")
    if rows * columns > MAX_CELLS:
        raise FileError(name, f"it has more than the limit of {MAX_CELLS:,} cells.")
