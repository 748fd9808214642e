"""The hours that each row of a weather log, or of a test cycle, stands for."""

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.checks import Array

# A step is a gap if it is longer than this many hours, and than this many usual steps.
GAP_HOURS, GAP_STEPS = 6.0, 2.5
# A log has many readings between its gaps. With a larger share of long steps, they may be stages.
MOST_GAPS = 0.2


def durations(weather: pd.DataFrame, *, is_cycle: bool = False) -> tuple[Array, float]:
    """The hours of each row, and the hours in gaps.

    A stage lasts for its `duration`, or until the next one starts. A reading stands for the time
    half-way to its neighbours, and readings at one time, as with dates alone, share it equally.
    """
    if "duration" in weather:
        return weather["duration"].to_numpy(dtype=float), 0.0
    if (stages := _repeated_stages(weather)) is not None:
        return stages, 0.0
    times, which, repeats = np.unique(weather["hour"], return_inverse=True, return_counts=True)
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="lower")
    is_gap = steps > max(GAP_HOURS, GAP_STEPS * usual)
    if is_gap.mean() > MOST_GAPS or (is_cycle and steps.max() > GAP_STEPS / 2 * steps.min()):
        raise ValueError(
            f"The rows are from {steps.min():g} to {steps.max():g} hours apart, so they may be the "
            "stages of a test, or a log with gaps. Add a column 'duration (h)' with the time that "
            "each row lasts."
        )
    counted = np.where(is_gap, usual, steps)
    sides = np.pad(counted, 1, mode="edge")
    return ((sides[:-1] + sides[1:]) / 2 / repeats)[which], float((steps - counted).sum())


def _repeated_stages(weather: pd.DataFrame) -> Array | None:
    """If the rows are the starts of stages, their lengths. Only a programme repeats exactly."""
    steps = np.diff(weather["hour"]).round(6)
    states = weather.drop(columns="hour").fillna(-1).to_numpy(dtype=float)
    if not (steps.all() and np.diff(states, axis=0).any(axis=1).all()):
        return None
    for period in np.flatnonzero((states == states[0]).all(axis=1))[1:]:
        if all(np.array_equal(rows[period:], rows[:-period]) for rows in (states, steps)):
            # A last row that would begin another cycle marks the end of the test.
            return np.append(steps, steps[-period] if len(steps) % period else 0.0)
    return None
