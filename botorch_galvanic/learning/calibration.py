"""Turns held-out residuals into honest intervals and fusion weights."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtri, stdtrit
from torch import Tensor

from botorch_galvanic.learning.holdout import HeldOut, held_out_ensemble, held_out_gp, random_folds
from botorch_galvanic.learning.selection import ScaledData
from botorch_galvanic.models.fusion import fuse
from botorch_galvanic.models.process import Process
from botorch_galvanic.progress import progress

FOLDS = 5
# Short of this many rows, or where the GP's held-out error is below this share of the output's
# SD, small ReLU networks seldom help, so the default does not train them.
LEAST_ROWS = 60
NETWORKS_REACH = 0.05


def error_scale(held: HeldOut, groups: np.ndarray) -> float:
    """The factor on the SD with which 95% intervals would have covered the held-out rows.

    It is a conformal quantile. That is unsteady with few rows, so the root mean square bounds it
    from below; and with under 40 groups, so does 1.
    """
    z = (held.residual / held.sd).abs().sort().values.numpy()
    rank = min(len(z), int(np.ceil(0.95 * (len(z) + 1))))
    least = 1.0 if groups.max() < 39 else 0.01
    return float(max(z[rank - 1] / ndtri(0.975), np.sqrt(np.mean(z**2)), least))


def optimism(freedom: float, n: int) -> float:
    """How much larger errors are on new rows than on held-out ones, which set the hyperparameters.

    It has the form of Akaike's final prediction error, (n + p) / (n - p). Student's t adds the
    doubt about the scale itself, which counts with a handful of rows.
    """
    freedom = min(freedom, n / 2)
    return (n + freedom) / (n - freedom) * student_factor(n)


def student_factor(n: int) -> float:
    """How much wider a 95% interval is when its scale is estimated from `n` values."""
    return float(stdtrit(max(n - 1, 1), 0.975) / ndtri(0.975))


@dataclass(frozen=True)
class Fusion:
    """The arguments of `FusedModel`, and the factor on its SD."""

    error_scales: tuple[float, float]
    correlation: float
    sd_scale: float = 1.0

    def combine(self, gp: HeldOut, ensemble: HeldOut) -> HeldOut:
        sds = [
            part.sd * scale for part, scale in zip((gp, ensemble), self.error_scales, strict=True)
        ]
        residual, sd, _ = fuse([gp.residual, ensemble.residual], sds, self.correlation)
        return HeldOut(residual, sd * self.sd_scale)


def held_out_networks(data: ScaledData, folds: np.ndarray, seed: int) -> HeldOut:
    """Every row, predicted by an ensemble that is trained without its fold."""
    X, Y, bounds, _ = data.tensors()
    residual, sd = torch.empty_like(Y[:, 0]), torch.empty_like(Y[:, 0])
    with progress("Validating the ensemble", len(folds)) as advance:
        for fold in np.unique(folds):
            held = torch.from_numpy(folds == fold)
            part = held_out_ensemble(X, Y, bounds, held, seed)
            residual[held], sd[held] = part.residual, part.sd
            advance(len(part.sd))
    return HeldOut(residual, sd)


def calibrate_fusion(
    data: ScaledData, process: Process, groups: np.ndarray, seed: int, *, always: bool
) -> Fusion | None:
    """How to fuse the GP with the ensemble; None if that would not help, unless `always`."""
    folds = random_folds(groups, FOLDS, seed)
    if folds.max() == 0:
        return None
    gp = held_out_gp(process, folds)
    slope = torch.tensor(data.output.slope(data.y))
    if not always and not _promising(data, gp, slope, folds, seed):
        return None
    ensemble = held_out_networks(data, folds, seed)
    scales = error_scale(gp, groups), error_scale(ensemble, groups)
    z = torch.stack([part.residual / part.sd for part in (gp, ensemble)])
    rho = float(torch.cosine_similarity(z[0], z[1], dim=0).clamp(0, 0.9))

    def errors(tilt: float) -> Tensor:
        fusion = Fusion((scales[0], scales[1] * tilt), rho)
        return (slope * fusion.combine(gp, ensemble).residual).abs()

    # Tilting the ensemble's scale moves the weights, at the extremes to one member alone. The
    # better member stands unless a blend beats it by more than chance.
    alone = min((1e6, 1e-6), key=lambda tilt: float(errors(tilt).mean())) if always else 1e6
    blend = min((1.0, 2.0, 0.5, 4.0, 0.25), key=lambda tilt: float(errors(tilt).mean()))
    gain = errors(alone) - errors(blend)
    helps = gain.mean() > 2 * gain.std() / len(gain) ** 0.5
    helps &= errors(blend).square().mean() < errors(alone).square().mean()
    if not (helps or always):
        return None
    tilt = blend if helps else alone
    chosen = (scales[0] / min(tilt, 1), scales[1] * max(tilt, 1))
    return Fusion(chosen, rho, error_scale(Fusion(chosen, rho).combine(gp, ensemble), groups))


def _promising(data: ScaledData, gp: HeldOut, slope: Tensor, folds: np.ndarray, seed: int) -> bool:
    """A cheap look, at no more than one fold, before all are trained."""
    X, Y, bounds, _ = data.tensors()
    if len(Y) < LEAST_ROWS or gp.residual.std() <= NETWORKS_REACH * Y.std():
        return False
    held = torch.from_numpy(folds == 0)
    ensemble = held_out_ensemble(X, Y, bounds, held, seed)
    first, second = ((slope[held] * r).abs().mean() for r in (gp.residual[held], ensemble.residual))
    return bool(second < 1.1 * first)
