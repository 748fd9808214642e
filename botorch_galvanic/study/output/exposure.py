"""The metal that a couple loses over a weather series."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.electrolyte.brine import TEMPERATURE_LIMITS
from botorch_galvanic.corrosion.electrolyte.humidity import DELIQUESCENCE_HUMIDITY
from botorch_galvanic.corrosion.electrolyte.wetness import SATURATED_HUMIDITY, Wetness
from botorch_galvanic.corrosion.rates import SECONDS_PER_YEAR
from botorch_galvanic.io import convert
from botorch_galvanic.report.quantities import IntervalEstimate, length, rounded
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.output.conditions import SALT_NAMES, take_number, typed_conditions
from botorch_galvanic.study.output.display import described
from botorch_galvanic.study.output.quantities import ESTIMATE, MEAN_RATE, Quantity, require_results
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import RATE_UNIT, SOLVER_UNITS
from botorch_galvanic.study.store.settings import Settings

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

FROM_WEATHER = ("temperature", "chloride", "film_thickness")
_HOURS_PER_YEAR = SECONDS_PER_YEAR / 3600


@dataclass(frozen=True)
class Exposure:
    """What `Study.exposure` found. `print` gives it in words.

    Attributes:
        loss_mm: The depth that the couple takes from the anode, averaged over its area.
        low, high: Its interval. The model's error is taken to be the same every hour.
        level: The probability of the intervals.
        loss_mm_per_year: `loss_mm` over a year of such weather.
        junction_loss_mm: The depth at the anode's edge, if the study has the junction rate.
        junction_low, junction_high: Its interval.
        hours: The time that the readings stand for.
        gap_hours: The time between readings that are far apart, which is not counted.
        wet_hours: The time in which the salt forms a film.
        saturated_hours: Wet hours above 98% humidity, which count as at 98%.
        cold_hours: Wet hours below 0 °C, which count as at 0 °C.
        share_beyond_data: The share of the loss that comes from beyond the study's runs.
        suggested_bounds: For each input whose bounds fall short, (low, high) that would cover it.
        lines: The answer in sentences, with its assumptions.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.corrosion import assumed_current
        >>> from botorch_galvanic.study import Study
        >>> study = Study.create("joint")
        >>> runs = pd.DataFrame({"chloride": [1, 2, 3, 4, 5, 1.5], "cathode_length": 0.05})
        >>> runs["temperature"], runs["film_thickness"] = [20, 40] * 3, [1e-5, 3e-5, 1e-4] * 2
        >>> runs["current (A/m)"] = assumed_current(*runs.iloc[:, [2, 0, 3, 1]].to_numpy().T)
        >>> _ = study.record(runs)
        >>> log = pd.DataFrame({"hour": [0, 1, 2], "temperature": 25, "humidity": [60, 90, 95]})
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

    def __str__(self) -> str:
        return "\n".join(self.lines)


def pose(book: Book, values: Mapping[str, Value]) -> tuple[float, Point]:
    """The salt load and the inputs that the weather does not set, if the study can answer."""
    settings, given = book.settings, dict(values)
    for name in FROM_WEATHER:
        may_be_fixed = name == "temperature" and name not in settings.inputs
        if not (settings.solver.has_inputs(name) or may_be_fixed):
            raise ValueError(
                f"The weather sets the {name}, so the study needs it as an input, in a unit such "
                f"as {SOLVER_UNITS[name]}."
            )
    if MEAN_RATE not in require_results(book):
        raise ValueError(
            "A loss of metal needs results of the current, in a unit such as mA/m, and the anode's "
            "size and density under [couple] in study.toml."
        )
    load = take_number(given, settings, SALT_NAMES, "g/m2")
    if load is None or load <= 0:
        raise ValueError(
            "Give the NaCl on the surface, in g/m² and above 0: `values={'salt load': 1}`."
        )
    return load, typed_conditions(settings, given, FROM_WEATHER)


