"""A metal's reactions as tables, from which its curve under any film follows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, within
from botorch_galvanic.corrosion.kinetics.reactions import LARGEST_LOG
from botorch_galvanic.corrosion.scans.cell import LAYER_LIMITS
from botorch_galvanic.corrosion.scans.curves import CurveFamily
from botorch_galvanic.corrosion.solver.couple import solve_draws
from botorch_galvanic.corrosion.solver.geometry import Cases
from botorch_galvanic.corrosion.solver.solution import CoupleSolution

STEP = 0.004  # V
BEST, EVERY_DRAW = slice(1), slice(None)
PARTS = ("passive", "active", "oxygen", "transport", "hydrogen")
# How far a metal's rest potential may move, under a thin film or in another specimen.
_FALL, _RISE = 0.15, 0.2  # V


def potential_grid(*potentials: float) -> Array:
    """Even steps that span these rest potentials, with room for them to move."""
    low, high = min(potentials) - _FALL, max(potentials) + _RISE
    return STEP * np.arange(np.floor(low / STEP), np.ceil(high / STEP) + 1)


@dataclass(frozen=True)
class Kinetics:
    """Draws of one metal's reactions.

    In logarithms a Tafel line is straight, so a mean of tables is the line midway between them.
    """

    potential: Array  # m even steps, in V
    # `PARTS` x draws x m logarithms. "oxygen" is the activation line in A/m², and "transport" is
    # the plateau times the layer that oxygen crosses, in A/m.
    logs: Array
    sharpness: Array  # of the oxygen knee, draws x 1
    deep_layer: Array  # m, that oxygen crosses under a deep film, draws x 1
    passivates: bool  # whether the current truly falls after an active peak

    @cached_property
    def _terms(self) -> tuple[Array, Array, Array]:
        passive, active, line, transport, hydrogen = np.clip(self.logs, -40, LARGEST_LOG)
        others = np.exp(passive) + np.exp(active) - np.exp(hydrogen)
        return others, np.exp(-self.sharpness * line), np.exp(-self.sharpness * transport)

    def in_service(self, service_layer: float | None) -> Self:
        """Where oxygen crosses at most `service_layer` m. Without one, the brine is still."""
        if service_layer is None:
            return self
        layer = within("service_layer", service_layer, LAYER_LIMITS, "m")
        if layer.size != 1:
            raise ValueError(f"service_layer must be one number; got {layer.size}.")
        return replace(self, deep_layer=np.full_like(self.deep_layer, layer.item()))

    def current(self, draws: slice | np.ndarray, layer: ArrayLike) -> Array:
        """The net current of those draws where oxygen crosses `layer` m; the two broadcast."""
        others, line, transport = (term[draws] for term in self._terms)
        sharpness, column = self.sharpness[draws], np.reshape(layer, (-1, 1))
        return others - (line + transport * column**sharpness) ** (-1 / sharpness)

    def family(
        self, draws: slice | np.ndarray, film_thickness: ArrayLike, *, rising: bool = False
    ) -> CurveFamily:
        """The curves of those draws under those films; the two broadcast.

        `rising` levels the dips that noise leaves, which take the solver three times the steps.
        """
        layer = np.minimum(film_thickness, self.deep_layer[draws, 0])
        current = self.current(draws, layer)
        if rising and not self.passivates:
            current = np.maximum.accumulate(current, axis=1)
        return CurveFamily(self.potential, current)


def solve_each_draw(anode: Kinetics, cathode: Kinetics, cases: Cases) -> CoupleSolution:
    """Coarse solutions, one row a case: the best estimate, then each draw."""

    def under_film(metal: Kinetics) -> Callable[[int], CurveFamily]:
        return lambda case: metal.family(EVERY_DRAW, cases.film_thickness[case], rising=True)

    return solve_draws(under_film(anode), under_film(cathode), cases)
