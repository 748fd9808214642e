"""Telling what kind of table the user has handed in, and sending it the right way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from botorch_galvanic.io import Table
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.scans.instruments import read_export
from botorch_galvanic.saving import PathLike
from botorch_galvanic.space import Value
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.record.bench import is_bench_sheet, record_bench_sheet
from botorch_galvanic.study.record.conditions import Conditions
from botorch_galvanic.study.record.measured import record_measurements
from botorch_galvanic.study.record.results import record_results
from botorch_galvanic.study.record.telling import tell_columns, tell_spans
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.settings import MAX_RUNS

TableLike: TypeAlias = PathLike | pd.DataFrame


@dataclass(frozen=True)
class TableOptions:
    """How to take a table of results. The fields are the options of `Study.record`."""

    columns: Mapping[str, str] | None = None
    environment: int | None = None
    values: Mapping[str, Value] | None = None
    absolute: bool = False
    ignore_numbers: bool = False
    note: str = ""
    measured: bool = False
    explained: Collection[str] = ()  # Unused columns that the user has been told of.


@dataclass(frozen=True)
class Handed:
    """A table, with the file that it came from and the make of potentiostat that wrote it."""

    table: Table
    source: Source | None = None
    instrument: str = "table"

    @classmethod
    def load(
        cls, given: TableLike, sheet: str | None, decimal: str | None, max_rows: int = MAX_RUNS
    ) -> "Handed":
        if isinstance(given, pd.DataFrame):
            return cls(Table.from_frame(given.mask(given.isin([""]))))
        source = Source.read(given, max_rows)
        export = read_export(source, sheet, decimal)
        return cls(export.table, source, export.instrument)


def record_table(book: Book, handed: Handed, reading: TableOptions, conditions: Conditions) -> None:
    table, settings = handed.table, book.settings
    names = ["run", *settings.inputs]
    is_scan = not any(map(table.find, names)) and table.find("potential", "potential applied", "E")
    if handed.instrument != "table" or is_scan:
        raise table.error(
            "this is a polarization scan. Say whose: add `environment=NUMBER`, and "
            "`metal='anode'` or `metal='cathode'`."
        )
    for note in table.notes:
        book.say(f"{Path(table.name).name}: {note}")
    if reading.measured or table.find(entries.MEASUREMENT):
        if reading.environment:
            raise table.error("a measurement has no environment, so leave out `environment=`.")
        record_measurements(
            book,
            table,
            handed.source,
            reading.columns or {},
            reading.values or {},
            absolute=reading.absolute,
            numbered=not reading.ignore_numbers,
            note=reading.note,
        )
        return
    if is_bench_sheet(table, settings) and not reading.columns:
        if reading.values or reading.environment:
            raise table.error("a bench sheet has its own columns for `values=` and `environment=`.")
        record_bench_sheet(book, table, handed.source, conditions)
        return
    found = entries.read_entries(
        table, settings, reading.columns, numbered=not reading.ignore_numbers
    )
    tell_columns(book, found, handed.source, named=bool(reading.columns), known=reading.explained)
    constant = entries.typed_point(settings, reading.values or {}, list(settings.inputs))
    if clash := constant.keys() & found.columns.keys():
        raise table.error(f"it has a column for {min(clash)}, so leave out `values=`.")
    cathodic = [settings.solver.current or settings.output.name] * reading.absolute
    rows = [
        replace(
            entry,
            point=constant | entry.point,
            environment=entry.environment or reading.environment,
            results={
                name: replace(result, value=abs(result.value)) if name in cathodic else result
                for name, result in entry.results.items()
            },
            note=entry.note or reading.note,
        )
        for entry in found.rows
    ]
    if record_results(book, replace(found, rows=rows), handed.source) and handed.source:
        tell_spans(book, replace(found, rows=rows))


def typed_rows(
    book: Book, runs: Sequence[int], values: Mapping[str, Value], failed: bool
) -> Handed:
    """A table from values typed on the command line."""
    settings, output = book.settings, book.settings.output.name
    measured = {name: name for name in settings.outputs}
    measured |= {name: of for of, name in entries.error_names(settings).items()}
    names = [*settings.inputs, *measured]
    typed = {settings.resolve(name, names): value for name, value in values.items()}
    results: dict[str, Value] = {
        name: entries.typed_number(name, typed.pop(name), settings.unit(of))
        for name, of in measured.items()
        if name in typed
    }
    if not failed and not results.keys() & settings.outputs.keys():
        raise ValueError(
            f"Give the result with `values={{{output!r}: VALUE}}`, or add `failed=True`."
        )
    row = entries.typed_point(settings, typed, names) | ({output: "failed"} if failed else results)
    frame = pd.DataFrame([row | {"run": run} for run in runs] or [row])
    return Handed(Table(frame, "Typed entry", rows=[0] * len(frame)))
