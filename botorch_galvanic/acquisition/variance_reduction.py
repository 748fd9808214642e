"""The fall in the posterior variance, averaged over the domain."""

from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition.base import VarianceAcquisition
from botorch_galvanic.models.checks import checked_bounds, checked_finite, checked_points
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.models.posterior.process import Process, View

INTEGRATION_POINTS = 1024


class VarianceReduction(VarianceAcquisition):
    """The posterior variance that a batch removes, as a weighted mean over points z:

        Σ w(z) c(z)ᵀ V⁻¹ c(z) / Σ w(z)

    c(z) is the posterior covariance of f(z) with f at the batch, and V the batch's predictive
    covariance with noise. The value is in squared output units, and ranks batches as BoTorch's
    `qNegIntegratedPosteriorVariance` does.

    Args:
        model: A BoTorch GP. Behind a `Log` outcome transform, f is the Gaussian latent.
        bounds: `2 x d`, which 1,024 fixed Sobol points fill.
        integration_points: `m x d` points to use in their place.
        weights: `m` weights, none negative.
        X_pending: `p x d` runs whose results are still to come.
        output_index: The output to take from a model that has several.
        posterior_transform: A linear transform to one output, in place of `output_index`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.acquisition import VarianceReduction
        >>> from botorch_galvanic.models import fit_gp
        >>> bounds = torch.tensor([[0.0], [1.0]], dtype=torch.float64)
        >>> X = torch.linspace(0, 0.5, 5, dtype=torch.float64)[:, None]
        >>> score = VarianceReduction(fit_gp(X, (6 * X).sin(), bounds), bounds)
        >>> among_the_runs, beyond_them = score(X.new_tensor([[[0.2]], [[0.8]]]))
        >>> bool(beyond_them > among_the_runs)
        True
    """

    def __init__(
        self,
        model: Model,
        bounds: Tensor | None = None,
        *,
        integration_points: Tensor | None = None,
        weights: Tensor | None = None,
        X_pending: Tensor | None = None,
        output_index: int | None = None,
        posterior_transform: PosteriorTransform | None = None,
    ) -> None:
        super().__init__(model, X_pending, output_index, posterior_transform)
        first = self.processes[0]
        if bounds is not None:
            bounds = checked_bounds(bounds, first.d)
        if integration_points is None:
            if bounds is None:
                raise ValueError("VarianceReduction needs bounds or integration_points.")
            integration_points = sobol_points(bounds, INTEGRATION_POINTS, whole=first.categorical)
        points = checked_points(integration_points, "integration_points", first.d).detach()
        weights = points.new_ones(len(points)) if weights is None else weights
        weights = checked_finite(weights, "weights").detach().to(first.root)
        if weights.shape != (len(points),):
            raise ValueError(
                f"weights must have shape ({len(points)},), one for each integration point, "
                f"not {tuple(weights.shape)}."
            )
        if (weights < 0).any() or not weights.any():
            raise ValueError("weights must not be negative, or all zero.")
        self.integration_points = points
        self.weights = weights / weights.sum()

    def targets(self, process: Process) -> View:
        """`process` at the integration points."""
        return process.at(self.integration_points)

    def score(self, process: Process, runs: View, targets: View | None) -> Tensor:
        """The variance of `process` that the `runs` remove at the `targets`."""
        assert targets is not None
        return process.scale**2 * (process.explained(runs, targets) @ self.weights)
