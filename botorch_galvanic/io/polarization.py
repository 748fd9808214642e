"""Polarization curves from the files that potentiostats write."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.corrosion.scans.sweeps import SIGNS, anodic_positive, sweep_of
from botorch_galvanic.io.columns import CURRENT, POTENTIAL, find_column
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.instruments import Export, read_export, stated
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import convert, is_convertible
from botorch_galvanic.saving import PathLike

# No aqueous scan gets this far; such values are millivolts under a header that says volts.
_MAX_VOLTS = 15.0
_RESISTANCE = "Ru|Rs|(?:uncompensated|solution|ohmic|electrolyte) resistance"
_BRINE = {
    "temperature": ("(?:cell |solution |electrolyte )?temp(?:erature|\\.)?", "°C"),
    # Without its unit, 3.5 is as likely to be per cent.
    "chloride": (r"(?:chloride|NaCl)(?: concentration)?(?=.*(?:M\b|mol))", "mol/L"),
}
_BIOLOGIC_REST = 3  # In its column "mode".
_MOST_PASSIVE = 10.0  # A/m²
_FEWEST_STUCK = 10


class Scan(PolarizationCurve):
    """A curve as `read_polarization` returns it.

    Attributes:
        file: The name of its file.
        instrument: The make that wrote the file, or "table".
        area_cm2: The electrode area that the currents were divided by, if it is known.
        reference: The reference electrode as the caller gave it, or else as the file states it.
        brine: The `temperature` in °C and the `chloride` in mol/L, as far as the file states them.
        notes: Each thing that the reader changed, left out or took from the file, as a sentence.

    Example:
        >>> from botorch_galvanic.io import read_polarization, write_file
        >>> file = write_file("scan.csv", "E (V vs SCE),j (A/m2)\\n-1,-2\\n0,0\\n1,3")
        >>> read_polarization(file).reference
        'SCE'
    """

    file: str = ""
    brine: Mapping[str, float] = MappingProxyType({})
    instrument: str = "table"
    area_cm2: float | None = None
    reference: str | None = None
    notes: tuple[str, ...] = ()


def read_polarization(
    path: PathLike | Source,
    area_cm2: float | None = None,
    resistance_ohm: float | None = None,
    *,
    reference: str | None = None,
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

    Potentials stay as measured, on the file's own scale. The curve carries the resistance, the
    rotation rate and the diffusion layer where they are known.

    Args:
        path: A Gamry, BioLogic, CorrWare, VersaStudio, NOVA or CH Instruments file, or any table.
        area_cm2: The exposed area. It takes the place of an area that the file states.
        reference: The reference electrode, such as "SCE"; it is kept as `.reference`.
        resistance_ohm: The uncompensated resistance, before any compensation by the instrument.
        default_area_cm2: The usual area: for a file that states none, and a check on one that does.
        potential_column, current_column: For a table whose names do not tell.
        potential_unit, current_unit: For a table that states no units.
        sign: "as-is"; "reversed"; "anodic" or "cathodic", for one branch; or "unsigned", for two
            that meet at the least current. By default the shape of the curve decides.
        sheet, decimal: As in `read_table`.

    Example:
        >>> from botorch_galvanic.io import read_polarization, write_file
        >>> file = write_file("scan.csv", "E (mV),I (uA)\\n-600,-90\\n-500,0\\n-400,160")
        >>> read_polarization(file, area_cm2=0.5, resistance_ohm=20).corrosion_potential
        -0.5
    """
    if area_cm2 is not None and not 0 < area_cm2 < math.inf:
        raise ValueError(f"`area_cm2=` must be a positive number of cm², not {area_cm2}.")
    if isinstance(resistance_ohm, str) or not 0 <= (resistance_ohm or 0) < math.inf:
        raise ValueError(f"`resistance_ohm=` must be 0 or more, not {resistance_ohm!r}.")
    if sign not in (None, *SIGNS):
        raise ValueError(f"`sign=` must be one of {', '.join(SIGNS)}, not {sign!r}.")
    export = read_export(source := Source.read(path), sheet, decimal)
    table = export.table
    current_column, current_unit = find_column(table, CURRENT, current_column, current_unit)
    potential_column, unit = find_column(table, POTENTIAL, potential_column, potential_unit)
    potential = convert(table.numbers(potential_column, unit, blanks=True, bare=True), unit, "V")
    current = table.numbers(current_column, current_unit, blanks=True, bare=True)
    if re.match(r"\W*log", current_column, re.IGNORECASE):
        current, export = 10.0 ** np.minimum(current, 300), replace(export, signs="unknown")
    if area_cm2 is None and (usual := default_area_cm2):
        # Instruments write 1 cm² when nobody has entered an area, so the file cannot simply win.
        area_cm2 = export.area_cm2 or usual
        if not math.isclose(area_cm2, usual, rel_tol=0.01):
            problem = f"the file states an area of {area_cm2:g} cm², but the usual one is {usual:g}"
            raise table.error(f"{problem} cm². Say which is right with `area_cm2=`.")
    density, area, area_note = _per_area(export, current, current_unit, area_cm2)
    for at in np.flatnonzero(np.abs(potential) > _MAX_VOLTS):
        problem = f"{potential[at]:g} V is beyond ±{_MAX_VOLTS:g} V. Is the unit mV?"
        raise table.error(problem, at, potential_column)

    with table.blaming(column=current_column):
        resting, segments, flagged = _logged(table)
        overloaded = flagged | _stuck(potential, density)
        curve, notes = sweep_of(potential, density, resting, segments, overloaded)
        signed, sign_note = anodic_positive(curve, export.signs, sign)
    resistance, resistance_note = _resistance(export, resistance_ohm, area or area_cm2)
    if rpm := stated(export.head, "RPM|rotation(?: (?:rate|speed))?", "rpm"):
        notes.append(f"The file states {rpm:g} rpm.")
    if layer := stated(export.head, "diffusion layer.*?", "m"):
        notes.append(f"The file states a diffusion layer of {layer:g} m.")
    scan = Scan(curve.potential, signed, resistance=resistance, rpm=rpm, diffusion_layer=layer)
    scan.file, scan.instrument, scan.area_cm2 = Path(source.name).name, export.instrument, area
    scan.brine = {name: v for name, how in _BRINE.items() if (v := stated(export.head, *how))}
    scan.reference = reference or export.reference or _versus(potential_column)
    scan.notes = tuple(filter(None, [area_note, *table.notes, *notes, sign_note, resistance_note]))
    return scan


