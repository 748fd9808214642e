"""The basis of a study's report: its files, its constants, and what has been checked."""

from collections.abc import Iterator

from botorch_galvanic.corrosion import corrosion_rate, depth
from botorch_galvanic.corrosion.electrolyte import salts
from botorch_galvanic.corrosion.rates import FARADAY
from botorch_galvanic.corrosion.scans.cell import CONVECTION_LAYER
from botorch_galvanic.report.basis import basis_section
from botorch_galvanic.report.page import Section
from botorch_galvanic.report.quantities import length, rounded
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.site import Site
from botorch_galvanic.study.wording import count


def study_basis(book: Book, site: Site | None) -> Section:
    settings, ledger = book.settings, book.ledger
    measured = len(ledger.measurements_with("done"))
    checked, unchecked = [], []
    if measured:
        checked.append(f"The current, by {count(measured, 'real couple')}; see Measurements.")
    if settings.couple:
        unchecked += [
            f"The {'' if measured else 'current and the '}rate at the junction.",
            "Ageing of the surfaces, corrosion products and the anode's own corrosion, which the "
            "simulation leaves out.",
        ]
    if site:
        checked.append(
            "The drops, only in that their height was set on four outdoor logs of galvanic "
            "sensors, by the humidities in which the charge fell."
        )
        unchecked += [
            "Brine below 75% humidity.",
            "Washing by rain, which is left out.",
            "The trench's depth, which agrees with a simulated moving boundary in an immersed "
            "joint, and can be far greater where the trench lays more of the cathode bare.",
        ]
    return basis_section(
        "Study.report",
        files=[
            book.folder / "study.toml",
            *([site.file] if site and site.file else []),
            *((name, content) for _, name, content in ledger.files()),
        ],
        conversions=_conversions(book, site),
        constants=dict(_constants(book, site)),
        checked=checked,
        unchecked=unchecked,
    )


def _conversions(book: Book, site: Site | None) -> Iterator[str]:
    settings = book.settings
    if book.ledger.scans:
        yield (
            f"Potentials are converted to {settings.solver.scale}, and currents divided by the "
            "areas under Scans."
        )
    if settings.couple:
        yield "Charge becomes metal by Faraday's law, and a year is 8,766 hours."
    yield from site.notes if site else ()


def _constants(book: Book, site: Site | None) -> Iterator[tuple[str, str]]:
    settings, couple = book.settings, book.settings.couple
    if couple is None:
        return
    yield "Faraday's constant", f"{FARADAY:,.0f} C/mol"
    chosen = settings.solver.metal_input("anode")
    for name in (chosen and settings.inputs[chosen].choices) or [couple.anode]:
        metal = settings.metals.get(name, couple)
        rate = float(corrosion_rate(1, metal.equivalent_weight, metal.density))
        yield (
            f"Anode: {name}",
            f"{metal.density:g} g/cm³ and {metal.equivalent_weight:g} g per mole of electrons, so "
            f"1 A/m² is {rounded(rate)} mm/year",
        )
    if book.ledger.scans:
        layer = settings.solver.service_layer
        still = f"{length(CONVECTION_LAYER)}, of still brine"
        yield "Thickest layer that oxygen crosses in service", length(layer) if layer else still
    if site:
        yield (
            "Height of the drops",
            f"{length(salts.DROP_HEIGHT)}, within a factor of {salts.DOUBT:g}",
        )
        if (site.wet.salt.strength < 1).any():
            yield "Current below 75% humidity", f"within a factor of {salts.DOUBT:g}"
        yield (
            "Trench",
            f"{depth.WIDTH:g} times as wide as deep; its depth within a factor of {depth.DOUBT:g}",
        )
