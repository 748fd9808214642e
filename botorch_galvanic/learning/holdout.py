"""Held-out predictions: closed forms for the GP, refits for the ensemble."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.process import Process


@dataclass(frozen=True)
class HeldOut:
    """For each row, on the model's scale: observed minus predicted, and the SD claimed for that."""

    residual: Tensor
    sd: Tensor


def random_folds(groups: np.ndarray, k: int, seed: int) -> np.ndarray:
    """A fold from 0 to `k - 1` for each row. The rows of a group stay together."""
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % k


def held_out_gp(process: Process, folds: np.ndarray) -> HeldOut:
    """Each fold predicted from the others, with the hyperparameters as they are.

    With P = K⁻¹ and α = P (y - m), a fold's residuals are P_ff⁻¹ α_f, with covariance P_ff⁻¹.
    """
    precision = torch.cholesky_inverse(process.root)
    residual, variance = torch.empty_like(process.residual), torch.empty_like(process.residual)
    order, sizes = np.argsort(folds, kind="stable"), np.bincount(folds)
    # Folds of one size are solved together.
    for size in np.unique(sizes[folds]):
        rows = torch.from_numpy(order[sizes[folds[order]] == size]).view(-1, size)
        covariance = torch.linalg.inv(precision[rows[:, :, None], rows[:, None, :]])
        residual[rows] = (covariance @ process.alpha[rows, None])[..., 0]
        variance[rows] = covariance.diagonal(dim1=1, dim2=2).abs()
    return HeldOut(process.scale * residual, abs(process.scale) * variance.sqrt())


def held_out_ensemble(X: Tensor, Y: Tensor, bounds: Tensor, held: Tensor, seed: int) -> HeldOut:
    """The rows `held`, predicted by an ensemble that is trained on the others."""
    posterior = NeuralEnsemble(X[~held], Y[~held], bounds, seed=seed).posterior(X[held])
    members = posterior.values[..., 0]
    return HeldOut(Y[held, 0] - members.mean(0), members.std(0).clamp_min(1e-150))
