"""Which metal a scan is of, which turns its current into a rate."""

import numpy as np

from botorch_galvanic.comparison.specimens import Specimens
from botorch_galvanic.corrosion import REFERENCE_ELECTRODES, reference_potential
from botorch_galvanic.corrosion.metals import METALS, Metal, likeliest_metal, metal_named

_USUAL = {"anode": METALS["aluminium"], "cathode": METALS["zinc"]}


def identify(
    scans: Specimens, role: str, stated: Metal | None, reference: str | None
) -> tuple[Metal, str]:
    """The metal, and a question if the scans rest where the one expected cannot.

    That one is as `stated`, or else as the scans are named, or else the usual one in that role.
    Unless it was stated, it gives way to one that can rest there.
    """
    rest = float(np.median([curve.corrosion_potential for curve in scans.curves]))
    against_sce = rest + _shifts(reference)
    expected = stated or metal_named(scans.name) or _USUAL[role]
    if expected.may_rest(against_sce.min(), against_sce.max()):
        return expected, ""
    taken = stated or likeliest_metal(float(against_sce[0]))
    low, high = expected.rests
    return taken, (
        f"Check which metal {scans.name} is. It rests at {rest:.2f} V"
        f"{f' against {reference}' if reference else ''}, where {expected.name} cannot "
        f"({low:.2f} to {high:.2f} V against SCE). Its rates are for {taken.name}, "
        f"{'as set' if stated else 'which is nearer in the galvanic series'}. Set `{role}_metal`, "
        "or correct its `reference=`."
    )


def _shifts(reference: str | None) -> np.ndarray:
    """What to add to reach SCE: for an unknown electrode each possibility, the likeliest first."""
    sce = REFERENCE_ELECTRODES["SCE"]
    try:
        return np.array([reference_potential(reference or "")]) - sce
    except ValueError:
        return np.array([sce, *REFERENCE_ELECTRODES.values()]) - sce
