"""The plain mean of curves."""

from collections.abc import Sequence

import numpy as np

from botorch_galvanic.corrosion.scans.curves import PolarizationCurve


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
