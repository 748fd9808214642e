"""From the scans of a few specimens to the typical specimen of their metal."""

from collections.abc import Sequence

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, REPLICATES, Scores
from botorch_galvanic.corrosion.kinetics.tables import PARTS, Kinetics
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve

# One standard deviation between specimens: of each reaction's potential in V, and of log(plateau).
POTENTIAL_SCATTER, PLATEAU_SCATTER = 0.03, 0.12
# The typical scatter counts as much as this many replicates, since two or three say little of it.
_WORTH = 4
# The typical scatter of each of `PARTS` in logarithms, at ordinary Tafel slopes.
LOG_SCATTER = np.array([0.5, 1.5, 0.6, PLATEAU_SCATTER, 0.5])
_SHIFTED = {
    "active": "dissolution_scatter",
    "oxygen": "oxygen_scatter",
    "hydrogen": "hydrogen_scatter",
}


def precision(specimen: Kinetics) -> Array:
    """The weight of a specimen's tables in a mean, `PARTS` x 1 x m: small where it is guessed."""
    return 1 / (specimen.logs.var(axis=1, keepdims=True) + LOG_SCATTER[:, None, None] ** 2)


def combine(specimens: Sequence[Kinetics], scores: Scores) -> Kinetics:
    """The mean of each reaction, with draws that also carry the standard error of that mean.

    Replicates are averaged reaction by reaction, so they need not share a rest potential.
    """
    count, potential = len(specimens), specimens[0].potential
    weights = np.array([precision(specimen) for specimen in specimens])
    weights /= weights.sum(axis=0)
    tables = np.array([specimen.logs for specimen in specimens])
    logs = (weights * tables).sum(axis=0)

    pooled = (_WORTH + count - 1) * count
    deviations = count * weights * (tables[:, :, :1] - logs[:, :1])
    logs += (_replicate_scores(count, scores) * deviations).sum(axis=0) / np.sqrt(pooled)
    scatter(potential, logs, typical_error(count), scores)
    return Kinetics(
        potential,
        logs,
        np.exp(np.log([specimen.sharpness for specimen in specimens]).mean(axis=0)),
        np.exp(np.log([specimen.still_layer for specimen in specimens]).mean(axis=0)),
        any(specimen.passivates for specimen in specimens),
    )


def typical_error(count: int) -> float:
    """The share of the typical scatter that is left in the mean of that many specimens."""
    return float(np.sqrt(_WORTH / ((_WORTH + count - 1) * count)))


def scatter(potential: Array, logs: Array, size: float, scores: Scores) -> None:
    """Move each draw in `logs`, in place, by `size` times the typical scatter."""
    logs[PARTS.index("transport")] += size * PLATEAU_SCATTER * scores["plateau_scatter"][:, None]
    for part, source in _SHIFTED.items():
        shifts = size * POTENTIAL_SCATTER * scores[source]
        for row, shift in zip(logs[PARTS.index(part)], shifts, strict=True):
            row[:] = np.interp(potential - shift, potential, row)


def _replicate_scores(count: int, scores: Scores) -> Array:
    """count x 1 x draws x 1 scores, which weigh each replicate's departure from the mean."""
    further = np.random.default_rng(count).standard_normal((count, 1 + DRAWS))
    further[:, 0] = 0
    return np.vstack([*(scores[name] for name in REPLICATES), further])[:count, None, :, None]


def average_curves(curves: Sequence[PolarizationCurve]) -> PolarizationCurve:
    """The mean current of curves at each potential, over the range that all cover.

    Pass replicates to `simulate_scans` as they are: it then also counts their scatter.

    Args:
        curves: Curves on one reference scale.

    Example:
        >>> from botorch_galvanic.corrosion import PolarizationCurve, average_curves
        >>> curves = [PolarizationCurve([-1, 0], [-1, top]) for top in (1, 3)]
        >>> float(average_curves(curves)(0.0))
        2.0
    """
    if not curves:
        raise ValueError("There must be at least 1 curve to average; got none.")
    low = max(curve.potential[0] for curve in curves)
    high = min(curve.potential[-1] for curve in curves)
    if low >= high:
        raise ValueError(
            f"The replicates share no potentials: one ends at {high:.3f} V "
            f"and another starts at {low:.3f} V."
        )
    grids = (np.unique(np.clip(curve.potential, low, high)) for curve in curves)
    potential = max(grids, key=len)
    shared = {
        name: getattr(curves[0], name)
        for name in ("resistance", "rpm", "diffusion_layer")
        if len({getattr(curve, name) for curve in curves}) == 1
    }
    current = np.mean([curve(potential) for curve in curves], axis=0)
    return PolarizationCurve(potential, current, **shared)
