"""Terms that are constant, or linear in the inputs."""

import math
from typing import ClassVar

import numpy as np
import torch
from scipy.linalg.blas import dsymm
from torch import Tensor

from botorch_galvanic.models.covariance.stationary import RBF, Stationary
from botorch_galvanic.models.covariance.term import (
    Derivatives,
    Features,
    Form,
    Term,
    derivative_columns,
)
from botorch_galvanic.models.observations import Observations


class Level(Term):
    """One variance that all points share."""

    FLOOR: ClassVar = 0.0

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        part = self.share * (data.together if self.PART == "specimen" else np.ones(R.shape))
        R += part
        R.flat[:: len(R) + 1] += data.floor * self.FLOOR * self.share
        return lambda W, alpha: {"log_share": derivative_columns(part[None], W, alpha)}

    def form(self, like: Tensor) -> Form:
        share = like.new_tensor(self.share)
        return lambda A, B: share.expand(*A.shape[:-1], B.shape[-2])

    def features(self, like: Tensor, count: int) -> Features:
        return lambda X: torch.full_like(X[..., :1], math.sqrt(self.share))

    def stationary(self, like: Tensor) -> list[Stationary]:
        return [Stationary(like.new_tensor(self.share), like.new_ones(0), RBF, ())]


class Slopes(Term):
    """Σ sᵢ (xᵢ - ½)(x'ᵢ - ½): a slope in each input, with `log_shares`, or one `log_share` for all.

    A `Radial` term could be this smooth only with a vast variance, which would hide real effects.
    """

    PRIORS: ClassVar = {"log_shares": (-2.0, 2.0)}

    @property
    def sizes(self) -> np.ndarray:
        """The SD of the slope in each column."""
        (logs,) = self.parameters.values()
        return np.exp(np.broadcast_to(logs, len(self.inputs))[self.owners] / 2)

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        Z = (data.X[:, self.columns] - 0.5) * self.sizes
        part = Z @ Z.T * data.together if self.PART == "specimen" else Z @ Z.T
        R += part
        R.flat[:: len(R) + 1] += data.floor * self.FLOOR * self.share

        def derivatives(W: np.ndarray, alpha: np.ndarray) -> dict[str, np.ndarray]:
            if "log_share" in self.parameters:
                return {"log_share": derivative_columns(part[None], W, alpha)}
            inner = np.einsum("ik,ik->k", Z, dsymm(0.5, W, Z, lower=1))
            return {"log_shares": self.by_input(np.vstack([Z * (alpha @ Z), inner]))}

        return derivatives

    def form(self, like: Tensor) -> Form:
        tilted = self.features(like, 0)
        return lambda A, B: tilted(A) @ tilted(B).mT

    def features(self, like: Tensor, count: int) -> Features:
        columns, sizes = self.columns, like.new_tensor(self.sizes)
        return lambda X: (X[..., columns] - 0.5) * sizes
