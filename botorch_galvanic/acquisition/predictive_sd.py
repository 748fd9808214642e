"""The predictive standard deviation."""

from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition.base import VarianceAcquisition
from botorch_galvanic.models.posterior.process import Process, View


class PredictiveSD(VarianceAcquisition):
    """The posterior SD of f(x), without noise, in the model's output units.

    For a batch it is det(Σ)^(1 / 2q): the geometric mean of each point's SD given those before.

    Args:
        model: A BoTorch GP. Behind a `Log` outcome transform, f is the Gaussian latent.
        X_pending: `p x d` runs whose results are still to come.
        output_index: The output to take from a model that has several.
        posterior_transform: A linear transform to one output, in place of `output_index`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.acquisition import PredictiveSD
        >>> from botorch_galvanic.models import fit_gp
        >>> bounds = torch.tensor([[0.0], [1.0]], dtype=torch.float64)
        >>> X = torch.linspace(0, 0.5, 5, dtype=torch.float64)[:, None]
        >>> score = PredictiveSD(fit_gp(X, (6 * X).sin(), bounds))
        >>> among_the_runs, beyond_them = score(X.new_tensor([[[0.2]], [[0.8]]]))
        >>> bool(beyond_them > among_the_runs)
        True
    """

    def __init__(
        self,
        model: Model,
        *,
        X_pending: Tensor | None = None,
        output_index: int | None = None,
        posterior_transform: PosteriorTransform | None = None,
    ) -> None:
        super().__init__(model, X_pending, output_index, posterior_transform)

    def targets(self, process: Process) -> None:
        """None: the SD of `process` needs none."""
        return

    def score(self, process: Process, runs: View, targets: View | None) -> Tensor:
        """The SD of `process` at the `runs`; it has no `targets`."""
        if runs.whitened.shape[-2] == 1:
            return abs(process.scale) * process.variance(runs).squeeze(-1).sqrt()
        in_turn = process.run_root(runs, noisy=False).diagonal(dim1=-2, dim2=-1)
        return abs(process.scale) * in_turn.log().mean(-1).exp()
