"""The current between two metals that touch under a film of electrolyte."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, flattened, positive
from botorch_galvanic.corrosion.curves import CurveFamily, PolarizationCurve
from botorch_galvanic.corrosion.film import DEGREE, MetalMesh, film_conductance, join
from botorch_galvanic.corrosion.metal import Metal
from botorch_galvanic.corrosion.newton import balance
from botorch_galvanic.corrosion.solution import CoupleSolution, Profile

ANODE_ELEMENTS, CATHODE_ELEMENTS = 5, 8
# Each refinement of the mesh, with the relative error estimate that it must meet.
REFINEMENTS = {1: 5e-4, 2: 5e-4, 4: 1e-3, 8: 2e-3, 16: 1e-2}
CASES_AT_ONCE = 64


class SolverError(ValueError):
    """The couple has no trustworthy solution with these curves."""


class Cases(NamedTuple):
    """One entry a geometry, in S/m and m."""

    conductivity: Array
    film_thickness: Array
    anode_length: Array
    cathode_length: Array

    def describe(self, case: int | np.integer) -> str:
        return (
            f"a film of {self.film_thickness[case]:g} m "
            f"and a cathode of {self.cathode_length[case]:g} m"
        )


def solve_couple(
    anode: PolarizationCurve,
    cathode: PolarizationCurve,
    conductivity: ArrayLike,
    film_thickness: ArrayLike,
    anode_length: ArrayLike,
    cathode_length: ArrayLike,
) -> CoupleSolution:
    """Solve Laplace's equation in the film, with each metal passing the current of its curve.

    The curves are used as given, and must share a reference electrode. The conductivity (S/m) and
    the lengths (m) broadcast together. Where an active-passive anode allows several steady states,
    this is the one reached from the anode's own corrosion potential.

    Raises `SolverError` if the solution does not converge, or needs a curve beyond its data.
    """
    for name, curve in (("anode", anode), ("cathode", cathode)):
        if not isinstance(curve, PolarizationCurve):
            raise ValueError(f"{name} must be a PolarizationCurve; got {type(curve).__name__}.")
    shape, cases = geometries(conductivity, film_thickness, anode_length, cathode_length)
    return solve_cases(anode.family, lambda _: cathode.family, cases, shape)


def geometries(*values: ArrayLike) -> tuple[tuple[int, ...], Cases]:
    """Check the fields of `Cases`, given in order, and return their common shape and the cases."""
    named = {name: positive(name, value) for name, value in zip(Cases._fields, values, strict=True)}
    shape, vectors = flattened(**named)
    return shape, Cases(*vectors)


def solve_cases(
    anode: CurveFamily,
    cathodes: Callable[[np.ndarray], CurveFamily],
    cases: Cases,
    shape: tuple[int, ...],
) -> CoupleSolution:
    """Solve every case. `cathodes` gives the curves of the cases with the indices it is passed."""
    pending = np.arange(len(cases.conductivity))
    currents = np.zeros((2, len(pending)))
    profiles = [_empty_profile(len(pending), count) for count in (ANODE_ELEMENTS, CATHODE_ELEMENTS)]
    for refinement, tolerance in REFINEMENTS.items():
        size, rough = max(CASES_AT_ONCE // refinement**2, 1), [pending[:0]]
        for start in range(0, len(pending), size):
            rows = pending[start : start + size]
            chunk = Cases(*(column[rows] for column in cases))
            metals, error = _solve(anode, cathodes(rows), chunk, refinement)
            if refinement > 2:
                # Noise in the curves inflates the estimate, so two fine meshes may agree instead.
                change = np.abs(currents[0, rows] - metals[0].current)
                error = np.where(np.isinf(error), error, np.minimum(error, 2 * change))
            accepted = error <= tolerance * np.abs(metals[0].current) + 1e-12
            rough.append(rows[~accepted])
            for metal, total, profile in zip(metals, currents, profiles, strict=True):
                _check_range(metal, chunk, accepted)
                total[rows] = metal.current
                profile[:, rows] = metal.profile[..., ::refinement]
        pending = np.concatenate(rough)
    if pending.size:
        raise SolverError(
            f"The solution did not converge for {cases.describe(pending[0])}. "
            "Smooth the curves, or remove the spikes from them."
        )
    currents = np.abs(currents).reshape(2, *shape)
    on_anode, on_cathode = (Profile(*p.reshape(3, *shape, p.shape[-1])) for p in profiles)
    return CoupleSolution(currents[0], currents[1], on_anode, on_cathode)


def _empty_profile(cases: int, elements: int) -> Array:
    return np.zeros((3, cases, DEGREE * elements + 1))


def _solve(
    anodes: CurveFamily, cathodes: CurveFamily, cases: Cases, refinement: int
) -> tuple[tuple[Metal, Metal], Array]:
    """Both metals in their solved state, and each case's estimated error in A/m."""
    finest = _finest_element(anodes, cathodes, cases) / refinement
    anode = Metal(
        "anode", anodes, MetalMesh(cases.anode_length, finest, refinement * ANODE_ELEMENTS)
    )
    cathode = Metal(
        "cathode", cathodes, MetalMesh(cases.cathode_length, finest, refinement * CATHODE_ELEMENTS)
    )
    junction = anode.mesh.distance.shape[1] - 1

    def kinetics(potential: Array, rows: np.ndarray) -> tuple[Array, Array, Array]:
        left = anode.nodal_terms(potential[:, junction::-1], rows)
        right = cathode.nodal_terms(potential[:, junction:], rows)
        current, slope, integral = map(join, left, right)
        return current, slope, integral

    film = film_conductance(anode.mesh, cathode.mesh, cases.conductivity, cases.film_thickness)
    start = np.broadcast_to(anodes.corrosion_potential, finest.shape)
    longest_step = np.full(film.shape[1], 0.5)
    if np.any(np.diff(anodes.current_density) < 0):
        # A long step could leap the active peak, to a passive state with far too little current.
        longest_step[: junction + 1] = 0.01
    potential, converged = balance(film, kinetics, start, longest_step)
    anode.settle(potential[:, junction::-1])
    cathode.settle(potential[:, junction:])
    trusted = converged & anode.mesh.is_gradual & cathode.mesh.is_gradual
    return (anode, cathode), np.where(trusted, anode.error + cathode.error, np.inf)


