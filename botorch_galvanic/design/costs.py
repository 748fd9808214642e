"""Whether a new environment or more geometries buy more."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class CostComparison:
    """Two next steps with the same number of runs: in one new environment, or in measured ones.

    A gain is the share of the remaining variance that the step removes.
    """

    environment_gain: float
    environment_cost: float
    geometry_gain: float
    geometry_cost: float

    @property
    def best(self) -> str:
        """The step with more gain for its cost: "environment" or "geometries"."""
        if self.environment_cost == 0 or min(self.environment_gain, self.geometry_gain) <= 0:
            return "environment" if self.environment_gain > self.geometry_gain else "geometries"
        ahead = (
            self.environment_gain * self.geometry_cost > self.geometry_gain * self.environment_cost
        )
        return "environment" if ahead else "geometries"

    def __str__(self) -> str:
        verdict = "A new environment buys" if self.best == "environment" else "More geometries buy"
        return (
            f"{verdict} more for the cost. A new environment with its runs removes "
            f"{self.environment_gain:.1%} of the remaining variance for {self.environment_cost:g}; "
            f"as many runs in measured environments remove {self.geometry_gain:.1%} "
            f"for {self.geometry_cost:g}."
        )


def checked_cost(value: float, name: str) -> float:
    """`value`, if it is a finite cost."""
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be zero or more, not {value}.")
    return float(value)
