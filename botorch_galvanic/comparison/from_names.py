"""A first answer without scans: which metal corrodes, and the most current that can flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from botorch_galvanic.comparison.answers import ESTIMATES
from botorch_galvanic.comparison.basis import series_basis
from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.comparison.wording import as_text
from botorch_galvanic.corrosion import corrosion_rate
from botorch_galvanic.corrosion.metals import Metal, known_metal
from botorch_galvanic.corrosion.series_bound import CLOSE, series_bound
from botorch_galvanic.report.page import Section, page_path, render_page
from botorch_galvanic.report.profiles import interval_plot
from botorch_galvanic.report.quantities import IntervalEstimate, prefixed, rounded
from botorch_galvanic.saving import PathLike, write_file

_NOTICE = (
    "These are upper bounds, not estimates: the most that oxygen, hydrogen and the film's "
    "resistance would allow. A real couple may pass far less, above all on titanium or a coating."
)


@dataclass(frozen=True)
class CoupleBound:
    """One cathode against the anode, by their names.

    Attributes:
        cathode: Its name, as given.
        metal: Its row of the table of metals.
        corrodes: "anode" or "cathode": the lower of the two in the galvanic series.
        voltage: How far the cathode stands above the anode in the series, in V.
        current_high: The bound on the size of the current, in `unit`, whichever way it flows.
        unit: "A/m" for a strip, and "A" for a disk.
        rates_for: The metal that corrodes.
        mean_rate_high: The bound on its mean rate, in mm/year.
        limit: What holds the current to the bound.
        notes: What is unsure, and which scan to make.
    """

    cathode: str
    metal: Metal
    corrodes: str
    voltage: float
    current_high: float
    unit: str
    rates_for: str
    mean_rate_high: float
    limit: str
    notes: tuple[str, ...]

    @property
    def reversed(self) -> bool:
        """Whether the cathode corrodes, and so protects the anode."""
        return self.corrodes == "cathode"


@dataclass(frozen=True)
class SeriesComparison:
    """What `compare_metals` found. `print` gives it in words.

    Attributes:
        answers: One for each cathode, in the order given.
        joint: The conditions and the geometry, in SI units.
        anode: The anode's row of the table of metals.

    Example:
        >>> from botorch_galvanic.comparison import compare_metals
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> found = compare_metals("aluminium", ["zinc"], joint | {"cathode_length": "50 mm"})
        >>> found.write_page("couple.html").name
        'couple.html'
    """

    answers: list[CoupleBound]
    joint: Joint
    anode: Metal

    @property
    def ranked(self) -> list[CoupleBound]:
        """The answers: first those that protect the anode, and then from the lowest bound."""
        return sorted(self.answers, key=lambda a: (not a.reversed, a.current_high, a.voltage))

    def to_dicts(self) -> list[dict[str, Any]]:
        """Plain values for JSON, with the keys of `Comparison.to_dicts`. Unknown ones are None."""
        unknown = dict.fromkeys(name + end for name in ESTIMATES for end in ("", "_low", "_high"))
        known = ("cathode", "reversed", "corrodes", "rates_for", "current_high", "mean_rate_high")
        return [
            unknown
            | {name: getattr(answer, name) for name in known}
            | {"rank": 1 + self.ranked.index(answer), "current_unit": answer.unit}
            | {"notes": [_NOTICE, *answer.notes]}
            for answer in self.answers
        ]

    def write_page(self, path: PathLike) -> Path:
        """Write the bounds, the series and their basis to `path`, as one offline page."""
        places = {
            metal.name: IntervalEstimate(metal.potential, *metal.series)
            for metal in sorted({self.anode, *(a.metal for a in self.answers)}, key=_nobility)
        }
        series = interval_plot(places, "Potential in sea water (V vs SCE); the lower one corrodes")
        sections = [
            Section("The answer", [self._ranking(), " ".join(self.joint.describe()), series]),
            Section("What to scan", self._notes()),
            series_basis(self.joint, [self.anode, *(answer.metal for answer in self.answers)]),
        ]
        title = f"{self.anode.name} against {', '.join(a.cathode for a in self.answers)}"
        return write_file(page_path(path), render_page(title, sections, notice=_NOTICE))

    def __str__(self) -> str:
        opening = [_NOTICE, f"Anode: {self.anode.name}", *self.joint.describe()]
        return as_text(opening, self._ranking(), [], self._notes())

    def _notes(self) -> list[str]:
        own = dict.fromkeys(note for answer in self.ranked[::-1] for note in answer.notes)
        return [*own, "For an estimate, give those files in place of the names."]

    def _ranking(self) -> pd.DataFrame:
        factor, unit = prefixed(max(a.current_high for a in self.answers), self.answers[0].unit)
        rows = [
            {
                "rank": rank,
                "cathode": a.cathode + f" (as {a.metal.name})" * (a.cathode != a.metal.name),
                "what corrodes": f"{a.rates_for} (the {a.corrodes}{', reversed' * a.reversed})",
                "apart in the series (V)": f"{abs(a.voltage):.2f}",
                f"current ({unit})": f"at most {rounded(factor * a.current_high)}",
                "mean rate (mm/year)": f"at most {rounded(a.mean_rate_high)}",
                "limited by": a.limit,
            }
            for rank, a in enumerate(self.ranked, 1)
        ]
        return pd.DataFrame(rows)


def compare_metals(
    anode: str, cathodes: str | Sequence[str], values: Mapping[str, float | str]
) -> SeriesComparison:
    """Say which metal corrodes beside each cathode, and bound the current, with no scan.

    Args:
        anode: The name of the metal to protect, such as "aluminium" or "AA7075".
        cathodes: The name of each metal to compare.
        values: As for `compare_cathodes`.

    Example:
        >>> from botorch_galvanic.comparison import compare_metals
        >>> joint = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um"}
        >>> joint["cathode_length"] = "50 mm"
        >>> [a.rates_for for a in compare_metals("aluminium", ["steel", "zinc"], joint).answers]
        ['aluminium', 'zinc']
    """
    joint, names = Joint.from_values(values), [cathodes] if isinstance(cathodes, str) else cathodes
    if not names:
        raise ValueError("Give one cathode or more.")
    if len(set(names)) < len(names):
        raise ValueError(f"{max(names, key=names.count)} is given twice.")
    if joint.anode_metal or joint.cathode_metal:
        raise ValueError("The names say which the metals are: set no anode_metal or cathode_metal.")
    metal = known_metal(anode)
    return SeriesComparison([_bound(metal, name, joint) for name in names], joint, metal)


def _bound(anode: Metal, name: str, joint: Joint) -> CoupleBound:
    cathode = known_metal(name)
    voltage = cathode.potential - anode.potential
    base, noble = (cathode, anode) if voltage < 0 else (anode, cathode)
    is_close = noble.series[0] - base.series[1] < CLOSE
    conditions = (
        (anode, cathode),
        joint.case,
        joint.temperature,
        joint.chloride,
        joint.service_layer,
    )
    bound = series_bound(*conditions, reverse=voltage < 0)
    other_way = series_bound(*conditions, reverse=voltage >= 0).current if is_close else 0.0

    unsure = (
        f"{anode.name.capitalize()} and {name} are close in the series, so either may be the one "
        "that corrodes. Their rest potentials in your brine decide."
    )
    which = f"For a reversed couple, scan the {noble.name}" if voltage < 0 else "Scan the cathode"
    scan = (
        f"{which} from its rest potential down to {bound.lowest_potential - CLOSE:.1f} V against "
        f"SCE, since that sets the current, and then the {base.name} upwards."
    )
    role = "cathode" if voltage < 0 else "anode"
    rate = float(corrosion_rate(bound.mean_density, *joint.faraday(role, base)))
    current, notes = max(bound.current, other_way), (*[unsure] * is_close, scan)
    unit = joint.case.shape.unit
    return CoupleBound(
        name, cathode, role, voltage, current, unit, base.name, rate, bound.limit, notes
    )


def _nobility(metal: Metal) -> tuple[float, str]:
    return -metal.potential, metal.name
