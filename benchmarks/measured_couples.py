"""What measurements of real couples do for a study, in SYNTHETIC labs.

Each study has had one round of scans. In an "offset" lab the cell is still, and the real couple
differs from the truth beneath its scans by a factor of up to 2, and by a slope in the film or the
temperature. In a "bubbled" lab the real couple is that truth, but the cell is bubbled and does not
say so. A measurement has 5% of noise, which it does not state.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.lab_study import play_rounds, scores
from benchmarks.labs import Lab
from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.demo.campaign import in_box
from botorch_galvanic.study import Study

COUNTS, NOISE, RANDOM_DRAWS = (1, 3, 6), 0.05, 2
RealCouple = Callable[[pd.DataFrame], np.ndarray]


def lab_of(kind: str, seed: int) -> tuple[Lab, RealCouple]:
    lab, random = Lab(seed), np.random.default_rng([seed, 25])
    lab.layer = random.uniform(0.15e-3, 0.4e-3) if kind == "bubbled" else lab.still_layer
    # From one end of its input to the other, the slope changes the current by a factor of up to 2.
    offset, slope = np.log(2) * random.uniform(-1, 1, 2) * (kind == "offset")
    name, scale = [("film_thickness", np.log), ("temperature", np.asarray)][seed // 4 % 2]
    low, high = scale(LARGE_BOX[name])

    def real(rows: pd.DataFrame) -> np.ndarray:
        place = (scale(rows[name].to_numpy()) - low) / (high - low) - 0.5
        current = 1e3 * lab.truth(*rows[list(LARGE_BOX)].to_numpy().T).current
        return current * np.exp(offset + slope * place)

    return lab, real


def one_lab(kind: str, seed: int, folder: Path) -> Iterator[dict]:
    (lab, real), random = lab_of(kind, seed), np.random.default_rng([seed, 7])
    test = in_box(random.random((300, len(LARGE_BOX))), LARGE_BOX)
    truth, scanned = real(test), folder / f"{kind}-{seed}"
    if not scanned.exists():
        play_rounds(lab, Study.create(scanned), 1)
    yield {"arm": "chosen", "measurements": 0} | scores(Study(scanned).predict(test), truth)

    for arm in ["chosen", *["random"] * RANDOM_DRAWS * (kind == "offset")]:
        with tempfile.TemporaryDirectory() as scratch:
            study = Study(shutil.copytree(scanned, Path(scratch, "study")))
            if arm == "chosen":
                rows = study.next(measure=max(COUNTS)).measurements.iloc[:, 1:5]
                rows = rows.set_axis(list(LARGE_BOX), axis=1)
            else:
                rows = in_box(random.random((max(COUNTS), len(LARGE_BOX))), LARGE_BOX)
            rows["current (mA/m)"] = real(rows) * (1 + NOISE * random.standard_normal(len(rows)))
            for count in COUNTS if arm == "chosen" and kind == "offset" else COUNTS[-1:]:
                study.record(rows[:count], measured=True)
                yield {"arm": arm, "measurements": count} | scores(study.predict(test), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12, help="how many labs of each kind")
    parser.add_argument("--first-seed", type=int, default=2500)
    parser.add_argument("--kinds", nargs="+", default=["offset", "bubbled"])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the scanned studies")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in options.kinds:
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                found = list(one_lab(kind, seed, options.keep or Path(scratch)))
                rows += [row | {"lab": kind} for row in found]
                figures = pd.DataFrame(found)[["error", "coverage"]].round(2).to_numpy().T.tolist()
                print(kind, seed, *figures, file=sys.stderr)
    table = pd.DataFrame(rows).pivot_table(["error", "coverage"], ["lab", "arm"], "measurements")
    print(f"Mean relative error, and coverage of 95% intervals, over {options.seeds} labs each.\n")
    for figure in ("error", "coverage"):
        print(table[figure].reset_index().to_markdown(floatfmt=".3f", index=False), end="\n\n")


if __name__ == "__main__":
    main()
