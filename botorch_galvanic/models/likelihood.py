"""The GP's marginal likelihood with its analytic gradient."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.models.kernels import correlation, squared_distance
from botorch_galvanic.models.optimize import descend

LOG_LENGTHSCALE_RANGE = (math.log(5e-3), math.log(1e3))
LOG_NOISE_RANGE = (-25.0, 8.0)
LOG_SHARE_RANGE = (-20.0, 5.0)
LENGTHSCALE_PRIOR_SD = 1.7


@dataclass(frozen=True)
class Hyperparameters:
    """A sum of ARD kernels on the unit cube, up to a common output scale.

    `vector` holds logarithms: the `terms x d` length scales, the variance of each further term
    relative to the first, and the noise relative to the first.
    """

    nus: tuple[float, ...]
    vector: np.ndarray

    @property
    def log_lengthscales(self) -> np.ndarray:
        return self.vector[: -len(self.nus)].reshape(len(self.nus), -1)

    @property
    def shares(self) -> np.ndarray:
        return np.exp(np.append(0.0, self.vector[-len(self.nus) : -1]))

    @property
    def noise(self) -> float:
        return math.exp(self.vector[-1])


@dataclass(frozen=True)
class Evaluation:
    """The negative log posterior and its gradient, with the mean and variance that go with it."""

    value: float
    gradient: np.ndarray
    mean: float
    variance: float


@dataclass(frozen=True)
class Likelihood:
    """Standardized outputs `y` at `n x d` points of the unit cube, with `known` noise variances.

    The covariance is s R, with R = Σ shareᵢ kᵢ + (floor + noise) I. The constant mean and the
    scale s have closed-form optima. With known noise, R holds `noise * known` and s = 1 / noise.
    """

    X: Tensor
    y: Tensor
    known: Tensor | None
    floor: float

    def head(self, n: int) -> "Likelihood":
        known = None if self.known is None else self.known[:n]
        return Likelihood(self.X[:n], self.y[:n], known, self.floor)

    def evaluate(self, at: Hyperparameters, *, gradient: bool = True) -> Evaluation:
        """With α = R⁻¹(y - mean), each derivative is ½ Σ (R⁻¹ - ααᵀ / s) ∘ ∂R."""
        n, shares = len(self.y), at.shares.tolist()
        scaled = (self.X - 0.5) * self.X.new_tensor(np.exp(-at.log_lengthscales))[:, None]
        terms = [
            correlation(squared_distance(Z, Z), nu, slope=gradient)
            for Z, nu in zip(scaled, at.nus, strict=True)
        ]
        R = terms[0][0]
        for share, (values, _) in zip(shares[1:], terms[1:], strict=True):
            R.add_(values, alpha=share)
        noise = at.noise if self.known is None else at.noise * self.known
        R.diagonal().add_(noise + self.floor * sum(shares))
        root, failed = torch.linalg.cholesky_ex(R.mT)
        if failed:
            return Evaluation(1e10, np.zeros_like(at.vector), 0.0, 1.0)

        solved = torch.cholesky_solve(torch.stack([self.y, torch.ones_like(self.y)], 1), root)
        mean = float(solved[:, 0].sum() / solved[:, 1].sum())
        alpha = solved[:, 0] - mean * solved[:, 1]
        misfit = float(alpha @ (self.y - mean))
        variance = max(misfit / n, 1e-12) if self.known is None else 1 / at.noise
        penalty, slopes = self._penalty(at)
        value = (
            float(root.diagonal().log().sum()) + (n * math.log(variance) + misfit / variance) / 2
        )
        if gradient:
            W = torch.cholesky_inverse(root).mT.addr_(alpha, alpha, alpha=-1 / variance)
            by_share = [
                share * (W.flatten() @ values.flatten() + self.floor * W.trace()) / 2
                for share, (values, _) in zip(shares[1:], terms[1:], strict=True)
            ]
            by_noise = (W.diagonal() * noise).sum() / 2
            if self.known is not None:
                by_noise += (misfit / variance - n) / 2
            by_length = []
            for share, Z, (_, slope) in zip(shares, scaled, terms, strict=True):
                assert slope is not None
                M = slope.mul_(W)
                by_length.append(2 * share * (Z * (M @ Z - M.sum(1, keepdim=True) * Z)).sum(0))
            slopes += torch.cat([*by_length, torch.stack([*by_share, by_noise])]).cpu().numpy()
        return Evaluation(value + penalty, slopes, mean, variance)

    def maximize(
        self, start: Hyperparameters, max_steps: int = 60
    ) -> tuple[float, Hyperparameters]:
        """The least negative log posterior near `start`, and where it is."""
        terms = len(start.nus)
        ranges = [LOG_LENGTHSCALE_RANGE] * start.log_lengthscales.size
        lower, upper = np.array([*ranges, *[LOG_SHARE_RANGE] * (terms - 1), LOG_NOISE_RANGE]).T
        # Per point, so that L-BFGS's first step, the bare gradient, has a sensible length.
        n = len(self.y)

        def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
            result = self.evaluate(Hyperparameters(start.nus, vector))
            return result.value / n, result.gradient / n

        vector, value = descend(
            objective, start.vector, lower, upper, max_steps=max_steps, tolerance=1e-3
        )
        return value * n, Hyperparameters(start.nus, vector)

    def _penalty(self, at: Hyperparameters) -> tuple[float, np.ndarray]:
        """A wide log-normal prior on the length scales, which matters only with few points."""
        centre = math.log(0.5 * math.sqrt(self.X.shape[1]))
        z = (at.log_lengthscales.flatten() - centre) / LENGTHSCALE_PRIOR_SD
        return float(z @ z) / 2, np.append(z / LENGTHSCALE_PRIOR_SD, np.zeros(len(at.nus)))
