"""The reactions that may explain one scan: a best fit, and draws from the posterior.

A draw is the best fit to the scan plus fresh noise, under priors moved by the draw's scores
(randomized maximum likelihood). What the scan shows stays put, and what it hides follows the
prior as far as the scan allows. All the fits are one batch of Levenberg-Marquardt steps.
"""

from dataclasses import dataclass
from operator import attrgetter
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.draws import Scores
from botorch_galvanic.corrosion.kinetics.reactions import PARAMETERS, Reactions
from botorch_galvanic.corrosion.scans.priors import Explanations, along_anodic_line
from botorch_galvanic.corrosion.scans.readings import POINTS, SampledScan

LEAST_NOISE = 0.015  # relative: no scan follows Tafel's law more closely
_FIRST_NOISE = 0.3  # a loose first round finds the shape
_USUAL_NOISE = 0.05
_MOST_STEPS = 15
_STUDENT = 4  # degrees of freedom, so that a second wave or a bump pulls little
_FARTHEST = 4.5  # prior scores
_LONGEST_STEP = 0.7  # prior scores
_SETTLED = 0.02  # of −2 log posterior
_RESOLVED = 0.02  # the share of its cost to which a draw, or of its lag to which a rival, is fitted
_OHMIC, _LEAD = PARAMETERS.index("resistance"), PARAMETERS.index("oxygen_lead")


@dataclass(frozen=True)
class Ensemble:
    """Row 0 of `reactions` is the best fit. Misfits are relative, and root mean square."""

    reactions: Reactions
    misfit: float
    ohmic_misfit: float  # over the part of the scan that the resistance bends


def fit_reactions(scan: SampledScan, options: Explanations, scores: Scores) -> Ensemble:
    """Fit each explanation, then share the draws among them by their posterior density."""
    centre, spread, skew, start = options
    height = np.arcsinh(scan.fit_current / scan.scale)
    heights = np.tile(height, (len(centre), 1))
    search = _Posterior(scan, centre, spread, skew, heights)
    found = search.settle(start, np.full(POINTS, _FIRST_NOISE))
    # A loose round lets the priors flatten a steep branch, and its resistance is then never found.
    if found.misfit > _USUAL_NOISE and (steep := along_anodic_line(scan, options)) is not None:
        again = search.settle(steep, _USUAL_NOISE * _ohmic_gain(scan, steep[0]))
        found = min(found, again, key=attrgetter("misfit"))
    z, cost, residual, gain, error = found
    best = cost.argmin()

    order = cost.argsort()
    odds = np.cumsum(np.exp((cost[best] - cost[order]) / 2))
    chances = np.array([NormalDist().cdf(score) for score in scores["explanation"][1:]])
    chosen = order[np.searchsorted(odds, chances * odds[-1])]
    means = skew[chosen] + np.stack([scores[name][1:] for name in PARAMETERS], axis=1)
    noisy = height + error * _wander(scan, len(chosen))
    draws = _Posterior(scan, centre[chosen], spread[chosen], means, noisy)
    drawn = _from_both_sides(draws, z[chosen], error, is_active=skew[chosen, _LEAD] > 0)

    rows = np.r_[best, chosen]
    values = centre[rows] + spread[rows] * np.sinh(np.vstack([z[best], drawn]))
    values[:, _OHMIC] = np.maximum(values[:, _OHMIC], 0)
    return Ensemble(
        Reactions.from_rows(values),
        misfit=found.misfit,
        ohmic_misfit=float(np.sqrt(np.average(residual**2, weights=(1 - 1 / gain) ** 2 + 1e-9))),
    )


def _from_both_sides(draws: "_Posterior", z: Array, error: Array, is_active: np.ndarray) -> Array:
    """Each draw's scores, fitted from `z`.

    An oxygen line that the scan hides is a wide flat of the posterior, which no step from its knee
    finds. So a draw whose prior lies out there starts there too, and keeps the better fit.
    """
    far = np.flatnonzero(is_active & (draws.mean[:, _LEAD] > z[:, _LEAD] + _LONGEST_STEP / 2))
    rows, count = np.r_[np.arange(len(z)), far], len(z)
    starts = z[rows]
    starts[count:, _LEAD] = draws.mean[far, _LEAD]
    columns = (draws.centre, draws.spread, draws.mean, draws.height)
    fits, _, cost = _Posterior(draws.scan, *(each[rows] for each in columns)).climb(starts, error)
    better = cost[count:] < cost[far]
    fits[far[better]] = fits[count:][better]
    return fits[:count]


