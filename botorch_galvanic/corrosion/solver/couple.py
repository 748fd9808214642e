"""The current between two metals that are in contact under a film of electrolyte."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.scans.curves import CurveFamily, PolarizationCurve
from botorch_galvanic.corrosion.solver.electrode import Electrode
from botorch_galvanic.corrosion.solver.film import DEGREE, Elements, Surface
from botorch_galvanic.corrosion.solver.geometry import Cases, geometries
from botorch_galvanic.corrosion.solver.newton import balance
from botorch_galvanic.corrosion.solver.solution import CoupleSolution, Profile

ELEMENTS = Elements(anode=5, gap=4, cathode=8)
TOLERANCE = 1e-7  # Unbalanced current, as a share of all the current through the metals.
# Each refinement of the mesh, with the relative error estimate that it must meet.
REFINEMENTS = {1: 5e-4, 2: 5e-4, 4: 1e-3, 8: 2e-3, 16: 1e-2}
CASES_AT_ONCE = 64
COARSE_ELEMENTS, COARSENING, COARSE_TOLERANCE = Elements(anode=3, gap=1, cathode=3), 3, 1e-3

# One family for all cases, or a function from the position of a case, or of several, to theirs.
Curves = CurveFamily | Callable[[Any], CurveFamily]

_Pair = tuple[CurveFamily, CurveFamily]


class SolverError(ValueError):
    """The couple has no trustworthy solution with these curves.

    Example:
        >>> from botorch_galvanic.corrosion import SolverError
        >>> issubclass(SolverError, ValueError)
        True
    """


def solve_couple(
    anode: PolarizationCurve,
    cathode: PolarizationCurve,
    conductivity: ArrayLike,
    film_thickness: ArrayLike,
    anode_length: ArrayLike,
    cathode_length: ArrayLike,
    gap: ArrayLike = 0.0,
    shape: str = "strip",
) -> CoupleSolution:
    """Solve Laplace's equation in the film, with each metal passing the current of its curve.

    The conductivity and the lengths broadcast together. Where an active-passive metal allows
    several steady states, this is the one reached from its own corrosion potential. If the
    cathode is the less noble metal, the couple is reversed and its current is negative.

    Args:
        anode: The curve of the metal that is expected to corrode, used as given.
        cathode: The other metal's curve, against the same reference electrode.
        conductivity: Of the film, in S/m.
        film_thickness: In m.
        anode_length: In m. For a disk it is the radius, and for a ring the width.
        cathode_length: Likewise.
        gap: The width in m of an insulating band between the metals, under the same film.
        shape: "strip", "cathode-disk" (in a ring of anode) or "anode-disk" (in a ring of cathode).

    Raises:
        SolverError: If the solution does not converge, or needs a curve beyond its data.

    Example:
        >>> from botorch_galvanic.corrosion import PolarizationCurve, solve_couple
        >>> anode = PolarizationCurve([-1.0, 0.0], [0.0, 100.0])
        >>> cathode = PolarizationCurve([-1.0, 0.0], [-100.0, 0.0])
        >>> rivet = solve_couple(anode, cathode, 1.0, 1e-4, 0.027, 0.003, shape="cathode-disk")
        >>> print(f"{rivet.current:.2e} {rivet.unit}")
        8.96e-04 A
    """
    for name, curve in (("anode", anode), ("cathode", cathode)):
        if not isinstance(curve, PolarizationCurve):
            raise ValueError(f"{name} must be a PolarizationCurve; got {type(curve).__name__}.")
    size, cases = geometries(conductivity, film_thickness, anode_length, cathode_length, gap, shape)
    return solve_cases(anode.family, cathode.family, cases, size)


def solve_cases(
    anodes: Curves, cathodes: Curves, cases: Cases, size: tuple[int, ...], *, strict: bool = True
) -> CoupleSolution:
    """Solve every case, refining its mesh until it is accurate. The arrays get the shape `size`.

    Unless `strict`, curves are carried past their data, and a case that does not converge is NaN.
    """
    pending, results = np.arange(len(cases)), _Results(cases, ELEMENTS)
    for refinement, tolerance in REFINEMENTS.items():
        rough = [pending[:0]]
        for rows in _chunks(cases, pending, max(CASES_AT_ONCE // refinement**2, 1)):
            chunk, pair = cases.take(rows), (_family(anodes, rows), _family(cathodes, rows))
            finest = _finest_element(*pair, chunk) / refinement
            surface = Surface(chunk, finest, _elements(ELEMENTS, chunk, refinement))
            (anode, cathode), converged = _solve(*pair, surface, TOLERANCE)
            error = anode.error() + cathode.error()
            if refinement > 2:
                # Noise in the curves inflates the estimate, so two fine meshes may agree instead.
                error = np.minimum(error, 2 * np.abs(results.currents[0, rows] - anode.current))
            accurate = error <= tolerance * np.abs(anode.current) + 1e-10 * chunk.anode_area
            accepted = converged & surface.is_gradual & accurate
            if strict:
                _check_range(anode, chunk, accepted)
                _check_range(cathode, chunk, accepted)
            results.keep(rows, (anode, cathode), refinement)
            rough.append(rows[~accepted])
        pending = np.concatenate(rough)
    if strict and pending.size:
        raise SolverError(
            f"The solution did not converge for {cases.describe(pending[0])}. "
            "Smooth the curves, or remove the spikes from them."
        )
    results.forget(pending)
    return results.solution(size)


def solve_coarsely(
    anodes: Curves, cathodes: Curves, cases: Cases, size: tuple[int, ...]
) -> CoupleSolution:
    """Like `solve_cases` without `strict`, but on one small mesh: for many draws of the curves."""
    results = _Results(cases, COARSE_ELEMENTS)
    for rows in _chunks(cases, np.arange(len(cases)), 8 * CASES_AT_ONCE):
        chunk, pair = cases.take(rows), (_family(anodes, rows), _family(cathodes, rows))
        results.fill_coarsely(rows, pair, chunk, _finest_element(*pair, chunk))
    return results.solution(size)


def solve_draws(anodes: Curves, cathodes: Curves, cases: Cases) -> CoupleSolution:
    """Like `solve_coarsely`, for k draws of the curves in each case: the arrays are cases x k.

    The draws of a case share one mesh, so their ratios are more accurate than they are.
    """
    for case in range(len(cases)):
        pair = (_family(anodes, case), _family(cathodes, case))
        draws = max(len(curves.current_density) for curves in pair)
        if case == 0:
            results = _Results(cases.take(np.arange(len(cases)).repeat(draws)), COARSE_ELEMENTS)
        one, rows = cases.take(np.array([case])), case * draws + np.arange(draws)
        finest = np.median(_finest_element(*pair, results.cases.take(rows)), keepdims=True)
        results.fill_coarsely(rows, pair, one, finest)
    if not len(cases):
        return _Results(cases, COARSE_ELEMENTS).solution((0, 1))
    return results.solution((len(cases), draws))


class _Results:
    """The currents and profiles of all cases, filled in as they are solved."""

    def __init__(self, cases: Cases, elements: Elements) -> None:
        self.cases, self.currents = cases, np.zeros((2, len(cases)))
        counts = (elements.anode, elements.cathode)
        self.profiles = [np.zeros((3, len(cases), DEGREE * count + 1)) for count in counts]

    def keep(
        self, rows: np.ndarray, metals: tuple[Electrode, Electrode], refinement: int = 1
    ) -> None:
        for metal, total, profile in zip(metals, self.currents, self.profiles, strict=True):
            total[rows], profile[:, rows] = metal.current, metal.profile[..., ::refinement]

    def fill_coarsely(self, rows: np.ndarray, pair: _Pair, cases: Cases, finest: Array) -> None:
        surface = Surface(cases, COARSENING * finest, _elements(COARSE_ELEMENTS, cases))
        metals, converged = _solve(*pair, surface, COARSE_TOLERANCE)
        self.keep(rows, metals)
        self.forget(rows[~converged])

    def forget(self, rows: np.ndarray) -> None:
        for values in (self.currents, *self.profiles):
            values[:, rows] = np.nan

    def solution(self, size: tuple[int, ...]) -> CoupleSolution:
        anodic, cathodic = self.currents.reshape(2, *size)
        anode, cathode = (Profile(*p.reshape(3, *size, p.shape[-1])) for p in self.profiles)
        areas = (self.cases.anode_area.reshape(size)[()], self.cases.cathode_area.reshape(size)[()])
        return CoupleSolution(anodic, -cathodic, anode, cathode, *areas, self.cases.shape.unit)


def _family(curves: Curves, rows: Any) -> CurveFamily:
    return curves if isinstance(curves, CurveFamily) else curves(rows)


def _chunks(cases: Cases, rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Up to `size` of the rows at a time, either all with a gap or all without."""
    for alike in (rows[cases.gap[rows] == 0], rows[cases.gap[rows] > 0]):
        for start in range(0, len(alike), size):
            yield alike[start : start + size]


