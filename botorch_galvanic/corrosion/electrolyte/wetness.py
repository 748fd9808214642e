"""How long a salted surface spends under each film, over a weather series or a test cycle."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte.brine import TEMPERATURE_LIMITS
from botorch_galvanic.corrosion.electrolyte.durations import durations
from botorch_galvanic.corrosion.electrolyte.salts import SATURATED_HUMIDITY, SEA_SALT, Salt

CONDITIONS = ["temperature", "chloride", "film_thickness"]
# Conditions this close, in °C and in the logarithms of the other two, are taken at their mean.
# That changes a loss by about 0.2%, and leaves some fifty conditions of a year's thousands.
_CELL = np.array([4.0, 0.3, 0.3])
_COLUMNS = [*CONDITIONS, "humidity", "salt_load"]


@dataclass(frozen=True, eq=False)
class Wetness:
    """A surface's states over a series.

    Attributes:
        states: The surface's `temperature` (°C), and the `hours` spent so. Each row has either a
            `humidity` (%) and a `salt_load` (g/m²), or a stated `chloride` and `film_thickness`.
        salt: What the load consists of.
        gap_hours: The time between readings that are far apart, which is not counted.
    """

    states: pd.DataFrame
    salt: Salt
    gap_hours: float

    @property
    def hours(self) -> float:
        return float(self.states["hours"].sum())

    def conditions(
        self, salt: Salt | None = None, ranges: Iterable[tuple[str, float, float]] = ()
    ) -> pd.DataFrame:
        """A few rows of `temperature`, `chloride` and `film_thickness` that stand for the series.

        The charge over the series is the sum of each row's current times its `weight`, in hours.
        No row mixes hours from inside and outside any of the `ranges`: a name and its two ends.
        """
        films = self._films(salt or self.salt)
        place, weight = films[CONDITIONS].to_numpy(copy=True), films["weight"].to_numpy()
        place[:, 1:] = np.log(place[:, 1:])
        cell = pd.factorize(np.floor(place / _CELL) @ (1e6, 1e3, 1), sort=True)[0]
        for name, low, high in ranges:
            values = films[name].to_numpy()
            cell = pd.factorize(3 * cell + (values >= low) + (values > high), sort=True)[0]
        total = np.bincount(cell, weight)
        means = np.column_stack([np.bincount(cell, weight * x) / total for x in place.T])
        means[:, 1:] = np.exp(means[:, 1:])
        # Rounding must not carry a mean past the series' own ends, which may be a study's bounds.
        rows = pd.DataFrame(means, columns=CONDITIONS).assign(weight=total)
        return rows.assign(**{c: rows[c].clip(films[c].min(), films[c].max()) for c in CONDITIONS})

    def bounds(self) -> dict[str, tuple[float, float]]:
        """Round ends that hold every wet hour, even at the ends of the salt's doubts."""
        salts = [self.salt, *(salt for pair in self.salt.doubts() for salt in pair)]
        films = pd.concat([self._films(salt) for salt in salts])
        ends = {name: (films[name].min(), films[name].max()) for name in CONDITIONS if len(films)}
        return {name: outwards(*pair) for name, pair in ends.items()}

    def wet_hours(self) -> dict[str, float]:
        """All of them, and those that count as at a limit: `saturated`, `cold` and `hot`."""
        wet = self.states.loc[self._films(self.salt).index]
        which = {
            "all": wet["hours"] > 0,
            "saturated": wet["humidity"] > SATURATED_HUMIDITY,
            "cold": wet["temperature"] < TEMPERATURE_LIMITS[0],
            "hot": wet["temperature"] > TEMPERATURE_LIMITS[1],
        }
        return {name: float(wet["hours"][rows].sum()) for name, rows in which.items()}

    def _films(self, salt: Salt) -> pd.DataFrame:
        states, is_stated = self.states, self.states["chloride"].notna()
        film = salt.film(states["humidity"].fillna(0), states["salt_load"].fillna(0))
        columns = {
            "temperature": states["temperature"].clip(*TEMPERATURE_LIMITS),
            "chloride": states["chloride"].where(is_stated, film.chloride),
            "film_thickness": states["film_thickness"].where(is_stated, film.thickness),
            "weight": states["hours"] * np.where(is_stated, 1.0, film.share),
        }
        return pd.DataFrame(columns)[columns["weight"] > 0]


def wetness(
    weather: pd.DataFrame,
    salt_load: float | None,
    salt: Salt = SEA_SALT,
    cycles: float | None = None,
) -> Wetness:
    """The states of a surface with `salt_load` g/m² of `salt`, in what `read_weather` gives.

    A row's own salt load takes precedence, and a stated brine and film over both. With `cycles`,
    the series is repeated that many times.
    """
    if cycles is not None and not 0 < cycles < math.inf:
        raise ValueError(f"`cycles=` must be above 0, not {cycles}.")
    hours, gap_hours = durations(weather, is_cycle=cycles is not None)
    states = weather.reindex(columns=_COLUMNS).astype(float).assign(hours=hours * (cycles or 1))
    if "surface_temperature" in weather:
        surface = weather["surface_temperature"].fillna(weather["temperature"])
        dampness = vapour_pressure(states["temperature"]) / vapour_pressure(surface)
        states = states.assign(temperature=surface, humidity=states["humidity"] * dampness)
    is_stated = states["chloride"].notna()
    if (is_stated != states["film_thickness"].notna()).any():
        raise ValueError("A fog or a dip needs both its chloride and its film thickness.")
    states["humidity"] = states["humidity"].clip(upper=100).mask(is_stated)
    if salt_load is not None:
        states["salt_load"] = states["salt_load"].fillna(salt_load)
    if (states["salt_load"].isna() & ~is_stated).any() or (
        salt_load is not None and salt_load <= 0
    ):
        raise ValueError(
            "Give the salt on the surface, in g/m² and above 0: `values={'salt load': 1}`."
        )
    return Wetness(states.reset_index(drop=True), salt, gap_hours * (cycles or 1))


def outwards(low: float, high: float) -> tuple[float, float]:
    """The nearest ends of two digits that hold these."""

    def rounded(value: float, way: np.ufunc) -> float:
        step = 10.0 ** (math.floor(math.log10(abs(value) or 1)) - 1)
        return float(f"{way(round(value / step, 6)) * step:.2g}")

    return rounded(low, np.floor), rounded(high, np.ceil)


def vapour_pressure(celsius: ArrayLike) -> Array:
    """Over liquid water, in hPa: Magnus's formula with Alduchov and Eskridge's constants."""
    return 6.1094 * np.exp(17.625 * np.divide(celsius, np.add(celsius, 243.04)))
