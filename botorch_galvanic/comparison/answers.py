"""What a comparison of scans holds."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.comparison.specimens import Specimens
from botorch_galvanic.corrosion import ScanSolution
from botorch_galvanic.report.quantities import IntervalEstimate

ESTIMATES = ("current", "potential", "mean_rate", "junction_rate")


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
        faraday: The equivalent weight and the density behind the rates.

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
    faraday: tuple[float, float] = field(repr=False)

    @property
    def reversed(self) -> bool:
        """Whether the cathode corrodes, and so protects the anode."""
        return self.corrodes == "cathode"

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with the ends of each interval as NAME_low and NAME_high."""
        plain = ("cathode", "rank", "reversed", "corrodes", "rates_for")
        data = {name: getattr(self, name) for name in plain}
        for name in ESTIMATES:
            data |= zip((name, f"{name}_low", f"{name}_high"), getattr(self, name), strict=True)
        return data | {"current_unit": self.unit, "notes": list(self.notes)}


@dataclass(frozen=True)
class Ranking:
    """The data of a `Comparison`, from which its text and its page are made."""

    answers: list[CoupleAnswer]
    joint: Joint
    anode: Specimens
    cathodes: list[Specimens]
    reference: str | None
    level: float
    notes: list[str]
    questions: list[str]

    @property
    def ranked(self) -> list[CoupleAnswer]:
        """The answers, from the cathode that harms the anode least."""
        return sorted(self.answers, key=lambda answer: answer.rank)

    def table(self) -> pd.DataFrame:
        """The ranked answers as numbers, with the columns of `CoupleAnswer.to_dict`."""
        return pd.DataFrame([answer.to_dict() for answer in self.ranked]).drop(columns="notes")

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each answer's `to_dict`, in the order given, with the shared notes before its own."""
        shared = [*self.questions, *self.notes]
        return [answer.to_dict() | {"notes": [*shared, *answer.notes]} for answer in self.answers]
