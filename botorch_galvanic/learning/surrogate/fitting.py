"""The steps of a surrogate's fit: the best view, slips, calibration and the measurements."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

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
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import estimated
from botorch_galvanic.models.methods import Method

FOLDS = 5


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

    def without(aside: Collection[int]) -> Fit:
        suspects = np.array(sorted(aside), dtype=int)
        views = views_of(seen, trend, suspects, inputs=open_inputs, output=open_output)
        chosen, estimate = estimated([view.observations for view in views], method.kernel, start)
        best = replace(views[chosen].data, groups=data.groups, shared_sd=data.shared_sd)
        return Fit(best, estimate, views[chosen].trend, suspects)

    seen = data if method.lab_errors else replace(data, groups=None, shared_sd=None)
    fit = _without_slips(without) if method.lab_errors else without([])
    groups = fit.groups[fit.kept]
    sd_scale = calibration(fit.precision.held_out(groups), groups) * flattery(fit.estimate, groups)
    return replace(fit, sd_scale=sd_scale, longer=fit)


def add_ensemble(fit: Fit, seed: int, *, always: bool) -> None:
    """Fuse the neural ensemble in where it lowers the held-out loss, or `always`."""
    data, groups = fit.data.rows(fit.kept), fit.groups[fit.kept]
    if (folds := random_folds(groups, FOLDS, seed)).max() == 0:
        return
    held = fit.precision.held_out(folds), held_out_networks(data, folds, seed)
    fit.fusion = best_fusion(data, *held, groups, always=always)
    if fit.fusion is not None:
        fit.ensemble = NeuralEnsemble(*data.tensors(), seed=seed)


def _without_slips(without: Callable[[Collection[int]], Fit]) -> Fit:
    """Sets rows aside on trial, and takes back each that the fit without them does not convict.

    A slip blurs the fit that holds it, so there it need not be likely to get a trial.
    """
    fits, aside, tried = cache(without), frozenset[int](), set[int]()
    while True:
        fit = fits(aside)
        judged = verdicts(fit)
        untried = judged.slips(FAR_LIKELIER**-2) - tried
        tried |= untried
        if (following := (aside & judged.slips(FAR_LIKELIER)) | untried) == aside:
            fit.doubtful = np.setdiff1d(judged.doubtful, fit.suspects)
            return fit
        aside = following
