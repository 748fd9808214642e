"""What the goals that look for the best runs share. Each says only what makes a point good."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import torch
from torch import Tensor

from botorch_galvanic.design.belief import log_feasible
from botorch_galvanic.design.goals.base import Goal, Score, ScoreSum, Shortfall
from botorch_galvanic.design.goals.paths import sobol_normals
from botorch_galvanic.design.goals.regret import Merit, RegretScore
from botorch_galvanic.design.goals.variance import VarianceScore
from botorch_galvanic.design.region import Region, distinct, first_occurrences

# So many points from all over contend to be best, as many from close searches, and as many runs.
CONTENDERS = 96
CLOSE_SEARCHES, CLOSE_POINTS = 3, 256
# Each output's draws at a single point, by which contenders are ranked.
RANKING_DRAWS = 64


@dataclass(frozen=True)
class Search(Goal):
    """Find the points of most merit. The error is the expected regret.

    Attributes:
        known: The goal before its pending runs. Its draws give those runs their results.
    """

    known: "Search | None" = field(default=None, kw_only=True, repr=False)

    seeks = True
    draws, breadth = 2048, 256
    paths: ClassVar[int] = 256

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(belief.runs is None for belief in self.beliefs):
            raise ValueError("A search needs the runs of each belief.")

    @abstractmethod
    def merit(self, predicted: Tensor) -> Merit:
        """What makes a point good, given the `m x k` outputs `predicted` over the region."""

    def score(self, region: Region, seed: int) -> Score:
        """The share of the regret that batches remove in `region`, whose points `seed` fixes."""
        score = self._regret(region, seed)
        return self.lesson(score) if self.beliefs[0].measured else score

    def lesson(self, score: Score) -> Score:
        """The variance that batches remove where `score` says that the best point may lie."""
        if not isinstance(score, RegretScore):
            return score
        parts = [VarianceScore([one], score.points, score.masses) for one in self.beliefs]
        return ScoreSum([(1 / len(parts), part) for part in parts])

    def shortfall(self, region: Region, seed: int = 0) -> Shortfall:
        """The expected regret of the best runs in `region`, and its share of the merit's range.

        Until a run in the region meets the limits, the regret is that whole range. `seed` fixes
        the points and the draws.
        """
        score, runs = self._regret(region, seed), self._runs(region)
        span = self._span(score, region, seed)
        rows = (region.distance(score.points, runs) == 0) & self._allowed(score.points)
        regret = span
        if rows.any():
            # A run is chosen by its prediction, so that a lucky reading is no improvement.
            chosen = self._foreseen(score.merit, score.points[rows]).argmax(1, keepdim=True)
            reached = score.merits[:, rows].gather(1, chosen)[:, 0]
            regret = float((score.top - reached).clamp_min(0).mean())
        share = min(regret / span, 1.0)
        return (
            Shortfall(regret, share, span) if self.in_output_units else Shortfall(share, share, 1)
        )

    def best(self, region: Region, runs: Tensor, results: Tensor | None = None) -> list[int]:
        """The best rows of the `n x d` `runs` in `region`, among those predicted to be allowed.

        Given their `n x k` `results`, those decide in place of predictions, whatever the limits.
        """
        kept = region.holds(runs) & (self._allowed(runs) if results is None else True)
        if not kept.any():
            return []
        values = self._predicted(runs[kept]) if results is None else results[kept]
        merit = self.merit(torch.cat([self._predicted(self.survey(region, 0)[0]), values]))
        return kept.nonzero()[self._leaders(merit, values), 0].tolist()

    def after(self, X: Tensor, again: bool = False) -> Self:
        """This goal once the `q x d` points `X` are run; `again` is as for `Belief.planned`."""
        return replace(super().after(X, again), known=self.known or self)

    def _leaders(self, merit: Merit, values: Tensor) -> Tensor:
        return merit(list(values.T[:, None])).argmax(1)

    def _span(self, score: RegretScore, region: Region, seed: int) -> float:
        merits = self._foreseen(score.merit, region.sample(512, seed))
        return float(merits.max() - merits.min()) or float(score.merits.std()) or 1.0

    def _regret(self, region: Region, seed: int) -> RegretScore:
        known, runs, wide = self.known or self, self._runs(region), self.survey(region, seed)[0]
        merit = self.merit(known._predicted(torch.cat([wide, runs])))
        contenders, runs = known._contenders(merit, region, wide, runs, seed)
        return RegretScore(known.beliefs, known.limits, merit, contenders, runs, self.paths, seed)

    def _contenders(
        self, merit: Merit, region: Region, wide: Tensor, runs: Tensor, seed: int
    ) -> tuple[Tensor, Tensor]:
        """The points of most promise, from all over and from close searches, and the best runs."""
        normals = sobol_normals(RANKING_DRAWS, len(self.beliefs), 0).to(wide.device)

        def judged(points: Tensor) -> tuple[Tensor, Tensor]:
            moments = (belief.moments(points) for belief in self.beliefs)
            latent = [
                mean + z[:, None] * sd for (mean, sd), z in zip(moments, normals.T, strict=True)
            ]
            values = [b.values(one) for b, one in zip(self.beliefs, latent, strict=True)]
            return merit(values), log_feasible(self.limits, points)

        def ranked(points: Tensor, bar: Tensor | None) -> tuple[Tensor, int]:
            """First those that win some draw, which are counted; then by their mean gain."""
            merits, chances = judged(points)
            gains = merits - (merits.amin(1, keepdim=True) if bar is None else bar)
            # Far below the bar, a point keeps its order by how far.
            gains = gains.relu() + 1e-30 / (1 + gains.abs() / (gains.std() + 1e-300))
            gains = gains * (chances - chances.max()).exp()
            winners = gains.argmax(1).unique()
            order = gains.mean(0).argsort(descending=True, stable=True)
            order = torch.cat([winners, order])
            return points[order[first_occurrences(order[:, None])[:CONTENDERS]]], len(winners)

        bar, runs = None, ranked(runs, None)[0] if len(runs) > CONTENDERS else runs
        if len(best := runs[self._allowed(runs)]):
            bar, rows = judged(best)[0].max(1, keepdim=True)
            best = best[rows.unique()]
        far, leading = close, _ = ranked(wide, bar)
        # A survey that came out short has seen every point that there is.
        for step in range(
            CLOSE_SEARCHES if len(wide) > self.draws // 2 or not region.coarse else 0
        ):
            centres = torch.cat([best, close[:leading]])
            nearby = region.around(centres, CLOSE_POINTS, seed + step)
            close, leading = ranked(distinct(torch.cat([close, nearby])), bar)
        contenders = distinct(torch.cat([close, far]))
        return contenders[region.distance(contenders, runs) > 0], runs

    def _runs(self, region: Region) -> Tensor:
        runs = distinct(torch.cat([belief.runs for belief in self.beliefs]).to(region.bounds))  # type: ignore[misc]
        return runs[region.holds(runs)]

    def _allowed(self, points: Tensor) -> Tensor:
        allowed = torch.ones_like(points[:, 0], dtype=torch.bool)
        for limit in self.limits if len(points) else ():
            allowed &= limit.holds(limit.belief.means(points))
        return allowed

    def _predicted(self, points: Tensor) -> Tensor:
        return torch.stack([belief.values(belief.means(points)) for belief in self.beliefs], 1)

    def _foreseen(self, merit: Merit, points: Tensor) -> Tensor:
        """The `s x m` merits of the predictions."""
        return merit([values.expand(self.paths, -1) for values in self._predicted(points).T])
