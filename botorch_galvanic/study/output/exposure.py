"""The metal that a couple loses over a weather series or a test cycle."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.electrolyte.brine import TEMPERATURE_LIMITS
from botorch_galvanic.corrosion.electrolyte.salts import SATURATED_HUMIDITY
from botorch_galvanic.corrosion.electrolyte.wetness import Wetness, outwards
from botorch_galvanic.corrosion.rates import SECONDS_PER_YEAR
from botorch_galvanic.report.quantities import IntervalEstimate, length, rounded
from botorch_galvanic.study.output.conditions import Situation
from botorch_galvanic.study.output.display import aligned, described, duration
from botorch_galvanic.study.output.losses import losses
from botorch_galvanic.study.output.quantities import checked_by
from botorch_galvanic.study.store.settings import Settings

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

HOURS_PER_YEAR = SECONDS_PER_YEAR / 3600
TRENCH, MEAN, MASS = "depth at the junction", "mean loss over the anode", "mass lost"
KEYS = {
    TRENCH: ("junction_loss_mm", "junction_low", "junction_high"),
    MEAN: ("loss_mm", "low", "high"),
    MASS: ("mass_loss", "mass_low", "mass_high"),
}


@dataclass(frozen=True)
class Exposure:
    """What `Study.exposure` found. `print` gives it in words.

    Where choices such as the metal are left open, the losses are those of the worst.

    Attributes:
        loss_mm: The depth that the couple takes from the anode, averaged over its area.
        low, high: Its interval, with the doubts of the model, of the salt and of its drops.
        level: The probability of the intervals.
        loss_mm_per_year: `loss_mm` over a year of such weather.
        junction_loss_mm: The depth of the trench at the anode's edge, given the junction rate.
        junction_low, junction_high: Its interval.
        hours: The time that the readings stand for.
        gap_hours: The time between readings that are far apart, which is not counted.
        wet_hours: The time in which there is brine, in drops or as a film.
        saturated_hours: Wet hours above 98% humidity, which count as at 98%.
        cold_hours: Wet hours below 0 °C, which count as at 0 °C.
        share_beyond_data: The share of the loss that comes from beyond the study's runs.
        suggested_bounds: For each input whose bounds fall short, (low, high) that would cover it.
        lines: The answer in sentences, with its assumptions.
        years: The time that the losses are for.
        mass_loss, mass_low, mass_high: The metal that is lost, and its interval.
        mass_unit: "g" for a disk, and "g/m" of joint for a strip.
        choices: The worst value of each choice that was left open.
        compared: The `choices` and the losses, as above, of every combination, the best first.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.corrosion import assumed_current
        >>> from botorch_galvanic.study import Study
        >>> study = Study.create("joint")
        >>> runs = pd.DataFrame({"chloride": [1, 2, 3, 4, 5, 1.5], "cathode_length": 0.05})
        >>> runs["temperature"], runs["film_thickness"] = [20, 40] * 3, [1e-5, 3e-5, 1e-4] * 2
        >>> runs["current (A/m)"] = assumed_current(*runs.iloc[:, [2, 0, 3, 1]].to_numpy().T)
        >>> _ = study.record(runs)
        >>> log = pd.DataFrame({"hour": [0, 1, 2], "temperature": 25, "humidity": [25, 90, 95]})
        >>> study.exposure(log, {"salt load": 2, "cathode_length": "50 mm"}).wet_hours
        2.0
    """

    loss_mm: float
    low: float
    high: float
    level: float
    loss_mm_per_year: float
    junction_loss_mm: float | None
    junction_low: float | None
    junction_high: float | None
    hours: float
    gap_hours: float
    wet_hours: float
    saturated_hours: float
    cold_hours: float
    share_beyond_data: float
    suggested_bounds: dict[str, tuple[float, float]]
    lines: list[str]
    years: float
    mass_loss: float
    mass_low: float
    mass_high: float
    mass_unit: str
    choices: dict[str, str]
    compared: list[dict[str, Any]]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def exposure(learner: "Learner", asked: Situation, years: float | None, level: float) -> Exposure:
    assert asked.site is not None
    settings, wet = learner.settings, asked.site.wet
    span, hours = years or wet.hours / HOURS_PER_YEAR, wet.wet_hours()
    compared = _compared(learner, asked, span, level)
    worst, bounds = compared[-1], _covering_bounds(settings, asked)
    joint = f", for {described(settings, asked.point)}" * bool(asked.point)
    lines = [
        f"The loss in {duration(span)} under {asked.about}{joint}.",
        *_losses(compared, span),
        f"In brackets are {100 * level:g}% intervals. The surface is wet, wholly or in drops, for "
        f"{hours['all']:,.6g} of {wet.hours:,.6g} hours.",
        *asked.site.notes,
        *assumptions(settings, wet),
        *coverage(compared, bounds),
        *checked_by(learner.book),
    ]
    return Exposure(
        **worst,
        level=level,
        hours=wet.hours,
        gap_hours=wet.gap_hours,
        wet_hours=hours["all"],
        saturated_hours=hours["saturated"],
        cold_hours=hours["cold"],
        suggested_bounds=bounds,
        lines=lines,
        years=span,
        compared=compared,
    )


def _compared(
    learner: "Learner", asked: Situation, years: float, level: float
) -> list[dict[str, Any]]:
    found = losses(learner, asked.mixture, asked.choices.assign(**asked.point), years, level)
    has_trench = learner.settings.solver.rate in learner.predictable
    return [
        {
            "choices": asked.choices.iloc[at].to_dict(),
            **dict(zip(KEYS[MEAN], found.mean[at].tolist(), strict=True)),
            **dict(
                zip(
                    KEYS[TRENCH],
                    found.trench[at].tolist() if has_trench else [None] * 3,
                    strict=True,
                )
            ),
            **dict(zip(KEYS[MASS], found.mass[at].tolist(), strict=True)),
            "mass_unit": found.mass_units[at],
            "loss_mm_per_year": float(found.mean[at, 0] / years),
            "share_beyond_data": float(found.beyond[at]),
        }
        for at in np.argsort(found.trench[:, 0], kind="stable")
    ]


def loss_table(compared: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each combination of choices, in words."""

    def column(title: str) -> list[str]:
        each = [IntervalEstimate(*(row[key] for key in KEYS[title])) for row in compared]
        is_small, cells = max(loss.value for loss in each) < 0.5, []
        for row, loss in zip(compared, each, strict=True):
            units = (row["mass_unit"], f"m{row['mass_unit']}") if title == MASS else ("mm", "µm")
            value, low, high = (rounded(round(x, 6)) for x in loss.times(1e3**is_small))
            cells.append(f"{value} {units[is_small]} ({low} to {high})" if any(loss) else "none")
        return cells

    titles = [title for title, keys in KEYS.items() if compared[0][keys[0]] is not None]
    table = pd.DataFrame([row["choices"] for row in compared], index=range(len(compared)))
    return table.assign(**{title: column(title) for title in titles})


