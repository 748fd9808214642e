"""What a scan's potentials are measured against, and whether the ohmic drop is still in them."""

import math
import re
from contextlib import suppress

from botorch_galvanic.corrosion import reference_potential
from botorch_galvanic.io.headers import read_header
from botorch_galvanic.io.scans.columns import POTENTIAL
from botorch_galvanic.io.scans.instruments import Export
from botorch_galvanic.io.scans.statements import OPEN_CIRCUIT

_RELATIVE = re.compile(r"overpotential|polari[sz]ation|\beta\b|[ηΔ∆]|^dE\b", re.IGNORECASE)
_REST = "e ?oc[pv]?|oc[pv]|e ?corr|(open circuit|rest|(free )?corrosion)( potential| voltage)?"
_RESISTANCE = (
    "r ?[usΩω]|r ?(sol|ohm|el)|"
    "(r ?[us] )?(uncompensated|solution|ohmic|electrolyte|cell) resistance( r ?[us])?"
)
_CORRECTED = re.compile(r"(?<![a-z])(iR|corrected(?!.to\b)|compensated)(?![a-z])", re.IGNORECASE)
_UNCORRECTED = re.compile(
    r"(?<![a-z])(un(corr|comp)|(no[nt]?|without|before|with)[\W_])", re.IGNORECASE
)


def scale_of(
    export: Export, column: str, reference: str | None, rest_potential: float | None
) -> tuple[str | None, float, str]:
    """The reference electrode, what to add to the `column` to be on its scale, and a note.

    `reference` and `rest_potential` are what the user said, if anything.
    """
    table, header = export.table, export.table.header(column)
    own = read_header(column).reference or header.reference
    own = "" if re.fullmatch(r"(ref(erence)?|RE)\W*(electrode)?", own, re.IGNORECASE) else own
    is_relative = bool(OPEN_CIRCUIT.match(own) or _RELATIVE.search(header.name))
    if own and not is_relative:
        if rest_potential is not None:
            raise table.error(
                f"it is against {own}, so it needs no `rest_potential=`.", column=column
            )
        if reference and _differ(own, reference):
            raise table.error(
                f"it is against {own}, but `reference=` says {reference}.", column=column
            )
        return reference or own, 0.0, ""
    with table.blaming():
        named = reference or export.reference or export.electrode(column)
    if named and OPEN_CIRCUIT.match(named):
        named, is_relative = None, True
    if not named and (unknown := header.unknown_words(POTENTIAL.words)):
        problem = f"{unknown[0]!r} is not understood, and may name an electrode. Say which the"
        raise table.error(f"{problem} potentials are against with `reference=`.", column=column)
    if not is_relative and rest_potential is None:
        return named, 0.0, ""
    if rest_potential is None:
        with table.blaming():
            rest_potential = export.statements.number(_REST, "potential")
    if rest_potential is None:
        raise table.error(
            "these potentials are against the open circuit. Give the metal's rest potential, in V "
            "against the reference electrode, with `rest_potential=`.",
            column=column,
        )
    return named, rest_potential, f"The rest potential, {rest_potential:g} V, was added."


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
    if ohms and math.isnan(share):
        raise table.error(
            "it speaks of iR compensation, but not of how much. Write 'iR compensation: 85%' or "
            "'off' there, or give `resistance_ohm=0` if the potentials are corrected."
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
    if _UNCORRECTED.search(column):
        return 0.0
    # Gamry logs in Vu the drop that it has taken out of Vf.
    drop = table.find("Vu") if column == table.find("Vf") else None
    if _CORRECTED.search(column) or (drop and table.frame[drop].fillna(0).ne(0).any()):
        return 1.0
    return export.statements.corrected_share() if export.is_free_form else 0.0
