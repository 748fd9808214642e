"""The one objective of a batch: the share of an aim's remaining loss that it removes."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from botorch_galvanic.acquisition.base import VarianceAcquisition
from botorch_galvanic.design.aim import Aim
from botorch_galvanic.design.batch.greedy import Greedy, Tally, TallySum, VarianceTally
from botorch_galvanic.design.batch.refinement import climb
from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.criteria import CRITERIA
from botorch_galvanic.design.goals.base import Score, ScoreSum
from botorch_galvanic.design.goals.variance import VarianceScore
from botorch_galvanic.design.region import Region
from botorch_galvanic.models import StaggeredModel
from botorch_galvanic.models.covariance.stationary import Box
from botorch_galvanic.models.posterior.model import ProcessModel
from botorch_galvanic.models.posterior.priors import (
    ClosedFormPrior,
    QuadraturePrior,
    Sites,
    sobol_points,
)

# The multiplications that one refinement may spend: about two seconds on one core.
REFINEMENT_EFFORT = 2e10
MOST_STEPS = 25
# A rise in the odds of the gain by less than this share is none. Three such steps end refinement.
TOLERANCE = 0.01
# A shared error below this share of the output's variance is no reason for another scan.
NEGLIGIBLE = 1e-3
# Means over the domain and over the geometries only rank candidates, so a coarse rule serves.
WHOLE_NODES, PARTIAL_NODES = 256, 8


class Objective:
    """The loss that is left in a region once the pending runs and the `expected` ones are in.

    Throughout, `again` says that the environments of the runs are measured anew, so that the runs
    do not share the error of an earlier specimen. It holds for the `expected` runs.
    """

    def __init__(
        self, aim: Aim, region: Region, pending: Tensor, expected: Tensor | None, seed: int
    ) -> None:
        self.expected = expected = pending[:0] if expected is None else expected
        self.goals = [
            (share, goal.after(pending).after(expected, again=True))
            for share, goal in aim.shares(region)
        ]
        self.everywhere = not aim.limits and all(goal.everywhere for _, goal in self.goals)
        self.breadth = max(goal.breadth for _, goal in self.goals)
        self.where = self.goals[0][1].where
        self._region, self._seed = region, seed

    @cached_property
    def score(self) -> ScoreSum:
        region, seed = self._region, self._seed
        return ScoreSum([(share, goal.score(region, seed)) for share, goal in self.goals])

    @property
    def beliefs(self) -> list[tuple[float, Belief]]:
        return [(share, belief) for share, goal in self.goals for belief in goal.beliefs]

    @cached_property
    def learning(self) -> "Objective":
        """The same for what batches teach, by which steps of different kinds can be compared."""
        pairs, other = zip(self.goals, self.score.parts, strict=True), copy(self)
        other.score = ScoreSum([(share, goal.lesson(one)) for (share, goal), (_, one) in pairs])
        return other

    @property
    def sees_specimens(self) -> bool:
        """Whether the runs of an environment share an error that is large enough to matter."""
        errors = (belief.process.shared for _, belief in self.beliefs)
        return any(error is not None and error.variance > NEGLIGIBLE for error in errors)

    @property
    def uniform(self) -> bool:
        """Whether all of the region counts."""
        return self.everywhere and self.where is None

    def focus(self, n: int) -> tuple[Tensor, Tensor]:
        """The `n` points that hold most of the loss, and their shares; none if it is everywhere."""
        points, masses = self.score.points, self.score.masses
        rows = masses.float().argsort(descending=True, stable=True)[: 0 if self.uniform else n]
        return points[rows], masses[rows]

    def gain(self, X: Tensor, again: bool = False) -> float:
        """The share of the loss that the `q x d` runs remove."""
        return float(self.score(X, again)) if len(X) else 0.0

    def preferred(self, batches: Sequence[Tensor], again: bool) -> int:
        """The position of the first batch of runs that no other one beats by `TOLERANCE`."""
        odds = _log_odds(torch.tensor([self.gain(X, again) for X in batches], dtype=torch.float64))
        return int((odds >= odds.max() - TOLERANCE).int().argmax())

    def refined(self, X: Tensor, again: bool, **options: Any) -> Tensor:
        """`X` moved so that it gains more. A very large problem gets fewer steps, or none."""
        sizes = [len(X) + len(belief.process.root) + 1024 for _, belief in self.beliefs]
        steps = min(MOST_STEPS, int(REFINEMENT_EFFORT / (len(X) * sum(n**2 for n in sizes))))
        if steps < 3:
            return X

        def odds(batch: Tensor) -> Tensor:
            return _log_odds(self.score(batch, again))

        return climb(odds, X, self._region, max_steps=steps, tolerance=TOLERANCE, **options)

    def greedy(
        self, candidates: Tensor, again: bool = False, criterion: str = "variance"
    ) -> Greedy:
        """Greedy choice among `n x d` runs: by the goals' own scores, or by another criterion."""
        if criterion == "variance" or not self.everywhere:
            return Greedy(self.score.tally(candidates, again))
        parts: list[tuple[float, Tally]] = []
        for share, score in self.score.parts:
            belief, acquisition = self._acquisition(criterion, score)
            process, targets = acquisition.conditioned()[0]
            runs = process.runs(belief.inputs(candidates), again)
            parts.append((share, VarianceTally(process, runs, targets)))
        return Greedy(TallySum(parts))

    def run_scores(self, criterion: str) -> Callable[[Tensor], Tensor]:
        """`criterion` at single runs, or the goals' own scores if they have a focus.

        It maps `b x 1 x d` to `b`.
        """
        if criterion == "variance" or not self.everywhere:
            return lambda X: self.greedy(X[:, 0], again=True).tally.scores()
        parts = [(share, *self._acquisition(criterion, score)) for share, score in self.score.parts]
        return lambda X: torch.stack(
            [share * acquisition(belief.inputs(X)) for share, belief, acquisition in parts]
        ).sum(0)

    def environment_scores(
        self, criterion: str, columns: Sequence[int]
    ) -> Callable[[Tensor], Tensor]:
        """`criterion` on the staggered models of the inputs `columns`: `b x 1 x e` -> `b`."""
        region, parts = self._region, []
        for share, belief in self.beliefs:
            bounds = belief.inputs(region.bounds)
            staggered = StaggeredModel(self._model(belief), region.others(columns), bounds)
            points = sobol_points(staggered.bounds, 64)
            if self.where is not None:
                points = belief.inputs(self.where.sample(region, 64))[:, sorted(columns)]
            parts.append(
                (share, belief, CRITERIA[criterion](staggered, staggered.bounds, points, None))
            )

        def scores(environments: Tensor) -> Tensor:
            X = region.bounds[0].repeat(*environments.shape[:-1], 1)
            X[..., list(columns)] = environments.to(X)
            values = [
                share * acquisition(belief.inputs(X)[..., sorted(columns)])
                for share, belief, acquisition in parts
            ]
            return torch.stack(values).sum(0)

        return scores

    def _acquisition(self, criterion: str, score: Score) -> tuple[Belief, VarianceAcquisition]:
        assert isinstance(score, VarianceScore)
        belief = score.parts[0][0]
        bounds, points = belief.inputs(self._region.bounds), belief.inputs(score.points)
        return belief, CRITERIA[criterion](self._model(belief), bounds, points, score.weights)

    def _model(self, belief: Belief) -> ProcessModel:
        """In standardized units, so that a plan cannot depend on the units of the output."""
        process = replace(belief.process, offset=0.0, scale=1.0)
        prior: Any = process.prior
        if self.where is not None:
            nodes = (self.where.sample(self._region, n) for n in (WHOLE_NODES, PARTIAL_NODES))
            prior = prior.by_quadrature() if isinstance(prior, ClosedFormPrior) else prior
            prior = _MeansAt(prior, *map(belief.inputs, nodes))
        elif isinstance(prior, QuadraturePrior):
            prior = replace(prior, whole_nodes=WHOLE_NODES, partial_nodes=PARTIAL_NODES)
        return ProcessModel([replace(process, prior=prior)])


@dataclass(frozen=True)
class _MeansAt:
    """A prior whose means over all inputs, or over some, are those over the given points."""

    prior: QuadraturePrior
    whole: Tensor
    partial: Tensor

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        points = X.unsqueeze(-2)
        if box:
            averaged = torch.zeros(X.shape[-1], dtype=torch.bool, device=X.device)
            averaged[list(box.columns)] = True
            nodes = self.whole if averaged.all() else self.partial
            points = torch.where(averaged, nodes.to(X), points)
        return Sites(self.prior.transform(points))

    def mean(self, sites: Sites) -> Tensor:
        return self.prior.mean(sites)

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        return self.prior.covariance(a, b)


def _log_odds(gain: Tensor) -> Tensor:
    """On this scale the first gains and the last ones both count in relative terms."""
    return gain.clamp(1e-300, 1 - 1e-9).logit()
