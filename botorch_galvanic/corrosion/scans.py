"""From measured scans to the couple's current."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion import brine
from botorch_galvanic.corrosion.cell import Cell
from botorch_galvanic.corrosion.couple import geometries, solve_cases
from botorch_galvanic.corrosion.curves import PolarizationCurve
from botorch_galvanic.corrosion.solution import CoupleSolution
from botorch_galvanic.corrosion.thin_film import fit_cathode


def average_curves(curves: Sequence[PolarizationCurve]) -> PolarizationCurve:
    """The mean current of replicates on one reference scale, over the range that all cover."""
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
    return PolarizationCurve(potential, np.mean([curve(potential) for curve in curves], axis=0))


def simulate_scans(
    anode: PolarizationCurve,
    cathode: PolarizationCurve,
    cell: Cell,
    temperature: float,
    chloride: float,
    film_thickness: ArrayLike,
    cathode_length: ArrayLike,
    anode_length: ArrayLike = 0.01,
) -> CoupleSolution:
    """Solve the couple from two scans on one reference scale, for geometries in metres.

    The cathode's oxygen plateau, measured in `cell`, is rescaled to each film. The anode's scan is
    used as it is. The conductivity follows from `temperature` (°C) and `chloride` (mol/L).
    """
    conductivity = brine.conductivity(temperature, chloride)
    shape, cases = geometries(conductivity, film_thickness, anode_length, cathode_length)
    fit = fit_cathode(cathode, cell, temperature, chloride)
    return solve_cases(
        anode.family, lambda rows: fit.family(cases.film_thickness[rows]), cases, shape
    )
