"""What every goal provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, Self

import torch
from torch import Tensor

from botorch_galvanic.design.batch.greedy import Tally, TallySum
from botorch_galvanic.design.belief import Belief, Limit, log_feasible
from botorch_galvanic.design.conditions import Conditions
from botorch_galvanic.design.region import Region

# The multiplications that the SDs at a goal's points may take: half a second on one core.
SURVEY_EFFORT = 1.3e10
LEAST_POINTS = 512
CANDIDATES = 1024


@dataclass(frozen=True)
class Shortfall:
    """How far a goal is from being met.

    Attributes:
        error: The goal's own error: in the output's units, or a share of the domain.
        relative: The same as a share, for showing in per cent.
        scale: What to compare `error` with, where no target is given.
    """

    error: float
    relative: float
    scale: float


@dataclass(frozen=True)
class Request:
    """What a user asks for, by the names of the outputs and in their units.

    Attributes:
        outputs: Those to learn. An option that names none is about the first.
        options: Those that the goal's class declares.
        maximize: Whether more is better, for each objective.
        limits: The lowest and the highest acceptable value, or None.
    """

    outputs: Sequence[Any]
    options: Mapping[str, Any]
    maximize: bool | Mapping[Any, bool]
    limits: Mapping[Any, tuple[float | None, float | None]]


class Score(Protocol):
    """What batches do for a goal, as the share of its remaining loss that they remove.

    `again` says that the environments of the runs are measured anew.
    """

    @property
    def points(self) -> Tensor:
        """`m x d`, where the goal's loss lies."""

    @property
    def masses(self) -> Tensor:
        """`m`, the share of the loss at each point."""

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        """One value from 0 to 1 for the `q x d` runs, differentiable in them."""

    def tally(self, candidates: Tensor, again: bool) -> Tally:
        """The same for each of `n x d` single runs, while they are taken in turn."""


class ScoreSum:
    """A weighted sum of scores, whose shares sum to 1."""

    def __init__(self, parts: Sequence[tuple[float, Score]]) -> None:
        self.parts = parts
        self.points = torch.cat([score.points for _, score in parts])
        self.masses = torch.cat([share * score.masses for share, score in parts])

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        return torch.stack([share * score(X, again) for share, score in self.parts]).sum()

    def tally(self, candidates: Tensor, again: bool) -> Tally:
        return TallySum([(share, score.tally(candidates, again)) for share, score in self.parts])


@dataclass(frozen=True)
class Goal(ABC):
    """What is wanted of one output, or of several together.

    Attributes:
        beliefs: The output, or the independent parts whose latent values sum to it.
        target: The error that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        where: The conditions that count, if not the whole region.
    """

    beliefs: tuple[Belief, ...]
    target: float | None = field(default=None, kw_only=True)
    limits: tuple[Limit, ...] = field(default=(), kw_only=True)
    where: Conditions | None = field(default=None, kw_only=True)

    name: ClassVar[str]
    """What users pass as `goal`, or what such a goal comes to with its options."""
    options: ClassVar[Mapping[str, Callable[[Any], Any]]]
    """The options that users may pass with it, each with the check that makes it a plain value."""
    error_name: ClassVar[str]
    """What the error is called, in messages."""
    error_meaning: ClassVar[str] = ""
    """What the error stands for, where its name does not say."""
    seeks: ClassVar[bool] = False
    """Whether it looks for the best runs, and so follows the objectives."""
    in_output_units: ClassVar[bool] = True
    """Whether the error is in the output's units, and not a share."""
    joint: ClassVar[bool] = False
    """Whether its outputs have one error together."""
    everywhere: ClassVar[bool] = False
    """Whether it cares about the whole domain, whatever the results are."""
    draws: ClassVar[int]
    """The points of the region that it looks at."""
    breadth: ClassVar[int] = CANDIDATES
    """The candidates from all over the region that a batch needs, beside those that it offers."""

    def __post_init__(self) -> None:
        given = self.beliefs
        object.__setattr__(self, "beliefs", (given,) if isinstance(given, Belief) else tuple(given))

    @classmethod
    def about(cls, request: Request) -> tuple[type["Goal"], dict[Any, Any]]:
        """The kind of goal that `request` comes to, and what it wishes of each of its outputs."""
        return cls, {}

    @classmethod
    def asked(
        cls, wishes: Mapping[Any, Any], beliefs: Mapping[Any, Belief], request: Request
    ) -> dict[Any, "Goal"]:
        """The goal of each output in the `wishes` of `request`, given the `beliefs` by name."""
        return {}

    @classmethod
    def other_limits(cls, wishes: Mapping[Any, Any], request: Request) -> Mapping[Any, Any]:
        """The limits of `request` that the goal for these `wishes` does not itself keep to."""
        return request.limits

    @abstractmethod
    def score(self, region: Region, seed: int) -> Score:
        """The score of batches in `region`, whose points `seed` fixes."""

    @abstractmethod
    def shortfall(self, region: Region, seed: int = 0) -> Shortfall:
        """The error that the model expects over `region`, whose points `seed` fixes."""

    def lesson(self, score: Score) -> Score:
        """What batches teach about the points where its own `score` has the loss."""
        return score

    def survey(self, region: Region, seed: int) -> tuple[Tensor, Tensor]:
        """Points that stand for `region` or the conditions, fixed by `seed`, and their log weights.

        They are fewer where the model has many runs.
        """
        cost = sum(len(belief.process.root) ** 2 for belief in self.beliefs)
        n = min(self.draws, max(LEAST_POINTS, int(SURVEY_EFFORT / (cost + 1))))
        if self.where is not None:
            points, weights = self.where.survey(region, n, seed)
            return points, weights.log()
        points = region.sample(n, seed)
        return points, points.new_zeros(len(points), dtype=torch.float64)

    def counted(self, region: Region, seed: int) -> tuple[Tensor, Tensor]:
        """The `survey` of `region` with `seed`, weighted too by the chance of being allowed."""
        points, log_weights = self.survey(region, seed)
        return points, log_weights + log_feasible(self.limits, points)

    def after(self, X: Tensor, again: bool = False) -> Self:
        """This goal once the `q x d` points `X` are run; `again` is as for `Belief.planned`."""
        return self.with_beliefs(lambda belief: belief.after(X, again))

    def with_beliefs(self, change: Callable[[Belief], Belief]) -> Self:
        """This goal with the `change` made to each belief, those of its limits too."""
        limits = tuple(replace(one, belief=change(one.belief)) for one in self.limits)
        return replace(self, beliefs=tuple(map(change, self.beliefs)), limits=limits)
