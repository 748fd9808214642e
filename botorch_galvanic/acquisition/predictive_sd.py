"""The predictive standard deviation."""

from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition.base import VarianceAcquisition
from botorch_galvanic.models.process import Process, View


class PredictiveSD(VarianceAcquisition):
    """The posterior SD of f(x), without noise, in the model's output units.

    For a batch it is det(Σ)^(1 / 2q): the geometric mean of each point's SD given those before.

    Args:
        model: A BoTorch GP. Behind a `Log` outcome transform, f is the Gaussian latent.
        X_pending: `p x d` runs whose results are still to come.
        output_index: The output to take from a model that has several.
        posterior_transform: A linear transform to one output, in place of `output_index`.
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
        return None

    def score(self, process: Process, runs: View, targets: View | None) -> Tensor:
        if runs.whitened.shape[-2] == 1:
            return abs(process.scale) * process.variance(runs).squeeze(-1).sqrt()
        in_turn = process.run_root(runs, noisy=False).diagonal(dim1=-2, dim2=-1)
        return abs(process.scale) * in_turn.log().mean(-1).exp()
