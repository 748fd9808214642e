"""Finds results that were mistyped or mismeasured, and tells them from real kinks and peaks."""

import numpy as np
import torch
from scipy import stats
from scipy.special import ndtri

from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.holdout import HeldOut

# The odds that any one row is a slip, before its value is seen.
PRIOR_ODDS = 0.02
# Honest residuals have heavy tails, as a GP is too sure near a kink.
TAIL_FREEDOM = 6
# A slip is gross: seldom less than this share of the outputs' spread, or on logs, of the value.
TYPICAL = 0.4
NEIGHBOURS = 5
# As a share of the domain.
NUDGE = 0.03
LEAST_ROWS = 10
MOST_AT_ONCE = 40


def doubtful(fit: Fit) -> list[int]:
    """Rows that stand out enough to be worth a fit without them.

    A slip spoils the predictions of its neighbours too. So the worst row is taken out at each
    step, by a rank-one update of the precision matrix, before the next is judged.
    """
    precision, rows = fit.precision, np.flatnonzero(fit.kept)
    alpha, diagonal, n = precision.alpha.copy(), precision.diagonal.copy(), len(rows)
    free = np.ones(n, dtype=bool) if fit.data.confirmed is None else ~fit.data.confirmed[rows]
    found: list[int] = []
    least = TYPICAL * _unit(fit) / 2
    updates = np.zeros((0, n))
    while n >= LEAST_ROWS and len(found) < min(max(2, n // 10), MOST_AT_ONCE):
        z = np.abs(alpha) / np.sqrt(diagonal)
        gross = precision.scale * z / np.sqrt(diagonal) > least
        worst = int(np.argmax(z * (free & gross)))
        usual = np.sort(z)[int(0.8 * n)] / ndtri(0.9)
        if not (free & gross)[worst] or z[worst] <= (np.sqrt(2 * np.log(n)) + 0.5) * usual:
            break
        column = precision.factor.T @ precision.factor[:, worst] - updates[:, worst] @ updates
        update = column / np.sqrt(diagonal[worst])
        alpha -= update * alpha[worst] / np.sqrt(diagonal[worst])
        diagonal = np.maximum(diagonal - update**2, 1e-12 * precision.diagonal)
        updates, free[worst] = np.vstack([updates, update]), False
        found.append(int(rows[worst]))
    return found


def slips(fit: Fit) -> np.ndarray:
    """Those of the rows left out of `fit` that are more likely slips than honest residuals."""
    data = fit.data
    unsure = ~fit.kept if data.confirmed is None else ~(fit.kept | data.confirmed)
    rows = np.flatnonzero(unsure).tolist()
    held, typical = fit.held_out(np.arange(len(data.y))), TYPICAL * _unit(fit)
    places = data.observations().X @ fit.estimate.best.kernel[0].projection
    gross = {row: _gross_density(held.residual[row], typical) for row in rows}
    decimal = {row: _decimal_density(data, held, row) for row in rows}
    # A row that is left out may be part of a real feature, unless it is a plain decimal slip.
    witnesses = fit.kept.copy()
    witnesses[[row for row in rows if decimal[row] < gross[row]]] = True
    # The fewer the rows, the more the hyperparameters flatter them.
    doubt = 1 + 2 * fit.estimate.freedom / fit.kept.sum()
    found = []
    for row in rows:
        order = np.argsort(np.square(places - places[row]).sum(1))
        order = order[witnesses[order] & (order != row)]
        # Such a row counts only if it is among the very nearest, and strays to the same side.
        counts = fit.kept[order]
        counts[:2] |= held.z[order[:2]] * held.z[row] > 0
        unexplained = HeldOut(_beyond_a_nudge(fit, row, held.residual[row]), held.sd[row] * doubt)
        honest = _honest_density(unexplained, held.z[order[counts][:NEIGHBOURS]], held[fit.kept])
        if PRIOR_ODDS * (gross[row] + decimal[row]) / 2 > honest:
            found.append(row)
    return np.array(found, dtype=int)


def _beyond_a_nudge(fit: Fit, row: int, residual: float) -> np.ndarray:
    """What is left of the residual if the row may move a little, as across the edge of a step."""
    steps = np.diag(NUDGE * np.ptp(fit.data.space.bounds, axis=0))
    moved = fit.data.points[row] + np.vstack([0 * steps[:1], steps, -steps])
    inside = moved.clip(fit.data.points.min(0), fit.data.points.max(0))
    at_row, *nearby = fit.uncalibrated.means(torch.tensor(inside)).tolist()
    return np.maximum(abs(residual) - max(0, *np.sign(residual) * np.subtract(nearby, at_row)), 0)


def _honest_density(row: HeldOut, neighbours: np.ndarray, others: HeldOut) -> float:
    """A real feature shows in other rows too: in the z of the nearest, or in misses as large."""
    sd = row.sd * max(1, np.sqrt(np.mean(neighbours**2)))
    nearby = stats.t.pdf(row.residual, TAIL_FREEDOM, scale=sd)
    anywhere = stats.norm.pdf(row.residual, scale=np.abs(others.residual) + 1e-9 * sd).mean()
    return float(nearby + anywhere) / 2


def _gross_density(residual: float, typical: float) -> float:
    """That of a slip of any kind. It vanishes for small residuals, and has a Cauchy tail."""
    u2 = (residual / typical) ** 2
    return 8 / (3 * np.pi * typical) * (u2 / (1 + u2)) ** 2 / (1 + u2)


def _decimal_density(data: ScaledData, held: HeldOut, row: int) -> float:
    """That of a slip of the decimal point by one place."""
    y, scale = data.y[row], data.output
    if y == 0 or not scale.holds(y):
        return 0.0
    factors = np.array([0.1, 10.0])
    residuals = held.residual[row] + scale.forward(factors * y) - data.latent[row]
    densities = stats.t.pdf(residuals, TAIL_FREEDOM, scale=held.sd[row])
    return float(np.mean(densities * factors * scale.slope(y) / scale.slope(factors * y)))


def _unit(fit: Fit) -> float:
    spread = float(np.ptp(np.quantile(fit.data.latent, [0.16, 0.84]))) / 2 or fit.estimate.spread
    return spread if fit.data.output.linear else min(spread, 1.0)
