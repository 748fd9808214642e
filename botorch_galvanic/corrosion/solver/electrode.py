"""One metal of a couple, for several cases at once. A mesh of one case serves them all."""

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.scans.curves import EXTENSION_LIMIT, CurveFamily
from botorch_galvanic.corrosion.solver.film import Segment


class Electrode:
    """A metal's curves and mesh and, once `settle` has been called, its solved state."""

    def __init__(self, name: str, curves: CurveFamily, mesh: Segment) -> None:
        self.name, self.curves, self.mesh = name, curves, mesh

    def nodal_terms(self, potential: Array, cases: np.ndarray) -> list[Array]:
        """Each node's current, its slope and its integral."""
        weights = self.mesh.weights[cases if len(self.mesh.weights) > 1 else 0]
        return [weights * term for term in self.curves.evaluate(potential, cases)]

    def settle(self, potential: Array) -> None:
        """Keep the profile and the net current."""
        cases = np.arange(len(potential))
        density, _, _ = self.curves.evaluate(potential, cases)
        self.profile = np.stack(np.broadcast_arrays(self.mesh.distance, potential, density))
        self.current = (self.mesh.weights * density).sum(axis=1)

    def error(self) -> Array:
        """An estimate of the net current's error."""
        _, potential, density = self.profile
        cases = np.arange(len(potential))
        fine, weights = self.mesh.oversample(potential)
        fine_density, _, _ = self.curves.evaluate(fine, cases)
        missed = (weights * fine_density).sum(axis=1) - self.current
        # The current has one sign all along a metal, unless too coarse a mesh makes it ring.
        ringing = (self.mesh.weights * np.abs(density)).sum(axis=1) - np.abs(self.current)
        return np.abs(missed) + ringing

    def beyond_data(self) -> Array:
        """For each case that rests on the curve beyond its data, the potential reached, or NaN."""
        _, potential, density = self.profile
        reached = np.full(len(potential), np.nan)
        for end, outwards, extreme in ((0, -1, np.min), (-1, 1, np.max)):
            overshoot = outwards * (potential - self.curves.potential[end])
            last = self.curves.current_density[:, [end]]
            changed = np.abs(density - last) > np.abs(last) / 2
            beyond = (overshoot > EXTENSION_LIMIT) | (changed & (overshoot > 1e-6))
            # A branch that stops short of zero may be carried there, if little current rests on it.
            fading = outwards * last[:, 0] <= 0
            extended = (beyond * self.mesh.weights * np.abs(density)).sum(axis=1)
            harmless = fading & (extended <= 0.01 * np.abs(self.current))
            reached = np.where(beyond.any(axis=1) & ~harmless, extreme(potential, axis=1), reached)
        return reached
