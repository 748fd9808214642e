"""Decides from held-out folds whether, and how, the neural ensemble joins the GP."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import ndtri

from botorch_galvanic.learning.surrogate.calibration import calibration
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.holdout import HeldOut, held_out_ensemble
from botorch_galvanic.learning.surrogate.scales import OutputScale
from botorch_galvanic.models.neural.fusion import fuse
from botorch_galvanic.progress import progress

# Factors on the ensemble's SD, which move the weights: at the ends, to one member alone.
GP_ALONE = 1e6
TILTS = (GP_ALONE, 4.0, 2.0, 1.0, 0.5, 0.25, 1e-6)
LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


@dataclass(frozen=True)
class Fusion:
    """The arguments of `FusedModel`, and the factor on its SD."""

    error_scales: tuple[float, float]
    correlation: float
    sd_scale: float = 1.0

    def combine(self, gp: HeldOut, ensemble: HeldOut) -> HeldOut:
        residuals = [torch.tensor(part.residual) for part in (gp, ensemble)]
        sds = [
            torch.tensor(part.sd) * self.error_scales[k] for k, part in enumerate((gp, ensemble))
        ]
        residual, sd, _ = fuse(residuals, sds, self.correlation)
        return HeldOut(residual.numpy(), sd.numpy() * self.sd_scale)


def held_out_networks(data: ScaledData, folds: np.ndarray, seed: int) -> HeldOut:
    """Every row, predicted by an ensemble that is trained without its fold."""
    residual, sd = np.empty((2, len(folds)))
    with progress("Validating the ensemble", len(folds)) as advance:
        for held in (folds == fold for fold in np.unique(folds)):
            part = held_out_ensemble(data, held, seed)
            residual[held], sd[held] = part.residual, part.sd
            advance(len(part.sd))
    return HeldOut(residual, sd)


def best_fusion(
    data: ScaledData, gp: HeldOut, ensemble: HeldOut, groups: np.ndarray, *, always: bool
) -> Fusion | None:
    """The blend with the least held-out loss; None if it does not beat the GP, unless `always`."""
    scales = [calibration(part, groups) for part in (gp, ensemble)]
    rho = np.clip(
        gp.z @ ensemble.z / (np.hypot.reduce(gp.z) * np.hypot.reduce(ensemble.z) or 1), 0, 0.9
    )
    options, loss = {}, {}
    for tilt in TILTS:
        fusion = Fusion((scales[0] / min(tilt, 1), scales[1] * max(tilt, 1)), float(rho))
        options[tilt] = replace(fusion, sd_scale=calibration(fusion.combine(gp, ensemble), groups))
        loss[tilt] = losses(data.y, data.latent, options[tilt].combine(gp, ensemble), data.output)
    best = min(TILTS, key=lambda tilt: loss[tilt].mean())
    if beats(loss[best], loss[GP_ALONE], margin=2):
        return options[best]
    return options[GP_ALONE] if always else None


def losses(y: np.ndarray, latent: np.ndarray, held: HeldOut, scale: OutputScale) -> np.ndarray:
    """Each row's quantile loss in the user's units: low for a close, honest prediction."""
    quantiles = (latent - held.residual)[:, None] + held.sd[:, None] * ndtri(LEVELS)
    misses = y[:, None] - np.sort(scale.inverse(quantiles), axis=1)
    return (misses * (LEVELS - (misses < 0))).mean(1) / (np.abs(y).max() or 1)


def beats(new: np.ndarray, old: np.ndarray, margin: float) -> bool:
    """Whether the losses `new` are lower than `old` by `margin` standard errors.

    Losses are compared by their ratio, so that neither one slip nor many tiny values can decide.
    """
    usual = max(*np.quantile([new, old], 0.8, axis=1), 1e-12)
    gain = np.log(old + usual) - np.log(new + usual)
    return bool(gain.mean() > margin * gain.std() / np.sqrt(len(gain)) + 1e-9)
