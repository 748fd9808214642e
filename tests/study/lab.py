"""A make-believe lab: SYNTHETIC scans and results from the assumed kinetics, as files."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

from botorch_galvanic.cli import main
from botorch_galvanic.corrosion import (
    LARGE_BOX,
    Cell,
    assumed_current,
    convert_reference,
    synthetic_scans,
)
from botorch_galvanic.study.store.book import open_book
from botorch_galvanic.study.store.records import RunEntry

CURRENT = "current (mA/m)"
INPUTS = ["temperature (°C)", "chloride (mol/L)", "film_thickness (m)", "cathode_length (m)"]


def true_current(table):
    return 1e3 * assumed_current(*(table[column].to_numpy(dtype=float) for column in INPUTS))


def earlier_runs(n, seed=0):
    low, high = np.log(list(LARGE_BOX.values())).T
    points = np.exp(np.random.default_rng(seed).uniform(low, high, (n, 4)))
    table = pd.DataFrame(points, columns=INPUTS)
    return table.assign(**{CURRENT: true_current(table)})


def gamry_file(
    path, metal, temperature, chloride, *, area=0.785, rpm=None, reference="SCE", seed=0
):
    scans = synthetic_scans(temperature, chloride, Cell(rpm), seed=seed)
    curve = convert_reference(scans[metal == "cathode"], "SCE", reference)
    points = zip(curve.potential, curve.current_density * area * 1e-4, strict=True)
    path.write_text(
        f"EXPLAIN\nTAG\tPOTENTIODYNAMIC\nAREA\tQUANT\t{area}\tSample Area (cm^2)\n"
        "CURVE\tTABLE\n\tPt\tVf\tIm\n\t#\tV vs. Ref.\tA\n"
        + "".join(f"\t{n}\t{E:.5E}\t{A:.5E}\n" for n, (E, A) in enumerate(points))
    )
    return path


def edit_settings(folder, *changes):
    text = (folder / "study.toml").read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "study.toml").write_text(text, "utf-8")


def small_rounds(folder):
    """Two environments with four runs each, which are much quicker to plan."""
    file = folder / "study.toml"
    text = re.sub(r"(?m)^environments = \d+", "environments = 2", file.read_text("utf-8"))
    file.write_text(re.sub(r"(?m)^geometries = \d+", "geometries = 4", text), "utf-8")


def ledger_dump(folder):
    """All that the ledger holds but the times of its changes."""
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = ("records", "curves", "files", "facts")
        rows = [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
        return rows, connection.execute("SELECT action, before, after FROM history").fetchall()


class Terminal:
    """Runs the command line in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def _run(self, arguments):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return stop.code, *self.capsys.readouterr()
        raise AssertionError("the command did not exit")

    def __call__(self, *arguments):
        status, out, err = self._run(arguments)
        assert (status, err) == (0, "")
        return out

    def refused(self, command, folder, *arguments):
        """The one message of a command that must fail and leave the study as it was."""
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        status, out, err = self._run([command, folder, *arguments])
        assert (status, out, len(err.splitlines())) == (1, "", 1)
        assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
        return err


def queue(study, environment, geometries):
    """Put runs in an environment as `next` would, but at once and at chosen values."""
    with open_book(study.folder, write=True) as book:
        ledger = book.ledger
        for geometry in geometries:
            point = ledger.environments[environment].point | geometry
            run = RunEntry(
                id=ledger.new_id(RunEntry), round=1, point=point, environment=environment
            )
            ledger.put(run, "proposed")


def add_settings(folder, text):
    with (folder / "study.toml").open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")
