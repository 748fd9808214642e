"""The Ax client that the record implies, and all that a study asks of it."""

import keyword
import logging
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.exceptions.core import SearchSpaceExhausted

from botorch_galvanic import ax as plugin
from botorch_galvanic.ax.steering import state_of
from botorch_galvanic.learning import StopRule, Surrogate
from botorch_galvanic.study.book import Book
from botorch_galvanic.study.records import Environment, Run
from botorch_galvanic.study.settings import Input, Point, Settings
from botorch_galvanic.study.status import MIN_RESULTS, Assessment, spent

_TRIAL_STATUS = {"done": "completed", "pending": "pending", "failed": "failed"}
# With so few settings, rounding afterwards would spoil the plan, so the planner gets the list.
_FEW_LEVELS = 25


class Proposal(NamedTuple):
    """An environment or, if `point` has every input, a run in the numbered environment."""

    environment: int | None
    point: Point


class Learner:
    """Reads the records when it is made, and never touches the ledger."""

    def __init__(self, book: Book) -> None:
        self.book, self.settings = book, book.settings
        self.client = _empty_client(book.settings)
        runs = book.ledger.runs_with(*_TRIAL_STATUS)
        environments = book.ledger.environments_with(*_TRIAL_STATUS)
        table = _table(runs)
        table[_metric(self.settings)] = pd.array([run.result for run in runs], dtype="float64")
        table["environment_id"] = pd.array([run.environment for run in runs], dtype="Int64")
        _, self._trials = plugin.attach_tables(self.client, table, _table(environments))

    def propose(self) -> list[Proposal]:
        """Runs for the measured environments that have none, or else new environments."""
        return self._proposals(partial(plugin.next_batch, self.client))

    def more_geometries(self) -> list[Proposal]:
        among = self._usable_environments()
        return self._proposals(partial(plugin.more_geometries, self.client, environments=among))

    def _proposals(self, generate: Callable[[], dict]) -> list[Proposal]:
        # Ax logs each trial, under a number and with values that are not those of the sheet.
        logger = logging.getLogger(Client.__module__)
        level = logger.level
        logger.setLevel(logging.WARNING)
        try:
            batch = generate()
        except SearchSpaceExhausted as error:
            raise ValueError(
                f"{error} Widen the bounds with `expand`, or use finer steps."
            ) from None
        finally:
            logger.setLevel(level)
        parents = plugin.read_tables(self.client)[0]["environment_id"].dropna()
        numbers: dict = {trial: number for number, trial in self._trials.items()}
        return [Proposal(numbers.get(parents.get(trial)), point) for trial, point in batch.items()]

    def _usable_environments(self) -> list[int] | None:
        """Where scans are kept, an environment without them cannot take more runs."""
        ledger = self.book.ledger
        measured = ledger.environments_with("done")
        scanned = [self._trials[e.id] for e in measured if ledger.own_scans(e.id, "cathode")]
        return scanned or None

    def history(self) -> pd.DataFrame:
        return plugin.error_history(self.client)

    def assess(self, history: pd.DataFrame | None = None) -> Assessment:
        """Without a `history`, only the rounds that the stop rule looks at are fitted."""
        settings, runs = self.settings, len(self.book.ledger.runs_with("done"))
        rule = StopRule(**settings.stop.model_dump())
        if history is None:
            history = plugin.error_history(
                self.client, last=1 + rule.patience * bool(rule.saturation)
            )
        stop = rule.reason(history.assign(cost=spent(self.book) or 0))
        error = float(history["error"].iloc[-1]) if len(history) else math.nan
        advice = None
        if settings.costs and settings.costly and runs >= MIN_RESULTS:
            comparison = plugin.compare_costs(
                self.client,
                scan_cost=settings.costs.scan,
                simulation_cost=settings.costs.simulation,
                environments=self._usable_environments(),
            )
            hint = " `next --geometries` plans those." * (comparison.best == "geometries")
            advice = f"{comparison}{hint}"
        return Assessment(runs, None if math.isnan(error) else error, stop, advice)

    @property
    def surrogate(self) -> Surrogate:
        return plugin.fitted_surrogate(self.client)

    def predict(self, inputs: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """As `Surrogate.predict_table`, for inputs by name in the study's units."""
        domain = state_of(self.client).domain
        parts = [part.numbers(inputs[name].tolist()) for name, part in domain.columns.items()]
        table = pd.DataFrame(np.hstack(parts), columns=domain.column_names)
        return self.surrogate.predict_table(table, level)


def _table(records: list[Run] | list[Environment]) -> pd.DataFrame:
    rows = [
        record.point | {"trial_status": _TRIAL_STATUS[record.status], "round_index": record.round}
        for record in records
    ]
    return pd.DataFrame(rows, index=[record.id for record in records])


def _empty_client(settings: Settings) -> Client:
    client, rounds = Client(), settings.rounds
    parameters = [_parameter(name, spec) for name, spec in settings.inputs.items()]
    client.configure_experiment(parameters, name=settings.name)
    client.configure_optimization(objective=_metric(settings))
    if settings.costly:
        strategy = plugin.staggered_strategy(
            settings.costly,
            rounds.environments,
            rounds.geometries,
            rounds.seed,
            method=rounds.method,
        )
    else:
        strategy = plugin.one_stage_strategy(rounds.geometries, rounds.seed, method=rounds.method)
    client.set_generation_strategy(strategy)
    return client


def _parameter(name: str, spec: Input) -> RangeParameterConfig | ChoiceParameterConfig:
    if spec.choices:
        return ChoiceParameterConfig(name, list(spec.choices), "str", is_ordered=False)
    if spec.step and spec.scale == "linear" and len(spec.multiples) <= _FEW_LEVELS:
        levels = [float(spec.settable(count * spec.step)) for count in spec.multiples]
        return ChoiceParameterConfig(name, levels, "float", is_ordered=True)
    return RangeParameterConfig(name, spec.limits, "float", scaling=spec.scale)


def _metric(settings: Settings) -> str:
    """Ax parses an objective as a formula, in which "I" or "mass loss" would not be a name."""
    name = settings.output.name
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and not hasattr(sympy, name)
    return name if is_plain else "study_output"
