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
    """For some `rows`: the odds against honest scatter, and those of a slip against all else."""

    rows: np.ndarray
    gross: np.ndarray
    slipped: np.ndarray

    @property
    def doubtful(self) -> np.ndarray:
        return self.rows[self.gross > 1]

    def slips(self, odds: float) -> set[int]:
        return set(self.rows[(self.slipped > odds) & (self.gross > min(odds, 1))].tolist())


def verdicts(fit: Fit) -> Verdicts:
    """On the suspects of `fit`, and on those of its own rows that stand out."""
    data, scale, kept = fit.data, fit.data.output, np.flatnonzero(fit.kept)
    free = np.ones(len(data.y), dtype=bool) if data.confirmed is None else ~data.confirmed
    found, usual = _standing_out(fit.precision, free[kept])
    rows = np.append(fit.suspects, kept[found])
    if not len(rows):
        return Verdicts(rows, rows, rows)
    folds = np.arange(len(data.y))
    folds[rows] = rows[0]
    held = fit.held_out(folds)
    centre, y = data.latent - held.residual, data.y
    sd = held.sd * max(usual, 1e-3) * flattery(fit.estimate, np.arange(len(kept)))

    def honest(values: np.ndarray) -> np.ndarray:
        """The density of each row's value, in the user's units."""
        holds = scale.holds(values)
        values = np.where(holds, values, scale.sign)
        z = (scale.forward(values) - centre) / sd
        return holds * _student(z) / (sd * scale.slope(values))

    expected, scatter = scale.unbounded.inverse(centre), honest(y) + 1e-300
    slip = sum(rate * honest(y / f) / abs(f) for f, rate in SLIPS.items()) / 1000 * (y != 0)
    spread = float(np.ptp(np.quantile(data.latent, [0.16, 0.84]))) / 2 or fit.estimate.spread
    reach = spread * scale.slope(expected)
    # A feature is gross in the output's units, or in its order of magnitude.
    gross = _far(y - expected, reach / 3)
    sizes = np.maximum(np.abs([y, expected]), 1e-9 * reach)
    peak = (gross + _far(np.log(sizes[0] / sizes[1]), 1.0) / sizes[0]) / 2
    share = PEAKS
    for _ in range(5):
        # Where many rows are far off and bear no mark, one more is no surprise.
        peaks = share * peak / (scatter + slip + share * peak)
        share = max(PEAKS, peaks.mean())
    others = np.maximum(PEAKS, (peaks.sum() - peaks) / len(y))
    odds = (PEAKS + sum(SLIPS.values()) / 1000) * gross / scatter, slip / (scatter + others * peak)
    return Verdicts(rows, *(values[rows] for values in odds))


def _student(z: np.ndarray) -> np.ndarray:
    nu = TAIL_FREEDOM
    return (1 + z**2 / nu) ** (-(nu + 1) / 2) / (np.sqrt(nu) * beta(0.5, nu / 2))


def _far(residual: np.ndarray, typical: np.ndarray | float) -> np.ndarray:
    """A density that vanishes for small residuals, and has a Cauchy tail."""
    u2 = np.minimum(np.abs(residual) / typical, 1e30) ** 2
    return 8 / (3 * np.pi * typical) * (u2 / (1 + u2)) ** 2 / (1 + u2)


def _standing_out(precision: Precision, free: np.ndarray) -> tuple[list[int], float]:
    """Those `free` rows whose residuals chance does not explain, and the usual size of the others'.

    A slip spoils the predictions of its neighbours too. So the worst row is taken out at each
    step, by a rank-one update of the precision matrix, before the next is judged.
    """
    alpha, diagonal, n = precision.alpha.copy(), precision.diagonal.copy(), len(free)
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
