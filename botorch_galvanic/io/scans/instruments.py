"""Where each make of potentiostat keeps its table, and what its header says about the cell."""

import base64
import math
import re
import zlib
from dataclasses import dataclass

from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.io.parsing.reading import load_table, parse_text
from botorch_galvanic.io.scans.columns import is_gamrys
from botorch_galvanic.io.scans.statements import Statements
from botorch_galvanic.io.tables import Table

# EC-Lab writes this area until someone enters the real one.
_BIOLOGIC_UNSET_CM2 = 0.001
_HEADER_CHARACTERS = 100_000
_FLAGS = re.MULTILINE | re.IGNORECASE


@dataclass(frozen=True)
class Export:
    """A potentiostat's table, the text above it, and what that states.

    `signs` is "anodic positive" where the make keeps to that, "either" where a setting decides,
    and "unknown" where the currents may even have lost their sign. `compensated_ohm` is the
    resistance that the instrument made up for, and infinite if it measured and removed all of it.
    """

    instrument: str
    table: Table
    head: str
    signs: str = "unknown"
    area_cm2: float | None = None
    reference: str | None = None
    compensated_ohm: float | None = None

    @property
    def is_free_form(self) -> bool:
        """Whether the lines above the table are a person's, rather than a make's own fields."""
        return self.instrument in ("table", "NOVA")

    @property
    def statements(self) -> Statements:
        return Statements(self.head, self.table.marks, self.is_free_form)


def read_export(source: Source, sheet: str | None = None, decimal: str | None = None) -> Export:
    if not source.is_workbook:
        head = source.text[:_HEADER_CHARACTERS]
        for signature, reader in _MAKES.items():
            if re.search(signature, head, _FLAGS):
                return reader(source)
    table = load_table(source, sheet=sheet, decimal=decimal)
    if re.search(r"Instrument Model\W+CHI", head := table.titles, re.IGNORECASE):
        ohms = _setting(head, "Comp R", "ohm")
        return Export("CH Instruments", table, head, "either", compensated_ohm=ohms)
    head = table.remarks + table.listed("ref(erence)?|RE")
    if any(column.upper().startswith("WE(1)") for column in table.frame):
        return Export("NOVA", table, head, "anodic positive")
    return Export("table", table, head, "anodic positive" if is_gamrys(table) else "unknown")


def _setting(head: str, label: str, unit: str) -> float | None:
    """Instruments never group digits, so either mark is decimal. A field of 0 was never set."""
    fields = Statements(re.sub(r"(?<=\d),(?=\d)", ".", head), ".", free_form=False)
    return fields.number(label, "setting", unit) or None


def _gamry(source: Source) -> Export:
    # The stated number of rows is wrong when a scan was stopped early, so it is not used.
    head, table = _cut(source, r"^CURVE\d*\W+TABLE.*\n", "CURVE table", until=r"\n[A-Za-z]")
    ohms = None
    if _field(head, r"^IRCOMP\t(TOGGLE\tT|SELECTOR\t2)"):  # Current interrupt.
        ohms = math.inf
    elif _field(head, r"^(IRCOMP\tSELECTOR\t1|POSFEEDENABLE\tTOGGLE\tT)"):
        ohms = _setting(head, "POSFEEDRESISTANCE", "ohm") or _setting(head, "PFCOR", "ohm")
    area = _setting(head, "area", "cm2")
    return Export("Gamry", table, head, "anodic positive", area, None, ohms)


def _biologic(source: Source) -> Export:
    head, table = _cut(source, r"^(?=.*\b(Ewe|E)>?/V\t|.*\t<?(Ewe|E)>?/V)", "column Ewe/V")
    area = _setting(head, "Electrode surface area", "cm2")
    area = None if area == _BIOLOGIC_UNSET_CM2 else area
    reference, column = _field(head, r"^Reference electrode *:(.*)"), table.find("Rcmp")
    ohms = float(table.frame[column].max()) if column else None
    return Export("BioLogic", table, head, "anodic positive", area, reference, ohms)


