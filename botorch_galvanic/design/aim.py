"""The goals of all the outputs together."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from botorch_galvanic.design.belief import Belief, Limit, log_feasible
from botorch_galvanic.design.goals import Goal, Threshold
from botorch_galvanic.design.goals.base import Shortfall
from botorch_galvanic.design.region import Region


@dataclass(frozen=True)
class Aim:
    """What a plan is for: a goal for each output, and the limits that a point must meet to count.

    Attributes:
        goals: By the output's name. A goal that is about several stands under each of them.
        limits: The outcome constraints, which apply under every goal.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Aim, Belief, Evidence, Region, StaggeredPlanner
        >>> from botorch_galvanic.design import Threshold
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 5, dtype=torch.float64)[:, None]
        >>> belief = Belief.of(fit_gp(X, X**4, X[[0, -1]]))
        >>> aim = Aim({"y": Threshold(belief, levels=[0.6])})
        >>> planner = StaggeredPlanner(Region(X[[0, -1]]))
        >>> round(float(planner.batch(Evidence(done=X, aim=aim), 1)), 1)
        0.9
    """

    goals: Mapping[Any, Goal]
    limits: Sequence[Limit] = ()

    def __post_init__(self) -> None:
        if not self.goals:
            raise ValueError("An aim needs the goal of at least one output.")
        limits = tuple(self.limits)
        object.__setattr__(self, "limits", limits)
        object.__setattr__(self, "goals", self._each(lambda goal: replace(goal, limits=limits)))

    def shortfalls(self, region: Region) -> dict[Hashable, Shortfall]:
        """Each output's error under its goal, over `region`."""
        return self._each(lambda goal: goal.shortfall(region))

    def with_beliefs(self, change: Callable[[Belief], Belief]) -> "Aim":
        """This aim with the `change` made to each belief."""
        limits = [replace(limit, belief=change(limit.belief)) for limit in self.limits]
        return Aim(self._each(lambda goal: replace(goal, limits=()).with_beliefs(change)), limits)

    def shares(self, region: Region) -> list[tuple[float, Goal]]:
        """The goals to plan for in `region`, and how much each counts. The shares sum to 1.

        Outputs with one kind of goal count by the square of their error over their target, so
        the one that is furthest behind leads. Different kinds count equally. Each limit adds the
        goal of finding its own boundary, for as long as that is in doubt. A search needs none, as
        it draws the limited outputs along with its own.
        """
        goals = list({id(goal): goal for goal in self.goals.values()}.values())
        parts = []
        for kind in dict.fromkeys(map(type, goals)):
            alike = [goal for goal in goals if type(goal) is kind]
            lags = [_lag(goal, region) for goal in alike] if len(alike) > 1 else [1.0]
            parts += [(lag / sum(lags), goal) for lag, goal in zip(lags, alike, strict=True)]
        if not all(goal.seeks for goal in goals):
            parts += [self._boundary(limit, region) for limit in self.limits if limit.ends]
        total = sum(share for share, _ in parts)
        return [(share / total, goal) for share, goal in parts if share > 1e-3 * total]

    def _each(self, function: Callable[[Goal], Any]) -> dict[Any, Any]:
        """By output, with one call for a goal that is about several."""
        goals = {id(goal): goal for goal in self.goals.values()}
        results = {key: function(goal) for key, goal in goals.items()}
        return {name: results[id(goal)] for name, goal in self.goals.items()}

    def _boundary(self, limit: Limit, region: Region) -> tuple[float, Goal]:
        """The goal of placing `limit`, and its doubtful share over the share that it allows."""
        others = tuple(other for other in self.limits if other is not limit)
        where = next(iter(self.goals.values())).where
        goal = Threshold((limit.belief,), limit.ends, limits=others, where=where)
        points = region.sample(1024) if where is None else where.sample(region, 1024)
        chance = log_feasible((limit,), points).exp()
        counts = log_feasible(others, points).softmax(0)
        doubt, allowed = counts @ chance.minimum(1 - chance), counts @ chance
        return float((doubt + 1e-12) / (allowed + 1e-12)), goal


def _lag(goal: Goal, region: Region) -> float:
    shortfall = goal.shortfall(region)
    return (shortfall.error / (goal.target or shortfall.scale or 1.0)) ** 2 + 1e-300
