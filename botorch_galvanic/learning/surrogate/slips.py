"""Weighs three accounts of a row that stands out: honest scatter, a real peak, and a slip.

A narrow peak may have any height, so no size of residual alone can convict a row. A slip leaves a
mark: with its decimal point or its sign put right, the value is the one that the others predict.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import beta, ndtri

from botorch_galvanic.learning.surrogate.calibration import flattery
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.holdout import Precision

# The factors by which a result may slip, and how often each does in a thousand rows.
SLIPS = {10: 3.5, 0.1: 3.5, -1: 1, 100: 0.5, 0.01: 0.5, 1000: 0.5, 0.001: 0.5}
# The share of rows that lie on a peak or in a dip of their own, before a table shows its own.
PEAKS = 0.003
# Honest residuals have heavy tails, as a GP is too sure near a kink.
TAIL_FREEDOM = 6
FAR_LIKELIER = 10.0


@dataclass(frozen=True)
class Verdicts:
    """For some `rows`: the odds against honest scatter, and those of a slip against all else.

    A row is `large` if it is far enough off to matter, beside the spread of the outputs.
    """

    rows: np.ndarray
    gross: np.ndarray
    slipped: np.ndarray
    large: np.ndarray

    def standing_out(self, odds: float) -> frozenset[int]:
        return frozenset(self.rows[self.gross > odds].tolist())

    @property
    def doubtful(self) -> frozenset[int]:
        return frozenset(self.rows[(self.gross > 1) & self.large].tolist())

    @property
    def slips(self) -> frozenset[int]:
        return frozenset(self.rows[(self.gross > 1) & (self.slipped > FAR_LIKELIER)].tolist())


def verdicts(fit: Fit) -> Verdicts:
    """On the suspects of `fit`, and on those of its own rows that stand out."""
    found, usual = _standing_out(fit.precision)
    rows = np.append(fit.suspects, np.flatnonzero(fit.kept)[found])
    if not len(rows):
        return Verdicts(rows, rows, rows, rows)
    folds = np.arange(len(fit.kept))
    folds[rows] = rows[0]
    scatter, gross, peak, slip, large = _densities(fit, folds, usual)
    share = PEAKS
    for _ in range(5):
        # Where many rows are far off and bear no mark, one more is no surprise.
        peaks = share * peak / (scatter + slip + share * peak)
        share = max(PEAKS, peaks.mean())
    others = np.maximum(PEAKS, (peaks.sum() - peaks) / len(folds))
    against_scatter = (PEAKS + sum(SLIPS.values()) / 1000) * gross / scatter
    return Verdicts(
        rows, against_scatter[rows], (slip / (scatter + others * peak))[rows], large[rows]
    )


def _densities(fit: Fit, folds: np.ndarray, usual: float) -> tuple[np.ndarray, ...]:
    """Of each row's value, without its fold: as scatter, a gross residual, a peak and a slip.

    The last array says which residuals are large.
    """
    data, scale, y = fit.data, fit.data.output, fit.data.y
    held = fit.held_out(folds)
    centre = data.latent - held.residual
    sd = held.sd * max(usual, 1e-3) * flattery(fit.estimate, np.flatnonzero(fit.kept))

    def honest(values: np.ndarray) -> np.ndarray:
        holds = scale.holds(values)
        values = np.where(holds, values, scale.sign)
        return holds * _student((scale.forward(values) - centre) / sd) / (sd * scale.slope(values))

    slip = sum(rate * honest(y / factor) / abs(factor) for factor, rate in SLIPS.items()) / 1000
    spread = float(np.ptp(np.quantile(data.latent, [0.16, 0.84]))) / 2 or fit.estimate.spread
    expected = scale.unbounded.inverse(centre)
    reach = spread * scale.slope(expected) / 3
    # A feature is far off on the model's scale, or in its order of magnitude.
    gross = np.where(
        scale.holds(y),
        _far(held.residual, spread / 3) / scale.slope(scale.unbounded.inverse(data.latent)),
        _far(y - expected, reach),
    )
    sizes = np.maximum(np.abs([y, expected]), 1e-9 * reach)
    peak = (gross + _far(np.log(sizes[0] / sizes[1]), 1.0) / sizes[0]) / 2
    large = ~scale.holds(y) | (np.abs(held.residual) > spread / 3)
    return honest(y) + 1e-300, gross, peak, slip * ((y != 0) & ~data.is_confirmed), large


def _student(z: np.ndarray) -> np.ndarray:
    nu = TAIL_FREEDOM
    return (1 + z**2 / nu) ** (-(nu + 1) / 2) / (np.sqrt(nu) * beta(0.5, nu / 2))


def _far(residual: np.ndarray, typical: np.ndarray | float) -> np.ndarray:
    """A density that vanishes for small residuals, and has a Cauchy tail."""
    u2 = np.minimum(np.abs(residual) / typical, 1e30) ** 2
    return 8 / (3 * np.pi * typical) * (u2 / (1 + u2)) ** 2 / (1 + u2)


def _standing_out(precision: Precision) -> tuple[list[int], float]:
    """The rows whose residuals chance does not explain, and the usual size of the others'.

    A slip spoils the predictions of its neighbours too. So the worst row is taken out at each
    step, by a rank-one update of the precision matrix, before the next is judged.
    """
    alpha, diagonal, n = precision.alpha.copy(), precision.diagonal.copy(), len(precision.alpha)
    free = np.ones(n, dtype=bool)
    found: list[int] = []
    updates = np.zeros((0, n))
    while True:
        z = np.abs(alpha) / np.sqrt(diagonal)
        usual = float(np.quantile(np.delete(z, found), 0.8) / ndtri(0.9))
        worst = int(np.argmax(z * free))
        if len(found) >= min(n // 8, 40) or z[worst] * free[worst] <= -ndtri(0.05 / n) * usual:
            return found, usual
        column = precision.factor.T @ precision.factor[:, worst] - updates[:, worst] @ updates
        update = column / np.sqrt(diagonal[worst])
        alpha -= update * alpha[worst] / np.sqrt(diagonal[worst])
        diagonal = np.maximum(diagonal - update**2, 1e-12 * precision.diagonal)
        updates, free[worst] = np.vstack([updates, update]), False
        found.append(worst)
