"""Numbers as a designer reads them: few digits, lengths in µm and mm, intervals beside values."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from botorch_galvanic.corrosion.solver.geometry import Shape


class IntervalEstimate(NamedTuple):
    """A best estimate, with the ends of its interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "IntervalEstimate":
        return IntervalEstimate(*(factor * number for number in self))

    def __str__(self) -> str:
        if not any(self):
            return "0"
        return f"{rounded(self.value)} ({rounded(self.low)} to {rounded(self.high)})"


def checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"`level=` must lie between 0 and 1, such as 0.95, not {level}.")
    return level


def rounded(value: float, digits: int = 3) -> str:
    """`value` to that many digits, with no exponent unless it is very large or very small."""
    return f"{float(f'{value:.{digits}g}') + 0.0:g}"


def length(metres: float) -> str:
    """A length in µm, mm or m, whichever suits it."""
    size = float(rounded(abs(metres)))
    factor, unit = (1e6, "µm") if 0 < size < 1e-3 else (1e3, "mm") if size < 1 else (1, "m")
    return f"{rounded(factor * metres)} {unit}"


def prefixed(size: float, unit: str) -> tuple[float, str]:
    """The factor and the unit, such as 1000 and mA, in which a value of that size reads well."""
    thousands = min(max(-math.floor(math.log10(size) / 3 + 1 / 3), 0), 3) if size else 0
    return 1e3**thousands, ("", "m", "µ", "n")[thousands] + unit


def geometry(shape: Shape, sizes: Mapping[str, float | tuple[float, float]]) -> str:
    """A sentence on the shape and its lengths in m, each of which may be a range."""
    parts = [
        f"{words} {' to '.join(map(length, size if isinstance(size, tuple) else [size]))}"
        for name, words in shape.inputs.items()
        if (size := sizes.get(name))
    ]
    return f"{shape.description.capitalize()}: {', '.join(parts)}."
