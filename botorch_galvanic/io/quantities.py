"""The quantities that users give us: what each is called, and which values are possible."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.electrolyte.brine import (
    NACL_MOLAR_MASS,
    molarity,
    molarity_from_per_cent,
)
from botorch_galvanic.io.headers import Header, name_key
from botorch_galvanic.io.numbers import parse_number, split_quantity
from botorch_galvanic.io.units import Values, convert, is_convertible


@dataclass(frozen=True)
class Quantity:
    """Nothing real lies outside `low` to `high`, in `unit`. `words` may stand in its header.

    A model may cover less than that, and says so itself. Where `may_be_zero`, 0 means "none".
    """

    unit: str
    low: float
    high: float
    words: str = ""
    may_be_zero: bool = False


_HEAT = "temp temperature temperatur temperatuur température temperatura tmp tair ta tc theta"
_LENGTH = "length len radius width size distance"
QUANTITIES = {
    # Brine freezes at -21 °C and boils at 109 °C.
    "temperature": Quantity("°C", -25, 110, _HEAT),
    # From the coldest weather on record to the drying stage of a test.
    "air temperature": Quantity("°C", -90, 100, f"{_HEAT} dry bulb luft amb out"),
    "surface temperature": Quantity("°C", -90, 120, f"{_HEAT} surf panel specimen metal"),
    "dew point": Quantity("°C", -100, 100, f"{_HEAT} pt dwpt td dp taupunkt de rosée"),
    # Wet hygrometers read a few per cent over 100.
    "humidity": Quantity(
        "%", 0, 110, "relative rel hum rh rhum relhum relh luft feuchte feuchtigkeit air amb out"
    ),
    "chloride": Quantity(
        "mol/L", 0, 6.2, "nacl cl salt sodium ion ions conc concentration molarity brine"
    ),
    "salt load": Quantity("g/m2", 0, 1e3, "nacl loading density deposit"),
    "film thickness": Quantity("m", 1e-8, 10, "layer depth height thick delta"),
    "cathode length": Quantity("m", 1e-6, 100, f"{_LENGTH} lc"),
    "anode length": Quantity("m", 1e-6, 100, f"{_LENGTH} la"),
    "gap": Quantity("m", 0, 100, f"{_LENGTH} spacer"),
    "diffusion layer": Quantity("m", 1e-6, 1e-2, "thickness delta"),
    "conductivity": Quantity("S/m", 1e-6, 100, "sigma kappa"),
    # From lithium to osmium.
    "density": Quantity("g/cm3", 0.5, 23),
    "equivalent weight": Quantity("g/mol", 3, 240),
    # Below this, a disk stirs less than the brine's own convection.
    "rpm": Quantity("rpm", 10, 20_000, "rotation rate speed", may_be_zero=True),
    "area": Quantity("cm2", 1e-8, 1e5, "electrode exposed"),
    "resistance": Quantity("ohm", 0, 1e8, "ru rs uncompensated"),
    # No aqueous scan gets this far.
    "potential": Quantity("V", -15, 15),
    "duration": Quantity("h", 0, 1e6, "time length stage step hours"),
    # Only a study's own conditions bound a result.
    "loss": Quantity(
        "", -math.inf, math.inf, "wear corrosion pure mass volume change kw kc vw vc kwc"
    ),
    "current": Quantity("A/m", -math.inf, math.inf, "curr ig igalv itot line integral"),
}
_BY_KEY = {name_key(name): quantity for name, quantity in QUANTITIES.items()}

_CHLORINE_MOLAR_MASS = 35.453
_SALT = re.compile(r"(?:\b(?:of|as) )?(?<!\bin )(?:NaCl|sodium chloride|salt)", re.IGNORECASE)
_ION = re.compile(
    r"(?:\b(?:of|as) )?(?:(?<![a-z])Cl(?![a-z])[-⁻−]?|(?:chloride.)?(?<![a-z])ions?\b)",
    re.IGNORECASE,
)


def words_for(name: str) -> set[str]:
    """The words that a header of the quantity `name` may use for it."""
    quantity = _BY_KEY.get(name_key(name))
    return {*Header(name).words, name_key(name), *(quantity.words.split() if quantity else ())}


def impossible(name: str, values: ArrayLike, unit: str) -> tuple[int, str] | None:
    """The position of the first of `values` that the quantity `name` cannot have, and why."""
    quantity = _BY_KEY.get(name_key(name))
    if quantity is None or not is_convertible(unit or quantity.unit, quantity.unit):
        return None
    given, unit = np.ravel(values).astype(float), unit or quantity.unit
    own = convert(given, unit, quantity.unit)
    is_outside = (own < quantity.low * (1 - 1e-9)) | (own > quantity.high * (1 + 1e-9))
    for at in np.flatnonzero(is_outside & ~(quantity.may_be_zero & (own == 0))):
        limits = f"{quantity.low:g} to {quantity.high:g} {quantity.unit}"
        problem = f"{given[at]:g} {unit} is no possible {name.replace('_', ' ')} ({limits})."
        return int(at), f"{problem} Check the unit and the decimal mark."
    return None


def require_possible(name: str, values: ArrayLike, unit: str = "") -> None:
    """Refuse `values` in `unit` that are physically impossible, if `name` is in `QUANTITIES`."""
    if found := impossible(name, values, unit):
        raise ValueError(found[1])


def convert_as(name: str, values: Values, unit: str, target: str, header: str = "") -> Values:
    """As `convert`, but a chloride may also be given by mass, of the salt or of the ion."""
    if name_key(name) == "saltload" and re.search(
        r"(?i)(?<![a-z])(?<!sodium )(cl\b|chlor)", header
    ):
        raise ValueError("a salt load is of the whole salt, which is 1.65 times its chloride.")
    if name_key(name) not in ("chloride", "nacl") or not is_convertible(target, "mol/L"):
        return convert(values, unit, target)
    plain = _ION.sub("", _SALT.sub("", unit)).strip(" ,")
    is_ppm, is_by_mass = plain.lower() in ("ppm", "ppmw", "mg/kg"), is_convertible(plain, "g/L")
    if not (is_ppm or is_by_mass or "%" in plain):
        return convert(values, plain, target)
    says = next((text for text in (unit, header) if _SALT.search(text) or _ION.search(text)), name)
    is_salt, is_ion = bool(_SALT.search(says)), bool(_ION.search(says))
    # A per cent is the salt's by custom. Water analysts mean the ion by the others, and labs not.
    if is_salt == is_ion and (is_ion or "%" not in plain):
        raise ValueError(
            f"{plain} may be of the salt or of the chloride ion, which differ by a factor of 1.65. "
            f"Write the unit as '{plain} NaCl' or as '{plain} Cl'."
        )
    salt = values * (NACL_MOLAR_MASS / _CHLORINE_MOLAR_MASS if is_ion else 1)
    if is_by_mass:
        return convert(convert(salt, plain, "g/L") / NACL_MOLAR_MASS, "mol/L", target)
    molar = molarity(np.asarray(salt) / 1e6) if is_ppm else molarity_from_per_cent(salt, plain)
    return convert(molar, "mol/L", target)  # type: ignore[return-value]


def typed_quantity(name: str, typed: float | str, unit: str, marks: Iterable[str] = ()) -> float:
    """A value such as 31.7, "31,7", "50 µm" or "35 g/L NaCl", in the `unit` of a bare number."""
    try:
        number, own = split_quantity(typed) if isinstance(typed, str) else (typed, "")
        value = float(parse_number(number, marks) if isinstance(number, str) else number)
        value = float(convert_as(name, value, own, unit)) if own else value
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {typed}.")
    return value


def spans(read: Mapping[str, tuple[ArrayLike, str]]) -> str:
    """A sentence on the values and the unit of each name, from which a wrong unit is seen at once.

    >>> spans({"temperature": ([5, 35.2], "°C"), "gap": ([0.001], "m")})
    'Read temperature 5 to 35.2 °C, gap 0.001 m.'
    """
    parts = []
    for name, (values, unit) in read.items():
        numbers = np.ravel(values).astype(float)
        if len(numbers := numbers[np.isfinite(numbers)]):
            ends = dict.fromkeys(
                f"{float(f'{end:.4g}'):g}" for end in (numbers.min(), numbers.max())
            )
            parts.append(f"{name} {' to '.join(ends)} {unit}".strip())
    return f"Read {', '.join(parts)}." if parts else ""
