"""The error that the runs on one specimen share."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from botorch_galvanic.models.covariance.kernel import Summed
from botorch_galvanic.models.covariance.stationary import Box
from botorch_galvanic.models.posterior.priors import Prior, Sites

FRESH = -1
"""The label of a specimen that the data do not hold."""

# Nearer than this in the unit cube, two environments are one.
SAME = 1e-7


@dataclass(frozen=True)
class SharedError:
    """cov(x, x') = terms(x, x') + offset on one specimen, and 0 between specimens.

    Attributes:
        terms: The error that was estimated.
        offsets: The known variance of each of the `g` specimens, and last that of a fresh one.
        columns: The `e` inputs that are constant on every specimen: its environment.
        environments: `g x e`, in the order of the specimens' labels.
    """

    terms: Summed
    offsets: Tensor
    columns: list[int]
    environments: Tensor

    @cached_property
    def variance(self) -> Tensor:
        """That of a fresh specimen, on average over the geometry."""
        d = 1 + max((c for term in self.terms.terms for c in term.columns), default=0)
        # The variance is quadratic about the middle, so it has its mean one SD from there.
        typical = self.offsets.new_full((1, d), 0.5 + 12**-0.5)
        return self.terms(typical, typical)[0, 0] + self.offsets[FRESH]

    def labelled(self, sites: Sites, again: bool | Tensor) -> Sites:
        """`sites` as runs: on the last specimen of their environment, or else on a fresh one."""
        matches = self._same(sites.points[..., 0, self.columns], self.environments)
        numbers = torch.arange(len(self.environments), device=matches.device)
        labels = numbers.where(matches & bool(self.columns), FRESH).amax(-1)
        fresh = torch.as_tensor(again, device=labels.device)
        return replace(sites, specimens=labels.masked_fill(fresh, FRESH))

    def covariance(self, A: Tensor, first: Tensor, B: Tensor, second: Tensor) -> Tensor:
        """`... x p x d` and `... x q x d` runs, each with their labels -> `... x p x q`."""
        if second.ndim > 1:
            return self._masked(A, first, B, second)
        # Most of the data rest on other specimens, and need no kernel values.
        related = torch.isin(second, first).nonzero()[:, 0]
        part = self._masked(A, first, B[related], second[related])
        return part.new_zeros(*part.shape[:-1], len(B)).index_copy_(-1, related, part)

    def _masked(self, A: Tensor, first: Tensor, B: Tensor, second: Tensor) -> Tensor:
        together = first[..., None] == second[..., None, :]
        if (second == FRESH).any():
            together = together & self._same(A[..., self.columns], B[..., self.columns])
        return (self.terms(A, B) + self.offsets[first, None]) * together

    @staticmethod
    def _same(A: Tensor, B: Tensor) -> Tensor:
        return ((A.detach()[..., None, :] - B.detach()[..., None, :, :]).abs() < SAME).all(-1)


@dataclass(frozen=True)
class RunPrior:
    """The prior of the function and, between sites that have specimens, of their error too."""

    function: Prior
    shared: SharedError

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        return self.function.sites(X, box)

    def mean(self, sites: Sites) -> Tensor:
        return self.function.mean(sites)

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        covariance = self.function.covariance(a, b)
        if a.specimens is None or b.specimens is None:
            return covariance
        A, B = a.points.squeeze(-2), b.points.squeeze(-2)
        return covariance + self.shared.covariance(A, a.specimens, B, b.specimens)
