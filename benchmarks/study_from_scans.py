"""The error for the scans spent, through a study, from SYNTHETIC scan files.

Each seed is a lab of its own, with kinetics outside the fitted family, an unknown cell, an ohmic
drop and scatter between specimens. Each environment gets one scan of each metal and ten runs.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.lab_study import play_rounds, scores
from benchmarks.labs import Lab
from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.demo.campaign import in_box
from botorch_galvanic.study import Study

ROUNDS_BY_SIZE = {4: 1, 8: 1, 16: 2}  # further rounds, of four environments each


def one_lab(seed: int, folder: Path) -> Iterator[dict]:
    lab, study = Lab(seed), Study.create(folder)
    test = in_box(np.random.default_rng([seed, 7]).random((300, len(LARGE_BOX))), LARGE_BOX)
    truth = 1e3 * lab.truth(*test.to_numpy().T).current
    for size, rounds in ROUNDS_BY_SIZE.items():
        yield {"environments": size} | scores(play_rounds(lab, study, rounds).predict(test), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12, help="how many")
    parser.add_argument("--first-seed", type=int, default=7000)
    options, rows = parser.parse_args(), []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            found = list(one_lab(seed, Path(folder)))
        print(seed, pd.DataFrame(found).round(3).to_numpy().tolist(), file=sys.stderr)
        rows += found
    print(f"Mean relative error, and coverage of 95% intervals, over {options.seeds} labs.\n")
    print(pd.DataFrame(rows).groupby("environments").mean().to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
