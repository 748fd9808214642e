"""What a study can predict: its outputs, and the mean corrosion rate that its current implies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from botorch_galvanic.io.units import with_unit
from botorch_galvanic.study.output.axes import choice_inputs, numeric_inputs
from botorch_galvanic.study.output.mixture import Mixture, widened
from botorch_galvanic.study.plan.correction import ESTIMATE, probability_below
from botorch_galvanic.study.store.book import MIN_RESULTS, Book
from botorch_galvanic.study.store.couple import RATE_UNIT
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import count

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

MEAN_RATE = "mean_rate"
UNCHECKED = "No measurement of a real couple has checked these answers."


@dataclass(frozen=True)
class Quantity:
    """An output or, given the `factor` for each row of inputs, a rate in proportion to one."""

    name: str
    unit: str
    output: str
    factor: Callable[[pd.DataFrame], np.ndarray] | None = None

    @property
    def label(self) -> str:
        return with_unit(self.name, self.unit)

    def predict(self, learner: "Learner", inputs: pd.DataFrame, level: float) -> pd.DataFrame:
        """`predicted`, `low`, `high` and `outside`, beneath the errors of single runs and scans."""
        rows = learner.settings.space.table(inputs)
        table = learner.predict(self.output, rows, level)
        table["outside"] |= _beyond_own_runs(learner, self.output, rows)
        return self.scaled(table, inputs)

    def of_parts(self, learner: "Learner", mixture: Mixture, level: float) -> pd.DataFrame:
        """Its output's prediction for each part of a mixture."""
        parts, own = mixture.parts, Quantity(self.output, self.unit, self.output)
        if parts.empty:
            return pd.DataFrame(columns=ESTIMATE, dtype=float).assign(outside=False)
        if mixture.variants == 1:
            return own.predict(learner, parts, level)
        # The variants of a salt have most of their rows in common.
        alike = parts.groupby(list(parts), sort=False).ngroup().to_numpy()
        distinct = parts.iloc[np.unique(alike, return_index=True)[1]]
        return own.predict(learner, distinct, level).iloc[alike].set_axis(parts.index)

    def of_cases(self, settings: Settings, mixture: Mixture, parts: pd.DataFrame) -> pd.DataFrame:
        """As `predict`, for each case of a mixture, from what `of_parts` gave."""
        table = self.scaled(parts, mixture.parts)
        if self.output not in settings.solver.outputs:
            # Only what follows from the current is in proportion to the wetted share.
            return table[mixture.variant == 0].reset_index(drop=True)
        totals = widened(mixture.total(table[ESTIMATE].to_numpy()))
        outside = mixture.share(np.ones(len(table)), table["outside"].to_numpy()) > 0
        return pd.DataFrame(totals, columns=ESTIMATE).assign(outside=outside)

    def scaled(self, table: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
        """The predictions of its output as its own. A protected anode has a rate of 0."""
        if self.factor is None or table.empty:
            return table
        rates = table[ESTIMATE].mul(self.factor(inputs), axis=0).clip(lower=0)
        return rates.assign(outside=table["outside"])


def _beyond_own_runs(learner: "Learner", output: str, rows: pd.DataFrame) -> np.ndarray:
    """Whether each row lies beyond the runs that have one of its choices, such as its metal."""
    settings, outside = learner.settings, np.zeros(len(rows), dtype=bool)
    runs = settings.space.table([r.point for r in learner.campaign.records.with_result(output)])
    names = numeric_inputs(settings)
    values = rows[names].to_numpy(dtype=float)
    slack = 1e-9 * np.abs(values)
    for choice in choice_inputs(settings):
        own = runs.groupby(choice)[names]
        # A choice without runs has NaN for its ends.
        low, high = (ends.reindex(rows[choice]).to_numpy() for ends in (own.min(), own.max()))
        outside |= ~((low - slack <= values) & (values <= high + slack)).all(axis=1)
    return outside


def quantities(book: Book) -> dict[str, Quantity]:
    """By name, those that have enough results: the main output first."""
    settings = book.settings
    found = {name: Quantity(name, settings.unit(name), name) for name in book.predictable}
    current = settings.solver.current
    if current in found and settings.solver.knows_anode_area:
        factor = settings.solver.rate_per_current
        found.setdefault(MEAN_RATE, Quantity(MEAN_RATE, RATE_UNIT, current, factor))
    return found


def main_rate(settings: Settings, known: dict[str, Quantity]) -> str:
    """What a designer judges by: the junction rate, else the mean rate, else the main output."""
    preferred = (settings.solver.rate, MEAN_RATE, *known)
    return next(name for name in preferred if name in known)


def require_results(book: Book) -> dict[str, Quantity]:
    if found := quantities(book):
        return found
    runs = len(book.ledger.records.with_result(book.settings.output.name))
    raise ValueError(f"A surrogate needs {MIN_RESULTS} results or more; the study has {runs}.")


def checked_by(book: Book) -> list[str]:
    """A sentence on the measurements of real couples that the answers rest on, or lack."""
    if measured := len(book.ledger.measurements_with("done")):
        return [f"The answers are corrected by {count(measured, 'measurement')} of real couples."]
    return [UNCHECKED] if book.settings.couple else []


def predictions(
    learner: "Learner", mixture: Mixture, shown: pd.DataFrame, level: float
) -> pd.DataFrame:
    """The table that `Study.predict` gives."""
    settings, limit, main = (
        learner.settings,
        learner.settings.goal.threshold,
        learner.settings.output,
    )
    parts: dict[str, pd.DataFrame] = {}
    by_output: dict[str, pd.DataFrame] = {}
    columns: dict[str, np.ndarray] = {}
    for quantity in quantities(learner.book).values():
        if quantity.output not in parts:
            parts[quantity.output] = quantity.of_parts(learner, mixture, level)
        table = quantity.of_cases(settings, mixture, parts[quantity.output])
        by_output.setdefault(quantity.output, table)
        headers = _headers(quantity, level, is_main=quantity.name == main.name)
        columns |= dict(zip(headers, table[ESTIMATE].to_numpy().T, strict=True))
    if limit is not None and main.name in by_output:
        columns["probability_below"] = (
            learner.probability_below(main.name, settings.space.table(mixture.parts), limit)
            if mixture.variants == 1
            else probability_below(by_output[main.name], limit, level)
        )
    first, *_ = outside = {name: table["outside"].to_numpy() for name, table in by_output.items()}
    # An output that fewer runs report has a smaller range.
    columns |= {
        f"{name} extrapolation": own for name, own in outside.items() if any(own != outside[first])
    }
    return shown.assign(**columns, extrapolation=outside[first])


def _headers(quantity: Quantity, level: float, *, is_main: bool) -> list[str]:
    name = "mean rate" if quantity.factor else quantity.name
    value = f"{name} over the anode" if quantity.factor else f"predicted {name}"
    ends = [f"{'' if is_main else f'{name} '}{100 * level:g}% {end}" for end in ("low", "high")]
    return [with_unit(header, quantity.unit) for header in (value, *ends)]
