"""What a reviewer needs to check a comparison's page."""

from collections.abc import Iterable, Sequence

from botorch_galvanic.comparison.answers import Ranking
from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.corrosion import brine
from botorch_galvanic.corrosion.kinetics.hierarchy import PLATEAU_SCATTER, POTENTIAL_SCATTER
from botorch_galvanic.corrosion.metals import Metal
from botorch_galvanic.corrosion.rates import FARADAY
from botorch_galvanic.corrosion.scans.cell import CONVECTION_LAYER
from botorch_galvanic.corrosion.series_bound import MARGIN, THINNEST_STILL_LAYER
from botorch_galvanic.report.basis import basis_section
from botorch_galvanic.report.page import Section
from botorch_galvanic.report.quantities import length
from botorch_galvanic.saving import PathLike


def scans_basis(ranking: Ranking, files: Iterable[PathLike], conversions: Iterable[str]) -> Section:
    joint, corroding = ranking.joint, {}
    for answer in ranking.ranked:
        corroding[answer.rates_for] = answer.faraday
    scatter = f"{1e3 * POTENTIAL_SCATTER:g} mV, and {PLATEAU_SCATTER:.0%} in the oxygen plateau"
    constants = _film_constants(joint, CONVECTION_LAYER)
    constants["typical scatter between specimens (assumed)"] = scatter
    constants |= {name: _faraday(*values) for name, values in corroding.items()}
    return basis_section(
        "compare_cathodes",
        files=files,
        conversions=conversions,
        constants=constants,
        checked=["Each metal's curve in the cell is its own scan."],
        unchecked=[
            "No measured couple has confirmed these currents.",
            "The step from the cell to the film is a model, and its intervals were tested on "
            "synthetic scans alone.",
            "Corrosion products, changes of pH and ageing of the surfaces are left out.",
        ],
    )


def series_basis(joint: Joint, metals: Sequence[Metal]) -> Section:
    constants = _film_constants(joint, THINNEST_STILL_LAYER)
    constants["margin below the series (assumed)"] = f"{1e3 * MARGIN:g} mV"
    for metal in metals:
        faraday = joint.faraday("anode" if metal is metals[0] else "cathode", metal)
        constants[metal.name] = f"{metal.potential:.2f} V vs SCE; {_faraday(*faraday)}"
    return basis_section(
        "compare_metals",
        constants=constants,
        checked=[
            "The series is the US Naval Research Laboratory's, for sea water.",
            "The bound lies above the couples of five published curves, of magnesium, aluminium, "
            "two steels and a nickel alloy.",
        ],
        unchecked=[
            "Nothing was measured on your metals or your joint.",
            "Acid, or an oxidant other than the air's oxygen, could break the bound.",
        ],
    )


def _film_constants(joint: Joint, still_layer: float) -> dict[str, str]:
    conditions = joint.temperature, joint.chloride
    layer = min(joint.film_thickness, joint.service_layer or still_layer)
    return {
        "conductivity": f"{joint.case.conductivity.item():.4g} S/m",
        "dissolved oxygen": f"{brine.oxygen_solubility(*conditions):.3g} mol/m³",
        "diffusivity of oxygen": f"{brine.oxygen_diffusivity(*conditions):.3g} m²/s",
        "usual diffusion layer in this service": length(layer),
        "Faraday's constant": f"{FARADAY:.0f} C/mol",
    }


def _faraday(equivalent_weight: float, density: float) -> str:
    return f"{equivalent_weight:g} g per mole of electrons; {density:g} g/cm³"
