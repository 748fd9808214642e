"""What a run measures."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any


@dataclass(frozen=True)
class Output:
    """One result of a run.

    Attributes:
        name: The column or metric that holds it.
        unit: For labels.
        positive: Whether it can never be negative.
        target: The error that is good enough, in its unit.
        bounds: The least and the most that it can be, as 0 and 100 for a yield. None is no bound.

    Example:
        >>> from botorch_galvanic.space import Output
        >>> Output("current", "mA/m", positive=True, target=0.1).target
        0.1
    """

    name: str
    unit: str = ""
    positive: bool = False
    target: float | None = None
    bounds: tuple[float | None, float | None] = (None, None)

    def __post_init__(self) -> None:
        if self.target is not None and not 0 < self.target < math.inf:
            raise ValueError(f"The target of {self.name!r} must be above 0, not {self.target}.")
        object.__setattr__(
            self, "bounds", checked_ends(self.bounds, f"The bounds of {self.name!r}")
        )


def checked_ends(ends: Any, what: str) -> tuple[float | None, float | None]:
    """The `ends` of `what` as `(low, high)`, with None for one that is missing or infinite."""
    pair = (None, None) if ends is None else tuple(ends) if hasattr(ends, "__len__") else ()
    if len(pair) != 2 or not all(end is None or isinstance(end, Real) for end in pair):
        raise ValueError(f"{what} must be (low, high), each a number or None, not {ends!r}.")
    low, high = -math.inf if pair[0] is None else pair[0], math.inf if pair[1] is None else pair[1]
    if not low < high:
        raise ValueError(f"{what}, {pair[0]} to {pair[1]}, leave no room between them.")
    return float(low) if math.isfinite(low) else None, float(high) if math.isfinite(high) else None
