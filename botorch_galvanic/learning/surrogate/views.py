"""The declared list of views of a table: its scales, each with and without the trend."""

import math
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.scales import OutputScale, evener_in_logs
from botorch_galvanic.learning.surrogate.smoothing import SmoothedTrend
from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.space import NumberInput, Space

# A sound trend's level departs from a quadratic by about this share of its variance.
USUAL_DETAIL = 0.05


class View(NamedTuple):
    """All the rows on some scales, their trend, and what a GP is to see of them."""

    data: ScaledData
    trend: TableTrend | None
    observations: Observations


def views_of(
    data: ScaledData,
    trend: TableTrend | None,
    held: np.ndarray,
    fitted: np.ndarray,
    *,
    inputs: bool,
    output: bool,
) -> list[View]:
    """Those of the `fitted` rows, on scales that suit the `held` ones. Both are masks.

    `inputs` and `output` say which scales are open to choice.
    """
    return [
        view
        for space, scale in _scales(data.rows(held), inputs=inputs, output=output)
        for view in _with_trends(replace(data, space=space, output=scale), trend, fitted)
    ]


def _scales(data: ScaledData, *, inputs: bool, output: bool) -> list[tuple[Space, OutputScale]]:
    positive = _positive_inputs(data) if inputs else {}
    even = [name for name, values in positive.items() if evener_in_logs(values)]
    linear = root = log = data.output
    if output and np.ptp(data.y):
        root, log = linear.square_root(data.y), linear.logarithmic(data.y)
        if _shares_of_the_output(data, log):
            linear = root = log
    pairs = [
        ([], linear),
        (even, linear),
        (even, root),
        (even, log),
        # A power law shows only with all its logs at once.
        (list(positive), log),
    ]
    declared = [entry.name for entry in data.space.inputs if entry.log]
    return [
        (data.space.with_logs([*declared, *names]), scale)
        for names, scale in dict.fromkeys((tuple(names), scale) for names, scale in pairs)
    ]


def _with_trends(data: ScaledData, trend: TableTrend | None, rows: np.ndarray) -> list[View]:
    """`data` with its trend, without it, and with it smoothed between the groups' environments."""
    seen = data.rows(rows).observations()
    views = [View(data, trend, seen)]
    if trend is None:
        return views
    views.append(View(data, trend, replace(seen, trend=0 * seen.trend)))
    space, constant = data.space, set(seen.environment)
    costly = [name for name in space.names if constant.issuperset(space.positions([name]))]
    if seen.grouped and 0 < len(costly) < len(space.names):
        smooth = SmoothedTrend(trend.function, trend.takes_frames, space, costly, data.output.log)
        # A trend need not be defined all over the box that holds the data.
        with suppress(ValueError):
            data = replace(data, trend=smooth(data.table))
            odds = math.log(smooth.removed / USUAL_DETAIL + 1e-9)
            views.append(View(data, smooth, replace(data.rows(rows).observations(), log_odds=odds)))
    return views


def _shares_of_the_output(data: ScaledData, log: OutputScale) -> bool:
    """Whether the stated shared errors are more alike in logs than in the output's units.

    A group has one such error on the model's scale, which must then be the log.
    """
    if data.shared_sd is None or not (rows := data.shared_sd > 0).any():
        return False
    sizes = np.log(data.shared_sd[rows])
    return bool(np.std(sizes - np.log(log.slope(data.y[rows]))) < np.std(sizes))


def _positive_inputs(data: ScaledData) -> dict[Hashable, np.ndarray]:
    """The values of each input for which a log scale is possible, and would differ."""
    columns = {
        entry: data.X[:, data.space.positions([entry.name])[0]]
        for entry in data.space.inputs
        if isinstance(entry, NumberInput) and not entry.log
    }
    return {
        entry.name: x
        for entry, x in columns.items()
        if min(entry.low, x.min()) > 0 and len(np.unique(x)) > 2
    }