def _losses(compared: list[dict[str, Any]], years: float) -> list[str]:
    table = loss_table(compared)
    if len(table) > 1:
        return aligned(table)
    lines = [f"{title.capitalize()}: {cell}." for title, cell in table.iloc[0].items()]
    if not math.isclose(years, 1, rel_tol=0.01):
        lines[-2] += f" That is {length(compared[0]['loss_mm_per_year'] / 1e3)} a year."
    return lines


def _covering_bounds(settings: Settings, asked: Situation) -> dict[str, tuple[float, float]]:
    assert asked.site is not None
    needed = {name: np.array(ends) for name, ends in asked.site.wet.bounds().items()}
    ends = settings.solver.as_inputs(needed) | {k: [v, v] for k, v in asked.point.items()}
    bounds: dict[str, tuple[float, float]] = {}
    for name, spec in settings.inputs.items():
        if spec.bounds and name in ends:
            (low, high), (least, most) = spec.bounds, outwards(*ends[name])
            wider = (least if ends[name][0] < low else low, most if ends[name][1] > high else high)
            bounds |= {name: wider} if wider != (low, high) else {}
    return bounds


def assumptions(settings: Settings, wet: Wetness) -> list[str]:
    """How the hours were counted."""
    (coldest, hottest), hours = TEMPERATURE_LIMITS, wet.wet_hours()
    counted = {
        f"above {SATURATED_HUMIDITY:g}% humidity count as at {SATURATED_HUMIDITY:g}%": "saturated",
        f"below {coldest:g} °C count as at {coldest:g} °C, which errs on the safe side": "cold",
        f"above {hottest:g} °C count as at {hottest:g} °C": "hot",
    }
    lines = [f"The {hours[k]:,.6g} wet hours {rule}." for rule, k in counted.items() if hours[k]]
    if (wet.states["humidity"] < wet.salt.humidity[0]).any():
        lines.append(f"Below {wet.salt.humidity[0]:g}% humidity, {wet.salt.name} counts as dry.")
    if wet.gap_hours:
        lines.append(f"The {wet.gap_hours:,.6g} hours in gaps between readings are not counted.")
    if "temperature" not in settings.inputs:
        lines.append("Temperature is not an input, so every hour counts as at the study's own.")
    return lines


def coverage(compared: list[dict[str, Any]], bounds: dict[str, tuple[float, float]]) -> list[str]:
    """How much of the loss is extrapolated, and what to do about it."""
    shares = [row["share_beyond_data"] for row in compared]
    if max(shares) < 0.005:
        return []
    share = " to ".join(dict.fromkeys(f"{end:.0%}" for end in (min(shares), max(shares))))
    line = f"{share} of the loss comes from conditions beyond the study's runs."
    if not bounds:
        return [f"{line} The bounds hold them, so later rounds may reach them."]
    wider = " ".join(f"{name}={low:g}:{high:g}" for name, (low, high) in bounds.items())
    return [f"{line} To cover them, `expand` the bounds to {wider}, and do another round."]
