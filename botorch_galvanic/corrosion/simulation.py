"""From measured scans to the couple's current."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.metal_fit import MetalFit, Scans, carry_anode, fit_cathode
from botorch_galvanic.corrosion.kinetics.tables import BEST, potential_grid, solve_each_draw
from botorch_galvanic.corrosion.scan_solution import ScanSolution
from botorch_galvanic.corrosion.scans.cell import Cell
from botorch_galvanic.corrosion.scans.stated_brine import StatedBrine
from botorch_galvanic.corrosion.solver.couple import SolverError, solve_cases
from botorch_galvanic.corrosion.solver.geometry import geometries


class ScanWarning(UserWarning):
    """A doubtful scan was accepted, such as one that seems to be of another metal.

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
    service_layer: float | None = None,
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
        service_layer: The diffusion layer in service, in m, as in flowing water. Without it the
            brine is still, whatever the cell was. Oxygen never crosses more than the film.
        strict: If false, a geometry without a solution is NaN, and is listed in `failures`.
        anode_brine: The °C and mol/L of the anode's scans, if they are not the film's, with None
            for one that is not known. The intervals then allow for the anode's change.
        accept: Use a replicate that seems to be of another metal, or a plateau that its cell
            cannot give, such as a coated cathode's. Each raises a `ScanWarning`.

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
    cathode_fit = fit_cathode(cathodes, cell, *wanted, accept=accept)
    anode_fit = carry_anode(anodes, cell, anode_brine or wanted, wanted)
    for fit, scans in ((anode_fit, anodes), (cathode_fit, cathodes)):
        if not accept and isinstance(scans, Sequence):
            check_replicates(fit, [getattr(scan, "file", "") for scan in scans])
        for doubt in fit.doubts.values():
            warnings.warn(doubt, ScanWarning, stacklevel=2)

    grid = potential_grid(*anode_fit.rest_potentials, *cathode_fit.rest_potentials)
    anode, cathode = (
        fit.kinetics(grid).in_service(service_layer) for fit in (anode_fit, cathode_fit)
    )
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
        solve_draws=partial(solve_each_draw, anode, cathode, cases),
    )


def check_replicates(fit: MetalFit, files: Sequence[str]) -> None:
    """Refuse a scan of another metal, since the mean would be true of neither."""
    names = [file or f"scan {number}" for number, file in enumerate(files, 1)]
    for at, doubt in fit.strangers.items():
        name = names.pop(at)
        advice = f"If it is a replicate of {', '.join(names)}, add `accept=True`."
        raise ValueError(f"{name}: {doubt} {advice}")
