"""The most current that two metals can pass, from their names alone.

The couple is solved with curves that no real one should beat, so only the film holds it back. The
baser metal dissolves freely just below its place in the galvanic series. The nobler one reduces
all the oxygen that can reach it, at any potential at which it could rest, and evolves hydrogen as
fast as the best of its kind. The margins are ASSUMED.
"""

from typing import NamedTuple

import numpy as np

from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.reactions import ACTIVATION_KELVIN
from botorch_galvanic.corrosion.metals import Metal
from botorch_galvanic.corrosion.scans.curves import CurveFamily
from botorch_galvanic.corrosion.solver.couple import solve_cases
from botorch_galvanic.corrosion.solver.geometry import Cases

CLOSE = 0.1  # V: of two metals this near in the series, either may be the one that corrodes
MARGIN = 0.05  # V below the series
THINNEST_STILL_LAYER = 0.4e-3  # m: half the usual one, since warmth and draughts stir a little
_PITTING_SHIFT = 0.07  # V for each tenfold of chloride above that of sea water
_STEEPEST = 1e4  # A/m² a volt, or 1 Ω·cm²
# Where hydrogen passes 1 A/m² at 25 °C, in V against SCE, and its volts a decade.
_HYDROGEN, _HYDROGEN_SLOPE = -0.85, 0.12
_OWN_HYDROGEN = {"platinum": -0.7} | dict.fromkeys(("aluminium", "cadmium", "zinc"), -1.0)


class SeriesBound(NamedTuple):
    """The bound while one of the metals corrodes."""

    current: float  # its size, in the shape's unit
    mean_density: float  # A/m² on the metal that corrodes
    limit: str  # what holds the current to that
    lowest_potential: float  # V against SCE, to which the other metal can be drawn


def series_bound(
    metals: tuple[Metal, Metal],
    joint: Cases,
    temperature: float,
    chloride: float,
    service_layer: float | None,
    *,
    reverse: bool,
) -> SeriesBound:
    """For one `joint` of the anode and the cathode. With `reverse`, the cathode corrodes."""
    step = -1 if reverse else 1
    base, noble = [*metals][::step]
    lowest = base.series[0] - MARGIN - _PITTING_SHIFT * max(np.log10(chloride / 0.6), 0)
    highest = max(noble.rests[1], lowest + CLOSE)
    volts = np.linspace(lowest - MARGIN, highest + MARGIN, 2001)

    layer = min(joint.film_thickness.item(), service_layer or THINNEST_STILL_LAYER)
    # Published solubilities differ by a fifth in sea water, and twofold in strong brine.
    oxygen = (1.2 + 0.15 * chloride) * brine.limiting_current(temperature, chloride, layer)
    warmth = ACTIVATION_KELVIN * (1 / brine.ROOM_KELVIN - 1 / (temperature + brine.ZERO_CELSIUS))
    decades = (_OWN_HYDROGEN.get(noble.name, _HYDROGEN) - volts) / _HYDROGEN_SLOPE
    hydrogen = np.exp(warmth) * 10**decades
    reduction = np.minimum(oxygen + hydrogen, _STEEPEST * (highest - volts))
    curves = [CurveFamily(volts, row[None]) for row in (_STEEPEST * (volts - lowest), -reduction)]
    anode, cathode = curves[::step]
    current = abs(float(solve_cases(anode, cathode, joint, ()).current))

    base_area, noble_area = [joint.anode_area.item(), joint.cathode_area.item()][::step]
    fastest = np.interp(lowest, volts, reduction)
    if current < fastest * noble_area / 2:
        limit = "the film's resistance"
    else:
        limit = "the supply of oxygen" if 2 * oxygen > fastest else "hydrogen evolution"
    return SeriesBound(current, current / base_area, limit, float(lowest))
