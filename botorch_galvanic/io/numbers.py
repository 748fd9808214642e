"""Cells of text to numbers, whichever decimal mark and digit grouping the file uses."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "--", "–", "—"})

_GROUP = "[.,'’ \u00a0\u202f\u2009]"
_NUMBER = re.compile(
    rf"[-+−–]?(?:(?:[1-9]\d{{0,2}}(?:{_GROUP}\d{{3}})+|\d+)(?:[.,]\d*)?|[.,]\d+)"
    r"(?:[eEdD][-+−]?\d+)?",
    re.ASCII,
)
_EITHER_WAY = re.compile(r"[-+−–]?[1-9]\d{0,2}[.,]\d{3}")
_TO_PYTHON = str.maketrans("−–dD,", "--ee.", "'’ \u00a0\u202f\u2009")


class AmbiguousNumber(ValueError):
    """Raised with the position and the text of a cell such as 1,234."""


def is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return _NUMBER.fullmatch(cell.strip()) is not None
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING)


def decimal_marks(cells: Sequence[Any]) -> set[str]:
    """The decimal marks that some cell proves: "0,5" and "1.234,5" prove a comma, "1,234" none."""
    marks = set()
    for cell in cells:
        if isinstance(cell, str) and is_number(cell) and not _EITHER_WAY.fullmatch(cell.strip()):
            found = re.findall("[.,]", cell)
            if found:
                repeated = found.count(found[-1]) > 1
                marks.add({".": ",", ",": "."}[found[-1]] if repeated else found[-1])
    return marks


def parse_column(cells: Sequence[Any], file_marks: set[str]) -> np.ndarray:
    """Integers or floats if every cell is a number or missing; else objects, with text as text.

    The column's own cells settle what 1,234 means, and failing that `file_marks`.
    """
    marks = decimal_marks(cells[:200]) or decimal_marks(cells) or file_marks
    try:
        # Plain columns, the usual case, need no look at each cell.
        text = "\n".join(cells)
        if not re.search(r"[_.]" if marks == {","} else r"[_,]" if marks != {*".,"} else ".", text):
            values = np.array(text.replace(",", ".").split("\n"), dtype=float)
            if len(values) == len(cells):
                whole = not re.search(r"[^-+\d\s]", text) and np.abs(values).max() < 2**53
                return values.astype(np.int64) if whole else values
    except (TypeError, ValueError):
        pass
    parsed = [_parse_cell(position, cell, marks) for position, cell in enumerate(cells)]
    if all(type(value) is int and abs(value) < 2**53 for value in parsed):
        return np.array(parsed, dtype=np.int64 if parsed else float)
    return np.array(parsed, dtype=object if str in map(type, parsed) else float)


def _parse_cell(position: int, cell: Any, marks: set[str]) -> int | float | str:
    if is_missing(cell):
        return np.nan
    if not isinstance(cell, str):
        return cell if is_number(cell) else str(cell)
    text = cell.strip()
    if not is_number(text):
        # Undo the apostrophe that keeps a spreadsheet from running text as a formula.
        return re.sub(r"^'(?=[=+\-@])", "", text)
    if _EITHER_WAY.fullmatch(text):
        if len(marks) != 1 and (marks or "," in text):
            raise AmbiguousNumber(position, text)
    else:
        marks = decimal_marks([text])
    digits = text.replace("." if marks == {","} else ",", "").translate(_TO_PYTHON)
    try:
        return int(digits) if len(digits) < 17 and digits.lstrip("+-").isdigit() else float(digits)
    except ValueError:
        return text
