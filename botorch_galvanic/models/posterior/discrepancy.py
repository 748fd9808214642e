"""What lies between a simulation and the real thing, as a term of the covariance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from botorch_galvanic.models.covariance.kernel import Summed
from botorch_galvanic.models.covariance.stationary import Box
from botorch_galvanic.models.posterior.priors import Prior, Sites, mean_covariance


@dataclass(frozen=True)
class Discrepancy:
    """cov(x, x') = Σ aₖ(x)·aₖ(x') cₖ(x, x') between sites of the real thing, and else 0.

    No simulation holds it, so none can reduce it. Only a measurement can.

    Attributes:
        amplitudes: `m x d` points of the unit cube -> the values of a, in a column for each part.
            Any further columns make the last one a vector.
        parts: The covariances c.
        noise_share: The variance of a measurement's own error, over the first amplitude's square.
    """

    amplitudes: Callable[[Tensor], Tensor]
    parts: tuple[Summed, ...]
    noise_share: float = 0.0

    def marked(self, sites: Sites) -> Sites:
        """`sites` as those of the real thing."""
        values = self.amplitudes(sites.points.detach().flatten(0, -2))
        shape = (*sites.points.shape[:-1], values.shape[1])
        return replace(sites, amplitudes=values.to(sites.points).view(shape))

    def noise(self, sites: Sites) -> Tensor:
        assert sites.amplitudes is not None
        return self.noise_share * sites.amplitudes[..., 0].square().mean(-1)

    def kernel(self, d: int, A: Tensor, B: Tensor) -> Tensor:
        """Between points of `d` inputs that have their amplitudes as further columns."""
        starts = list(range(d + 1, d + len(self.parts)))
        own = (X.tensor_split([d, *starts], -1)[1:] for X in (A, B))
        first, *others = (a @ b.mT * c(A, B) for a, b, c in zip(*own, self.parts, strict=True))
        return sum(others, first)


@dataclass(frozen=True)
class RealPrior:
    """The prior of the simulation and, between sites that have amplitudes, of the discrepancy."""

    simulation: Prior
    discrepancy: Discrepancy

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        return self.simulation.sites(X, box)

    def mean(self, sites: Sites) -> Tensor:
        return self.simulation.mean(sites)

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        covariance = self.simulation.covariance(a, b)
        if a.amplitudes is None or b.amplitudes is None:
            return covariance
        wide = (torch.cat([a.points, a.amplitudes], -1), torch.cat([b.points, b.amplitudes], -1))
        kernel = partial(self.discrepancy.kernel, a.points.shape[-1])
        return covariance + mean_covariance(kernel, *map(Sites, wide))