def _check_range(metal: Metal, cases: Cases, solved: np.ndarray) -> None:
    reached, potential = metal.beyond_data(), metal.curves.potential
    for case in np.flatnonzero(solved & np.isfinite(reached)):
        raise SolverError(
            f"With {cases.describe(case)} the {metal.name} reaches {reached[case]:.3f} V, but its "
            f"curve covers only {potential[0]:.3f} to {potential[-1]:.3f} V. Measure a wider "
            "range, and check that both curves are on one reference scale."
        )


def _finest_element(anodes: CurveFamily, cathodes: CurveFamily, cases: Cases) -> Array:
    """A small share of the distance over which the potential changes beside the junction."""
    rows = np.arange(len(cases.conductivity))
    low, high = (
        np.broadcast_to(curves.corrosion_potential, rows.shape) for curves in (anodes, cathodes)
    )
    if np.any(low > high + 1e-9):
        case = np.argmax(low - high)
        raise SolverError(
            f"The anode's corrosion potential ({low[case]:.3f} V) lies above the cathode's "
            f"({high[case]:.3f} V). Swap the curves, or put them on one reference scale."
        )
    supply = np.abs(anodes.evaluate(high[:, None], rows)[0][:, 0])
    demand = np.abs(cathodes.evaluate(low[:, None], rows)[0][:, 0])
    limit = supply * demand / (supply + demand + 1e-30)
    raised = np.interp(limit, np.maximum.accumulate(anodes.current_density[0]), anodes.potential)
    # The total current follows the metal that holds it back; its peak, a far steeper anode.
    drop = np.minimum(high - low, 30 * np.abs(raised - low)) + 1e-4 * (high - low) + 1e-9
    reach = limit / (cases.conductivity * drop)  # The inverse of the polarization length κ Rp.
    shortest = 1 / cases.anode_length + 1 / cases.cathode_length
    return 0.01 / (reach + np.sqrt(reach / cases.film_thickness) + shortest)
