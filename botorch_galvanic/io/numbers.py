"""What a cell says under a given decimal mark."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from botorch_galvanic.io.units import convert

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "--", "–", "—"})
GAPS = sorted({*MISSING, *map(str.upper, MISSING), "NaN"})
OTHER_MARK = {".": ",", ",": "."}

_GROUPING = "'’ \u00a0\u202f\u2009"
_GRAMMAR = {
    mark: re.compile(
        rf"[-+−–]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{mark}]\d+)?"
        rf"|[{mark}]\d+|\d+\.(?!\d))(?:[ed][-+−]?\d+)?|inf(?:inity)?)",
        re.IGNORECASE,
    )
    for mark, other in OTHER_MARK.items()
}
_PLAIN = re.compile(r"-?\d+\.(?:\d\d?|\d{4,})(?:[eE][-+]\d+)?")  # A short cut for most cells.
_SPELLING = {
    mark: str.maketrans(f"−–dD{mark}", "--ee.", other + _GROUPING)
    for mark, other in OTHER_MARK.items()
}
_QUANTITY = re.compile(r"([-+−–]?[\d.,]+(?:[eE][-+]?\d+)?)\s*((?:[^\W\d_]|[%°]).*)")


def is_number(cell: Any, marks: str = ".,") -> bool:
    if isinstance(cell, str):
        return bool(marks_read(cell)) if marks == ".," else marks in marks_read(cell)
    return isinstance(cell, int | float) and not isinstance(cell, bool)


@lru_cache(maxsize=1024)
def marks_read(text: str) -> str:
    """The decimal marks under which `text` is a number."""
    if _PLAIN.fullmatch(text):
        return "."
    return "".join(mark for mark, rule in _GRAMMAR.items() if rule.fullmatch(text.strip()))


def is_missing(cell: Any) -> bool:
    return cell.strip().lower() in MISSING if isinstance(cell, str) else cell != cell


def split_quantity(text: str) -> tuple[str, str]:
    """The number and the unit in "50 µm". Any other text comes back whole, without a unit."""
    parts = None if is_number(text) else _QUANTITY.fullmatch(text.strip())
    return (parts[1], parts[2]) if parts and is_number(parts[1]) else (text.strip(), "")


def marks_shown(cells: Iterable[Any]) -> set[str]:
    """The marks without which some cell is no number: "0,5" shows a comma, and "1,234" nothing."""
    texts = (cell for cell in cells if isinstance(cell, str) and not cell.isdigit())
    return {marks_read(text) or marks_read(split_quantity(text)[0]) for text in texts} & {".", ","}


def parse_number(text: str, shown: Iterable[str] = ()) -> int | float:
    """The value of `text`, in a file whose other numbers have `shown` these decimal marks."""
    readings = {m: text.translate(_SPELLING[m]) for m in ".," if _GRAMMAR[m].fullmatch(text)}
    if not readings:
        raise ValueError(f"{text[:40]!r} is not a number.")
    if len(set(readings.values())) > 1:
        # Where the file shows nothing, a point is decimal, as all programs write it.
        readings = {mark: readings[mark] for mark in shown or ("." if "." in text else ".,")}
        if len(readings) > 1:
            raise ValueError(f"{text!r} may have a decimal mark or a thousands separator.")
    _, digits = readings.popitem()
    return int(digits) if len(digits) < 16 and digits.lstrip("+-").isdigit() else float(digits)


def parse_quantity(text: str, unit: str, shown: Iterable[str] = ()) -> float:
    """A typed value such as "31,7", "50 µm" or "80%", in `unit` (which a bare number is in)."""
    number, own = split_quantity(text)
    return convert(float(parse_number(number, shown)), own or unit, unit)
