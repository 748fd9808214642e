"""The layer that oxygen crossed during a scan, and the one that it crosses in still brine."""

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.draws import Scores
from botorch_galvanic.corrosion.scans.cell import CONVECTION_LAYER, Cell

_THICKEST_STILL = 0.3  # log of how much thicker than usual a still cell's layer may be
# A cell with a thicker layer than the first was probably still; below the second, stirred.
_STILL, _STIRRED = 0.5e-3, 0.4e-3  # m
_CONVECTION_SPREAD = 0.18  # of log(layer): real still cells give 0.6 to 1.2 of the usual plateau
_OXIDE_LIMITED = 0.3

_THINNEST_LAYER = 5e-6  # m: a disk at 14,000 rpm
# Published oxygen solubilities differ by up to 2x, and a stated layer by about as much.
_HIGHEST_SHARE = 3.5
_LOWEST_SHARE = 1 / 30


def scan_layer(
    plateau: Array, cell: Cell, temperature: float, chloride: float, scores: Scores
) -> Array:
    """Each draw's layer in m during the scan, from the cell or else from the draw's plateau.

    Oxygen gives at most four electrons, so a high plateau means a thin layer. A low one is put
    down partly to a thick layer, and otherwise to a blocked surface.
    """
    if cell.is_known:
        return np.full_like(plateau, cell.layer(temperature, chloride))
    shortfall = np.log(brine.limiting_current(temperature, chloride, CONVECTION_LAYER) / plateau)
    thicker = _THICKEST_STILL * np.tanh(shortfall / (2.5 * _THICKEST_STILL))
    # Blocking could hide a thinner layer. A thicker one needs more oxygen than the tables give,
    # and they are least sure in strong brine.
    spread = np.where(scores["layer"] < 0, 0.18, 0.08 + 0.025 * chloride)
    return CONVECTION_LAYER * np.exp(np.minimum(shortfall, thicker) + spread * scores["layer"])


def still_layer(layer: Array, cell: Cell, scores: Scores) -> Array:
    """Each draw's layer under a deep film of still brine.

    What is stated of the cell describes the scan alone. Where nothing is, a plateau like that of
    still brine measures this layer, and a much higher one shows stirring and says nothing of it.
    """
    usual = CONVECTION_LAYER * np.exp(_CONVECTION_SPREAD * scores["stirring"])
    if cell.is_known:
        return usual
    stirred = np.log(_STILL / layer[0]) / np.log(_STILL / _STIRRED) + 0.6 * scores["stirring"]
    return layer * np.maximum(usual / layer, 1) ** np.clip(stirred, 0, 1)


def transport_share(efficiency: Array, scores: Scores) -> Array:
    """The share of a plateau's resistance to oxygen that lies in the brine, for each draw.

    `efficiency` is the plateau over 4 F D C / δ. One far below 1, as on aluminium, is set by the
    oxide, and a thinner film raises it little.
    """
    return np.minimum(efficiency / (_OXIDE_LIMITED * np.exp(0.4 * scores["blocking"])), 1)


def plateau_fault(plateau: float, cell: Cell, temperature: float, chloride: float) -> str:
    """Why no such cell could give this plateau, or nothing if one could."""
    layer = cell.layer(temperature, chloride)
    expected = float(brine.limiting_current(temperature, chloride, layer))
    share = plateau / expected
    highest = _HIGHEST_SHARE if cell.is_known else CONVECTION_LAYER / _THINNEST_LAYER
    if _LOWEST_SHARE <= share <= highest:
        return ""
    if share < 1:
        cause = "Only a coating blocks a surface in aerated brine that far."
    elif cell.is_known:
        cause = "Oxygen cannot cross that layer so fast."
    else:
        cause = "No cell is stirred that hard."
    return (
        f"The oxygen plateau is {plateau:.3g} A/m², {share:.3g} times the {expected:.3g} A/m² "
        f"expected for {cell} at {temperature:g} °C and {chloride:g} M. {cause} Check the "
        f"electrode's area{', the cell' * cell.is_known} and the current's unit."
    )
