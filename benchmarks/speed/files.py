"""Reading and writing tables and scans. pandas, told the layout, is shown for scale."""

import atexit
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.harness import Contest, Job
from botorch_galvanic.corrosion import PolarizationCurve, synthetic_scans
from botorch_galvanic.io import load_table, read_polarization, read_table, write_table


def scratch() -> Path:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def gamry_file(curve: PolarizationCurve, points: int) -> Path:
    """`curve` on 1 cm², in Gamry's layout."""
    potential = np.linspace(*curve.potential[[0, -1]], points)
    rows = (
        f"\t{n}\t{n / 5}\t{E:.5E}\t{1e-4 * j:.5E}\t0.00000E+000\t{E:.5E}\t9\t...........\n"
        for n, (E, j) in enumerate(zip(potential, curve(potential), strict=True))
    )
    path = scratch() / "scan.DTA"
    path.write_text(
        "EXPLAIN\nAREA\tQUANT\t1.0\tArea\nCURVE\tTABLE\n\tPt\tT\tVf\tIm\tVu\tSig\tIERange\tOver\n"
        "\t#\ts\tV vs. Ref.\tA\tV\tV\t#\tbits\n" + "".join(rows)
    )
    return path


def _scan(points: int, seed: int) -> Contest:
    path = gamry_file(synthetic_scans(25, 1, seed=seed)[1], points)
    return Contest(
        partial(read_polarization, path), partial(pd.read_csv, path, sep="\t", skiprows=4)
    )


def _frame(rows: int, seed: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(seed).random((rows, 6)), columns=list("abcdef"))


def _read(rows: int, suffix: str, seed: int) -> Contest:
    path = write_table(_frame(rows, seed), scratch() / f"table.{suffix}")
    return Contest(
        partial(read_table, path), partial(pd.read_csv if suffix == "csv" else pd.read_excel, path)
    )


def _read_as_saved(seed: int) -> Contest:
    """As a spreadsheet saves it where the comma is decimal, with a title, labels and a mean."""
    frame, path = _frame(5_000, seed).rename("S{}".format), scratch() / "table.csv"
    frame.loc["Mean"] = frame.mean()
    path.write_text("March\n\n" + frame.to_csv(sep=";", decimal=",", index_label="sample"))
    return Contest(
        partial(load_table, path), partial(pd.read_csv, path, sep=";", decimal=",", skiprows=2)
    )


def _read_with_gaps(seed: int) -> Contest:
    frame, path = _frame(50_000, seed).round(5), scratch() / "table.csv"
    frame.mask(frame < 0.001).to_csv(path, na_rep="n/a", index=False)
    return Contest(partial(read_table, path), partial(pd.read_csv, path))


def _read_log(seed: int) -> Contest:
    """A logger's year, with a column of times and some cells n/a."""
    frame, path = _frame(52_560, seed).round(2), scratch() / "log.csv"
    frame.index = pd.date_range("2026-01-01", periods=len(frame), freq="10min", name="time")
    frame.mask(frame < 0.01).to_csv(path, na_rep="n/a")
    return Contest(partial(read_table, path), partial(pd.read_csv, path))


def _read_shape(rows: int, columns: int, is_wordy: bool, seed: int) -> Contest:
    frame = pd.DataFrame(np.random.default_rng(seed).random((rows, columns)).round(5))
    frame = frame.rename(columns="x{} (mm)".format)
    if is_wordy:
        frame = frame.assign(label=frame.index.map("S{}".format), alloy="Gefüge B")
        frame["note"] = frame.index.map("coupon {} was rinsed".format)
    path = write_table(frame, scratch() / "table.csv")
    return Contest(partial(read_table, path), partial(pd.read_csv, path))


def _write(rows: int, suffix: str, seed: int) -> Contest:
    frame, path = _frame(rows, seed), scratch() / f"table.{suffix}"
    peer = frame.to_csv if suffix == "csv" else frame.to_excel
    return Contest(partial(write_table, frame, path), partial(peer, path, index=False))


_TABLES = ((5_000, "csv"), (1_000_000, "csv"), (500, "xlsx"), (5_000, "xlsx"))

JOBS = [
    *(
        Job(f"read_polarization, {points:,} points", partial(_scan, points), "pandas")
        for points in (10_000, 100_000)
    ),
    *(
        Job(
            f"{name}, {rows:,} x 6, {suffix}",
            partial(prepare, rows, suffix),
            "pandas",
            repeats=1 if rows > 10**5 else 3,
        )
        for name, prepare in (("read_table", _read), ("write_table", _write))
        for rows, suffix in _TABLES
    ),
    Job("load_table, 5,000 x 7, decimal commas and a summary", _read_as_saved, "pandas"),
    Job("read_table, 50,000 x 6, some cells n/a", _read_with_gaps, "pandas"),
    Job("read_table, 52,560 x 7, times and some cells n/a", _read_log, "pandas"),
    Job("read_table, 50 x 6", partial(_read_shape, 50, 6, False), "pandas"),
    Job("read_table, 1,000 x 500", partial(_read_shape, 1_000, 500, False), "pandas"),
    Job("read_table, 50,000 x 5, mostly text", partial(_read_shape, 50_000, 2, True), "pandas"),
]
