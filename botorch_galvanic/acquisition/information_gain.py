"""Expected information gain about the domain mean (Pandita, Bilionis and Panchal)."""

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition.base import VarianceAcquisition
from botorch_galvanic.models.checks import checked_bounds
from botorch_galvanic.models.posterior.process import Process, View


class ExpectedInformationGain(VarianceAcquisition):
    """What a batch teaches about Q, the mean of f over `bounds`, in nats:

        G = -½ log(1 - νᵀ V⁻¹ ν / σ₁²)

    σ₁² is the posterior variance of Q, ν its covariance with f at the batch, and V the batch's
    predictive covariance with noise.

    Args:
        model: A BoTorch GP. Behind a `Log` outcome transform, f is the Gaussian latent.
        bounds: `2 x d`; for a staggered model, the bounds of its own inputs.
        X_pending: `p x d` runs whose results are still to come.
        output_index: The output to take from a model that has several.
        posterior_transform: A linear transform to one output, in place of `output_index`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.acquisition import ExpectedInformationGain
        >>> from botorch_galvanic.models import fit_gp
        >>> bounds = torch.tensor([[0.0], [1.0]], dtype=torch.float64)
        >>> X = torch.linspace(0, 0.5, 5, dtype=torch.float64)[:, None]
        >>> score = ExpectedInformationGain(fit_gp(X, (6 * X).sin(), bounds), bounds)
        >>> among_the_runs, beyond_them = score(X.new_tensor([[[0.2]], [[0.8]]]))
        >>> bool(beyond_them > among_the_runs)
        True
    """

    def __init__(
        self,
        model: Model,
        bounds: Tensor,
        *,
        X_pending: Tensor | None = None,
        output_index: int | None = None,
        posterior_transform: PosteriorTransform | None = None,
    ) -> None:
        super().__init__(model, X_pending, output_index, posterior_transform)
        self.bounds = checked_bounds(bounds, self.processes[0].d)

    def targets(self, process: Process) -> View:
        """The mean of `process` over the bounds."""
        return process.over(self.bounds)

    def score(self, process: Process, runs: View, targets: View | None) -> Tensor:
        """What the `runs` teach about that mean, the `targets` of `process`."""
        assert targets is not None
        share = process.explained(runs, targets).squeeze(-1) / process.variance(targets)
        return -0.5 * torch.log1p(-share.clamp_max(1 - 1e-12))
