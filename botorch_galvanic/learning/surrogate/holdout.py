"""Held-out predictions: closed forms for the GP, refits for the ensemble."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.linalg.lapack import dtrtri

from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.posterior.process import Process


@dataclass(frozen=True)
class HeldOut:
    """For each row, on the model's scale: observed minus predicted, and the SD claimed for that."""

    residual: np.ndarray
    sd: np.ndarray

    @property
    def z(self) -> np.ndarray:
        return self.residual / self.sd

    def __getitem__(self, rows: int | np.ndarray) -> "HeldOut":
        return HeldOut(self.residual[rows], self.sd[rows])

    def widened(self, factor: float) -> "HeldOut":
        return HeldOut(self.residual, factor * self.sd)


def random_folds(groups: np.ndarray, k: int, seed: int) -> np.ndarray:
    """A fold from 0 to `k - 1` for each row. The rows of a group stay together."""
    groups = np.unique(groups, return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % k


@dataclass(frozen=True)
class Precision:
    """P = K⁻¹ = Fᵀ F and α = P (y - m), for a GP whose outputs are in units of `scale`."""

    factor: np.ndarray
    alpha: np.ndarray
    scale: float

    @classmethod
    def of(cls, process: Process) -> "Precision":
        return cls(dtrtri(process.root.numpy(), lower=1)[0], process.alpha.numpy(), process.scale)

    def first(self, process: Process) -> "Precision":
        """That of `process`, which is given only the first of these rows."""
        n = len(process.root)
        return Precision(self.factor[:n, :n], process.alpha.numpy(), self.scale)

    @cached_property
    def diagonal(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.factor, self.factor)

    def held_out(self, folds: np.ndarray) -> HeldOut:
        """Each fold predicted from the others, with the hyperparameters as they are.

        A fold's residuals are P_ff⁻¹ α_f, with covariance P_ff⁻¹.
        """
        residual, variance = self.alpha / self.diagonal, 1 / self.diagonal
        order, sizes = np.argsort(folds, kind="stable"), np.bincount(folds)
        # Folds of one size are solved together.
        for size in np.unique(sizes[sizes > 1]):
            rows = order[sizes[folds[order]] == size].reshape(-1, size)
            columns = self.factor.T[rows]
            covariance = np.linalg.inv(columns @ columns.transpose(0, 2, 1))
            residual[rows] = (covariance @ self.alpha[rows, None])[..., 0]
            variance[rows] = np.abs(covariance.diagonal(0, 1, 2))
        return HeldOut(self.scale * residual, self.scale * np.sqrt(variance))


def held_out_ensemble(data: ScaledData, held: np.ndarray, seed: int) -> HeldOut:
    """The rows of the mask `held`, predicted by an ensemble that is trained on the others."""
    ensemble = NeuralEnsemble(*data.rows(~held).tensors(), seed=seed)
    members = ensemble(torch.tensor(data.points[held]))[..., 0].numpy()
    return HeldOut(data.latent[held] - members.mean(0), members.std(0, ddof=1).clip(1e-150))
