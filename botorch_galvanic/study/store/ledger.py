"""The SQLite file that is a study's record. One `with open_ledger` block is one transaction."""

import hashlib
import json
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from botorch_galvanic.campaign.records import Records, Result
from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.study.store.records import (
    KINDS,
    ROLES,
    EnvironmentEntry,
    MeasurementEntry,
    RunEntry,
    ScanEntry,
)
from botorch_galvanic.study.store.upgrades import upgraded_run

FORMAT = 3
WAIT_SECONDS = 600

# Records are JSON, which keeps every digit of a float. Curves are little-endian float64.
_SCHEMA = """
CREATE TABLE records (kind TEXT, id INTEGER, fields TEXT NOT NULL, PRIMARY KEY (kind, id));
CREATE TABLE curves (scan INTEGER PRIMARY KEY, potential BLOB, current_density BLOB);
CREATE TABLE files (id INTEGER PRIMARY KEY, sha256 TEXT UNIQUE, name TEXT, content BLOB);
CREATE TABLE history (time TEXT, action TEXT, kind TEXT, id INTEGER, before TEXT, after TEXT);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
AnyEntry = EnvironmentEntry | RunEntry | ScanEntry
AnyRecord = TypeVar("AnyRecord", bound=AnyEntry)
logger = logging.getLogger(__name__)


class ReadOnlyError(FileError):
    """The study can be read, but not changed."""


class Ledger:
    """The records by number, and the only way to change them.

    Unless it is opened to `write`, changes last only as long as this object. So a ledger of an
    older format is read in the present one, and is stored in it by the first command that writes.
    """

    def __init__(self, connection: sqlite3.Connection, version: int, *, write: bool) -> None:
        self._sql, self.snapshot = connection.execute, connection.serialize
        self._change = self._sql if write else lambda *_: None
        self.writes, self.is_new = write, version == 0
        if self.is_new:
            for statement in _SCHEMA.split(";"):
                self._sql(statement)
        self._facts = dict(self._sql("SELECT name, value FROM facts").fetchall())
        self._held: dict[type, dict[int, Any]] = {}
        self.environments = self._load(EnvironmentEntry)
        self.scans = self._load(ScanEntry)
        # A scan never changes its place, so the numbers at each place are only ever added to.
        self._placed: dict[tuple[int | None, str], list[int]] = defaultdict(list)
        for scan in self.scans.values():
            self._placed[scan.environment, scan.metal].append(scan.id)
        context = version, self.fact("meaning"), self.scans
        self.runs = self._load(RunEntry, lambda fields: upgraded_run(fields, *context))
        self.measurements = self._load(MeasurementEntry)
        if version != FORMAT:
            self._upgrade(version)

    def _load(self, kind: type[AnyRecord], adapt: Callable = dict) -> dict[int, AnyRecord]:
        rows = self._sql("SELECT id, fields FROM records WHERE kind = ? ORDER BY id", [KINDS[kind]])
        self._held[kind] = {n: _entry(kind, adapt(json.loads(fields))) for n, fields in rows}
        return self._held[kind]

    def _upgrade(self, version: int) -> None:
        for run in self.runs.values():
            self.store(run)
        if version == 1 and (length := self.fact("anode_length")) is not None:
            self.put_fact("couple", {"couple.anode_length": length})
        self._change(f"PRAGMA user_version = {FORMAT}")

    def every(self, kind: type[AnyRecord]) -> list[AnyRecord]:
        return list(self._held[kind].values())

    def new_id(self, kind: type) -> int:
        return next(reversed(self._held[kind]), 0) + 1

    def get(self, kind: type[AnyRecord], number: int) -> AnyRecord:
        if number not in self._held[kind]:
            count = self.new_id(kind) - 1
            known = f"they go from 1 to {count}" if count else "`next` proposes the first"
            raise ValueError(f"there is no {KINDS[kind]} {number} in this study ({known}).")
        return self._held[kind][number]

    def put(self, record: AnyEntry, action: str) -> None:
        """Add or replace `record`, and keep both versions in the history."""
        held = self._held[type(record)]
        before = held.get(record.id)
        if before is None and isinstance(record, ScanEntry):
            self._placed[record.environment, record.metal].append(record.id)
        if record != before:
            held[record.id] = record
            self.store(record)
            kind = KINDS[type(record)]
            self.log(action, kind, record.id, before and _fields(before), _fields(record))

    def store(self, record: AnyEntry) -> None:
        row = (KINDS[type(record)], record.id, json.dumps(_fields(record)))
        self._change("REPLACE INTO records VALUES (?, ?, ?)", row)

    def log(self, action: str, kind: str, number: int | None, before: Any, after: Any) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = (now, action, kind, number, json.dumps(before), json.dumps(after))
        self._change("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", entry)

    def history(self) -> list[tuple[str, str, str, int | None, Any, Any]]:
        """Each change as its time, action, kind, number, and the record before and after."""
        rows = self._sql("SELECT * FROM history ORDER BY rowid")
        return [(*row[:4], json.loads(row[4]), json.loads(row[5])) for row in rows]

    def archive(self, source: Source) -> int:
        """Keep the file's bytes, once, and return their number."""
        digest = hashlib.sha256(source.content).hexdigest()
        entry = (digest, Path(source.name).name, source.content)
        self._sql("INSERT OR IGNORE INTO files (sha256, name, content) VALUES (?, ?, ?)", entry)
        return self._sql("SELECT id FROM files WHERE sha256 = ?", [digest]).fetchone()[0]

    def file(self, number: int) -> bytes:
        return self._sql("SELECT content FROM files WHERE id = ?", [number]).fetchone()[0]

    def files(self) -> Iterator[tuple[int, str, bytes]]:
        return self._sql("SELECT id, name, content FROM files ORDER BY id")

    def put_curve(self, scan: int, curve: PolarizationCurve) -> None:
        blobs = [part.astype("<f8").tobytes() for part in (curve.potential, curve.current_density)]
        self._sql("INSERT INTO curves VALUES (?, ?, ?)", (scan, *blobs))

    def curve(self, scan: int) -> PolarizationCurve:
        blobs = self._sql("SELECT potential, current_density FROM curves WHERE scan = ?", [scan])
        return PolarizationCurve(*(np.frombuffer(blob, "<f8") for blob in blobs.fetchone()))

    def fact(self, name: str, default: Any = None) -> Any:
        return json.loads(self._facts[name]) if name in self._facts else default

    def put_fact(self, name: str, value: Any) -> None:
        if (text := json.dumps(value)) != self._facts.get(name):
            self._facts[name] = text
            self._change("REPLACE INTO facts VALUES (?, ?)", (name, text))

    def runs_with(self, *statuses: str) -> list[RunEntry]:
        return [run for run in self.runs.values() if run.status in statuses]

    def measurements_with(self, *statuses: str) -> list[MeasurementEntry]:
        return [entry for entry in self.measurements.values() if entry.status in statuses]

    def environments_with(self, *statuses: str) -> list[EnvironmentEntry]:
        return [entry for entry in self.environments.values() if entry.status in statuses]

    def own_scans(self, environment: int | None, metal: str) -> list[ScanEntry]:
        scans = (self.scans[number] for number in self._placed.get((environment, metal), ()))
        return [scan for scan in scans if scan.status == "done"]

    def scans_in_use(self, environment: int, metal: str) -> list[ScanEntry]:
        """An environment's own scans of a metal, or else the shared ones that fit it best."""
        if own := self.own_scans(environment, metal):
            return own
        point = self.environments[environment].point.items()
        shared = [scan for scan in self.own_scans(None, metal) if scan.serves.items() <= point]
        closest = max((scan.serves for scan in shared), key=len, default=None)
        return [scan for scan in shared if scan.serves == closest]

    def scan_numbers(self, environment: int | None) -> list[int]:
        """The scans that a result in this environment rests on now."""
        if environment is None:
            return []
        return [scan.id for role in ROLES for scan in self.scans_in_use(environment, role)]

    @property
    def records(self) -> Records:
        """The campaign's view, which leaves out what is withdrawn."""
        live = ("pending", "done", "failed")
        return Records(self.environments_with(*live), self.runs_with(*live))

    @property
    def last_round(self) -> int:
        return Records([*self.environments.values()], [*self.runs.values()]).last_round


