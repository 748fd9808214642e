"""A study's folder as a campaign: its surrogates, its errors and its next batch."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.history import history, reason_to_stop, rounds_with_results
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import Run
from botorch_galvanic.campaign.schedule import Batch
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.io import convert
from botorch_galvanic.learning import StopRule, Surrogate
from botorch_galvanic.learning.stopping import shown_error
from botorch_galvanic.study.plan import correction
from botorch_galvanic.study.plan.assessment import Assessment
from botorch_galvanic.study.plan.problem import budget_of, campaign_of
from botorch_galvanic.study.plan.trend import pooled_scans
from botorch_galvanic.study.store.book import MIN_RESULTS, Book
from botorch_galvanic.study.store.couple import RATE_UNIT

_HINTS = {
    "geometries": " `next` with `geometries=True` plans them.",
    "measurement": " `next` with `measure=4` says which.",
}
# A learning curve needs no more points than this. With thousands of runs each takes a second.
MOST_ROUNDS_SHOWN, SHOWN_IN_LARGE_STUDY, LARGE_STUDY = 12, 4, 1000


class Learner:
    """It reads the book when it is made, so the ledger need not stay open.

    With `limited=False`, no budget holds its batches back.
    """

    def __init__(self, book: Book, *, limited: bool = True) -> None:
        self.book, self.settings, self._limited = book, book.settings, limited
        self.predictable, self.scans = book.predictable, pooled_scans(book)
        self.campaign, self.budget = campaign_of(book, self.scans), budget_of(book)

    def surrogate(self, output: str | None = None) -> Surrogate:
        """It takes a frame of the inputs, by name and in the study's units.

        That of the junction rate is of the simulation alone, so answers come from `predict`.
        """
        return self.campaign.surrogate(output)

    def predict(self, output: str, rows: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, `low`, `high` and `outside` of the real thing, beneath single runs' errors.

        The junction rate is corrected as the current is, and is never below the mean rate.
        """
        table = self.surrogate(output).predict_table(rows, level, noise=False)
        if not self._follows_current(output):
            return table
        solver = self.settings.solver
        real = self.predict(solver.current, rows, level)
        if self._is_measured(solver.current):
            table = correction.corrected(table, real, self._simulated_current(rows, level))
        if solver.knows_anode_area:
            factor = convert(solver.rate_per_current(rows), RATE_UNIT, self.settings.unit(output))
            table = correction.at_least(table, real[correction.ESTIMATE].mul(factor, axis=0))
        return table

    def probability_below(self, output: str, rows: pd.DataFrame, value: float) -> np.ndarray:
        """That what `predict` estimates lies below `value`."""
        if not self._follows_current(output):
            return self.surrogate(output).probability_below(rows, value)
        return correction.probability_below(self.predict(output, rows, 0.95), value, 0.95)

    def _follows_current(self, output: str) -> bool:
        solver = self.settings.solver
        return output == solver.rate and solver.current in self.predictable

    def _is_measured(self, output: str) -> bool:
        return any(run.real for run in self.campaign.records.with_result(output))

    def _simulated_current(self, rows: pd.DataFrame, level: float) -> pd.DataFrame:
        surrogate = self.surrogate(self.settings.solver.current)
        return surrogate.predict_table(rows, level, noise=False, real=False)

    @cached_property
    def _steered(self) -> Campaign:
        """The campaign, with what it asks of the real junction rate asked of the simulated one."""
        campaign, solver = self.campaign, self.settings.solver
        if not (self._follows_current(solver.rate) and self._is_measured(solver.current)):
            return campaign
        rows = campaign.space.table([run.point for run in campaign.records.simulations])
        real, simulated = self.predict(solver.current, rows), self._simulated_current(rows, 0.95)
        factor = float(np.median(correction.correction(real, simulated)))

        def scaled(levels: Any, name: str) -> Any:
            if isinstance(levels, dict):
                return {key: scaled(value, key) for key, value in levels.items()}
            if isinstance(levels, tuple):
                return tuple(scaled(end, name) for end in levels)
            return levels / factor if name == solver.rate and levels is not None else levels

        main, strategy = campaign.names[0], campaign.strategy
        levels = {key: scaled(getattr(strategy, key), main) for key in ("threshold", "target")}
        limits = scaled(dict(campaign.limits), main)
        return replace(campaign, strategy=replace(strategy, **levels), limits=limits)

    def held_out(self) -> list[dict[str, Any]]:
        """The `checks` of an `Assessment`."""
        checks: list[dict[str, Any]] = []
        for name in filter(self._is_measured, self.predictable):
            real = [run for run in self.campaign.records.with_result(name) if run.real]
            table = self.surrogate(name).held_out_measurements()[["measured", *correction.ESTIMATE]]
            about = {"output": name, "unit": self.settings.unit(name)}
            for run, row in zip(real, table.to_dict("records"), strict=True):
                checks.append({"measurement": -run.id, **about, **row})
        return checks

    def history(self) -> pd.DataFrame:
        """The error after each round, or in a long study after some of them.

        A trend has seen every round's scans, so with one there is no cross-validated error.
        """
        rounds = rounds_with_results(self.campaign)
        is_large = len(self.campaign.records.runs) > LARGE_STUDY
        most = SHOWN_IN_LARGE_STUDY if is_large else MOST_ROUNDS_SHOWN
        shown = np.linspace(0, len(rounds) - 1, min(len(rounds), most)).round()
        chosen, trends = [rounds[int(k)] for k in shown], self.campaign.strategy.trend
        return history(self._steered, self.budget, chosen, validate=not trends)

    def assess(self, *, advise: bool = True) -> Assessment:
        campaign, rows, stop = self._steered, pd.DataFrame(), None
        # A reason to stop that the latest rounds give stands, so earlier ones wait until needed.
        for round_ in reversed(rounds_with_results(campaign)[-self.budget.rule.steps_read :]):
            row = history(campaign, self.budget, [round_], validate=False)
            rows = pd.concat([row, rows], ignore_index=True) if len(rows) else row
            if stop := reason_to_stop(campaign, self.budget, rows):
                break
        last = rows.iloc[-1]
        runs, known = int(last["runs"]), math.isfinite(last["error"])
        return Assessment(
            runs,
            float(last["error"]) if known else None,
            stop,
            self._advice() if advise and not stop and runs >= MIN_RESULTS else None,
            relative_error=float(last["relative_error"]) if known else None,
            errors=self._in_words(last) if known else {},
            suspects=_numbers(campaign.suspects()),
            doubtful=_numbers(campaign.doubtful()),
            best=[run.id for run in campaign.best_runs()]
            if campaign.strategy.seeks and known
            else [],
            checks=self.held_out(),
        )

    def measurements(self, count: int) -> Batch:
        return self._planning.measurements(count)

    def next_batch(self, *, geometries_only: bool = False) -> Batch:
        if geometries_only:
            return self._planning.more_geometries(self.campaign.strategy.round_size)
        return self._planning.next_batch()

    @cached_property
    def _planning(self) -> Planning:
        ledger, budget = self.book.ledger, self.budget
        # Where scans are kept, an environment without them cannot take more runs.
        scanned = [
            e.id for e in ledger.environments_with("done") if ledger.scans_in_use(e.id, "cathode")
        ]
        if not self._limited:
            budget = replace(budget, rule=StopRule())
        return Planning(self._steered, budget, among=scanned or None)

    def _advice(self) -> str | None:
        costs = self.settings.costs
        if costs is None or not self.settings.costly or self.settings.rounds.revisit:
            return None
        if (comparison := self._planning.compare_costs()) is None:
            return None
        return comparison.in_words(costs.unit) + _HINTS.get(comparison.best, "")

    def _in_words(self, row: pd.Series) -> dict[str, str]:
        words = {}
        for rank, output in enumerate(self.campaign.outputs):
            suffix = f"_{output.name}" * bool(rank)
            if f"error{suffix}" in row:
                errors = row[f"error{suffix}"], row[f"relative_error{suffix}"]
                words[output.name] = shown_error(
                    *errors, self.campaign.goals[output.name], output.unit
                )
        return words


def _numbers(found: dict[str, list[Run]]) -> dict[str, list[int]]:
    numbers = {name: [run.id for run in runs if not run.real] for name, runs in found.items()}
    return {name: runs for name, runs in numbers.items() if runs}
