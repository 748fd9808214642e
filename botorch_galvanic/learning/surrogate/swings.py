"""A trend's swings between environments, which a few specimens cannot tell from their scatter."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import PolynomialFeatures

from botorch_galvanic.learning.tables import group_numbers
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.space import Space

PROBES = 64

Values = Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True)
class Swings:
    """What a trend does over the `costly` inputs, at the middle geometry, beyond a quadratic.

    Attributes:
        log: Whether that is measured on the log of the trend.
        coefficients: Those of the quadratic.
        share: How much of the trend's variance between environments is left as swings.
    """

    trend: Values
    space: Space
    costly: Sequence[Hashable]
    log: bool
    coefficients: np.ndarray
    share: float

    @classmethod
    def of(cls, trend: Values, space: Space, costly: Sequence[Hashable], *, log: bool) -> Self:
        sites = space.only(costly)
        probes = sites.decode(sobol_points(torch.tensor(sites.bounds), PROBES).numpy())
        levels, terms = _levels(trend, space, probes, log), _quadratic(sites, probes)
        coefficients = np.linalg.lstsq(terms, levels)[0]
        left = np.var(levels - terms @ coefficients)
        share = float(left / levels.var()) if np.ptp(levels) else 0.0
        return cls(trend, space, costly, log, coefficients, share)

    def removed(self, table: pd.DataFrame) -> np.ndarray:
        """The trend without its swings."""
        every = table[list(self.costly)]
        sites = every.drop_duplicates()
        smooth = _quadratic(self.space.only(self.costly), sites) @ self.coefficients
        swings = _levels(self.trend, self.space, sites, self.log) - smooth
        swings = swings[group_numbers(every, len(table))]
        return self.trend(table) * np.exp(-swings) if self.log else self.trend(table) - swings


def _levels(trend: Values, space: Space, sites: pd.DataFrame, log: bool) -> np.ndarray:
    middle = space.decode(space.bounds.mean(0, keepdims=True)).drop(columns=sites.columns)
    values = trend(sites.merge(middle, how="cross")[space.names])
    return np.log(np.abs(values).clip(1e-300)) if log else values


def _quadratic(space: Space, sites: pd.DataFrame) -> np.ndarray:
    low, high = space.bounds
    return PolynomialFeatures(2).fit_transform((space.encode(sites) - low) / (high - low))
