"""The junction rate of the real couple, from its simulation and what is known of the current.

Each frame has the columns `predicted`, `low` and `high`, and the same rows.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

ESTIMATE = ["predicted", "low", "high"]


def correction(real: pd.DataFrame, simulated: pd.DataFrame) -> np.ndarray:
    """The real current over the simulated one. It tends to 1 where the couple may be reversed."""
    cushion = _cushion(simulated)
    return (real["predicted"].clip(lower=0) + cushion).to_numpy() / (
        simulated["predicted"].clip(lower=0) + cushion
    ).to_numpy()


def corrected(rate: pd.DataFrame, real: pd.DataFrame, simulated: pd.DataFrame) -> pd.DataFrame:
    """`rate` times the correction, with the relative doubts of both added in quadrature.

    The rate keeps all of its own, since a current says little of how sharp the attack is.
    """
    value, low, high = (
        rate[ESTIMATE].clip(lower=0).mul(correction(real, simulated), axis=0).to_numpy().T
    )
    current, least, most = (
        real[ESTIMATE].clip(lower=0).add(_cushion(simulated), axis=0).to_numpy().T
    )
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        down = np.hypot(np.log(value / np.abs(low)), np.log(current / least))
        up = np.hypot(np.log(high / value), np.log(most / current))
        # Far from zero that is a factor. Near it no factor would do, and the reaches add up.
        high = np.fmin(value * np.exp(up), high * most / current)
    low = np.where(value > 0, value * np.exp(-down), 0)
    return rate.assign(predicted=value, low=low, high=np.maximum(high, value))


def _cushion(simulated: pd.DataFrame) -> pd.Series:
    """How far the current's interval reaches below zero, so that no ratio is one of two zeros."""
    return np.maximum(-simulated["low"], 1e-3 * simulated["high"]).clip(lower=1e-100)


def at_least(rate: pd.DataFrame, floor: pd.DataFrame) -> pd.DataFrame:
    return rate.assign(**{end: np.maximum(rate[end], floor[end]) for end in ESTIMATE})


def probability_below(table: pd.DataFrame, limit: float, level: float) -> np.ndarray:
    """From an interval of probability `level`: normal on each side, in logs if it is positive."""
    ends = np.column_stack([table[ESTIMATE], np.full(len(table), limit)])
    is_positive = (ends > 0).all(axis=1)
    ends[is_positive] = np.log(ends[is_positive])
    value, low, high, bar = ends.T
    reach = np.where(bar > value, high - value, value - low) / ndtri((1 + level) / 2)
    return ndtr((bar - value) / (reach + 1e-100))
