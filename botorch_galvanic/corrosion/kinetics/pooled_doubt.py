"""The doubt that is left when the scans of many environments are pooled.

Specimens average out. What the scans hide, the cell and its resistance do not, and nor does a
specimen that serves every environment. No comparison between environments can reveal that error.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.carrying import assumed, possible_change
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, ROLES, SCATTER, Spread, explained
from botorch_galvanic.corrosion.kinetics.trend import Measured
from botorch_galvanic.corrosion.scans.cell import Cell
from botorch_galvanic.corrosion.simulation import simulate_scans

_FILMS, _PAIRS = 5, 3
# Beside a current that passes through zero, a relative error means nothing.
_LARGEST = 2.0


def pooled_doubt(
    anodes: Sequence[Measured], cathodes: Sequence[Measured], ranges: Mapping[str, Any], shape: str
) -> dict[str, list[float]]:
    """By `film_thickness`, the relative SD of a `fit_trend`'s `current` and `junction` rate.

    It is the mean over a few pairs of scans, at the middle of the other lengths.
    """
    thinnest, thickest = np.broadcast_to(ranges["film_thickness"], 2)
    films = np.unique(np.geomspace(thinnest, thickest, _FILMS))
    options: dict[str, Any] = {
        name: float(np.mean(np.sqrt(ranges[name])) ** 2)
        for name in ("cathode_length", "anode_length", "gap")
    }
    options |= {"shape": shape, "strict": False}
    variances = []
    for place in np.unique(np.linspace(0, len(cathodes) - 1, _PAIRS).round()).astype(int):
        cathode, brine = cathodes[place][0], assumed(cathodes[place][1:])
        changes = [possible_change(scan[1:], brine) for scan in anodes]
        nearest = anodes[changes.index(min(changes))]
        anode, own = nearest[0], nearest[1:]
        found = simulate_scans(anode, cathode, Cell(), *brine, films, anode_brine=own, **options)
        # The anode's change between two brines is drawn as scatter, but does not average out.
        specimens = 1 / (1 + min(changes) ** 2)
        shares = specimens * (1 - 1 / len(anodes)), 1 - 1 / len(cathodes)
        current = _left(found.current, found.draws.current, shares)
        junction = _left(found.junction_rate(), found.draws.junction_rate(), shares)
        variances.append([current, junction])
    sds = np.sqrt(np.mean(variances, axis=0)).tolist()
    return {"film_thickness": films.tolist(), "current": sds[0], "junction": sds[1]}


def _left(best: Array, draws: Array, shares: Sequence[float]) -> Array:
    """The relative variance, less the `shares` of each metal's scatter that average out."""
    spread = Spread(best, draws.reshape(len(best), 1 + DRAWS))
    total = np.mean(spread.departures**2, axis=1)
    removed = sum(
        share * explained(spread.departures, role, SCATTER)
        for role, share in zip(ROLES, shares, strict=True)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = (spread.sd() / best) ** 2 * (1 - removed / total)
    return np.nan_to_num(relative).clip(0, _LARGEST**2)
