"""A stock exact GP, taken apart into its mean, kernel, noise and transforms."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import torch
from botorch.models import SingleTaskGP
from botorch.models.kernels import CategoricalKernel
from botorch.models.transforms import Standardize
from botorch.models.transforms.input import ChainedInputTransform
from gpytorch.kernels import AdditiveKernel, Kernel, MaternKernel, RBFKernel, ScaleKernel
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood, GaussianLikelihood
from gpytorch.likelihoods.noise_models import FixedGaussianNoise, HomoskedasticNoise
from gpytorch.means import ConstantMean, ZeroMean
from torch import Tensor

from botorch_galvanic.models.compat import is_affine, raw_inputs
from botorch_galvanic.models.covariance.kernel import SumKernel
from botorch_galvanic.models.covariance.stationary import RBF, Stationary
from botorch_galvanic.models.interop.modules import SharedNoise
from botorch_galvanic.models.posterior.priors import ClosedFormPrior, Prior, QuadraturePrior, Sites
from botorch_galvanic.models.posterior.process import Process


def fully_bayesian_gps() -> tuple[Any, ...]:
    """Their base class, once a model could be of it. To import it would load JAX, in seconds."""
    module = sys.modules.get("botorch.models.fully_bayesian")
    return (module.AbstractFullyBayesianSingleTaskGP,) if module else ()


def is_plain_gp(model: Any) -> bool:
    """Whether the mean, kernel, noise and transforms tell all that there is to the posterior."""
    transform = getattr(model, "outcome_transform", None)
    return (
        type(model).forward in [stock.forward for stock in (SingleTaskGP, *fully_bayesian_gps())]
        and type(model.likelihood) in (GaussianLikelihood, FixedNoiseGaussianLikelihood)
        and type(model.likelihood.noise_covar)
        in (HomoskedasticNoise, FixedGaussianNoise, SharedNoise)
        and (transform is None or type(transform) is Standardize)
    )


def _pick(values: Tensor, ndim: int, member: int) -> Tensor:
    """One member's part of `values`, which has `ndim` dimensions unless it is batched."""
    while values.ndim > ndim:
        values = values[member if len(values) > 1 else 0]
    return values


@dataclass(frozen=True)
class Member:
    """One GP of a model that may hold a batch of them: its outputs, or its MCMC samples."""

    model: Any
    index: int

    def process(self, output: int) -> Process:
        model = self.model
        inputs = _pick(model.train_inputs[0], 2, self.index)
        noise = _pick(model.likelihood.noise, 1, self.index)
        categorical = _categorical(model.covar_module, inputs.shape[1])
        prior = self._closed_form(inputs) or QuadraturePrior(
            self.transform, self.mean, self.kernel, categorical
        )
        errors = model.likelihood.noise_covar
        grouped = isinstance(errors, SharedNoise)
        data = Sites(inputs.unsqueeze(-2), specimens=errors.labels if grouped else None)
        centred = _pick(model.train_targets, 1, self.index) - prior.mean(data)
        standardize = getattr(model, "outcome_transform", None)
        return replace(
            Process.given(prior, data, centred, noise, errors.shared if grouped else None),
            offset=0.0 if standardize is None else float(standardize.means.flatten()[output]),
            scale=1.0 if standardize is None else float(standardize.stdvs.flatten()[output]),
            d=raw_inputs(model).shape[-1],
            categorical=categorical,
        )

    def transform(self, X: Tensor) -> Tensor:
        flat = _pick(self.model.transform_inputs(X.reshape(-1, X.shape[-1])), 2, self.index)
        return flat.reshape(*X.shape[:-1], flat.shape[-1])

    def mean(self, X: Tensor) -> Tensor:
        return _pick(self.model.mean_module(X), 1, self.index)

    def kernel(self, A: Tensor, B: Tensor) -> Tensor:
        kernel = self.model.covar_module
        if type(kernel) is SumKernel:
            # Planning makes many small calls, which GPyTorch's lazy wrapper would double in cost.
            return kernel.forward(A, B)
        if not kernel.batch_shape:
            return kernel(A, B).to_dense()
        # Indexing a batched GPyTorch kernel would also index its active_dims, so index the values.
        return kernel(A.unsqueeze(-3), B.unsqueeze(-3)).to_dense()[..., self.index, :, :]

    def _closed_form(self, inputs: Tensor) -> Prior | None:
        terms = _stationary_terms(
            self.model.covar_module, self.index, tuple(range(inputs.shape[1]))
        )
        affine = _is_affine(getattr(self.model, "input_transform", None))
        summed = self.kernel if type(self.model.covar_module) is SumKernel else None
        if terms and affine and type(self.model.mean_module) in (ConstantMean, ZeroMean):
            return ClosedFormPrior(self.transform, self.mean(inputs[:1])[0], terms, summed)
        return None


def _is_affine(transform: Any) -> bool:
    if isinstance(transform, ChainedInputTransform):
        return all(_is_affine(step) for step in transform.values())
    return transform is None or is_affine(transform)


def _stationary_terms(
    kernel: Any, member: int, columns: tuple[int, ...]
) -> list[Stationary] | None:
    """The kernel as a sum of RBF and Matérn terms, or None if it is anything else."""
    forward = type(kernel).forward
    if kernel.active_dims is not None:
        columns = tuple(columns[i] for i in kernel.active_dims.tolist())
    scale = torch.ones((), dtype=torch.float64)
    # A ScaleKernel takes over its base kernel's active_dims, and calls that one's `forward`.
    while forward is ScaleKernel.forward:
        scale = scale * _pick(kernel.outputscale, 0, member)
        kernel = kernel.base_kernel
        forward = type(kernel).forward
    if forward is SumKernel.forward and len(columns) == kernel.cube.shape[1]:
        widths = kernel.cube[1] - kernel.cube[0]
        return [
            replace(
                t, variance=t.variance * scale, lengthscale=t.lengthscale * widths[[*t.columns]]
            )
            for t in kernel.summed.stationary(kernel.cube)
        ]
    if forward is AdditiveKernel.forward:
        parts = [_stationary_terms(part, member, columns) for part in kernel.kernels]
        if not all(parts):
            return None
        return [replace(t, variance=t.variance * scale) for part in parts for t in part or ()]
    if forward in (RBFKernel.forward, MaternKernel.forward):
        lengthscale = _pick(kernel.lengthscale, 2, member)[0].expand(len(columns))
        return [Stationary(scale, lengthscale, getattr(kernel, "nu", RBF), columns)]
    return None


def _categorical(kernel: Kernel, d: int) -> tuple[int, ...]:
    found: set[int] = set()
    for part in kernel.modules():
        if isinstance(part, CategoricalKernel):
            found.update(range(d) if part.active_dims is None else part.active_dims.tolist())
    return tuple(sorted(found))
