"""How long a salted surface spends under each film, over a weather series."""

from dataclasses import dataclass

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte.brine import TEMPERATURE_LIMITS
from botorch_galvanic.corrosion.electrolyte.humidity import DELIQUESCENCE_HUMIDITY, brine_film

# Towards 100% the film's thickness has no limit, and hygrometers are only good to about 2%.
SATURATED_HUMIDITY = 98.0
# A step is a gap if it is longer than this many hours, and than this many usual steps.
GAP_HOURS, GAP_STEPS = 6.0, 2.5


@dataclass(frozen=True)
class Wetness:
    """The distinct wet conditions of a series, with the hours spent in each, and its totals."""

    temperature: Array  # °C
    chloride: Array  # mol/L
    film_thickness: Array  # m
    duration: Array  # h
    hours: float
    gap_hours: float
    saturated_hours: float
    cold_hours: float
    hot_hours: float


def wetness(hour: Array, temperature: Array, humidity: Array, salt_load: float) -> Wetness:
    """From readings in order of time (h, °C and %), for a load of NaCl in g/m².

    A wet reading beyond the saturated humidity, or beyond the temperatures for which the brine's
    properties are known, counts as if it were at that limit.
    """
    duration, gap_hours = durations(hour)
    wet = humidity >= DELIQUESCENCE_HUMIDITY
    celsius, percent, spent = temperature[wet], humidity[wet], duration[wet]
    counted = [celsius.clip(*TEMPERATURE_LIMITS), np.minimum(percent, SATURATED_HUMIDITY)]
    # No sensor is better than a tenth, and a long log repeats few such pairs.
    distinct, which = np.unique(np.round(counted, 1), axis=1, return_inverse=True)
    return Wetness(
        distinct[0],
        *brine_film(distinct[1], salt_load),
        duration=np.bincount(which.ravel(), spent).astype(float),
        hours=float(duration.sum()),
        gap_hours=gap_hours,
        saturated_hours=float(spent[percent > SATURATED_HUMIDITY].sum()),
        cold_hours=float(spent[celsius < TEMPERATURE_LIMITS[0]].sum()),
        hot_hours=float(spent[celsius > TEMPERATURE_LIMITS[1]].sum()),
    )


def durations(hour: Array) -> tuple[Array, float]:
    """The hours that each reading stands for, half-way to its neighbours; and the hours in gaps.

    Readings at one time, as in a log with dates alone, share its hours equally.
    """
    times, which, repeats = np.unique(hour, return_inverse=True, return_counts=True)
    steps = np.diff(times)
    usual = np.median(steps)
    counted = np.where(steps > max(GAP_HOURS, GAP_STEPS * usual), usual, steps)
    sides = np.pad(counted, 1, mode="edge")
    return ((sides[:-1] + sides[1:]) / 2 / repeats)[which], float((steps - counted).sum())
