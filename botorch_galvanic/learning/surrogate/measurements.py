"""Measurements of the real thing, which correct a fit to simulations (Kennedy and O'Hagan).

The discrepancy has a level, a slope in each input, a smooth part, and a share of the simulation's
own variation. A few measurements cannot settle their sizes, so the covariance is the average over
draws of those sizes, weighted by the likelihood.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.holdout import HeldOut, Precision
from botorch_galvanic.models.covariance.kernel import Summed
from botorch_galvanic.models.covariance.planes import Level, Slopes
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.posterior.discrepancy import Discrepancy
from botorch_galvanic.models.posterior.process import Process

# The typical SD of each part, as a share of the output. A slope is over an input's whole range.
LEVEL, SLOPE, SMOOTH, NOISE = 0.4, 0.2, 0.04, 0.06
# The same, as a share of the simulation's variation: a gain on that, and an offset.
GAIN, OFFSET = 0.06, 0.3
DRAWS, MOST_WEIGHED = 2048, 48


@dataclass(frozen=True)
class Correction:
    """The discrepancy of a calibrated `simulation`, on the scales of `data`.

    Attributes:
        doubt: Gives, at `m x d` points, the `m x k` SDs of errors that all simulations share.
    """

    simulation: Process
    data: ScaledData
    doubt: Callable[[Tensor], np.ndarray] | None

    def process(self, variances: np.ndarray | None) -> Process:
        """That of the real thing. Without `variances`, only the doubt lies between the two."""
        if variances is None:
            only = Discrepancy(self._doubts, (self._smooth(1.0),))
            return self.simulation.beside(only) if self.doubt else self.simulation
        process = self.simulation.beside(self._discrepancy(variances))
        if not self.data.measured.any():
            return process
        view = process.measurements(self._points)
        known, surprises = self._errors()
        noise = torch.where(known.isnan(), process.noise(view), known)
        noise = noise + 1e-10 * view.prior_variance
        corner = torch.linalg.cholesky(process.covariance(view, view) + noise.diag())
        return process.extended(view, corner, surprises)

    def variances(self) -> np.ndarray:
        """Of the level, each slope, the smooth part, the gain, the offset and the noise."""
        draws = self._draws()
        if not self.data.measured.any():
            return draws.mean(0).numpy()
        rows = torch.randperm(len(self._points), generator=torch.Generator().manual_seed(0))
        rows = rows[:MOST_WEIGHED]
        known, surprises = (values[rows] for values in self._errors())
        base = self.process(None)
        view = base.at(self._points[rows])
        fixed = base.covariance(view, view) + known.nan_to_num().diag()
        unit = view.sites.points[:, 0]
        size, gain, offset, *_ = self._amplitudes(unit).T
        shapes = [part(unit, unit) for part in self._shapes()]
        parts = [size[:, None] * size * shape for shape in shapes]
        parts += [gain.outer(gain), offset.outer(offset), (size.square() * known.isnan()).diag()]
        total = fixed + torch.tensordot(draws, torch.stack(parts), 1)
        total.diagonal(0, 1, 2).mul_(1 + 1e-10)
        normal = torch.distributions.MultivariateNormal(0 * surprises, total, validate_args=False)
        return (normal.log_prob(surprises).softmax(0) @ draws).numpy()

    def noise(self, variances: np.ndarray, latent: np.ndarray) -> Tensor:
        """The variance of a new measurement's own error, where the simulation gives `latent`."""
        return torch.tensor(variances[-1] * self._size(latent) ** 2)

    def held_out(self, process: Process) -> HeldOut:
        """Each measurement that `process` was given, predicted from all other rows."""
        m = len(self._points)
        corner = replace(process, root=process.root[-m:, -m:], residual=process.residual[-m:])
        return Precision.of(corner).held_out(np.arange(m))

    @property
    def _points(self) -> Tensor:
        return torch.tensor(self.data.points[self.data.measured])

    def _errors(self) -> tuple[Tensor, Tensor]:
        """Each measurement's known variance or NaN, and how far it lies above the simulation."""
        rows, scale = self.data.rows(self.data.measured), self.simulation.scale
        sd = np.nan if rows.y_sd is None else rows.y_sd
        surprises = torch.tensor(rows.latent) - self.simulation.means(self._points)
        return torch.tensor(sd / rows.output.slope(rows.y) / scale).square(), surprises / scale

    def _draws(self) -> Tensor:
        """Prior draws of the variances. Most parts are slight in most draws, and a few are not."""
        simulated, generator = self.data.rows(~self.data.measured), np.random.default_rng(0)
        # An output that hardly varies, such as 1000 ± 1, has no slope of a fifth of its size.
        shares = simulated.latent.std() / self._size(simulated.latent).mean()
        varying = min(shares, 1.0) or 1.0
        sds = varying * np.array([*[SLOPE] * len(self.data.space.inputs), SMOOTH])
        draws = np.square([LEVEL, *sds, GAIN, OFFSET]) * generator.chisquare(
            1, (DRAWS, len(sds) + 3)
        )
        draws *= 4 / generator.chisquare(4, (DRAWS, 1))
        noise = (varying * NOISE * generator.lognormal(0, 0.7, DRAWS)) ** 2
        return torch.tensor(np.column_stack([draws, noise]))

    def _shapes(self) -> list[Summed]:
        slopes = (Slopes.at((columns,), log_share=0.0) for columns in self.data.inputs)
        return [*(Summed([term]) for term in (Level({}), *slopes)), self._smooth(0.3)]

    def _smooth(self, length: float) -> Summed:
        inputs = self.data.inputs
        lengths = np.full(len(inputs), math.log(length * len(inputs) ** 0.5))
        return Summed([Radial.at(inputs, log_lengths=lengths)])

    def _discrepancy(self, variances: np.ndarray) -> Discrepancy:
        *sizes, gain, offset, noise = variances.tolist()
        terms = [part.terms[0].scaled(v) for part, v in zip(self._shapes(), sizes, strict=True)]
        levels = (Summed([Level({}).scaled(variance)]) for variance in (gain, offset))
        parts = Summed(terms), *levels, self._smooth(1.0)
        return Discrepancy(self._amplitudes, parts, noise)

    def _amplitudes(self, unit: Tensor) -> Tensor:
        """The output's own size, the simulation's variation and its SD, and the doubts."""
        latent = self.simulation.means(self._from_unit(unit)).numpy()
        simulated = self.data.latent[~self.data.measured]
        # On logs an offset is the level over again.
        offset = np.full_like(latent, 0 if self.data.output.log else simulated.std())
        sizes = self._size(latent), latent - simulated.mean(), offset
        own = torch.tensor(np.column_stack(sizes)) / self.simulation.scale
        return torch.cat([own, self._doubts(unit)], 1)

    def _doubts(self, unit: Tensor) -> Tensor:
        sd = self.doubt(self._from_unit(unit)) if self.doubt else np.zeros((len(unit), 1))
        return torch.tensor(sd) / self.simulation.scale

    def _size(self, latent: np.ndarray) -> np.ndarray:
        """A change of the output by its own size, on the model's scale. It never quite vanishes."""
        scale = self.data.output.unbounded
        if scale.log:
            return np.ones_like(latent)
        y = scale.inverse(latent)
        return np.hypot(y, 0.3 * (np.abs(self.data.y).mean() or 1)) / scale.slope(y)

    def _from_unit(self, unit: Tensor) -> Tensor:
        low, high = torch.tensor(self.data.space.bounds)
        return torch.lerp(low, high, unit)
