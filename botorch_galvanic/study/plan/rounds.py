"""What to do now: plan whatever is due, then put all that is pending on sheets."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from botorch_galvanic.campaign import schedule
from botorch_galvanic.study.output.status import to_do
from botorch_galvanic.study.plan.assessment import fingerprint, keep_assessment, last_assessment
from botorch_galvanic.study.plan.sheets import (
    Writers,
    measurement_sheet,
    run_table,
    run_writers,
    sheet_writers,
)
from botorch_galvanic.study.record.bench import bench_sheet, protocol
from botorch_galvanic.study.record.results import check_room
from botorch_galvanic.study.store.book import MIN_RESULTS, Book
from botorch_galvanic.study.store.records import EnvironmentEntry, MeasurementEntry, RunEntry

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner

MAX_MEASURED = 50
_GO_ON = "To go on, add `anyway=True` or edit [stop] in study.toml."
# The fact that names the round which the user let pass the budget.
_UNLIMITED = "unlimited round"


@dataclass(frozen=True)
class Plan:
    """What `Study.next` gives. Print it to read it.

    Attributes:
        environments: The bench sheet, which may be empty.
        runs: The run sheet, which may be empty.
        measurements: The sheet of real couples to measure, which may be empty.
        files: Where they were written.
        messages: The error so far, advice, and what to do.

    Example:
        >>> from botorch_galvanic.study import Study
        >>> len(Study.create("joint").next().environments)
        4
    """

    environments: pd.DataFrame
    runs: pd.DataFrame
    files: list[Path]
    messages: list[str]
    measurements: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __str__(self) -> str:
        parts = []
        sheets = {"Environments to measure": self.environments, "Runs": self.runs}
        for title, sheet in (sheets | {"Real couples to measure": self.measurements}).items():
            if len(sheet):
                filled = sheet.loc[:, (sheet.notna() & (sheet.astype(object) != "")).any()]
                text = filled.to_string(index=False, max_rows=12, float_format="{:.7g}".format)
                parts.append(f"{title}:\n{text}\n")
        places = dict.fromkeys(
            path.parent if path.parent.name.endswith("comsol") else path for path in self.files
        )
        return "\n".join([*parts, *(f"Sheet: {place}" for place in places), *self.messages])


def plan_next(book: Book, *, geometries_only: bool, anyway: bool) -> tuple[Plan, Writers]:
    ledger, settings = book.ledger, book.settings
    records = ledger.records
    # Runs in measured environments need not wait for the lab.
    waiting = ledger.runs_with("pending") if geometries_only else schedule.holding_up(records)
    if records.awaiting_runs or not waiting:
        try:
            _plan(book, geometries_only=geometries_only, anyway=anyway)
        except schedule.BudgetSpent as spent:
            book.say(f"{spent} Nothing more was planned. {_GO_ON}")
        except schedule.SpaceExhausted as error:
            advice = "Widen the bounds with `expand`, or use finer steps."
            raise ValueError(f"{error} {advice}") from None
    environments, runs = ledger.environments_with("pending"), ledger.runs_with("pending")
    bench, sheet = bench_sheet(settings, environments), run_table(settings, runs).assign(note="")
    how = protocol(settings) if environments and settings.couple else ""
    writers = sheet_writers(book, "bench", bench, protocol=how) if environments else {}
    writers |= run_writers(book, runs, sheet) if runs else {}
    if last := last_assessment(book):
        book.messages.extend(last.suspect_lines() if last.stale else last.lines())
    if how:
        book.say("The bench sheet has the protocol for a good scan.")
    if writers:
        book.messages.extend(f"To do: {step}" for step in to_do(book))
    return Plan(bench, sheet, list(writers), book.messages), writers


def plan_measurements(book: Book, wanted: int) -> tuple[Plan, Writers]:
    """The sheet of `wanted` real couples. Those that are still waiting count among them."""
    ledger, settings = book.ledger, book.settings
    if (lacking := wanted - len(ledger.measurements_with("pending"))) > 0:
        if settings.output.name not in book.predictable:
            raise ValueError(
                f"To say which couples are worth measuring, the study needs {MIN_RESULTS} results "
                "of runs. `record` with `measured=True` takes measurements at any time."
            )
        from botorch_galvanic.study.plan.learner import Learner

        check_room(book, lacking)
        for proposal in Learner(book, limited=False).measurements(lacking).proposals:
            number, round_ = ledger.new_id(MeasurementEntry), max(ledger.last_round, 1)
            ledger.put(MeasurementEntry(id=number, round=round_, point=proposal.point), "proposed")
    sheet = measurement_sheet(settings, ledger.measurements_with("pending"))
    writers = sheet_writers(book, "measurements", sheet)
    book.say("To do: measure these, fill in the conditions that you really had, and `record` it.")
    return Plan(pd.DataFrame(), pd.DataFrame(), list(writers), book.messages, sheet), writers


def _plan(book: Book, *, geometries_only: bool, anyway: bool) -> None:
    ledger, owed = book.ledger, book.ledger.records.awaiting_runs
    has_results = bool(ledger.runs_with("done"))
    if geometries_only and not owed and not (book.settings.costly and has_results):
        raise ValueError("`geometries=True` needs an environment that has results. There is none.")
    # A round that was started past the budget gets its runs too.
    unlimited = bool(owed) and ledger.fact(_UNLIMITED) == ledger.last_round

    @cache
    def learner(limited: bool) -> "Learner":
        # It imports torch, which a study that has stopped can do without.
        from botorch_galvanic.study.plan.learner import Learner

        return Learner(book, limited=limited)

    assessment = last_assessment(book)
    is_complete = assessment and (assessment.advice or assessment.stop or owed)
    if has_results and (assessment is None or assessment.stale or not is_complete):
        assessment = learner(not unlimited).assess(advise=not owed)
        keep_assessment(book, assessment, fingerprint(book))
    if has_results and assessment and assessment.stop and not (owed or anyway):
        book.say(f"No new round was planned. {_GO_ON}")
        return
    geometries_only = geometries_only and not owed
    try:
        _add(book, learner(not unlimited).next_batch(geometries_only=geometries_only))
    except schedule.BudgetSpent:
        if not anyway:
            raise
        _add(book, learner(False).next_batch(geometries_only=geometries_only))
        ledger.put_fact(_UNLIMITED, ledger.last_round)


def _add(book: Book, batch: schedule.Batch) -> None:
    ledger = book.ledger
    if not batch.proposals:
        raise schedule.SpaceExhausted("No measured environment has a geometry left to run.")
    check_room(book, len(batch.proposals))
    for proposal in batch.proposals:
        round_, point = proposal.round, proposal.point
        entry: EnvironmentEntry | RunEntry
        if batch.stage == schedule.ENVIRONMENT:
            number = ledger.new_id(EnvironmentEntry)
            entry = EnvironmentEntry(id=number, round=round_, point=point, proposed=point)
        else:
            number = ledger.new_id(RunEntry)
            entry = RunEntry(id=number, round=round_, point=point, environment=proposal.environment)
        ledger.put(entry, "proposed")
