"""Environments that reach the ends of the conditions that matter, so that none is extrapolated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from botorch_galvanic.campaign.schedule import Proposal
from botorch_galvanic.space import NumberInput, Point, Space

# A move by this share of an input's range hardly changes what a point teaches.
NEAR = 0.1


def reaching(
    proposals: Sequence[Proposal],
    known: Sequence[Point],
    where: Mapping[Any, Sequence],
    space: Space,
) -> list[Proposal]:
    """`proposals`, of which the nearest is moved onto each end that no `known` point has reached.

    A design comes near the ends of its inputs, but seldom onto them.
    """
    points = [dict(proposal.point) for proposal in proposals]
    for entry in space.inputs if points else ():
        if not (isinstance(entry, NumberInput) and entry.name in where):
            continue
        name, width = entry.name, np.ptp(entry.bounds)
        for way in (-1, 1):
            end = _settable_beyond(entry, way * max(way * value for value in where[name]), way)
            nearest = max(points, key=lambda point: way * point[name])
            is_short = all(way * point[name] < way * end for point in (nearest, *known))
            if is_short and np.ptp(entry.encode([nearest[name], end])) < NEAR * width:
                nearest[name] = end
    return [replace(old, point=point) for old, point in zip(proposals, points, strict=True)]


def _settable_beyond(entry: NumberInput, value: float, way: int) -> float:
    """The first value that can be set from `value` on, going down or up as `way` says."""
    if (levels := entry.levels) is None:
        return float(np.clip(value, entry.low, entry.high))
    ordered = levels[::way]
    return float(ordered[min(int(np.searchsorted(way * ordered, way * value)), len(levels) - 1)])
