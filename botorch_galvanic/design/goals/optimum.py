"""The goal of finding the best point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from botorch_galvanic.checks import by_output
from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.goals.base import Goal, Request
from botorch_galvanic.design.goals.front import Front
from botorch_galvanic.design.goals.options import checked_target
from botorch_galvanic.design.goals.regret import Merit
from botorch_galvanic.design.goals.search import Search
from botorch_galvanic.design.goals.target import Target, Targets


@dataclass(frozen=True)
class Optimum(Search):
    """Find the best point. The error is the expected regret, in the user's units.

    The regret is how much better than the best run so far the true optimum is. A batch scores
    the share of it that it is expected to remove.

    Attributes:
        beliefs: The output, with its `runs`.
        maximize: Whether a higher value is better.
        target: The regret that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        known: Set by `after`.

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
    error_name = "expected regret"
    error_meaning = "how much better than the best run the true optimum is expected to be"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.beliefs) != 1:
            raise ValueError("The optimum goal takes one belief, with its runs.")

    @classmethod
    def about(cls, request: Request) -> tuple[type[Goal], dict[Any, Any]]:
        """A `request` with a target seeks that, and one with several directions their front."""
        if values := by_output(request.options["target"], "target", request.outputs):
            return Target if len(values) == 1 else Targets, values
        directions = by_output(request.maximize, "maximize", request.outputs)
        return cls if len(directions) < 2 else Front, {k: bool(up) for k, up in directions.items()}

    @classmethod
    def asked(
        cls, wishes: Mapping[Any, Any], beliefs: Mapping[Any, Belief], request: Request
    ) -> dict[Any, Goal]:
        """The goal of the output whose direction is in `wishes`, given `beliefs` and `request`."""
        return {name: cls((beliefs[name],), up) for name, up in wishes.items()}

    def merit(self, predicted: Tensor) -> Merit:
        """The output or its negative, whatever is `predicted`."""
        return lambda values: values[0] if self.maximize else -values[0]
