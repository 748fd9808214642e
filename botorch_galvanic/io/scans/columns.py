"""Which columns of a potentiostat's table hold the potential and the current, and in what unit."""

import re
from dataclasses import replace
from typing import NamedTuple

from botorch_galvanic.io.headers import Header, UnclearHeader, name_key, word_set
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import is_convertible, is_same_unit


class ScanColumn(NamedTuple):
    """`names` are patterns for a name's letters, best first; `units` are those it may reduce to."""

    word: str
    names: tuple[str, ...]
    units: tuple[str, ...]
    words: frozenset[str]


_MEASURED, _APPLIED = "vf|ewe|e|we1potential|potential", "potentialapplied|eapplied|voltage|v|u"
POTENTIAL = ScanColumn(
    "potential",
    (_MEASURED, _APPLIED, "potential.*|evs.*"),
    ("V",),
    word_set(
        "potential voltage pot vf ewe we working electrode control app appl sig spannung potenzial "
        "potentiel ir drop free corr comp compensated uncorrected uncompensated not for ohmic δ "
        "overpotential overvoltage delta eta polarization polarisation"
    ),
)
# The current comes before its density.
CURRENT = ScanColumn(
    "current",
    ("im|i|we1current|current", "j|(we1)?currentdensity", "(abs|log|log10|lg|ln)+(i|j|current.*)"),
    ("A", "A/m2"),
    word_set("current density im we abs log log10 lg ln logi logj lni lnj"),
)
_PER_AREA = re.compile(r"density|dichte|area|^\W*j(?![a-z])", re.IGNORECASE)


def find_column(
    table: Table, quantity: ScanColumn, column: str | None, unit: str | None
) -> tuple[str, str]:
    """The column and its unit. `column` and `unit` are what the user said, if anything."""
    found, word = table.require(column) if column else _recognize(table, quantity), quantity.word
    unit = unit or table.units.get(found)
    try:
        header = table.header(found)
        header = replace(header, name=header.name.lstrip("-−"))  # The reader heeds that sign.
        own = [header.unit_as(quantity.words, target) for target in quantity.units]
        if quantity is CURRENT and _PER_AREA.search(found) and is_convertible(own[0] or "?", "A"):
            raise UnclearHeader(f"it is named as a density, but {own[0]} is a current")
    except UnclearHeader as doubt:
        is_in_cells = table.unit(found) and not table.header(found).unit
        if not (unit or is_in_cells or _fits(found, quantity)):  # PSTrace heads it "µA" alone.
            problem = f"{doubt}. Give the unit of its numbers with `{word}_unit=`."
            raise table.error(problem, column=found) from None
        own = []
    written = *own, found, "" if table.header(found).unit else table.unit(found) or ""
    stated = next((text for text in written if _fits(text, quantity)), "")
    if not (unit or stated) and is_gamrys(table):
        stated = quantity.units[0] if found.lower() in ("vf", "im") else ""
    if unit and stated and not is_same_unit(unit, stated):
        raise table.error(f"the file says {stated}, but `{word}_unit=` says {unit}.", column=found)
    if not _fits(unit or stated, quantity):
        problem = f"the {word} needs its unit in `{word}_unit=`, as 'm{quantity.units[0]}'."
        raise table.error(problem, column=found)
    return found, unit or stated


def is_gamrys(table: Table) -> bool:
    """Whether it has Gamry's names, which keep their units and their sign in any table."""
    return bool(table.find("Vf") and table.find("Im"))


def _fits(unit: str, quantity: ScanColumn) -> bool:
    return any(is_convertible(unit, target) for target in quantity.units)


def _recognize(table: Table, quantity: ScanColumn) -> str:
    headers: dict[str, Header] = {column: table.header(column) for column in table.frame}
    searches = [
        [column for column, header in headers.items() if re.fullmatch(names, name_key(header.name))]
        for names in quantity.names
    ]
    searches.append([c for c, header in headers.items() if _fits(header.unit or c, quantity)])
    found = next(filter(None, searches), [])
    if len(found) == 1:
        return found[0]
    word, present = quantity.word, ", ".join(map(repr, (found or list(headers))[:12]))
    problem = f"several columns could be the {word}" if found else f"no column holds a {word}"
    if not found and quantity is CURRENT:
        problem += " (an open-circuit record has none, and is not a polarization scan)"
    raise table.error(f"{problem}. If one of {present} is right, name it with `{word}_column=`.")