def _elements(counts: Elements, cases: Cases, refinement: int = 1) -> Elements:
    anode, gap, cathode = (refinement * count for count in counts)
    return Elements(anode, gap if cases.gap.any() else 0, cathode)


def _solve(
    anodes: CurveFamily, cathodes: CurveFamily, surface: Surface, tolerance: float
) -> tuple[tuple[Electrode, Electrode], np.ndarray]:
    """Both metals in their solved state, and which cases converged."""
    count = max(len(surface.cases), len(anodes.current_density), len(cathodes.current_density))
    anode = Electrode("anode", anodes, surface.anode)
    cathode = Electrode("cathode", cathodes, surface.cathode)

    def kinetics(potential: Array, rows: np.ndarray) -> tuple[Array, Array, Array]:
        left = anode.nodal_terms(potential[:, surface.on_anode], rows)
        right = cathode.nodal_terms(potential[:, surface.on_cathode], rows)
        current, slope, integral = map(surface.join, left, right)
        return current, slope, integral

    rests = [np.broadcast_to(curves.corrosion_potential, count) for curves in (anodes, cathodes)]
    start = np.minimum(*rests)
    longest_step = np.full((count, surface.size), 0.5)
    for curves, rest, nodes in zip(
        (anodes, cathodes), rests, (surface.on_anode, surface.on_cathode), strict=True
    ):
        # A long step could leap an active peak, to a passive state with far too little current.
        dissolves = rest == start
        if dissolves.any():
            falls = (np.diff(curves.current_density) < 0).any(axis=1)
            longest_step[dissolves & falls, nodes] = 0.01
    film = np.broadcast_to(surface.conductance(), (count, surface.size, surface.size))
    potential, converged = balance(film, kinetics, start, longest_step, tolerance)
    anode.settle(potential[:, surface.on_anode])
    cathode.settle(potential[:, surface.on_cathode])
    return (anode, cathode), converged


