"""Outcomes that were stored with ten decimals: by version 0.1.0, or by Ax without this package."""

import warnings

import numpy as np
from ax.core.data import Data
from ax.core.experiment import Experiment

_DECIMALS = 10
_STEP = 10.0**-_DECIMALS
_KEY = ["trial_index", "arm_name", "metric_name"]
# Below this typical size, ten decimals leave at most five significant digits.
_SMALL = 1e-5


def restore_outcomes(experiment: Experiment, exact: list[list]) -> None:
    """Give back the lost digits. An outcome that was replaced since the save stays as it is."""
    if not exact or experiment.data.empty:
        return
    frame = experiment.data.full_df.copy()
    known = {tuple(row[:3]): row[3:] for row in exact}
    keys = frame[_KEY].itertuples(index=False, name=None)
    saved = np.array([known.get(key, [None, None]) for key in keys], dtype=float)
    present = frame[["mean", "sem"]].to_numpy()
    rounded = _is_rounded(present) & np.isclose(present, saved, rtol=1e-15, atol=0.51 * _STEP)
    if rounded.any():
        frame[["mean", "sem"]] = np.where(rounded, saved, present)
        experiment.attach_data(Data(df=frame))


def warn_if_rounded(outcomes: np.ndarray, name: str) -> None:
    """For what cannot be restored."""
    rounded = outcomes[_is_rounded(outcomes)]
    # Values that were typed with a few digits mostly end before the tenth decimal.
    cut_off = not _is_rounded(rounded, _DECIMALS - 1).all() or np.sum(outcomes == 0) > 1
    typical = np.median(np.abs(outcomes[outcomes != 0])) if outcomes.any() else 0.0
    if cut_off and typical < _SMALL:
        warnings.warn(
            f"{len(rounded)} values of {name} have no digits past the tenth decimal, at a typical "
            f"size of {typical:.1g}. Ax's storage rounds them so, until an experiment has one of "
            "this package's strategies. If they were stored that way, attach them again.",
            stacklevel=2,
        )


def _is_rounded(values: np.ndarray, decimals: int = _DECIMALS) -> np.ndarray:
    return np.isclose(values, values.round(decimals), rtol=1e-14, atol=0)
