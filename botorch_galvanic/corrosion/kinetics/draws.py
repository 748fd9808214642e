"""The fixed draws that carry every doubt about a metal through the solver.

Each source of doubt has one standard normal score in each draw. Row 0 is all zeros, and gives the
best estimate. The scores are stratified, and uncorrelated over the other rows, so that few draws
suffice and each source's share of a result's variance can be read from them.
"""

from collections.abc import Sequence
from functools import cache
from statistics import NormalDist

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.reactions import PARAMETERS

DRAWS = 64
ROLES = ("anode", "cathode")
SCATTER = ("dissolution_scatter", "oxygen_scatter", "plateau_scatter", "hydrogen_scatter")
REPLICATES = ("first_replicate", "second_replicate")
SOURCES = (
    *PARAMETERS,
    *("explanation", "layer", "stirring", "blocking", "ohmic_share", "extension", "oxygen_bend"),
    *SCATTER,
    *REPLICATES,
)
Scores = dict[str, Array]
Interval = tuple[Array, Array]

_NORMAL_SCORES = np.array([NormalDist().inv_cdf((rank + 0.5) / DRAWS) for rank in range(DRAWS)])
# Ranks from the middle to the top. A band's mean is far steadier than any one of its draws.
_BANDS = (slice(40, 52), slice(52, 59), slice(59, 64))


@cache
def scores(role: str) -> Scores:
    """Each source's scores for the anode or the cathode, 1 + `DRAWS` long."""
    table = np.random.default_rng(0).standard_normal((DRAWS, len(ROLES) * len(SOURCES)))
    for _ in range(4):
        left, _, right = np.linalg.svd(
            _NORMAL_SCORES[table.argsort(axis=0).argsort(axis=0)], full_matrices=False
        )
        table = np.sqrt(DRAWS) * left @ right
    own = np.split(np.pad(table, ((1, 0), (0, 0))), len(ROLES), axis=1)[ROLES.index(role)]
    return dict(zip(SOURCES, own.T, strict=True))


def explained(departures: Array, role: str, sources: Sequence[str]) -> Array:
    """The part of the variance of `departures`, along their last axis, that is due to `sources`."""
    own = np.array([scores(role)[source][1:] for source in sources])
    return ((departures @ own.T / DRAWS) ** 2).sum(axis=-1)


def interval(best: Array, draws: Array, level: float) -> Interval:
    """The central interval around `best` of `draws`, whose last axis has `DRAWS` entries.

    Each tail's quantiles are taken as piecewise linear in the normal score.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level}.")
    score = NormalDist().inv_cdf((1 + level) / 2)
    knots = np.array([0, *(_NORMAL_SCORES[band].mean() for band in _BANDS)])
    # The share of each piece that lies below the score. The last one has no end.
    used = np.clip((score - knots[:-1]) / np.diff(knots), 0, [1, 1, np.inf])
    ends = []
    for side in (-1, 1):
        ordered = np.sort(side * (draws - best[..., None]), axis=-1)
        means = np.stack([ordered[..., band].mean(axis=-1) for band in _BANDS], axis=-1)
        ends.append(best + side * np.diff(np.maximum(means, 0), prepend=0) @ used)
    return ends[0], ends[1]


class Spread:
    """A quantity's draws on a scale that is logarithmic, unless they reach zero or change sign."""

    def __init__(self, best: Array, draws: Array) -> None:
        draws = np.where(np.isnan(draws[..., :1]), best[..., None], draws)
        draws = np.where(np.isnan(draws), draws[..., :1], draws)
        other_side = np.minimum(draws.max(axis=-1), -draws.min(axis=-1))
        self.scale = np.maximum(other_side, 0) + 0.05 * np.abs(draws).mean(axis=-1) + 1e-300
        heights = np.arcsinh(draws / self.scale[..., None])
        # Measured from the coarse mesh's own best estimate, so that the mesh's error cancels.
        self.departures = heights[..., 1:] - heights[..., :1]
        self.best = np.arcsinh(best / self.scale)

    def interval(self, level: float) -> Interval:
        low, high = interval(self.best, self.best[..., None] + self.departures, level)
        return self.scale * np.sinh(low), self.scale * np.sinh(high)

    @property
    def slope(self) -> Array:
        """Of the quantity against that scale, at the best estimate."""
        return self.scale * np.cosh(self.best)

    def sd(self) -> Array:
        """Root mean square on that scale, so that sd / value is the error of log(value)."""
        return self.slope * np.sqrt(np.mean(self.departures**2, axis=-1))
