"""A user's table as entries in the study's own names and units, before any is matched."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.io import FileError, Table, comsol_names, convert, split_header
from botorch_galvanic.io.quantities import require_possible, typed_quantity
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.store.couple import SOLVER_UNITS
from botorch_galvanic.study.store.records import RunEntry
from botorch_galvanic.study.store.sections import InputSection, choice_key, choices_meant
from botorch_galvanic.study.store.settings import MAX_RUNS, Settings

RUN_NAMES = ("run", "run number", "run no", "run id")
NOTE_NAMES = ("note", "notes", "comment", "comments")
FAILED = re.compile(r"fail(ed|ure)?\b.*|crash(ed)?|error|diverged|time(d )?out", re.IGNORECASE)
OWN_NUMBERS = "If the file numbers its own runs, add `ignore_numbers=True`."
REVISION = "sheet revision"
# Only the study's own sheets have this column, so a lab may number its measurements as it likes.
MEASUREMENT = "study measurement"
_ERROR_WORDS = ("error", "standard error", "sd", "se", "sem")
_OTHER_STATUSES = re.compile("|done|ok|yes|completed?|finished|converged|success|measured|pending")


@dataclass(frozen=True)
class ResultRow:
    """One row of results. `position` is its place in the table; `point` may lack inputs.

    `further` has the values of any other fields of its entry in the ledger.
    """

    position: int
    run: int | None
    environment: int | None
    point: Point
    results: dict[str, Result]
    failed: bool
    note: str
    revision: int | None
    further: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ResultTable:
    """The rows of a table, and the column that each of the study's names was found in."""

    table: Table
    columns: dict[str, str]
    rows: list[ResultRow]
    kind: type[RunEntry] = RunEntry

    def error(self, entry: ResultRow, name: str, problem: str) -> ValueError:
        return self.table.error(problem, entry.position, self.columns.get(name, ""))


def read_entries(
    table: Table,
    settings: Settings,
    columns: Mapping[str, str] | None,
    *,
    numbered: bool,
    kind: type[RunEntry] = RunEntry,
) -> ResultTable:
    """`columns` names the table's column for an input or the output that it calls otherwise.

    Unless `numbered`, the table's run and environment numbers are someone else's.
    """
    if len(table.frame) > MAX_RUNS:
        raise table.error(f"{len(table.frame):,} rows exceed a study's limit of {MAX_RUNS:,} runs.")
    table = table.told((columns or {}).values())
    found = find_columns(table, settings, columns)
    if not found.keys() & settings.outputs.keys():
        found |= _outputs_by_unit(table, settings, found)
    results, remarks = _read_results(table, settings, found)
    own = (("run", RUN_NAMES), ("environment", ("environment",)), (REVISION, (REVISION,)))
    for name, aliases in own if kind is RunEntry else [("run", (MEASUREMENT,))]:
        if numbered and (column := table.find(*aliases)):
            found[name] = column
    points = read_points(_with_labels(table, settings, found), settings, found)
    try:
        runs, environments, revisions = (read_ids(table, found.get(name)) for name, _ in own)
    except FileError as error:
        file, problem, *place = error.args
        raise FileError(file, f"{problem} {OWN_NUMBERS}", *place) from None
    statuses, notes = read_statuses(table), read_texts(table, table.find(*NOTE_NAMES))
    rows = []
    for at, status in enumerate(statuses):
        failed = status == "failed" or bool(remarks[at] and not results[at])
        outcome = ({} if failed else results[at], failed, notes[at], revisions[at])
        if status != "withdrawn":
            rows.append(ResultRow(at, runs[at], environments[at], points[at], *outcome))
    return ResultTable(table, found, rows, kind)


def error_names(settings: Settings) -> dict[str, str]:
    """By output, the name under which its standard error is given."""
    taken = set(map(name_key, [*settings.inputs, *settings.outputs]))
    names = {output: f"{output} error" for output in settings.outputs}
    return {output: name for output, name in names.items() if name_key(name) not in taken}


def error_aliases(output: str) -> list[str]:
    return [f"{output} {word}" for word in _ERROR_WORDS]


def interval_names(output: str) -> tuple[str, str]:
    """The columns in which an export gives the interval that the scans leave."""
    return f"{output} 95% low", f"{output} 95% high"


