"""Polarization curves from the files that potentiostats write."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.corrosion.scans.sweeps import SIGNS, anodic_positive, sweep_of
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.quantities import QUANTITIES, require_possible, spans, typed_quantity
from botorch_galvanic.io.scans.columns import CURRENT, POTENTIAL, find_column
from botorch_galvanic.io.scans.instruments import Export, read_export
from botorch_galvanic.io.scans.scales import resistance_of, scale_of
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import convert, is_convertible
from botorch_galvanic.saving import PathLike

# The labels of what the lines above a table may state, as words in lower case.
_RPM = "rpm|(rde |disk |disc |electrode )?(rotation(al)?|rotating|rotator|rde)( (rate|speed))?"
_IN_RPM = "rpm|[ru]/min|rad/s", "rpm", "stir|rühr|magnet|shak|pump|polish|grind|coat|centrifug"
_LAYER = "(nernst )?diffusion layer( thickness)?"
_AREA = "((working )?electrode |exposed |specimen )?(surface )?area"
_BRINE = {
    "temperature": "(cell |solution |electrolyte |bath )?temp(erature)?",
    "chloride": "(chloride|nacl)( concentration)?",
}
_LOGARITHM = re.compile(
    r"(?:(?<![a-z])|(?<=abs))(?:(ln|log_?e)|log|lg)(?! ?(?:scale|axis))(?=[ij]?(?![a-z])|cur|abs)",
    re.IGNORECASE,
)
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
        span: A sentence on the range of what was read.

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

    @property
    def span(self) -> str:
        potential = self.potential, f"V vs {self.reference}" if self.reference else "V"
        return spans({"potential": potential, "current density": (self.current_density, "A/m²")})


def read_polarization(
    path: PathLike | Source,
    area_cm2: float | None = None,
    resistance_ohm: float | None = None,
    *,
    reference: str | None = None,
    rest_potential: float | str | None = None,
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
        path: A potentiostat's text file, or any table.
        area_cm2: The exposed area. It takes the place of an area that the file states.
        reference: The reference electrode, such as "SCE"; it is kept as `.reference`.
        rest_potential: In V against that electrode, for potentials against the open circuit.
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
    if rest_potential is not None:
        rest_potential = typed_quantity("`rest_potential=`", rest_potential, "V")
    require_possible("potential", rest_potential or 0)
    require_possible("area", area_cm2 or 1)
    export = read_export(source := Source.read(path), sheet, decimal)
    table = export.table.told(filter(None, (potential_column, current_column)))
    export = replace(export, table=table)
    current_column, current_unit = find_column(table, CURRENT, current_column, current_unit)
    potential_column, unit = find_column(table, POTENTIAL, potential_column, potential_unit)
    potential = convert(table.numbers(potential_column, unit, blanks=True, bare=True), unit, "V")
    current = table.numbers(current_column, current_unit, blanks=True, bare=True)
    potential = _unnegated(potential_column, potential)
    current = _unnegated(current_column, current)
    if log := _LOGARITHM.search(current_column):
        base = math.e if log[1] else 10.0
        current, export = base ** np.minimum(current, 300), replace(export, signs="unknown")
    if export.is_free_form and is_convertible(current_unit, "A"):
        with suppress(ValueError):  # The area is asked for below.
            export = replace(export, area_cm2=export.statements.number(_AREA, "area", bare=False))
    if area_cm2 is None and (usual := default_area_cm2):
        # Instruments write 1 cm² when nobody has entered an area, so the file cannot simply win.
        area_cm2 = export.area_cm2 or usual
        if not math.isclose(area_cm2, usual, rel_tol=0.01):
            problem = f"the file states an area of {area_cm2:g} cm², but the usual one is {usual:g}"
            raise table.error(f"{problem} cm². Say which is right with `area_cm2=`.")
    density, area, area_note = _per_area(export, current, current_unit, area_cm2)
    for at in np.flatnonzero(np.abs(potential) > (most := QUANTITIES["potential"].high)):
        problem = f"{potential[at]:g} V is beyond ±{most:g} V. Is the unit mV?"
        raise table.error(problem, at, potential_column)

    with table.blaming(column=current_column):
        resting, segments, flagged = _logged(table)
        overloaded, applied = flagged | _stuck(potential, density), _applied(table, potential)
        curve, notes = sweep_of(potential, density, resting, segments, overloaded, applied)
        signed, sign_note = anodic_positive(curve, export.signs, sign)
    curve = PolarizationCurve(curve.potential, signed)
    reference, rest, rest_note = scale_of(
        export, potential_column, reference, rest_potential, curve.corrosion_potential
    )
    resistance, ohmic_note = resistance_of(
        export, potential_column, resistance_ohm, area or area_cm2
    )
    with table.blaming():
        rpm = export.statements.number(_RPM, "rpm")
        if rpm := (export.statements.unlabelled(*_IN_RPM) if rpm is None else rpm) or None:
            notes.append(f"The file states {rpm:g} rpm.")
        if layer := export.statements.number(_LAYER, "diffusion layer"):
            notes.append(f"The file states a diffusion layer of {layer:g} m.")
    scan = Scan(
        curve.potential + rest, signed, resistance=resistance, rpm=rpm, diffusion_layer=layer
    )
    scan.file, scan.instrument, scan.area_cm2 = Path(source.name).name, export.instrument, area
    scan.brine, scan.reference = _brine(export), reference
    notes = [area_note, rest_note, *table.notes, *notes, sign_note, ohmic_note]
    scan.notes = tuple(filter(None, notes))
    return scan


def _unnegated(column: str, values: np.ndarray) -> np.ndarray:
    """Plots of cathodic scans are often of "-E" or "-log i"."""
    return -values if re.match(r"[-−–] ?[a-zA-Z]", column) else values


def _brine(export: Export) -> dict[str, float]:
    """What is unclear is left out: whoever needs the brine asks for it."""
    brine = {}
    for name, label in _BRINE.items():
        with suppress(ValueError):
            # Without its unit, a chloride of 3.5 is as likely to be per cent.
            if value := export.statements.number(label, name, bare=name != "chloride"):
                brine[name] = float(value)
    return brine


def _applied(table: Table, potential: np.ndarray) -> np.ndarray:
    """What shows the sweep. A potential that is corrected for the ohmic drop may turn back."""
    column = table.find("Sig")
    signal = pd.to_numeric(table.frame[column], errors="coerce") if column else pd.Series()
    return signal.to_numpy(float) if signal.nunique() > 2 and signal.notna().all() else potential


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
