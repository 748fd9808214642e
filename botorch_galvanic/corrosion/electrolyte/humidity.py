"""The film that deposited salt forms in humid air, at 25 °C."""

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, flattened, positive, require
from botorch_galvanic.corrosion.electrolyte import brine

DELIQUESCENCE_HUMIDITY = 75.3  # %
HIGHEST_HUMIDITY = 99.99  # %


def equilibrium_humidity(molality: Array) -> Array:
    """The relative humidity in % over brine of `molality` mol/kg, by Pitzer's equations."""
    root = np.sqrt(molality)
    osmotic = (
        1
        - 0.392 * root / (1 + 1.2 * root)
        + molality * (0.0765 + 0.2664 * np.exp(-2 * root))
        + 0.00127 * molality**2
    )
    return 100 * np.exp(-0.03603 * molality * osmotic)


def brine_film(relative_humidity: ArrayLike, salt_load: ArrayLike) -> tuple[Array, Array]:
    """The chloride (mol/L) and the thickness (m) of the film that salt draws from the air.

    Args:
        relative_humidity: In %, from 75.3 to 99.99.
        salt_load: The NaCl on the surface, in g/m².

    Example:
        >>> from botorch_galvanic.corrosion import brine_film
        >>> chloride, film = brine_film(90, 1)
        >>> print(f"{chloride:.2f} mol/L, {1e6 * film:.1f} µm")
        2.67 mol/L, 6.4 µm
    """
    humidity = finite("relative_humidity", relative_humidity)
    require(
        (humidity >= DELIQUESCENCE_HUMIDITY) & (humidity <= HIGHEST_HUMIDITY),
        humidity,
        f"relative_humidity must be {DELIQUESCENCE_HUMIDITY} to {HIGHEST_HUMIDITY} % "
        "(in drier air the salt forms no film)",
    )
    shape, (humidity, load) = flattened(
        relative_humidity=humidity, salt_load=positive("salt_load", salt_load)
    )
    table = np.geomspace(6.3, 1e-3, 2000)
    grams = np.interp(humidity, equilibrium_humidity(table), table) * brine.NACL_MOLAR_MASS
    chloride = brine.molarity(grams / (1000 + grams))
    film = load / (1000 * chloride * brine.NACL_MOLAR_MASS)
    return chloride.reshape(shape)[()], film.reshape(shape)[()]
