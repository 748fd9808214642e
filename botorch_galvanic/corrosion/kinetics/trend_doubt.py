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
# "current" and of the "junction" rate. Under "parts", each of those has the symmetric root of its
# errors' correlation between the films.
DoubtTable = Mapping[str, Any]

_AXES = {"temperature": 3, "chloride": 3, "film_thickness": 5}  # with their numbers of nodes
_QUANTITIES = ("current", "junction")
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
    for name, count in _AXES.items():
        low, high = ends[name][0], ends[name][-1]
        if name == "film_thickness":
            high = min(high, max(low, _DEEP))
        spaced = np.linspace if name == "temperature" else np.geomspace
        nodes[name] = spaced(low, high, count if high > low else 1).tolist()
    names = ("anode_length", "cathode_length", "gap")
    lengths = {name: np.mean(np.sqrt(ends[name])) ** 2 for name in names}
    errors = []
    for wanted in product(nodes["temperature"], nodes["chloride"]):
        conductivity = brine.conductivity(*wanted)
        _, cases = geometries(conductivity, nodes["film_thickness"], **lengths, shape=shape)
        anode, cathode = (metal.draws(wanted).in_service(service_layer) for metal in metals)
        draws = solve_each_draw(anode, cathode, cases)
        errors.append([_errors(draws.current), _errors(draws.junction_rate())])
    by_quantity = np.swapaxes(errors, 0, 1).reshape(2, *map(len, nodes.values()), -1)
    sds = np.sqrt(np.mean(by_quantity**2, axis=-1)).clip(0, _LARGEST).tolist()
    parts = dict(zip(_QUANTITIES, map(_correlation_root, by_quantity), strict=True))
    return nodes | dict(zip(_QUANTITIES, sds, strict=True)) | {"parts": parts}


def doubt_at(table: DoubtTable, quantity: str, values: Mapping[str, Array]) -> Array:
    """Linear between the table's nodes, and level beyond them."""
    left = np.array(table[quantity])[None]
    for name in filter(table.__contains__, _AXES):
        left = np.einsum("nr,rn...->r...", _weights(table, name, values[name]), left)
    return left


def parts_at(table: DoubtTable, quantity: str, films: Array) -> Array:
    """A unit vector for each film. The product of two is the correlation of their errors.

    A thin film rests on the oxygen line and a thick one on the plateau, which a scan hides in
    different ways. So a measurement under one says little of the other.
    """
    root = table.get("parts", {}).get(quantity, np.ones((len(table["film_thickness"]), 1)))
    return _unit(_weights(table, "film_thickness", films).T @ root)


def _weights(table: DoubtTable, name: str, values: Array) -> Array:
    at, nodes = scaled(name, values), scaled(name, table[name])
    return np.array([np.interp(at, nodes, unit) for unit in np.eye(len(nodes))])


def _errors(draws: Array) -> Array:
    """Films x draws: each draw's departure from the best estimate, as a share of that."""
    spread = Spread(draws[:, 0], draws)
    size = np.abs(draws[:, :1]) + 1e-30
    return np.nan_to_num(spread.slope[:, None] * spread.departures / size)


def _correlation_root(errors: Array) -> list[list[float]]:
    """The symmetric root is unique, so its columns mean the same for couples of other metals."""
    by_film = np.moveaxis(_unit(errors), -2, 0)
    left, sizes, _ = np.linalg.svd(_unit(by_film.reshape(len(by_film), -1)), full_matrices=False)
    return (left * sizes @ left.T).tolist()


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-300)
