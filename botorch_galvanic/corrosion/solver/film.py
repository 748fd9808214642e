"""Laplace's equation in a film of even thickness, reduced to the surface beneath it.

A mode of the surface potential with wavenumber k (a cosine on a strip, a Bessel function on a
disk) passes κ k tanh(k h) of current density per volt in a film of thickness h. The modes come
from spectral elements graded towards the metals' edges.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.solver.geometry import Cases

DEGREE = 4
# The mean logarithm of the ratio between neighbouring elements, above which accuracy suffers.
STEEPEST_GRADING = 1.6
# Gauss-Lobatto points. Newer NumPy gives even real roots a complex type.
_NODES = np.r_[-1.0, legendre.Legendre.basis(DEGREE).deriv().roots().real, 1.0]
_WEIGHTS = 2 / (DEGREE * (DEGREE + 1) * legendre.Legendre.basis(DEGREE)(_NODES) ** 2)
_SHAPES = np.linalg.inv(legendre.legvander(_NODES, DEGREE))
_GAUSS_POINTS, _GAUSS_WEIGHTS = legendre.leggauss(DEGREE)
_SLOPES = legendre.legval(_GAUSS_POINTS, legendre.legder(_SHAPES)).T
_FINE_POINTS, _FINE_WEIGHTS = legendre.leggauss(3 * DEGREE)
_TO_FINE = legendre.legval(_FINE_POINTS, _SHAPES)


class Elements(NamedTuple):
    """How many elements lie on the anode, on each half of the gap, and on the cathode."""

    anode: int
    gap: int
    cathode: int


class Segment:
    """Elements on one stretch of the surface for each case, numbered away from a metal's edge.

    They grow geometrically from a few times `finest`, and move smoothly with it and with the
    length, so that the discretization error is a smooth function of the geometry. `girth` gives
    the surface's width at distances from the edge, cases x elements x points.
    """

    def __init__(
        self, length: Array, finest: Array, elements: int, girth: Callable[[Array], Array]
    ) -> None:
        span = np.log1p(length / finest)[:, None]
        # Bending the exponent spends more elements far out, where most of the area lies.
        steps = np.linspace(0, 1, elements + 1)
        edges = finest[:, None] * np.expm1(span * steps * (1.6 - 0.6 * steps))
        self.is_gradual = span[:, 0] <= STEEPEST_GRADING * elements
        self._starts, self._half_widths = edges[:, :-1, None], np.diff(edges)[..., None] / 2
        self._girth = girth
        self._index = DEGREE * np.arange(elements)[:, None] + np.arange(DEGREE + 1)
        self.distance = np.zeros((len(length), elements * DEGREE + 1))
        self.distance[:, self._index] = self._at(_NODES)
        areas = self._areas(_NODES, _WEIGHTS)
        # The centre of a disk has no area, but the modes need every node to have some.
        areas = np.maximum(areas, 1e-6 * areas.max(axis=2, keepdims=True))
        self.weights = np.zeros_like(self.distance)
        for node in range(DEGREE + 1):
            self.weights[:, self._index[:, node]] += areas[..., node]

    def gradient(self) -> Array:
        """G, cases x (n - 1) x n, such that |G u|² is the integral of u'² over the area."""
        cases, size = self.distance.shape
        factors = np.sqrt(self._areas(_GAUSS_POINTS, _GAUSS_WEIGHTS)) / self._half_widths
        gradient = np.zeros((cases, size - 1, size))
        gradient[:, self._index[:, :-1, None], self._index[:, None]] = factors[..., None] * _SLOPES
        return gradient

    def oversample(self, values: Array) -> tuple[Array, Array]:
        """Nodal `values` at three times as many quadrature points, and those points' weights."""
        fine = values[:, self._index] @ _TO_FINE
        weights = self._areas(_FINE_POINTS, _FINE_WEIGHTS)
        return fine.reshape(len(values), -1), weights.reshape(len(weights), -1)

    def _at(self, points: Array) -> Array:
        return self._starts + self._half_widths * (points + 1)

    def _areas(self, points: Array, weights: Array) -> Array:
        return self._girth(self._at(points)) * self._half_widths * weights


