"""The goal of a small error everywhere."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from botorch_galvanic.acquisition.variance_reduction import INTEGRATION_POINTS
from botorch_galvanic.design.goals.base import Goal, Shortfall
from botorch_galvanic.design.goals.options import checked_where
from botorch_galvanic.design.goals.variance import VarianceScore, normalized
from botorch_galvanic.design.region import Region

# An alternative whose output is next to nothing counts as having this share of the mean size.
LEAST_SIZE = 0.05


@dataclass(frozen=True)
class Accuracy(Goal):
    """Learn an output everywhere. The error is the mean absolute one, in the user's units.

    Attributes:
        beliefs: The output.
        weights: Maps `m x d` points to the weight of their latent variance. By default that is
            the squared slope of the output's scale, which is y² on a log scale.
        compared: Columns whose values name alternatives, such as metals. The error of each then
            counts as a share of its own mean size, so that a small one is learned as well.
        target: The error that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        where: The `Conditions` that count, if not the whole region.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Accuracy, Belief, Region
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> goal = Accuracy(Belief.of(fit_gp(X, X.exp(), X[[0, -1]])))
        >>> goal.shortfall(Region(X[[0, -1]])).relative < 0.01
        True
    """

    weights: Callable[[Tensor], Tensor] | None = None
    compared: Sequence[int] = ()

    name = "accuracy"
    options: ClassVar = {"where": checked_where}
    error_name = "error"
    everywhere = True
    draws = INTEGRATION_POINTS

    def score(self, region: Region, seed: int) -> VarianceScore:
        """The weighted variance that batches remove in `region`, whose points `seed` fixes."""
        points, log_counts = self.counted(region, seed)
        weights = (self.weights or self._squared_slopes)(points).to(points.device).double()
        if weights.shape != (len(points),) or not (weights >= 0).all() or not weights.any():
            raise ValueError("weights must give one value a point: none negative, not all zero.")
        if self.compared:
            values = self.beliefs[0].output(self.beliefs[0].means(points))
            weights = weights / self._sizes(points, values, normalized(log_counts)).square()
        if self.beliefs[0].measured and not self.weights:
            # A discrepancy has much the same SD everywhere, so the absolute error then falls as
            # the slope times the variance. Its square would crowd the few measurements together.
            weights = weights.sqrt()
        return VarianceScore(self.beliefs, points, normalized(weights.log() + log_counts))

    def shortfall(self, region: Region, seed: int = 0) -> Shortfall:
        """The mean absolute error that the SD implies over `region`; `seed` fixes its points."""
        points, log_counts = self.counted(region, seed)
        counts, belief = normalized(log_counts), self.beliefs[0]
        mean, sd = belief.moments(points)
        values = belief.output(mean)
        errors = belief.spread(mean, sd) * math.sqrt(2 / math.pi)
        error, shares = float(counts @ errors), errors / self._sizes(points, values, counts)
        size, spread = counts @ values.abs(), (counts @ (values - counts @ values) ** 2).sqrt()
        relative = float(counts @ shares) / (float(size) or math.inf)
        return Shortfall(error, relative, max(float(spread), error))

    def _sizes(self, points: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        """At each point, the mean size of its alternative's `values` over that of them all."""
        if not (self.compared and (overall := counts @ values.abs())):
            return torch.ones_like(values)
        kinds = points[:, list(self.compared)].unique(dim=0, return_inverse=True)[1]
        means = kinds.bincount(counts * values.abs()) / kinds.bincount(counts).clamp_min(1e-300)
        return (means / overall).clamp_min(LEAST_SIZE)[kinds]

    def _squared_slopes(self, points: Tensor) -> Tensor:
        belief = self.beliefs[0]
        mean = belief.means(points)
        step = mean.new_tensor(0.01 * abs(belief.process.scale))
        slopes = belief.spread(mean, step)
        return (slopes / slopes.max()).square() if slopes.any() else slopes + 1
