"""The steps of a surrogate's fit: scales, the GP, slips, calibration and fusion."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

from botorch_galvanic.learning.surrogate.calibration import beats
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.fusing import best_fusion, held_out_networks
from botorch_galvanic.learning.surrogate.holdout import held_out_ensemble, random_folds
from botorch_galvanic.learning.surrogate.scales import OutputScale
from botorch_galvanic.learning.surrogate.selection import (
    MARGIN,
    choose_scales,
    linear_wins,
    row_losses,
)
from botorch_galvanic.learning.surrogate.slips import doubtful, slips
from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.covariance.hyperparameters import Hyperparameters
from botorch_galvanic.models.inference.estimate import estimated
from botorch_galvanic.models.inference.search import MAX_OBLIQUE_INPUTS
from botorch_galvanic.models.methods import Method
from botorch_galvanic.models.observations import Observations

# One slip can hide another, so the search for them goes on after a fit without the first.
SLIP_ROUNDS = 3
# A trend whose swings hold less of its variance between environments is smooth as it is.
SLIGHT_SWINGS = 0.1
# The log evidence by which swings must earn trust: false ones cost more than missed ones.
TRUST_MARGIN = 2.0
# The rows on which a trend is compared with its smoothed self.
COMPARED_ROWS = 160
FOLDS = 5
# Small ReLU networks seldom help short of this many rows, or where the GP's held-out error, less
# its noise, is below this share of the output's SD.
LEAST_ROWS = 60
NETWORKS_REACH = 0.05


def calibrated_fit(
    data: ScaledData,
    method: Method,
    trend: TableTrend | None,
    *,
    open_inputs: bool,
    open_output: bool,
    start: Hyperparameters | None = None,
) -> Fit:
    """The method's GP, without the slips, on the best of the scales that are open to choice."""

    def without(aside: Sequence[int], scale: OutputScale | None = None) -> Fit:
        suspects = np.sort(np.array(aside, dtype=int))
        rest = data.rows(np.delete(np.arange(len(data.y)), suspects))
        rest = replace(rest, output=scale or data.output)
        rest = choose_scales(rest, inputs=open_inputs, output=open_output and scale is None)
        scaled = replace(data, space=rest.space, output=rest.output)
        if not method.lab_errors:
            rest = replace(rest, groups=None, shared_sd=None)
        observations = rest.observations()[rest.output.holds(rest.y)]
        return Fit(scaled, estimated(observations, method.kernel, start), trend, suspects)

    fit = _without_slips(without) if method.lab_errors else without([])
    logs = data.output.logarithmic(data.y)
    if open_output and len(fit.suspects) and fit.data.output.linear and logs is not None:
        # One large result may be all that shows an output to span decades.
        rival = _without_slips(partial(without, scale=logs))
        rows = fit.kept
        if rival.kept.all() and not beats(row_losses(fit)[rows], row_losses(rival)[rows], MARGIN):
            fit = rival
    elif open_output and linear_wins(fit, data.output):
        fit = _without_slips(partial(without, scale=data.output))
    if (smooth := _smoothed_trend(fit)) is not None:
        fit = _better_of(fit, smooth, method)
    fit.calibrate()
    return fit


def _smoothed_trend(fit: Fit) -> TableTrend | None:
    """The trend without its swings between environments, if the data have those and it does."""
    space, observations = fit.data.space, fit.data.observations()
    constant = set(observations.environment)
    costly = [name for name in space.names if constant.issuperset(space.positions([name]))]
    if fit.trend is None or not (observations.grouped and 0 < len(costly) < len(space.names)):
        return None
    try:
        smooth = fit.trend.smoothed(fit.data, costly)
    except ValueError:
        # A trend need not be defined all over the box that holds the data.
        return None
    return smooth if smooth.swings and smooth.swings.share > SLIGHT_SWINGS else None