def _corrware(source: Source) -> Export:
    head, table = _cut(source, r"^(?=.+\n+End Comments)", "line 'End Comments'", "End Comments")
    offset = _field(head, r"^\s*Reference Potential:(.*)")
    reference = f"({offset} V)" if offset and offset.strip("0.,") else None
    ohms = (
        _setting(head, "i r ohms|i r", "ohm")
        if _field(head, r"iR Comp\. Type:\s*([1-9])")
        else None
    )
    area, ohms = _setting(head, "Surface Area", "cm2"), math.inf if "IsIR=True" in head else ohms
    make = "CorrTest" if "CorrTest" in head else "CorrWare"
    return Export(make, table, head, "anodic positive", area, reference, ohms)


def _cs_studio(source: Source) -> Export:
    """Its first line holds the settings, packed. The first row of each cycle is marked."""
    first, _, text = source.text.partition("\n")
    try:
        packed = base64.b64decode(first.split(",")[2])
        head = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(packed, _HEADER_CHARACTERS)
    except (ValueError, IndexError, zlib.error):
        head = b""
    settings = head.decode(errors="replace")
    area = float(_field(settings, r"CellParam=Area=(\d+(?:\.\d+)?)") or 0) or None
    table = parse_text(source.name, re.sub(r"[\t ]+\d+ ?CYCLE.*", "", text), 1)
    ohms = math.inf if "IsIR=True" in settings else None
    return Export("CorrTest", table, "", "anodic positive", area, None, ohms)


def _versastudio(source: Source) -> Export:
    # The list of names ends in a "0" that heads no column.
    head, table = _cut(source, "^Definition=", "line 'Definition='", r"\A(.*), *0 *$", r"\n<")
    reference = _field(head, r"^Reference Electrode=(?!\(unspecified)(.*)")
    is_compensated = _field(head, r"^iR Compensation=(Enabled)")
    ohms = _setting(head, "User Defined", "ohm") if is_compensated else None
    area = _setting(head, "Working Electrode Area", "cm2")
    return Export("VersaStudio", table, head, "either", area, reference, ohms)


def _ivium(source: Source) -> Export:
    head, text = re.split(_IVIUM, source.text, maxsplit=1, flags=_FLAGS)
    names, first, rest = [*text.split("\n", 2), "", ""][:3]
    # It may write a last column that it does not name.
    names += "  unnamed" * (len(first.split()) == names.count("/") + 1)
    table = parse_text(source.name, "\n".join([names, first, rest]), head.count("\n"))
    return Export("Ivium", table, head, "anodic positive")


_IVIUM = r"^(?= *(?:(?:time|E|I) ?/[mµu]?[sVA] *){2,3}$)"
_MAKES = {
    r"^EXPLAIN\s*$": _gamry,
    r"^(EC|BT)-Lab ASCII FILE": _biologic,
    r"^CORR(W|VIEW) ASCII": _corrware,
    r"\ACSStudioFile,": _cs_studio,
    r"^<Application>": _versastudio,
    _IVIUM: _ivium,
}


def _cut(
    source: Source, after: str, what: str, junk: str = "", until: str = ""
) -> tuple[str, Table]:
    """The text up to the pattern `after`, and the table from there to `until`, less any `junk`."""
    if not (start := re.search(after, source.text, _FLAGS)):
        raise FileError(source.name, f"it has no {what}, so it holds no polarization scan.")
    head, text = source.text[: start.end()], source.text[start.end() :]
    text = re.split(until, text, maxsplit=1)[0] if until else text
    if junk:
        text = re.sub(junk, lambda found: "".join(found.groups()), text, count=1, flags=_FLAGS)
    return head, parse_text(source.name, text, head.count("\n"))


def _field(head: str, pattern: str) -> str | None:
    found = re.search(pattern, head, _FLAGS)
    return (found[1].strip() or None) if found else None
