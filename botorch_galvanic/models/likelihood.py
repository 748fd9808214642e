"""The GP's marginal likelihood, with its analytic gradient and curvature."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import OptimizeResult, minimize
from torch import Tensor

from botorch_galvanic.models.hyperparameters import Hyperparameters
from botorch_galvanic.models.kernels import correlation, squared_distance
from botorch_galvanic.models.oblique import bent
from botorch_galvanic.models.threads import threads_for
from botorch_galvanic.progress import progress

# The fit stops when a Newton step would gain less log likelihood than this, per point.
TOLERANCE = 3e-4


@dataclass(frozen=True)
class Evaluation:
    """The negative log posterior at some hyperparameters, and the GP that goes with them."""

    at: Hyperparameters
    value: float
    gradient: np.ndarray
    curvature: np.ndarray
    mean: float = 0.0
    variance: float = 1.0

    @property
    def evidence(self) -> float:
        """The log marginal likelihood with the hyperparameters integrated out (Laplace).

        Each one that the data pin down costs, so kernels of any size can be compared.
        """
        sd = self.at.prior[1]
        return -self.value - float(np.linalg.slogdet(self.curvature * sd * sd[:, None])[1]) / 2

    @property
    def freedom(self) -> float:
        """The effective number of hyperparameters: those that the data set, not the prior."""
        return float((1 - np.linalg.inv(self.curvature).diagonal() / self.at.prior[1] ** 2).sum())

    @property
    def promise(self) -> float:
        """What a full Newton step would gain."""
        return float(self.gradient @ np.linalg.solve(self.curvature, self.gradient)) / 2


@dataclass(frozen=True)
class Likelihood:
    """Standardized outputs `y` at `n x d` points of the unit cube, with `known` noise variances.

    The covariance is s R, with R = Σ shareᵢ (kᵢ + floor I) + noise I. The constant mean and the
    scale s have closed-form optima. With known noise, R holds `noise * known` and s = 1 / noise.
    """

    X: Tensor
    y: Tensor
    known: Tensor | None
    floor: float

    def head(self, n: int) -> "Likelihood":
        known = None if self.known is None else self.known[:n]
        return replace(self, X=self.X[:n], y=self.y[:n], known=known)

    @torch.inference_mode()
    def evaluate(self, at: Hyperparameters) -> Evaluation:
        """With α = R⁻¹(y - mean) and uᵢ = ∂ᵢR α, the gradient is ½ Σ (R⁻¹ - ααᵀ / s) ∘ ∂ᵢR.

        The curvature is the average information, uᵢᵀ R⁻¹ uⱼ / 2s, which takes no further
        factorization and is never indefinite.
        """
        n, (centre, sd) = len(self.y), at.prior
        inputs, by_bend = (
            bent(self.X, self.X.new_tensor(at.bends)) if at.oblique else (self.X - 0.5, None)
        )
        projections = self.X.new_tensor(at.projections)
        terms = [
            correlation(squared_distance(Z, Z), nu, slope=True)
            for Z, nu in zip(inputs @ projections, at.nus, strict=True)
        ]
        for values, _ in terms:
            values.diagonal().add_(self.floor)
        R = terms[0][0].add_(terms[1][0], alpha=at.shares[1]) if at.oblique else terms[0][0]
        noise = at.noise if self.known is None else at.noise * self.known
        R.diagonal().add_(noise)
        root, failed = torch.linalg.cholesky_ex(R.mT)
        if failed or not root[-1, -1].isfinite():
            return Evaluation(at, 1e10, np.zeros_like(sd), np.diag(sd**-2))

        solved = torch.cholesky_solve(torch.stack([self.y, torch.ones_like(self.y)], 1), root)
        mean = float(solved[:, 0].sum() / solved[:, 1].sum())
        alpha = solved[:, 0] - mean * solved[:, 1]
        misfit = float(alpha @ (self.y - mean))
        # A constant output has no spread to go by, so its own size stands in, less with each point.
        estimated = misfit / n if misfit > 1e-12 else n**-2.0
        variance = estimated if self.known is None else 1 / at.noise
        value = (
            float(root.diagonal().log().sum()) + (n * math.log(variance) + misfit / variance) / 2
        )
        W = torch.cholesky_inverse(root).mT.addr_(alpha, alpha, alpha=-1 / variance)

        # Each column holds one parameter's u, and below it that parameter's gradient.
        parts = [
            share * _distance_columns(slope, W, alpha, *_directions(inputs, by_bend, P))
            for share, P, (_, slope) in zip(at.shares, projections, terms, strict=True)
        ]
        if at.oblique:
            second = terms[1][0]
            by_share = torch.cat([second @ alpha, (W.flatten() @ second.flatten())[None] / 2])
            own = [part[:, : at.d**2] for part in parts]
            parts = [*own, (parts[0] + parts[1])[:, at.d**2 :], at.shares[1] * by_share[:, None]]
        by_noise = torch.cat([noise * alpha, (W.diagonal() * noise).sum()[None] / 2])
        if self.known is not None:
            by_noise -= torch.cat([self.y - mean, alpha.new_tensor([(n - misfit / variance) / 2])])
        columns = torch.cat([*parts, by_noise[:, None]], 1) * alpha.new_tensor(at.chain)
        U, gradient = columns.split([n, 1])
        whitened = torch.linalg.solve_triangular(root, U, upper=False)
        curvature = whitened.T @ whitened
        if self.known is None:
            along = alpha @ U
            curvature -= torch.outer(along, along) / (n * variance)
        z = (at.vector - centre) / sd
        return Evaluation(
            at,
            value + float(z @ z) / 2,
            gradient[0].cpu().numpy() + z / sd,
            curvature.cpu().numpy() / (2 * variance) + np.diag(sd**-2),
            mean,
            variance,
        )

    def maximize(self, start: Hyperparameters, max_steps: int = 30) -> Evaluation:
        """The best hyperparameters near `start`, by a trust-region Newton method."""
        seen: dict[bytes, Evaluation] = {}

        def at(vector: np.ndarray) -> Evaluation:
            if (key := vector.tobytes()) not in seen:
                seen[key] = self.evaluate(start.moved(vector.copy()))
            return seen[key]

        def settled(vector: np.ndarray) -> bool:
            return at(vector).promise < TOLERANCE * len(self.y)

        def stop_when_settled(intermediate_result: OptimizeResult) -> None:
            advance(1)
            if settled(intermediate_result.x):
                raise StopIteration

        with threads_for(len(self.y)), progress("Fitting", None) as advance:
            if max_steps > 0 and not settled(start.vector):
                minimize(
                    lambda vector: at(vector).value,
                    start.vector,
                    jac=lambda vector: at(vector).gradient,
                    hess=lambda vector: at(vector).curvature,
                    method="trust-exact",
                    callback=stop_when_settled,
                    options={
                        "maxiter": max_steps,
                        "initial_trust_radius": 1,
                        "max_trust_radius": 4,
                    },
                )
            at(start.vector)
        return min(seen.values(), key=lambda evaluation: evaluation.value)


def _directions(
    inputs: Tensor, by_bend: Tensor | None, projection: Tensor
) -> tuple[Tensor, Tensor]:
    """Columns p and q for each parameter, such that it moves a squared distance by 2 Δp Δq."""
    Z, d = inputs @ projection, len(projection)
    if by_bend is None:
        return -Z, Z
    p = inputs[:, :, None] * projection.diagonal()
    p.diagonal(0, 1, 2).copy_(-Z)
    return torch.cat([p.flatten(1), by_bend], 1), torch.cat([Z.repeat(1, d), Z @ projection.T], 1)


def _distance_columns(slope: Tensor, W: Tensor, alpha: Tensor, p: Tensor, q: Tensor) -> Tensor:
    """u and the gradient where ∂R = slope ∘ 2 Δp Δq, without an n x n matrix a parameter."""
    sums = slope @ (alpha[:, None] * torch.cat([p, q, p * q, torch.ones_like(p[:, :1])], 1))
    by_p, by_q, by_both, total = sums.split(p.shape[1], 1)
    U = p * q * total - p * by_q - q * by_p + by_both
    M = slope.mul_(W)
    gradient = (p * (M.sum(1, keepdim=True) * q - M @ q)).sum(0, keepdim=True)
    return 2 * torch.cat([U, gradient])
