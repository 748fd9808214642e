"""A GP on scaled data, with its calibration and any ensemble beside it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fusing import Fusion
from botorch_galvanic.learning.surrogate.holdout import HeldOut, Precision
from botorch_galvanic.learning.surrogate.measurements import Correction
from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.models import FittedGP, FusedModel, NeuralEnsemble
from botorch_galvanic.models.inference.average import Estimate
from botorch_galvanic.models.interop.gp import assembled
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.models.posterior.conditioning import Trend, conditioned
from botorch_galvanic.models.posterior.model import ProcessModel
from botorch_galvanic.models.posterior.process import Process


@dataclass(frozen=True)
class ExpectedError:
    """The mean absolute error of the predictions, against the function beneath the noise.

    Attributes:
        absolute: In the output's units.
        relative: As a share of the mean size of the predictions; 0.05 is 5%.

    Example:
        >>> from botorch_galvanic.learning import Surrogate
        >>> surrogate = Surrogate().fit([[x] for x in range(1, 9)], [x**2 for x in range(1, 9)])
        >>> surrogate.expected_error([[2.5], [6.5]]).relative < 0.05
        True
    """

    absolute: float
    relative: float


@dataclass
class Fit:
    """Everything is on the model's scales here. `sd_scale` calibrates the GP's SD.

    If the rows are the first ones of a `longer` fit, its factorizations serve.
    """

    data: ScaledData
    estimate: Estimate
    trend: TableTrend | None = None
    suspects: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))
    sd_scale: float = 1.0
    ensemble: NeuralEnsemble | None = None
    fusion: Fusion | None = None
    longer: "Fit | None" = None
    doubtful: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))

    @cached_property
    def kept(self) -> np.ndarray:
        """Whether the GP of the simulation is given each row. Suspects and measurements are not."""
        kept = ~self.data.measured
        kept[self.suspects] = False
        return kept

    @cached_property
    def groups(self) -> np.ndarray:
        """Equal for rows that are held out together: a given group, or else the same inputs."""
        groups, measured = self.data.groups, self.data.measured
        if groups is None:
            groups = np.unique(self.data.X, axis=0, return_inverse=True)[1].ravel()
        return np.where(measured, groups.max() + measured.cumsum(), groups)

    @cached_property
    def uncalibrated(self) -> Process:
        if self.longer is not None:
            return self.longer.uncalibrated.first(int(self.kept.sum()))
        return conditioned(self.estimate, self._observations, self._bounds, self._latent_trend)

    @cached_property
    def simulation(self) -> Process:
        """The calibrated GP of the rows that are no measurements."""
        return self.uncalibrated.calibrated(self.sd_scale)

    @cached_property
    def process(self) -> Process:
        """The GP of the real thing, which users and the planner share."""
        return self.measuring if self.data.measured.any() else self._correction.process(None)

    @cached_property
    def measuring(self) -> Process:
        """The same with a discrepancy, even before the first measurement shows one."""
        return self._correction.process(self.discrepancy)

    @cached_property
    def discrepancy(self) -> np.ndarray:
        """The variances of its parts."""
        return self._correction.variances()

    @cached_property
    def gp(self) -> FittedGP:
        X = torch.tensor(self.data.points[self.kept])
        return assembled(self.estimate, self._observations, X, self._bounds, self._latent_trend)

    @cached_property
    def model(self) -> Model:
        if self.data.measured.any():
            return ProcessModel([self.process])
        if self.ensemble is None or self.fusion is None:
            return self.gp
        return FusedModel(
            ProcessModel([self.uncalibrated]),
            self.ensemble,
            error_scales=[scale * self.fusion.sd_scale for scale in self.fusion.error_scales],
            correlation=self.fusion.correlation,
        )

    @cached_property
    def precision(self) -> Precision:
        if self.longer is not None:
            return self.longer.precision.first(self.uncalibrated)
        return Precision.of(self.uncalibrated)

    def held_out(self, folds: np.ndarray) -> HeldOut:
        """The uncalibrated GP on each row without its fold.

        Suspects are in no fold, and each measurement is one of its own.
        """
        residual, sd = np.empty((2, len(folds)))
        inside, measured = self.precision.held_out(folds[self.kept]), self.data.measured
        residual[self.kept], sd[self.kept] = inside.residual, inside.sd
        if (aside := ~(self.kept | measured)).any():
            process = self.uncalibrated
            runs = process.runs(torch.tensor(self.data.points[aside]))
            rows, estimate = self.data.observations()[aside], self.estimate
            correction = process.scale * (runs.whitened @ process.residual).numpy()
            residual[aside] = rows.y - estimate.mean - estimate.power * rows.trend - correction
            sd[aside] = process.scale * (process.variance(runs) + process.noise(runs)).sqrt()
        if measured.any():
            real = self._correction.held_out(self.process)
            residual[measured], sd[measured] = real.residual, real.sd / self.sd_scale
        return HeldOut(residual, sd)

    def mean(self, points: Tensor, *, real: bool = True) -> np.ndarray:
        if self.ensemble is not None:
            return self.moments(points)[0]
        return self._process(real).means(points).numpy()

    def moments(
        self, points: Tensor, *, noise: bool = True, real: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the calibrated SD at `m x d` points; with `noise`, that of a new result."""
        process = self._process(real)
        mean, bare = process.marginals(points)
        errors: Tensor | float
        if real and self.data.measured.any():
            errors = self._correction.noise(self.discrepancy, self.mean(points, real=False))
        else:
            shared = 0 if process.shared is None else process.shared.variance
            errors = (self.sd_scale * self.noise_sd) ** 2 + process.scale**2 * shared
        total = sd = (bare.square() + errors).sqrt()
        if self.fusion is not None and isinstance(self.model, FusedModel):
            other_mean, other_sd = self.model.members[1].marginals(points)
            mean, total, _ = self.model.fuse([mean, other_mean], [sd / self.sd_scale, other_sd])
        return mean.numpy(), (total if noise else total * bare / sd).numpy()

    @property
    def noise_sd(self) -> float:
        """That of a run's own error."""
        return self.uncalibrated.scale * float(self.uncalibrated.noise_level) ** 0.5  # type: ignore[arg-type]

    def error(self, points: Tensor) -> ExpectedError:
        """The error over `m x d` points that the calibrated SD implies."""
        mean, sd = self.moments(points, noise=False)
        absolute = float(self.data.output.sd(mean, sd).mean() * np.sqrt(2 / np.pi))
        size = float(np.abs(self.data.output.inverse(mean)).mean())
        return ExpectedError(absolute, absolute / size if size else np.inf)

    def error_weights(self, points: Tensor) -> Tensor:
        """The squared slope of the output's scale, up to a factor: on logs, the predicted y²."""
        scale = self.data.output.unbounded
        if scale.linear:
            return torch.ones_like(points[:, 0])
        slope = scale.slope(scale.inverse(self.process.means(points.detach()).numpy()))
        # Rounded, so that the units of the output cannot change a batch.
        return torch.tensor(slope / slope.max()).square().float().double()

    def given(self, rows: np.ndarray) -> "Fit":
        """The same GP and calibration, given only these positions of the rows."""
        suspects, doubtful = (
            np.flatnonzero(np.isin(rows, r)) for r in (self.suspects, self.doubtful)
        )
        longer = self if np.array_equal(rows, np.arange(len(rows))) else None
        data = self.data.rows(rows)
        part = replace(self, data=data, suspects=suspects, doubtful=doubtful, longer=longer)
        return replace(part, ensemble=None, fusion=None)

    def _process(self, real: bool) -> Process:
        return (
            self.process if real or not self.data.measured.any() else self._correction.process(None)
        )

    @property
    def _correction(self) -> Correction:
        trend = self.trend
        doubt = partial(trend.doubt, self.data) if trend and trend.has_doubt else None
        return Correction(self.simulation, self.data, doubt)

    @cached_property
    def _observations(self) -> Observations:
        return self.data.observations()[self.kept]

    @property
    def _bounds(self) -> Tensor:
        return torch.tensor(self.data.space.bounds)

    @property
    def _latent_trend(self) -> Trend | None:
        return None if self.trend is None else partial(self.trend.at_points, self.data)
