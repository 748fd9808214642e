"""Recording what happened to an environment: measured, perhaps at other values, or failed."""

from dataclasses import replace

from botorch_galvanic.space import Point
from botorch_galvanic.study.record.entries import is_same
from botorch_galvanic.study.record.plausibility import far_outside
from botorch_galvanic.study.record.results import drop, outdate
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import EnvironmentEntry, RunEntry
from botorch_galvanic.study.wording import count


def find_environment(book: Book, which: int | str, used: Point) -> EnvironmentEntry:
    """The environment of that number or, for "new", one at the values `used`."""
    ledger, costly = book.ledger, book.settings.costly
    if not costly:
        raise ValueError("This study has no environments: it needs both costly and other inputs.")
    if str(which).isdecimal():
        found = ledger.get(EnvironmentEntry, int(which))
        if not found.point:
            raise ValueError(f"Environment {found.id} was dropped when the inputs were changed.")
        return found
    if str(which).lower() != "new":
        raise ValueError(
            f"`environment=` must be a number, new or (for an anode) all, not {which!r}."
        )
    if missing := [name for name in costly if name not in used]:
        raise ValueError(
            f"A new environment needs its values: add `values={{{missing[0]!r}: VALUE}}`."
        )
    for known in ledger.environments_with("done", "pending"):
        if all(is_same(known.point[name], used[name]) for name in costly):
            return known
    point = {name: used[name] for name in costly}
    number = ledger.new_id(EnvironmentEntry)
    return EnvironmentEntry(id=number, round=max(ledger.last_round, 1), point=point)


def update_environment(
    book: Book, environment: EnvironmentEntry, used: Point, *, measured: bool, note: str
) -> None:
    """Enter the values really used. If they change afterwards, its runs have to be redone."""
    ledger, settings = book.ledger, book.settings
    changed = {
        name: value for name, value in used.items() if not is_same(value, environment.point[name])
    }
    if changed and environment.status == "done" and not book.consent.correct:
        raise ValueError(
            f"Environment {environment.id} is on record at {settings.describe(environment.point)}. "
            f"Add `correct=True` to change that to {settings.describe(changed)}."
        )
    if doubt := far_outside(book, changed if environment.id in ledger.environments else used):
        raise ValueError(doubt[1])
    status = "done" if measured else environment.status
    point = environment.point | changed
    updated = replace(environment, point=point, status=status, note=note or environment.note)
    ledger.put(updated, "corrected" if environment.status == "done" else "recorded")
    if changed or status != environment.status:
        state = "is measured, at" if status == "done" else "awaits its cathode's scan, at"
        book.say(f"Environment {environment.id} {state} {settings.describe(point)}.")
    if changed:
        runs = [replace(run, point=run.point | changed) for run in _runs_in(book, environment)]
        outdate(book, runs, "environment corrected")


def fail_environment(book: Book, environment: EnvironmentEntry, note: str) -> None:
    if environment.status == "failed":
        book.say(f"Environment {environment.id} is already marked failed.")
        return
    if environment.status == "done" and not book.consent.correct:
        finished = sum(run.status == "done" for run in _runs_in(book, environment))
        raise ValueError(
            f"Environment {environment.id} is on record as measured, with "
            f"{count(finished, 'result')}. Add `correct=True` to mark it failed and "
            "withdraw its runs."
        )
    close_environment(book, replace(environment, status="failed", note=note))


def close_environment(book: Book, environment: EnvironmentEntry) -> None:
    """Put `environment` on record as failed or withdrawn, and take its runs and scans with it."""
    ledger = book.ledger
    ledger.put(environment, environment.status)
    book.say(f"Environment {environment.id} is marked {environment.status}.")
    for scan in list(ledger.scans.values()):
        if scan.environment == environment.id:
            ledger.put(replace(scan, status="withdrawn"), "withdrawn")
    drop(book, _runs_in(book, environment), f"environment {environment.status}")


def _runs_in(book: Book, environment: EnvironmentEntry) -> list[RunEntry]:
    runs = book.ledger.runs_with("pending", "done", "failed")
    return [run for run in runs if run.environment == environment.id]
