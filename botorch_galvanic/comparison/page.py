"""A comparison as one offline page."""

import pandas as pd

from botorch_galvanic.comparison import wording
from botorch_galvanic.comparison.answers import Comparison
from botorch_galvanic.corrosion import corrosion_rate
from botorch_galvanic.report.curves import Electrode, evans_diagram
from botorch_galvanic.report.page import Block, Section, render_page
from botorch_galvanic.report.profiles import interval_plot, potential_profile, rate_profile


def comparison_page(comparison: Comparison) -> str:
    answers = comparison.answers
    others = answers[0].cathode if len(answers) == 1 else f"{len(answers)} cathodes"
    sections = [
        Section("The answer", _answer(comparison)),
        Section("Evans diagram", _evans(comparison)),
        Section("Along the metals", _profiles(comparison)),
        Section("What limits the accuracy", _accuracy(comparison)),
    ]
    notice = " ".join(wording.doubts(comparison))
    return render_page(f"{comparison.anode.name} against {others}", sections, notice=notice)


def _answer(comparison: Comparison) -> list[Block]:
    blocks: list[Block] = [
        *wording.verdict(comparison),
        wording.ranking(comparison),
        " ".join(wording.setting(comparison)),
        "The rates are what the couple adds to a metal's own corrosion. They hold while the film "
        "is there, and for the surfaces as they were scanned.",
    ]
    if len(comparison.answers) > 1:
        factor, unit = wording.current_unit(comparison)
        currents = {answer.cathode: answer.current.times(factor) for answer in comparison.ranked}
        blocks.append(interval_plot(currents, f"Current from the anode ({unit})"))
    return blocks


def _evans(comparison: Comparison) -> list[Block]:
    film, scans = comparison.joint.film_thickness, {m.name: m.curves for m in comparison.cathodes}
    couples = {answer.cathode: answer.solution for answer in comparison.ranked}
    anode = Electrode(
        comparison.anode.name,
        comparison.anode.curves,
        (comparison.answers[0].solution.anode_fit, film),
        [couple.anode for couple in couples.values()],
    )
    cathodes = [
        Electrode(name, scans[name], (couple.cathode_fit, film), [couple.cathode])
        for name, couple in couples.items()
    ]
    about = (
        "Points are the scans as measured. Lines are the curves that were solved: corrected for "
        "ohmic drop, with oxygen reduction carried from the cell to the film. They are dotted "
        "where no scan reached. Large dots show where each metal works at the junction. A "
        "couple's two dots need not lie where its lines cross: the metals pass the same total "
        "current, but the anode gathers it at its edge."
    )
    return [about, evans_diagram(anode, cathodes, wording.volts(comparison))]


def _profiles(comparison: Comparison) -> list[Block]:
    joint = comparison.joint
    couples = {answer.cathode: answer.solution for answer in comparison.ranked}
    blocks: list[Block] = []
    if any(couple.current > 0 for couple in couples.values()):
        about = "The film's resistance gathers the attack at the anode's edge."
        blocks += [about, rate_profile(couples, float(corrosion_rate(1, *joint.faraday("anode"))))]
    about = "The potential changes along the metals because of the film's resistance."
    return [*blocks, about, potential_profile(couples, joint.gap, wording.volts(comparison))]


def _accuracy(comparison: Comparison) -> list[Block]:
    rows = [
        {"metal": name, "scan": number, "its cell": finding}
        for name, fit in wording.fits(comparison)
        for number, finding in enumerate(fit.findings, 1)
    ]
    return [*wording.notes(comparison), pd.DataFrame(rows)]
