"""What the lines above a table say, such as "Ru = 12 ohm" or "Reference electrode: SCE"."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from botorch_galvanic.io.headers import NEUTRAL, name_key, read_header
from botorch_galvanic.io.numbers import parse_number
from botorch_galvanic.io.quantities import QUANTITIES, convert_as, impossible, words_for
from botorch_galvanic.io.units import ELECTRODE, VERSUS, is_unit, split_reference

OPEN_CIRCUIT = re.compile(
    r"(e?_?(oc[pv]?|corr)\b|open.circuit|e?_?rest\b|(free )?corrosion pot)", re.IGNORECASE
)

# A label with its unit, then a number with whatever follows it up to the next label.
_STATEMENT = re.compile(
    r"(?<!\d )(?<!\d)"
    r"(?P<label>[^\W\d](?:[^\n\t:=,;|()\[\]]|\([^()\n]*\)|\[[^\]\n]*\]){0,80}?)(?:\tI?QUANT)?"
    r"(?:[ \t]*[:=,;|\t][ \t:=,;]*| +)[~≈]?"
    r"(?P<number>[-+−]?\.?\d(?:[.,]?\d|[ ']\d{3}\b)*(?:e[-+]?\d+)?)"
    r"(?: ?(?:±|\+/?-) ?[\d.,]*\d)?"
    r"[ \t,;]*(?P<unit>(?:(?![^\n\t:=,;|]*[:=])[^\n\t,;|]+|\S+(?= ))?)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"^\W*(?:(ref(?:erence|\.)?[ _]?electrode|(?:bezugs|referenz)elektrode)|ref(?:erence|\.)?|RE)"
    r"(?: type| used)?[ \t:=,;|]+(\w[^\n\t;|]*)",
    re.IGNORECASE,
)
# A "Reference" may as well be a job's number.
_LIKE_ELECTRODE = re.compile(rf"{ELECTRODE}|^(hydrogen|silver|zinc|H2|Ag|Cu|Hg|Zn|Pt)\b", re.I)
_LONGEST = 400
_UNSET = re.compile(r"none|n/?a|unknown|unspecified|other", re.IGNORECASE)
# In prose, "she" is no electrode.
_MENTION = re.compile(
    rf"(?:{VERSUS}|(?<![a-z])(?-i:(?=[A-Z]{{3}}|[AHC][gu]|[Ss]at|[Cc]alomel|[Ss]tandard|[Nn]ormal|[Hh]yd)))"
    rf"({ELECTRODE}(?: ?\([^()\n]*\)|,? (?:sat\w*|\d[.,\d]* ?M))?)",
    re.IGNORECASE,
)
_OHMIC = re.compile(
    r"(?<![a-z])(?:e?ir(?:corr|comp|free|(?![a-z]))|ohmic|compensat|(?:un)?correct.* resistance)"
    r"|current.interrupt|positive.feedback"
)
_RESISTANCE = re.compile(r"(uncompensated|ohmic) resistance")
_NOT_TAKEN_OUT = re.compile(
    r"\b(no[nt]?|none|off|false|disabled|without|before|un(corr|comp)\w*)\b|[:=,\t] *0$"
)
_TAKEN_OUT = re.compile(
    r"(corrected|compensated|ir.?corr|free|removed|subtracted)\b(?!\s*[:=]\s*\d)|[-−] ?ir\b"
    r"|\b(yes|on|true|enabled|applied|full|interrupt|(after|with) .*correction)\b"
)
_ANY_NUMBER = r"(?<![\w.,])(?P<label>)(?P<number>\d(?:[.,]?\d| \d{3}\b)*) ?(?P<unit>%s)"


@dataclass(frozen=True)
class Statements:
    """The `text` above a table, whose own numbers show the decimal `marks`.

    In a make's fields, which are not `free_form`, what cannot be understood was never set.
    """

    text: str
    marks: str = ""
    free_form: bool = True

    @cached_property
    def lines(self) -> list[str]:
        """Less any that is too long for a statement."""
        text = re.sub(r'[^\S\t\n]|"', " ", self.text)
        return [line for line in text.split("\n") if len(line) <= _LONGEST]

    def number(self, label: str, name: str, unit: str = "", *, bare: bool = True) -> float | None:
        """The quantity `name`, from the first statement that fits `label`; None if there is none.

        A statement that is not understood is an error. Unless `bare`, it must have a unit.
        """
        unit = unit or QUANTITIES[name].unit
        for found in _STATEMENT.finditer("\n".join(self.lines)):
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
        """The reference electrode that the lines mention. Two different ones are an error."""
        named: list[str] = []
        others: list[str] = []
        for line in self.lines:
            found = _REFERENCE.match(line)
            if found and (found[1] or _LIKE_ELECTRODE.search(found[2])):
                named.append(split_reference(f"vs {found[2]}")[1])
            else:
                others += _mentions(line)
        names = [name for name in (*others, *named) if not _UNSET.fullmatch(name)]
        mentioned = {name_key(name)[:3]: name for name in names}
        if len(mentioned) > 1:
            raise ValueError(
                f"it mentions {' and '.join(mentioned.values())}. Say which the potentials are "
                "against with `reference=`."
            )
        return next(iter(mentioned.values()), None)

    def unlabelled(self, unit: str, name: str, unless: str) -> float | None:
        """The first number in a `unit`, as a pattern, in a line that does not match `unless`."""
        for line in self.lines if self.free_form else ():
            found = re.search(_ANY_NUMBER % unit, line, re.IGNORECASE)
            if found and not re.search(unless, line, re.IGNORECASE):
                return self._value(found, name, "", QUANTITIES[name].unit)
        return None


def corrected_share(text: str) -> float | None:
    """How much of the ohmic drop `text` says is out: None if it is silent, and NaN if unclear."""
    clauses = re.split(r"[\n;]|, (?=\w+ \w)", _RESISTANCE.sub("", text.lower().replace("_", " ")))
    shares = [_share(clause.strip()) for clause in clauses if _OHMIC.search(clause[:_LONGEST])]
    return next((share for share in shares if share == share), math.nan) if shares else None


def _share(clause: str) -> float:
    # "Without iR drop" is the opposite of "without iR correction".
    if _NOT_TAKEN_OUT.search(clause):
        return 0.0 if re.search(r"corr|comp|interrupt|feedback", clause) else math.nan
    if share := re.search(r"(\d+(?:\.\d+)?) ?%|%\W*(\d+(?:\.\d+)?)", clause):
        return min(float(share[1] or share[2]) / 100, 1.0)
    return 1.0 if _TAKEN_OUT.search(clause) and "feedback" not in clause else math.nan


def _mentions(line: str) -> Iterator[str]:
    for found in _MENTION.finditer(line):
        # "From -0.25 V vs OCP" sets up a scan, and says nothing of how it is written down.
        is_scale = re.match(VERSUS, found[0], re.IGNORECASE) and not re.search(r"\d", line)
        if is_scale or not OPEN_CIRCUIT.match(found[1]):
            yield found[1]


def _converted(name: str, value: float, found: re.Match[str], own: str, unit: str) -> float:
    """`own` is the label's unit. One after the number may be followed by a remark."""
    words = found["unit"].split()
    for count in range(len(words), 0, -1):
        try:
            return convert_as(name, float(value), " ".join(words[:count]), unit, found["label"])
        except ValueError:
            if is_unit(" ".join(words[:count])):  # The "cm2" of "ohm cm2" is no remark.
                raise
    # A remark may follow a bare number only if the label has the unit, or if tabs set it apart.
    is_apart = found.string[found.end("number")] == "\t" if words else True
    stated = own or (unit if is_apart or words[0].startswith("(") else words[0])
    return convert_as(name, float(value), stated, unit, found["label"])
