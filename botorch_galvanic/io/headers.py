"""The one reader of headers: a name, a unit and a reference electrode, with no word dropped."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from botorch_galvanic.io.units import (
    ELECTRODE,
    is_convertible,
    is_same_unit,
    is_unit,
    split_reference,
)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that say how a reading was taken, and so leave it the same quantity in the same unit.
NEUTRAL = word_set(
    "mean average avg ave median measured meas observed obs reading value val sample smp sensor "
    "probe channel ch logger lgr sen raw data actual hourly instant instantaneous column col no of "
    "the at"
)
# Words that say where or which. They tell one column from another, but leave its unit alone.
_LABELS = word_set(
    "bath tank cell chamber room lab oven solution electrolyte brine water sea seawater air "
    "ambient outdoor outdoors outside indoor inside site station surface specimen coupon metal "
    "anode cathode anodic cathodic galvanic couple total net set setpoint nominal target applied "
    "used test run result output input final initial start end max maximum minimum peak corrected "
    "calibrated simulated model my new old left right top bottom"
)
# Words and signs that make a column something else than its unit says.
_ALTERING = re.compile(
    r"(?<![a-z])(?:log(?:10|e)?|ln|lg|sqrt|squared|inverse|reciprocal|(?:ten|hundred|thousand)ths?"
    r"|zehntel|hundreds?|thousands?|millions?|scaled|norm(?:ali[sz]ed)?|times|divided|multiplied"
    r"|milli|micro|kilo|anomaly|difference|diff|ratio|rise|offset|delta|excess|half|change"
    r"|cumulative|sd|std|stdev|stddev|deviation|variance|uncertainty|error|range)(?![a-z])"
    r"|(?<![a-z])(?-i:d[A-Z])"  # A difference, as in "dT".
    r"|(?<!\d)[×*/] ?\d+(?![a-z\d.])|(?<![\w.])\d+ ?[×*/] ?[a-z]|^[-−] ?(?=[a-z])"
    r"|[?\ufffd](?![cf])[a-z]"  # What another code page has left of a µ.
    r"|(?:(?<![a-z])x|[×*·/÷]) ?(?:10+|1e-?\d+)(?![\d.])|(?<![\d.])(?:10+ ?[x×*]|0[.,]0*1(?!\d))"
    r"|(?<![\d.])(?:10 ?(?:\^|[-−]\d)|1e[-+]?\d|1 ?/ ?[a-z])|(?<![a-z])e[-+]\d|[Δ∆√]",
    re.IGNORECASE,
)
# A concentration's unit does not say of what, and a mole of MgCl₂ holds two of chloride.
_OTHER_SALT = re.compile(
    r"(?<![a-z])(?:(?:K|H|Li|NH4|Mg|Ca|Fe|Cu|Zn|Al)Cl\d?|[a-z\d]*(?:SO4|NO3|CO3|PO4)"
    r"|sul(?:f|ph)ate|nitrate|(?:magnes|calc|potass|lith|ammon)ium|ferric)(?![a-z])",
    re.IGNORECASE,
)
_LONGEST = 200  # Anything longer is a sentence, which would only be slow to search.
_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]|\{([^{}]*)\}")
ASIDE = re.compile(r"\s*\([^()]*(?:: |\d:\d)[^()]*\)")  # A logger's "(LGR S/N: 1234)".
# Per cent needs no gap before it, may come first, and may name its basis: "wt.%", "% w/v".
_PER_CENT = re.compile(r"(?:(?<![a-z])(?:wt|vol|at|mol|mass)[-. ]*)?%(?: ?[wvm]/[wvm])?", re.I)
_GAP = re.compile(r"\s+in\s+|_in_|\s*[/,;:_]\s*|\s+-\s+|\s+|(?<=\w)(?=°)")
_UNMISTAKABLE = re.compile(r"°|deg|[µμΩ]|\w/\w|celsius|fahrenheit|kelvin", re.IGNORECASE)
_WORD = re.compile(r"NaCl|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")
_ANNOUNCED = re.compile(
    r"(?:\bin +|(?:units?|scale)\b[ \t:=,;\"]+|[(\[]"
    r"|(?<![\d ]) (?=°|deg|fahrenheit|kelvin|inches))(?=((?:[^\s,;()\[\]\"]{1,20} ?){1,3}))",
    re.IGNORECASE,
)
_IMPERIAL = re.compile(r"imperial|customary|(english|US) units|units\W+(english|US)\b", re.I)
_LOG_OF = re.compile(r"(log(?:10)?|lg|ln) ?\((.+)\)", re.IGNORECASE)  # As in "log(i/A)".
_ELECTRODE = re.compile(rf"(?<=.)(?<![a-z]){ELECTRODE}.*", re.IGNORECASE)


class UnclearHeader(ValueError):
    """A header whose unit the user has to state."""


@dataclass(frozen=True)
class Header:
    """What a header says. `name` is all of it but the `unit`, which is "" if it states none."""

    name: str
    unit: str = ""

    @property
    def reference(self) -> str:
        """The electrode in "E (V vs SCE)", "Potential versus SHE" or "E_AgAgCl", or else ""."""
        return split_reference(self.unit)[1] or self._split_name()[1]

    @property
    def words(self) -> list[str]:
        """The words of the name before any electrode, in lower case: "AirTemp_2" has two."""
        return _words(self._split_name()[0])

    def unknown_words(self, known: Collection[str]) -> list[str]:
        """A word is known too if it is made of known ones, as "airtemp" is."""
        glued = re.compile(
            f"(?:{'|'.join(re.escape(word) for word in known if len(word) > 1)}){{1,4}}"
        )
        return [word for word in self.words if not (_is_remark(word) or glued.fullmatch(word))]

    def unit_as(self, known: Collection[str], target: str) -> str:
        """The unit of a quantity that goes by the `known` words, and is wanted in `target`.

        It is "" if the header states none and has no word that could hide one.
        """
        name = unicodedata.normalize("NFKC", self._split_name()[0])
        # The factor of "I x 10^3 A" may multiply the numbers or the unit.
        factor = " 10" * bool(re.match(r"10|1e", self.unit))
        for found in _ALTERING.finditer(name + factor):
            if found[0].lower() not in known:
                raise UnclearHeader(f"{found[0]!r} may change what the numbers mean")
        if "nacl" in known and (salt := _OTHER_SALT.search(name)):
            raise UnclearHeader(f"{salt[0]!r} is another salt than NaCl")
        unknown = [word for word in self.words if word not in (*known, *NEUTRAL, *_LABELS)]
        for word, following in pairwise(unknown):
            if word == "per" and is_unit(following):
                raise UnclearHeader(f"'per {following}' belongs in the unit")
        if not target:
            return self.unit
        units = [self.unit] * bool(self.unit) + list(_units_among(name, known, target))
        if others := [unit for unit in units[1:] if not is_same_unit(unit, units[0])]:
            raise UnclearHeader(f"it names both {units[0]} and {others[0]}")
        unknown = self.unknown_words(known)
        # A unit among the words of a name may be only a piece of one.
        if self.unit or (units and set(unknown) <= set(_words(units[0]))):
            return units[0]
        if symbol := re.search(r"[°μÅ‰\"′]\w*|\w*[a-zA-Z]/[a-zA-Z]\w*", name):
            raise UnclearHeader(f"it states no unit, and {symbol[0]!r} is not understood")
        # Strange words may be the quantity's own name, unless one ends like a unit: "tmpf".
        is_name = not any(word not in (*unknown, *NEUTRAL, *_LABELS) for word in self.words)
        ends = [word[-size:] for word in unknown for size in (1, 2, 3)]
        hides = any(is_convertible(end, target) for end in ends)
        if unknown and (units or hides or not is_name):
            raise UnclearHeader(f"it states no unit, and {unknown[0]!r} is not understood")
        return ""

    def _split_name(self) -> tuple[str, str]:
        name, reference = split_reference(self.name)
        if not reference and (found := _ELECTRODE.search(name)):
            return name[: found.start()], split_reference(f"vs {found[0]}")[1]
        return name, reference


@lru_cache(maxsize=4096)
def read_header(text: str) -> Header:
    """The unit may be in brackets or not, and other words may follow it.

    >>> read_header("T (°F) bath"), read_header("Temp, °F (LGR S/N: 1234)").unit
    (Header(name='T bath', unit='°F'), '°F')
    """
    text = text.strip().translate(str.maketrans("（）［］", "()[]"))
    if len(text) > _LONGEST:
        return Header(text)
    if aside := ASIDE.search(text):
        rest = read_header(text[: aside.start()] + text[aside.end() :])
        return Header(f"{rest.name} {aside[0].strip()}".strip(), rest.unit)
    if (log := _LOG_OF.fullmatch(text)) and (rest := read_header(log[2].replace("|", ""))).unit:
        return Header(f"{log[1]} {rest.name}", rest.unit)
    brackets = list(_BRACKETS.finditer(text))[::-1]
    for found in brackets:
        inside, tail = "".join(found.groups("")).strip(), text[found.end() :]
        start, end = (0, len(inside)) if is_unit(inside) else _loose_unit(inside, 0) or (0, 0)
        is_whole = _are_remarks(f"{inside[:start]} {inside[end:]}") and not inside[:1].isdigit()
        is_whole |= (start, end) == (0, len(inside))
        if end and is_whole and not (inside.isdigit() and tail):
            unit = inside[start:end]
            if re.match(r"\s*(per\s|/)", tail) and is_unit(f"{unit} {tail.strip()}"):
                unit, tail = f"{unit} {tail.strip()}", ""
            return _without(
                f"{text[: found.start()]} {inside[:start]}", f"{inside[end:]} {tail}", unit
            )
    # A unit that we do not know still stands in the last brackets, as in "stress (MPa) mean".
    for found in brackets:
        inside, tail = "".join(found.groups("")).strip(), text[found.end() :]
        is_remark = _words(inside) and _are_remarks(inside, within=False)
        is_electrode = not Header(f"E {inside}")._split_name()[0][1:].strip()
        has_degrees = "°" in text[: found.start()]
        if _are_remarks(tail) and not (is_remark or has_degrees or (inside and is_electrode)):
            return _without(text[: found.start()], tail, inside)
    if len(shares := list(_PER_CENT.finditer(text))) == 1:
        before, after = text[: shares[0].start()], text[shares[0].end() :]
        if (before or after) and not (before[-1:].isdigit() and after):  # As in "95% low".
            if re.fullmatch(r"\s*RH", after, re.IGNORECASE) and before:
                after = ""
            if not (before and after) or _are_remarks(_BRACKETS.sub("", after)):
                return _without(before.removesuffix(" in "), after, shares[0][0])
    if span := _loose_unit(text, 1):
        name = re.sub(r"[\s_]in[\s_]+$", "", text[: span[0]])
        return _without(name, text[span[1] :], text[span[0] : span[1]])
    return Header(text)


def split_header(header: str) -> tuple[str, str]:
    """The name and the unit in a `header`. The unit is "" if it states none.

    Example:
        >>> from botorch_galvanic.io import split_header
        >>> [split_header(header) for header in ("E [mV]", "film_um", "NaCl wt%")]
        [('E', 'mV'), ('film', 'um'), ('NaCl', 'wt%')]
    """
    found = read_header(header)
    return found.name, found.unit


def units_announced(text: str) -> Iterator[str]:
    """The units in lines such as "All lengths in mm" or "Logger 3 (°F)", but not in "at 77 °F"."""
    if _IMPERIAL.search(text):
        yield from ("°F", "inches")
    for found in _ANNOUNCED.finditer(text):
        words = found[1].split()
        for unit in (" ".join(words[:count]).rstrip(".") for count in range(len(words), 0, -1)):
            if is_unit(unit) and unit != "a" and not unit.isdigit():
                yield unit
                break


def name_key(name: str) -> str:
    """What is left of a name when letter case, spaces and punctuation make no difference."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", text))]


