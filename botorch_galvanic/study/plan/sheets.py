"""The sheets that tell the user what to do. One that is on disk is never written over."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from botorch_galvanic.io import write_table
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.units import with_unit
from botorch_galvanic.study.plan.comsol import comsol_writers
from botorch_galvanic.study.record.entries import MEASUREMENT, REVISION, error_names
from botorch_galvanic.study.record.specimens import CONTROL, LOSS
from botorch_galvanic.study.store.book import SHEETS_FOLDER, Book
from botorch_galvanic.study.store.couple import FILM
from botorch_galvanic.study.store.records import MeasurementEntry, RunEntry, by_environment
from botorch_galvanic.study.store.settings import Settings

Writers = dict[Path, Callable[[Path], object]]


def run_table(settings: Settings, runs: Sequence[RunEntry]) -> pd.DataFrame:
    """Runs with their inputs and results, under headers that carry the units."""
    table = pd.DataFrame({"run": [run.id for run in runs]})
    if settings.costly:
        table["environment"] = pd.array([run.environment for run in runs], dtype="Int64")
    for name in settings.inputs:
        table[settings.label(name)] = [run.point.get(name) for run in runs]
    for name in settings.outputs:
        results = [run.results.get(name) for run in runs]
        table[settings.label(name)] = pd.Series([r and r.value for r in results], dtype=float)
        error = error_names(settings).get(name)
        if error and any(r and r.sd is not None for r in results):
            errors = pd.Series([r and r.sd for r in results], dtype=float)
            table[with_unit(error, settings.unit(name))] = errors
    if any(run.revision and run.status == "pending" for run in runs):
        table[REVISION] = [run.revision for run in runs]
    return table


def measurement_sheet(settings: Settings, pending: Sequence[MeasurementEntry]) -> pd.DataFrame:
    """The couples to measure, with a blank column for each way to report them."""
    sheet = pd.DataFrame({MEASUREMENT: [entry.id for entry in pending]})
    for name in settings.inputs:
        sheet[settings.label(name)] = [entry.point[name] for entry in pending]
    solver, errors = settings.solver, error_names(settings)
    blanks: dict[str, str] = {}
    further: dict[str, str] = {}
    for name in settings.outputs:
        if not (solver.current and name == solver.rate):
            blanks |= dict.fromkeys([name, errors.get(name, name)], settings.unit(name))
    if solver.knows_anode_area:
        further |= {LOSS: "mg", CONTROL: "mg", "duration": "h"}
        further |= {"width": "mm"} if "strip" in solver.shapes else {}
    if solver.current and solver.has_inputs(*FILM):
        further |= {"humidity": "%", "salt load": "g/m2", "salt": ""}
    taken = set(map(name_key, [*settings.inputs, *settings.outputs]))
    blanks |= {name: unit for name, unit in further.items() if name_key(name) not in taken}
    headers = [with_unit(name, unit) for name, unit in blanks.items()]
    return sheet.assign(**dict.fromkeys([*headers, "status", "note"], ""))


def sheet_writers(
    book: Book, kind: str, sheet: pd.DataFrame, depends_on: object = "", protocol: str = ""
) -> Writers:
    """The sheet as CSV and xlsx. The same content always has the same number."""
    digest = hashlib.sha256(f"{sheet.to_csv()}{depends_on}".encode()).hexdigest()[:16]
    issued, folder = book.ledger.fact("sheets", {}), book.folder / SHEETS_FOLDER
    if digest not in issued:
        # The folder may hold later sheets than a ledger restored from a backup knows of.
        on_disk = [path.name.partition("-")[0] for path in folder.glob("*-*")]
        taken = [int(number) for number in on_disk if number.isdecimal() and len(number) < 4]
        issued[digest] = max([0, *taken, *issued.values()]) + 1
        book.ledger.put_fact("sheets", issued)
    if protocol:
        sheet = sheet.copy()
        sheet.insert(sheet.shape[1] - 2, "protocol", [protocol, *[""] * (len(sheet) - 1)])
    stem = folder / f"{issued[digest]:02}-{kind}"
    return {stem.with_suffix(suffix): partial(write_table, sheet) for suffix in (".xlsx", ".csv")}


def run_writers(book: Book, runs: Sequence[RunEntry], sheet: pd.DataFrame) -> Writers:
    """The run sheet and, for each environment, what COMSOL needs."""
    settings, groups = book.settings, by_environment(runs)
    scans = [book.ledger.scan_numbers(environment) for environment in groups], settings.solver.scale
    layer = settings.solver.service_layer
    writers = sheet_writers(book, "runs", sheet, (scans, layer) if layer else scans)
    folder = Path(f"{next(iter(writers)).with_suffix('')}-comsol")
    for environment, group in groups.items():
        prefix = f"environment-{environment}-" if environment else ""
        for name, write in comsol_writers(book, environment, group).items():
            writers[folder / f"{prefix}{name}.txt"] = write
    return writers


def write_missing(writers: Writers) -> None:
    for path, write in writers.items():
        if not path.exists():
            write(path)
