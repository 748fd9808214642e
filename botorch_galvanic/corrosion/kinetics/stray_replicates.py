"""Whether replicate scans can be of one metal.

Two scans are compared by the potential at which they reach each current of the metal's branch,
from its rest potential outwards. Both are first corrected for ohmic drop and brought to one
diffusion layer. A gap counts against the scatter between specimens and the doubt of both fits.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.hierarchy import LOG_SCATTER, POTENTIAL_SCATTER
from botorch_galvanic.corrosion.kinetics.tables import EVERY_DRAW, PARTS, STEP
from botorch_galvanic.corrosion.scans.curves import EXTENSION_LIMIT
from botorch_galvanic.corrosion.scans.scan_fit import ScanFit

_SIZES = np.r_[0, np.geomspace(1e-3, 1e3, 49)]  # A/m²
# Of the logarithm of all currents. It is more than the plateau's, since cells and areas differ too.
_CURRENT_SCATTER = 0.3
# Standard deviations. At any one current, two specimens lie this far apart once in 2,000 pairs.
_OTHER_METAL = 3.5


def strangers(scans: Sequence[ScanFit], role: str) -> dict[int, str]:
    """By position, why a scan seems to be of another metal than the most typical of `scans`."""
    if len(scans) < 2:
        return {}
    sign, layer = 1 if role == "anode" else -1, max(scan.layer for scan in scans)
    least, most, variance = np.stack([_reach(scan, sign, layer) for scan in scans], axis=1)
    gaps = np.maximum(np.maximum(least[:, None] - most, least - most[:, None]), 0)
    usual = np.sqrt(variance[:, None] + variance)
    distances = (gaps / usual).max(axis=2)
    # Of two that disagree, the later one is questioned.
    typical = distances.sum(axis=1).argmin()
    found = {}
    for position in np.flatnonzero(distances[typical] > _OTHER_METAL):
        gap, sd = gaps[typical, position], usual[typical, position]
        worst = (gap / sd).argmax()
        where = f"at {sign * _SIZES[worst]:.2g} A/m²" if worst else "at rest"
        found[int(position)] = (
            f"This scan of the {role} lies {1e3 * gap[worst]:.0f} mV from its replicates {where}, "
            f"where two specimens differ by about {1e3 * sd[worst]:.0f} mV. Check that it is the "
            "same metal, against the same reference electrode, and that its area is right."
        )
    return found


def _reach(scan: ScanFit, sign: int, layer: float) -> Array:
    """Bounds on `sign` times the potential at each of `_SIZES`, and its variance in a specimen.

    The bounds are equal where the scan shows that current. Elsewhere one of them is infinite.
    """
    low, high = scan.corrected_range
    high = min(high, scan.rest_potential + scan.sampled.peak)
    potential = np.arange(low - EXTENSION_LIMIT, high + EXTENSION_LIMIT, STEP)
    kinetics = scan.kinetics(potential)
    logs = kinetics.logs + _CURRENT_SCATTER * scan.scores["plateau_scatter"][:, None]
    passive = PARTS.index("passive")
    logs[passive] += LOG_SCATTER[passive] * scan.scores["dissolution_scatter"][:, None]
    currents = replace(kinetics, logs=logs).current(EVERY_DRAW, scan.layers * layer / scan.layer)
    outwards = sign * potential[::sign]
    rising = np.maximum.accumulate(sign * currents[:, ::sign], axis=1)
    reached = np.array([np.interp(_SIZES, row, outwards) for row in rising])
    best, draws = reached[0], reached[1:]
    return np.array(
        [
            np.where(rising[0, 0] > _SIZES, -np.inf, best),
            np.where(rising[0, -1] < _SIZES, np.inf, best),
            np.mean((draws - best) ** 2, axis=0) + POTENTIAL_SCATTER**2,
        ]
    )
