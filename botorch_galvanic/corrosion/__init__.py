"""The physics of a galvanic couple under a film of brine, in SI units, on NumPy and SciPy."""

from botorch_galvanic.corrosion import brine
from botorch_galvanic.corrosion.assumed import (
    LARGE_BOX,
    LOG_INPUTS,
    SMALL_BOX,
    assumed_anode,
    assumed_couple,
    assumed_current,
)
from botorch_galvanic.corrosion.couple import SolverError, solve_couple
from botorch_galvanic.corrosion.curves import PolarizationCurve
from botorch_galvanic.corrosion.rates import corrosion_rate, mass_loss
from botorch_galvanic.corrosion.solution import CoupleSolution, Profile

__all__ = [
    "LARGE_BOX",
    "LOG_INPUTS",
    "SMALL_BOX",
    "CoupleSolution",
    "PolarizationCurve",
    "Profile",
    "SolverError",
    "assumed_anode",
    "assumed_couple",
    "assumed_current",
    "brine",
    "corrosion_rate",
    "mass_loss",
    "solve_couple",
]
