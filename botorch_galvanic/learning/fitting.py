"""A GP on scaled data, with its calibration and any ensemble beside it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.learning.calibration import Fusion, calibrate_fusion, error_scale, optimism
from botorch_galvanic.learning.environments import EnvironmentDoubt, environment_doubt
from botorch_galvanic.learning.holdout import held_out_gp
from botorch_galvanic.learning.selection import ScaledData
from botorch_galvanic.models import FittedGP, FusedModel, NeuralEnsemble, fit_gp
from botorch_galvanic.models.hyperparameters import Hyperparameters
from botorch_galvanic.models.process import Process
from botorch_galvanic.models.reading import read_processes

KERNELS = {"default": "oblique", "paper": "rbf"}
METHODS = tuple(KERNELS)


@dataclass
class Fit:
    """Everything is on the model's scales here. `sd_scale` calibrates the GP's SD."""

    data: ScaledData
    groups: np.ndarray
    gp: FittedGP
    sd_scale: float = 1.0
    ensemble: NeuralEnsemble | None = None
    fusion: Fusion | None = None

    @cached_property
    def process(self) -> Process:
        return read_processes(self.gp)[0]

    @cached_property
    def model(self) -> Model:
        if self.ensemble is None or self.fusion is None:
            return self.gp
        scales = [scale * self.fusion.sd_scale for scale in self.fusion.error_scales]
        return FusedModel(
            self.gp, self.ensemble, error_scales=scales, correlation=self.fusion.correlation
        )

    @cached_property
    def _doubt(self) -> EnvironmentDoubt | None:
        X, _, bounds, _ = self.data.tensors()
        return environment_doubt(self.process, X, bounds, self.groups)

    def calibrated(self) -> "Fit":
        """This fit, with `sd_scale` from leaving out each group."""
        if self.groups.max() > 0:
            self.sd_scale = error_scale(held_out_gp(self.process, self.groups), self.groups)
        return self

    def expected_error(self, points: Tensor) -> float:
        """The mean absolute error over `points` that the calibrated SD implies, in y's units."""
        return float(self.data.output.sd(*self.moments(points)).mean() * np.sqrt(2 / np.pi))

    def mean(self, points: Tensor) -> np.ndarray:
        if self.ensemble is not None:
            return self.moments(points)[0]
        return self.process.means(points).numpy()

    def moments(self, points: Tensor, *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the calibrated SD at `m x d` points."""
        process, widening = self.process, optimism(self.gp.freedom, len(self.data.y))
        doubt = self._doubt
        noise_sd = (process.scale**2 * self.gp.likelihood.noise.detach().mean()).sqrt()

        def block(X: Tensor) -> Tensor:
            mean, bare = process.marginals(X)
            sd = torch.hypot(bare, noise_sd)
            if isinstance(self.model, FusedModel):
                other_mean, other_sd = self.model.members[1].marginals(X)
                mean, total, _ = self.model.fuse([mean, other_mean], [sd, other_sd])
            else:
                total = sd * self.sd_scale
            total = widening * (total if noise else total * bare / sd)
            return torch.cat([mean, total if doubt is None else total.maximum(doubt.sd(X))], 1)

        mean, sd = process.in_blocks(block, points[:, None]).numpy().T
        return mean, sd

    def error_weights(self, points: Tensor) -> Tensor:
        """The predicted y² on a log scale, up to a factor, and 1 on a linear one."""
        if not self.data.output.log:
            return torch.ones_like(points[:, 0])
        latent = self.process.means(points)
        # Rounded, so that the units of the output cannot change a batch.
        return (2 * (latent - latent.max())).exp().float().double()


def fit_gp_only(
    data: ScaledData, method: str, start: Hyperparameters | None = None, max_steps: int = 30
) -> Fit:
    """The method's GP, not yet calibrated."""
    gp = fit_gp(*data.tensors(), kernel=KERNELS[method], start=start, max_steps=max_steps)
    return Fit(data, np.arange(len(data.y)), gp)


def fit_models(data: ScaledData, groups: np.ndarray, method: str, seed: int) -> Fit:
    """The method's GP and, where it takes one, its ensemble, calibrated on held-out groups."""
    fit = replace(fit_gp_only(data, method), groups=groups).calibrated()
    fit.fusion = calibrate_fusion(data, fit.process, groups, seed, always=method == "paper")
    if fit.fusion is not None:
        fit.ensemble = NeuralEnsemble(*data.tensors()[:3], seed=seed)
    return fit
