"""Synthetic tensors of any size, and the scoring of candidates in blocks."""

import torch
from torch import Tensor

from botorch_galvanic.models.posterior.priors import sobol_points


def smooth(n: int, d: int, seed: int) -> tuple[Tensor, Tensor, Tensor]:
    """A synthetic function of any number of inputs, with 1% noise."""
    bounds = torch.tensor([[0.0] * d, [1.0] * d], dtype=torch.float64)
    X = sobol_points(bounds, n, seed)
    noise = 0.01 * torch.randn(n, generator=torch.Generator().manual_seed(seed))
    return (
        X,
        ((3 * X / torch.arange(1, d + 1).sqrt()).sin().sum(1) + X[:, 0] * X[:, 1] + noise)[:, None],
        bounds,
    )


@torch.no_grad()
def scored(acquisition: torch.nn.Module, X: Tensor, block: int) -> Tensor:
    return torch.cat([acquisition(rows) for rows in X[:, None].split(block)])