def _better_of(fit: Fit, smooth: TableTrend, method: Method) -> Fit:
    """False swings would pass for scatter, and stay in the predictions. The evidence decides."""
    data = replace(fit.data, trend=smooth(fit.data.table))
    whole, part = (source.observations()[fit.kept] for source in (fit.data, data))
    rows = whole.sample_order()[:COMPARED_ROWS]
    small = len(whole) <= COMPARED_ROWS
    own = fit.estimate if small else estimated(whole[rows], method.kernel)
    rival = estimated(part if small else part[rows], method.kernel)
    if own.log_evidence > rival.log_evidence + TRUST_MARGIN:
        return fit
    return Fit(data, rival if small else estimated(part, method.kernel), smooth, fit.suspects)


def _without_slips(without: Callable[[Sequence[int]], Fit]) -> Fit:
    """Sets doubtful rows aside, and takes back each that the fit without them does not convict."""
    fits = cache(without)
    fit = fits(())
    for _ in range(SLIP_ROUNDS):
        known = tuple(fit.suspects.tolist())
        if not _holds_a_slip(fit, new := doubtful(fit)):
            break
        aside = tuple(sorted([*known, *new]))
        while aside not in (known, ()):
            convicted = tuple(np.intersect1d(slips(fits(aside)), aside).astype(int).tolist())
            if convicted == aside:
                break
            aside = convicted
        if aside == known:
            break
        fit = fits(aside)
    if not fit.kept.all():
        # A zero is left out of a log scale in any case, but is named only if it is far off.
        fit.suspects = np.union1d(fit.suspects, slips(fit))
    return fit


def _holds_a_slip(fit: Fit, rows: list[int]) -> bool:
    """A quick trial with the same scales and kernel, which on rough data usually acquits all rows.

    The terms of a specimen may have taken a slip in, and only a new search frees them.
    """
    if not rows or fit.uncalibrated.shared:
        return bool(rows)
    rest = np.setdiff1d(np.flatnonzero(fit.kept), rows)
    polished = estimated(fit.data.observations()[rest], "auto", fit.estimate.best)
    trial = Fit(fit.data, polished, fit.trend, np.union1d(fit.suspects, rows))
    return bool(np.isin(rows, slips(trial)).any())


def add_ensemble(fit: Fit, seed: int, *, always: bool) -> None:
    """Fuse the neural ensemble in where it lowers the held-out loss, or `always`."""
    data, groups = fit.data.rows(fit.kept), fit.groups[fit.kept]
    folds = random_folds(groups, FOLDS, seed)
    if folds.max() == 0 or not (always or _promising(fit, folds, seed)):
        return
    held = fit.precision.held_out(folds), held_out_networks(data, folds, seed)
    fit.fusion = best_fusion(data, *held, groups, always=always)
    if fit.fusion is not None:
        fit.ensemble = NeuralEnsemble(*data.tensors(), seed=seed)


def _promising(fit: Fit, folds: np.ndarray, seed: int) -> bool:
    """A cheap look, at no more than one fold, before networks are trained on all.

    They gain at steps, and on oblique directions among more inputs than the GP can shear.
    """
    data, precision = fit.data.rows(fit.kept), fit.precision
    # Networks know neither a trend nor a shared error.
    if len(folds) < LEAST_ROWS or fit.trend or fit.uncalibrated.shared:
        return False
    residual = precision.held_out(np.arange(len(folds))).residual
    if np.mean(residual**2) - fit.noise_sd**2 <= (NETWORKS_REACH * fit.estimate.spread) ** 2:
        return False
    if data.X.shape[1] <= MAX_OBLIQUE_INPUTS and not _has_steps(data.observations(), residual):
        return False
    held, slope = folds == 0, data.output.slope(data.y)
    gp, networks = precision.held_out(folds)[held], held_out_ensemble(data, held, seed)
    return bool(slope[held] @ np.abs(networks.residual) < 1.1 * slope[held] @ np.abs(gp.residual))


def _has_steps(data: Observations, residual: np.ndarray) -> bool:
    """Whether a typical row is nearer to its three neighbours than to the GP's prediction.

    A step sets the GP ringing far from it, where neighbours agree. Fine detail defeats them both.
    """
    neighbours = KDTree(data.X).query(data.X, 4)[1][:, 1:]
    errors = data.y - np.median(data.y[neighbours], 1)
    return bool(np.median(np.abs(errors)) < np.median(np.abs(residual)))
