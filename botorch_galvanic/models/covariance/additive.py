"""An effect of each input alone."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.stationary import LOG2_E, RBF, Stationary
from botorch_galvanic.models.covariance.term import (
    Derivatives,
    Features,
    Form,
    Term,
    derivative_columns,
)
from botorch_galvanic.models.observations import Observations


class Additive(Term):
    """Σ sᵢ exp(-Δᵢ² / 2lᵢ²), with `log_shares` and `log_lengths`. Δᵢ is the distance in input i."""

    PRIORS: ClassVar = {"log_shares": (-2.0, 3.0), "log_lengths": (-0.5, 1.0)}
    FLOOR: ClassVar = 0.3
    EVEN: ClassVar = True

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        distances = data.squared_distances(self.inputs)
        rates = np.exp(-2 * self.parameters["log_lengths"])
        shares = np.exp(self.parameters["log_shares"])
        parts = distances * np.maximum(-rates / 2, -200)[:, None, None]
        np.exp(parts, out=parts)
        R += (shares @ parts.reshape(len(parts), -1)).reshape(R.shape)
        R.flat[:: len(R) + 1] += data.floor * self.FLOOR * self.share

        def derivatives(W: np.ndarray, alpha: np.ndarray) -> dict[str, np.ndarray]:
            found = {"log_shares": derivative_columns(parts, W, alpha) * shares}
            np.multiply(parts, distances, out=parts)
            return found | {"log_lengths": derivative_columns(parts, W, alpha) * (shares * rates)}

        return derivatives

    def form(self, like: Tensor) -> Form:
        # Each input gets as many columns as the widest has, and its spare ones count for nothing.
        width = max(map(len, self.inputs))
        columns = [[*own, *own[:1] * (width - len(own))] for own in self.inputs]
        used = np.arange(width) < np.array([len(own) for own in self.inputs])[:, None]
        rates = like.new_tensor(used * np.exp(-self.parameters["log_lengths"][:, None]))
        index = torch.tensor(columns, device=like.device)
        log_shares = like.new_tensor(self.parameters["log_shares"])[:, None, None]

        def values(A: Tensor, B: Tensor) -> Tensor:
            a, b = (((X[..., index] - 0.5) * rates).transpose(-2, -3) for X in (A, B))
            half_a, half_b = (-Z.square().sum(-1, keepdim=True) / 2 for Z in (a, b))
            left = torch.cat([a, half_a + log_shares, torch.ones_like(half_a)], -1)
            right = torch.cat([b, torch.ones_like(half_b), half_b], -1)
            return (left * LOG2_E @ right.mT).clamp_min_(-300).exp2_().sum(-3)

        return values

    def features(self, like: Tensor, count: int) -> Features:
        parts = [effect.features(like, count // len(self.inputs)) for effect in self._effects()]
        return lambda X: torch.cat([part(X) for part in parts], -1)

    def stationary(self, like: Tensor) -> list[Stationary]:
        return [part for effect in self._effects() for part in effect.stationary(like)]

    def _effects(self) -> list[Radial]:
        entries = zip(self.inputs, *(self.parameters[name] for name in self.PRIORS), strict=True)
        return [
            Radial({}, (columns,), RBF).having(log_share=share, log_lengths=length)
            for columns, share, length in entries
        ]
