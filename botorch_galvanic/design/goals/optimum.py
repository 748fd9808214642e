"""The goal of finding the best point."""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor

from botorch_galvanic.design.belief import log_feasible
from botorch_galvanic.design.goals.base import Goal, ScoreSum, Shortfall
from botorch_galvanic.design.goals.improvement import (
    ImprovementScore,
    log_improvement,
    normal_draws,
)
from botorch_galvanic.design.goals.options import checked_target
from botorch_galvanic.design.goals.variance import VarianceScore
from botorch_galvanic.design.region import Region, distinct

# The contenders are this many points, found by looking around this many of the best so far.
CONTENDERS = 256
LEADERS = 8
# The share of the score for variance removed where the optimum may lie. It gives a use to the
# runs of a batch that cannot improve on its best one.
LEARNING = 0.01
# Batches are scored with the SD at this share of its size. At the full size, a campaign of a few
# rounds spends most of them on far corners, and never closes in.
CAUTION = 0.4


@dataclass(frozen=True)
class Optimum(Goal):
    """Find the best point. The error is the expected regret, in the user's units.

    The regret is how much better than the best run so far the true optimum is. A batch scores
    the improvement on that run that it is expected to bring, and a little for the variance that it
    removes where the optimum may lie.

    Attributes:
        beliefs: The output, with its `runs`.
        maximize: Whether a higher latent value is better.
        target: The regret that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief, Optimum, Region
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> belief = Belief.of(fit_gp(X, (X - 0.46) ** 2, X[[0, -1]]), X)
        >>> round(Optimum(belief).shortfall(Region(X[[0, -1]])).error, 3)  # 0.04² at X = 0.5
        0.002
    """

    maximize: bool = False

    name = "optimum"
    options: ClassVar = {"target": checked_target}
    seeks = True
    error_name = "expected regret"
    draws = 4096

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.beliefs) != 1 or self.beliefs[0].runs is None:
            raise ValueError("The optimum goal takes one belief, with its runs.")

    def score(self, region: Region, seed: int) -> ScoreSum:
        """The improvement that batches bring in `region`, whose points `seed` fixes."""
        belief = self.beliefs[0]
        bold = replace(belief, process=belief.process.calibrated(CAUTION), shown=None)
        return replace(self, beliefs=(bold,))._score(region, seed)

    def _score(self, region: Region, seed: int) -> ScoreSum:
        incumbent, bar = self._incumbent(region)
        points = self._contenders(region, incumbent, bar, seed)
        values, best = self._paths(points, incumbent, bar, seed)
        gains, winners = (self._sign * (values - best)).max(1)
        masses = winners.bincount(gains, minlength=len(points)) + 1e-300
        masses, regret = masses / masses.sum(), float(gains.mean())
        improvement = ImprovementScore(
            self.beliefs[0], self._sign, self.limits, incumbent, bar, regret, points, masses
        )
        learning = VarianceScore(self.beliefs, points, masses)
        return ScoreSum([(1 - LEARNING, improvement), (LEARNING, learning)])

    def shortfall(self, region: Region, seed: int = 0) -> Shortfall:
        """The expected regret in `region`, and its share of the output's range there.

        Until a run in the region meets the limits, the regret is that whole range. `seed` fixes
        the points and the sample paths.
        """
        belief = self.beliefs[0]
        low, high = belief.output(belief.means(region.sample(512, seed))).aminmax()
        incumbent, bar = self._incumbent(region)
        regret = span = float(high - low) or abs(belief.process.scale)
        if len(incumbent):
            points = self._contenders(region, incumbent, bar, seed)
            values, best = map(belief.output, self._paths(points, incumbent, bar, seed))
            regret = float((values - best).abs().amax(1).mean())
        return Shortfall(regret, min(regret / span, 1.0), span)

    @property
    def _sign(self) -> float:
        return 1.0 if self.maximize else -1.0

    def _incumbent(self, region: Region) -> tuple[Tensor, float]:
        """The best allowed run in the region as `1 x d`, and its latent mean.

        Where no run is allowed, there is no point and the value is the worst so far, so that any
        point which meets the limits improves on it.
        """
        belief = self.beliefs[0]
        assert belief.runs is not None
        runs = belief.runs.to(region.bounds)
        merits = self._sign * belief.means(runs)
        order = merits.argsort(descending=True, stable=True)
        for rows in order[region.holds(runs[order])].split(64):
            if len(rows := rows[log_feasible(self.limits, runs[rows]).exp() > 0.5]):
                return runs[rows[:1]], self._sign * float(merits[rows[0]])
        return runs[:0], self._sign * float(merits.min()) - self._sign * abs(belief.process.scale)

    def _paths(
        self, points: Tensor, incumbent: Tensor, bar: float, seed: int
    ) -> tuple[Tensor, Tensor]:
        """`s` latent draws at the `m` points and at the incumbent: `s x m` and `s x 1`.

        A point takes the incumbent's value in a draw where it is worse, or breaks a limit.
        """
        draws = normal_draws(self.beliefs[0], torch.cat([points, incumbent]), seed)
        values = draws[:, : len(points)]
        best = draws[:, -1:] if len(incumbent) else draws.new_full((len(draws), 1), bar)
        better = self._sign * (values - best) > 0
        for number, limit in enumerate(self.limits, 1):
            limited = normal_draws(limit.belief, points, seed + number)
            better &= (limit.low <= limited) & (limited <= limit.high)
        return values.where(better, best), best

    def _contenders(self, region: Region, incumbent: Tensor, bar: float, seed: int) -> Tensor:
        """The points of most promise: half of them from all over, half from close searches."""

        def best_of(points: Tensor, n: int) -> Tensor:
            mean, sd = self.beliefs[0].moments(points)
            promise = log_improvement(self._sign * (mean - bar), sd)
            promise = promise + log_feasible(self.limits, points)
            return points[promise.argsort(descending=True, stable=True)[:n]]

        wide = close = best_of(self.survey(region, seed), CONTENDERS // 2)
        for step in range(2):
            centres = torch.cat([incumbent, close[:LEADERS]])
            nearby = region.around(centres, 2 * CONTENDERS, seed + step)
            close = best_of(distinct(torch.cat([close, nearby])), CONTENDERS // 2)
        return distinct(torch.cat([close, wide]))
