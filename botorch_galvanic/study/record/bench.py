"""The bench sheet: what to measure, and reading it back once it is filled in."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import brine
from botorch_galvanic.io import FileError, Table, convert
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.units import with_unit
from botorch_galvanic.space import Point
from botorch_galvanic.study.record import entries, environments
from botorch_galvanic.study.record.conditions import Conditions
from botorch_galvanic.study.record.scans import record_scans
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import ROLES, EnvironmentEntry
from botorch_galvanic.study.store.settings import Settings
from botorch_galvanic.study.wording import count

SALT = "NaCl (g/L)"
_PROTOCOL = (
    "For a good scan: (1) Take a fresh specimen with the finish that it has in service. Mask its "
    "edges and measure the exposed area. (2) Aerate the brine at the setpoint. {cell} (3) Wait "
    "until the rest potential is steady. That takes about an hour. (4) Note the reference "
    "electrode and measure the uncompensated resistance. (5) Sweep at about 10 mV a minute. Start "
    "the cathode 80 mV above its rest potential and run it down past the oxygen plateau until "
    "hydrogen evolution rises. Start the anode 80 mV below its own and run it up to about "
    "10 mA/cm². (6) Scan a second specimen if you can."
)
_STILL = "Then stop bubbling or use a disk at a known speed."
_DISK = (
    "Scan the cathode on a disk at about 1600 rpm if you can and note its speed: a still cell "
    "hides how fast it reduces oxygen in this service. Otherwise stop bubbling."
)
_THIN_LAYER = 1e-4  # m: as many times that disk's layer as still brine's is of it
# Columns about a row's scans, by their option: the name, the sheet's unit and the option's.
_CELL_COLUMNS = {
    "rpm": ("cathode disk speed", "rpm", "rpm"),
    "area_cm2": ("area", "cm2", "cm2"),
    "diffusion_layer": ("diffusion layer", "mm", "m"),
    "resistance_ohm": ("resistance", "ohm", "ohm"),
}


def protocol(settings: Settings) -> str:
    """It asks for the cell whose supply of oxygen is most like that in service."""
    layer = settings.solver.service_layer or math.inf
    if settings.solver.knows("film_thickness"):
        layer = min(layer, math.sqrt(math.prod(settings.solver.ends("film_thickness"))))
    return _PROTOCOL.format(cell=_DISK if layer < _THIN_LAYER else _STILL)


def bench_sheet(settings: Settings, pending: Sequence[EnvironmentEntry]) -> pd.DataFrame:
    sheet = pd.DataFrame({"environment": [entry.id for entry in pending]})
    points = {name: np.array([entry.point[name] for entry in pending]) for name in settings.costly}
    for name, values in points.items():
        sheet[settings.label(name)] = values
    if settings.costly and settings.solver.has_brine:
        sheet[SALT] = np.round(_grams(settings, points), 2)
    used = [with_unit(f"{name} used", settings.unit(name)) for name in settings.costly]
    cell = [with_unit(name, unit) for name, unit, _ in _CELL_COLUMNS.values()]
    scans = ["cathode scans", "anode scans", "reference", *cell] if settings.couple else []
    return sheet.assign(**dict.fromkeys([*used, *scans, "status", "note"], ""))


def _grams(settings: Settings, point: Mapping[str, Any]) -> Any:
    """Of NaCl in a litre."""
    return settings.solver.value(point, "chloride") * brine.NACL_MOLAR_MASS


def is_bench_sheet(table: Table, settings: Settings) -> bool:
    others = [name for name in settings.inputs if name not in settings.costly]
    results = (*entries.RUN_NAMES, *settings.outputs, *others)
    return table.find("environment") is not None and table.find(*results) is None


def record_bench_sheet(
    book: Book, table: Table, source: Source | None, conditions: Conditions
) -> None:
    """Record each row that has anything filled in: values used, scan files or a status."""
    settings = book.settings
    setpoints, used = (_read_costly(table, settings, suffix) for suffix in ("", " used"))
    columns = {
        metal: table.find(f"{metal} scans", f"{metal} scan", *{metal} - settings.inputs.keys())
        for metal in ROLES
    }
    names = {metal: entries.read_texts(table, column) for metal, column in columns.items()}
    cells = _read_cells(table, settings)
    salt = table.find("NaCl") if settings.solver.has_brine else None
    grams = (
        table.numbers(salt, "g/L", name="NaCl", blanks=True) if salt else np.full(len(used), np.nan)
    )
    notes = entries.read_texts(table, table.find(*entries.NOTE_NAMES))
    statuses, untouched = entries.read_statuses(table), 0
    for at, number in enumerate(entries.read_ids(table, table.find("environment"))):
        with table.blaming(at):
            found = environments.find_environment(book, number or "new", setpoints[at] | used[at])
        values = _overtyped(found, setpoints[at]) | used[at]
        with table.blaming(at, salt or ""):
            values |= _weighed(settings, found, values, grams[at])
        files = {metal: names[metal][at] for metal in ROLES if names[metal][at]}
        with table.blaming(at):
            if statuses[at] == "failed":
                environments.fail_environment(book, found, notes[at])
                continue
            if not (values or files or statuses[at] not in ("", "pending", "withdrawn")):
                untouched += found.status != "done"
                continue
            measured = "cathode" in files or not files
            environments.update_environment(book, found, values, measured=measured, note=notes[at])
        for metal, named in files.items():
            with table.blaming(at, columns[metal] or ""):
                sources = _files(book, table, named)
                _refuse_withdrawn(book, sources)
                own = {k: v for k, v in cells[at].items() if k != "rpm" or metal == "cathode"}
                record_scans(book, sources, found.id, metal, replace(conditions, **own))
    if untouched == len(table.frame):
        raise table.error("nothing is filled in. Give the values used, the scans or a status.")
    if untouched:
        book.say(f"{Path(table.name).name}: {count(untouched, 'row')} not filled in yet.")
    if source is not None:
        book.ledger.archive(source)


def _read_costly(table: Table, settings: Settings, suffix: str) -> list[Point]:
    columns = {name: found for name in settings.costly if (found := table.find(name + suffix))}
    return entries.read_points(table, settings, columns)


def _read_cells(table: Table, settings: Settings) -> list[dict[str, Any]]:
    """What each row says about its scans, as options."""
    rows: list[dict[str, Any]] = [
        {"reference": text} if text else {}
        for text in entries.read_texts(table, table.find("reference"))
    ]
    inputs = set(map(table.find, settings.inputs))
    for option, (name, shown, unit) in _CELL_COLUMNS.items():
        if (column := table.find(name)) and column not in inputs:
            values = convert(table.numbers(column, shown, name=name, blanks=True), shown, unit)
            table.require_possible(column, name, values, unit)
            for at in np.flatnonzero(~np.isnan(values)):
                rows[at][option] = float(values[at])
    return rows


def _weighed(settings: Settings, environment: EnvironmentEntry, used: Point, grams: float) -> Point:
    """The chloride used, if the user has typed over the grams of salt."""
    point = environment.point
    printed = (_grams(settings, at) for at in (environment.proposed or point, point, point | used))
    if np.isnan(grams) or np.isclose(grams, list(printed), rtol=2e-3, atol=0.005).any():
        return {}
    molar = float(f"{grams / brine.NACL_MOLAR_MASS:.4g}")
    if "chloride" in used or "chloride" not in settings.inputs or grams <= 0:
        stated = settings.solver.value(point | used, "chloride")
        raise ValueError(
            f"{grams:g} g/L makes {molar:g} mol/L, but the chloride is given as {stated:g} mol/L."
        )
    return {"chloride": convert(molar, "mol/L", settings.unit("chloride"))}


def _overtyped(environment: EnvironmentEntry, setpoints: Point) -> Point:
    """Setpoints that the user has replaced on the sheet count as the values used."""
    proposed = environment.proposed or {}
    return {
        name: value
        for name, value in setpoints.items()
        if name not in proposed
        or not any(entries.is_same(value, known[name]) for known in (proposed, environment.point))
    }


def _files(book: Book, table: Table, listed: str) -> list[Source]:
    """The files named in a cell, looked for beside the sheet, in the study and where we run."""
    folders = (Path(table.name).parent, book.folder, Path())

    def locate(name: str) -> Path | None:
        path = PureWindowsPath(name.strip().strip('"')).as_posix()
        return next((folder / path for folder in folders if (folder / path).is_file()), None)

    names = [listed] if locate(listed) else re.split(r"\s*[;,\n]\s*", listed.strip(" ;,"))
    sources = []
    for name in names:
        if (path := locate(name)) is None:
            raise FileError(name, "no such file beside the sheet, in the study's folder or here.")
        sources.append(Source.read(path))
    return sources


def _refuse_withdrawn(book: Book, sources: Sequence[Source]) -> None:
    """An old sheet, recorded again for its other rows, must not bring a bad scan back."""
    for source in sources:
        file = book.ledger.archive(source)
        statuses = {scan.status for scan in book.ledger.scans.values() if scan.file == file}
        if statuses == {"withdrawn"} and not book.consent.correct:
            advice = "Clear the cell, or add `correct=True` to restore it."
            raise FileError(source.name, f"this scan was withdrawn. {advice}")
