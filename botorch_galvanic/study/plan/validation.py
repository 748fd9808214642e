"""Cross-validation in which an environment's scans leave the trend together with its runs."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from botorch_galvanic.learning import Surrogate, Validation, cross_validate
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.plan.trend import MOST_POOLED, SolverTrend, pool_kinetics

# Each fold solves the couple anew, so with more environments several leave the trend at once.
FOLDS = 4


class Validator:
    """A trend that has seen an environment's scans would predict its runs too well."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    @cached_property
    def trends(self) -> list[tuple[list[int], list[dict]]]:
        """Each fold's environments, and the kinetics that are pooled without their scans."""
        learner, scans = self.learner, self.learner.scans
        # In a large study the trend has not seen most environments, and each of the rest little.
        is_large = learner.campaign.records.scans > 2 * MOST_POOLED
        if is_large or not learner.campaign.strategy.trend:
            return []
        pooled = list(dict.fromkeys(filter(None, (scan.entry.environment for scan in scans))))
        found = []
        for fold in filter(None, (pooled[first::FOLDS] for first in range(FOLDS))):
            others = [scan for scan in scans if scan.entry.environment not in fold]
            if any(scan.entry.metal == "cathode" for scan in others):
                found.append((fold, pool_kinetics(learner.settings, others, with_doubt=False)))
        return found

    def check(self, output: str, groups: Sequence[str]) -> Validation:
        """Each of the `groups` of the runs that have `output`, predicted from the others.

        Measurements are among its `suspects`, so no summary counts them.
        """
        learner, surrogate = self.learner, _of_runs(self.learner.surrogate(output))
        whole = cross_validate(surrogate, "loo", groups)
        environments = [run.environment for run in learner.campaign.records.with_result(output)]
        for fold, couples in self.trends if surrogate.fit_.trend else ():
            trend = SolverTrend(learner.settings, output, couples)
            blind = cross_validate(_following(surrogate, trend), "loo", groups)
            rows = np.array([environment in fold for environment in environments])
            whole.predictions.loc[rows] = blind.predictions.loc[rows]
        return whole


def _of_runs(surrogate: Surrogate) -> Surrogate:
    """The simulation alone, with the measurements set aside."""
    fit, other = surrogate.fit_, copy(surrogate)
    if fit.data.measured.any():
        aside = np.flatnonzero(~fit.kept)
        other.fit_ = replace(fit, data=replace(fit.data, fidelity=None), suspects=aside)
    return other


def _following(surrogate: Surrogate, function: SolverTrend) -> Surrogate:
    """The same scales and hyperparameters, about another trend."""
    fit, data = surrogate.fit_, surrogate.fit_.data
    assert fit.trend is not None and data.trend is not None
    trend = replace(fit.trend, function=function)
    values = trend(data.table)
    if data.output.log:
        # Whether a trend is followed in logs depends on its signs, so they must stay.
        values = np.where(np.sign(values) == np.sign(data.trend), values, data.trend)
    other = copy(surrogate)
    other.fit_ = replace(fit, data=replace(data, trend=values), trend=trend, longer=None)
    return other
