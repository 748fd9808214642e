"""The largest value of one input, or the least gap, that keeps a quantity under a limit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from botorch_galvanic.report.quantities import rounded
from botorch_galvanic.space import Value
from botorch_galvanic.study.output.axes import span
from botorch_galvanic.study.output.conditions import typed_conditions
from botorch_galvanic.study.output.display import described, shown
from botorch_galvanic.study.output.quantities import main_rate, require_results
from botorch_galvanic.study.record.entries import typed_number
from botorch_galvanic.study.store.book import Book

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

# The bounds are searched on a grid, and each crossing on another between its two neighbours.
_POINTS, _FINE_POINTS = 200, 50


@dataclass(frozen=True)
class Sizing:
    """What `Study.size` found. `print` gives it in words. Values are in the study's units.

    Attributes:
        input: The input that was sized.
        value: Its largest or least value that meets the limit, or None if none in its bounds does.
        unit: The input's.
        ranges: Each stretch of the input that meets the limit, as (from, to).
        output: The quantity that is limited.
        limit: Its limit.
        confidence: The probability with which the limit holds.
        predicted: The quantity at `value` or, without one, where it comes closest to the limit.
        high: What it stays under there, with that confidence.
        extrapolation: Whether that place lies beyond the study's runs.
        lines: The answer in sentences.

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
        values: Mapping[str, Value],
        output: str | None,
        confidence: float,
        least: bool | None,
    ) -> None:
        if not 0.5 < confidence < 1:
            raise ValueError(
                f"`confidence=` must lie between 0.5 and 1, such as 0.95, not {confidence}."
            )
        settings, known = book.settings, require_results(book)
        self.settings, self.confidence = settings, confidence
        self.input = settings.resolve(typed, [k for k, v in settings.inputs.items() if v.bounds])
        self.least = self.input == "gap" if least is None else least
        limited = settings.resolve(output, list(known)) if output else main_rate(settings, known)
        self.quantity, self.point = known[limited], typed_conditions(settings, values, [self.input])
        self.limit = typed_number("limit", limit, self.quantity.unit)

    def answer(self, learner: "Learner") -> Sizing:
        def predict(values: np.ndarray) -> pd.DataFrame:
            rows = pd.DataFrame({self.input: values}).assign(**self.point)
            # One end of a two-sided interval is a one-sided bound.
            return self.quantity.predict(learner, rows, 2 * self.confidence - 1)

        grid, limit = span(self.settings.inputs[self.input], _POINTS), self.limit
        bound = predict(grid)["high"].to_numpy()
        ranges = _stretches(grid, bound <= limit, lambda values: predict(values)["high"] <= limit)
        value = None if not ranges else ranges[0][0] if self.least else ranges[-1][1]
        place = float(grid[bound.argmin()]) if value is None else value
        there = predict(np.array([place])).iloc[0]
        return Sizing(
            self.input,
            value,
            self.settings.unit(self.input),
            ranges,
            self.quantity.name,
            limit,
            self.confidence,
            float(there["predicted"]),
            float(there["high"]),
            bool(there["outside"]),
            list(self._sentences(ranges, place, there)),
        )

    def _sentences(
        self, ranges: list[tuple[float, float]], place: float, there: pd.Series
    ) -> Iterator[str]:
        settings, name, quantity = self.settings, self.input, self.quantity
        bounds, where = settings.inputs[name].limits, shown(settings, name, place)
        limit, predicted, high = (
            f"{rounded(value)} {quantity.unit}".strip()
            for value in (self.limit, there["predicted"], there["high"])
        )

        def stretch(ends: tuple[float, float]) -> str:
            return " to ".join(shown(settings, name, end) for end in ends)

        sure = f"{100 * self.confidence:g}% confidence"
        keeps = f"keeps the {quantity.name} under {limit} with {sure}"
        if not ranges:
            yield f"No {name} from {stretch(bounds)} {keeps}. The closest is {where}."
        elif ranges == [bounds]:
            yield f"Every {name} from {stretch(bounds)} {keeps}. The study's bounds end there."
        else:
            best, others = ("least", "larger") if self.least else ("largest", "smaller")
            yield f"The {best} {name} that {keeps} is {where}."
            stops_short = ranges[0][1] < bounds[1] if self.least else ranges[0][0] > bounds[0]
            if len(ranges) > 1 or stops_short:
                safe = ", and from ".join(map(stretch, ranges))
                yield f"Not every {others} value does: the limit holds only from {safe}."
        yield f"At {where} the {quantity.name} is predicted to be {predicted}, and at most {high}."
        if not ranges and there["predicted"] < self.limit:
            yield "The prediction itself meets the limit, so more rounds may show that it does."
        if self.point:
            yield f"This is for {described(settings, self.point)}."
        if there["outside"]:
            yield "That lies beyond the study's runs, so it is less certain."


def _stretches(
    grid: np.ndarray, meets: np.ndarray, test: Callable[[np.ndarray], pd.Series]
) -> list[tuple[float, float]]:
    def end(inside: int, beyond: int) -> float:
        if not 0 <= beyond < len(grid):
            return float(grid[inside])
        fine = np.linspace(grid[inside], grid[beyond], _FINE_POINTS)
        return float(fine[max(np.cumprod(test(fine).to_numpy()).sum() - 1, 0)])

    starts, stops = np.flatnonzero(np.diff(np.r_[False, meets, False])).reshape(-1, 2).T
    return [(end(a, a - 1), end(b - 1, b)) for a, b in zip(starts, stops, strict=True)]