def _units_among(name: str, known: Collection[str], target: str) -> Iterator[str]:
    """The words of a `name`, or the parts of one such as "TempF", that could be its unit."""
    for token in re.finditer(r"[^\s_.,()\[\]]+", name):
        is_whole = is_convertible(token[0], target)
        for piece in [token] if is_whole else _WORD.finditer(name, *token.span()):
            is_symbol = re.search(r"(\d ?|/)$", name[: piece.start()])  # As in a height of 2m.
            is_word = piece[0].lower() in (*known, "in", "min") or not piece[0].strip("-0123456789")
            if not (is_symbol or is_word) and is_convertible(piece[0], target):
                yield piece[0]


def _is_remark(word: str) -> bool:
    return len(word) == 1 or word in NEUTRAL or word in _LABELS


def _are_remarks(text: str, *, within: bool = True) -> bool:
    """Whether `text` can stand beside a unit without being part of it."""
    words = _words(split_reference(text)[0])
    if _ALTERING.search(text):
        return False
    return all(word in NEUTRAL or word in _LABELS or (within and word == "in") for word in words)


def _loose_unit(text: str, first: int) -> tuple[int, int] | None:
    """Where a unit without brackets lies, from the character `first` on.

    "N" or "in" may be a word of the name, so it counts only at the end, or before mere remarks.
    """
    gaps = list(_GAP.finditer(text))
    starts = [0] * (not first) + [gap.end() for gap in gaps if gap.start() >= first]
    for start in starts:
        if re.search(r"(?<![a-z])[x×*]\s*$", text[:start]) and text[start:].startswith("1"):
            continue  # The factor belongs to the name, where it is questioned.
        ends = [gap.start() for gap in gaps if gap.start() > start]
        for end in (len(text), *ends[:4][::-1]):
            unit, tail = text[start:end], text[end:]
            if is_unit(unit) and not re.fullmatch(r"-?\d*", unit):
                is_closed = not tail or (len(unit) > 1 and _are_remarks(tail, within=False))
                is_closed |= text[:start].rstrip().endswith(",") and tail.startswith(",")
                if (is_closed and not (tail and unit in ("in", "min"))) or _UNMISTAKABLE.search(
                    unit
                ):
                    return start, end
    return None


def _without(before: str, after: str, unit: str) -> Header:
    parts = (
        before.lstrip().rstrip(" _,;:/").removesuffix(" -").removesuffix(" in").strip(),
        after.strip(" _,;"),
    )
    return Header(" ".join(filter(None, parts)), unit)
