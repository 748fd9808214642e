"""The score of goals that are met by lowering the variance where it matters."""

from collections.abc import Sequence

import torch
from torch import Tensor

from botorch_galvanic.design.batch.greedy import Tally, TallySum, VarianceTally
from botorch_galvanic.design.belief import Belief


def normalized(log_weights: Tensor) -> Tensor:
    """Weights that sum to 1. They are rounded, so that the output's units cannot change a batch."""
    weights = (log_weights - log_weights.max()).exp().float().double()
    return weights / weights.sum()


class VarianceScore:
    """The share of Σ w(z) var(z) that a batch removes, for the sum of independent `beliefs`."""

    def __init__(self, beliefs: Sequence[Belief], points: Tensor, weights: Tensor) -> None:
        self.points, self.weights = points, weights
        largest = max(abs(belief.process.scale) for belief in beliefs)
        self.parts = [
            (belief, belief.at(points), (belief.process.scale / largest) ** 2) for belief in beliefs
        ]
        variances = [size * belief.process.variance(view) for belief, view, size in self.parts]
        self.variances = torch.stack(variances).sum(0)
        losses = self.variances * weights
        self.total = float(losses.sum())
        self.masses = losses / self.total

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        return self.removed(X, again) @ self.weights / self.total

    def removed(self, X: Tensor, again: bool) -> Tensor:
        """The variance that the runs remove at each point."""
        removed = [
            size * belief.process.explained(belief.planned(X, again), targets)
            for belief, targets, size in self.parts
        ]
        return torch.stack(removed).sum(0)

    def tally(self, candidates: Tensor, again: bool) -> Tally:
        return TallySum(
            [
                (
                    size / self.total,
                    VarianceTally(
                        belief.process, belief.planned(candidates, again), targets, self.weights
                    ),
                )
                for belief, targets, size in self.parts
            ]
        )


class DeviationScore(VarianceScore):
    """The same for a loss that falls with the SD at each point. Tallies keep to the variance."""

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        share = (self.removed(X, again) / self.variances).clamp_max(1 - 1e-6)
        # 1 - √(1 - share), without its cancellation.
        return (share / (1 + (1 - share).sqrt())) @ self.masses
