"""Each cathode's couple with the anode, solved from the scans and ranked."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.comparison.specimens import Scans, Specimens, blaming, on_one_scale, specimens
from botorch_galvanic.corrosion import Cell, ScanSolution, ScanWarning, simulate_scans
from botorch_galvanic.corrosion.kinetics.metal_fit import fit_anode, fit_cathode
from botorch_galvanic.corrosion.scans.cell import STILL
from botorch_galvanic.report.quantities import IntervalEstimate, checked_level
from botorch_galvanic.saving import PathLike, write_file

_ESTIMATES = ("current", "potential", "mean_rate", "junction_rate")


@dataclass(frozen=True)
class CoupleAnswer:
    """One cathode against the anode. Each estimate has a `value`, a `low` and a `high`.

    Attributes:
        cathode: Its name.
        rank: 1 for the cathode that draws the least current from the anode.
        current: In `unit`. It is negative if the couple is reversed.
        unit: "A/m" for a strip, and "A" for a disk.
        potential: The couple potential at the junction, in V on the scans' scale.
        corrodes: "anode" or, if the couple is reversed, "cathode".
        rates_for: What that metal was taken to be, such as "aluminium".
        mean_rate: In mm/year, averaged over the metal that corrodes.
        junction_rate: In mm/year, at the edge of the metal that corrodes.
        notes: Doubts, and the measurements that would narrow the intervals.
        solution: All that `simulate_scans` gives, with the profiles.

    Example:
        >>> from botorch_galvanic.comparison import compare_cathodes
        >>> from botorch_galvanic.corrosion import synthetic_scans
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> joint["cathode_length"] = "50 mm"
        >>> (answer,) = compare_cathodes(*synthetic_scans(25, 0.6), joint).answers
        >>> answer.corrodes, answer.current.low < answer.current.value < answer.current.high
        ('anode', True)
    """

    cathode: str
    rank: int
    current: IntervalEstimate
    unit: str
    potential: IntervalEstimate
    corrodes: str
    rates_for: str
    mean_rate: IntervalEstimate
    junction_rate: IntervalEstimate
    notes: tuple[str, ...]
    solution: ScanSolution = field(repr=False)

    @property
    def reversed(self) -> bool:
        """Whether the cathode corrodes, and so protects the anode."""
        return self.corrodes == "cathode"

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with the ends of each interval as NAME_low and NAME_high."""
        plain = ("cathode", "rank", "reversed", "corrodes", "rates_for")
        data = {name: getattr(self, name) for name in plain}
        for name in _ESTIMATES:
            data |= zip((name, f"{name}_low", f"{name}_high"), getattr(self, name), strict=True)
        return data | {"current_unit": self.unit, "notes": list(self.notes)}


@dataclass(frozen=True)
class Comparison:
    """What `compare_cathodes` found. `print` gives it in words.

    Attributes:
        answers: One for each cathode, in the order given.
        joint: The conditions and the geometry, in SI units.
        anode: The anode's `name` and `curves`.
        cathodes: Likewise for each cathode.
        reference: The electrode that all potentials are against, if any scan states one.
        level: The probability of the intervals.
        notes: What was changed or assumed in reading the scans.

    Example:
        >>> from botorch_galvanic.comparison import compare_cathodes
        >>> from botorch_galvanic.corrosion import synthetic_scans
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> joint["cathode_length"] = "50 mm"
        >>> compare_cathodes(*synthetic_scans(25, 0.6), joint).write_page("couple.html").name
        'couple.html'
    """

    answers: list[CoupleAnswer]
    joint: Joint
    anode: Specimens
    cathodes: list[Specimens]
    reference: str | None
    level: float
    notes: list[str]

    @property
    def ranked(self) -> list[CoupleAnswer]:
        """The answers, from the cathode that harms the anode least."""
        return sorted(self.answers, key=lambda answer: answer.rank)

    def table(self) -> pd.DataFrame:
        """The ranked answers as numbers, with the columns of `CoupleAnswer.to_dict`."""
        return pd.DataFrame([answer.to_dict() for answer in self.ranked]).drop(columns="notes")

    def write_page(self, path: PathLike) -> Path:
        """Write the ranking, the Evans diagram and the profiles to `path`, as one offline page."""
        from botorch_galvanic.comparison.page import comparison_page
        from botorch_galvanic.report.page import page_path

        return write_file(page_path(path), comparison_page(self))

    def __str__(self) -> str:
        from botorch_galvanic.comparison.wording import comparison_text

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
            `conductivity` (S/m), `anode_metal` (aluminium) or its `density` and
            `equivalent_weight`, and `cathode_metal` (zinc), for the rates of a reversed couple.
            A length is in m, or is text with a unit, such as "100 um".
        cell: The cell of the scans that do not carry their own.
        level: The probability of the intervals.
        accept: Use a replicate that seems to be of another metal, which is otherwise refused.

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
    read = [
        f"{m.name}: {note}" for m in metals for c in m.curves for note in getattr(c, "notes", ())
    ]
    (first, *others), reference, assumed = on_one_scale(metals)
    with blaming(first):
        fit_anode(first.curves, cell, joint.temperature, joint.chloride)
    solutions = [_solve(first, cathode, joint, cell, accept) for cathode in others]
    order = sorted(range(len(others)), key=lambda at: solutions[at].current)
    answers = [
        _answer(cathode.name, 1 + order.index(at), solutions[at], joint, level)
        for at, cathode in enumerate(others)
    ]
    return Comparison(answers, joint, first, others, reference, level, read + assumed)


def _solve(
    anode: Specimens, cathode: Specimens, joint: Joint, cell: Cell, accept: bool
) -> ScanSolution:
    conditions = (cell, joint.temperature, joint.chloride)
    with blaming(cathode):
        fit_cathode(cathode.curves, *conditions, accept=accept)
    # The same doubts are among the answer's notes.
    with warnings.catch_warnings(action="ignore", category=ScanWarning):
        return simulate_scans(
            anode.curves, cathode.curves, *conditions, **joint.layout, accept=accept
        )


def _answer(name: str, rank: int, couple: ScanSolution, joint: Joint, level: float) -> CoupleAnswer:
    def estimate(value: Any, interval: tuple[Any, Any]) -> IntervalEstimate:
        return IntervalEstimate(float(value), *map(float, interval))

    corrodes = "cathode" if couple.reversed else "anode"
    metal = (*joint.faraday(corrodes), corrodes)
    return CoupleAnswer(
        name,
        rank,
        estimate(couple.current, couple.current_interval(level)),
        couple.unit,
        estimate(couple.potential, couple.potential_interval(level)),
        corrodes,
        joint.metal(corrodes),
        estimate(couple.mean_rate(*metal), couple.mean_rate_interval(level, *metal)),
        estimate(couple.junction_rate(*metal), couple.junction_rate_interval(level, *metal)),
        couple.messages,
        couple,
    )
