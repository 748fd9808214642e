"""The commands of a study, on synthetic results from the assumed kinetics.

The quick ones are timed as whole processes. The others are timed in this process, so that their
memory shows.
"""

import io
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.speed.files import gamry_file, scratch
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.scanned import scanned_study, weather_file
from botorch_galvanic.cli import main as command_line
from botorch_galvanic.corrosion import LARGE_BOX, assumed_current, synthetic_scans
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study

PEER = "import ax.api.client"
GOALS = {
    "a threshold": '[goal]\nkind = "threshold"\nthreshold = 20',
    "an optimum": '[goal]\nkind = "optimum"\ndirection = "maximize"',
}


def run(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as complaint:
        try:
            command_line([str(argument) for argument in arguments])
        except SystemExit as end:
            if end.code:
                raise RuntimeError(complaint.getvalue()) from None


def _conditions(n: int, seed: int, shared: int = 1) -> pd.DataFrame:
    """Random points, `shared` of them in each environment."""
    low, high = np.log(list(LARGE_BOX.values())).T
    points = np.exp(np.random.default_rng(seed).uniform(low, high, (n, 4)))
    points[:, :2] = points[np.arange(n) // shared, :2]
    return pd.DataFrame(points, columns=list(LARGE_BOX))


def _results(n: int, seed: int) -> pd.DataFrame:
    points = _conditions(n, seed, shared=10)
    return points.assign(current=1e3 * assumed_current(**points))


def _study(runs: int, seed: int) -> Study:
    return Study.create(scratch(), _results(runs, seed))


def _python(*arguments: object) -> Callable[[], object]:
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def against_import(*arguments: object) -> Contest:
    return Contest(_python("-m", "botorch_galvanic.cli", *arguments), _python("-c", PEER))


def _status(runs: int, seed: int) -> Contest:
    return against_import("status", _study(runs, seed).folder)


def _record(runs: int, seed: int) -> Contest:
    sheet = write_table(_results(40, seed + 100), scratch() / "sheet.xlsx")
    return against_import("record", _study(runs, seed).folder, sheet)


def _record_scan(points: int, seed: int) -> Contest:
    scan = gamry_file(synthetic_scans(25, 1, seed=seed)[1], points)
    where = ("--environment", "new", "--set", "temperature=25", "--set", "chloride=1")
    return against_import("record", _study(500, seed).folder, scan, "--metal", "cathode", *where)


def _command(*arguments: object) -> Contest:
    """The command line in this process, after the imports."""
    import botorch_galvanic.study.plan.learner  # noqa: F401

    return Contest(partial(run, *arguments))


def _next(make: Callable[[int, int], Study], runs: int, seed: int) -> Contest:
    return _command("next", make(runs, seed).folder, "--anyway")


def _next_process(make: Callable[[int, int], Study], runs: int, seed: int) -> Contest:
    return against_import("next", make(runs, seed).folder, "--anyway")


def _report(make: Callable[[int, int], Study], runs: int, seed: int) -> Contest:
    return _command("report", make(runs, seed).folder)


def _scanned(runs: int, seed: int, **options: Any) -> Study:
    return scanned_study(runs // 10, seed, **options)


def _edited(old: str, new: str, runs: int, seed: int) -> Study:
    file = (study := _scanned(runs, seed)).folder / "study.toml"
    file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
    return study


def _with_slips(runs: int, seed: int) -> Study:
    results = _results(runs, seed)
    results.loc[::50, "current"] *= 10
    return Study.create(scratch(), results)


def _simulate_disks(runs: int, seed: int) -> Contest:
    return _command("simulate", _scanned(runs, seed, solved=False, shape="cathode-disk").folder)


def _predict(make: Callable[[int, int], Study], rows: int, seed: int) -> Contest:
    file = write_table(_conditions(rows, seed + 100), scratch() / "in.csv")
    return _command("predict", make(500, seed).folder, file)


def _measured(runs: int, seed: int) -> Contest:
    """One real couple for every 20 runs."""
    sheet = write_table(_results(runs // 20, seed + 100), scratch() / "measured.csv")
    return _command("record", _scanned(runs, seed).folder, sheet, "--measured", "--accept")


def _measure(runs: int, seed: int) -> Contest:
    return _command("next", _scanned(runs, seed).folder, "--measure", runs // 30)


def _at_site(runs: int, seed: int) -> Study:
    """It has a year of hourly weather for every 120 runs."""
    return _scanned(runs, seed, weather=weather_file(runs // 120, seed))


def _answer(command: str, options: list[object], runs: int, seed: int) -> Contest:
    return _command(command, _at_site(runs, seed).folder, *options, "--years", 10)


WITH_SCANS = {
    "scans and a site": _at_site,
    "scans": _scanned,
    "scans, planning the runs": partial(_scanned, fresh=4),
    "scans of three metals": partial(_scanned, cathodes=("steel", "brass", "titanium")),
    "scans and two outputs": partial(_edited, "steer = false", "steer = true"),
    **{f"scans and {name}": partial(_edited, "# [goal]", goal) for name, goal in GOALS.items()},
}
JOBS = [
    Job("--help", lambda _: against_import("--help"), PEER),
    *(Job(f"status, {n:,} runs", partial(_status, n), PEER) for n in (500, 5_000)),
    *(Job(f"record 40 rows of xlsx on {n:,}", partial(_record, n), PEER) for n in (500, 5_000)),
    *(
        Job(f"record a scan of {n:,} points", partial(_record_scan, n), PEER)
        for n in (2_000, 100_000)
    ),
    *(
        Job(
            f"next as a whole process, 500 runs{kind}",
            partial(_next_process, make, 500),
            PEER,
        )
        for kind, make in (("", _study), (" with scans", _scanned))
    ),
    *(
        Job(name.format(size), partial(prepare, size), repeats=1)
        for name, prepare, sizes in (
            ("next, {:,} runs", partial(_next, _study), (500, 5_000)),
            ("next, {:,} runs, 2% slips", partial(_next, _with_slips), (120, 1_200)),
            *(
                (f"next, {{:,}} runs with {name}", partial(_next, make), (120, 1_200))
                for name, make in WITH_SCANS.items()
            ),
            ("record --measured, {:,} runs", _measured, (120, 1_200)),
            ("next --measure, {:,} runs", _measure, (120, 1_200)),
            *(
                (f"{name} at a site, {{:,}} runs", partial(_answer, name, options), (120, 1_200))
                for name, options in (
                    ("exposure", ["--set", "cathode_length=50 mm"]),
                    ("size", ["cathode_length", "--limit", "3 mm"]),
                )
            ),
            ("report at a site, {:,} runs", partial(_report, _at_site), (120, 1_200)),
            ("simulate {:,} runs of disks", _simulate_disks, (40, 400)),
            ("report, {:,} runs", partial(_report, _study), (500, 5_000)),
            ("report, {:,} runs with scans", partial(_report, _scanned), (120, 1_200)),
            ("predict {:,} rows from 500 runs", partial(_predict, _study), (10_000, 1_000_000)),
            ("predict {:,} rows with scans", partial(_predict, _scanned), (100_000,)),
        )
        for size in sizes
    ),
]
