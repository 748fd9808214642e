"""Reading a user's file within limits, and naming the place of a fault in it."""

import math
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from charset_normalizer import from_bytes

PathLike = str | os.PathLike[str]

MAX_BYTES = 250_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000

# What instruments and spreadsheets write, likeliest first. A lone µ or ° fits dozens of others.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]


class FileError(ValueError):
    """A fault in a user's file, with the place where it lies."""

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
        """`max_rows` lets a caller with a lower limit stop a workbook, which is slow to read."""
        if isinstance(path, Source):
            return path
        file = Path(path)
        if not file.is_file():
            raise FileError(
                str(file), "this is a folder, not a file." if file.is_dir() else "no such file."
            )
        check_size(str(file), file.stat().st_size)
        return cls(str(file), file.read_bytes(), max_rows)

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @cached_property
    def lines(self) -> list[str]:
        readings = from_bytes(self.content, cp_isolation=_ENCODINGS, threshold=math.inf)
        text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
        if "\0" in text.rstrip("\0"):
            raise FileError(
                self.name, "this is a binary file. Save or export it as text, CSV or xlsx."
            )
        text = re.sub("\r(?:\r?\n)?", "\n", text.strip("\0\x1a\ufeff"))
        lines = text.removesuffix("\n").split("\n", MAX_ROWS + 1)
        check_rows(self.name, len(lines), MAX_ROWS)
        return lines


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise FileError(name, f"{size / 1e6:,.0f} MB is over the limit of {MAX_BYTES // 10**6} MB.")


def check_rows(name: str, count: int, limit: int) -> None:
    if count > limit + 1:
        raise FileError(name, f"it has more than the limit of {limit:,} rows.")