def _ohmic_gain(scan: SampledScan, values: Array) -> Array:
    """How far each point's noise is magnified, since it also enters the drop that is taken off."""
    reactions = Reactions.from_rows(values)
    net, slope, _ = reactions.linearized(scan.fit_potential, scan.fit_current)
    size = np.hypot(scan.fit_current, scan.scale) / np.hypot(net, scan.scale)
    return 1 + np.maximum(reactions.resistance, 0) * slope * size


def _wander(scan: SampledScan, draws: int) -> Array:
    """Unit noise for each draw, level over each independent reading."""
    random = np.random.default_rng(1)
    reading = (np.arange(POINTS) * scan.readings / POINTS).astype(int)
    return random.standard_normal((draws, POINTS))[:, reading]


class _Settled(NamedTuple):
    """Each explanation's scores and cost, and at each point what the best of them leaves."""

    z: Array
    cost: Array
    residual: Array  # relative, in the measured current
    gain: Array
    error: Array

    @property
    def misfit(self) -> float:
        return float(np.sqrt(np.mean(self.residual**2)))


@dataclass(frozen=True)
class _Posterior:
    """A batch of fitting problems in the prior scores z, one a row."""

    scan: SampledScan
    centre: Array
    spread: Array
    mean: Array  # of z
    height: Array  # asinh(current / scale)

    def residuals(self, z: Array, rows: np.ndarray) -> tuple[Array, Array]:
        """The misfit in height, rows x points, and its gradient, rows x parameters x points."""
        scan, spread = self.scan, self.spread[rows]
        reactions = Reactions.from_rows(self.centre[rows] + spread * np.sinh(z))
        net, _, gradient = reactions.linearized(scan.fit_potential, scan.fit_current)
        gradient *= (spread * np.cosh(z))[..., None] / np.hypot(net, scan.scale)[:, None]
        return np.arcsinh(net / scan.scale) - self.height[rows], gradient

    def settle(self, start: Array, error: Array) -> _Settled:
        """Fit from the parameters `start`, and learn the scan's noise from the best fit in turn."""
        centre, spread = self.centre, self.spread
        z = np.arcsinh((start - centre) / np.where(spread > 0, spread, 1))
        for _ in range(3):
            z, residuals, cost = self.climb(z, error, are_rivals=True)
            best = cost.argmin()
            gain = _ohmic_gain(self.scan, centre[best] + spread[best] * np.sinh(z[best]))
            residual = residuals[best] / gain
            error = gain * max(2 * float(np.median(np.abs(residual))), LEAST_NOISE)
        return _Settled(z, cost, residual, gain, error)

    def climb(
        self, z: Array, error: Array, *, are_rivals: bool = False
    ) -> tuple[Array, Array, Array]:
        """The most probable scores near `z`, their residuals, and −2 log of their density."""
        worth, width = (_STUDENT + 1) * self.scan.readings / POINTS, _STUDENT * error**2

        def evaluate(z: Array, rows: np.ndarray) -> tuple[Array, Array, Array, Array]:
            residual, gradient = self.residuals(z, rows)
            misfit = worth * np.log1p(residual**2 / width).sum(axis=1)
            return z, residual, gradient, misfit + ((z - self.mean[rows]) ** 2).sum(axis=1)

        lowest = np.full_like(z, -_FARTHEST)
        ohmic = self.centre[:, _OHMIC] / np.maximum(self.spread[:, _OHMIC], 1e-30)
        lowest[:, _OHMIC] = -np.arcsinh(ohmic)  # No resistance is negative.
        rows, brake = np.arange(len(z)), np.ones(len(z))
        state = evaluate(np.clip(z, lowest, _FARTHEST), rows)
        for _ in range(_MOST_STEPS):
            z, residual, gradient, cost = (part[rows] for part in state)
            weighted = gradient * (worth / (width + residual**2))[:, None]
            pull = (weighted @ residual[..., None])[..., 0] + z - self.mean[rows]
            curvature = weighted @ gradient.mT
            pinned = (z <= lowest[rows]) & (pull > 0)
            np.einsum("rpp->rp", curvature)[:] += 1 + brake[rows, None] + 1e12 * pinned
            step = -np.linalg.solve(curvature, pull[..., None])[..., 0]
            promised = -(step * pull).sum(axis=1)
            step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
            trial = evaluate(np.clip(z + step, lowest[rows], _FARTHEST), rows)
            better = trial[-1] < cost
            for kept, new in zip(state, trial, strict=True):
                kept[rows[better]] = new[better]
            brake[rows] = np.where(better, brake[rows] / 4, 6 * brake[rows] + 1)
            lag = state[-1][rows] - are_rivals * state[-1].min()
            rows = rows[promised > _SETTLED + _RESOLVED * lag]
            if not rows.size:
                break
        return state[0], state[1], state[3]
