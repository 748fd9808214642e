"""Maps of which mechanism dominates wear-corrosion, and the tests that would sharpen them."""

from botorch_galvanic.tribocorrosion.accounting import (
    REGIMES,
    mass_balance,
    regime,
    synergy,
    wastage,
)
from botorch_galvanic.tribocorrosion.cluster_map import PAPER_SETTINGS, ClusterMap
from botorch_galvanic.tribocorrosion.example import EXAMPLE_BOUNDS, example_losses, example_tests
from botorch_galvanic.tribocorrosion.files import MapFiles, map_file
from botorch_galvanic.tribocorrosion.maps import Maps, draw_maps
from botorch_galvanic.tribocorrosion.page import map_page
from botorch_galvanic.tribocorrosion.regime_map import RegimeMap

__all__ = [
    "EXAMPLE_BOUNDS",
    "PAPER_SETTINGS",
    "REGIMES",
    "ClusterMap",
    "MapFiles",
    "Maps",
    "RegimeMap",
    "draw_maps",
    "example_losses",
    "example_tests",
    "map_file",
    "map_page",
    "mass_balance",
    "regime",
    "synergy",
    "wastage",
]
