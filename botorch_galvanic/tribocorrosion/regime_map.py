"""`RegimeMap`: a GP on log(Kc / Kw), which gives each regime's probability everywhere."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import ndtr
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from botorch_galvanic.learning import Surrogate, cross_validate
from botorch_galvanic.learning.tables import Bounds, Table
from botorch_galvanic.models.checks import checked_count
from botorch_galvanic.models.priors import sobol_points
from botorch_galvanic.tribocorrosion.accounting import REGIME_LIMITS, REGIMES, regime
from botorch_galvanic.tribocorrosion.boundaries import boundary_batch
from botorch_galvanic.tribocorrosion.checks import checked_tests, condition_table

BOUNDARIES = np.log10(REGIME_LIMITS)
# Repeated tribocorrosion tests rarely agree better than this, as a share of each loss.
LEAST_SCATTER = 0.05
_LOG_RATIO_SD = np.sqrt(2) / np.log(10)  # Of log10(Kc / Kw), for each unit of scatter.
CANDIDATES = 1024
MOST_SUGGESTIONS = 100


class RegimeMap(BaseEstimator):
    """Maps the regime over any number of conditions, and chooses the next tests.

    Args:
        bounds: Where to suggest tests, as `{column: (low, high)}` or `2 x d`; else their range.
        log_conditions: The conditions on a log scale. With "auto" the data decide.
        seed: Fixes the suggestions.

    Attributes:
        classes_: The four regimes, from wear to corrosion.
        surrogate_: The model of log10(Kc / Kw).
        scatter_: The relative standard deviation of one loss, as estimated, and at least 5%.
        tests_: The conditions of the tests that it rests on: those that lost any mass.
    """

    classes_ = np.array(REGIMES)

    def __init__(
        self,
        *,
        bounds: Bounds | None = None,
        log_conditions: str | Sequence[Hashable] = "auto",
        seed: int = 0,
    ) -> None:
        self.bounds = bounds
        self.log_conditions = log_conditions
        self.seed = seed

    def fit(self, conditions: Table, wear: ArrayLike, corrosion: ArrayLike) -> Self:
        """Fit to `n x d` conditions and the `n` losses by wear and by corrosion, in one unit."""
        table, wear, corrosion = checked_tests(conditions, wear, corrosion)
        lost = wear + corrosion > 0
        self.tests_, self.regimes_ = table[lost], regime(wear[lost], corrosion[lost])
        ratios = log_ratio(wear[lost], corrosion[lost])
        model = Surrogate(
            bounds=self.bounds, log_inputs=self.log_conditions, log_output=False, seed=self.seed
        ).fit(self.tests_, ratios)
        noise = model.gp_.likelihood.noise.mean().sqrt() * model.fit_.process.scale
        self.scatter_ = max(noise.item() / _LOG_RATIO_SD, LEAST_SCATTER)
        if self.scatter_ == LEAST_SCATTER:
            # With few tests a GP can pass through all of them, and then be far too sure.
            model.fit(self.tests_, ratios, y_sd=LEAST_SCATTER * _LOG_RATIO_SD)
        self.surrogate_ = model
        return self

    def predict(self, conditions: Table) -> np.ndarray:
        """The regime of the predicted ratio at each row."""
        table = self._table(conditions)
        return _regime_of(self.surrogate_.predict(table))

    def predict_proba(self, conditions: Table) -> np.ndarray:
        """`n x 4` probabilities of `classes_`, for the true ratio beneath the tests' scatter."""
        table = self._table(conditions)
        mean, sd = self.surrogate_.predict(table, return_std=True, noise=False)
        below = ndtr((BOUNDARIES - mean[:, None]) / sd[:, None])
        return np.diff(below, prepend=0, append=1)

    def predict_table(self, conditions: Table) -> pd.DataFrame:
        """The conditions, with the predicted `regime` and its `probability`."""
        table = self._table(conditions)
        names = self.predict(table)
        chances = self.predict_proba(table)[names[:, None] == self.classes_]
        return table.assign(regime=names, probability=chances)

    def suggest(self, n: int = 4) -> pd.DataFrame:
        """The conditions of the `n` tests that would best settle the uncertain boundaries."""
        check_is_fitted(self)
        if checked_count(n, "The number of tests to suggest") > MOST_SUGGESTIONS:
            raise ValueError(f"At most {MOST_SUGGESTIONS} tests are suggested at once, not {n}.")
        scales = self.surrogate_.fit_.data.inputs
        # Area counts on the map's own axes, whatever scales the GP chose for itself.
        chosen = isinstance(self.log_conditions, str) and self.log_conditions == "auto"
        axes = replace(scales, log=scales.log & (not chosen))
        area = axes.inverse(sobol_points(axes.bounds, CANDIDATES, self.seed))
        gp, levels = self.surrogate_.gp_, torch.from_numpy(BOUNDARIES)
        batch = boundary_batch(gp, levels, scales.forward(area), scales.bounds, n, self.seed)
        return self._table(np.clip(scales.inverse(batch), *scales.domain))

    def cross_validate(self) -> pd.DataFrame:
        """Each test's `observed` regime, and the one `predicted` without it or its replicates.

        The GP's hyperparameters stay as fitted to all the tests.
        """
        check_is_fitted(self)
        held_out = cross_validate(self.surrogate_, folds="loo").predictions["predicted"]
        columns = {"observed": self.regimes_, "predicted": _regime_of(held_out)}
        return pd.DataFrame(columns, index=self.tests_.index)

    def _table(self, conditions: Table) -> pd.DataFrame:
        check_is_fitted(self)
        return condition_table(conditions, list(self.tests_.columns))


def log_ratio(wear: np.ndarray, corrosion: np.ndarray) -> np.ndarray:
    """log10(Kc / Kw), finite for zeros, and drawn in a decade past the outer boundaries.

    A zero counts as half the least loss of its kind, but always lands well inside its regime.
    """
    ratio = np.log10(without_zeros(corrosion)) - np.log10(without_zeros(wear))
    ratio = np.where(corrosion > 0, ratio, np.minimum(ratio, -1.5) if corrosion.any() else -2)
    ratio = np.where(wear > 0, ratio, np.maximum(ratio, 1.5) if wear.any() else 2)
    # How extreme a ratio is does not matter to the map, and a huge one would bend the GP.
    inside = np.clip(ratio, -2, 2)
    return inside + np.arcsinh(2 * (ratio - inside)) / 2


def without_zeros(losses: np.ndarray) -> np.ndarray:
    """`losses`, with each zero taken for half the least one that could be measured."""
    return np.where(losses > 0, losses, min(losses[losses > 0], default=2) / 2)


def _regime_of(log_ratios: ArrayLike) -> np.ndarray:
    return np.array(REGIMES)[np.searchsorted(BOUNDARIES + 1e-9, log_ratios)]
