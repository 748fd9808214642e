"""Polarization curves from the files that potentiostats write."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.io.columns import CURRENT, POTENTIAL, find_column, is_logarithm
from botorch_galvanic.io.files import PathLike, Source
from botorch_galvanic.io.instruments import Export, read_export
from botorch_galvanic.io.sweeps import UnknownSign, anodic_positive, first_sweep
from botorch_galvanic.io.units import convert, is_convertible

SIGNS = ("as-is", "reversed", "anodic", "cathodic", "unsigned")
MIN_POINTS = 3
# No aqueous scan gets this far; such values are millivolts under a header that says volts.
_MAX_VOLTS = 15.0


class Scan(PolarizationCurve):
    """A curve read from a file.

    Attributes:
        instrument: The make that wrote the file, or "table".
        area_cm2: The electrode area that the currents were divided by, if it is known.
        reference: The reference electrode as the caller gave it, or else as the file states it.
        notes: Each thing that the reader changed or left out, as a sentence.
    """

    def __init__(
        self,
        potential: ArrayLike,
        current_density: ArrayLike,
        *,
        instrument: str,
        area_cm2: float | None,
        reference: str | None,
        notes: Sequence[str],
    ) -> None:
        super().__init__(potential, current_density)
        self.instrument, self.area_cm2, self.reference = instrument, area_cm2, reference
        self.notes = tuple(filter(None, notes))


def read_polarization(
    path: PathLike | Source,
    area_cm2: float | None = None,
    reference: str | None = None,
    *,
    default_area_cm2: float | None = None,
    potential_column: str | None = None,
    current_column: str | None = None,
    potential_unit: str | None = None,
    current_unit: str | None = None,
    sign: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Scan:
    """The first sweep in a file, in V and A/m², with anodic currents positive.

    Reads Gamry, BioLogic, CorrWare, VersaStudio, NOVA and CH Instruments files, and any table
    that `read_table` reads. Potentials stay on the file's own scale. What cannot be known from
    the file is asked for by the name of its option.

    Args:
        area_cm2: The exposed area. It takes the place of an area that the file states.
        reference: The reference electrode, such as "SCE"; it is kept as `.reference`.
        default_area_cm2: The usual area: for a file that states none, and a check on one that does.
        potential_column, current_column: For a table whose names do not tell.
        potential_unit, current_unit: For a table that states no units.
        sign: "as-is"; "reversed"; "anodic" or "cathodic", for one branch; or "unsigned", for two
            that meet at the least current. By default the shape of the curve decides.
        sheet, decimal: As in `read_table`.
    """
    if area_cm2 is not None and not 0 < area_cm2 < math.inf:
        raise ValueError(f"--area (area_cm2=) must be a positive number of cm², not {area_cm2}.")
    if sign not in (None, *SIGNS):
        raise ValueError(f"--sign (sign=) must be one of {', '.join(SIGNS)}, not {sign!r}.")
    export = read_export(Source.read(path), sheet, decimal)
    table = export.table
    current_column, current_unit = find_column(table, CURRENT, current_column, current_unit)
    potential_column, unit = find_column(table, POTENTIAL, potential_column, potential_unit)
    potential = convert(table.numbers(potential_column, unit, blanks=True, bare=True), unit, "V")
    current = table.numbers(current_column, current_unit, blanks=True, bare=True)
    if is_logarithm(current_column):
        current = 10.0 ** np.minimum(current, 300)
    if area_cm2 is None and default_area_cm2 is not None:
        area_cm2 = _usual_area(export, default_area_cm2)
    density, area, area_note = _per_area(export, current, current_unit, area_cm2)

    filled = ~np.isnan(potential + density)
    if len(np.unique(potential[filled])) < MIN_POINTS or not density[filled].any():
        raise table.error(f"a scan needs currents at {MIN_POINTS} or more different potentials.")
    if (beyond := np.flatnonzero(np.abs(potential) > _MAX_VOLTS)).size:
        problem = f"{potential[beyond[0]]:g} V is beyond ±{_MAX_VOLTS:g} V. Is the unit mV?"
        raise table.error(problem, beyond[0], potential_column)
    kept = np.flatnonzero(filled)[first_sweep(potential[filled])]
    curve = PolarizationCurve(potential[kept], density[kept])
    signed, sign_note = _signed(export, curve, sign, current_column)
    blank, later = (~filled).sum(), filled.sum() - len(kept)
    return Scan(
        curve.potential,
        signed,
        instrument=export.instrument,
        area_cm2=area,
        reference=reference or export.reference or _versus(potential_column),
        notes=(
            area_note,
            f"Rows with an empty cell were left out: {blank}." if blank else "",
            f"Points outside the first sweep were left out: {later}." if later else "",
            sign_note,
        ),
    )


def _usual_area(export: Export, usual: float) -> float:
    # Instruments write 1 cm² when nobody has entered an area, so the file cannot simply win.
    if export.area_cm2 and not math.isclose(export.area_cm2, usual, rel_tol=0.01):
        raise export.table.error(
            f"the file states an area of {export.area_cm2:g} cm², but the usual one is {usual:g} "
            "cm². Say which is right with --area (area_cm2=)."
        )
    return export.area_cm2 or usual


def _per_area(
    export: Export, current: np.ndarray, unit: str, given: float | None
) -> tuple[np.ndarray, float | None, str]:
    """The current density in A/m², the area behind it, and a note."""
    stated = export.area_cm2
    area = given or stated
    differs = given and stated and not math.isclose(given, stated)
    note = f"The area given, {given} cm², replaces the file's {stated} cm²." if differs else ""
    if is_convertible(unit, "A/m2"):
        if given and not stated:
            return convert(current, unit, "A/m2"), None, "The file is per area, so none was used."
        return (
            convert(current, unit, "A/m2") * (stated / area if stated and area else 1),
            area,
            note,
        )
    if area is None:
        raise export.table.error(
            "the file does not state the electrode area. Give it in cm² with --area (area_cm2=)."
        )
    return convert(current, unit, "A") / (area * 1e-4), area, note


def _signed(
    export: Export, curve: PolarizationCurve, sign: str | None, column: str
) -> tuple[np.ndarray, str]:
    current = curve.current_density
    if sign is not None:
        size = np.abs(current)
        above_least = np.sign(np.arange(len(size)) - size.argmin())
        choices = (current, -current, size, -size, size * above_least)
        return choices[SIGNS.index(sign)], ""
    try:
        signs = "unknown" if is_logarithm(column) else export.signs
        return anodic_positive(curve.potential, current, signs)
    except UnknownSign:
        raise export.table.error(
            "the currents all have one sign, and the curve's shape does not show which branch "
            "it is. Say so with --sign (sign=): anodic, cathodic, or unsigned for both.",
            column=column,
        ) from None


def _versus(column: str) -> str | None:
    """The electrode in a header such as "E (V vs. SCE)"."""
    found = re.search(r"(?<![a-z])vs[._\s]+(?!ref)(\w.*)", column, re.IGNORECASE)
    return re.sub(r"\s*([(\[/,]\s*m?V\s*)?[)\]]*$", "", found[1]) if found else None
