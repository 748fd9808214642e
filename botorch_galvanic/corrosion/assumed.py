"""A built-in couple of 304 stainless steel and aluminium alloy 7050, with ASSUMED kinetics.

The constants are plausible, not measured: they serve demonstrations and benchmarks, and must not
be used to size a real joint. Potentials are against SCE.
"""

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, flattened, positive
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.reactions import ACTIVATION_KELVIN
from botorch_galvanic.corrosion.scans.cell import CONVECTION_LAYER, STILL, Cell
from botorch_galvanic.corrosion.scans.curves import CurveFamily, PolarizationCurve
from botorch_galvanic.corrosion.solver.couple import solve_cases
from botorch_galvanic.corrosion.solver.geometry import geometries
from botorch_galvanic.corrosion.solver.solution import CoupleSolution

SMALL_BOX = {
    "temperature": (25.0, 45.0),
    "chloride": (1.0, 5.3),
    "film_thickness": (1e-5, 5e-3),
    "cathode_length": (0.01, 0.25),
}
LARGE_BOX = {
    "temperature": (20.0, 50.0),
    "chloride": (0.3, 5.3),
    "film_thickness": (7e-6, 5e-2),
    "cathode_length": (0.01, 0.5),
}
LOG_INPUTS = ("chloride", "film_thickness", "cathode_length")
ANODE_LENGTH = 0.01  # m

_CATHODE_POTENTIALS = np.linspace(-0.8, 0.0, 801)


def assumed_anode() -> PolarizationCurve:
    """AA7050 in every environment: 0.02 A/m² at −0.77 V, rising tenfold every 40 mV.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_anode
        >>> round(assumed_anode().corrosion_potential, 2)
        -0.77
    """
    potential = np.linspace(-0.85, -0.55, 601)
    return PolarizationCurve(potential, 0.02 * (10 ** ((potential + 0.77) / 0.04) - 1))


def _steel(
    potential: Array, temperature: ArrayLike, chloride: ArrayLike, layer: ArrayLike
) -> Array:
    """Passive dissolution, less oxygen reduction and hydrogen evolution, in A/m²."""
    kelvin = np.add(temperature, brine.ZERO_CELSIUS)
    arrhenius = np.exp(ACTIVATION_KELVIN * (1 / brine.ROOM_KELVIN - 1 / kelvin))
    oxygen = brine.oxygen_solubility(temperature, chloride) / brine.oxygen_solubility(25, 0.6)
    activation = 0.01 * arrhenius * oxygen * 10 ** (-(potential + 0.25) / 0.134)
    hydrogen = 0.01 * arrhenius * 10 ** (-(potential + 0.8) / 0.148)
    plateau = brine.limiting_current(temperature, chloride, layer)
    return 0.002 - activation * plateau / (activation + plateau) - hydrogen


def assumed_couple(
    temperature: ArrayLike,
    chloride: ArrayLike,
    film_thickness: ArrayLike,
    cathode_length: ArrayLike,
    anode_length: ArrayLike = ANODE_LENGTH,
) -> CoupleSolution:
    """The whole solution for the assumed couple. The inputs broadcast.

    Args:
        temperature: In °C.
        chloride: In mol/L.
        film_thickness: In m.
        cathode_length: In m.
        anode_length: In m.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_couple
        >>> assumed_couple(25, 0.6, [1e-5, 1e-3], 0.1).junction_rate().round().tolist()
        [26.0, 3.0]
    """
    shape, (celsius, molar, film, cathode, anode) = flattened(
        temperature=finite("temperature", temperature),
        chloride=finite("chloride", chloride),
        film_thickness=positive("film_thickness", film_thickness),
        cathode_length=positive("cathode_length", cathode_length),
        anode_length=positive("anode_length", anode_length),
    )
    _, cases = geometries(brine.conductivity(celsius, molar), film, anode, cathode)
    layer = np.minimum(film, CONVECTION_LAYER)

    def cathodes(rows: np.ndarray) -> CurveFamily:
        conditions = (column[rows, None] for column in (celsius, molar, layer))
        return CurveFamily(_CATHODE_POTENTIALS, _steel(_CATHODE_POTENTIALS, *conditions))

    return solve_cases(assumed_anode().family, cathodes, cases, shape)


def assumed_current(
    temperature: ArrayLike,
    chloride: ArrayLike,
    film_thickness: ArrayLike,
    cathode_length: ArrayLike,
) -> Array:
    """The A/m of `assumed_couple(temperature, chloride, film_thickness, cathode_length)`.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_current
        >>> print(f"{assumed_current(25, 0.6, 5e-3, 0.1):.2f} A/m")
        0.02 A/m
    """
    return assumed_couple(temperature, chloride, film_thickness, cathode_length).current


def synthetic_scans(
    temperature: float, chloride: float, cell: Cell = STILL, noise: float = 0.02, seed: int = 0
) -> tuple[PolarizationCurve, PolarizationCurve]:
    """SYNTHETIC scans of the assumed anode and cathode in `cell`, against SCE.

    Args:
        temperature: In °C.
        chloride: In mol/L.
        cell: Sets the layer that oxygen crosses. `Cell()` is still brine.
        noise: The relative standard deviation of each current, which also has a small absolute one.
        seed: Of the noise.

    Example:
        >>> from botorch_galvanic.corrosion import synthetic_scans
        >>> synthetic_scans(25, 0.6)[1]
        PolarizationCurve(576 points, -1.200 to -0.050 V)
    """
    generator = np.random.default_rng(seed)

    def measured(potential: Array, current: Array) -> PolarizationCurve:
        relative, absolute = noise * generator.standard_normal((2, len(potential)))
        return PolarizationCurve(potential, current * (1 + relative) + 1e-3 * absolute)

    anodic, cathodic = np.linspace(-0.82, -0.57, 251), np.linspace(-1.2, -0.05, 576)
    layer = cell.layer(temperature, chloride)
    return (
        measured(anodic, assumed_anode()(anodic)),
        measured(cathodic, _steel(cathodic, temperature, chloride, layer)),
    )
