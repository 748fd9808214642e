"""What the lines above a table say, such as "Ru = 12 ohm" or "Reference electrode: SCE"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from botorch_galvanic.io.headers import NEUTRAL, read_header
from botorch_galvanic.io.numbers import parse_number
from botorch_galvanic.io.quantities import QUANTITIES, convert_as, impossible, words_for
from botorch_galvanic.io.units import ELECTRODE, VERSUS

OPEN_CIRCUIT = re.compile(
    r"e?_?oc[pv]?\b|e_?corr|open.circuit|rest|(free )?corrosion", re.IGNORECASE
)

# A label with its unit, then a number with whatever follows it up to the next label.
_STATEMENT = re.compile(
    r"(?P<label>[^\W\d](?:[^\n\t:=,;|()\[\]]|\([^()\n]*\)|\[[^\]\n]*\]){0,80}?)(?:\tI?QUANT)?"
    r"(?:[ \t]*[:=,;|\t][ \t:=,;]*| +)[~≈]?"
    r"(?P<number>[-+−]?\.?\d(?:[.,]?\d|[ ']\d{3}\b)*(?:e[-+]?\d+)?)"
    r"[ \t,;]*(?P<unit>(?:(?![^\n\t:=,;|]*[:=])[^\n\t,;|]+|\S+(?= ))?)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"^\W*(?:(ref(?:erence|\.)?[ _]?electrode|(?:bezugs|referenz)elektrode)|ref(?:erence|\.)?|RE)"
    r"(?: type| used)?[ \t:=,;|]+(\w[^\n\t;|]*)",
    re.IGNORECASE | re.MULTILINE,
)
# In prose, "she" is no electrode.
_MENTION = re.compile(
    rf"(?:{VERSUS}|(?<![a-z])(?-i:(?=[A-Z]{{3}}|[AHC][gu]|[Ss]at|[Cc]alomel)))"
    rf"({ELECTRODE}(?: ?\([^()\n]*\)|,? (?:sat\w*|\d[.,\d]* ?M))?)",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"(?P<no>(?:\bno[nt]?|without)[\s-]*)?(?:\biR|ohmic)[\s_-]*(?:drop[\s_-]*)?"
    r"(?P<verb>comp(?:ensat\w+|\b\.?)|corr(?:ect\w+|\b\.?)|free)(?P<how>[^\n]*)"
    r"|(?P<not>not )?(?:corrected|compensated) for (?:the )?(?:iR|ohmic)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statements:
    """The `text` above a table, whose own numbers show the decimal `marks`.

    In a make's fields, which are not `free_form`, what cannot be understood was never set.
    """

    text: str
    marks: str = ""
    free_form: bool = True

    def number(self, label: str, name: str, unit: str = "", *, bare: bool = True) -> float | None:
        """The quantity `name`, from the first statement that fits `label`; None if there is none.

        A statement that is not understood is an error. Unless `bare`, it must have a unit.
        """
        unit = unit or QUANTITIES[name].unit
        for found in _STATEMENT.finditer(re.sub(r'[^\S\t\n]|"', " ", self.text)):
            header = read_header(found["label"])
            words = " ".join(word for word in header.words if word not in NEUTRAL)
            if re.fullmatch(label, words, re.IGNORECASE):
                try:
                    own = header.unit_as({*header.words, *words_for(name)}, unit)
                    if bare or own or found["unit"].strip():
                        return self._value(found, name, own, unit)
                except ValueError as error:
                    if not self.free_form:
                        continue
                    raise ValueError(
                        f"it says {' '.join(found[0].split())!r}, but {error}"
                    ) from None
        return None

    def _value(self, found: re.Match[str], name: str, own: str, unit: str) -> float:
        """For 1,600 and 1.600, the file's decimal mark counts first, and then what is possible."""
        values = [
            _converted(name, parse_number(found["number"], marks), found, own, unit)
            for marks in (self.marks, ".", ",")
        ]
        problems = [impossible(name, value, unit) for value in values]
        if all(problems):
            raise ValueError(problems[0][1])  # type: ignore[index]
        return values[problems.index(None)]

    def electrode(self) -> str | None:
        """The reference electrode that a line names as such, or else the only one mentioned."""
        for is_sure, value in _REFERENCE.findall(self.text.replace('"', "")):
            if is_sure or re.search(ELECTRODE, value, re.IGNORECASE):
                return value.strip(" ,")
        mentioned = {name.casefold(): name for name in self._mentions()}
        if len(mentioned) > 1:
            raise ValueError(
                f"it mentions {' and '.join(mentioned.values())}. Say which the potentials are "
                "against with `reference=`."
            )
        return next(iter(mentioned.values()), None)

    def _mentions(self) -> Iterator[str]:
        for line in self.text.split("\n"):
            for found in _MENTION.finditer(line):
                # "From -0.25 V vs OCP" sets up a scan, and says nothing of how it is written down.
                is_scale = re.match(VERSUS, found[0], re.IGNORECASE) and not re.search(r"\d", line)
                if is_scale or not OPEN_CIRCUIT.match(found[1]):
                    yield found[1]

    def corrected_share(self) -> float | None:
        """How much of the ohmic drop is said to be taken out: 0 to 1, or NaN if that is unclear."""
        if not (found := _CORRECTION.search(self.text)):
            return None
        how = (found["how"] or "").lower()
        if found["no"] or found["not"] or re.search(r"\b(no|not|none|off|false|disabled)\b", how):
            return 0.0
        if share := re.search(r"(\d+(?:\.\d+)?) ?%|%\W*(\d+(?:\.\d+)?)", how):
            return min(float(share[1] or share[2]) / 100, 1.0)
        is_done = not found["verb"] or found["verb"].lower().endswith(("ed", "free"))
        is_on = re.search(r"\b(yes|on|true|enabled|applied|full|interrupt)\b", how)
        return 1.0 if is_on or (is_done and not re.search(r"[:=]\s*\w", how)) else float("nan")


def _converted(name: str, value: float, found: re.Match[str], own: str, unit: str) -> float:
    """`own` is the label's unit. One after the number may be followed by a remark."""
    words = found["unit"].split()
    for count in range(len(words), 0, -1):
        with suppress(ValueError):
            return convert_as(name, float(value), " ".join(words[:count]), unit, found["label"])
    # A remark may follow a bare number only if the label has the unit, or if tabs set it apart.
    is_apart = found.string[found.end("number")] == "\t" if words else True
    stated = own or (unit if is_apart or words[0].startswith("(") else words[0])
    return convert_as(name, float(value), stated, unit, found["label"])
