"""Units as people write them: mA/cm², µm, mol L-1, °C, Fahrenheit, mpy, 0.1 °C."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import product
from typing import TypeVar

import numpy as np

Values = TypeVar("Values", float, np.ndarray)
_Unit = tuple[float, dict[str, int]]  # Its size in SI, and the power of each dimension.

_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1, "": 1.0, "k": 1e3}
_PREFIX_WORDS = {"n": "nano", "u": "micro", "m": "milli", "c": "centi", "": "", "k": "kilo"}
# Each symbol's words, size and dimensions.
_METRIC: dict[str, tuple[str, float, dict[str, int]]] = {
    "A": ("amp ampere", 1.0, {"A": 1}),
    "V": ("volt", 1.0, {"V": 1}),
    "m": ("metre meter", 1.0, {"m": 1}),
    "g": ("gram", 1e-3, {"kg": 1}),
    "s": ("sec second", 1.0, {"s": 1}),
    "mol": ("mole", 1.0, {"mol": 1}),
    "L": ("litre liter", 1e-3, {"m": 3}),
    "M": ("molar", 1e3, {"mol": 1, "m": -3}),
    "S": ("siemens", 1.0, {"A": 1, "V": -1}),
    "N": ("newton", 1.0, {"kg": 1, "m": 1, "s": -2}),
    "Hz": ("hertz", 1.0, {"s": -1}),
    "ohm": ("ohm", 1.0, {"V": 1, "A": -1}),
}
_UNITS: dict[str, _Unit] = {}
for _prefix, _symbol in product(_PREFIXES, _METRIC):
    _words, _size, _powers = _METRIC[_symbol]
    _UNITS[_prefix + _symbol] = _unit = (_PREFIXES[_prefix] * _size, _powers)
    for _start in {_prefix, _PREFIX_WORDS.get(_prefix, _prefix)}:
        _UNITS |= {_start + word + end: _unit for word in _words.split() for end in ("", "s")}
_YEAR = 31557600.0
for _symbols, _size, _powers in (
    ("micron microns", 1e-6, {"m": 1}),
    ("in inch inches", 0.0254, {"m": 1}),
    ("ft foot feet", 0.3048, {"m": 1}),
    ("mil mils thou", 2.54e-5, {"m": 1}),
    ("cc", 1e-6, {"m": 3}),
    ("lb", 0.45359237, {"kg": 1}),
    ("min mins minute minutes", 60.0, {"s": 1}),
    ("h hr hrs hour hours", 3600.0, {"s": 1}),
    ("d day days", 86400.0, {"s": 1}),
    ("wk week weeks", 604800.0, {"s": 1}),
    ("a y yr yrs year years annum", _YEAR, {"s": 1}),
    ("mpy", 2.54e-5 / _YEAR, {"m": 1, "s": -1}),
    ("mmpy", 1e-3 / _YEAR, {"m": 1, "s": -1}),
    ("rev", 1.0, {"turn": 1}),
    ("rad", 0.5 / math.pi, {"turn": 1}),
    ("rpm", 1 / 60, {"turn": 1, "s": -1}),
    ("Mohm", 1e6, {"V": 1, "A": -1}),
    ("% percent pct", 0.01, {}),
    ("ppm", 1e-6, {"share": 1}),
    ("1 - fraction", 1.0, {}),
):
    _UNITS |= dict.fromkeys(_symbols.split(), (_size, _powers))
_ANY_CASE: dict[str, list[_Unit]] = defaultdict(list)
for _symbol, _unit in _UNITS.items():
    _ANY_CASE[_symbol.lower()].append(_unit)

# Degrees Celsius are slope * (value - zero).
_TEMPERATURES = {
    name: scale
    for names, scale in (
        ("c celsius celcius centigrade", (1.0, 0.0)),
        ("k kelvin kelvins", (1.0, 273.15)),
        ("f fahrenheit farenheit fahr", (5 / 9, 32.0)),
    )
    for name in names.split()
}
_SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"Â(?=[°μ])", ""),  # UTF-8 that a spreadsheet opened as Windows-1252.
        (r"^in (?=[^-/\d]|0)", ""),
        (r"[μΜ]", "u"),
        (r"Ω", "ohm"),
        (r"^per ?cent(age)?|^r\.?h\.? ?%", "%"),
        (r"^% ?(r\.?[hf]\.?|rel\.?)$", "%"),
        (r"^0 ?(-|–|to|\.\.) ?1$", "1"),
        (r"_?per_|\sper\s", "/"),
        (r"\b(?:square |sq\b\.? ?)([a-z]+)", r"\g<1>2"),
        (r"^[ru](?=/min$)", "rev"),
        (r"^r\.p\.m\.?$", "rpm"),
        (r"(?<=A)[_ ](?=[cdm]?m\^?2$)", "/"),  # As in "i_mA_cm2".
        (r"(?<=A)(?=[cdm]?m\^?-2$)", " "),
        (r"^tenths? (of )?(an? )?|^1/10 ", "0.1 "),
        (r"−", "-"),
        (r"\*\*", "^"),
    )
]
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_POWER_OF_TEN = re.compile(r"(?:10(?:\^|(?=-))|1e)([-+]?\d\d?)[\s*·]+|0[.,](0*)1\s*", re.IGNORECASE)
_FACTOR = re.compile(r"(/?)[\s*.·_]*([A-Za-z%]+|^1(?!\d)|^-$)\^?(-?\d)?[\s*.·_]*")

VERSUS = (
    r"(?<![a-z])(?:v\.?s|versus|against|w\.?r\.?t|(?:rel(?:ative|\.)?|with respect) to|gegen)"
    r"(?![a-z])[._\s]*"
)
# What a potential may be measured against, where no "vs" announces it.
ELECTRODE = (
    r"(?:S[CHS]E|[NR]HE|ENH|[CM]SE|SSCE?|MMO|Ag\W?AgCl|Hg\W?Hg\w+|Cu\W?CuSO4|(?:sat\w*\W+)?calomel"
    r"|(?:standard|normal).hydrogen(?:.electrode)?|hydrogen.(?:electrode|scale)"
    r"|open.circuit|E_?OC[PV]?|OC[PV]|E_?corr)(?![a-z])"
)
_AGAINST = re.compile(rf"[\s_,(]*{VERSUS}(.*)|(?<=V)[\s_,;/(]*({ELECTRODE}.*)", re.IGNORECASE)


def convert(values: Values, unit: str, target: str) -> Values:
    """`values` in `unit`, expressed in `target`. A unit that we do not know equals only itself.

    Example:
        >>> from botorch_galvanic.io import convert
        >>> convert(2.0, "mA/cm²", "A/m2")
        20.0
    """
    (factor, have, against), (wanted_factor, want, wanted_against) = _tidy(unit), _tidy(target)
    if against and wanted_against and against != wanted_against:
        raise ValueError(f"{unit!r} is against another electrode than {target!r}.")
    converted = _converted(values if factor == 1 else values * factor, have, want)
    if converted is None:
        raise ValueError(f"the unit {unit!r} cannot be converted to {target or 'a plain number'}.")
    return converted if wanted_factor == 1 else converted / wanted_factor


def _converted(values: Values, have: str, want: str) -> Values | None:
    if have == want:
        return values
    if (start := _temperature(have)) and (end := _temperature(want)):
        return start[0] * (values - start[1]) / end[0] + end[1]
    # Letter case counts only where it must: a bare "m" may be molal, so it never stands for "M".
    for (size, powers), (goal, wanted) in product(_readings(have), _readings(want)[:1]):
        if powers == wanted and not (have == "m" and "mol" in wanted):
            return values * float(f"{size / goal:.14g}")
    # In a header all in one case, the difference between mPa and MPa is lost anyway.
    return values if have in (want.lower(), want.upper()) and not _readings(want) else None


def is_convertible(unit: str, target: str) -> bool:
    try:
        convert(1.0, unit, target)
    except ValueError:
        return False
    return True


def is_same_unit(unit: str, other: str) -> bool:
    return is_convertible(unit, other) and math.isclose(convert(1.0, unit, other), 1)


def is_unit(text: str) -> bool:
    unit = _tidy(text)[1]
    return bool(unit and (_temperature(unit) or _readings(unit)))


def split_reference(text: str) -> tuple[str, str]:
    """What stands before the reference electrode in "mV vs. SCE" or "V(SHE)", and the electrode."""
    if not (found := _AGAINST.search(text)):
        return text, ""
    name = re.split(r"[,;] *(?:iR|\w+:)", found[1] or found[2] or "")[0].strip(" _,/")
    return text[: found.start()], name[:-1] if name.count(")") > name.count("(") else name


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


@lru_cache(maxsize=1024)
def _tidy(unit: str) -> tuple[float, str, str]:
    """A factor such as the 0.1 of "0.1 °C", the unit in one spelling, and its electrode."""
    unit = _SUPERSCRIPT.sub(r"^\g<0>", re.sub("[º˚]", "°", unit[:200]))
    unit, reference = split_reference(unicodedata.normalize("NFKC", unit).strip())
    for pattern, plain in _SPELLINGS:
        unit = pattern.sub(plain, unit)
    factor = 1.0
    if (power := _POWER_OF_TEN.match(unit)) and unit[power.end() :]:
        factor, unit = 10.0 ** int(power[1] or -1 - len(power[2])), unit[power.end() :]
    return factor, unit, re.sub(r"[\W_]", "", reference.casefold())


def _temperature(unit: str) -> tuple[float, float] | None:
    return _TEMPERATURES.get(re.sub(r"^(°|o|\*|grad|deg(rees?)?)[\s._-]*", "", unit.lower()))


@lru_cache(maxsize=256)
def _readings(unit: str) -> list[_Unit]:
    """What `unit` may mean: first as written, then with the letter case free."""
    factors = _FACTOR.findall(unit)
    if _FACTOR.sub("", unit) or len(factors) > 4 or unit.endswith(("*", "·")):
        return []
    exponents = [int(power or 1) * (-1 if slash else 1) for slash, _, power in factors]
    options = [
        ([_UNITS[symbol]] if symbol in _UNITS else []) + _ANY_CASE.get(symbol.lower(), [])
        for _, symbol, _ in factors
    ]
    readings = []
    for choice in product(*options):
        powers: Counter[str] = Counter()
        for (_, dimensions), exponent in zip(choice, exponents, strict=True):
            powers.update({name: power * exponent for name, power in dimensions.items()})
        size = math.prod(part[0] ** power for part, power in zip(choice, exponents, strict=True))
        readings.append((size, {name: power for name, power in powers.items() if power}))
    return readings