def find_columns(
    table: Table, settings: Settings, given: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The table's column for each input, output and standard error that it has."""
    names, errors = [*settings.inputs, *settings.outputs], error_names(settings)
    chosen = {
        settings.resolve(name, [*names, *errors.values()]): table.require(to)
        for name, to in (given or {}).items()
    }
    in_comsol = comsol_names(["run", *settings.inputs])
    found = {
        name: chosen.get(name) or table.find(name, in_comsol.get(name, name)) for name in names
    }
    for output, name in errors.items():
        column = table.find(*error_aliases(output))
        found[name] = chosen.get(name) or (None if column in found.values() else column)
    return {name: column for name, column in found.items() if column}


def _outputs_by_unit(table: Table, settings: Settings, found: Mapping[str, str]) -> dict[str, str]:
    """COMSOL heads a result with its expression, so its unit has to tell which output it is."""
    fits = [
        (name, column)
        for name, spec in settings.outputs.items()
        for column in table.frame
        if spec.unit
        and column not in found.values()
        and is_convertible(split_header(column)[1], spec.unit)
    ]
    seen = Counter(part for pair in fits for part in pair)
    if matched := {name: column for name, column in fits if seen[name] == seen[column] == 1}:
        return matched
    present, name = ", ".join(map(repr, table.frame.columns[:20])), settings.output.name
    raise table.error(
        f"there is no column {name!r} among {present}. Name the one that holds the results "
        f"with `columns={{{name!r}: COLUMN}}`."
    )


def _with_labels(table: Table, settings: Settings, found: Mapping[str, str]) -> Table:
    """COMSOL has choices as 1, 2, 3 and so on. Only beside a run number can that be checked."""
    frame = table.frame.copy()
    for name, spec in settings.inputs.items():
        if spec.choices and found.keys() >= {"run", name}:
            texts = read_texts(table, found[name])
            labels = {str(number): choice for number, choice in enumerate(spec.choices, 1)}
            if set(texts) <= labels.keys() and not all(
                choices_meant(t, spec.choices) for t in texts
            ):
                frame[found[name]] = [labels[text] for text in texts]
    return replace(table, frame=frame)


def _read_results(
    table: Table, settings: Settings, found: Mapping[str, str]
) -> tuple[list[dict[str, Result]], np.ndarray]:
    """Each row's results, and whether it has a word such as "failed" in the place of one."""
    rows: list[dict[str, Result]] = [{} for _ in range(len(table.frame))]
    remarks = np.zeros(len(rows), dtype=bool)
    for output in filter(found.__contains__, settings.outputs):
        cells = table.frame[found[output]]
        words = np.array([isinstance(c, str) and bool(FAILED.fullmatch(c)) for c in cells], bool)
        numeric = replace(table, frame=cells.mask(words).to_frame())
        values = read_numbers(numeric, found[output], output, settings)
        errors = np.full(len(rows), np.nan)
        if column := found.get(error_names(settings).get(output, "")):
            errors = read_errors(table, column, settings.unit(output), values)
        for at in np.flatnonzero(~np.isnan(values)):
            sd = None if np.isnan(errors[at]) else float(errors[at])
            rows[at][output] = Result(float(values[at]), sd)
        remarks |= words
    return rows, remarks


def read_errors(table: Table, column: str, unit: str, values: np.ndarray) -> np.ndarray:
    stated = table.header(column).unit
    if stated == "%" != unit:
        errors = table.numbers(column, "%", blanks=True) / 100 * np.abs(values)
    else:
        errors = table.numbers(column, unit or None, blanks=True, bare=not stated)
        if stated and unit:  # A difference of temperatures has no offset.
            errors = errors - convert(0.0, stated, unit)
    if (negative := np.flatnonzero(errors < 0)).size:
        raise table.error("a standard error cannot be negative.", negative[0], column)
    return errors


def split_marked(column: str) -> tuple[str, str]:
    """A name and its unit, if brackets or a % mark one: the "a" of "param_a" is not an ampere."""
    return (column, "") if set(column).isdisjoint(")]）］%°") else split_header(column)


def read_numbers(table: Table, column: str, name: str, settings: Settings) -> np.ndarray:
    unit = settings.unit(name)
    if "%" in table.header(column).unit and not (unit or "%" in name):
        raise table.error(
            f"it is in per cent, and {name} has no unit, so 2% could be 2 or 0.02. Give plain "
            "numbers, without a % in the header or the cells.",
            column=column,
        )
    values = table.numbers(column, unit or None, name=name, blanks=True)
    if _is_physical(name, settings):
        table.require_possible(column, name, values, unit)
    return values


def _is_physical(name: str, settings: Settings) -> bool:
    """Only in a study of a couple is "temperature" sure to be a brine's, and not a furnace's."""
    return settings.couple is not None and name in SOLVER_UNITS and bool(settings.unit(name))


def read_column(table: Table, column: str, name: str, settings: Settings) -> Any:
    """An input's values: floats in the study's unit with NaN for blanks, or choices and None."""
    spec = settings.inputs[name]
    if spec.choices is None:
        values = read_numbers(table, column, name, settings)
        if spec.scale == "log" and (faulty := np.flatnonzero(values <= 0)).size:
            problem = f"{values[faulty[0]]:g} is impossible: {name} has a log scale."
            raise table.error(problem, faulty[0], column)
        return values
    texts, choices = read_texts(table, column), {"": None}
    for at, text in enumerate(texts):
        if text not in choices:
            with table.blaming(at, column):
                choices[text] = typed_value(name, spec, text)
                # A cell that was read as a number no longer shows whether it said 1.4 or 1.40.
                alike = [one for one in spec.choices if choice_key(one) == choice_key(text)]
                if alike[1:] and not isinstance(table.frame[column].iloc[at], str):
                    raise ValueError(f"a table cannot tell {' from '.join(alike)}. Rename one.")
    return np.array([choices[text] for text in texts], dtype=object)


def read_filled(table: Table, column: str, name: str, settings: Settings) -> Any:
    """As `read_column`, where every row needs a value."""
    values = read_column(table, column, name, settings)
    for blank in np.flatnonzero(pd.isna(values)):
        raise table.error("the cell is empty, and a value is needed.", blank, column)
    return values


def read_points(table: Table, settings: Settings, columns: Mapping[str, str]) -> list[Point]:
    """Each row's inputs, without those that it leaves blank."""
    values = {
        name: read_column(table, columns[name], name, settings).tolist()
        for name in settings.inputs
        if name in columns
    }
    return [
        {name: cells[at] for name, cells in values.items() if not pd.isna(cells[at])}
        for at in range(len(table.frame))
    ]


def read_ids(table: Table, column: str | None) -> list[int | None]:
    if column is None:
        return [None] * len(table.frame)
    values = table.numbers(column, blanks=True)
    if (faulty := np.flatnonzero(np.abs(values - np.round(values)) > 1e-6)).size:
        raise table.error(f"{values[faulty[0]]:g} is not a whole number.", faulty[0], column)
    return [None if math.isnan(value) else round(value) for value in values.tolist()]


def read_texts(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [""] * len(table.frame)
    return [
        "" if pd.isna(cell) else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
        for cell in table.frame[column].tolist()
    ]


def read_statuses(table: Table) -> list[str]:
    column = table.find("status")
    statuses = [text.lower() for text in read_texts(table, column)]
    for at, status in enumerate(statuses):
        if FAILED.fullmatch(status):
            statuses[at] = "failed"
        elif status != "withdrawn" and not _OTHER_STATUSES.fullmatch(status):
            raise table.error(f"{status!r} must be done, failed or empty.", at, column or "")
    return statuses


def typed_value(name: str, spec: InputSection, typed: Value) -> Value:
    """One value of an input as a person gives it: 31.7, "31,7", "50 µm" or a choice."""
    if spec.choices is not None:
        if len(meant := choices_meant(str(typed), spec.choices)) == 1:
            return meant[0]
        if meant:
            raise ValueError(f"{typed!r} may be any of {', '.join(meant)}. Write it just so.")
        raise ValueError(f"{typed!r} is none of the choices of {name}: {', '.join(spec.choices)}.")
    value = typed_quantity(name, typed, spec.unit)
    if spec.scale == "log" and value <= 0:
        raise ValueError(f"{value:g} is impossible: {name} has a log scale.")
    return value


typed_number = typed_quantity


def typed_point(settings: Settings, typed: Mapping[str, Value], among: list[str]) -> Point:
    values = {settings.resolve(name, among): value for name, value in typed.items()}
    point = {name: typed_value(name, settings.inputs[name], v) for name, v in values.items()}
    for name, value in point.items():
        if _is_physical(name, settings) and not isinstance(value, str):
            require_possible(name, value, settings.unit(name))
    return point


def is_same(first: Value, second: Value, tolerance: float = 1e-9) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return math.isclose(first, second, rel_tol=tolerance)
