"""A comparison in sentences and a table, for the terminal and for the page."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from botorch_galvanic.comparison.answers import Ranking
from botorch_galvanic.corrosion import MetalFit
from botorch_galvanic.report.quantities import prefixed, rounded

_WIDTH = 100


def comparison_text(comparison: Ranking) -> str:
    opening = [*doubts(comparison), f"Anode: {comparison.anode.name}", *setting(comparison)]
    closing = [*comparison.notes, *notes(comparison)]
    return as_text(opening, ranking(comparison), verdict(comparison), closing)


def as_text(
    opening: Sequence[str], table: pd.DataFrame, verdict: Sequence[str], notes: Sequence[str]
) -> str:
    """For the terminal. Each row of the `table`, with its rank and its cathode, is a block."""
    lines = [*opening]
    for row in table.to_dict("records"):
        lines += ["", f"{row.pop('rank')}. {row.pop('cathode')}"]
        width = max(map(len, row))
        lines += [f"   {name:{width}}  {value}" for name, value in row.items()]
    lines += [*[""] * bool(verdict), *verdict, "", *(f"- {note}" for note in notes)]
    wrapped = (textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)
    return "\n".join(wrapped).strip()


def fits(comparison: Ranking) -> list[tuple[str, MetalFit]]:
    """Each metal's name and fit, from the anode on."""
    anode = comparison.anode.name, comparison.answers[0].solution.anode_fit
    return [anode, *((a.cathode, a.solution.cathode_fit) for a in comparison.ranked)]


def doubts(comparison: Ranking) -> list[str]:
    """Scans that may not be what they are taken for. No figure is safe then, so they lead."""
    return comparison.questions + [
        f"Check scan {position + 1} of {name} before you use its figures. {doubt}"
        for name, fit in fits(comparison)
        for position, doubt in fit.doubts.items()
    ]


def setting(comparison: Ranking) -> list[str]:
    metals = {answer.rates_for for answer in comparison.answers if not answer.reversed}
    rates = [f"The rates take the anode to be {m}; set `anode_metal` for another." for m in metals]
    intervals = f"In brackets are {100 * comparison.level:g}% intervals."
    return [*comparison.joint.describe(), *rates, intervals]


def volts(comparison: Ranking) -> str:
    return f"V vs {comparison.reference}" if comparison.reference else "V"


def current_unit(comparison: Ranking) -> tuple[float, str]:
    largest = max(abs(answer.current.value) for answer in comparison.answers)
    return prefixed(largest, comparison.answers[0].unit)


def ranking(comparison: Ranking) -> pd.DataFrame:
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


def verdict(comparison: Ranking) -> list[str]:
    lines = []
    if protectors := [answer for answer in comparison.ranked if answer.reversed]:
        names = " and ".join(answer.cathode for answer in protectors)
        metals = " and ".join(answer.rates_for for answer in protectors)
        lines.append(
            f"With {names} the couple is reversed. That metal is less noble than the anode, so it "
            "corrodes instead, and protects the anode for as long as it lasts. The rates take it "
            f"to be {metals}; set `cathode_metal` for another."
        )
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


def notes(comparison: Ranking) -> list[str]:
    """Each note once, with the cathodes that it concerns unless it concerns them all."""
    concerned = defaultdict(list)
    said = [doubt for _, fit in fits(comparison) for doubt in fit.doubts.values()]
    for answer in comparison.ranked:
        for note in answer.notes:
            # The doubts and the verdict have said those.
            if note not in said and not note.startswith("The couple is reversed"):
                concerned[note].append(answer.cathode)
    return [
        note if len(names) == len(comparison.answers) else f"{', '.join(names)}: {note}"
        for note, names in concerned.items()
    ]