class Surface:
    """The anode, the gap and the cathode as one line of nodes, from the anode's far end.

    The nodes inside the gap pass no current, so they are eliminated, and `size` counts the rest.
    """

    def __init__(self, cases: Cases, finest: Array, elements: Elements) -> None:
        self.cases = cases
        # A gap far below the finest element changes nothing, and would cost digits.
        gap = np.maximum(cases.gap, 1e-2 * finest) if elements.gap else np.zeros_like(finest)
        to_anode_end, to_cathode_end = cases.anode_length, gap + cases.cathode_length

        def segment(edge: Array, direction: int, length: Array, count: int) -> Segment:
            def girth(distance: Array) -> Array:
                position = edge[:, None, None] + direction * distance
                return cases.shape.girth(
                    to_anode_end[:, None, None] + position, to_cathode_end[:, None, None] - position
                )

            return Segment(length, finest, count, girth)

        origin = np.zeros_like(gap)
        stretches = [
            (origin, -1, cases.anode_length, elements.anode),
            (origin, 1, gap / 2, elements.gap),
            (gap, -1, gap / 2, elements.gap),
            (gap, 1, cases.cathode_length, elements.cathode),
        ]
        # Each segment, with the places of its nodes on the line. Neighbours share a node.
        self._parts: list[tuple[Segment, slice]] = []
        last = 0
        for edge, direction, length, count in stretches:
            first, last = last, last + DEGREE * count
            if count:
                backwards = slice(last, first - 1 if first else None, -1)
                nodes = slice(first, last + 1) if direction > 0 else backwards
                self._parts.append((segment(edge, direction, length, count), nodes))
        (self.anode, self.on_anode), *_, (self.cathode, on_line) = self._parts
        self._line_size = last + 1
        self._in_gap = np.arange(self.on_anode.start + 1, on_line.start)
        self.size = self._line_size - len(self._in_gap)
        self.on_cathode = slice(on_line.start - len(self._in_gap), self.size)
        self.is_gradual = np.all([part.is_gradual for part, _ in self._parts], axis=0)

    def join(self, anode: Array, cathode: Array) -> Array:
        """Nodal terms of the two metals side by side. Without a gap they share a node."""
        line = np.zeros((len(anode), self.size))
        line[:, self.on_anode] = anode
        line[:, self.on_cathode] += cathode
        return line

    def conductance(self) -> Array:
        """The matrices, cases x n x n, that turn nodal potentials into currents through the film.

        Written as κ Gᵀ f(G M⁻¹ Gᵀ) G with f(k²) = tanh(k h) / k, the gradient G and the weights
        M, they conserve charge and keep their digits however strongly the mesh is graded.
        """
        count, thickness = len(self.cases), self.cases.film_thickness[:, None]
        gradient = np.zeros((count, self._line_size - 1, self._line_size))
        weights = np.zeros((count, self._line_size))
        row = 0
        for part, nodes in self._parts:
            block = part.gradient()[:, :: nodes.step]
            gradient[:, row : row + block.shape[1], nodes] = block
            weights[:, nodes] += part.weights
            row += block.shape[1]
        scaled = gradient / np.sqrt(weights)[:, None]
        squares, modes = np.linalg.eigh(scaled @ scaled.mT)
        wavenumber = np.sqrt(np.maximum(squares, 1e-20))
        # Squaring drowns the long waves of a very fine mesh in rounding. The slower SVD does not.
        drowned = wavenumber[:, -1] * thickness[:, 0] > 1e6
        modes[drowned], wavenumber[drowned], _ = np.linalg.svd(scaled[drowned], full_matrices=False)
        gain = self.cases.conductivity[:, None] * np.tanh(wavenumber * thickness) / wavenumber
        factor = modes.mT @ gradient
        factor *= np.sqrt(gain)[..., None]
        if self._in_gap.size:
            gap, factor = factor[..., self._in_gap], np.delete(factor, self._in_gap, axis=2)
            factor -= gap @ np.linalg.solve(gap.mT @ gap, gap.mT @ factor)
        return factor.mT @ factor
