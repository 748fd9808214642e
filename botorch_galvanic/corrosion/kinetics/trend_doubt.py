"""How far a trend may be from the true couple, read from the draws of both metals."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.draws import Spread
from botorch_galvanic.corrosion.kinetics.hierarchy import Hierarchy
from botorch_galvanic.corrosion.kinetics.interpolation import scaled
from botorch_galvanic.corrosion.kinetics.tables import solve_each_draw
from botorch_galvanic.corrosion.solver.geometry import geometries

# Plain data: the nodes of those `_AXES` that it has, and on their grid the relative SD of the
# "current" and of the "junction" rate.
DoubtTable = Mapping[str, Any]

_AXES, _NODES = ("temperature", "chloride", "film_thickness"), 3
_DEEP = 2e-3  # m: under thicker films the doubt hardly changes
_LARGEST = 2.0  # Beside a current that passes through zero, a relative error means nothing.


def tabulate_doubt(
    metals: Sequence[Hierarchy],
    ends: Mapping[str, Sequence[float]],
    shape: str,
    service_layer: float | None,
) -> DoubtTable:
    """Solve each draw at a few brines and films between `ends`, for the middle lengths."""
    nodes = {}
    for name in _AXES:
        low, high = ends[name][0], ends[name][-1]
        if name == "film_thickness":
            high = min(high, max(low, _DEEP))
        spaced = np.linspace if name == "temperature" else np.geomspace
        nodes[name] = spaced(low, high, _NODES if high > low else 1).tolist()
    names = ("anode_length", "cathode_length", "gap")
    lengths = {name: np.mean(np.sqrt(ends[name])) ** 2 for name in names}
    sds = []
    for wanted in product(nodes["temperature"], nodes["chloride"]):
        conductivity = brine.conductivity(*wanted)
        _, cases = geometries(conductivity, nodes["film_thickness"], **lengths, shape=shape)
        anode, cathode = (metal.draws(wanted).in_service(service_layer) for metal in metals)
        draws = solve_each_draw(anode, cathode, cases)
        sds.append([_relative_sd(draws.current), _relative_sd(draws.junction_rate())])
    current, junction = np.swapaxes(sds, 0, 1).reshape(2, *map(len, nodes.values())).tolist()
    return nodes | {"current": current, "junction": junction}


def doubt_at(table: DoubtTable, quantity: str, values: Mapping[str, Array]) -> Array:
    """Linear between the table's nodes, and level beyond them."""
    left = np.array(table[quantity])[None]
    for name in filter(table.__contains__, _AXES):
        at, nodes = scaled(name, values[name]), scaled(name, table[name])
        weights = np.array([np.interp(at, nodes, unit) for unit in np.eye(len(nodes))])
        left = np.einsum("nr,rn...->r...", weights, left)
    return left


def _relative_sd(draws: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = np.abs(Spread(draws[:, 0], draws).sd() / draws[:, 0])
    return np.nan_to_num(relative).clip(0, _LARGEST)
