"""The couple's solution from scans, with its intervals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter, methodcaller

import numpy as np

from botorch_galvanic.corrosion.advice import advise
from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, Interval, Spread, interval
from botorch_galvanic.corrosion.kinetics.metal_fit import CathodeFit, MetalFit
from botorch_galvanic.corrosion.rates import ALUMINIUM_DENSITY, ALUMINIUM_EQUIVALENT_WEIGHT
from botorch_galvanic.corrosion.solver.solution import CoupleSolution


@dataclass(frozen=True)
class ScanSolution(CoupleSolution):
    """A `CoupleSolution` for the typical specimens of two metals, and how well scans fix it.

    The intervals cover what the scans hide, the cell, and the scatter between specimens. Most of
    that error is shared by all the geometries. They are computed when first asked for.

    Attributes:
        anode_fit: The anode's scans, with the curve that was solved.
        cathode_fit: The cathode's.
        failures: Why a geometry has no solution, by its position in the flattened arrays.
        solve_draws: Solves the couple again for each draw. Use `draws`, which keeps the result.
        draws: Coarse solutions, one row a geometry: the best estimate, then each draw.
        current_sd: The standard deviation of each current, in its unit.
        messages: Sentences on doubtful scans, and on what would narrow the intervals.

    Example:
        >>> from botorch_galvanic.corrosion import Cell, simulate_scans, synthetic_scans
        >>> solution = simulate_scans(*synthetic_scans(25, 0.6), Cell(), 25, 0.6, 1e-4, 0.05)
        >>> low, high = solution.current_interval(0.95)
        >>> print(low < solution.current < high)
        True
    """

    anode_fit: MetalFit = field(repr=False)
    cathode_fit: CathodeFit = field(repr=False)
    failures: dict[int, str]
    solve_draws: Callable[[], CoupleSolution] = field(repr=False)

    @cached_property
    def draws(self) -> CoupleSolution:
        return self.solve_draws()

    def current_interval(self, level: float = 0.95) -> Interval:
        """The low and high ends between which the true current lies with probability `level`."""
        return self._spread(attrgetter("current")).interval(level)

    def potential_interval(self, level: float = 0.95) -> Interval:
        """The ends of the `level` interval of the couple potential, in V."""
        draws = self.draws.potential.reshape(*self.current.shape, 1 + DRAWS)
        shifts = np.nan_to_num(draws[..., 1:] - draws[..., :1])
        return interval(self.potential, self.potential[..., None] + shifts, level)

    def mean_rate_interval(
        self,
        level: float = 0.95,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Interval:
        """The `level` interval of `mean_rate(equivalent_weight, density, metal)`."""
        rate = methodcaller("mean_rate", equivalent_weight, density, metal)
        return self._rate_interval(rate, level)

    def junction_rate_interval(
        self,
        level: float = 0.95,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Interval:
        """The `level` interval of `junction_rate(equivalent_weight, density, metal)`."""
        rate = methodcaller("junction_rate", equivalent_weight, density, metal)
        return self._rate_interval(rate, level)

    @property
    def current_sd(self) -> Array:
        return self._spread(attrgetter("current")).sd()

    def mean_rate_sd(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Array:
        """The standard deviation of `mean_rate(equivalent_weight, density, metal)`."""
        return self._spread(methodcaller("mean_rate", equivalent_weight, density, metal)).sd()

    def junction_rate_sd(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Array:
        """The standard deviation of `junction_rate(equivalent_weight, density, metal)`."""
        return self._spread(methodcaller("junction_rate", equivalent_weight, density, metal)).sd()

    @cached_property
    def messages(self) -> tuple[str, ...]:
        current = self._spread(attrgetter("current")).departures
        junction = self._spread(methodcaller("junction_rate")).departures
        return advise(self, self.anode_fit, self.cathode_fit, current, junction)

    def _rate_interval(self, rate: Callable[[CoupleSolution], Array], level: float) -> Interval:
        low, high = self._spread(rate).interval(level)
        return np.maximum(low, 0), high

    def _spread(self, quantity: Callable[[CoupleSolution], Array]) -> Spread:
        best = np.asarray(quantity(self))
        return Spread(best, quantity(self.draws).reshape(*best.shape, 1 + DRAWS))
