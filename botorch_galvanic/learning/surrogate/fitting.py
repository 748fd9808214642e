"""The steps of a surrogate's fit: the best view, slips, calibration and the measurements."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from botorch_galvanic.learning.surrogate.calibration import calibration, flattery
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.fusing import best_fusion, held_out_networks
from botorch_galvanic.learning.surrogate.holdout import random_folds
from botorch_galvanic.learning.surrogate.slips import FAR_LIKELIER, verdicts
from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.learning.surrogate.views import views_of
from botorch_galvanic.models import NeuralEnsemble
from botorch_galvanic.models.covariance.peaks import Peaks
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import Estimate, estimated
from botorch_galvanic.models.methods import Method

FOLDS = 5

Rows = frozenset[int]


def calibrated_fit(
    data: ScaledData,
    method: Method,
    trend: TableTrend | None,
    *,
    open_inputs: bool,
    open_output: bool,
    start: Hyperparameters | None = None,
) -> Fit:
    """The method's GP, without the slips, on the best of the scales that are open to choice.

    Doubtful rows stay in. If the table is predicted better without them, each gets a peak of its
    own, so that it shapes the predictions only as far as the next row.
    """

    @cache
    def without(aside: Rows, scaled: Rows = frozenset()) -> Fit:
        """The scales must suit the rows `scaled`, even though they are set aside."""
        held, fitted = (~np.isin(range(len(data.y)), [*rows]) for rows in (aside - scaled, aside))
        views = views_of(
            seen, trend, held, fitted & ~data.measured, inputs=open_inputs, output=open_output
        )
        chosen, estimate = estimated([view.observations for view in views], method.kernel, start)
        best = replace(views[chosen].data, groups=data.groups, shared_sd=data.shared_sd)
        return Fit(best, estimate, views[chosen].trend, _positions(aside))

    def polished(fit: Fit, aside: Rows) -> Fit:
        """The best candidate of `fit` alone, which is several times as quick as a new choice."""
        rows = fit.data.observations()[fit.kept & ~np.isin(range(len(data.y)), [*aside])]
        estimate = estimated([rows], method.kernel, fit.estimate.best)[1]
        return Fit(fit.data, estimate, fit.trend, _positions(aside))

    seen = data if method.lab_errors else replace(data, groups=None, shared_sd=None)
    slips, doubtful = _tried(without, polished) if method.lab_errors else (Rows(), Rows())
    fit = without(slips)
    if doubtful:
        apart = without(slips | doubtful)
        if not apart.data.output.holds(data.y[[*doubtful]]).all():
            apart = without(slips | doubtful, doubtful)
        fit = min(fit, apart, key=partial(_held_out_error, skipped=_positions(slips)))
    groups, rows = fit.groups[fit.kept], fit.data.observations()[fit.kept]
    held, stated = fit.precision.held_out(groups), np.nan_to_num(rows.noise) + rows.offsets
    sd_scale = calibration(held, groups, flattery(fit.estimate, groups), stated)
    named = _positions(Rows(row for row in doubtful if not data.is_confirmed[row]))
    if len(peaks := np.setdiff1d(fit.suspects, _positions(slips))):
        return Fit(
            fit.data,
            _with_peaks(fit, peaks),
            fit.trend,
            _positions(slips),
            sd_scale,
            doubtful=named,
        )
    return replace(fit, sd_scale=sd_scale, doubtful=named, longer=fit)


def add_ensemble(fit: Fit, seed: int, *, always: bool) -> None:
    """Fuse the neural ensemble in where it lowers the held-out loss, or `always`."""
    data, groups = fit.data.rows(fit.kept), fit.groups[fit.kept]
    if (folds := random_folds(groups, FOLDS, seed)).max() == 0:
        return
    held = fit.precision.held_out(folds), held_out_networks(data, folds, seed)
    fit.fusion = best_fusion(data, *held, groups, always=always)
    if fit.fusion is not None:
        fit.ensemble = NeuralEnsemble(*data.tensors(), seed=seed)


def _tried(
    without: Callable[[Rows], Fit], polished: Callable[[Fit, Rows], Fit]
) -> tuple[Rows, Rows]:
    """The slips, and the doubtful rows. Each is set aside on trial, and judged by the others.

    A slip blurs the fit that holds it, so there it need not be likely to get a trial. Most rows
    are cleared by a polish without them, and only the others cost a new choice of the model.
    That choice may end worse than the polish, so the one with more evidence is the judge.
    """
    slips = tried = doubtful = Rows()
    # One slip can hide another, so the search goes on in the fit without it.
    while rows := verdicts(without(slips)).standing_out(FAR_LIKELIER**-2) - tried:
        tried |= rows
        polish = polished(without(slips), slips | rows)
        if rows & verdicts(polish).standing_out(1 / FAR_LIKELIER):
            fits = without(slips | rows), polish
            judged = verdicts(max(fits, key=lambda fit: fit.estimate.log_evidence))
            slips, doubtful = (
                slips | (rows & judged.slips),
                doubtful | (rows & judged.doubtful),
            )
    return slips, doubtful - slips


def _held_out_error(fit: Fit, skipped: np.ndarray) -> float:
    """The mean absolute error in the user's units, when each row is predicted by the others."""
    data = fit.data
    predicted = data.output.inverse(data.latent - fit.held_out(np.arange(len(data.y))).residual)
    return float(np.abs(np.delete(predicted - data.y, skipped)).mean())


def _with_peaks(fit: Fit, rows: np.ndarray) -> Estimate:
    """The estimate with a peak at each of the `rows`, which were left out of `fit`."""
    estimate, residuals = fit.estimate, fit.held_out(np.arange(len(fit.kept))).residual
    peaks = Peaks.on(fit.data.observations(), rows, residuals[rows] / estimate.spread)
    return replace(estimate, covariance=Hyperparameters((*estimate.covariance.terms, peaks)))


def _positions(rows: Rows) -> np.ndarray:
    return np.array(sorted(rows), dtype=int)
