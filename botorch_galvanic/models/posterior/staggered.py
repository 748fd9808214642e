"""The staggered model: a GP with some of its inputs averaged out."""

from collections.abc import Sequence

from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.models.checks import checked_bounds, checked_split
from botorch_galvanic.models.interop.reading import read_processes
from botorch_galvanic.models.posterior.model import ProcessModel


class StaggeredModel(ProcessModel):
    """g(e), the mean of f(e, ·) over the inputs `marginalize`, uniform within `bounds`.

    It is again a GP, with the wrapped model's observation noise. Its variance is the variance
    of the mean, not the mean of the variances. Behind a nonlinear outcome transform such as
    `Log`, f is the Gaussian latent. The wrapped model is read once, here.

    Args:
        model: A BoTorch GP of `d` inputs.
        marginalize: The indices of the inputs to average out. The others keep their order.
        bounds: `2 x d`, for all inputs of `model`.
        output_index: The output to take from a model that has several.

    Attributes:
        bounds: `2 x (d - len(marginalize))`, the bounds of this model's own inputs.

    Example:
        >>> import torch
        >>> from botorch_galvanic.models import StaggeredModel, fit_gp
        >>> X = torch.cartesian_prod(*[torch.linspace(0, 1, 4, dtype=torch.float64)] * 2)
        >>> model = fit_gp(X, X.sum(1, keepdim=True), bounds := X[[0, -1]])
        >>> round(StaggeredModel(model, [1], bounds).posterior(X[:1, :1]).mean.item(), 2)
        0.5
    """

    def __init__(
        self,
        model: Model,
        marginalize: Sequence[int],
        bounds: Tensor,
        *,
        output_index: int | None = None,
    ) -> None:
        processes = read_processes(model, output_index)
        bounds = checked_bounds(bounds, processes[0].d)
        columns = checked_split(marginalize, bounds.shape[1], "marginalize")
        super().__init__([process.averaged(columns, bounds) for process in processes])
        self.marginalize = columns
        self.bounds = bounds[:, [c for c in range(bounds.shape[1]) if c not in columns]]
