"""Recording, correcting and withdrawing the results of runs."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.io.files import Source
from botorch_galvanic.study.record import matching
from botorch_galvanic.study.record.entries import OWN_NUMBERS, ResultRow, ResultTable, is_same
from botorch_galvanic.study.record.matching import INPUT_TOLERANCE, Match
from botorch_galvanic.study.record.plausibility import doubts, far_outside, impossible, samples
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import KINDS, MeasurementEntry, RunEntry, listed
from botorch_galvanic.study.store.settings import MAX_RUNS
from botorch_galvanic.study.wording import count, numbers


def record_results(book: Book, entries: ResultTable, source: Source | None) -> bool:
    """Enter the rows as runs or as measurements, and say whether any was new."""
    ledger, name, kind = book.ledger, Path(entries.table.name).name, entries.kind
    matches = matching.match_entries(book, entries)
    if not matches:
        raise entries.table.error("no row has a result, or the word failed.")
    changes, stale = [], []
    for entry, run in matches:
        if run is not None and matching.has_outcome(run, entry) and not _moved(entry, run):
            if entry.note:
                ledger.put(replace(run, note=entry.note), "noted")
        elif run is not None and matching.was_retracted(run, entry) and not book.consent.correct:
            stale.append(run.id)
        else:
            _check_change(book, entries, entry, run)
            changes.append((entry, run))
    vouched = _check_results(book, entries, changes)
    check_room(book, sum(run is None for _, run in changes))

    file = ledger.archive(source) if source and changes else None
    tally: Counter[str] = Counter()
    new = "new result" if kind is RunEntry else "new measurement"
    for entry, run in changes:
        run = run or kind(
            id=ledger.new_id(kind), round=0, point=entry.point, environment=entry.environment
        )
        results = {
            output: replace(result, confirmed=(entry.position, output) in vouched)
            for output, result in matching.news(run, entry).items()
        }
        moved = _moved(entry, run)
        is_correction = run.status == "done" and bool(moved or matching.replaced(run, entry))
        tally["correction" if is_correction else "failure" if entry.failed else new] += 1
        if moved:
            linked = run.environment if not set(moved) & set(book.settings.costly) else None
            run = replace(_unsolved(run), point=run.point | entry.point, environment=linked)
        kept, run = {} if entry.failed else run.results, replace(run, **entry.further)
        settle(book, run, {**kept, **results}, note=entry.note, source=name, file=file)
    parts = [count(number, word) for word, number in tally.items()] or ["nothing new"]
    known, blank = len(matches) - len(changes) - len(stale), len(entries.rows) - len(matches)
    parts += [f"{known:,} already on record"] * bool(known)
    parts += [f"{count(blank, 'row')} without a result"] * bool(blank)
    book.say(f"{name}: {', '.join(parts)}.")
    if stale:
        book.say(
            f"{name}: {numbers(KINDS[kind], stale)} left out, because that entry was withdrawn or "
            "replaced earlier. If it is right after all, record it with `correct=True`."
        )
    return bool(changes)


def _moved(entry: ResultRow, run: RunEntry) -> list[str]:
    """The inputs in which the row differs from its run."""
    return [
        name
        for name, value in entry.point.items()
        if name not in run.point or not is_same(value, run.point[name], INPUT_TOLERANCE)
    ]


def _check_change(book: Book, entries: ResultTable, entry: ResultRow, run: RunEntry | None) -> None:
    settings, called = book.settings, run and listed([run])
    if run is not None and not run.point:
        raise entries.error(entry, "run", f"{called} was dropped when the inputs were changed.")
    moved = _moved(entry, run) if run else list(entry.point)
    if run is not None and not book.consent.correct:
        # A real couple is seldom just as it was planned.
        if moved and not (isinstance(run, MeasurementEntry) and run.status == "pending"):
            there, here = (settings.show(moved[0], at.point[moved[0]]) for at in (run, entry))
            problem = (
                f"{called} has {moved[0]} {there}, not {here}. Check its number and the "
                f"unit, or add `correct=True` if that is what was really run. {OWN_NUMBERS}"
            )
            raise entries.error(entry, moved[0], problem)
        for output in matching.replaced(run, entry):
            repeat = ", or `replicate=True` to keep both" if entry.run is None else ""
            old = settings.show(output, run.values[output])
            problem = f"{called} already has the result {old}. Add `correct=True` to replace it"
            raise entries.error(entry, output, f"{problem}{repeat}.")
        if run.status == "withdrawn":
            problem = f"{called} was withdrawn. Add `correct=True` to bring it back."
            raise entries.error(entry, "run", problem)
    # A row is from the corrected sheet only if it says so. COMSOL's tables cannot.
    if run and (entry.revision or 0) < run.revision and entry.results and not book.consent.accept:
        raise entries.error(
            entry,
            "run",
            f"the scans or the values of environment {run.environment} were corrected after run "
            f"{run.id} went out on a sheet. Do it again from the sheet and the files that `next` "
            "writes now. If this result does come from those, add `accept=True`.",
        )
    point = {name: entry.point[name] for name in moved}
    if doubt := far_outside(book, point, is_real=entries.kind is MeasurementEntry):
        raise entries.error(entry, *doubt)


def _check_results(book: Book, entries: ResultTable, changes: list[Match]) -> set[tuple[int, str]]:
    """The rows and outputs of the doubtful results that the user has accepted."""
    settings, vouched = book.settings, set()
    changed = {id(run) for _, run in changes}
    # A real couple may differ from its simulation, but not by a unit.
    known = [*book.ledger.runs.values(), *book.ledger.measurements.values()]
    others = [run for run in known if id(run) not in changed]
    points = {entry.position: (run.point if run else {}) | entry.point for entry, run in changes}
    for output in settings.outputs:
        rows = [entry for entry, _ in changes if output in entry.results]
        values = [entry.results[output].value for entry in rows]
        if fault := impossible(book, output, values):
            at, reason = fault
            first = "run `init` without data, and" if book.ledger.is_new else "record its scans, or"
            hint = (
                "If these are cathodic currents, add `absolute=True` to record their size. If the "
                f"couple is reversed, {first} set positive = false in study.toml."
            )
            advice = (
                "Check its unit." if "bounds" in reason else hint if values[at] else "Did it fail?"
            )
            raise entries.error(rows[at], output, f"{reason}. {advice}")
        new = [(points[entry.position], entry.results[output].value) for entry in rows]
        reasons = doubts(settings, output, samples(others, output), new)
        doubtful = [(entry, why) for entry, why in zip(rows, reasons, strict=True) if why]
        if doubtful and not book.consent.accept:
            entry, reason = doubtful[0]
            more = f" ({len(doubtful)} of {len(rows)} new results are in doubt)"
            raise entries.error(
                entry,
                output,
                f"{reason}{more * (len(doubtful) > 1)}. Check the value and its unit, which a "
                f"header such as {settings.label(output)!r} states. If it is right, add "
                "`accept=True`.",
            )
        vouched |= {(entry.position, output) for entry, _ in doubtful}
    return vouched


def check_room(book: Book, added: int) -> None:
    total = len(book.ledger.runs_with("done", "pending")) + len(book.ledger.measurements) + added
    if added and total > MAX_RUNS:
        raise ValueError(f"That would make {total:,} runs, over a study's limit of {MAX_RUNS:,}.")


def settle(
    book: Book,
    run: RunEntry,
    results: Mapping[str, Result],
    *,
    source: str,
    note: str = "",
    file: int | None = None,
    intervals: Mapping[str, list[float]] | None = None,
) -> None:
    """Make `results` those of `run` or, if there are none, mark it failed.

    The built-in solver's own results come with `intervals`.
    """
    same = {name for name, new in results.items() if run.values.get(name) == new.value}
    is_correction = run.status == "done" and (same != run.results.keys() or results == run.results)
    owed = [name for name in run.solved if name in same or name not in results]
    settled = replace(
        _retracting(run, but=same),
        status="done" if results else "failed",
        results=dict(results),
        intervals={name: run.intervals[name] for name in same & run.intervals.keys()}
        | dict(intervals or {}),
        solved=list(intervals) if intervals is not None else owed if results else [],
        superseded=run.superseded and intervals is None and bool(same.intersection(run.solved)),
        note=note or (run.note if run.status == "done" else ""),
        source=source if is_correction or not same else run.source,
        file=file,
        scans=sorted({*(run.scans if same else ()), *book.ledger.scan_numbers(run.environment)}),
    )
    book.ledger.put(settled, "corrected" if is_correction else "recorded" if results else "failed")


def _retracting(run: RunEntry, but: Collection[str] = ()) -> RunEntry:
    """`run` without its outcome, which it remembers as no longer valid."""
    lost = {name: value for name, value in run.values.items() if name not in but}
    retracted = run.retracted + [lost] * bool(lost or run.status == "failed")
    cleared: dict[str, Any] = {"results": {}, "intervals": {}, "solved": [], "scans": []}
    return replace(run, **cleared, superseded=False, source="", file=None, retracted=retracted)


def _unsolved(run: RunEntry) -> RunEntry:
    """`run` with its typed results alone. The solver owes it the others."""
    if not run.solved:
        return run
    retracted = _retracting(run, but=run.typed).retracted
    return replace(run, results=run.typed, intervals={}, scans=[], retracted=retracted)


def unsolve(book: Book, runs: Sequence[RunEntry], why: str) -> None:
    """Take back what rests on a solve or on scans. What was typed beside the solver's stays."""
    if mixed := [run for run in runs if run.solved and run.typed]:
        for run in mixed:
            book.ledger.put(_unsolved(run), "unsolved")
        book.say(f"The typed results of {listed(mixed)} stay, and `simulate` renews the solver's.")
    requeue(book, [run for run in runs if not (run.solved and run.typed)], why)


