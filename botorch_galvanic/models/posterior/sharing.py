"""The error that the runs on one specimen share."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from botorch_galvanic.models.covariance.stationary import Box, Stationary
from botorch_galvanic.models.posterior.priors import Prior, Sites

FRESH = -1
"""The label of a specimen that the data do not hold."""

# Nearer than this in the unit cube, two environments are one.
SAME = 1e-7


@dataclass(frozen=True)
class SharedError:
    """cov(x, x') = term(x, x') + offset + slope (x - ½)·(x' - ½) on one specimen, else 0.

    Attributes:
        term: The part that varies smoothly with its inputs, which are those of the geometry.
        offsets: The variance of the offset of each of the `g` specimens, and last of a fresh one.
        slope: The variance of a specimen's slope in each input of the geometry.
        columns: The `e` inputs that are constant on every specimen: its environment.
        environments: `g x e`, in the order of the specimens' labels.
    """

    term: Stationary
    offsets: Tensor
    slope: float
    columns: list[int]
    environments: Tensor

    @property
    def variance(self) -> Tensor:
        """That of a fresh specimen, on average over the geometry."""
        return self.term.variance + self.offsets[FRESH] + self.slope * len(self.term.columns) / 12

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
        a, b = (X[..., list(self.term.columns)] - 0.5 for X in (A, B))
        plane = self.offsets[first, None] + self.slope * a @ b.mT
        return (self.term.covariance(A, None, B, None) + plane) * together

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
