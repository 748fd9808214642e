"""Properties of air-saturated sodium chloride brine. Temperatures in °C, chloride in mol/L."""

import re

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, positive, within
from botorch_galvanic.corrosion.rates import FARADAY

TEMPERATURE_LIMITS = (0.0, 60.0)
CHLORIDE_LIMITS = (1e-4, 5.5)
NACL_MOLAR_MASS = 58.443  # g/mol
ZERO_CELSIUS = 273.15
ROOM_KELVIN = 298.15

# Wadsworth (2012), in µS/cm: for each power of the concentration, a polynomial in temperature.
_CONDUCTIVITY = {
    0.0: (-0.014,),
    1.0: (66591, 2172.2, 9.1584),
    1.5: (-37515, -3471.9, 69.11, -1.0777),
    2.0: (46091, 8760, -352.06, 3.8403),
    2.5: (-77300, -10646, 481.02, -4.9759),
    3.0: (98097, 5539.6, -242.12, 2.6452),
    3.5: (-68419, -1014.3, 43.97, -0.4871),
    4.0: (22654,),
    4.5: (-2799.6,),
}
# Benson and Krause: the logarithm of mg/L of oxygen in water, as a polynomial in 1 / kelvin.
_OXYGEN_IN_WATER = (-139.34411, 1.575701e5, -6.642308e7, 1.2438e10, -8.621949e11)
# The logarithm of brine's viscosity over water's, fitted to four values at 25 °C.
_RELATIVE_VISCOSITY = (0, 0.0853, 0.00808)
# kg/m³, as a polynomial in the percentage of salt by mass.
_DENSITY = (997.1, 7.41, -3.741e-2, 2.252e-3, -2.06e-5)


def conductivity(temperature: ArrayLike, chloride: ArrayLike) -> Array:
    """Electrical conductivity in S/m."""
    celsius, molar = _checked(temperature, chloride)
    series = sum(polyval(celsius, terms) * molar**power for power, terms in _CONDUCTIVITY.items())
    return 1e-4 * (series - 23.47 * celsius**2 * molar**2 * np.log(molar))


def oxygen_solubility(temperature: ArrayLike, chloride: ArrayLike) -> Array:
    """Dissolved oxygen in mol/m³, salted out after Weisenberger and Schumpe."""
    celsius, molar = _checked(temperature, chloride)
    in_water = np.exp(polyval(1 / (celsius + ZERO_CELSIUS), _OXYGEN_IN_WATER)) / 31.999
    return in_water * 10 ** (-(0.1461 - 0.000668 * (celsius - 25)) * molar)


def oxygen_diffusivity(temperature: ArrayLike, chloride: ArrayLike) -> Array:
    """Oxygen's diffusion coefficient in m²/s, scaled from 25 °C by Stokes and Einstein's law."""
    celsius, molar = _checked(temperature, chloride)
    fluidity = viscosity(25, molar) / viscosity(celsius, molar)
    return (2.05 - 0.146 * molar) * 1e-9 * fluidity * (celsius + ZERO_CELSIUS) / ROOM_KELVIN


def viscosity(temperature: ArrayLike, chloride: ArrayLike) -> Array:
    """Dynamic viscosity in Pa·s."""
    celsius, molar = _checked(temperature, chloride)
    water = 0.02939e-3 * np.exp(507.88 / (celsius + ZERO_CELSIUS - 149.3))
    return water * np.exp(polyval(molar, _RELATIVE_VISCOSITY))


def molarity(mass_fraction: Array) -> Array:
    """The mol/L of brine with that `mass_fraction` of salt, at 25 °C."""
    return mass_fraction * polyval(100 * mass_fraction, _DENSITY) / NACL_MOLAR_MASS


def molarity_from_per_cent(percentage: ArrayLike, unit: str) -> Array:
    """The mol/L of a `percentage` of NaCl, whose `unit` must say what it is a share of."""
    share, basis = np.divide(percentage, 100), re.sub(r"[-.%\s]", "", unit.lower())
    if basis in ("wt", "mass", "w/w", "m/m"):
        return molarity(share)
    if basis in ("w/v", "m/v"):
        return 1000 * share / NACL_MOLAR_MASS
    raise ValueError(
        f"{unit!r} cannot be converted to mol/L, since a per cent may be by mass or by volume. "
        "Write 'wt%' or '% w/v' of NaCl, or give mol/L."
    )


def density(chloride: ArrayLike) -> Array:
    """Density in kg/m³ at 25 °C."""
    _, molar = _checked(25, chloride)
    fractions = np.linspace(0, 0.28, 57)
    return np.interp(molar, molarity(fractions), polyval(100 * fractions, _DENSITY))


def limiting_current(temperature: ArrayLike, chloride: ArrayLike, layer: ArrayLike) -> Array:
    """The plateau 4 F D C / δ of oxygen reduction in A/m², across a `layer` of δ metres."""
    transport = oxygen_diffusivity(temperature, chloride) * oxygen_solubility(temperature, chloride)
    return 4 * FARADAY * transport / positive("layer", layer)


def _checked(temperature: ArrayLike, chloride: ArrayLike) -> tuple[Array, Array]:
    return (
        within("temperature", temperature, TEMPERATURE_LIMITS, "°C"),
        within("chloride", chloride, CHLORIDE_LIMITS, "mol/L"),
    )