@contextmanager
def open_ledger(path: Path, *, write: bool) -> Iterator[Ledger]:
    """Commit when the block ends well, and else leave the file as it was. Writers take turns."""
    try:
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            _begin(connection, write)
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                problem = f"it has format {version}, and this version reads up to {FORMAT}."
                raise FileError(str(path), f"{problem} Upgrade botorch-galvanic.")
            if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise _damaged(path, verdict.splitlines()[-1])
            try:
                ledger = Ledger(connection, version, write=write)
            except (ValueError, TypeError, KeyError):
                raise _damaged(path, "a record cannot be read") from None
            yield ledger
            connection.execute("COMMIT")
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_READONLY"):
            raise ReadOnlyError(str(path), "the study is read-only. Work on a copy.") from None
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _damaged(path, error) from None
        raise FileError(str(path), f"{error}. The study is as it was before.") from None


def _damaged(path: Path, reason: object) -> FileError:
    return FileError(
        str(path),
        f"{reason}, so the ledger is damaged. A copy made while a command was running can be. "
        "Restore it from a copy that `backup` made.",
    )


def _begin(connection: sqlite3.Connection, write: bool) -> None:
    # Short waits in a loop, because Ctrl+C cannot interrupt one of SQLite's own.
    connection.execute("PRAGMA busy_timeout = 1000")
    start, told = time.monotonic(), False
    while True:
        try:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() - start > WAIT_SECONDS:
                raise
            if not told:
                logger.warning("Waiting for another command on this study to finish.")
            told = True
    connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")


def _fields(entry: AnyEntry) -> dict[str, Any]:
    """Plain values, for JSON."""
    if isinstance(entry, RunEntry):
        return vars(entry) | {"results": {name: vars(r) for name, r in entry.results.items()}}
    return vars(entry)


def _entry(kind: type, fields: dict[str, Any]) -> Any:
    if issubclass(kind, RunEntry):
        fields["results"] = {name: Result(**r) for name, r in fields["results"].items()}
    return kind(**fields)
