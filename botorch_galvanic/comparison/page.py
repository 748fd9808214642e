"""A comparison as one offline page."""

from collections.abc import Sequence

import pandas as pd

from botorch_galvanic.comparison import wording
from botorch_galvanic.comparison.answers import Ranking
from botorch_galvanic.comparison.basis import scans_basis
from botorch_galvanic.corrosion import corrosion_rate
from botorch_galvanic.report.curves import Electrode, evans_diagram
from botorch_galvanic.report.page import Block, Section, render_page
from botorch_galvanic.report.profiles import interval_plot, potential_profile, rate_profile
from botorch_galvanic.saving import PathLike


def comparison_page(comparison: Ranking, files: Sequence[PathLike]) -> str:
    answers = comparison.answers
    others = answers[0].cathode if len(answers) == 1 else f"{len(answers)} cathodes"
    sections = [
        Section("The answer", _answer(comparison)),
        Section("Evans diagram", _evans(comparison)),
        Section("Along the metals", _profiles(comparison)),
        Section("What limits the accuracy", _accuracy(comparison)),
        scans_basis(comparison, files, comparison.notes),
    ]
    notice = " ".join(wording.doubts(comparison))
    return render_page(f"{comparison.anode.name} against {others}", sections, notice=notice)


def _answer(comparison: Ranking) -> list[Block]:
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


def _evans(comparison: Ranking) -> list[Block]:
    joint, scans = comparison.joint, {metal.name: metal.curves for metal in comparison.cathodes}
    film = joint.film_thickness, joint.service_layer
    couples = {answer.cathode: answer.solution for answer in comparison.ranked}
    anode = Electrode(
        comparison.anode.name,
        comparison.anode.curves,
        (comparison.answers[0].solution.anode_fit, *film),
        [couple.anode for couple in couples.values()],
    )
    cathodes = [
        Electrode(name, scans[name], (couple.cathode_fit, *film), [couple.cathode])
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


def _profiles(comparison: Ranking) -> list[Block]:
    joint = comparison.joint
    couples = {answer.cathode: answer.solution for answer in comparison.ranked}
    blocks: list[Block] = []
    if attacked := [answer for answer in comparison.answers if answer.current.value > 0]:
        about = "The film's resistance gathers the attack at the anode's edge."
        blocks += [about, rate_profile(couples, float(corrosion_rate(1, *attacked[0].faraday)))]
    about = "The potential changes along the metals because of the film's resistance."
    return [*blocks, about, potential_profile(couples, joint.gap, wording.volts(comparison))]


def _accuracy(comparison: Ranking) -> list[Block]:
    rows = [
        # A caution is among the notes already.
        {"metal": name, "scan": number, "its cell": finding.replace(scan.caution, "")}
        for name, fit in wording.fits(comparison)
        for number, (scan, finding) in enumerate(zip(fit.scans, fit.findings, strict=True), 1)
    ]
    return [*wording.notes(comparison), pd.DataFrame(rows)]
