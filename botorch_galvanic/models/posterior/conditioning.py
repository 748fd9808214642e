"""An estimate and its data as a `Process`, without the cost of building a GPyTorch model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.models.covariance.kernel import ObliqueKernel
from botorch_galvanic.models.covariance.stationary import Stationary
from botorch_galvanic.models.covariance.terms import Radial
from botorch_galvanic.models.inference.estimate import Estimate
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
    terms, d = estimate.covariance.kernel, bounds.shape[1]
    transform, zero = partial(_in_unit_cube, bounds), bounds.new_zeros(())
    prior: Prior
    if is_plain(estimate) and not estimate.power:
        prior = ClosedFormPrior(transform, zero, [stationary(terms[0], bounds)])
    else:
        kernel = ObliqueKernel(terms, d, estimate.level_variance, estimate.covariance.slopes).to(
            bounds
        )
        mean = PriorMean(bounds, trend, estimate.power / estimate.spread)
        prior = QuadraturePrior(transform, mean, kernel.forward)
    shared, labels = shared_error(estimate, data, bounds)
    centred = rounded((data.y - estimate.mean - estimate.power * data.trend) / estimate.spread)
    process = Process.given(
        prior,
        Sites(bounds.new_tensor(data.X)[:, None], specimens=labels),
        bounds.new_tensor(centred),
        bounds.new_tensor(own_noise(estimate, data)),
        shared,
    )
    return replace(process, offset=estimate.mean, scale=estimate.spread, d=d)


def is_plain(estimate: Estimate) -> bool:
    """Whether the kernel is a stock one: RBF or Matérn, with a length scale for each input."""
    covariance = estimate.covariance
    return len(covariance.kernel) == 1 and not (covariance.slopes or estimate.level_variance)


def stationary(term: Radial, like: Tensor) -> Stationary:
    """A term without shears or bends, for the closed forms."""
    lengths = like.new_tensor(np.exp(term.parameters["log_lengths"]))
    return Stationary(like.new_tensor(term.share), lengths, term.nu, tuple(term.inputs))


def own_noise(estimate: Estimate, data: Observations) -> np.ndarray:
    """The standardized variance of each row's own error, known or estimated."""
    covariance = estimate.covariance
    known, offsets = (data.standardized(v, estimate.spread) for v in (data.noise, data.offsets))
    noise = np.nan_to_num(known, nan=covariance.noise.share if covariance.noise else 0.0)
    return noise + data.floor * (sum(term.floor_share for term in covariance.terms) + offsets)


def shared_error(
    estimate: Estimate, data: Observations, like: Tensor
) -> tuple[SharedError, Tensor] | tuple[None, None]:
    """The error that groups share, and the label of each row's specimen."""
    term, tilt, offset = map(estimate.covariance.term, ("specimen", "tilt", "offset"))
    if offset is None and not data.offsets.any():
        return None, None
    none = Radial({"log_lengths": np.zeros(0), "log_share": np.array([-np.inf])})
    _, first, labels = np.unique(data.groups, return_index=True, return_inverse=True)
    offsets = data.standardized(data.offsets[first], estimate.spread)
    shared = SharedError(
        stationary(term or none, like),
        like.new_tensor((offset.share if offset else 0.0) + np.append(offsets, offsets.mean())),
        tilt.share if tilt else 0.0,
        data.environment,
        like.new_tensor(data.X[first][:, data.environment]),
    )
    return shared, torch.as_tensor(labels, device=like.device)


def _in_unit_cube(bounds: Tensor, X: Tensor) -> Tensor:
    return (X - bounds[0]) / (bounds[1] - bounds[0])
