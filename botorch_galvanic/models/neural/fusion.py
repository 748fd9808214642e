"""Minimum-variance fusion of two models, with weights that vary with the input."""

from collections.abc import Sequence

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from botorch.posteriors import Posterior
from torch import Tensor

from botorch_galvanic.models.interop.reading import read_processes
from botorch_galvanic.models.posterior.fantasy import GaussianModel
from botorch_galvanic.models.posterior.normal import gaussian_posterior


def fusion_weight(first_sd: Tensor, second_sd: Tensor, correlation: Tensor | float) -> Tensor:
    """The first model's weight in w = Σ⁻¹1 / (1ᵀΣ⁻¹1), kept in [0, 1].

    Outside that range the fused mean would lie beyond both models.
    """
    shared = correlation * first_sd * second_sd
    total = first_sd.square() + second_sd.square()
    guard = (1e-12 * total).clamp_min(torch.finfo(total.dtype).tiny)
    return ((second_sd.square() - shared + guard) / (total - 2 * shared + 2 * guard)).clamp(0, 1)


def reified_correlation(gap: Tensor, first_sd: Tensor, second_sd: Tensor) -> Tensor:
    """The correlation of two models' errors from the `gap` of their means, by reification.

    ρᵢ = σᵢ / √(gap² + σᵢ²) and ρ = (σ₂² ρ₁ + σ₁² ρ₂) / (σ₁² + σ₂²).
    """
    first, second = (sd / torch.hypot(gap, sd) for sd in (first_sd, second_sd))
    return torch.lerp(second, first, (second_sd / torch.hypot(first_sd, second_sd)).square())


def fuse(
    means: Sequence[Tensor], sds: Sequence[Tensor], correlation: float | None
) -> tuple[Tensor, Tensor, Tensor]:
    """The fused mean wᵀμ, its SD √(wᵀΣw), and the first model's weight."""
    rho = reified_correlation(means[0] - means[1], *sds) if correlation is None else correlation
    weight = fusion_weight(sds[0], sds[1], rho)
    a, b = weight * sds[0], (1 - weight) * sds[1]
    sd = (a.square() + b.square() + 2 * rho * a * b).clamp_min(1e-300).sqrt()
    return torch.lerp(means[1], means[0], weight), sd, weight


class FusedModel(GaussianModel):
    """The combination of two single-output models that has the least variance at each point.

    Its variance is wᵀΣw. The correlation between points, and the observation noise, are the
    first model's, so put the GP first.

    Args:
        first: A model with a Gaussian or an ensemble posterior.
        second: Another, in the same units.
        error_scales: For each model, the factor that turns its SD into its true error.
        correlation: The correlation of their errors. None takes it from model reification,
            point by point.

    Example:
        >>> import torch
        >>> from botorch_galvanic.models import FusedModel, NeuralEnsemble, fit_gp
        >>> X = torch.linspace(0, 3, 12, dtype=torch.float64)[:, None]
        >>> gp, networks = fit_gp(X, X.sin(), X[[0, -1]]), NeuralEnsemble(X, X.sin(), steps=20)
        >>> FusedModel(gp, networks).weight(X.new_tensor([[1.0]])).round().tolist()
        [1.0]
    """

    def __init__(
        self,
        first: Model,
        second: Model,
        *,
        error_scales: Sequence[float] = (1.0, 1.0),
        correlation: float | None = 0.0,
    ) -> None:
        super().__init__()
        if len(error_scales) != 2 or not all(0 < s < float("inf") for s in error_scales):
            raise ValueError(f"error_scales must be two positive numbers, not {error_scales}.")
        if correlation is not None and not -1 <= correlation <= 1:
            raise ValueError(f"correlation must be from -1 to 1, not {correlation}.")
        members = [read_processes(model) for model in (first, second)]
        if any(len(processes) > 1 for processes in members):
            raise ValueError("A fully Bayesian model is a mixture, and cannot be fused.")
        self.members = [processes[0] for processes in members]
        self.error_scales = tuple(float(scale) for scale in error_scales)
        self.correlation = correlation

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    def fuse(self, means: Sequence[Tensor], sds: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The fused mean, its SD and the first model's weight.

        Args:
            means: Those of the two models.
            sds: Their SDs, before `error_scales`.
        """
        scaled = [sd * scale for sd, scale in zip(sds, self.error_scales, strict=True)]
        return fuse(means, scaled, self.correlation)

    def weight(self, X: Tensor) -> Tensor:
        """The first model's weight: `... x q`.

        Args:
            X: `... x q x d` points.
        """
        return self._fused(X)[2].to(X)

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        """A Gaussian posterior.

        Args:
            X: `... x q x d` points.
            output_indices: Not needed, as there is one output.
            observation_noise: Whether to add the first model's noise, or the variances to add.
            posterior_transform: Applied to the result.
        """
        mean, sd, _ = self._fused(X)
        first = self.members[0]
        view = first.at(X)
        stretch = (sd / first.variance(view).sqrt()).unsqueeze(-1)
        diagonal = sd.square()
        if observation_noise is True:
            diagonal = diagonal + first.scale**2 * first.noise(view)
        covariance = stretch * first.covariance(view, view) * stretch.mT
        covariance = covariance.diagonal_scatter(diagonal, 0, -2, -1)
        return gaussian_posterior(X, mean, covariance, observation_noise, posterior_transform)

    def _fused(self, X: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        means, sds = zip(*(member.marginals(X) for member in self.members), strict=True)
        return self.fuse(means, sds)
