"""The physics of a galvanic couple under a film of brine, in SI units, on NumPy and SciPy."""

from botorch_galvanic.corrosion.assumed import (
    LARGE_BOX,
    LOG_INPUTS,
    SMALL_BOX,
    assumed_anode,
    assumed_couple,
    assumed_current,
    synthetic_scans,
)
from botorch_galvanic.corrosion.depth import trench_depth
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.electrolyte.humidity import brine_film
from botorch_galvanic.corrosion.electrolyte.salts import Salt, salt_named
from botorch_galvanic.corrosion.kinetics.metal_fit import (
    CathodeFit,
    MetalFit,
    fit_anode,
    fit_cathode,
)
from botorch_galvanic.corrosion.kinetics.trend import CoupleTrend, fit_trend
from botorch_galvanic.corrosion.rates import corrosion_rate, mass_loss
from botorch_galvanic.corrosion.scan_solution import ScanSolution
from botorch_galvanic.corrosion.scans.averaging import average_curves
from botorch_galvanic.corrosion.scans.cell import (
    REFERENCE_ELECTRODES,
    Cell,
    convert_reference,
    reference_potential,
)
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve
from botorch_galvanic.corrosion.simulation import ScanWarning, simulate_scans
from botorch_galvanic.corrosion.solver.couple import SolverError, solve_couple
from botorch_galvanic.corrosion.solver.geometry import SHAPES
from botorch_galvanic.corrosion.solver.solution import CoupleSolution, Profile

__all__ = [
    "LARGE_BOX",
    "LOG_INPUTS",
    "REFERENCE_ELECTRODES",
    "SHAPES",
    "SMALL_BOX",
    "CathodeFit",
    "Cell",
    "CoupleSolution",
    "CoupleTrend",
    "MetalFit",
    "PolarizationCurve",
    "Profile",
    "Salt",
    "ScanSolution",
    "ScanWarning",
    "SolverError",
    "assumed_anode",
    "assumed_couple",
    "assumed_current",
    "average_curves",
    "brine",
    "brine_film",
    "convert_reference",
    "corrosion_rate",
    "fit_anode",
    "fit_cathode",
    "fit_trend",
    "mass_loss",
    "reference_potential",
    "salt_named",
    "simulate_scans",
    "solve_couple",
    "synthetic_scans",
    "trench_depth",
]
