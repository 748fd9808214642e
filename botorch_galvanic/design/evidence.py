"""What a planner knows when it plans."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.design.aim import Aim
from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.goals import Accuracy
from botorch_galvanic.design.region import Region
from botorch_galvanic.models.checks import checked_points
from botorch_galvanic.models.interop.reading import read_processes


@dataclass(frozen=True)
class Evidence:
    """The model and the runs so far, in the model's coordinates.

    With neither a `model` nor an `aim`, batches fill space around the runs so far.

    Attributes:
        model: A fitted BoTorch GP, to be made accurate everywhere.
        done: `n x d` runs with results.
        pending: `p x d` runs whose results are still to come. They count as run.
        failed: `f x d` runs to keep away from.
        weights: Maps `m x d` points to the weight of the variance of `model` there, as
            `Surrogate.error_weights` does.
        aim: Other goals, several outputs or outcome constraints, in place of `model`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Evidence, Region
        >>> evidence = Evidence(done=torch.zeros(3, 1), pending=torch.ones(2, 1))
        >>> len(evidence.taken(Region(torch.tensor([[0.0], [1.0]]))))
        5
    """

    model: Model | None = None
    done: Tensor | None = None
    pending: Tensor | None = None
    failed: Tensor | None = None
    weights: Callable[[Tensor], Tensor] | None = None
    aim: Aim | None = None

    def __post_init__(self) -> None:
        if self.aim is not None and not (self.model is None and self.weights is None):
            raise ValueError("An aim has its own models and weights; pass it alone.")

    @property
    def modelled(self) -> bool:
        """Whether there is a model to plan with."""
        return self.model is not None or self.aim is not None

    def taken(self, region: Region) -> Tensor:
        """The runs that are done or pending, as points of `region`."""
        parts = {"done": self.done, "pending": self.pending}
        return torch.cat([rows(X, name, region.d, region.bounds) for name, X in parts.items()])

    def purpose(self) -> Aim:
        """`aim`, or the accuracy of `model`: of each of its samples, if it is fully Bayesian."""
        if self.aim is not None:
            return self.aim
        if self.model is None:
            raise ValueError("There are no results yet, so no model can say what a run would gain.")
        beliefs = map(Belief, read_processes(self.model))
        weights = self.weights or (lambda points: torch.ones_like(points[:, 0]))
        return Aim({k: Accuracy((b,), weights, target=1.0) for k, b in enumerate(beliefs)})


def rows(X: Tensor | None, name: str, d: int, like: Tensor) -> Tensor:
    """`X` as `n x d`, with no rows for None."""
    if X is None or len(X) == 0:
        return like.new_zeros(0, d)
    return checked_points(X, name, d).detach().to(like)
