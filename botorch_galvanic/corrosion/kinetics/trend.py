"""A cheap, smooth model of a couple over a whole study, from all of its scans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.corrosion.checks import Array, finite, flattened
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.draws import ROLES
from botorch_galvanic.corrosion.kinetics.hierarchy import Hierarchy
from botorch_galvanic.corrosion.kinetics.interpolation import ChebyshevAxis
from botorch_galvanic.corrosion.kinetics.tables import potential_grid
from botorch_galvanic.corrosion.kinetics.trend_doubt import (
    DoubtTable,
    doubt_at,
    parts_at,
    tabulate_doubt,
)
from botorch_galvanic.corrosion.rates import (
    ALUMINIUM_DENSITY,
    ALUMINIUM_EQUIVALENT_WEIGHT,
    corrosion_rate,
)
from botorch_galvanic.corrosion.scans.cell import Cell
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve
from botorch_galvanic.corrosion.scans.scan_fit import fit_scan
from botorch_galvanic.corrosion.scans.stated_brine import assumed
from botorch_galvanic.corrosion.solver.couple import SolverError, solve_coarsely
from botorch_galvanic.corrosion.solver.geometry import geometries, shape_named

# A scan, its °C and its mol/L. Either is None if it is not known.
Measured = tuple[PolarizationCurve, float | None, float | None]
Columns = Mapping[str, ArrayLike]

FORMAT = 2  # Format 1 had no doubt.
# The degree of the interpolating polynomial along each input, in the order of the table's axes.
_DEGREES = {
    "film_thickness": 7,
    "cathode_length": 5,
    "anode_length": 3,
    "gap": 3,
    "chloride": 4,
    "temperature": 3,
}
_DEFAULTS = {"anode_length": 0.01, "gap": 0.0}
_THINNER = 2.5
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class CoupleTrend:
    """The solver's results on pooled kinetics, tabulated so that any row takes microseconds.

    Attributes:
        shape: The name of the geometry's shape.
        axes: The inputs, with the points at which the couple was solved.
        currents: The current at those points, in the shape's unit.
        junctions: The anode's current density at the junction, in A/m².
        doubts: The table behind `doubt`, if there is one.

    Example:
        >>> from botorch_galvanic.corrosion import SMALL_BOX, Cell, CoupleTrend
        >>> from botorch_galvanic.corrosion import fit_trend, synthetic_scans
        >>> anode, cathode = synthetic_scans(30, 2.0)
        >>> trend = fit_trend([(anode, 30, 2.0)], [(cathode, 30, 2.0)], Cell(), SMALL_BOX)
        >>> CoupleTrend.from_dict(trend.to_dict()).inputs
        ['film_thickness', 'cathode_length', 'chloride', 'temperature']
    """

    shape: str
    axes: tuple[ChebyshevAxis, ...]
    currents: Array
    junctions: Array
    doubts: DoubtTable | None = None

    @property
    def inputs(self) -> list[str]:
        """The inputs that vary, and that each call needs."""
        return [axis.name for axis in self.axes if len(axis.breaks) > 1]

    def current(self, columns: Columns) -> Array:
        """The current in A/m, or in A for a disk. It is negative where the couple is reversed.

        Args:
            columns: A frame or mapping with each of `inputs`, in °C, mol/L and m. They broadcast.
        """
        return self._interpolate(self.currents, columns)

    def junction_rate(
        self,
        columns: Columns,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
    ) -> Array:
        """The anode's galvanic corrosion rate at the junction, in mm/year.

        Args:
            columns: As for `current`.
            equivalent_weight: The anode's, in g per mole of electrons.
            density: The anode's, in g/cm³.
        """
        edge = np.maximum(self._interpolate(self.junctions, columns), 0)
        return corrosion_rate(edge, equivalent_weight, density)

    def mean_rate(
        self,
        columns: Columns,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
    ) -> Array:
        """As `junction_rate(columns, equivalent_weight, density)`, but averaged over the anode."""
        size, values = self._values(columns)
        lengths = (values[name] for name in ("anode_length", "cathode_length", "gap"))
        area = shape_named(self.shape).anode_area(*lengths).reshape(size)
        mean = np.maximum(self.current(columns), 0) / area
        return corrosion_rate(mean, equivalent_weight, density)

    def doubt(self, columns: Columns, of: str = "current", *, in_parts: bool = False) -> Array:
        """The standard deviation of the trend's error, as a share of its value.

        Args:
            columns: As for `current`.
            of: "current", which also serves the mean rate, or "junction" for the junction rate.
            in_parts: Split it, along a further axis, into independent errors whose squares add up.
        """
        if self.doubts is None:
            raise ValueError("This trend was made without its doubt. Run `fit_trend` again.")
        size, values = self._values(columns)
        quantity = checked_choice(of, "of", ("current", "junction"))
        doubt = doubt_at(self.doubts, quantity, values)
        if not in_parts:
            return doubt.reshape(size)
        parts = doubt[:, None] * parts_at(self.doubts, quantity, values["film_thickness"])
        return parts.reshape(*size, parts.shape[1])

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, from which `from_dict` gives the same trend."""
        return {
            "format": FORMAT,
            "shape": self.shape,
            "axes": [[axis.name, list(axis.breaks), axis.degree] for axis in self.axes],
            "currents": self.currents.tolist(),
            "junctions": self.junctions.tolist(),
            "doubts": self.doubts,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The trend for which `to_dict` gave `data`."""
        if data.get("format") not in (1, FORMAT):
            raise ValueError(f"A trend must have format 1 or {FORMAT}; got {data.get('format')!r}.")
        axes = tuple(
            ChebyshevAxis(name, tuple(breaks), degree) for name, breaks, degree in data["axes"]
        )
        currents, junctions = (finite(name, data[name]) for name in ("currents", "junctions"))
        return cls(data["shape"], axes, currents, junctions, data.get("doubts"))

    def _values(self, columns: Columns) -> tuple[tuple[int, ...], dict[str, Array]]:
        if missing := [name for name in self.inputs if name not in columns]:
            raise ValueError(f"The trend needs these inputs too: {', '.join(missing)}.")
        given = {axis.name: np.array(axis.breaks[0]) for axis in self.axes}
        given |= {name: finite(name, columns[name]) for name in self.inputs}
        size, vectors = flattened(**given)
        return size, dict(zip(given, vectors, strict=True))

    def _interpolate(self, table: Array, columns: Columns) -> Array:
        size, values = self._values(columns)
        # The logarithm, unless the table changes sign.
        one_sign = table.min() * table.max() > 0
        scale = (1e-3 * np.abs(table).min() if one_sign else np.abs(table).mean() / 30) + 1e-30
        heights, result = np.arcsinh(table / scale), np.empty(int(np.prod(size)))
        first, *others = self.axes
        for start in range(0, len(result), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            weights = first.weights(values[first.name][rows])
            left = weights @ heights.reshape(weights.shape[1], -1)
            for axis in others:
                weights = axis.weights(values[axis.name][rows])
                left = np.einsum("rn,rnk->rk", weights, left.reshape(*weights.shape, -1))
            result[rows] = left[:, 0]
        return scale * np.sinh(result).reshape(size)


def fit_trend(
    anodes: Sequence[Measured],
    cathodes: Sequence[Measured],
    cell: Cell,
    ranges: Mapping[str, float | tuple[float, float]],
    shape: str = "strip",
    *,
    service_layer: float | None = None,
    with_doubt: bool = True,
) -> CoupleTrend:
    """Pool each metal's kinetics over all its scans, and solve the couple over `ranges`.

    Args:
        anodes: One (curve, temperature in °C, chloride in mol/L) for each scan of the anode.
            A value of None is taken as 25 °C, or as 0.6 mol/L.
        cathodes: Likewise, on the same reference scale.
        cell: The cell of the scans that do not carry their own.
        ranges: A (low, high) pair or a fixed value for "temperature", "chloride",
            "film_thickness" and "cathode_length", and optionally "anode_length" and "gap", in m.
        shape: "strip", "cathode-disk" or "anode-disk".
        service_layer: The diffusion layer in service, in m. Without it the brine is still.
        with_doubt: If false, the draws are not solved, and the trend has no `doubt`.

    Example:
        >>> from botorch_galvanic.corrosion import SMALL_BOX, Cell, fit_trend, synthetic_scans
        >>> anode, cathode = synthetic_scans(30, 2.0)
        >>> ranges = SMALL_BOX | {"temperature": 30, "chloride": 2.0}
        >>> trend = fit_trend([(anode, 30, 2.0)], [(cathode, 30, 2.0)], Cell(), ranges)
        >>> trend.current({"film_thickness": [2e-5, 2e-4], "cathode_length": 0.05}).round(2)
        array([0.01, 0.02])
    """
    if not (anodes and cathodes):
        raise ValueError("A trend needs at least one scan of the anode and one of the cathode.")
    given = _DEFAULTS | dict(ranges)
    if set(given) != set(_DEGREES):
        raise ValueError(f"ranges must name {', '.join(_DEGREES)}; got {', '.join(ranges)}.")
    ends = {name: np.unique(finite(name, given[name])).tolist() for name in _DEGREES}
    _check_ends(ends, shape)
    # Weather is colder, and its films thinner, than most studies: solve there, not extrapolate.
    if len(ends["temperature"]) > 1:
        ends["temperature"][0] = brine.TEMPERATURE_LIMITS[0]
    if len(ends["film_thickness"]) > 1:
        ends["film_thickness"][0] /= _THINNER
    axes = {
        name: ChebyshevAxis(name, tuple(ends[name]), degree) for name, degree in _DEGREES.items()
    }

    # In the order of the table's last two axes.
    environments = [(t, c) for c, t in product(axes["chloride"].nodes, axes["temperature"].nodes)]
    metals = _hierarchies(anodes, cathodes, cell)
    anode, cathode = (metal.best(environments).in_service(service_layer) for metal in metals)
    # The current has a corner where the film outgrows the diffusion layer.
    films, corner = ends["film_thickness"], float(cathode.deep_layer[0, 0])
    if 1.2 * films[0] < corner < films[-1] / 1.2:
        breaks = (films[0], corner, films[-1])
        axes["film_thickness"] = ChebyshevAxis("film_thickness", breaks, _DEGREES["film_thickness"])

    grid = np.meshgrid(*(axis.nodes for axis in axes.values()), indexing="ij")
    film, cathode_length, anode_length, gap, molar, celsius = (x.ravel() for x in grid)
    conductivity = brine.conductivity(celsius, molar)
    size, cases = geometries(conductivity, film, anode_length, cathode_length, gap, shape)
    solution = solve_coarsely(
        lambda rows: anode.family(rows % len(environments), film[rows], rising=True),
        lambda rows: cathode.family(rows % len(environments), film[rows], rising=True),
        cases,
        size,
    )
    if (failed := np.flatnonzero(np.isnan(solution.current))).size:
        raise SolverError(f"The trend did not converge for {cases.describe(failed[0])}.")
    junctions = solution.anode.current_density[:, 0]
    doubts = tabulate_doubt(metals, ends, shape, service_layer) if with_doubt else None
    return CoupleTrend(shape, tuple(axes.values()), solution.current, junctions, doubts)


def _check_ends(ends: Mapping[str, list[float]], shape: str) -> None:
    for end in (0, -1):
        film, cathode, anode, gap, molar, celsius = (values[end] for values in ends.values())
        geometries(brine.conductivity(celsius, molar), film, anode, cathode, gap, shape)


def _hierarchies(
    anodes: Sequence[Measured], cathodes: Sequence[Measured], cell: Cell
) -> list[Hierarchy]:
    fits = [
        [fit_scan(scan[0], role, cell, *assumed(scan[1:])) for scan in scans]
        for role, scans in zip(ROLES, (anodes, cathodes), strict=True)
    ]
    grid = potential_grid(*(fit.rest_potential for each in fits for fit in each))
    return [
        Hierarchy(each, [scan[1:] for scan in scans], grid)
        for each, scans in zip(fits, (anodes, cathodes), strict=True)
    ]