def outdate(book: Book, runs: Iterable[RunEntry], why: str) -> None:
    """What these runs rest on has changed. No result from an earlier sheet is valid for them."""
    revised = [replace(run, revision=run.revision + 1) for run in runs]
    if waiting := [run for run in revised if run.status == "pending"]:
        for run in waiting:
            book.ledger.put(run, "revised")
        book.say(f"The sheet of {listed(waiting)} is out of date. `next` writes a new one.")
    unsolve(book, [run for run in revised if run.status != "pending"], why)


def confirm_runs(book: Book, run_numbers: Sequence[int], note: str) -> None:
    """Vouch for results, so that the surrogate never sets them aside."""
    if not run_numbers:
        raise ValueError("Say which results are right, with `runs=`.")
    for number in run_numbers:
        run = book.ledger.get(RunEntry, number)
        if not run.results:
            raise ValueError(f"Run {number} has no result to confirm.")
        results = {name: replace(result, confirmed=True) for name, result in run.results.items()}
        book.ledger.put(replace(run, results=results, note=note or run.note), "confirmed")
    book.say(f"Confirmed, and so never taken for a slip: {numbers('run', set(run_numbers))}.")


def requeue(book: Book, runs: Sequence[RunEntry], why: str) -> None:
    """Put proposed runs back in the queue. The others, which nobody would redo, are withdrawn."""
    if queued := [run for run in runs if run.round or run.environment]:
        for run in queued:
            book.ledger.put(replace(_retracting(run), status="pending", note=why), "requeued")
        book.say(f"Back in the queue: {listed(queued)}.")
    drop(book, [run for run in runs if not (run.round or run.environment)], why)


def drop(book: Book, runs: Sequence[RunEntry], why: str, told: str = "Withdrawn") -> None:
    for run in runs:
        withdrawn = replace(_retracting(run), status="withdrawn", note=why or run.note)
        book.ledger.put(withdrawn, "withdrawn")
    if runs:
        book.say(f"{told}: {listed(runs)}.")


def withdraw_runs(
    book: Book, run_numbers: Iterable[int], note: str, kind: type[RunEntry] = RunEntry
) -> None:
    """Take back outcomes. A run that has none yet is taken off the queue."""
    runs = [book.ledger.get(kind, number) for number in dict.fromkeys(run_numbers)]
    requeue(book, [run for run in runs if run.status in ("done", "failed")], note or "withdrawn")
    idle = [run for run in runs if run.status in ("pending", "withdrawn")]
    drop(book, idle, note, "Off the queue")
