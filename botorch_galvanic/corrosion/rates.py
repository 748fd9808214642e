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
    """The rate of penetration in mm/year.

    Args:
        current_density: In A/m².
        equivalent_weight: The metal's, in g per mole of electrons.
        density: The metal's, in g/cm³.

    Example:
        >>> from botorch_galvanic.corrosion import corrosion_rate
        >>> print(f"{corrosion_rate(1.0):.2f} mm/year")
        1.09 mm/year
    """
    charge = finite("current_density", current_density) * SECONDS_PER_YEAR
    return mass_loss(charge, equivalent_weight) / (1000 * positive("density", density))


def mass_loss(charge: ArrayLike, equivalent_weight: float) -> Array:
    """The grams of metal that a charge dissolves.

    Args:
        charge: In coulombs.
        equivalent_weight: The metal's, in g per mole of electrons.

    Example:
        >>> from botorch_galvanic.corrosion import mass_loss
        >>> print(f"{mass_loss(3600, 8.99):.3f} g")
        0.335 g
    """
    return finite("charge", charge) * positive("equivalent_weight", equivalent_weight) / FARADAY