def exposure(learner: "Learner", wet: Wetness, point: Point, level: float) -> Exposure:
    settings, known = learner.settings, require_results(learner.book)
    weather = settings.solver.as_inputs({name: getattr(wet, name) for name in FROM_WEATHER})
    rows = pd.DataFrame(weather).assign(**point)

    def loss(quantity: Quantity) -> tuple[IntervalEstimate, float]:
        """The ends of every hour's interval are summed, since all hours share the model's error."""
        if rows.empty:
            return IntervalEstimate(0.0, 0.0, 0.0), 0.0
        table = quantity.predict(learner, rows, level)
        rates = convert(table[ESTIMATE].to_numpy(), quantity.unit, RATE_UNIT).clip(min=0)
        depths = rates * wet.duration[:, None] / _HOURS_PER_YEAR
        total = IntervalEstimate(*depths.sum(axis=0).tolist())
        return total, float(depths[table["outside"], 0].sum() / (total.value or 1))

    mean, beyond = loss(known[MEAN_RATE])
    at_junction = known.get(settings.solver.rate)
    junction = loss(at_junction)[0] if at_junction else None
    bounds = _covering_bounds(settings, rows)
    lines = [
        *_losses(wet, mean, junction, level),
        *([f"This is for {described(settings, point)}."] if point else []),
        *_assumptions(settings, wet),
        *_coverage(beyond, bounds),
    ]
    return Exposure(
        *mean,
        level,
        mean.value * _HOURS_PER_YEAR / wet.hours,
        junction_loss_mm=junction.value if junction else None,
        junction_low=junction.low if junction else None,
        junction_high=junction.high if junction else None,
        hours=wet.hours,
        gap_hours=wet.gap_hours,
        wet_hours=float(wet.duration.sum()),
        saturated_hours=wet.saturated_hours,
        cold_hours=wet.cold_hours,
        share_beyond_data=beyond,
        suggested_bounds=bounds,
        lines=lines,
    )


def _covering_bounds(settings: Settings, rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    bounds: dict[str, tuple[float, float]] = {}
    for name, spec in settings.inputs.items():
        if spec.bounds and len(rows):
            low, high = spec.bounds
            least, most = rows[name].min(), rows[name].max()
            wider = (
                _two_digits(least, np.floor) if least < low else low,
                _two_digits(most, np.ceil) if most > high else high,
            )
            bounds |= {name: wider} if wider != (low, high) else {}
    return bounds


def _two_digits(value: float, outwards: np.ufunc) -> float:
    step = 10.0 ** (math.floor(math.log10(abs(value) or 1)) - 1)
    return float(f"{outwards(round(value / step, 6)) * step:.2g}")


def _losses(
    wet: Wetness, mean: IntervalEstimate, junction: IntervalEstimate | None, level: float
) -> list[str]:
    def depth(loss: IntervalEstimate) -> str:
        factor, unit, digits = (1e3, "µm", 3) if loss.high < 1 else (1, "mm", 6)
        value, low, high = (rounded(round(factor * mm, digits)) for mm in loss)
        return f"{value} {unit} ({low} to {high})"

    lines = [
        f"The surface is wet for {wet.duration.sum():,.6g} of {wet.hours:,.6g} hours. "
        f"In brackets are {100 * level:g}% intervals.",
        f"Mean loss over the anode: {depth(mean)}.",
    ]
    if not math.isclose(wet.hours, _HOURS_PER_YEAR, rel_tol=0.01):
        lines[-1] += f" That is {length(mean.value / 1e3 * _HOURS_PER_YEAR / wet.hours)} a year."
    if junction:
        lines.append(f"Loss at the junction: {depth(junction)}, if the surface stayed flat.")
    return lines


def _assumptions(settings: Settings, wet: Wetness) -> list[str]:
    coldest, hottest = TEMPERATURE_LIMITS
    counted = {
        f"above {SATURATED_HUMIDITY:g}% humidity count as at {SATURATED_HUMIDITY:g}%, since a "
        "thicker film would run off": wet.saturated_hours,
        f"below {coldest:g} °C count as at {coldest:g} °C, since brine stays liquid; that errs on "
        "the safe side": wet.cold_hours,
        f"above {hottest:g} °C count as at {hottest:g} °C": wet.hot_hours,
        "in gaps between the readings are not counted": wet.gap_hours,
    }
    lines = [
        f"Hours below {DELIQUESCENCE_HUMIDITY}% humidity count as zero. That assumes pure NaCl, "
        "which dries at once. A drying film, or sea salt, can stay wet in drier air, and any loss "
        "in those hours is in neither the sums nor their intervals."
    ]
    lines += [f"The {hours:,.6g} hours {rule}." for rule, hours in counted.items() if hours]
    if "temperature" not in settings.inputs:
        lines.append("Temperature is not an input, so every hour counts as at the study's own.")
    return lines


def _coverage(beyond: float, bounds: dict[str, tuple[float, float]]) -> list[str]:
    if not beyond:
        return []
    line = f"{max(beyond, 0.01):.0%} of the loss comes from conditions beyond the study's runs."
    if not bounds:
        return [f"{line} The bounds hold them, so later rounds may reach them."]
    wider = ", ".join(f"{name}={low:g}:{high:g}" for name, (low, high) in bounds.items())
    return [f"{line} To cover them, `expand` the bounds to {wider}, and do another round."]
