"""The goal of coming near to given values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.goals.base import Goal, Request
from botorch_galvanic.design.goals.regret import Merit
from botorch_galvanic.design.goals.search import Search


@dataclass(frozen=True)
class Target(Search):
    """Come as near as possible to a value of each output. The error is how much nearer one can.

    With several outputs, each one's miss counts in units of its SD over the region.

    Attributes:
        beliefs: The outputs, with their `runs`.
        values: The wanted value of each, in the user's units.
        target: The error that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        known: Set by `after`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief, Region, Target
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> goal = Target(Belief.of(fit_gp(X, 2 * X, X[[0, -1]]), X), [1.1])
        >>> round(goal.shortfall(Region(X[[0, -1]])).error, 2)  # The nearest run gave 1.
        0.1
    """

    values: Sequence[float]

    name = "target"
    error_name = "avoidable miss"
    error_meaning = "how much nearer to the target than the nearest run one can expect to come"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.values) != len(self.beliefs):
            raise ValueError(f"{len(self.beliefs)} outputs need as many values, not {self.values}.")

    @classmethod
    def asked(
        cls, wishes: Mapping[Any, Any], beliefs: Mapping[Any, Belief], request: Request
    ) -> dict[Any, Goal]:
        """One goal for all the values in `wishes`, given `beliefs` and `request`."""
        return dict.fromkeys(wishes, cls(tuple(map(beliefs.get, wishes)), [*wishes.values()]))  # type: ignore[arg-type]

    def merit(self, predicted: Tensor) -> Merit:
        """The negative distance to the values, in units that the `predicted` outputs set."""
        if len(self.values) == 1:
            return lambda drawn: -(drawn[0] - self.values[0]).abs()
        # An output that seems constant is measured by its own size.
        sizes = predicted.std(0, correction=0).maximum(1e-3 * predicted.abs().mean(0)) + 1e-100

        def nearness(drawn: Sequence[Tensor]) -> Tensor:
            misses = zip(drawn, self.values, sizes, strict=True)
            return -(
                (sum(((y - wanted) / size).square() for y, wanted, size in misses) + 1e-30) ** 0.5
            )

        return nearness


@dataclass(frozen=True)
class Targets(Target):
    """Several outputs have no common unit, so their error is a share of the distance's range."""

    name = "targets"
    in_output_units, joint = False, True
