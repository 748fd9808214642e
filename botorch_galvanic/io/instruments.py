"""Where each make of potentiostat keeps its table, its electrode area and its reference."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.io.reading import load_table, parse_lines
from botorch_galvanic.io.tables import Table, parse_quantity

# EC-Lab writes this area until someone enters the real one.
_BIOLOGIC_UNSET_CM2 = 0.001
_HEADER_LINES = 2000


@dataclass(frozen=True)
class Export:
    """A potentiostat's table and what its header states.

    `signs` is "anodic positive" where the make keeps to that, "either" where a setting decides,
    and "unknown" where the currents may even have lost their sign.
    """

    instrument: str
    table: Table
    signs: str = "unknown"
    area_cm2: float | None = None
    reference: str | None = None


def read_export(source: Source, sheet: str | None = None, decimal: str | None = None) -> Export:
    if not source.is_workbook:
        head = "\n".join(source.lines[:_HEADER_LINES])
        for signature, reader in _MAKES:
            if re.search(signature, head, re.MULTILINE | re.IGNORECASE):
                return reader(source, head)
    table = load_table(source, sheet=sheet, decimal=decimal)
    if re.search(r"Instrument Model\W+CHI", table.titles, re.IGNORECASE):
        return Export("CH Instruments", table, "either")
    if any(column.upper().startswith("WE(1)") for column in table.frame):
        return Export("NOVA", table, "anodic positive")
    return Export("table", table)


def _gamry(source: Source, head: str) -> Export:
    start = _line_after(source, r"CURVE\d*\W+TABLE", "CURVE table")
    # The stated number of rows is wrong when a scan was stopped early, so it is not used.
    lines = list(takewhile(lambda line: not line[:1].isalpha(), source.lines[start:]))
    table = _table(source, start, lines)
    return Export("Gamry", table, "anodic positive", _area(head, r"^AREA\W+QUANT\t([^\t\n]+)"))


def _biologic(source: Source, head: str) -> Export:
    start = _line_after(source, r".*\b(Ewe|E)>?/V\t|.*\t<?(Ewe|E)>?/V", "column Ewe/V") - 1
    area = _area(head, r"^Electrode surface area\s*:(.*)")
    return Export(
        "BioLogic",
        _table(source, start, source.lines[start:]),
        "anodic positive",
        None if area == _BIOLOGIC_UNSET_CM2 else area,
        _field(head, r"^Reference electrode\s*:(.*)"),
    )


def _corrware(source: Source, head: str) -> Export:
    end = _line_after(source, "End Comments", "line 'End Comments'")
    names = next(line for line in reversed(source.lines[: end - 1]) if line.strip())
    table = _table(source, end - 1, [names.strip(), *source.lines[end:]])
    offset = _field(head, r"^\s*Reference Potential:(.*)")
    reference = f"({offset} V)" if offset and offset.strip("0.,") else None
    area = _area(head, r"^\s*Surface Area:(.*)")
    return Export("CorrWare", table, "anodic positive", area, reference)


def _versastudio(source: Source, head: str) -> Export:
    start = _line_after(source, "Definition=", "line 'Definition='")
    # The list of names ends in a "0" that heads no column.
    names = re.sub(r"(?i)^Definition=|,\s*0\s*$", "", source.lines[start - 1])
    rows = takewhile(lambda line: not line.startswith("<"), source.lines[start:])
    reference = _field(head, r"^Reference Electrode=(?!\(unspecified)(.*)")
    area = _area(head, r"^Working Electrode Area \(cm2\)=(.*)")
    table = _table(source, start - 1, [names, *rows])
    return Export("VersaStudio", table, "either", area, reference)


_MAKES: tuple[tuple[str, Callable[[Source, str], Export]], ...] = (
    (r"^EXPLAIN\s*$", _gamry),
    (r"^(EC|BT)-Lab ASCII FILE", _biologic),
    (r"^CORR(W|VIEW) ASCII", _corrware),
    (r"^<Application>", _versastudio),
)


def _line_after(source: Source, pattern: str, what: str) -> int:
    matches = re.compile(pattern, re.IGNORECASE).match
    for number, line in enumerate(source.lines, 1):
        if matches(line):
            return number
    raise FileError(source.name, f"it has no {what}, so it holds no polarization scan.")


def _table(source: Source, start: int, lines: list[str]) -> Table:
    return parse_lines(source.name, lines, start + 1)


def _field(head: str, pattern: str) -> str | None:
    found = re.search(pattern, head, re.MULTILINE | re.IGNORECASE)
    return (found[1].strip() or None) if found else None


def _area(head: str, pattern: str) -> float | None:
    """The stated area. One that is absent, zero or unreadable has to come from the user."""
    try:
        # Instruments never group digits, so a comma is a decimal mark.
        area = parse_quantity((_field(head, pattern) or "").replace(",", "."), "cm2")
    except ValueError:
        return None
    return area if area > 0 else None
