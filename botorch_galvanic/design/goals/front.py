"""The goal of tracing the trade-off between several outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from botorch.utils.multi_objective.pareto import is_non_dominated
from torch import Tensor

from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.goals.base import Goal, Request
from botorch_galvanic.design.goals.paths import sobol_normals
from botorch_galvanic.design.goals.regret import Merit, RegretScore
from botorch_galvanic.design.goals.search import Search
from botorch_galvanic.design.region import Region

# A reference that is not given lies this share of the front's width beyond it, as in BoTorch.
MARGIN = 0.1


@dataclass(frozen=True)
class Front(Search):
    """Trace the Pareto front. The error is the share of its hypervolume that the runs still miss.

    The hypervolume of k outputs is, up to a factor, the mean over directions λ of the largest
    (minᵢ yᵢ / λᵢ)ᵏ, with y counted from the reference point (Zhang and Golovin, 2020). So each draw
    of the outputs has a direction of its own, and seeks the optimum along it.

    Attributes:
        beliefs: The outputs, with their `runs`.
        maximize: Whether a higher value of each is better.
        reference: The worst value of each that is of interest, in the user's units. Where it is
            None, the predicted front sets it.
        target: The share that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        known: Set by `after`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief, Front, Region
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> beliefs = [Belief.of(fit_gp(X, (X - at) ** 2, X[[0, -1]]), X) for at in (0.25, 0.5)]
        >>> Front(beliefs, [False, False]).best(Region(X[[0, -1]]), X)
        [2, 3, 4]
    """

    maximize: Sequence[bool]
    reference: Sequence[float | None] = ()

    name = "front"
    error_name = "missed hypervolume"
    error_meaning = "the share of the best trade-offs' hypervolume that further runs can still add"
    in_output_units, joint = False, True
    paths = 512

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "reference", tuple(self.reference) or (None,) * len(self.beliefs))
        if not len(self.beliefs) == len(self.maximize) == len(self.reference):
            raise ValueError("A front needs a direction, and any reference, for each output.")

    @classmethod
    def asked(
        cls, wishes: Mapping[Any, Any], beliefs: Mapping[Any, Belief], request: Request
    ) -> dict[Any, Goal]:
        """One goal for the directions in `wishes` and the `beliefs`, within `request`'s limits."""
        reference = [request.limits.get(name, (None, None))[not up] for name, up in wishes.items()]
        sought = tuple(beliefs[name] for name in wishes)
        return dict.fromkeys(wishes, cls(sought, [*wishes.values()], reference))

    @classmethod
    def other_limits(cls, wishes: Mapping[Any, Any], request: Request) -> Mapping[Any, Any]:
        """The limits of `request`, but those that are the reference of an output in `wishes`."""
        return {
            name: (low, high)
            if name not in wishes
            else (None, high)
            if wishes[name]
            else (low, None)
            for name, (low, high) in request.limits.items()
        }

    def merit(self, predicted: Tensor) -> Merit:
        """How far a point reaches along each draw's direction, scaled by the `predicted` front."""
        signs = predicted.new_tensor(self._signs)
        merits = predicted * signs
        front, spread = merits[is_non_dominated(merits)], merits.std(0, correction=0) + 1e-100
        ideal, nadir = front.amax(0), front.amin(0)
        given = self._given.to(merits)
        origin = given.where(given > -torch.inf, nadir - MARGIN * (ideal - nadir).maximum(spread))
        sizes = (ideal - origin).maximum(MARGIN * spread)
        directions = sobol_normals(self.paths, len(signs), 1).to(merits).abs()
        slopes = signs * directions.norm(dim=1, keepdim=True) / directions / sizes

        def reach(drawn: Sequence[Tensor]) -> Tensor:
            parts = zip(drawn, signs * origin, slopes[: len(drawn[0])].T, strict=True)
            least = reduce(torch.minimum, [(y - zero) * slope[:, None] for y, zero, slope in parts])
            # Short of the reference there is no volume, but nearer is still better.
            return least.relu() ** len(drawn) + 1e-6 * least.atan()

        return reach

    def _leaders(self, merit: Merit, values: Tensor) -> Tensor:
        merits = values * values.new_tensor(self._signs)
        wanted = (merits >= self._given.to(merits)).all(1)
        rows = (is_non_dominated(merits) & wanted).nonzero()[:, 0]
        return rows[(self._signs[0] * merits[rows, 0]).argsort(stable=True)]

    def _span(self, score: RegretScore, region: Region, seed: int) -> float:
        return max(float(score.top.mean()), 1e-6)

    @property
    def _signs(self) -> list[float]:
        return [1.0 if up else -1.0 for up in self.maximize]

    @property
    def _given(self) -> Tensor:
        """The reference as merits, and -inf where it is not given."""
        ends = zip(self.reference, self._signs, strict=True)
        merits = [-torch.inf if end is None else sign * end for end, sign in ends]
        return torch.tensor(merits, dtype=torch.float64)
