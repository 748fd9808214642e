"""What held-out residuals decide: the width of intervals, and which of two models is better."""

import numpy as np
from scipy.special import ndtri, stdtrit

from botorch_galvanic.learning.surrogate.holdout import HeldOut
from botorch_galvanic.learning.surrogate.scales import OutputScale

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# The held-out rows may show the model's SD to be too wide only once they far outnumber this.
TRUST = 50


def calibration(held: HeldOut, groups: np.ndarray, freedom: float = 0, credit: float = 0) -> float:
    """The factor on the SD with which 95% intervals should cover new groups.

    It is a prediction interval from the held-out groups: their conformal quantile, with allowance
    for how few they are and for the `freedom` that the hyperparameters had to fit these rows.
    `credit` is what else is known about the groups' errors, as a number of further groups.
    """
    n, count = len(groups), len(np.unique(groups))
    used = min(freedom / n, 0.5)
    seen = np.sort(np.abs(held.z))[min(n, int(np.ceil(0.95 * (n + 1)))) - 1] / ndtri(0.975)
    factor = max(seen * (1 + used) / (1 - used), np.sqrt(TRUST / (TRUST + count)))
    spare = max(min(count - 1 + credit, n - 1 - freedom), 1)
    return float(factor * stdtrit(spare, 0.975) / ndtri(0.975))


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