def _check_range(metal: Electrode, cases: Cases, solved: np.ndarray) -> None:
    reached, potential = metal.beyond_data(), metal.curves.potential
    for case in np.flatnonzero(solved & np.isfinite(reached)):
        raise SolverError(
            f"With {cases.describe(case)} the {metal.name} reaches {reached[case]:.3f} V, but its "
            f"curve covers only {potential[0]:.3f} to {potential[-1]:.3f} V. Measure a wider "
            "range, and check that both curves are on one reference scale."
        )


def _finest_element(anodes: CurveFamily, cathodes: CurveFamily, cases: Cases) -> Array:
    """A small share of the distance over which the potential changes beside the junction."""
    rows = np.arange(len(cases))
    first, second = (
        np.broadcast_to(curves.corrosion_potential, rows.shape)[:, None]
        for curves in (anodes, cathodes)
    )
    # Each metal's current as it is drawn from its own rest potential to the other's.
    pulls = (second - first) * np.geomspace(1e-4, 1, 17)
    supply = np.abs(anodes.evaluate(first + pulls, rows)[0]) + 1e-30
    demand = np.abs(cathodes.evaluate(second - pulls, rows)[0]) + 1e-30
    limit = 1 / (1 / supply[:, -1] + 1 / demand[:, -1])
    # The total current follows the metal that holds it back; its peak, a far steeper partner.
    shortfall = np.maximum(limit[:, None] / np.maximum(supply, demand), 1)
    needed, span = np.abs(pulls * shortfall).min(axis=1), np.abs(pulls[:, -1])
    drop = np.minimum(span, 30 * needed) + 1e-4 * span + 1e-9
    reach = limit / (cases.conductivity * drop)  # The inverse of the polarization length κ Rp.
    shortest = 1 / cases.anode_length + 1 / cases.cathode_length
    return 0.01 / (reach + np.sqrt(reach / cases.film_thickness) + shortest)
