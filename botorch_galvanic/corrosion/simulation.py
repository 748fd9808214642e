"""From measured scans to the couple's current."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.carrying import StatedBrine, carry_anode
from botorch_galvanic.corrosion.kinetics.metal_fit import MetalFit, Scans, fit_cathode
from botorch_galvanic.corrosion.kinetics.tables import BEST, EVERY_DRAW, Kinetics, potential_grid
from botorch_galvanic.corrosion.scan_solution import ScanSolution
from botorch_galvanic.corrosion.scans.cell import Cell
from botorch_galvanic.corrosion.scans.curves import CurveFamily
from botorch_galvanic.corrosion.solver.couple import SolverError, solve_cases, solve_draws
from botorch_galvanic.corrosion.solver.geometry import Cases, geometries
from botorch_galvanic.corrosion.solver.solution import CoupleSolution


class ScanWarning(UserWarning):
    """A scan that seems to be of another metal than its replicates was accepted.

    Example:
        >>> from botorch_galvanic.corrosion import ScanWarning
        >>> issubclass(ScanWarning, UserWarning)
        True
    """


def simulate_scans(
    anodes: Scans,
    cathodes: Scans,
    cell: Cell,
    temperature: float,
    chloride: float,
    film_thickness: ArrayLike,
    cathode_length: ArrayLike,
    anode_length: ArrayLike = 0.01,
    *,
    conductivity: ArrayLike | None = None,
    gap: ArrayLike = 0.0,
    shape: str = "strip",
    strict: bool = True,
    anode_brine: StatedBrine | None = None,
    accept: bool = False,
) -> ScanSolution:
    """Solve the couple from lab scans, with an interval for each result.

    Each scan is corrected for ohmic drop, its oxygen reduction is carried from the cell to each
    film, and replicates are combined. The lengths and the conductivity broadcast together.

    Args:
        anodes: A curve, or replicates.
        cathodes: Likewise, on the same reference scale.
        cell: The cell of the scans that do not carry their own.
        temperature: Of the scans and the film, in °C.
        chloride: Of the scans and the film, in mol/L.
        film_thickness: In m.
        cathode_length: In m. For a disk it is the radius, and for a ring the width.
        anode_length: Likewise.
        conductivity: Of the film in S/m, if it is not that of the brine.
        gap: The width in m of an insulating band between the metals.
        shape: "strip", "cathode-disk" or "anode-disk".
        strict: If false, a geometry without a solution is NaN, and is listed in `failures`.
        anode_brine: The °C and mol/L of the anode's scans, if they are not the film's, with None
            for one that is not known. The intervals then allow for the anode's change.
        accept: Use a replicate that seems to be of another metal, with a `ScanWarning`.

    Raises:
        ValueError: If a scan cannot be right, such as a plateau that its cell cannot give,
            or if it seems to be of another metal than its replicates.
        SolverError: If `strict`, and a geometry's solution does not converge.

    Example:
        >>> from botorch_galvanic.corrosion import Cell, simulate_scans, synthetic_scans
        >>> anode, cathode = synthetic_scans(25, 0.6)
        >>> solution = simulate_scans(anode, cathode, Cell(), 25, 0.6, [2e-5, 1e-3], 0.05)
        >>> solution.current.round(2).tolist()
        [0.01, 0.01]
    """
    if conductivity is None:
        conductivity = brine.conductivity(temperature, chloride)
    size, cases = geometries(conductivity, film_thickness, anode_length, cathode_length, gap, shape)
    wanted = temperature, chloride
    cathode_fit = fit_cathode(cathodes, cell, *wanted)
    anode_fit = carry_anode(anodes, cell, anode_brine or wanted, wanted)
    for fit, scans in ((anode_fit, anodes), (cathode_fit, cathodes)):
        for doubt in fit.doubts.values():
            if not accept and isinstance(scans, Sequence):
                check_replicates(fit, [getattr(scan, "file", "") for scan in scans])
            warnings.warn(doubt, ScanWarning, stacklevel=2)

    grid = potential_grid(*anode_fit.rest_potentials, *cathode_fit.rest_potentials)
    anode, cathode = anode_fit.kinetics(grid), cathode_fit.kinetics(grid)
    solution = solve_cases(
        lambda rows: anode.family(BEST, cases.film_thickness[rows]),
        lambda rows: cathode.family(BEST, cases.film_thickness[rows]),
        cases,
        size,
        strict=False,
    )
    failures = {
        int(case): f"The solution did not converge for {cases.describe(case)}."
        for case in np.flatnonzero(np.isnan(solution.current))
    }
    if strict and failures:
        raise SolverError(next(iter(failures.values())))
    return ScanSolution(
        **vars(solution),
        anode_fit=anode_fit,
        cathode_fit=cathode_fit,
        failures=failures,
        solve_draws=partial(_solve_draws, anode, cathode, cases),
    )


def check_replicates(fit: MetalFit, files: Sequence[str]) -> None:
    """Refuse a scan of another metal, since the mean would be true of neither."""
    names = [file or f"scan {number}" for number, file in enumerate(files, 1)]
    for at, doubt in fit.doubts.items():
        name = names.pop(at)
        advice = f"If it is a replicate of {', '.join(names)}, add `accept=True`."
        raise ValueError(f"{name}: {doubt} {advice}")


def _solve_draws(anode: Kinetics, cathode: Kinetics, cases: Cases) -> CoupleSolution:
    def under_film(metal: Kinetics) -> Callable[[int], CurveFamily]:
        return lambda case: metal.family(EVERY_DRAW, cases.film_thickness[case], rising=True)

    return solve_draws(under_film(anode), under_film(cathode), cases)
