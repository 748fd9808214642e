"""A trend that is smooth between environments, where a few specimens cannot check its detail."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import PolynomialFeatures

from botorch_galvanic.learning.surrogate.trends import TableTrend
from botorch_galvanic.learning.tables import group_numbers
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.space import Space


@dataclass(frozen=True)
class SmoothedTrend(TableTrend):
    """A trend whose level, or its `log`, is a quadratic in the `costly` inputs.

    Its level is its value at the middle geometry. What is false in that would otherwise pass for
    scatter between specimens, and stay in the predictions.
    """

    space: Space
    costly: Sequence[Hashable]
    log: bool

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        every, values = table[list(self.costly)], self.values(table)
        sites = every.drop_duplicates()
        excess = self._levels(sites) - self._quadratic(sites) @ self._fitted[0]
        excess = excess[group_numbers(every, len(table))]
        return values * np.exp(-excess) if self.log else values - excess

    @property
    def removed(self) -> float:
        """The share of the level's variance that the quadratic leaves out."""
        return self._fitted[1]

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, float]:
        sites = self.space.only(self.costly)
        probes = sites.decode(sobol_points(torch.tensor(sites.bounds), 64).numpy())
        terms, levels = self._quadratic(probes), self._levels(probes)
        coefficients = np.linalg.lstsq(terms, levels)[0]
        return coefficients, float(np.var(levels - terms @ coefficients) / (levels.var() or 1))

    def _levels(self, sites: pd.DataFrame) -> np.ndarray:
        space = self.space
        middle = space.decode(space.bounds.mean(0, keepdims=True)).drop(columns=sites.columns)
        values = self.values(sites.merge(middle, how="cross")[space.names])
        return np.log(np.abs(values).clip(1e-300)) if self.log else values

    def _quadratic(self, sites: pd.DataFrame) -> np.ndarray:
        space = self.space.only(self.costly)
        low, high = space.bounds
        return PolynomialFeatures(2).fit_transform((space.encode(sites) - low) / (high - low))
