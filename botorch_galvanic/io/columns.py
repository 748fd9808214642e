"""Which columns of a potentiostat's table hold the potential and the current, and in what unit."""

import re
from typing import NamedTuple

from botorch_galvanic.io.headers import split_header
from botorch_galvanic.io.tables import Table, name_key
from botorch_galvanic.io.units import is_convertible, is_same_unit


class ScanColumn(NamedTuple):
    """`names` are patterns for `name_key`, best first; `units` are those that it may reduce to."""

    word: str
    names: tuple[str, ...]
    units: tuple[str, ...]


_MEASURED, _APPLIED = "vf|ewe|e|we1potential|potential", "potentialapplied|eapplied|voltage|v|u"
POTENTIAL = ScanColumn("potential", (_MEASURED, _APPLIED, "potential.*|evs.*"), ("V",))
# The current comes before its density.
CURRENT = ScanColumn(
    "current",
    ("im|i|we1current|current", "j|(we1)?currentdensity", "(abs|log|log10)+(i|j|current.*)"),
    ("A", "A/m2"),
)


def find_column(
    table: Table, quantity: ScanColumn, column: str | None, unit: str | None
) -> tuple[str, str]:
    """The column and its unit. `column` and `unit` are what the user said, if anything."""
    found = table.require(column) if column else _recognize(table, quantity)
    written = split_header(found)[1], found, table.unit(found) or ""
    stated, word = next((text for text in written if _fits(text, quantity)), ""), quantity.word
    if not (unit or stated) and table.find("Vf") and table.find("Im"):
        stated = quantity.units[0] if found.lower() in ("vf", "im") else ""  # As Gamry has them.
    if unit and stated and not is_same_unit(unit, stated):
        raise table.error(f"the file says {stated}, but `{word}_unit=` says {unit}.", column=found)
    if not _fits(unit or stated, quantity):
        problem = f"the {word} needs its unit in `{word}_unit=`, as 'm{quantity.units[0]}'."
        raise table.error(problem, column=found)
    return found, unit or stated


def _fits(unit: str, quantity: ScanColumn) -> bool:
    return any(is_convertible(unit, target) for target in quantity.units)


def _recognize(table: Table, quantity: ScanColumn) -> str:
    headers = {column: split_header(column) for column in table.frame}
    searches = [
        [column for column, (name, _) in headers.items() if re.fullmatch(names, name_key(name))]
        for names in quantity.names
    ]
    searches.append([column for column, (_, unit) in headers.items() if _fits(unit, quantity)])
    found = next(filter(None, searches), [])
    if len(found) == 1:
        return found[0]
    word, present = quantity.word, ", ".join(map(repr, (found or list(headers))[:12]))
    problem = f"several columns could be the {word}" if found else f"no column holds a {word}"
    if not found and quantity is CURRENT:
        problem += " (an open-circuit record has none, and is not a polarization scan)"
    raise table.error(f"{problem}. If one of {present} is right, name it with `{word}_column=`.")
