"""A scan reduced to what it says, however densely it was sampled."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve

CELL_WIDTH = 0.004  # V
WIDEST_SCAN = 10.0  # V
POINTS = 48
# A scan's noise wanders: it gives one independent reading in this many volts, or in an e-fold.
NOISE_MEMORY = 0.07
_SPIKE_WIDTH = 0.012  # V
_NEAR_REST = 0.025  # V
_FARTHEST_REST = 0.3  # V past the end of a scan
_NEGLIGIBLE = 2e-3  # A/m²
_LEAST_ACTIVE_PEAK = 0.1  # A/m²


@dataclass(frozen=True)
class SampledScan:
    """Means of a scan taken as a continuous curve. Potentials are in V above `rest`."""

    rest: float
    potential: Array  # evenly spaced
    current: Array
    peak: float  # where the metal passivates, or infinity; the reactions hold only below it
    scale: float  # A/m²: errors are relative above it, and absolute below
    fit_potential: Array  # `POINTS` of them, evenly spaced along the curve
    fit_current: Array
    readings: float  # how many independent readings those are worth


def sample_scan(scan: PolarizationCurve) -> SampledScan:
    """Average `scan` over cells of potential, and over equal lengths of its logarithmic plot."""
    span = np.ptp(scan.potential)
    if span > WIDEST_SCAN:
        raise ValueError(f"The scan spans {span:.4g} V, so its potentials cannot be in volts.")
    edges = np.linspace(
        scan.potential[0], scan.potential[-1], max(round(span / CELL_WIDTH), 16) + 1
    )
    potential = (edges[1:] + edges[:-1]) / 2
    current = _means(scan.potential, _without_spikes(scan), edges)
    rest = _rest_potential(potential, current)
    potential = potential - rest

    sides = [side for side in (-_NEAR_REST, _NEAR_REST) if side * current[-(side > 0)] > 0]
    near_rest = np.abs(np.interp(sides or [0], potential, current)).min()
    scale = max(near_rest, min(_NEGLIGIBLE, 0.02 * np.median(np.abs(current))), 1e-12)
    peak = _active_peak(potential, current)
    x, height = potential[potential <= peak], np.arcsinh(current[potential <= peak] / scale)
    # Noise would lengthen the plot, so its length is that of a rising curve through it.
    rising = (np.maximum.accumulate(height) + np.minimum.accumulate(height[::-1])[::-1]) / 2
    length = np.r_[0, np.cumsum(np.hypot(np.diff(x) / NOISE_MEMORY, np.diff(rising)))]
    stops = np.linspace(0, length[-1], POINTS + 1)
    return SampledScan(
        rest,
        potential,
        current,
        peak,
        scale,
        fit_potential=_means(length, x, stops),
        fit_current=scale * np.sinh(_means(length, height, stops)),
        readings=float(np.clip(length[-1], 2, POINTS)),
    )


def _means(x: Array, y: Array, edges: Array) -> Array:
    """The exact mean of the broken line through (x, y) between each two `edges`."""
    knots = np.union1d(x, edges)
    values = np.interp(knots, x, y)
    areas = np.diff(knots) * (values[1:] + values[:-1]) / 2
    return np.add.reduceat(areas, np.searchsorted(knots, edges[:-1])) / np.diff(edges)


def _without_spikes(scan: PolarizationCurve) -> Array:
    """A running median of five, where they lie close. It leaves a rising curve as it is."""
    current = scan.current_density.copy()
    if len(current) >= 5:
        close = scan.potential[4:] - scan.potential[:-4] < _SPIKE_WIDTH
        current[2:-2][close] = np.median(sliding_window_view(current, 5)[close], axis=1)
    return current


def _rest_potential(potential: Array, current: Array) -> float:
    """The zero crossing or, for a scan that stops short of it, where the scan is heading."""
    rest = PolarizationCurve(potential, current).corrosion_potential
    if potential[0] < rest < potential[-1]:
        return rest
    inwards = _NEAR_REST if rest == potential[0] else -_NEAR_REST
    last, before = np.abs(np.interp([rest, rest + inwards], potential, current))
    steps = last / max(before - last, last * _NEAR_REST / _FARTHEST_REST, 1e-300)
    return float(rest - inwards * steps)


def _active_peak(potential: Array, current: Array) -> float:
    """The potential of the first anodic peak after which the current falls to a third."""
    held = sliding_window_view(np.pad(current, 3, mode="edge"), 7).min(axis=1)
    highest = np.maximum.accumulate(np.where(potential > 0, held, 0))
    fallen = (highest > _LEAST_ACTIVE_PEAK) & (current < highest / 3)
    if not fallen.any():
        return np.inf
    return float(potential[max(held[: fallen.argmax()].argmax(), 3)])
