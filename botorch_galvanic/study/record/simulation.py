"""Results for the pending runs, from the user's own simulator."""

import math
import warnings
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from pathlib import Path

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.execution import Outcome, Simulator, SimulatorPool, outcome
from botorch_galvanic.progress import progress
from botorch_galvanic.study.record.plausibility import doubts, impossible, samples
from botorch_galvanic.study.record.results import settle
from botorch_galvanic.study.store.book import Book, open_book
from botorch_galvanic.study.wording import count, numbers

NOTHING_PENDING = "No run is waiting. `next` proposes runs for the measured environments."
_FAILURES_SHOWN = 5


def run_simulator(
    folder: Path, simulator: Simulator, executor: Executor | None, timeout: float | None
) -> list[str]:
    """Each outcome is committed as it arrives, and the study stays open to other commands."""
    with open_book(folder, write=True) as book:
        pending = book.ledger.runs_with("pending")
    if not pending:
        return [NOTHING_PENDING]
    source = getattr(simulator, "__name__", type(simulator).__name__)
    failures, messages = {}, []
    with (
        SimulatorPool(simulator, executor, timeout) as pool,
        progress("Simulating", len(pending)) as advance,
    ):
        running = {pool.submit(run.point): run for run in pending}
        while running:
            done = wait(running, return_when=FIRST_COMPLETED).done
            arrived = [(running.pop(future), outcome(future)) for future in done]
            with open_book(folder, write=True) as book:
                for run, found in arrived:
                    if book.ledger.runs[run.id] == run:
                        results, failures[run.id] = _results(book, found)
                        settle(book, run, results, source=source, note=failures[run.id])
                    else:
                        messages.append(f"Run {run.id} changed meanwhile, so {found} is left out.")
            advance(len(done))
    if doubtful := _doubts(book, set(failures)):
        first = min(doubtful)
        messages.append(f"Check {numbers('run', doubtful)}. In run {first}, {doubtful[first]}.")
        warnings.warn(messages[-1], stacklevel=3)
    return summary(failures) + messages


def _results(book: Book, found: Outcome) -> tuple[dict[str, Result], str]:
    """The results in what a simulator returned, or else why there are none."""
    if found.value is None:
        return {}, found.failure
    settings, results = book.settings, {}
    for typed, (value, sd) in found.results(next(iter(settings.outputs))).items():
        try:
            name = settings.resolve(typed, list(settings.outputs))
        except ValueError as error:
            return {}, f"its output {error}"
        if fault := impossible(book, name, [value]):
            return {}, fault[1]
        results[name] = Result(value, sd if 0 <= sd < math.inf else None)
    return results, ""


def _doubts(book: Book, finished: set[int]) -> dict[int, str]:
    """Why new results contradict those that other runs have, by run number."""
    runs = book.ledger.runs_with("done")
    found: dict[int, str] = {}
    for output in book.settings.outputs:
        new = [run for run in runs if run.id in finished and output in run.results]
        earlier = samples((run for run in runs if run.id not in finished), output)
        reasons = doubts(book.settings, output, earlier, samples(new, output))
        found |= {run.id: reason for run, reason in zip(new, reasons, strict=True) if reason}
    return found


def summary(failures: Mapping[int, str]) -> list[str]:
    """`failures` has each finished run's number, with "" if it has a result."""
    failed = sorted(number for number, reason in failures.items() if reason)
    lines = [f"Simulated {count(len(failures) - len(failed), 'run')}."]
    lines += [f"Run {number} failed: {failures[number]}" for number in failed[:_FAILURES_SHOWN]]
    if len(failed) > _FAILURES_SHOWN:
        lines.append(f"Also failed: {numbers('run', failed[_FAILURES_SHOWN:])}.")
    return lines
