"""Interpolation along one input of the couple."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, positive

_NARROW_GAP = 2e-4  # m: wider ones are spaced by their logarithm


def scaled(name: str, value: ArrayLike) -> Array:
    """An input on the scale along which the couple changes evenly."""
    if name == "temperature":
        return np.asarray(value, dtype=float)
    return np.log(positive(name, np.add(value, _NARROW_GAP * (name == "gap"))))


@dataclass(frozen=True)
class ChebyshevAxis:
    """Piecewise polynomials in one input, which go on as straight lines past its range."""

    name: str
    breaks: tuple[float, ...]  # one for a fixed input
    degree: int

    def scaled(self, value: ArrayLike) -> Array:
        return scaled(self.name, value)

    @property
    def nodes(self) -> Array:
        """Chebyshev points of each piece, in the input's own unit."""
        steps = (chebpts2(self.degree + 1)[1:] + 1) / 2
        edges = self.scaled(self.breaks)
        points = np.concatenate([edges[:1], *(a + (b - a) * steps for a, b in pairwise(edges))])
        if self.name != "temperature":
            points = np.exp(points) - _NARROW_GAP * (self.name == "gap")
        return np.clip(points, self.breaks[0], self.breaks[-1])

    def weights(self, values: Array) -> Array:
        """Each value's weight on each node."""
        at, edges = self.scaled(values), self.scaled(self.breaks)
        inside = np.clip(at, edges[0], edges[-1])
        # A chord near the end is steadier than the polynomial's own slope there.
        chord, terms = np.ptp(edges) / 10 + 1e-9, self._terms(inside)
        before = self._terms(inside - chord * np.sign(at - inside))
        terms += (terms - before) * np.abs(at - inside)[:, None] / chord
        return terms @ np.linalg.inv(self._terms(self.scaled(self.nodes)))

    def _terms(self, at: Array) -> Array:
        pieces = (
            chebvander(np.clip(2 * (at - a) / (b - a) - 1, -1, 1), self.degree)[:, 1:]
            for a, b in pairwise(self.scaled(self.breaks))
        )
        return np.hstack([np.ones((len(at), 1)), *pieces])
