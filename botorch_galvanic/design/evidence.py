"""What a planner knows when it plans."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.acquisition.variance_reduction import INTEGRATION_POINTS
from botorch_galvanic.design.greedy import Greedy
from botorch_galvanic.design.refinement import refine_batch
from botorch_galvanic.design.region import Region
from botorch_galvanic.models.checks import checked_points
from botorch_galvanic.models.priors import QuadraturePrior
from botorch_galvanic.models.process import Process
from botorch_galvanic.models.process_model import ProcessModel
from botorch_galvanic.models.reading import read_processes

# The multiplications that one refinement may spend: about ten seconds on two cores.
REFINEMENT_EFFORT = 2e11


@dataclass(frozen=True)
class Evidence:
    """The model and the runs so far, in the model's coordinates.

    Attributes:
        model: The fitted GP. With None, batches fill space around the runs so far.
        done: `n x d` runs with results.
        pending: `p x d` runs whose results are still to come. They count as run.
        failed: `f x d` runs to keep away from.
        weights: Maps `m x d` points to the weight of their variance, as
            `Surrogate.error_weights` does.
    """

    model: Model | None = None
    done: Tensor | None = None
    pending: Tensor | None = None
    failed: Tensor | None = None
    weights: Callable[[Tensor], Tensor] | None = None

    def taken(self, region: Region) -> Tensor:
        """The runs that are done or pending."""
        parts = {"done": self.done, "pending": self.pending}
        return torch.cat([rows(X, name, region.d, region.bounds) for name, X in parts.items()])


def rows(X: Tensor | None, name: str, d: int, like: Tensor) -> Tensor:
    """`X` as `n x d`, with no rows for None."""
    if X is None or len(X) == 0:
        return like.new_zeros(0, d)
    return checked_points(X, name, d).detach().to(like)


def _for_planning(process: Process) -> Process:
    """In standardized units, so that a plan cannot depend on the units of the output."""
    if isinstance(process.prior, QuadraturePrior):
        # These means only weigh candidates for K-means, which a coarse rule does as well.
        process = replace(process, prior=replace(process.prior, whole_nodes=512, partial_nodes=32))
    return replace(process, offset=0.0, scale=1.0)


class Outlook:
    """The uncertainty that is left in a region once the pending runs are in."""

    def __init__(
        self, evidence: Evidence, region: Region, expected: Tensor | None, seed: int
    ) -> None:
        if evidence.model is None:
            raise ValueError("There are no results yet, so no model can say what a run would gain.")
        pending = torch.cat(
            [rows(X, "pending", region.d, region.bounds) for X in (evidence.pending, expected)]
        )
        processes = [_for_planning(process) for process in read_processes(evidence.model)]
        self.model = ProcessModel([process.after(pending) for process in processes])
        self._region, self._weights, self._seed = region, evidence.weights, seed

    @cached_property
    def reduction(self) -> VarianceReduction:
        points = self._region.sample(INTEGRATION_POINTS, self._seed)
        weights = None if self._weights is None else self._weights(points)
        return VarianceReduction(self.model, integration_points=points, weights=weights)

    @cached_property
    def variance(self) -> Tensor:
        """The weighted mean variance before any further run."""
        parts = [p.variance(targets) for p, targets in self.reduction.conditioned() if targets]
        return torch.stack(parts).mean(0) @ self.reduction.weights

    def gain(self, X: Tensor) -> float:
        """The share of that variance which the `q x d` runs remove."""
        return float(self.reduction(X[None]) / self.variance) if len(X) else 0.0

    def refined(self, X: Tensor, **options: Any) -> Tensor:
        """`refine_batch` on the variance that is left. A very large problem gets fewer steps."""
        size = len(X) + len(self.model.processes[0].root) + INTEGRATION_POINTS
        steps = min(50, max(3, int(REFINEMENT_EFFORT / (len(X) * size**2))))
        return refine_batch(self._precision, X, self._region, max_steps=steps, **options)

    def _precision(self, X: Tensor) -> Tensor:
        """1 - log(share of the variance left): for refinement, whose last gains are relative."""
        return 1 - torch.log1p(-(self.reduction(X) / self.variance).clamp_max(1 - 1e-9))

    def greedy(self, candidates: Tensor) -> Greedy:
        process, targets = self.reduction.conditioned()[0]
        return Greedy(process, candidates, targets, self.reduction.weights)
