"""An estimate as the mean, kernel and likelihood of a GPyTorch model."""

from collections.abc import Mapping
from typing import Any

import gpytorch
import numpy as np
import torch
from gpytorch.constraints import Positive
from gpytorch.kernels import Kernel, MaternKernel, RBFKernel, ScaleKernel
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood, GaussianLikelihood
from gpytorch.likelihoods.noise_models import FixedGaussianNoise
from gpytorch.means import ConstantMean, Mean
from linear_operator import to_linear_operator
from torch import Tensor
from torch.nn import Module

from botorch_galvanic.models.covariance.kernel import SumKernel
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.inference.average import Estimate, is_stock
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.models.posterior.conditioning import (
    PriorMean,
    Trend,
    own_noise,
    shared_error,
)
from botorch_galvanic.models.posterior.sharing import SharedError


class TrendMean(Mean):
    """A constant and a multiple of a trend."""

    def __init__(self, function: PriorMean) -> None:
        super().__init__()
        self.function = function
        self.register_buffer("fixed", function.bounds.new_tensor([function.level, function.slope]))

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


class SharedNoise(FixedGaussianNoise):
    """Each training row's own `noise`, and the error that it shares with its specimen."""

    fixed: Tensor

    def __init__(self, noise: Tensor, X: Tensor, shared: SharedError, labels: Tensor) -> None:
        super().__init__(noise)
        self.shared, self.labels = shared, labels
        self.register_buffer("fixed", shared.covariance(X, labels, X, labels))

    def forward(self, *params: Any, noise: Tensor | None = None, **options: Any) -> Any:
        own = super().forward(*params, noise=noise, **options)
        if noise is not None or own.shape != self.fixed.shape:
            return own
        return to_linear_operator(self.fixed + own.to_dense())


def modules_of(
    estimate: Estimate,
    data: Observations,
    bounds: Tensor,
    centre: float,
    trend: Trend | None = None,
    *,
    transformed: bool = True,
) -> dict[str, Any]:
    """The modules for the targets y - `centre`.

    If `transformed`, the model divides those by the estimate's spread, and maps its inputs from
    `bounds` to the unit cube. If not, the modules do both, and there are no groups.
    """
    unit, bounds = estimate.spread if transformed else 1.0, bounds.double()
    cube = torch.stack([bounds[0] * 0, bounds[0] * 0 + 1]) if transformed else bounds
    level, variance = (estimate.mean - centre) / unit, (estimate.spread / unit) ** 2
    if estimate.power:
        mean: Mean = TrendMean(PriorMean(bounds, trend, estimate.power / unit, level))
    else:
        mean = ConstantMean().double()
        mean.constant = torch.tensor(level, dtype=torch.float64)
    return {
        "mean_module": mean,
        "covar_module": _kernel(estimate, cube.cpu(), variance),
        "likelihood": _likelihood(estimate, data, bounds, variance),
    }


def modules_like(state: Mapping[str, Any], model: Any) -> dict[str, Module]:
    """Blank modules into which `state` fits, in place of those of `model`."""
    own = model.state_dict()
    for key in ("mean_module.fixed", "likelihood.noise_covar.fixed"):
        pair = [part[key].tolist() if key in part else None for part in (own, state)]
        if pair[0] != pair[1]:
            raise ValueError("A state dict cannot hold a trend or groups; pickle such a model.")
    kernel: Kernel
    if (text := state.get("covar_module.text")) is not None:
        kernel = SumKernel([], state["covar_module.cube"].clone())
        kernel.text = text.clone()
    elif (smoothness := state.get("covar_module.smoothness")) is not None and not smoothness.ndim:
        kernel = _stock_kernel(float(smoothness), model.train_inputs[0].shape[-1])
    elif smoothness is None and not own.keys() & {"covar_module.text", "covar_module.smoothness"}:
        return {}
    else:
        raise ValueError("The state dict is not that of a FittedGP that this version has fitted.")
    if isinstance(model.likelihood, FixedNoiseGaussianLikelihood):
        return {"covar_module": kernel}
    return {"covar_module": kernel, "likelihood": GaussianLikelihood(noise_constraint=Positive())}


def _kernel(estimate: Estimate, cube: Tensor, variance: float) -> Kernel:
    terms = [term.scaled(variance) for term in estimate.covariance.of("function")]
    if not is_stock(estimate.covariance):
        return SumKernel(terms, cube)
    (term,) = terms[0].stationary(cube)
    kernel = _stock_kernel(term.nu, cube.shape[1])
    lengths = term.lengthscale[np.argsort(term.columns)]
    kernel.base_kernel.lengthscale = lengths * (cube[1] - cube[0])
    kernel.outputscale = term.variance
    return kernel


def _stock_kernel(nu: float, d: int) -> ScaleKernel:
    base = RBFKernel(ard_num_dims=d) if nu == RBF else MaternKernel(nu, ard_num_dims=d)
    kernel = ScaleKernel(base)
    # Without this, the state dicts of the two would look alike.
    kernel.register_buffer("smoothness", torch.tensor(nu))
    return kernel.double()


def _likelihood(estimate: Estimate, data: Observations, like: Tensor, variance: float) -> Module:
    noise = variance * like.new_tensor(own_noise(estimate, data))
    shared, labels = shared_error(estimate, data, like)
    if shared is None and np.isnan(data.noise).all():
        likelihood = GaussianLikelihood(noise_constraint=Positive()).to(like)
        likelihood.noise = noise[0]
        return likelihood
    with gpytorch.settings.min_fixed_noise(float_value=0.0, double_value=0.0):
        fixed = FixedNoiseGaussianLikelihood(noise)
        if shared is not None and labels is not None:
            fixed.noise_covar = SharedNoise(noise, like.new_tensor(data.X), shared, labels)
    return fixed
