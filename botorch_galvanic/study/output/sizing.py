"""The largest value of one input, or the least gap, that keeps a quantity under a limit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.numbers import split_quantity
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.report.quantities import rounded
from botorch_galvanic.space import Value
from botorch_galvanic.study.output.axes import span
from botorch_galvanic.study.output.conditions import Typed
from botorch_galvanic.study.output.display import aligned, described, duration, shown
from botorch_galvanic.study.output.exposure import HOURS_PER_YEAR, MEAN, TRENCH, assumptions
from botorch_galvanic.study.output.losses import losses, require_loss
from botorch_galvanic.study.output.quantities import (
    MEAN_RATE,
    checked_by,
    main_rate,
    require_results,
)
from botorch_galvanic.study.plan.correction import ESTIMATE
from botorch_galvanic.study.record.entries import typed_number
from botorch_galvanic.study.record.intake import TableLike
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import RATE_UNIT

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

# The bounds are searched on a grid. A sum over weather is smoother, and dearer, than one condition.
_POINTS, _POINTS_IN_WEATHER = 200, 17
_PRECISION = 1e-4  # Of a crossing, as a share of the grid's step.
_MOST_BEYOND = 0.1  # The share of a loss that may lie beyond the runs without a flag.


@dataclass(frozen=True)
class Sizing:
    """What `Study.size` found. `print` gives it in words. Values are in the study's units.

    Where choices such as the metal are left open, the answer is that of the most demanding.

    Attributes:
        input: The input that was sized.
        value: Its largest or least value that meets the limit, or None if none in its bounds does.
        unit: The input's.
        ranges: Each stretch of the input that meets the limit, as (from, to).
        output: The quantity that is limited. Over a life it is a depth, in mm.
        limit: Its limit.
        confidence: The probability with which the limit holds.
        predicted: The quantity at `value` or, without one, where it comes closest to the limit.
        high: What it stays under there, with that confidence.
        extrapolation: Whether that place lies beyond the study's runs.
        lines: The answer in sentences.
        years: The life that a depth is for, or None.
        choices: The most demanding value of each choice that was left open.
        compared: The `choices` and the answer, as above, of every combination, the best first.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.study import Study
        >>> runs = pd.DataFrame({"load": range(1, 9), "wear": range(2, 18, 2)})
        >>> round(Study.create("rig", runs).size("load", limit=9).value, 1)
        4.5
    """

    input: str
    value: float | None
    unit: str
    ranges: list[tuple[float, float]]
    output: str
    limit: float
    confidence: float
    predicted: float
    high: float
    extrapolation: bool
    lines: list[str]
    years: float | None
    choices: dict[str, str]
    compared: list[dict[str, Any]]

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Question:
    """How large, or how small, may an input be, for a quantity to stay under a limit?

    The arguments are those of `Study.size`. Checking them takes no surrogate.
    """

    def __init__(
        self,
        book: Book,
        typed: str,
        limit: Value,
        values: Mapping[str, Value] | None,
        *,
        output: str | None,
        confidence: float,
        least: bool | None,
        years: float | None,
        weather: TableLike | None,
        **reading: object,
    ) -> None:
        if not 0.5 < confidence < 1:
            raise ValueError(
                f"`confidence=` must lie between 0.5 and 1, such as 0.95, not {confidence}."
            )
        settings, known = book.settings, require_results(book)
        # One end of a two-sided interval is a one-sided bound.
        self.settings, self.confidence, self.level = settings, confidence, 2 * confidence - 1
        self.input = settings.resolve(typed, [k for k, v in settings.inputs.items() if v.bounds])
        self.least = self.input == "gap" if least is None else least
        self.quantity = known[
            settings.resolve(output, list(known)) if output else main_rate(settings, known)
        ]
        is_rate = self.quantity.name in (MEAN_RATE, settings.solver.rate)
        given = Typed(settings, values)
        in_weather = weather is not None or bool(
            settings.service and is_rate and not given.sets_conditions
        )
        if in_weather:
            self.asked = given.weathered(book, weather, self.level, [self.input], **reading)
        elif any(reading.values()):
            raise ValueError(f"`{next(k for k in reading if reading[k])}=` needs `weather=`.")
        else:
            self.asked = given.lasting(self.level, [self.input])
        if years is None and self.asked.site and self.asked.site.cycles:
            years = self.asked.site.wet.hours / HOURS_PER_YEAR
        unit = split_quantity(str(limit))[1]
        if years is None and is_rate and unit and is_convertible(unit, "mm"):
            raise ValueError(f"A depth of {limit} needs a life, such as `years=10`.")
        self.years = 1.0 if years is None and in_weather else years
        if self.years is None:
            self.name, self.unit = self.quantity.name, self.quantity.unit
            self.limit = typed_number("limit", limit, self.unit)
        else:
            require_loss(book, years)
            if not is_rate:
                raise ValueError(
                    f"Over a life or a weather series the limit is a depth, not {output}. Leave "
                    "out `output=`, or choose mean_rate."
                )
            self.name = MEAN if output and self.quantity.name == MEAN_RATE else TRENCH
            per_year = bool(unit) and is_convertible(unit, RATE_UNIT)
            self.unit, self.limit = (
                "mm",
                typed_number("limit", limit, RATE_UNIT if per_year else "mm"),
            )
            self.limit *= self.years if per_year else 1
            if self.limit <= 0:
                raise ValueError(f"A limit on the depth must be above 0, not {limit}.")

    def answer(self, learner: "Learner") -> Sizing:
        choices = self.asked.choices
        compared = [self._search(learner, choices.iloc[at].to_dict()) for at in range(len(choices))]

        def demand(found: dict[str, Any]) -> tuple[float, float]:
            value, sign = found["value"], 1 if self.least else -1
            return np.inf if value is None else sign * value, found["high"]

        compared.sort(key=demand)
        places = [found.pop("place") for found in compared]
        lines = list(
            self._table(compared, places)
            if len(compared) > 1
            else self._sentences(compared[0], places[0])
        )
        if any(found["extrapolation"] for found in compared):
            lines.append("That reaches beyond the study's runs, so it is less certain.")
        return Sizing(
            input=self.input,
            unit=self.settings.unit(self.input),
            output=self.name,
            limit=self.limit,
            confidence=self.confidence,
            lines=[*lines, *self._notes(learner)],
            years=self.years,
            compared=compared,
            **compared[-1],
        )

    def _predict(self, learner: "Learner", choices: dict, values: np.ndarray) -> pd.DataFrame:
        points = pd.DataFrame({self.input: values}).assign(**self.asked.point, **choices)
        if self.years is None:
            mixture = self.asked.mixture.at(points)
            parts = self.quantity.of_parts(learner, mixture, self.level)
            return self.quantity.of_cases(self.settings, mixture, parts)
        found = losses(learner, self.asked.mixture, points, self.years, self.level)
        table = pd.DataFrame(found.mean if self.name == MEAN else found.trench, columns=ESTIMATE)
        return table.assign(outside=found.beyond > _MOST_BEYOND)

    def _search(self, learner: "Learner", choices: dict) -> dict[str, Any]:
        predict = partial(self._predict, learner, choices)
        count = _POINTS_IN_WEATHER if self.asked.site else _POINTS
        grid = span(self.settings.inputs[self.input], count)
        excess = predict(grid)["high"].to_numpy() - self.limit
        ranges = _stretches(grid, excess, lambda x: predict(np.array([x]))["high"][0] - self.limit)
        value = None if not ranges else ranges[0][0] if self.least else ranges[-1][1]
        place = float(grid[excess.argmin()]) if value is None else value
        there = predict(np.array([place])).iloc[0]
        return {
            "choices": choices,
            "value": value,
            "ranges": ranges,
            "predicted": float(there["predicted"]),
            "high": float(there["high"]),
            "extrapolation": bool(there["outside"]),
            "place": place,
        }

    def _sentences(self, found: dict[str, Any], place: float) -> Iterator[str]:
        name, ranges, keeps = self.input, found["ranges"], self._keeps
        bounds, where = self.settings.inputs[name].limits, shown(self.settings, name, place)
        whole = self._from_to([bounds])
        if not ranges:
            yield f"No {name} from {whole} {keeps}. The closest is {where}."
        elif ranges == [bounds]:
            yield f"Every {name} from {whole} {keeps}. The study's bounds end there."
        else:
            best, others = ("least", "larger") if self.least else ("largest", "smaller")
            yield f"The {best} {name} that {keeps} is {where}."
            stops_short = ranges[0][1] < bounds[1] if self.least else ranges[0][0] > bounds[0]
            if len(ranges) > 1 or stops_short:
                safe = self._from_to(ranges)
                yield f"Not every {others} value does: the limit holds only from {safe}."
        predicted, high = self._amount(found["predicted"]), self._amount(found["high"])
        yield f"At {where} it is predicted to be {predicted}, and at most {high}."
        if not ranges and found["predicted"] < self.limit:
            yield "The prediction itself meets the limit, and only its doubt does not."

    def _table(self, compared: list[dict[str, Any]], places: list[float]) -> Iterator[str]:
        whole = self._from_to([self.settings.inputs[self.input].limits])
        yield f"Within the study's {whole}, the {self.input} that {self._keeps}:"
        rows = [
            found["choices"]
            | {
                self.input: self._from_to(found["ranges"]) or "none",
                "at": shown(self.settings, self.input, place),
                "predicted": self._amount(found["predicted"]),
                "at most": self._amount(found["high"]),
            }
            for found, place in zip(compared, places, strict=True)
        ]
        yield from aligned(pd.DataFrame(rows))

    @property
    def _keeps(self) -> str:
        life = f" for {duration(self.years)}" if self.years else ""
        sure = f"{100 * self.confidence:g}% confidence"
        return f"keeps the {self.name} under {self._amount(self.limit)}{life} with {sure}"

    def _amount(self, value: float) -> str:
        return f"{rounded(value)} {self.unit}".strip()

    def _from_to(self, ranges: list[tuple[float, float]]) -> str:
        ends = ([shown(self.settings, self.input, end) for end in pair] for pair in ranges)
        return ", and from ".join(map(" to ".join, ends))

    def _notes(self, learner: "Learner") -> Iterator[str]:
        asked, settings = self.asked, self.settings
        if about := ", and ".join(filter(None, (described(settings, asked.point), asked.about))):
            yield f"This is for {about}."
        if self.name == TRENCH and settings.solver.rate not in learner.predictable:
            yield "The study has no junction rate, so this is the deepest that the loss allows."
        if asked.site:
            yield from (*asked.site.notes, *assumptions(settings, asked.site.wet))
        yield from checked_by(learner.book)


def _stretches(
    grid: np.ndarray, excess: np.ndarray, excess_at: Callable[[float], float]
) -> list[tuple[float, float]]:
    """Where the excess is at most zero. Each end lies just on the safe side of its crossing."""
    from scipy.optimize import brentq  # `status` and `record` start at once without it.

    def end(inside: int, beyond: int) -> float:
        if not 0 <= beyond < len(grid):
            return float(grid[inside])
        known = {grid[at]: excess[at] for at in (inside, beyond)}

        def remembered(value: float) -> float:
            if value not in known:
                known[value] = excess_at(value)
            return known[value]

        step = abs(grid[inside] - grid[beyond])
        brentq(remembered, grid[inside], grid[beyond], xtol=_PRECISION * step)
        safe = [value for value, over in known.items() if over <= 0]
        return float(min(safe, key=lambda value: abs(value - grid[beyond])))

    meets = np.r_[False, excess <= 0, False]
    starts, stops = np.flatnonzero(np.diff(meets)).reshape(-1, 2).T
    return [(end(a, a - 1), end(b - 1, b)) for a, b in zip(starts, stops, strict=True)]
