"""Whether a new environment or more geometries buy more."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from botorch_galvanic.design.candidates import Candidates
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.region import distinct

# Runs that can remove less than this share of the loss lower the error by under 2.5%.
FUTILE = 0.05
# Geometries that gain less than this share of what a scan does have nothing left to teach.
SPENT = 1e-3
# This many runs in the measured environments stand for all that geometries can teach.
SATURATING = 256


@dataclass(frozen=True)
class CostComparison:
    """Two next steps with the same number of runs: in one new environment, or in measured ones.

    A gain is the share of the remaining variance that the step removes, counted where it matters
    for the goal. A third step may be weighed against them: to measure the real thing once.

    Attributes:
        environment_gain: Of a new environment with its runs.
        environment_cost: Of its scan and its runs.
        geometry_gain: Of as many runs in measured environments.
        geometry_cost: Of those runs.
        geometry_reach: The gain of hundreds of runs in measured environments, where the runs of
            an environment share an error. That error is what they cannot remove.
        measurement_gain: Of the best single measurement.
        measurement_cost: Of that measurement, or None if measurements are not weighed.

    Example:
        >>> from botorch_galvanic.design import CostComparison
        >>> CostComparison(0.30, 10.5, 0.10, 2.5).best
        'geometries'
    """

    environment_gain: float
    environment_cost: float
    geometry_gain: float
    geometry_cost: float
    geometry_reach: float = 1.0
    measurement_gain: float = 0.0
    measurement_cost: float | None = None

    @property
    def needs_scan(self) -> bool:
        """Whether more geometries cannot help, however cheap they are, and a scan can."""
        spent = self.geometry_gain < SPENT * self.environment_gain
        return spent or only_scans_help(self.environment_gain, self.geometry_reach)

    @property
    def best(self) -> str:
        """The step with most gain for its cost: "environment", "geometries" or "measurement"."""
        gain, cost = self.geometry_gain, self.geometry_cost
        if self._simulated == "environment":
            gain, cost = self.environment_gain, self.environment_cost
        if (price := self.measurement_cost) is not None and (
            (self.measurement_gain * cost, self.measurement_gain) > (gain * price, gain)
        ):
            return "measurement"
        return self._simulated

    @property
    def _simulated(self) -> str:
        if self.needs_scan:
            return "environment"
        if self.environment_cost == 0 or min(self.environment_gain, self.geometry_gain) <= 0:
            return "environment" if self.environment_gain > self.geometry_gain else "geometries"
        ahead = (
            self.environment_gain * self.geometry_cost > self.geometry_gain * self.environment_cost
        )
        return "environment" if ahead else "geometries"

    def __str__(self) -> str:
        return self.in_words()

    def in_words(self, unit: str = "") -> str:
        """The advice and its reason, with the costs in `unit`."""
        scan, runs = (
            f"{cost:g} {unit}".strip() for cost in (self.environment_cost, self.geometry_cost)
        )
        verdict = {
            "environment": "A new environment buys more for the cost",
            "geometries": "More geometries buy more for the cost",
            "measurement": "A measurement of the real thing buys more for the cost",
        }[self.best]
        if self.needs_scan and self.measurement_cost is None:
            verdict = "Only a new scan can help"
        words = (
            f"{verdict}. A new environment with its runs removes "
            f"{self.environment_gain:.1%} of the remaining variance for {scan}; "
            f"as many runs in measured environments remove {self.geometry_gain:.1%} for {runs}"
        )
        if self.measurement_cost is None:
            return f"{words}."
        price = f"{self.measurement_cost:g} {unit}".strip()
        return f"{words}; one measurement removes {self.measurement_gain:.1%} for {price}."


def only_scans_help(gain: float, reach: float) -> bool:
    """Whether all that geometries can `reach` is next to nothing, and less than a scan's `gain`."""
    return reach < min(FUTILE, gain)


def scan_gain(
    candidates: Candidates, objective: Objective, sites: Tensor, n: int, breadth: int = 64
) -> float:
    """The gain of the most promising of the `k x e` sites, on a new specimen with `n` runs.

    Those are chosen from at least `breadth` candidates in each site.
    """
    if len(sites) == 0:
        return 0.0
    pool, owners = candidates.runs(sites, max(breadth, 4 * n), again=True).pool
    if len(pool) == 0:
        return 0.0
    greedy = objective.greedy(pool, again=True)
    first = greedy.pick(1)
    greedy.open &= owners == owners[first]
    return objective.gain(pool[first + greedy.pick(n - 1)], again=True)


def geometry_gains(
    candidates: Candidates, objective: Objective, sites: Tensor, n: int
) -> tuple[float, float]:
    """The gain of `n` more runs on the specimens at `sites`, and the most that any number can."""
    if len(sites) == 0:
        return 0.0, 1.0
    choices = candidates.revisited(sites, max(candidates.breadth // 2, 4 * n))[1]
    runs, pool = torch.cat(choices.greedy(objective, n)), choices.pool[0]
    if not objective.sees_specimens:
        return objective.gain(runs), 1.0
    many = distinct(torch.cat([runs, pool[:: len(pool) // SATURATING + 1]]))
    return objective.gain(runs), objective.gain(many)


def checked_cost(value: float, name: str) -> float:
    """`value`, if it is a finite cost."""
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be zero or more, not {value}.")
    return float(value)
