"""Where a study stands, from the ledger alone: nothing is fitted here."""

import math
from dataclasses import dataclass

from botorch_galvanic.study.output.display import described
from botorch_galvanic.study.output.quantities import UNCHECKED
from botorch_galvanic.study.plan.assessment import Assessment, last_assessment
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import RunEntry, listed
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import count


@dataclass(frozen=True)
class Status:
    """What `Study.status` gives. `print` gives it in words.

    Attributes:
        name: The study's title.
        round: The number of the latest round.
        runs, pending_runs, failed_runs: How many runs have a result, wait for one, and failed.
        environments, pending_environments, failed_environments: Likewise for environments.
        scans: How many scans are in use.
        cost: What has been spent, if the study states its costs.
        cost_unit: The unit of that.
        output_unit: The unit of the main output.
        assessment: What `next` or `report` last found, with any suspected slips.
        to_do: The next steps, in words.
        best_run: Under an optimum goal, a sentence on the best run so far.
        measurements: How many real couples have been measured, or None if the study has no couple.

    Example:
        >>> from botorch_galvanic.study import Study
        >>> Study.create("new").status().to_do
        ['`next` starts a round.']
    """

    name: str
    round: int
    runs: int
    pending_runs: int
    failed_runs: int
    environments: int
    pending_environments: int
    failed_environments: int
    scans: int
    cost: float | None
    cost_unit: str
    output_unit: str
    assessment: Assessment | None
    to_do: list[str]
    best_run: str | None = None
    measurements: int | None = None

    def counts(self) -> list[str]:
        """The numbers of runs and environments, and the cost, a line each."""
        lines = [
            f"Runs: {self.runs:,} recorded, {self.pending_runs} waiting, {self.failed_runs} failed"
        ]
        if self.environments or self.pending_environments or self.failed_environments:
            lines.append(
                f"Environments: {self.environments} measured, {self.pending_environments} waiting, "
                f"{self.failed_environments} failed, with {count(self.scans, 'scan')} in use"
            )
        if self.measurements:
            lines.append(f"Real couples: {self.measurements:,} measured")
        if self.cost:
            lines.append(f"Cost so far: {self.cost:g} {self.cost_unit}".strip())
        return lines

    def __str__(self) -> str:
        lines = [f"{self.name}, round {self.round}", *self.counts()]
        if self.assessment:
            lines += self.assessment.lines()
            if self.assessment.stale:
                lines.append("That assessment is out of date. `report` renews it.")
        lines += [self.best_run] if self.best_run else []
        lines += [UNCHECKED] * bool(self.runs and self.measurements == 0)
        return "\n".join([*lines, *(f"To do: {step}" for step in self.to_do)])


def study_status(book: Book) -> Status:
    ledger, settings, costs = book.ledger, book.settings, book.settings.costs
    assessment = last_assessment(book)
    return Status(
        name=settings.name,
        round=ledger.last_round,
        runs=len(ledger.runs_with("done")),
        pending_runs=len(ledger.runs_with("pending")),
        failed_runs=len(ledger.runs_with("failed")),
        environments=len(ledger.environments_with("done")),
        pending_environments=len(ledger.environments_with("pending")),
        failed_environments=len(ledger.environments_with("failed")),
        scans=sum(scan.status == "done" for scan in ledger.scans.values()),
        cost=book.cost,
        cost_unit=costs.unit if costs else "",
        output_unit=settings.output.unit,
        assessment=assessment,
        to_do=to_do(book),
        best_run=best_run(book, assessment),
        measurements=len(ledger.measurements_with("done")) or (0 if settings.couple else None),
    )


def to_do(book: Book) -> list[str]:
    ledger, steps = book.ledger, []
    if waiting := ledger.environments_with("pending"):
        steps.append(f"measure {listed(waiting)}, then `record`.")
    if runs := ledger.runs_with("pending"):
        solver = ", or let `simulate` do them" * (not book.settings.solver.obstacle)
        steps.append(f"do {listed(runs)} and `record` the results{solver}.")
    if old := [run for run in ledger.runs_with("done") if run.awaits_solver or run.superseded]:
        steps.append(f"`simulate` renews {listed(old)}.")
    if couples := ledger.measurements_with("pending"):
        steps.append(f"measure real couples ({listed(couples)}), then `record`.")
    if measured := ledger.records.awaiting_runs:
        steps.append(f"`next` plans the runs of {listed(measured)}.")
    if not steps and (last := last_assessment(book)) and last.stop and not last.stale:
        return ["`report` and `predict`; the study is finished."]
    return steps or ["`next` starts a round."]


def best_entries(book: Book, assessment: Assessment | None) -> list[RunEntry]:
    """The best run, or those of the trade-off, by the last fit. Measurements may be among them."""
    if assessment is None or assessment.stale:
        return []
    ledger = book.ledger
    return [ledger.runs[n] if n > 0 else ledger.measurements[-n] for n in assessment.best]


def best_run(book: Book, assessment: Assessment | None) -> str | None:
    """A sentence on the best. Without a fresh fit, the reported results of one output decide."""
    settings, best = book.settings, best_entries(book, assessment)
    if len(best) > 1:
        return f"The best trade-offs so far are {_named(best)}."
    if not best and len(settings.maximize) == 1:
        ((output, is_highest),) = settings.maximize.items()
        done = [run for run in book.ledger.runs_with("done") if output in run.values]
        slips = set().union(*assessment.suspects.values()) if assessment else set()
        runs = [run for run in done if run.id not in slips and _keeps_limits(settings, run)]
        if not runs:
            return "No run so far keeps the outputs' limits." if done else None
        best = [(max if is_highest else min)(runs, key=lambda run: run.values[output])]
    if not best:
        return None
    return (
        f"The best run so far is {listed(best)}, with {described(settings, best[0].values)}, "
        f"at {described(settings, best[0].point)}."
    )


def _named(entries: list[RunEntry]) -> str:
    kinds = dict.fromkeys(map(type, entries))
    return " and ".join(listed([one for one in entries if type(one) is kind]) for kind in kinds)


def _keeps_limits(settings: Settings, run: RunEntry) -> bool:
    return all(
        (spec.at_least is None or run.values.get(name, math.nan) >= spec.at_least)
        and (spec.at_most is None or run.values.get(name, math.nan) <= spec.at_most)
        for name, spec in settings.outputs.items()
    )
