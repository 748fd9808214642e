"""The regime map, its suggestions and the whole `map` command, at usual and large sizes."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed.harness import Contest, Job
from botorch_galvanic.io import write_table
from botorch_galvanic.tribocorrosion import EXAMPLE_BOUNDS, RegimeMap, example_tests, map_file


def _suggestions(count: int, batch: int, seed: int) -> Contest:
    tests = example_tests(count, seed=seed)
    data = tests[list(EXAMPLE_BOUNDS)], tests["Kw (mg)"], tests["Kc (mg)"]
    return Contest(lambda: RegimeMap().fit(*data).suggest(batch))


def _page(count: int, seed: int) -> Contest:
    tests = example_tests(count, seed=seed)

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = write_table(tests, Path(folder, "tests.csv"))
            map_file(path, x="load", y="potential", out=folder)

    return Contest(run)


JOBS = [
    Job("RegimeMap, fit 30 tests and suggest 4", partial(_suggestions, 30, 4)),
    Job("RegimeMap, fit 300 tests and suggest 40", partial(_suggestions, 300, 40)),
    Job("map, 30 tests", partial(_page, 30)),
    Job("map, 300 tests", partial(_page, 300)),
]
