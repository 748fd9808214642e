"""Faraday's law."""

from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, positive

FARADAY = 96485.33212  # C/mol
SECONDS_PER_YEAR = 365.25 * 86400
ALUMINIUM_EQUIVALENT_WEIGHT = 8.99  # g per mole of electrons
ALUMINIUM_DENSITY = 2.70  # g/cm³


def corrosion_rate(
    current_density: ArrayLike,
    equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
    density: float = ALUMINIUM_DENSITY,
) -> Array:
    """Penetration in mm/year at `current_density` in A/m². `density` is in g/cm³."""
    charge = finite("current_density", current_density) * SECONDS_PER_YEAR
    return mass_loss(charge, equivalent_weight) / (1000 * positive("density", density))


def mass_loss(charge: ArrayLike, equivalent_weight: float) -> Array:
    """The grams of metal that `charge` coulombs dissolve."""
    return finite("charge", charge) * positive("equivalent_weight", equivalent_weight) / FARADAY
