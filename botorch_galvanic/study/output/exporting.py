"""The record as plain files."""

import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from botorch_galvanic.io import FileError, write_file, write_table
from botorch_galvanic.io.units import with_unit
from botorch_galvanic.study.plan.sheets import run_table
from botorch_galvanic.study.record.entries import MEASUREMENT, interval_names
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import SOLVER_UNITS

_EXPORTED = ".exported"  # The digests of all files that `export` has written.
_INTERNAL = [
    "id",
    "file",
    "scans",
    "retracted",
    "intervals",
    "solved",
    "real",
    "superseded",
    "followed",
]


def runs_frame(book: Book, *statuses: str) -> pd.DataFrame:
    runs = book.ledger.runs_with(*statuses)
    details = {
        name: [getattr(run, name) for run in runs] for name in ("round", "status", "source", "note")
    }
    table, settings = run_table(book.settings, runs), book.settings
    for output in settings.outputs:
        if output != settings.output.name and not any(output in run.results for run in runs):
            del table[settings.label(output)]
        if any(output in run.intervals for run in runs):
            headers = [with_unit(name, settings.unit(output)) for name in interval_names(output)]
            table[headers] = [run.intervals.get(output, [math.nan] * 2) for run in runs]
    return table.assign(**details)


def measurements_frame(book: Book, *statuses: str) -> pd.DataFrame:
    """Each current is that under a whole film. `stated` has what it was worked out from."""
    entries = [entry for entry in book.ledger.measurements_with(*statuses) if entry.point]
    table = run_table(book.settings, entries).rename(columns={"run": MEASUREMENT})
    stated = ["; ".join(f"{k} {v}" for k, v in entry.stated.items()) for entry in entries]
    details = {
        name: [getattr(entry, name) for entry in entries] for name in ("status", "source", "note")
    }
    return table.dropna(axis="columns", how="all").assign(stated=stated, **details)


def environments_frame(book: Book) -> pd.DataFrame:
    settings = book.settings
    rows = [
        {
            "environment": entry.id,
            **{settings.label(name): value for name, value in entry.point.items()},
            "round": entry.round,
            "status": entry.status,
            "proposed": settings.describe(entry.proposed or {}),
            "note": entry.note,
        }
        for entry in book.ledger.environments.values()
        if entry.point
    ]
    return pd.DataFrame(rows)


def scans_frame(book: Book) -> pd.DataFrame:
    rows = [
        {
            "scan": scan.id,
            "environment": scan.environment or book.settings.describe(scan.serves) or "all",
            "metal": scan.metal,
            "file": scan.source,
            **{with_unit(name, SOLVER_UNITS[name]): value for name, value in scan.brine.items()},
            "reference": scan.reference,
            "area (cm2)": scan.area_cm2,
            "cell": f"{scan.rpm:g} rpm" if scan.rpm else "still",
            "diffusion layer (m)": scan.diffusion_layer,
            "resistance (ohm cm2)": scan.resistance and scan.resistance * 1e4,
            "status": "in use" if scan.status == "done" else scan.status,
            "note": scan.note,
        }
        for scan in book.ledger.scans.values()
    ]
    return pd.DataFrame(rows)


def history_frame(book: Book) -> pd.DataFrame:
    """Every change, with the fields that it changed as they were before and after."""
    rows = []
    for time, action, kind, number, before, after in book.ledger.history():
        before, after = _flat(before or {}), _flat(after)
        keys = (key for key in after | before if key not in _INTERNAL)
        changed = [key for key in keys if before.get(key) != after.get(key)]
        rows.append((time, action, kind, number, _fields(before, changed), _fields(after, changed)))
    frame = pd.DataFrame(rows, columns=["time", "action", "what", "number", "before", "after"])
    return frame.astype({"number": "Int64"})


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record with each result as a field of its own."""
    flat = {key: value for key, value in record.items() if key != "results" and value != {}}
    for output, result in record.get("results", {}).items():
        flat[f"{output} result"] = result["value"]
        flat[f"{output} error"] = result.get("sd")
        flat[f"{output} confirmed"] = result.get("confirmed") or None
    return flat | {"revision": record.get("revision") or None}


def _fields(record: dict[str, Any], keys: list[str]) -> str:
    return "; ".join(f"{key} {record[key]}" for key in keys if record.get(key) not in (None, ""))


@contextmanager
def staged(study: Path, destination: Path) -> Iterator[Path]:
    """A scratch folder, whose files go to `destination` unless one would replace the user's own."""
    register = study / _EXPORTED
    ours = set(register.read_text().split()) if register.is_file() else set()
    with TemporaryDirectory() as scratch:
        yield Path(scratch)
        paths = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
        moves = {path: destination / path.relative_to(scratch) for path in paths}
        ours |= set(map(_digest, paths))
        for target in moves.values():
            if target.exists() and not (target.is_file() and _digest(target) in ours):
                raise FileError(
                    str(target),
                    "`export` did not write this, or it has been edited since. Move it, or choose "
                    "another place with `out=`.",
                )
        with suppress(OSError):  # A study that cannot be written to is still exported.
            write_file(register, "\n".join(sorted(ours)))
        for path, target in moves.items():
            write_file(target, path.read_bytes())


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:24]


def export_all(book: Book, folder: Path) -> None:
    results = runs_frame(book, "done")
    write_table(results, folder / "results.xlsx")
    tables = {
        "results": results,
        "runs": runs_frame(book, "done", "pending", "failed", "withdrawn"),
        "environments": environments_frame(book),
        "scans": scans_frame(book),
        "history": history_frame(book),
    }
    if book.ledger.measurements:
        tables["measurements"] = measurements_frame(book, "done", "pending", "failed", "withdrawn")
    for name, table in tables.items():
        if len(table.columns):
            write_table(table, folder / f"{name}.csv")
    for number, name, content in book.ledger.files():
        safe = re.sub(r"[^\w.\- ]", "_", name)[-120:]
        write_file(folder / "originals" / f"{number:03}-{safe}", content)
