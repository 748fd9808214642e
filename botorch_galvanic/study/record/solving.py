"""Results for the pending runs, from the built-in solver on the study's scans."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.corrosion import Cell, ScanSolution, ScanWarning, simulate_scans
from botorch_galvanic.io import convert
from botorch_galvanic.study.record.plausibility import doubts, samples
from botorch_galvanic.study.record.results import settle
from botorch_galvanic.study.record.simulation import NOTHING_PENDING, summary
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import LENGTHS, RATE_UNIT
from botorch_galvanic.study.store.records import ROLES, SOLVER, RunEntry, by_environment, listed
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import numbers


@dataclass
class Solved:
    """A run's results and their 95% intervals, or else why it has none."""

    run: RunEntry
    results: dict[str, Result] = field(default_factory=dict)
    intervals: dict[str, list[float]] = field(default_factory=dict)
    failure: str = ""


def solve_pending(book: Book) -> None:
    """Do the pending runs, and redo the solver's own where scans have been added since."""
    settings = book.settings
    if lack := settings.solver.obstacle:
        raise ValueError(
            f"The built-in solver needs {lack}. Or run the sheet in your own simulator, and "
            "`record` it."
        )
    solved: list[Solved] = []
    remarks, obstacles = [], []
    advice: dict[str, list[int]] = {}
    for environment, runs in by_environment(_due(book)).items():
        try:
            group, sentences = _solve(book, environment, runs)
            _refuse_doubts(book, group)
        except ValueError as error:
            place = f"Environment {environment}" if environment else "Without an environment"
            obstacles.append(f"{place}, {listed(runs)}: {error}")
        else:
            solved += group
            remarks.append(_typical(book, group))
            for sentence in sentences:
                advice.setdefault(sentence, []).append(environment or 0)
    if not solved:
        if obstacles:
            raise ValueError(obstacles[0])
        book.say(NOTHING_PENDING)
        return
    for one in solved:
        results = one.results | one.run.typed
        own = {name: ends for name, ends in one.intervals.items() if name not in one.run.typed}
        settle(book, one.run, results, source=SOLVER, note=one.failure, intervals=own)
    book.messages.extend(summary({one.run.id: one.failure for one in solved}))
    if renewed := [one.run.id for one in solved if one.run.status != "pending"]:
        book.say(
            f"Renewed, with the scans and the settings as they are now: {numbers('run', renewed)}."
        )
    remarks += [f"{numbers('Environment', where)}: {what}" for what, where in advice.items()]
    book.messages.extend([*remarks, *(f"Still waiting: {why}" for why in obstacles)])


def _due(book: Book) -> list[RunEntry]:
    ledger = book.ledger
    in_use = {number: set(book.ledger.scan_numbers(number)) for number in ledger.environments}
    return [
        run
        for run in ledger.runs_with("pending", "done", "failed")
        if run.status == "pending"
        or run.awaits_solver
        or run.superseded
        or (run.is_solved and not in_use.get(run.environment or 0, set()) <= set(run.scans))
    ]


def _solve(
    book: Book, environment: int | None, runs: Sequence[RunEntry]
) -> tuple[list[Solved], list[str]]:
    """Each run's outcome, and what the solver has to say about the scans."""
    if environment is None:
        raise ValueError("there are no scans.")
    solved = [Solved(run) for run in runs]
    advice: list[str] = []
    arguments = book.settings.solver.arguments([run.point for run in runs])
    for _, rows in arguments.groupby("shape"):
        solution = solve_rows(book, environment, rows)
        advice += solution.messages
        columns = _in_study_units(book.settings, solution, rows)
        for at, position in enumerate(rows.index):
            one = solved[position]
            one.failure = solution.failures.get(at, "")
            for name, table in columns.items() if not one.failure else ():
                value, sd, *one.intervals[name] = table[at].tolist()
                one.results[name] = Result(value, shared_sd=sd)
    if all(one.failure for one in solved):
        raise ValueError(solved[0].failure)
    return solved, list(dict.fromkeys(advice))


def solve_rows(book: Book, environment: int, rows: pd.DataFrame) -> ScanSolution:
    """The couple on an environment's scans, for the solver's arguments of one shape."""
    for role in reversed(ROLES):
        if not book.ledger.scans_in_use(environment, role):
            raise ValueError(
                f"there is no scan of the {role}. Record one with `metal={role!r}` and "
                f"`environment={environment}`{' (or all)' * (role == 'anode')}."
            )
    anodes, cathodes = (book.curves(environment, role) for role in ROLES)
    sizes = {name: rows[name].to_numpy() for name in LENGTHS} | {"shape": rows["shape"].iloc[0]}
    sizes["service_layer"] = book.settings.solver.service_layer
    conditions = Cell(), *book.brine(environment)
    own = book.measured_in(book.ledger.scans_in_use(environment, "anode"))
    # `record` has asked about doubtful scans.
    with warnings.catch_warnings(action="ignore", category=ScanWarning):
        return simulate_scans(
            anodes, cathodes, *conditions, **sizes, strict=False, anode_brine=own, accept=True
        )


def _in_study_units(
    settings: Settings, solution: ScanSolution, rows: pd.DataFrame
) -> dict[str, np.ndarray]:
    """By output, a row for each run: the value, its standard error and its interval."""
    current, rate, columns = settings.solver.current, settings.solver.rate, {}
    if current:
        parts = [solution.current, solution.current_sd, *solution.current_interval(0.95)]
        columns[current] = (np.array(parts) * settings.solver.current_factor(rows)).T
    if rate:
        anode = rows[["equivalent_weight", "density"]].iloc[0].tolist()
        parts = [solution.junction_rate(*anode), solution.junction_rate_sd(*anode)]
        parts += solution.junction_rate_interval(0.95, *anode)
        columns[rate] = convert(np.array(parts), RATE_UNIT, settings.unit(rate)).T
    return columns


def _refuse_doubts(book: Book, group: Sequence[Solved]) -> None:
    """A wrong area or unit shows in most of an environment's runs. A reversal is no such fault."""
    output = book.settings.solver.current
    if not output or book.consent.accept:
        return
    own, point = {one.run.id for one in group}, group[0].run.point
    metals = {name: point[name] for name in book.settings.costly if isinstance(point[name], str)}
    alike = [
        run
        for run in book.ledger.runs_with("done")
        if run.id not in own and metals.items() <= run.point.items()
    ]
    sizes = [(one.run.point, abs(one.results[output].value)) for one in group if one.results]
    earlier = [(point, abs(value)) for point, value in samples(alike, output)]
    reasons = doubts(book.settings, output, earlier, sizes)
    if 2 * sum(map(bool, reasons)) > len(reasons):
        raise ValueError(
            f"{next(filter(None, reasons))}. Check the scans' areas and the unit of the earlier "
            "results, or add `accept=True`."
        )


def _typical(book: Book, group: Sequence[Solved]) -> str:
    """The interval of an environment's middle run."""
    settings = book.settings
    output = settings.solver.outputs[0]
    finished = sorted((one for one in group if one.results), key=lambda s: s.results[output].value)
    middle = finished[len(finished) // 2]
    value, (low, high) = middle.results[output].value, middle.intervals[output]
    where = settings.describe({name: middle.run.point[name] for name in settings.costly})
    return (
        f"Environment {middle.run.environment} ({where}): its middle run, {middle.run.id}, has "
        f"{output} {value:.3g} {settings.unit(output)} (95%: {low:.3g} to {high:.3g})."
    )
