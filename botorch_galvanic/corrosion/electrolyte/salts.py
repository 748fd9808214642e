"""The salts that settle on a joint, and the brine that each draws from the air, at 25 °C."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, flattened, require, within
from botorch_galvanic.corrosion.electrolyte.humidity import DELIQUESCENCE_HUMIDITY, brine_film

# Towards 100% the film's thickness has no limit, and hygrometers are only good to about 2%.
SATURATED_HUMIDITY = 98.0
# Brine that would spread thinner than this lies in drops of this height, in m. It was set on four
# logs of outdoor sensors: see benchmarks/humidity_classes.py.
DROP_HEIGHT = 20e-6
# With 95% probability the drops' height is right within this factor, and so is the current under
# brine too strong for NaCl, in which no scan is made.
DOUBT = 3.0
STRONGEST_NACL = 5.3  # mol/L


class Film(NamedTuple):
    """A joint passes `share` of the current that it would under a whole film of NaCl brine.

    Attributes:
        chloride: That brine's, in mol/L.
        thickness: That film's, in m.
        share: The part of the joint that is wet, times the strength of the salt's own brine.
    """

    chloride: Array
    thickness: Array
    share: Array


@dataclass(frozen=True, eq=False)
class Salt:
    """A deposit, as a table over the humidities at which it is wet.

    Attributes:
        name: What `salt=` calls it.
        humidity: In %, rising. Below the first the salt is dry.
        volume: The m³ of brine that one gram makes.
        chloride: The mol/L of the NaCl brine that is most like it.
        strength: The current under it, over the current under that NaCl brine.
        drop_height: Too little brine for a film of this many metres wets only a part of the joint.

    Example:
        >>> from botorch_galvanic.corrosion import salt_named
        >>> film = salt_named("sea salt").film(90, 1)
        >>> print(f"{film.chloride:.1f} mol/L, {1e6 * film.thickness:.0f} µm, {film.share:.0%} wet")
        2.6 mol/L, 20 µm, 30% wet
    """

    name: str
    humidity: Array
    volume: Array
    chloride: Array
    strength: Array
    drop_height: float = DROP_HEIGHT

    def film(self, humidity: ArrayLike, load: ArrayLike) -> Film:
        """What a `load` in g/m² forms at a relative `humidity` in %. They broadcast."""
        loads = finite("The salt load", load)
        require(loads >= 0, loads, "The salt load must be 0 g/m² or more")
        shape, (percent, grams) = flattened(
            humidity=within("The humidity", humidity, (0, 110), "%"), load=loads
        )
        # Dilute brine follows a power of what the air lacks to saturation.
        at, known = (
            -np.log(100 - p.clip(max=SATURATED_HUMIDITY)) for p in (percent, self.humidity)
        )
        volume, chloride, strength = (
            np.exp(np.interp(at, known, np.log(column)))
            for column in (self.volume, self.chloride, self.strength)
        )
        spread = grams * volume * (percent >= self.humidity[0])
        thickness = np.maximum(spread, self.drop_height)
        columns = chloride, thickness, strength * spread / thickness
        return Film(*(column.reshape(shape)[()] for column in columns))

    def doubts(self, level: float = 0.95) -> list[tuple[Self, Self]]:
        """For each doubt, the salt at both ends of an interval of probability `level`."""
        ends, is_unscanned = doubt_ends(DOUBT, level), self.strength < 1
        flat, tall = (replace(self, drop_height=by * self.drop_height) for by in ends)
        weak, strong = (replace(self, strength=self.strength * by**is_unscanned) for by in ends)
        return [(flat, tall), (weak, strong)][: 1 + is_unscanned.any()]


def doubt_ends(factor: float, level: float) -> tuple[float, float]:
    """The ends at the probability `level` of a multiplier that is within `factor` of 1 at 95%."""
    reach = NormalDist().inv_cdf((1 + level) / 2) / NormalDist().inv_cdf(0.975)
    return factor**-reach, factor**reach


def _sodium_chloride() -> Salt:
    humidity = 100 - np.geomspace(100 - DELIQUESCENCE_HUMIDITY, 100 - SATURATED_HUMIDITY, 40)
    humidity[0] = DELIQUESCENCE_HUMIDITY
    chloride, volume = brine_film(humidity, 1.0)
    return Salt("NaCl", humidity, volume, chloride, np.ones_like(humidity))


def _sea_salt() -> Salt:
    """Computed with PHREEQC's Pitzer database, and not checked against measurements below 74%."""
    humidity, microns, chloride, conductivity, oxygen = np.array(
        [  # %, µm for 1 g/m², mol/L, S/m, mol/m³
            (33, 0.146, 9.8, 8.51, 0.018),
            (40, 0.162, 8.99, 9.67, 0.022),
            (45, 0.182, 8.39, 10.4, 0.024),
            (50, 0.312, 7.68, 10.7, 0.026),
            (60, 0.426, 6.26, 11.5, 0.030),
            (65, 0.528, 5.83, 13.7, 0.033),
            (70, 0.908, 5.67, 18.8, 0.038),
            (73, 1.73, 5.46, 21.7, 0.040),
            (75, 3.01, 5.21, 22.7, 0.042),
            (80, 3.53, 4.44, 22.0, 0.054),
            (90, 6.05, 2.6, 17.3, 0.103),
            (98, 26.2, 0.599, 5.58, 0.208),
        ]
    ).T
    # In drier air than NaCl allows, the brine is mostly MgCl₂. A thin film's current follows the
    # root of its conductivity times its oxygen, so it is that of the last NaCl brine, scaled.
    transport, is_like_nacl = np.sqrt(conductivity * oxygen), chloride <= STRONGEST_NACL
    strength = np.where(is_like_nacl, 1, transport / transport[is_like_nacl][0])
    return Salt("sea salt", humidity, 1e-6 * microns, chloride.clip(max=STRONGEST_NACL), strength)


SEA_SALT, NACL = _sea_salt(), _sodium_chloride()
_SPELLINGS = {"seasalt": SEA_SALT, "sea": SEA_SALT, "nacl": NACL, "sodiumchloride": NACL}


def salt_named(name: str) -> Salt:
    """The salt of that `name`: "sea salt" or "NaCl", in any letter case.

    Example:
        >>> from botorch_galvanic.corrosion import salt_named
        >>> float(salt_named("nacl").film(60, 1).share)
        0.0
    """
    if (salt := _SPELLINGS.get("".join(filter(str.isalpha, str(name).lower())))) is None:
        raise ValueError(f"The salt must be 'sea salt' or 'NaCl', not {name!r}.")
    return salt
