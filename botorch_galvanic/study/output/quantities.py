"""What a study can predict: its outputs, and the mean corrosion rate that its current implies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import SHAPES, corrosion_rate
from botorch_galvanic.io.units import with_unit
from botorch_galvanic.study.output.axes import choice_inputs, numeric_inputs
from botorch_galvanic.study.store.book import MIN_RESULTS, Book
from botorch_galvanic.study.store.couple import RATE_UNIT
from botorch_galvanic.study.store.settings import Settings

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

MEAN_RATE = "mean_rate"
ESTIMATE = ["predicted", "low", "high"]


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
        table = learner.surrogate(self.output).predict_table(rows, level, noise=False)
        table["outside"] |= _beyond_own_runs(learner, self.output, rows)
        return self.scaled(table, inputs)

    def scaled(self, table: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
        """The predictions of its output as its own. A protected anode has a rate of 0."""
        if self.factor is None:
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
    if current in found and _knows_the_anodes_area(settings):
        factor = partial(_rate_per_current, settings)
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


def _knows_the_anodes_area(settings: Settings) -> bool:
    solver, shapes = settings.solver, set(settings.solver.shapes)
    needed = ["anode_length"] + ["cathode_length", "gap"] * ("cathode-disk" in shapes)
    is_known = settings.couple is not None and all(map(solver.knows, needed))
    return is_known and shapes <= SHAPES.keys() and (solver.is_per_length or "strip" not in shapes)


def _rate_per_current(settings: Settings, inputs: pd.DataFrame) -> np.ndarray:
    arguments = settings.solver.arguments(inputs)
    # Only a ring's area depends on what lies inside it.
    lengths = arguments.reindex(columns=["anode_length", "cathode_length", "gap"], fill_value=0.0)
    area = np.zeros(len(arguments))
    for name, shape in SHAPES.items():
        rows = (arguments["shape"] == name).to_numpy()
        area[rows] = shape.anode_area(*lengths[rows].to_numpy().T)
    density = 1 / (settings.solver.current_factor(arguments) * area)
    return corrosion_rate(density, arguments["equivalent_weight"], arguments["density"])


def predictions(
    learner: "Learner", inputs: pd.DataFrame, shown: pd.DataFrame, level: float
) -> pd.DataFrame:
    """The table that `Study.predict` gives."""
    settings, goal = learner.settings, learner.settings.goal
    by_output: dict[str, pd.DataFrame] = {}
    columns: dict[str, np.ndarray] = {}
    for quantity in quantities(learner.book).values():
        if quantity.factor is None:
            table = by_output[quantity.output] = quantity.predict(learner, inputs, level)
        else:
            table = quantity.scaled(by_output[quantity.output], inputs)
        headers = _headers(quantity, level, is_main=quantity.name == settings.output.name)
        columns |= dict(zip(headers, table[ESTIMATE].to_numpy().T, strict=True))
    if goal.threshold is not None and settings.output.name in by_output:
        rows = settings.space.table(inputs)
        columns["probability_below"] = learner.surrogate().probability_below(rows, goal.threshold)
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
