"""The depth of the trench that a couple digs at the anode's edge.

A dissolving surface recedes in every direction, so a trench is wider than it is deep. Its depth d
is taken as the mean, over the first 2 d from the junction, of what a flat surface would lose. That
is the flat loss for a broad attack, and √(A / 2) for a sharp one with the cross-section A.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, flattened, positive, require
from botorch_galvanic.corrosion.solver.geometry import shape_named

# The trench's width over its depth, and the power by which the flat loss falls near the edge. Both
# were set on the named joints of benchmarks/trench.py and on its random ones of seed 0.
WIDTH, FALL = 2.0, 2 / 3
DOUBT = 1.25  # With 95% probability the rule is right within this factor.
_HALVINGS = 45


def trench_depth(
    junction_loss: ArrayLike,
    mean_loss: ArrayLike,
    film_thickness: ArrayLike,
    anode_length: ArrayLike,
    cathode_length: ArrayLike = 1.0,
    gap: ArrayLike = 0.0,
    shape: str = "strip",
) -> Array:
    """The depth at the anode's edge, from the losses of a flat surface. All lengths are in m.

    Args:
        junction_loss: The junction rate times the time. Infinity gives the sharpest attack.
        mean_loss: The mean rate over the anode times the time.
        film_thickness, anode_length, cathode_length, gap, shape: As in `solve_couple`.

    Example:
        >>> from botorch_galvanic.corrosion import trench_depth
        >>> (1e3 * trench_depth([0.02, 0.2], [1e-4, 1e-3], 2e-5, 0.01)).round(2).tolist()
        [0.7, 2.23]
    """
    size, (edge, mean, film, anode, cathode, gaps) = flattened(
        junction_loss=finite("junction_loss", np.minimum(junction_loss, 1e9)),
        mean_loss=finite("mean_loss", mean_loss),
        film_thickness=positive("film_thickness", film_thickness),
        anode_length=positive("anode_length", anode_length),
        cathode_length=positive("cathode_length", cathode_length),
        gap=finite("gap", gap),
    )
    require(mean >= 0, mean, "mean_loss must be 0 or more")
    girth, edge = shape_named(shape).girth, np.maximum(edge, mean)

    def band(width: Array) -> Array:
        """The anode's area within that distance of its edge, per length of the edge."""
        across = girth(anode - width / 2, width / 2 + gaps + cathode)
        return width * across / girth(anode, gaps + cathode)

    def flat_mean(area: Array, reach: Array) -> Array:
        """Level within `reach` of the edge, then a power and, past the film's depth, 1/x."""
        near, far = 1 + area / reach, 1 + area / np.maximum(reach, film)
        return edge / (near**FALL * far ** (1 - FALL))

    def mean_within(width: Array) -> Array:
        return flat_mean(band(np.minimum(width, anode)), reach)

    reach = _root(lambda reach: flat_mean(band(anode), reach) - mean, 1e-40 * anode, 1e9 * anode)
    depth = _root(lambda depth: depth - mean_within(WIDTH * depth), mean + 1e-30, edge + 1e-30)
    return np.where(mean > 0, depth, 0.0).reshape(size)[()]


def _root(rising: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Where each element of a function crosses zero, by bisection on a log scale."""
    for _ in range(_HALVINGS):
        middle = np.sqrt(low * high)
        is_above = rising(middle) > 0
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return np.sqrt(low * high)
