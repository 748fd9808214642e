"""Saying how a table was read, so that a wrong column or unit is seen at once."""

from collections.abc import Collection, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from botorch_galvanic.io.files import Source
from botorch_galvanic.io.quantities import spans
from botorch_galvanic.study.record.entries import ResultTable, interval_names
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.settings import RESERVED_NAMES


def tell_columns(
    book: Book, found: ResultTable, source: Source | None, *, named: bool, known: Collection[str]
) -> None:
    """`named` is whether the user has chosen columns, and `known` needs no mention."""
    table, settings = found.table, book.settings
    for name in filter(found.columns.__contains__, settings.outputs):
        column, unit = found.columns[name], settings.unit(name)
        if not named and column != table.find(name):
            book.say(f"The column {column!r} is taken as {name}.")
        if unit and source and table.frame[column].notna().any() and table.unit(column) == "":
            book.say(f"{column!r} states no unit, so it is taken to be in {unit}.")
    exported = [name for output in settings.outputs for name in interval_names(output)]
    used = {*found.columns.values(), *known, *map(table.find, (*RESERVED_NAMES, *exported))}
    numeric = table.frame.select_dtypes("number").dropna(axis="columns", how="all")
    if unused := [column for column in numeric if column not in used]:
        book.say(f"Columns that the study does not use: {', '.join(map(repr, unused))}.")


def tell_spans(
    book: Book, found: ResultTable, further: Mapping[str, tuple[ArrayLike, str]] | None = None
) -> None:
    """In the study's units, of the rows that have a result."""
    settings, filled = book.settings, [row for row in found.rows if row.results]
    rows = [row.point | {k: result.value for k, result in row.results.items()} for row in filled]
    names = [*(name for name, spec in settings.inputs.items() if spec.bounds), *settings.outputs]
    read = {name: ([r[name] for r in rows if name in r], settings.unit(name)) for name in names}
    own = {f"whole {name}" if name in read else name: v for name, v in (further or {}).items()}
    if sentence := spans(own | read):
        book.say(f"{Path(found.table.name).name}: {sentence}")
