"""What a scan's potentials are measured against, and whether the ohmic drop is still in them."""

import math
import re
from contextlib import suppress

from botorch_galvanic.corrosion import reference_potential
from botorch_galvanic.io.headers import read_header
from botorch_galvanic.io.scans.columns import POTENTIAL
from botorch_galvanic.io.scans.instruments import Export
from botorch_galvanic.io.scans.statements import OPEN_CIRCUIT, corrected_share
from botorch_galvanic.io.units import ELECTRODE

_RELATIVE = re.compile(
    r"over(potential|voltage)|polari[sz]ation|\beta\b|[ηΔ∆]|^d(elta.?)?E\b", re.I
)
_SUBSCRIPT = re.compile(r"(?<![A-Za-z])(?:H|E_?0)(?![A-Za-z])")  # Short, but no mere labels.
_NEAR_ZERO = 0.1  # V. A rest potential drifts less than this before and during a scan.
_REST = "e ?oc[pv]?|oc[pv]|e ?corr|(open circuit|rest|(free )?corrosion)( potential| voltage)?"
_RESISTANCE = (
    "r ?[usΩω]|r ?(sol|ohm|el)|"
    "(r ?[us] )?(uncompensated|solution|ohmic|electrolyte|cell) resistance( r ?[us])?"
)
_IN_OHMS = "ohms?|Ω", "resistance", r"\bR_?(p|ct|f)\b|polari[sz]|transfer|film|shunt|range"
_SAID_CORRECTED = re.compile(r"(?<![a-z])(corr(ected)?|comp)(?![a-z]|.to\b)", re.IGNORECASE)


def scale_of(
    export: Export, column: str, reference: str | None, rest_potential: float | None, zero: float
) -> tuple[str | None, float, str]:
    """The reference electrode, what to add to the `column` to be on its scale, and a note.

    `reference` and `rest_potential` are what the user said, if anything. At `zero` in the column,
    no current flows.
    """
    table, header = export.table, export.table.header(column)
    own = read_header(column).reference or header.reference
    own = "" if re.fullmatch(r"(ref(erence)?|RE)\W*(electrode)?", own, re.IGNORECASE) else own
    with table.blaming():
        stated = None if own else _stated_electrode(export, reference)
    is_relative = bool(OPEN_CIRCUIT.match(own or stated or "") or _RELATIVE.search(header.name))
    unknown = header.unknown_words(POTENTIAL.words) + _SUBSCRIPT.findall(header.name)
    if is_known := _is_electrode(own):
        if rest_potential is not None:
            problem = f"it is against {own}, so it needs no `rest_potential=`."
            raise table.error(problem, column=column)
        if reference and _differ(own, reference):
            problem = f"it is against {own}, but `reference=` says {reference}."
            raise table.error(problem, column=column)
    if own and OPEN_CIRCUIT.match(own):
        with table.blaming():
            own, stated = "", _stated_electrode(export, reference)
    named = reference or own or (None if OPEN_CIRCUIT.match(stated or "") else stated)
    if is_known and not is_relative:
        return named, 0.0, ""
    if rest_potential is None:
        mentions = export.is_free_form and re.search(rf"(?i)\b{OPEN_CIRCUIT.pattern}", export.head)
        # Words that we do not follow, over a curve that rests at zero, may well say just that.
        may_be = abs(zero) < _NEAR_ZERO and (own or unknown or mentions)
        if is_relative or may_be:
            rest_potential = _stated_rest(export, column, is_relative, zero)
    if not named and unknown:
        problem = f"{unknown[0]!r} is not understood, and may name an electrode. Say which the"
        raise table.error(f"{problem} potentials are against with `reference=`.", column=column)
    note = f"The rest potential, {rest_potential:g} V, was added." if rest_potential else ""
    return named, rest_potential or 0.0, note


def _is_electrode(name: str) -> bool:
    return bool(re.search(ELECTRODE, name, re.IGNORECASE)) and not OPEN_CIRCUIT.match(name)


