"""A comparison in sentences and a table, for the terminal and for the page."""

import textwrap
from collections import defaultdict
from typing import TYPE_CHECKING

import pandas as pd

from botorch_galvanic.corrosion import MetalFit
from botorch_galvanic.report.quantities import prefixed, rounded

if TYPE_CHECKING:
    from botorch_galvanic.comparison.answers import Comparison

_WIDTH = 100


def comparison_text(comparison: "Comparison") -> str:
    lines = [*doubts(comparison), f"Anode: {comparison.anode.name}", *setting(comparison)]
    for row in ranking(comparison).to_dict("records"):
        lines += ["", f"{row.pop('rank')}. {row.pop('cathode')}"]
        width = max(map(len, row))
        lines += [f"   {name:{width}}  {value}" for name, value in row.items()]
    lines += ["", *verdict(comparison), "", *(f"- {note}" for note in notes(comparison))]
    wrapped = (textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)
    return "\n".join(wrapped).strip()


def fits(comparison: "Comparison") -> list[tuple[str, MetalFit]]:
    """Each metal's name and fit, from the anode on."""
    anode = comparison.anode.name, comparison.answers[0].solution.anode_fit
    return [anode, *((a.cathode, a.solution.cathode_fit) for a in comparison.ranked)]


def doubts(comparison: "Comparison") -> list[str]:
    """Replicates that seem to be of another metal. Their mean is true of neither, so they lead."""
    return [
        f"Check scan {position + 1} of {name} before you use its figures. {doubt}"
        for name, fit in fits(comparison)
        for position, doubt in fit.doubts.items()
    ]


def setting(comparison: "Comparison") -> list[str]:
    metal = comparison.joint.metal("anode")
    rates = f"The rates take the anode to be {metal}; set `anode_metal` for another metal."
    intervals = f"In brackets are {100 * comparison.level:g}% intervals."
    return [*comparison.joint.describe(), rates, intervals]


def volts(comparison: "Comparison") -> str:
    return f"V vs {comparison.reference}" if comparison.reference else "V"


def current_unit(comparison: "Comparison") -> tuple[float, str]:
    largest = max(abs(answer.current.value) for answer in comparison.answers)
    return prefixed(largest, comparison.answers[0].unit)


def ranking(comparison: "Comparison") -> pd.DataFrame:
    factor, unit = current_unit(comparison)
    rows = [
        {
            "rank": answer.rank,
            "cathode": answer.cathode,
            "what corrodes": "the cathode (reversed)" if answer.reversed else "the anode",
            f"current ({unit})": str(answer.current.times(factor)),
            "mean rate (mm/year)": str(answer.mean_rate),
            "junction rate (mm/year)": str(answer.junction_rate),
            f"potential ({volts(comparison)})": "{:.3f} ({:.3f} to {:.3f})".format(
                *answer.potential
            ),
        }
        for answer in comparison.ranked
    ]
    return pd.DataFrame(rows)


def verdict(comparison: "Comparison") -> list[str]:
    lines = [
        f"With {answer.cathode} the couple is reversed. That metal is less noble than the anode, "
        "so it corrodes instead, and protects the anode for as long as it lasts. The rates take it "
        f"to be {answer.rates_for}; set `cathode_metal` for another metal."
        for answer in comparison.ranked
        if answer.reversed
    ]
    attackers = [answer for answer in comparison.ranked if answer.current.value > 0]
    if len(attackers) > 1:
        best, worst = attackers[0], attackers[-1]
        ratio = rounded(worst.current.value / best.current.value, 2)
        lines.append(
            f"{'Of the others, t' if lines else 'T'}he anode corrodes least beside {best.cathode}, "
            f"and {ratio} times as fast beside {worst.cathode}."
        )
        if near := [a.cathode for a in attackers[1:] if a.current.low < best.current.high]:
            lines[-1] += f" The interval of {best.cathode} overlaps with {' and '.join(near)}."
    if close := [a.cathode for a in comparison.ranked if a.current.low < 0 < a.current.high]:
        lines.append(
            f"With {' and '.join(close)} the interval includes zero: other specimens of the same "
            "metals might corrode the other way round."
        )
    return lines


def notes(comparison: "Comparison") -> list[str]:
    """Each note once, with the cathodes that it concerns unless it concerns them all."""
    concerned = defaultdict(list)
    said = [doubt for _, fit in fits(comparison) for doubt in fit.doubts.values()]
    for answer in comparison.ranked:
        for note in answer.notes:
            # The doubts and the verdict have said those.
            if note not in said and not note.startswith("The couple is reversed"):
                concerned[note].append(answer.cathode)
    return comparison.notes + [
        note if len(names) == len(comparison.answers) else f"{', '.join(names)}: {note}"
        for note, names in concerned.items()
    ]
