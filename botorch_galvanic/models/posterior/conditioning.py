"""An estimate and its data as a `Process`, without the cost of building a GPyTorch model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.models.covariance.errors import Noise
from botorch_galvanic.models.covariance.kernel import Summed
from botorch_galvanic.models.inference.average import Estimate
from botorch_galvanic.models.observations import Observations, rounded
from botorch_galvanic.models.posterior.priors import ClosedFormPrior, Prior, QuadraturePrior, Sites
from botorch_galvanic.models.posterior.process import Process
from botorch_galvanic.models.posterior.sharing import SharedError

Trend = Callable[[Tensor], Tensor]
"""A cheap model: `n x d` points -> `n` values on the scale of the outputs."""


@dataclass(frozen=True)
class PriorMean:
    """`level + slope * trend`, at `... x d` points of the unit cube."""

    bounds: Tensor
    trend: Trend | None
    slope: float
    level: float = 0.0

    def __call__(self, unit: Tensor) -> Tensor:
        if self.trend is None or self.slope == 0 or unit.numel() == 0:
            return torch.full_like(unit[..., 0], self.level)
        low, high = self.bounds.to(unit)
        points = torch.lerp(low, high, unit.reshape(-1, unit.shape[-1]))
        return self.level + self.slope * self.trend(points).view(unit.shape[:-1])


def conditioned(
    estimate: Estimate, data: Observations, bounds: Tensor, trend: Trend | None = None
) -> Process:
    """The process given `data`, whose unit cube is the `2 x d` `bounds`."""
    kernel, transform = Summed(estimate.covariance.of("function")), partial(_in_unit_cube, bounds)
    mean = PriorMean(bounds, trend, estimate.power / estimate.spread)
    prior: Prior = QuadraturePrior(transform, mean, kernel)
    if not estimate.power and (terms := kernel.stationary(bounds)):
        prior = ClosedFormPrior(transform, bounds.new_zeros(()), terms, kernel)
    shared, labels = shared_error(estimate, data, bounds)
    centred = rounded((data.y - estimate.mean - estimate.power * data.trend) / estimate.spread)
    process = Process.given(
        prior,
        Sites(bounds.new_tensor(data.X)[:, None], specimens=labels),
        bounds.new_tensor(centred),
        bounds.new_tensor(own_noise(estimate, data)),
        shared,
    )
    return replace(process, offset=estimate.mean, scale=estimate.spread, d=bounds.shape[1])


def own_noise(estimate: Estimate, data: Observations) -> np.ndarray:
    """The standardized variance of each row's own error, known or estimated."""
    terms = estimate.covariance.terms
    known, offsets = (data.standardized(v, estimate.spread) for v in (data.noise, data.offsets))
    noise = sum(term.variances(data) for term in terms if isinstance(term, Noise))
    floor = data.floor * (sum(term.FLOOR * term.share for term in terms) + offsets)
    return np.nan_to_num(known) + noise + floor


def shared_error(
    estimate: Estimate, data: Observations, like: Tensor
) -> tuple[SharedError, Tensor] | tuple[None, None]:
    """The error that groups share, and the label of each row's specimen."""
    terms = estimate.covariance.of("specimen")
    if not (terms or data.offsets.any()):
        return None, None
    _, first, labels = np.unique(data.groups, return_index=True, return_inverse=True)
    offsets = data.standardized(data.offsets[first], estimate.spread)
    shared = SharedError(
        Summed(terms),
        like.new_tensor(np.append(offsets, offsets.mean())),
        data.environment,
        like.new_tensor(data.X[first][:, data.environment]),
    )
    return shared, torch.as_tensor(labels, device=like.device)


def _in_unit_cube(bounds: Tensor, X: Tensor) -> Tensor:
    return (X - bounds[0]) / (bounds[1] - bounds[0])
