"""A one-against-one SVM, tuned by cross-validation on few and lopsided classes."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GroupKFold, ParameterGrid
from sklearn.svm import SVC

from botorch_galvanic.learning.tables import group_numbers

SvmSettings = dict[str, Any]
Rows = np.ndarray | slice
Faults = tuple[int, int]

# From smooth to flexible, since the first of equally good settings is taken.
GRIDS: dict[str, SvmSettings] = {
    "linear": {"C": [1, 10, 100]},
    "rbf": {"C": [1, 10, 100], "gamma": [0.1, 0.5, 2, 7]},
    "poly": {"C": [1, 10], "gamma": [0.5], "degree": [2, 3], "coef0": [1]},
    "sigmoid": {"C": [10, 100], "gamma": [0.1], "coef0": [0, -1]},
}
FOLDS = 5
TUNING_ROWS = 300


def candidate_settings(kernel: str | None, fixed: SvmSettings) -> list[SvmSettings]:
    """Every setting to try: the values in `fixed` that are not None, and a grid of the others."""
    given = {name: [value] for name, value in fixed.items() if value is not None}
    kernels = list(GRIDS) if kernel is None else [kernel]
    return list(ParameterGrid([{"kernel": [name], **GRIDS[name], **given} for name in kernels]))


def fit_svm(X: np.ndarray, labels: np.ndarray, settings: SvmSettings) -> ClassifierMixin:
    """The SVM with those settings, or a constant where there is one class."""
    if np.ptp(labels) == 0:
        return DummyClassifier().fit(X, labels)
    return SVC(decision_function_shape="ovo", **settings).fit(X, labels)


def tune(
    X: np.ndarray, labels: np.ndarray, candidates: list[SvmSettings], seed: int
) -> SvmSettings:
    """The most accurate of the `candidates` that keep the most classes on the map.

    A class of one test is always missed when it is held out, so accuracy alone would erase it.
    """
    if len(candidates) == 1:
        return candidates[0]
    rows = np.random.default_rng(seed).permutation(len(X))[:TUNING_ROWS]
    rows = np.union1d(rows, np.unique(labels, return_index=True)[1])
    X, labels = X[rows], labels[rows]
    splits = folds(X, seed)

    def misses(settings: SvmSettings, train: Rows, test: Rows) -> np.ndarray:
        return fit_svm(X[train], labels[train], settings).predict(X[test]) != labels[test]

    def faults(settings: SvmSettings, to_beat: Faults) -> Faults:
        """The classes that are lost and the tests that are missed, counted up to `to_beat`."""
        missed = 0
        for train, test in splits:
            missed += misses(settings, train, test).sum()
            if (0, missed) >= to_beat:
                return to_beat
        kept = labels[~misses(settings, slice(None), slice(None))]
        return len(set(labels) - set(kept)), missed

    best, least = candidates[0], (len(X) + 1, 0)
    # Hundreds of tiny fits would spend most of their time on checks.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for settings in candidates:
            if (found := faults(settings, least)) < least:
                best, least = settings, found
    return best


def folds(X: np.ndarray, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows. Replicates stay together, or they would vouch for each other."""
    groups = group_numbers(X, len(X))
    splitter = GroupKFold(min(FOLDS, groups.max() + 1), shuffle=True, random_state=seed)
    return list(splitter.split(X, groups=groups))
