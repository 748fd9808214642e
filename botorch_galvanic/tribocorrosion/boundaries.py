"""Chooses tests that settle where a GP crosses given levels."""

import torch
from torch import Tensor

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.design import refine_batch, weighted_kmeans_batch
from botorch_galvanic.models import FittedGP
from botorch_galvanic.models.reading import read_processes

# How strongly a test is drawn onto a boundary, as against where it teaches most about them all.
PULL = 0.3
LEAST_GAP = 0.02  # Between tests, as a share of the domain.


def boundary_batch(
    gp: FittedGP, levels: Tensor, candidates: Tensor, bounds: Tensor, q: int, seed: int
) -> Tensor:
    """`q x d` tests, from `n x d` candidates that cover the area of the map evenly.

    A batch scores the variance that it removes, counted where a boundary may lie. Weighted K-means
    spreads it over the high scores, and gradient steps then refine it.
    """
    (process,) = read_processes(gp)

    def nearness(points: Tensor) -> tuple[Tensor, Tensor]:
        mean, sd = process.marginals(points)
        distances = (levels - mean[..., None]) / sd[..., None]
        # The tail is heavier than a Gaussian's, to allow for a GP that is too sure.
        return ((1 + distances**2 / 8) ** -2).sum(dim=-1), sd

    near, sd = nearness(candidates[:, None])
    reduction = VarianceReduction(gp, integration_points=candidates, weights=(near / sd)[:, 0])

    def acquisition(batch: Tensor) -> Tensor:
        return reduction(batch) * (PULL * nearness(batch)[0].log().mean(dim=-1)).exp()

    centres = weighted_kmeans_batch(acquisition, candidates, q=q, seed=seed)
    refined = refine_batch(acquisition, centres, bounds)
    # On a flat map refinement piles tests on one spot. Those stay at their centres.
    unit = refined / bounds.diff(dim=0)
    crowded = (torch.cdist(unit, unit) < LEAST_GAP).tril(-1).any(dim=1, keepdim=True)
    return torch.where(crowded, centres, refined)