def _logged(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point: whether it is at open circuit, its segment, and whether it is overloaded."""
    found = table.find("mode"), table.find("Segment", "Ns"), table.find("Over", "Overload", "error")
    mode, segment, flags = (
        table.frame.get(name, pd.Series(0, table.frame.index)) for name in found
    )
    # Gamry writes a letter for each overload, of which these mean that a limit was reached.
    overloaded = flags.isin([flag for flag in flags.unique() if re.search("[eciv1-9]", str(flag))])
    return mode.to_numpy() == _BIOLOGIC_REST, pd.factorize(segment)[0], overloaded.to_numpy()


def _stuck(potential: np.ndarray, density: np.ndarray) -> np.ndarray:
    """Anodic points that repeat the record's greatest current exactly, as at the end of a range.

    Many files flag no overload. No passive metal passes so much, and no active one so steadily.
    """
    size = np.nan_to_num(np.abs(density))
    stuck = size == max(size.max(initial=0), _MOST_PASSIVE)
    if stuck.sum() < _FEWEST_STUCK:
        return np.zeros_like(stuck)
    return stuck & (potential > potential[np.where(size > 0, size, np.inf).argmin()])


def _resistance(
    export: Export, given: float | None, area: float | None
) -> tuple[float | None, str]:
    """The resistance that is still in the potentials, in Ω·m², and a note."""
    ohms = stated(export.head, _RESISTANCE, "ohm") if given is None else given
    note = f"The file states a resistance of {ohms:g} Ω. " if ohms and given is None else ""
    if export.compensated_ohm == math.inf:
        return 0.0, "The instrument removed the ohmic drop, so no resistance is applied."
    if export.compensated_ohm:
        note += f"The instrument compensated {export.compensated_ohm:g} Ω."
        ohms = ohms and max(ohms - export.compensated_ohm, 0.0)
    if ohms and area is None:
        if given:
            raise export.table.error("`resistance_ohm=` needs the electrode's area, `area_cm2=`.")
        return None, f"{note}Without `area_cm2=` it cannot be used."
    return ohms and ohms * (area or 0) * 1e-4, note.strip()


def _per_area(
    export: Export, current: np.ndarray, unit: str, given: float | None
) -> tuple[np.ndarray, float | None, str]:
    """The current density in A/m², the area behind it, and a note."""
    area, own = given or export.area_cm2, export.area_cm2
    differs = given and own and not math.isclose(given, own)
    note = f"The area given, {given} cm², replaces the file's {own} cm²." if differs else ""
    if is_convertible(unit, "A/m2"):
        if given and not own:
            return convert(current, unit, "A/m2"), None, "The file is per area, so none was used."
        return convert(current, unit, "A/m2") * (own / area if own and area else 1), area, note
    if area is None:
        raise export.table.error("the file states no electrode area. Give it with `area_cm2=`.")
    return convert(current, unit, "A") / (area * 1e-4), area, note


def _versus(column: str) -> str | None:
    """The electrode in a header such as "E (V vs. SCE)"."""
    found = re.search(r"(?<![a-z])vs[._\s]+(?!ref)(\w.*)", column, re.IGNORECASE)
    return re.sub(r"\s*([(\[/,]\s*m?V\s*)?[)\]]*$", "", found[1]) if found else None
