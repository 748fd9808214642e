"""The Gaussian process of log10(Kc / Kw)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from botorch_galvanic.learning import Surrogate, cross_validate

# Repeated tribocorrosion tests rarely agree better than this, as a share of each loss.
LEAST_SCATTER = 0.05
# The ratio is fitted directly where that leaves at most this share of the held-out error.
DIRECT_ADVANTAGE = 0.7


@dataclass(frozen=True)
class LogRatio:
    """A sum of independent GPs: of log Kc and of -log Kw, or one of the whole log ratio.

    `scatter` is the relative standard deviation of one loss. The `suspects` are the positions of
    the tests that were set aside as slips.
    """

    terms: Sequence[Surrogate]
    scatter: float
    suspects: np.ndarray

    def mean(self, conditions: pd.DataFrame) -> np.ndarray:
        return np.sum([term.predict(conditions) for term in self.terms], axis=0)

    def moments(self, conditions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of the true ratio, beneath the tests' scatter."""
        parts = [term.predict(conditions, return_std=True, noise=False) for term in self.terms]
        means, sds = np.swapaxes(parts, 0, 1)
        return means.sum(axis=0), np.linalg.norm(sds, axis=0)

    def held_out(self) -> np.ndarray:
        """Each test's log ratio, predicted without it or its replicates; NaN for the suspects."""
        parts = [cross_validate(term, folds="loo").predictions["predicted"] for term in self.terms]
        places = self.suspects - np.arange(len(self.suspects))
        return np.insert(np.sum(parts, axis=0), places, np.nan)


def fit_log_ratio(
    template: Surrogate,
    tests: pd.DataFrame,
    wear: np.ndarray,
    corrosion: np.ndarray,
    confirmed: np.ndarray,
) -> LogRatio:
    """Each loss by itself, as it usually follows fewer conditions than the ratio does.

    The ratio is fitted directly where a loss is zero, or where the losses share so much of their
    scatter that it cancels. `confirmed` flags the tests that are known to be no slips.
    """
    ratios = log_ratio(wear, corrosion)
    # The ratio that stands in for a zero is ours, so it cannot be a slip of the user's.
    direct = _fitted(template, tests, [ratios], confirmed | (wear == 0) | (corrosion == 0))
    if not (wear.all() and corrosion.all()):
        return direct
    apart = _fitted(template, tests, [np.log10(corrosion), -np.log10(wear)], confirmed)
    errors = [
        np.delete(np.abs(held - ratios), np.union1d(direct.suspects, apart.suspects)).mean()
        for held in (direct.held_out(), _drawn_in(apart.held_out()))
    ]
    return direct if errors[0] < DIRECT_ADVANTAGE * errors[1] else apart


def _fitted(
    template: Surrogate, tests: pd.DataFrame, parts: Sequence[np.ndarray], confirmed: np.ndarray
) -> LogRatio:
    sd_per_scatter = np.sqrt(2 / len(parts)) / np.log(10)
    least = LEAST_SCATTER * sd_per_scatter
    # A misplaced decimal point leaves its mark on the loss, and not on its logarithm.
    judge = clone(template).set_params(log_output=True)
    judged = [clone(judge).fit(tests, 10**values, confirmed=confirmed) for values in parts]
    # A lone peak would be an island in the map, so a doubtful test must be confirmed too.
    found = [rows for fit in judged for rows in (fit.suspects_, fit.doubtful_)]
    suspects = np.unique(np.concatenate(found)).astype(int)
    kept = np.delete(np.arange(len(tests)), suspects)
    sure = np.ones(len(kept), dtype=bool)
    fits = [fit_noisy(template, tests.iloc[kept], values[kept], least, sure) for values in parts]
    terms, noises = zip(*fits, strict=True)
    return LogRatio(terms, float(np.sqrt(np.mean(np.square(noises))) / sd_per_scatter), suspects)


def fit_noisy(
    template: Surrogate,
    tests: pd.DataFrame,
    values: np.ndarray,
    least: float,
    confirmed: np.ndarray,
) -> tuple[Surrogate, float]:
    """A GP of `values`, and the SD of their noise, which is taken to be at least `least`."""
    model = clone(template).fit(tests, values, confirmed=confirmed, ensemble=False)
    if (noise := model.noise_sd_) < least:
        # With few tests a GP can pass through all of them, and then be far too sure.
        model.fit(tests, values, y_sd=least, confirmed=confirmed, ensemble=False)
    return model, max(noise, least)


def log_ratio(wear: np.ndarray, corrosion: np.ndarray) -> np.ndarray:
    """log10(Kc / Kw), finite for zeros, and drawn in a decade past the outer boundaries.

    A zero counts as half the least loss of its kind, but always lands well inside its regime.
    """
    ratio = np.log10(without_zeros(corrosion)) - np.log10(without_zeros(wear))
    ratio = np.where(corrosion > 0, ratio, np.minimum(ratio, -1.5) if corrosion.any() else -2)
    ratio = np.where(wear > 0, ratio, np.maximum(ratio, 1.5) if wear.any() else 2)
    return _drawn_in(ratio)


def _drawn_in(ratio: np.ndarray) -> np.ndarray:
    """How extreme a ratio is does not matter to the map, and a huge one would bend the GP."""
    inside = np.clip(ratio, -2, 2)
    return inside + np.arcsinh(2 * (ratio - inside)) / 2


def without_zeros(losses: np.ndarray) -> np.ndarray:
    """`losses`, with each zero taken for half the least one that could be measured."""
    return np.where(losses > 0, losses, min(losses[losses > 0], default=2) / 2)
