"""An anode's scans, carried from the brine in which they were measured to another."""

from dataclasses import dataclass, replace

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.draws import scores
from botorch_galvanic.corrosion.kinetics.metal_fit import MetalFit, Scans, fit_anode
from botorch_galvanic.corrosion.kinetics.pooling import pool
from botorch_galvanic.corrosion.kinetics.replicates import scatter, typical_error
from botorch_galvanic.corrosion.kinetics.tables import Kinetics
from botorch_galvanic.corrosion.scans.cell import Cell

Brine = tuple[float, float]  # °C and mol/L
StatedBrine = tuple[float | None, float | None]

USUAL_BRINE = (25.0, 0.6)
# A metal changes as much as its specimens differ over this many K, or over an e-fold of chloride.
# That is 70 mV a decade, about what a pitting potential moves.
_KELVIN = 30.0
# How far a lab may be from the usual temperature and chloride, in those steps.
_UNSTATED = (0.3, 1.0)


@dataclass(frozen=True, eq=False)
class CarriedFit(MetalFit):
    """Scans from the brine `measured`, as they would be in the brine `wanted`.

    Oxygen and hydrogen follow the physics of the brine. How the metal itself changes is unknown,
    so the draws spread with the distance between the two.
    """

    measured: StatedBrine
    wanted: Brine

    def kinetics(self, potential: Array) -> Kinetics:
        own = super().kinetics(potential)
        moved = pool([own], np.array([assumed(self.measured)]), np.array([self.wanted]))
        logs = own.logs + moved.logs - own.logs[:, :1]
        held = typical_error(len(self.scans))
        total = np.hypot(held, possible_change(self.measured, self.wanted))
        scatter(potential, logs, float(total) - held, scores(self.role))
        return replace(own, logs=logs)


def assumed(stated: StatedBrine) -> Brine:
    """A lab's usual values stand in for those that are not stated."""
    celsius, molar = (u if v is None else v for v, u in zip(stated, USUAL_BRINE, strict=True))
    return celsius, molar


def distance(first: StatedBrine, second: StatedBrine) -> float:
    """How much a metal may change between two brines, in units of its specimens' scatter."""
    celsius, molar = np.transpose([assumed(first), assumed(second)])
    return float(np.hypot(np.ptp(celsius) / _KELVIN, np.ptp(np.log(molar))))


def possible_change(measured: StatedBrine, wanted: Brine) -> float:
    """The `distance`, widened for each value of `measured` that is not stated."""
    unstated = [step for step, value in zip(_UNSTATED, measured, strict=True) if value is None]
    return float(np.linalg.norm([distance(measured, wanted), *unstated]))


def carry_anode(scans: Scans, cell: Cell, measured: StatedBrine, wanted: Brine) -> MetalFit:
    """Fit an anode's scans in their own brine, for use in `wanted`."""
    fit = fit_anode(scans, cell, *assumed(measured))
    return fit if tuple(measured) == wanted else CarriedFit(fit.role, fit.scans, measured, wanted)
