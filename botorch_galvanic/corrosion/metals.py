"""The one table of metals: their names, their place in the galvanic series, and their constants.

The series is that of the US Naval Research Laboratory's corrosion-modeling-applications (MIT
licence), for sea water. The wider spans of `rests` are ASSUMED, and meant to be generous.
"""

import re
from typing import NamedTuple

from botorch_galvanic.corrosion.rates import ALUMINIUM_DENSITY, ALUMINIUM_EQUIVALENT_WEIGHT


class Metal(NamedTuple):
    """A family of alloys. Potentials are in V against SCE, as (lowest, highest)."""

    name: str
    series: tuple[float, float]  # where its alloys stand in the galvanic series
    rests: tuple[float, float]  # where a scan of it can rest in some aerated brine
    equivalent_weight: float  # g per mole of electrons
    density: float  # g/cm³
    spellings: str  # a pattern: its name, its symbol, and the designations of alloys and coatings

    @property
    def potential(self) -> float:
        """Its usual place in the series."""
        return sum(self.series) / 2

    def may_rest(self, low: float, high: float) -> bool:
        """Whether this metal can rest anywhere between those potentials."""
        return bool(self.rests[0] <= high and low <= self.rests[1])


_ALUMINIUM = (ALUMINIUM_EQUIVALENT_WEIGHT, ALUMINIUM_DENSITY)
# Of two spellings that start at one place, the earlier row wins: "cu-ni" is not copper.
_TABLE = (
    ("magnesium", (-1.64, -1.64), (-1.9, -1.3), 12.15, 1.74,
     r"magnesium|mg|(a[zem]|we|z[ek]) ?\d\d[a-e]?"),
    ("zinc", (-1.03, -1.03), (-1.2, -0.7), 32.69, 7.14,
     r"zinc|zn|znni|galvani[sz]ed|zamak"),
    ("beryllium", (-0.96, -0.96), (-1.15, -0.6), 4.51, 1.85, r"beryllium(?! copper)"),
    ("aluminium", (-0.79, -0.76), (-1.2, -0.52), *_ALUMINIUM,
     r"alumin\w+(?! bronze)|alu|al\d*|a[aw] ?\d{4}|[123567]\d{3} ?[tho]\d*"
     r"|20[12]4|3003|50(52|83|86)|5754|60(61|63|82)|70(50|75)"),
    ("cadmium", (-0.69, -0.69), (-0.9, -0.6), 56.21, 8.65, r"cadmium|cd"),
    ("stainless steel", (-0.22, -0.05), (-0.65, 0.45), 25.12, 7.94,
     r"stainless|inox|duplex|ss|(ss|aisi|sus|type|steel)? ?(30[1-4]|31[067]|321|347|4[123]0)l?"
     r"( ?ss)?|2205|2507"),
    ("steel", (-0.61, -0.60), (-0.85, -0.3), 27.92, 7.87,
     r"steel|iron|fe|hsla|aisi ?\d+|hy ?(80|100)|4[13]40|s(235|275|355)\w*|corten"),
    ("copper-nickel", (-0.28, -0.25), (-0.4, 0.1), 31.5, 8.94,
     r"(copper|cupro|cu) ?(nickel|ni)\d*|nickel silver"),
    ("brass", (-0.40, -0.29), (-0.5, 0.0), 32.04, 8.52, r"brass"),
    ("bronze", (-0.36, -0.14), (-0.5, 0.05), 32.0, 8.8, r"(nickel )?(alumin\w+ |tin )?bronze|nab"),
    ("copper", (-0.36, -0.36), (-0.5, 0.05), 31.77, 8.96, r"copper|cu"),
    ("tin", (-0.325, -0.31), (-0.85, -0.2), 59.34, 7.3, r"tin|solder"),
    ("lead", (-0.22, -0.22), (-0.7, -0.15), 103.59, 11.34, r"lead|pb"),
    ("nickel", (-0.15, -0.04), (-0.5, 0.45), 29.36, 8.89,
     r"nickel|ni|monel|inconel|incoloy|hastelloy|(alloy|in?) ?(400|600|625|718|825)|c ?276"),
    ("silver", (-0.13, -0.13), (-0.25, 0.15), 107.87, 10.49, r"silver"),
    ("titanium", (-0.15, -0.10), (-0.65, 0.45), 11.98, 4.51, r"titanium|ti|ti ?6al ?4v|ti64"),
    ("zirconium", (-0.04, -0.04), (-0.6, 0.3), 22.8, 6.5, r"zirconium|zr"),
    ("gold", (0.14, 0.14), (-0.15, 0.45), 65.66, 19.32, r"gold|au"),
    ("platinum", (0.15, 0.15), (0.0, 0.55), 97.54, 21.45, r"platinum|pt"),
    ("graphite", (0.25, 0.25), (-0.15, 0.45), 3.0, 2.25, r"graphite|cfrp|carbon fib(re|er)"),
)  # fmt: skip
METALS = {row[0]: Metal(*row) for row in _TABLE}


def metal_named(name: str) -> Metal | None:
    """The metal that `name` speaks of, if any. The first counts, as in "zinc-plated steel"."""
    words = re.sub(r"[\s_-]+", " ", name.lower())
    places = {
        metal: found.start()
        for metal in METALS.values()
        if (found := re.search(rf"\b(?=\w)(?:{metal.spellings})\b", words))
    }
    return min(places, key=places.__getitem__, default=None)


def known_metal(name: str) -> Metal:
    """As `metal_named`, but a name that says no metal is refused."""
    if (metal := metal_named(name)) is None:
        raise ValueError(f"{name!r} names none of these metals: {', '.join(sorted(METALS))}.")
    return metal


def likeliest_metal(rest: float) -> Metal:
    """The metal nearest in the series to a scan that rests at `rest` V against SCE."""
    common = (METALS[name] for name in ("magnesium", "zinc", "aluminium", "steel", "copper"))
    return min(common, key=lambda metal: abs(metal.potential - rest))


def rest_doubt(metal: Metal, rest: float) -> str:
    """Why a scan that rests at `rest` V against SCE is not of `metal`, or nothing if it may be."""
    if metal.may_rest(rest, rest):
        return ""
    low, high = metal.rests
    return (
        f"The scan rests at {rest:.2f} V against SCE, but {metal.name} rests between {low:.2f} and "
        f"{high:.2f} V. Check the metal and the reference electrode."
    )
