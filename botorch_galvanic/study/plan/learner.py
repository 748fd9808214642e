"""A study's folder as a campaign: its surrogates, its errors and its next batch."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.history import history, reason_to_stop, rounds_with_results
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import Records
from botorch_galvanic.campaign.schedule import Batch
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.learning import StopRule, Surrogate
from botorch_galvanic.learning.stopping import shown_error
from botorch_galvanic.saving import write_file
from botorch_galvanic.study.plan.assessment import Assessment
from botorch_galvanic.study.plan.cache import FolderFits, cached
from botorch_galvanic.study.plan.trend import SolverTrend, StudyScan, pool_kinetics, pooled_scans
from botorch_galvanic.study.record.candidates import read_candidates
from botorch_galvanic.study.store.book import MIN_RESULTS, Book
from botorch_galvanic.study.store.records import RunEntry

# A learning curve needs no more points than this. With thousands of runs each takes a second.
MOST_ROUNDS_SHOWN, SHOWN_IN_LARGE_STUDY, LARGE_STUDY = 12, 4, 1000


class Learner:
    """It reads the book when it is made, so the ledger need not stay open.

    With `limited=False`, no budget holds its batches back.
    """

    def __init__(self, book: Book, *, limited: bool = True) -> None:
        self.book, self.settings, self._limited = book, book.settings, limited
        self.predictable = book.predictable
        settings, outputs = book.settings, {output.name: output for output in book.outputs}
        self.scans = pooled_scans(book)
        trend_basis, trends = _trends(book, self.scans)
        rounds, goal = settings.rounds, settings.goal
        self.campaign = Campaign(
            settings.space,
            [outputs[name] for name in settings.steering],
            _records(book),
            Strategy(
                n_environments=rounds.environments if settings.costly else 1,
                n_geometries=rounds.geometries,
                seed=rounds.seed,
                acquisition="eig" if settings.costly else "variance",
                method=rounds.method,
                goal=goal.kind,
                threshold=goal.threshold,
                revisit=rounds.revisit,
                candidates=read_candidates(book.folder, settings),
                trend=trends,
            ),
            maximize={settings.output.name: goal.direction == "maximize"},
            limits={
                name: ends
                for name, spec in settings.outputs.items()
                if (ends := (spec.at_least, spec.at_most)) != (None, None)
            },
            further=[output for name, output in outputs.items() if name not in settings.steering],
            fits=FolderFits(book.folder, trend_basis),
        )
        stop, costs = settings.stop, settings.costs
        targets = {output.name: output.target for output in outputs.values() if output.target}
        rule = StopRule(
            budget=stop.budget,
            scan_budget=stop.max_scans,
            max_cost=stop.max_cost,
            saturation=stop.saturation,
            target_error=targets or None,
            target_relative_error=stop.target_relative_error,
        )
        self.budget = Budget(costs.scan, costs.simulation, rule) if costs else Budget(rule=rule)

    def surrogate(self, output: str | None = None) -> Surrogate:
        """It takes a frame of the inputs, by name and in the study's units."""
        return self.campaign.surrogate(output)

    def predict(self, output: str, rows: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, `low`, `high` and `outside`, beneath the errors of single runs and scans."""
        return self.surrogate(output).predict_table(rows, level, noise=False)

    def probability_below(self, output: str, rows: pd.DataFrame, value: float) -> np.ndarray:
        return self.surrogate(output).probability_below(rows, value)

    def history(self) -> pd.DataFrame:
        """The error after each round, or in a long study after some of them.

        A trend has seen every round's scans, so with one there is no cross-validated error.
        """
        rounds = rounds_with_results(self.campaign)
        is_large = len(self.campaign.records.runs) > LARGE_STUDY
        most = SHOWN_IN_LARGE_STUDY if is_large else MOST_ROUNDS_SHOWN
        shown = np.linspace(0, len(rounds) - 1, min(len(rounds), most)).round()
        chosen, trends = [rounds[int(k)] for k in shown], self.campaign.strategy.trend
        return history(self.campaign, self.budget, chosen, validate=not trends)

    def assess(self, *, advise: bool = True) -> Assessment:
        campaign, rows, stop = self.campaign, pd.DataFrame(), None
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
            suspects={name: [run.id for run in runs] for name, runs in campaign.suspects().items()},
        )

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
            budget = Budget(budget.scan_cost, budget.simulation_cost)
        return Planning(self.campaign, budget, among=scanned or None)

    def _advice(self) -> str | None:
        costs = self.settings.costs
        if costs is None or not self.settings.costly or self.settings.rounds.revisit:
            return None
        if (comparison := self._planning.compare_costs()) is None:
            return None
        hint = " `next` with `geometries=True` plans them." * (comparison.best == "geometries")
        return comparison.in_words(costs.unit) + hint

    def _in_words(self, row: pd.Series) -> dict[str, str]:
        words, suffix, goal = {}, "", self.settings.goal.kind
        for rank, output in enumerate(self.campaign.outputs):
            if rank:
                suffix, goal = f"_{output.name}", "accuracy"
            errors = row[f"error{suffix}"], row[f"relative_error{suffix}"]
            words[output.name] = shown_error(*errors, goal, output.unit)
        return words


def _records(book: Book) -> Records:
    """Nobody typed the built-in solver's results, so none of them is a slip."""
    records = book.ledger.records

    def vouched(run: RunEntry) -> RunEntry:
        sure = {k: replace(v, confirmed=True) for k, v in run.results.items() if k in run.solved}
        return replace(run, results={**run.results, **sure})

    return replace(records, runs=[vouched(book.ledger.runs[run.id]) for run in records.runs])


def _trends(book: Book, scans: Sequence[StudyScan]) -> tuple[Sequence, dict[str, SolverTrend]]:
    """All that the trends depend on, and the trend of each output that the solver gives."""
    settings = book.settings
    if not scans:
        return (), {}
    conditions = [(scan.entry, *scan.measured[1:], scan.choices) for scan in scans]
    basis = (conditions, settings.inputs, settings.couple, settings.metals, settings.cell)
    try:
        couples = cached(
            book.folder,
            "kinetics",
            basis,
            lambda: pool_kinetics(settings, scans),
            lambda path: json.loads(path.read_bytes()),
            lambda made, path: write_file(path, json.dumps(made)),
        )
    except ValueError as error:
        # The bounds may reach past the brines that the solver knows, and COMSOL still serve.
        book.say(f"The surrogate learns from the results alone, without the solver: {error}")
        return (), {}
    outputs = settings.solver.outputs
    return basis, {name: SolverTrend(settings, name, couples) for name in outputs}