def _stated_electrode(export: Export, given: str | None) -> str | None:
    """The electrode, or the open circuit, that the file names outside its header."""
    try:
        return export.reference or (export.statements.electrode() if export.is_free_form else None)
    except ValueError:
        if given:
            return None
        raise


def _stated_rest(export: Export, column: str, is_relative: bool, zero: float) -> float:
    """What to add to a `column` that is against the open circuit, or else may be."""
    with export.table.blaming():
        rest = export.statements.number(_REST, "potential")
    if rest is not None and (is_relative or abs(rest - zero) < _NEAR_ZERO):
        return rest * is_relative
    raise export.table.error(
        f"these potentials {'are' if is_relative else 'may be'} against the open circuit. Give the "
        "metal's rest potential, in V against the reference electrode, with `rest_potential=`."
        + " Give 0 if they are against that electrode."
        * (not is_relative),
        column=column,
    )


def _differ(one: str, other: str) -> bool:
    with suppress(ValueError):  # "Ag/AgCl" may be either filling.
        return reference_potential(one) != reference_potential(other)
    return False


def resistance_of(
    export: Export, column: str, given: float | None, area: float | None
) -> tuple[float | None, str]:
    """The resistance that is still in the potentials of `column`, in Ω·m², and a note."""
    table, share = export.table, _corrected_share(export, column)
    if share == 1:
        return 0.0, "The ohmic drop is already taken out, so no resistance is applied."
    with table.blaming():
        ohms = _stated_ohms(export, area) if given is None else given
        if ohms is None and (other := export.statements.unlabelled(*_IN_OHMS)):
            raise ValueError(
                f"it mentions {other:g} Ω. If that is the uncompensated resistance, give it with "
                "`resistance_ohm=`, and otherwise give 0."
            )
    if ohms and math.isnan(share):
        raise table.error(
            "it speaks of a correction, but not of how much. Write 'iR compensation: 85%' or 'off' "
            "above the table, or give `resistance_ohm=0` if the potentials are corrected."
        )
    note = f"The file states a resistance of {ohms:g} Ω. " if ohms and given is None else ""
    if made_up := export.compensated_ohm or (ohms and share * ohms):
        note += f"The instrument compensated {made_up:g} Ω."
        ohms = ohms and max(ohms - made_up, 0.0)
    if ohms and area is None:
        if given:
            raise table.error("`resistance_ohm=` needs the electrode's area, `area_cm2=`.")
        return None, f"{note}Without `area_cm2=` it cannot be used."
    return ohms and ohms * (area or 0) * 1e-4, note.strip()


def _stated_ohms(export: Export, area: float | None) -> float | None:
    try:
        return export.statements.number(_RESISTANCE, "resistance") or None
    except ValueError:
        with suppress(ValueError):
            per_area = export.statements.number(_RESISTANCE, "resistance", "ohm cm2")
            return per_area / area if per_area and area else None
        raise


def _corrected_share(export: Export, column: str) -> float:
    """1 if all of the drop is out, 0 if none or a known resistance is, and NaN if it is unclear."""
    table = export.table
    if export.compensated_ohm:
        return float(export.compensated_ohm == math.inf)
    # Gamry logs in Vu the drop that it has taken out of Vf.
    drop = table.find("Vu") if column == table.find("Vf") else None
    if drop and table.frame[drop].fillna(0).ne(0).any():
        return 1.0
    own = corrected_share(column)
    if "uncorr" in column.lower() or "uncomp" in column.lower():
        own = 0.0
    elif own is None and (said := _SAID_CORRECTED.search(column)):
        own = 1.0 if said[2] else math.nan
    above = corrected_share(export.head) if export.is_free_form else None
    # "Corrected" over a column says nothing of how much, which a line above may.
    if above is not None and (own is None or math.isnan(own) or 0 < above < own):
        return above
    return own or 0.0
