"""The brine in which a scan was measured, as far as anyone has stated it."""

import numpy as np

from botorch_galvanic.corrosion.checks import Array

Brine = tuple[float, float]  # °C and mol/L
StatedBrine = tuple[float | None, float | None]

USUAL_BRINE = (25.0, 0.6)
# One step between brines is this many K, or an e-fold of chloride. Over a step a metal changes
# about as much as its specimens differ: 70 mV a decade is what a pitting potential moves.
_KELVIN = 30.0
_UNSTATED = (0.3, 1.0)  # the steps by which a lab may be away from the usual brine


def assumed(stated: StatedBrine) -> Brine:
    """A lab's usual values stand in for those that are not stated."""
    celsius, molar = (u if v is None else v for v, u in zip(stated, USUAL_BRINE, strict=True))
    return celsius, molar


def steps(stated: StatedBrine) -> Array:
    """In steps: how far the temperature and the chloride are from usual, then each one's doubt."""
    celsius, molar = assumed(stated)
    doubts = [step * (value is None) for step, value in zip(_UNSTATED, stated, strict=True)]
    return np.array([(celsius - USUAL_BRINE[0]) / _KELVIN, np.log(molar / USUAL_BRINE[1]), *doubts])


def distance(first: StatedBrine, second: StatedBrine) -> float:
    """The steps between two brines."""
    return float(np.linalg.norm((steps(first) - steps(second))[:2]))
