"""A study's settings and ledger as a campaign and a budget."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.records import Records
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.corrosion.electrolyte.brine import CHLORIDE_LIMITS, TEMPERATURE_LIMITS
from botorch_galvanic.design.goals import GOALS
from botorch_galvanic.learning import StopRule
from botorch_galvanic.saving import write_file
from botorch_galvanic.study.plan.cache import FolderFits, cached
from botorch_galvanic.study.plan.conditions import conditions_that_matter
from botorch_galvanic.study.plan.trend import SolverTrend, StudyScan, pool_kinetics
from botorch_galvanic.study.record.candidates import read_candidates
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import MeasurementEntry, RunEntry
from botorch_galvanic.study.store.settings import Settings


def campaign_of(book: Book, scans: Sequence[StudyScan]) -> Campaign:
    """The trends are pooled over `scans`."""
    settings, outputs = book.settings, {output.name: output for output in book.outputs}
    rounds, (trend_basis, trends) = settings.rounds, _trends(book, scans)
    options = {name: getattr(settings.goal, name) for name in GOALS[settings.goal.kind].options}
    if "where" in options:
        options["where"] = conditions_that_matter(book)
    return Campaign(
        settings.space,
        [outputs[name] for name in settings.steering],
        _records(book),
        Strategy(
            n_environments=rounds.environments if settings.costly else 1,
            n_geometries=rounds.geometries,
            seed=rounds.seed,
            acquisition="eig" if settings.costly else "variance",
            method=rounds.method,
            goal=settings.goal.kind,
            **options,
            revisit=rounds.revisit,
            candidates=read_candidates(book.folder, settings),
            trend=trends,
        ),
        maximize=settings.maximize,
        limits={
            name: ends
            for name, spec in settings.outputs.items()
            if (ends := (spec.at_least, spec.at_most)) != (None, None)
        },
        further=[output for name, output in outputs.items() if name not in settings.steering],
        fits=FolderFits(book.folder, trend_basis),
    )


def budget_of(book: Book) -> Budget:
    stop, costs = book.settings.stop, book.settings.costs
    rule = StopRule(
        budget=stop.budget,
        scan_budget=stop.max_scans,
        max_cost=stop.max_cost,
        saturation=stop.saturation,
        target_error={output.name: output.target for output in book.outputs if output.target}
        or None,
        target_relative_error=stop.target_relative_error,
    )
    if costs is None:
        return Budget(rule=rule)
    return Budget(costs.scan, costs.simulation, rule, book.settings.measurement_cost)


def _records(book: Book) -> Records:
    """A measurement's id is its number made negative, which sets it apart from the runs."""
    ledger, simulated = book.ledger, book.predictable

    def vouched(run: RunEntry) -> RunEntry:
        """Nobody typed the built-in solver's results, so none of them is a slip."""
        sure = {k: replace(v, confirmed=True) for k, v in run.results.items() if k in run.solved}
        return replace(run, results={**run.results, **sure})

    def correcting(entry: MeasurementEntry) -> MeasurementEntry:
        """Until there is a simulation to correct, its result waits."""
        results = {name: result for name, result in entry.results.items() if name in simulated}
        status = "pending" if entry.status == "done" and not results else entry.status
        return replace(entry, id=-entry.id, results=results, status=status)

    live = ("pending", "done", "failed")
    runs = [
        *map(vouched, ledger.runs_with(*live)),
        *map(correcting, ledger.measurements_with(*live)),
    ]
    return replace(ledger.records, runs=runs)


def _trends(book: Book, scans: Sequence[StudyScan]) -> tuple[Sequence, dict[str, SolverTrend]]:
    """All that the trends depend on, and the trend of each output that the solver gives."""
    if not scans:
        return (), {}
    settings = covering_measurements(book)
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
    return basis, {name: SolverTrend(settings, name, couples) for name in settings.solver.outputs}


def covering_measurements(book: Book) -> Settings:
    """The settings, with bounds that make the solver's table reach every measured couple.

    Otherwise the error of extending that table would be taken for the real couple's difference.
    """
    settings, measured = book.settings, book.ledger.measurements_with("done")
    brines = {"temperature": np.array(TEMPERATURE_LIMITS), "chloride": np.array(CHLORIDE_LIMITS)}
    known, data = settings.solver.as_inputs(brines), settings.model_dump()
    for name, spec in settings.inputs.items():
        if spec.bounds:
            values = [entry.point[name] for entry in measured]
            ends = [*spec.bounds, *np.clip(values, *known.get(name, (-np.inf, np.inf))).tolist()]
            data["inputs"][name]["bounds"] = (min(ends), max(ends))
    return Settings.model_validate(data)
