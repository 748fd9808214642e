"""Tabulated polarization curves."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, positive, within

# How far past either end of its data, in volts, a curve is trusted.
EXTENSION_LIMIT = 0.025


class CurveFamily:
    """Piecewise-linear curves on one sorted grid of m potentials, as the solver reads them.

    `current_density` is k x m. Past either end a curve follows the chord of its last
    `EXTENSION_LIMIT` volts, or stays level where that chord falls.
    """

    def __init__(self, potential: Array, current_density: Array) -> None:
        self.potential, self.current_density = potential, current_density
        widths, rows = np.diff(potential), np.arange(len(current_density))
        areas = widths * (current_density[:, 1:] + current_density[:, :-1]) / 2
        areas = np.pad(areas, ((0, 0), (1, 0)))

        # The integral is least where the current turns anodic, whatever the noise around zero.
        rest = np.cumsum(areas, axis=1).argmin(axis=1)
        # Summing outwards from there keeps the huge currents at the ends from costing digits.
        above = np.arange(len(potential)) > rest[:, None]
        self._integral = np.cumsum(areas * above, axis=1)
        self._integral[:, :-1] -= np.cumsum((areas * ~above)[:, :0:-1], axis=1)[:, ::-1]

        left = np.clip(rest - (current_density[rows, rest] > 0), 0, len(widths) - 1)
        before, after = current_density[rows, left], current_density[rows, left + 1]
        crosses = (before <= 0) & (after > 0)
        share = -before / np.where(crosses, after - before, 1)
        self.corrosion_potential = np.where(
            crosses, potential[left] + share * widths[left], potential[rest]
        )

        low = min(np.searchsorted(potential, potential[0] + EXTENSION_LIMIT), len(widths))
        high = max(np.searchsorted(potential, potential[-1] - EXTENSION_LIMIT) - 1, 0)
        ends = np.diff(current_density[:, [0, low, high, -1]])[:, ::2]
        ends = np.maximum(ends / np.diff(potential[[0, low, high, -1]])[::2], 0)
        self._slope = np.hstack([ends[:, :1], np.diff(current_density) / widths, ends[:, 1:]])

    def evaluate(self, potential: Array, cases: np.ndarray) -> tuple[Array, Array, Array]:
        """The current density, its slope and its integral at `potential`, len(cases) x n.

        A family of one curve serves every case.
        """
        rows = cases[:, None] if len(self.current_density) > 1 else 0
        segment = np.searchsorted(self.potential, potential)
        start = np.maximum(segment - 1, 0)
        offset = potential - self.potential[start]
        first, slope = self.current_density[rows, start], self._slope[rows, segment]
        current = first + slope * offset
        return current, slope, self._integral[rows, start] + offset * (first + current) / 2


class PolarizationCurve:
    """Current density in A/m² (anodic positive) against potential in V, linear between points.

    Args:
        potential: V, in any order. Currents at a repeated potential are averaged.
        current_density: A/m², one for each potential.
        resistance: The uncompensated resistance that is still in the potentials, in Ω·m²
            (1 Ω·cm² is 1e-4). It is 0 for a curve that is already corrected, and None if unknown.
        rpm: The speed of the disk on which this curve was measured, if it differs from the cell's.
        diffusion_layer: The layer in m during this scan, if it differs from the cell's.

    Example:
        >>> from botorch_galvanic.corrosion import PolarizationCurve
        >>> curve = PolarizationCurve([-0.8, -0.6], [-1.0, 3.0], resistance=12e-4)
        >>> round(curve.corrosion_potential, 3)
        -0.75
    """

    def __init__(
        self,
        potential: ArrayLike,
        current_density: ArrayLike,
        *,
        resistance: float | None = None,
        rpm: float | None = None,
        diffusion_layer: float | None = None,
    ) -> None:
        if resistance is not None:
            resistance = float(within("resistance", resistance, (0, np.inf), "Ω·m²"))
        self.resistance = resistance
        self.rpm = None if rpm is None else float(positive("rpm", rpm))
        self.diffusion_layer = (
            None if diffusion_layer is None else float(positive("diffusion_layer", diffusion_layer))
        )
        volts, current = finite("potential", potential), finite("current_density", current_density)
        if volts.ndim != 1 or volts.shape != current.shape:
            raise ValueError(
                "potential and current_density must be vectors of one length; "
                f"got shapes {volts.shape} and {current.shape}."
            )
        self.potential, group, repeats = np.unique(volts, return_inverse=True, return_counts=True)
        if len(self.potential) < 2:
            raise ValueError(
                f"A curve needs at least 2 different potentials; got {len(self.potential)}."
            )
        self.current_density = np.bincount(group, current) / repeats
        self.potential.flags.writeable = self.current_density.flags.writeable = False

    def replace(self, **changes: Any) -> Self:
        """A copy of this curve, with `changes` to any of the constructor's arguments."""
        names = ("potential", "current_density", "resistance", "rpm", "diffusion_layer")
        curve = type(self)(**{name: getattr(self, name) for name in names} | changes)
        # A subclass's own attributes, such as a scan's notes, carry over. What is cached does not.
        own = vars(self).keys() - vars(curve).keys() - set(vars(PolarizationCurve))
        vars(curve).update({name: vars(self)[name] for name in own})
        return curve

    @cached_property
    def family(self) -> CurveFamily:
        """This curve in the form that the solver reads."""
        return CurveFamily(self.potential, self.current_density[None])

    @property
    def corrosion_potential(self) -> float:
        """Where the current turns from cathodic to anodic; for one branch, its end nearest that."""
        return float(self.family.corrosion_potential[0])

    def __call__(self, potential: ArrayLike) -> Array:
        """The current density at `potential` in V, which may lie up to 25 mV past the data."""
        limits = (self.potential[0] - EXTENSION_LIMIT, self.potential[-1] + EXTENSION_LIMIT)
        volts = within("On this curve the potential", potential, limits, "V")
        current, _, _ = self.family.evaluate(volts.reshape(1, -1), np.zeros(1, dtype=int))
        return current.reshape(volts.shape)[()]

    def __repr__(self) -> str:
        return (
            f"PolarizationCurve({len(self.potential)} points, "
            f"{self.potential[0]:.3f} to {self.potential[-1]:.3f} V)"
        )
