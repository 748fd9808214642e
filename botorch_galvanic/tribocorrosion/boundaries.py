"""Chooses tests that settle where a GP crosses given levels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.design import refine_batch, weighted_kmeans_batch
from botorch_galvanic.learning.fitting import Fit
from botorch_galvanic.learning.scales import InputScales

# How strongly a test is drawn onto a boundary, as against where it teaches most about them all.
PULL = 0.3
LEAST_GAP = 0.02  # Between tests, as a share of the domain.


def boundary_batch(
    fits: Sequence[Fit], axes: InputScales, levels: Tensor, candidates: Tensor, q: int, seed: int
) -> Tensor:
    """`q x d` tests for the sum of `fits`, from `n x d` candidates that cover the map evenly.

    A batch scores the variance that it removes, counted where a boundary may lie. Weighted K-means
    spreads it over the high scores, and gradient steps then refine it. Points are on `axes`.
    """
    bounds = axes.bounds

    def scaled(fit: Fit, points: Tensor) -> Tensor:
        further = torch.from_numpy(fit.data.inputs.log & ~axes.log)
        return torch.where(further, points.where(further, 1).log10(), points)

    def nearness(points: Tensor) -> tuple[Tensor, Tensor]:
        means, sds = zip(*(fit.process.marginals(scaled(fit, points)) for fit in fits), strict=True)
        mean, sd = torch.stack(means).sum(0), torch.stack(sds).norm(dim=0)
        distances = (levels - mean[..., None]) / sd[..., None]
        # The tail is heavier than a Gaussian's, to allow for a GP that is too sure.
        return ((1 + distances**2 / 8) ** -2).sum(dim=-1), sd

    near, sd = nearness(candidates[:, None])
    weights = (near / sd)[:, 0]
    reductions = [
        (
            fit,
            VarianceReduction(fit.gp, integration_points=scaled(fit, candidates), weights=weights),
        )
        for fit in fits
    ]

    def acquisition(batch: Tensor) -> Tensor:
        removed = sum(reduction(scaled(fit, batch)) for fit, reduction in reductions)
        return removed * (PULL * nearness(batch)[0].log().mean(dim=-1)).exp()

    centres = weighted_kmeans_batch(acquisition, candidates, q=q, seed=seed)
    refined = refine_batch(acquisition, centres, bounds)
    # On a flat map refinement piles tests on one spot. Those stay at their centres.
    unit = refined / bounds.diff(dim=0)
    crowded = (torch.cdist(unit, unit) < LEAST_GAP).tril(-1).any(dim=1, keepdim=True)
    return torch.where(crowded, centres, refined)
