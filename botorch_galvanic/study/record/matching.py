"""Which run each row of a table of results belongs to."""

from collections import defaultdict
from dataclasses import replace

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.space import Point
from botorch_galvanic.study.record.entries import OWN_NUMBERS, ResultRow, ResultTable, is_same
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import EnvironmentEntry, RunEntry, listed

# Sheets have three or four digits, and COMSOL adds noise in the sixteenth.
INPUT_TOLERANCE = 5e-4
# A workbook keeps 15 digits, and Excel saves a CSV with as few as 6 of a small number.
RESULT_TOLERANCE = 5e-6

Match = tuple[ResultRow, RunEntry | None]


def match_entries(book: Book, entries: ResultTable) -> list[Match]:
    """Each row that has an outcome, with its run, or with None if it is a new one."""
    filled = [entry for entry in entries.rows if entry.failed or entry.results]
    numbered: dict[int, Match] = {}
    for entry in filled:
        if entry.run is None:
            continue
        try:
            run = book.ledger.get(entries.kind, entry.run)
        except ValueError as error:
            raise entries.error(entry, "run", f"{error} {OWN_NUMBERS}") from None
        if entry.environment is not None and run.environment not in (None, entry.environment):
            problem = f"run {run.id} is in environment {run.environment}, not {entry.environment}."
            raise entries.error(entry, "environment", problem)
        first, _ = numbered.setdefault(run.id, (entry, run))
        if replace(first, position=entry.position) != entry:
            row = entries.table.rows[first.position]
            raise entries.error(entry, "run", f"{listed([run])} is also in row {row}, and differs.")
    others = [_in_environment(book, entries, entry) for entry in filled if entry.run is None]
    free = [run for run in book.ledger.every(entries.kind) if run.id not in numbered and run.point]
    matches = [*numbered.values(), *_match_by_inputs(book, entries, others, free)]
    return sorted(matches, key=lambda match: match[0].position)


def replaced(run: RunEntry, entry: ResultRow) -> list[str]:
    """The outputs whose result the row would replace with another, or with a failure."""
    return [
        name
        for name, old in run.results.items()
        if entry.failed
        or (name in entry.results and not _is_repeated(old.value, entry.results[name].value))
    ]


def news(run: RunEntry, entry: ResultRow) -> dict[str, Result]:
    """The row's results that are not on record as it states them."""
    return {
        name: new
        for name, new in entry.results.items()
        if (old := run.results.get(name)) is None
        or not _is_repeated(old.value, new.value)
        or (new.sd is not None and not _is_repeated(old.sd, new.sd))
    }


def has_outcome(run: RunEntry, entry: ResultRow) -> bool:
    """Whether the ledger already says what the row does."""
    return run.status == "failed" if entry.failed else not news(run, entry)


def was_retracted(run: RunEntry, entry: ResultRow) -> bool:
    """Whether the row would bring back something that was withdrawn or replaced."""
    if entry.failed:
        return {} in run.retracted
    return any(
        _is_repeated(old.get(name), new.value) and not _is_repeated(run.values.get(name), new.value)
        for old in run.retracted
        for name, new in entry.results.items()
    )


def _is_repeated(old: float | None, new: float) -> bool:
    return old is not None and is_same(old, new, RESULT_TOLERANCE)


def _in_environment(book: Book, entries: ResultTable, entry: ResultRow) -> ResultRow:
    """A row that names its environment takes the costly inputs from there."""
    if entry.environment is None:
        return entry
    with entries.table.blaming(entry.position, entries.columns.get("environment", "")):
        environment = book.ledger.get(EnvironmentEntry, entry.environment)
    for name, value in environment.point.items():
        if not is_same(entry.point.get(name, value), value, INPUT_TOLERANCE):
            problem = f"environment {environment.id} has {name} {book.settings.show(name, value)}."
            raise entries.error(entry, name, problem)
    return replace(entry, point=entry.point | environment.point)


def _match_by_inputs(
    book: Book, entries: ResultTable, rows: list[ResultRow], runs: list[RunEntry]
) -> list[Match]:
    """Pair rows with runs at the same inputs, one to one, so that true repeats stay repeats."""
    indexes: dict[tuple[str, ...], dict[tuple[str, ...], list[RunEntry]]] = {}
    taken: dict[int, RunEntry] = {}
    claimed: set[int] = set()
    replicate = book.consent.replicate

    def candidates(entry: ResultRow) -> list[RunEntry]:
        names = tuple(sorted(entry.point))
        if names not in indexes:
            indexes[names] = defaultdict(list)
            for run in runs:
                # Only a run that was on a sheet can be known by some of its inputs.
                if run.round or len(names) == len(run.point):
                    indexes[names][_key(run.point, names)].append(run)
        return [run for run in indexes[names][_key(entry.point, names)] if run.id not in claimed]

    for entry in rows:
        missing = [name for name in book.settings.inputs if name not in entry.point]
        if missing and len({_key(run.point, tuple(missing)) for run in candidates(entry)}) != 1:
            problem = f"{missing[0]} is missing. A row needs its run number, or else every input."
            if missing[0] not in entries.columns:
                problem += f" If a column holds it, add `columns={{{missing[0]!r}: COLUMN}}`."
            raise entries.error(entry, missing[0], problem)
    passes = (
        has_outcome,
        was_retracted,
        lambda run, _: run.status in ("pending", "failed"),
        lambda run, entry: run.status == "done" and not (replicate and replaced(run, entry)),
    )
    for fits in passes:
        for entry in rows:
            if entry.position not in taken:
                run = next((run for run in candidates(entry) if fits(run, entry)), None)
                if run is not None:
                    taken[entry.position] = run
                    claimed.add(run.id)
    return [(entry, taken.get(entry.position)) for entry in rows]


def _key(point: Point, names: tuple[str, ...]) -> tuple[str, ...]:
    """Six digits, with a nudge that keeps float noise from splitting values such as 0.1234565."""
    values = (point[name] for name in names)
    return tuple(v if isinstance(v, str) else f"{v * (1 + 1e-11) + 0.0:.6g}" for v in values)
