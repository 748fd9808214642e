"""A GP on scaled data, with its calibration and any ensemble beside it."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.learning.surrogate.calibration import calibration
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fusing import Fusion
from botorch_galvanic.learning.surrogate.holdout import HeldOut, Precision
from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.models import FittedGP, FusedModel, NeuralEnsemble
from botorch_galvanic.models.inference.estimate import Estimate
from botorch_galvanic.models.interop.gp import assembled
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.models.posterior.conditioning import Trend, conditioned
from botorch_galvanic.models.posterior.model import ProcessModel
from botorch_galvanic.models.posterior.process import Process

# What is known of the groups' errors beside their residuals, in groups: from the prior, from the
# prior where the residuals tell nothing, and from a stated size.
PRIOR_WORTH, PRIOR_ALONE, STATED_WORTH = 2, 4, 8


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

    @cached_property
    def kept(self) -> np.ndarray:
        """Whether the models are given each row. Suspects are not, nor zeros on a log scale."""
        kept = self.data.output.holds(self.data.y)
        kept[self.suspects] = False
        return kept

    @cached_property
    def groups(self) -> np.ndarray:
        """Equal for rows that are held out together: a given group, or else the same inputs."""
        if self.data.groups is not None:
            return self.data.groups
        return np.unique(self.data.X, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def uncalibrated(self) -> Process:
        if self.longer is not None:
            return self.longer.uncalibrated.first(int(self.kept.sum()))
        return conditioned(self.estimate, self._observations, self._bounds, self._latent_trend)

    @property
    def process(self) -> Process:
        """The calibrated GP, which users and the planner share."""
        return self.uncalibrated.calibrated(self.sd_scale)

    @cached_property
    def gp(self) -> FittedGP:
        X = torch.tensor(self.data.points[self.kept])
        return assembled(self.estimate, self._observations, X, self._bounds, self._latent_trend)

    @cached_property
    def model(self) -> Model:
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
        """The uncalibrated GP on each row without its fold. Rows that are not kept are in none."""
        residual, sd = np.empty((2, len(folds)))
        inside = self.precision.held_out(folds[self.kept])
        residual[self.kept], sd[self.kept] = inside.residual, inside.sd
        if not self.kept.all():
            process = self.uncalibrated
            runs = process.runs(torch.tensor(self.data.points[~self.kept]))
            rows, estimate = self.data.observations()[~self.kept], self.estimate
            correction = process.scale * (runs.whitened @ process.residual).numpy()
            residual[~self.kept] = rows.y - estimate.mean - estimate.power * rows.trend - correction
            sd[~self.kept] = process.scale * (process.variance(runs) + process.noise(runs)).sqrt()
        return HeldOut(residual, sd)

    def calibrate(self) -> None:
        """Set `sd_scale` by leaving out each group."""
        groups, estimate = self.groups[self.kept], self.estimate
        credit = STATED_WORTH * float(self._observations.offsets.any())
        if estimate.covariance.term("offset"):
            # Hyperparameters of the environment use up groups, down to what the prior alone tells.
            others = len(np.unique(groups)) - 1
            worth = max(PRIOR_WORTH - estimate.group_freedom, PRIOR_ALONE - others)
            # Two or three groups cannot check the prior, so it counts for less.
            credit += min(worth, max(others - 1, 1))
        held = self.precision.held_out(groups)
        self.sd_scale = calibration(held, groups, estimate.freedom, credit)

    def mean(self, points: Tensor) -> np.ndarray:
        if self.ensemble is not None:
            return self.moments(points)[0]
        return self.uncalibrated.means(points).numpy()

    def moments(self, points: Tensor, *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the calibrated SD at `m x d` points; with `noise`, that of a new run."""
        process = self.uncalibrated
        shared = 0 if process.shared is None else process.shared.variance
        error_sd = (self.noise_sd**2 + process.scale**2 * shared) ** 0.5
        mean, bare = process.marginals(points)
        sd = (bare.square() + error_sd**2).sqrt()
        total = sd * self.sd_scale
        if self.fusion is not None and isinstance(self.model, FusedModel):
            other_mean, other_sd = self.model.members[1].marginals(points)
            mean, total, _ = self.model.fuse([mean, other_mean], [sd, other_sd])
        least = 0.0 if self.trend is None else self.trend.doubt(self.data, points)
        return mean.numpy(), np.maximum((total if noise else total * bare / sd).numpy(), least)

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
        scale = self.data.output
        if scale.linear:
            return torch.ones_like(points[:, 0])
        slope = scale.slope(scale.inverse(self.uncalibrated.means(points.detach()).numpy()))
        # Rounded, so that the units of the output cannot change a batch.
        return torch.tensor(slope / slope.max()).square().float().double()

    def given(self, rows: np.ndarray) -> "Fit":
        """The same GP and calibration, given only these positions of the rows."""
        suspects = np.flatnonzero(np.isin(rows, self.suspects))
        longer = self if np.array_equal(rows, np.arange(len(rows))) else None
        data = self.data.rows(rows)
        return Fit(data, self.estimate, self.trend, suspects, self.sd_scale, longer=longer)

    @cached_property
    def _observations(self) -> Observations:
        return self.data.observations()[self.kept]

    @property
    def _bounds(self) -> Tensor:
        return torch.tensor(self.data.space.bounds)

    @property
    def _latent_trend(self) -> Trend | None:
        return None if self.trend is None else partial(self.trend.at_points, self.data)
