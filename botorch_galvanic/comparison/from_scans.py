"""Each cathode's couple with the anode, solved from the scans and ranked."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from botorch_galvanic.comparison.answers import CoupleAnswer, Ranking
from botorch_galvanic.comparison.identity import identify
from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.comparison.page import comparison_page
from botorch_galvanic.comparison.specimens import (
    Scans,
    Specimens,
    blaming,
    on_one_scale,
    reading_notes,
    specimens,
)
from botorch_galvanic.comparison.wording import comparison_text
from botorch_galvanic.corrosion import Cell, ScanSolution, ScanWarning, simulate_scans
from botorch_galvanic.corrosion.kinetics.metal_fit import fit_anode, fit_cathode
from botorch_galvanic.corrosion.metals import METALS, Metal
from botorch_galvanic.corrosion.scans.cell import STILL
from botorch_galvanic.report.page import page_path
from botorch_galvanic.report.quantities import IntervalEstimate, checked_level
from botorch_galvanic.saving import PathLike, write_file


@dataclass(frozen=True)
class Comparison(Ranking):
    """What `compare_cathodes` found. `print` gives it in words.

    Attributes:
        answers: One for each cathode, in the order given.
        joint: The conditions and the geometry, in SI units.
        anode: The anode's `name` and `curves`.
        cathodes: Likewise for each cathode.
        reference: The electrode that all potentials are against, if any scan states one.
        level: The probability of the intervals.
        notes: What was changed or assumed in reading the scans.
        questions: On scans that rest where the metal that they were expected to be cannot.

    Example:
        >>> from botorch_galvanic.comparison import compare_cathodes
        >>> from botorch_galvanic.corrosion import synthetic_scans
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> joint["cathode_length"] = "50 mm"
        >>> compare_cathodes(*synthetic_scans(25, 0.6), joint).write_page("couple.html").name
        'couple.html'
    """

    def write_page(self, path: PathLike, files: Iterable[PathLike] = ()) -> Path:
        """Write the ranking, the Evans diagram, the profiles and their basis as one offline page.

        Args:
            path: Of the page.
            files: Those from which you read the curves yourself, for the basis to list.
        """
        own = [file for metal in (self.anode, *self.cathodes) for file in metal.files]
        return write_file(page_path(path), comparison_page(self, [*own, *files]))

    def __str__(self) -> str:
        return comparison_text(self)


def compare_cathodes(
    anode: Scans | Mapping[str, Scans],
    cathodes: Scans | Sequence[Scans] | Mapping[str, Scans],
    values: Mapping[str, float | str],
    *,
    cell: Cell = STILL,
    level: float = 0.95,
    accept: bool = False,
) -> Comparison:
    """Couple the anode with each cathode in turn, and rank the cathodes.

    A scan is a file, or a curve from `read_polarization`, which takes a file's area, reference
    electrode and resistance.

    Args:
        anode: A scan, or a list of replicates. A mapping of one item also names the metal.
        cathodes: A scan, or a list with a scan or a list of replicates for each metal. A mapping
            also names them.
        values: `temperature` (°C) and `chloride` (mol/L), as in the scans; `film_thickness` and
            `cathode_length`; and if need be `anode_length` (10 mm), `gap`, `shape`,
            `conductivity` (S/m), `service_layer` (for flowing water), `anode_metal` or its
            `density` and `equivalent_weight`, and `cathode_metal`. Without the last, each metal
            is known by its name and its rest potential.
            A length is in m, or is text with a unit, such as "100 um".
        cell: The cell of the scans that do not carry their own.
        level: The probability of the intervals.
        accept: Use a replicate that seems to be of another metal, or a plateau that its cell
            cannot give, such as a coated cathode's. Both are otherwise refused.

    Example:
        >>> from botorch_galvanic.comparison import compare_cathodes
        >>> from botorch_galvanic.corrosion import synthetic_scans
        >>> aluminium, steel = synthetic_scans(25, 0.6)
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> joint["cathode_length"] = "50 mm"
        >>> compare_cathodes(aluminium, {"steel": steel}, joint).ranked[0].cathode
        'steel'
    """
    checked_level(level)
    joint = Joint.from_values(values)
    metals = specimens(anode, "anode", several=False) + specimens(cathodes, "cathode", several=True)
    (first, *others), reference, assumed = on_one_scale(metals)
    with blaming(first):
        fit_anode(first.curves, cell, joint.temperature, joint.chloride)
    solutions = [_solve(first, cathode, joint, cell, accept) for cathode in others]
    order = sorted(range(len(others)), key=lambda at: solutions[at].current)
    anode_metal, question = identify(first, "anode", METALS.get(joint.anode_metal or ""), reference)
    # An anode of stated density needs no name.
    answers, questions = [], [question] * (joint.density is None)
    for at, (cathode, couple) in enumerate(zip(others, solutions, strict=True)):
        corroding = anode_metal
        if couple.reversed:
            stated = METALS.get(joint.cathode_metal or "")
            corroding, question = identify(cathode, "cathode", stated, reference)
            questions.append(question)
        answers.append(_answer(cathode.name, 1 + order.index(at), couple, corroding, joint, level))
    joint, notes = replace(joint, anode_metal=anode_metal.name), reading_notes(metals) + assumed
    questions = list(filter(None, questions))
    return Comparison(answers, joint, first, others, reference, level, notes, questions)


def _solve(
    anode: Specimens, cathode: Specimens, joint: Joint, cell: Cell, accept: bool
) -> ScanSolution:
    conditions = (cell, joint.temperature, joint.chloride)
    with blaming(cathode):
        fit_cathode(cathode.curves, *conditions, accept=accept)
    # The same doubts are among the answer's notes.
    with warnings.catch_warnings(action="ignore", category=ScanWarning):
        return simulate_scans(
            anode.curves,
            cathode.curves,
            *conditions,
            **joint.layout,
            service_layer=joint.service_layer,
            accept=accept,
        )


def _answer(
    name: str, rank: int, couple: ScanSolution, corroding: Metal, joint: Joint, level: float
) -> CoupleAnswer:
    def estimate(value: Any, interval: tuple[Any, Any]) -> IntervalEstimate:
        return IntervalEstimate(float(value), *map(float, interval))

    corrodes = "cathode" if couple.reversed else "anode"
    faraday = joint.faraday(corrodes, corroding)
    metal = (*faraday, corrodes)
    return CoupleAnswer(
        name,
        rank,
        estimate(couple.current, couple.current_interval(level)),
        couple.unit,
        estimate(couple.potential, couple.potential_interval(level)),
        corrodes,
        joint.rates_for(corrodes, corroding),
        estimate(couple.mean_rate(*metal), couple.mean_rate_interval(level, *metal)),
        estimate(couple.junction_rate(*metal), couple.junction_rate_interval(level, *metal)),
        couple.messages,
        couple,
        faraday,
    )
