"""The error of the yearly loss at a site after two rounds, in SYNTHETIC labs.

The study that the site steers is set beside one with the usual bounds, and one that has the site's
bounds but no [service]. It then gets four measurements of real couples, with 5% of noise. In the
last arm the lab scans its cathodes on a rotating disk, as a steered study's bench sheet asks. The
error is the mean over three cathode lengths.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.lab_study import play_rounds
from benchmarks.labs import Lab
from botorch_galvanic.corrosion import corrosion_rate
from botorch_galvanic.corrosion.electrolyte.wetness import wetness
from botorch_galvanic.io.weather import read_weather
from botorch_galvanic.study import Study

ARMS = ("usual bounds", "the site's bounds", "steered", "steered, on a disk")
CATHODES, ANODE = (0.015, 0.07, 0.3), 0.01  # m
SALT = {"salt load": 1.0}
HOURS_PER_YEAR = 8766
MEASUREMENTS, NOISE = 4, 0.05


def started(arm: str, weather: Path, folder: Path, seed: int) -> Study:
    site = {} if arm == "usual bounds" else {"weather": weather, "values": SALT}
    study = Study.create(folder, **site)
    file = folder / "study.toml"
    text = file.read_text("utf-8").replace("seed = 0", f"seed = {seed}")
    file.write_text(
        text if "steered" in arm else re.sub(r"\n\[service\](\n\w.*)+", "", text), "utf-8"
    )
    return study


def studies(lab: Lab, weather: Path, folder: Path, arms: list[str]) -> Iterator[tuple[str, Study]]:
    for number, arm in enumerate(arms):
        study = started(arm, weather, folder / str(number), lab.seed)
        play_rounds(lab, study, 2, rpm=1600 if "disk" in arm else None)
        yield arm, study
        if arm == "steered":
            sheet = study.next(measure=MEASUREMENTS).measurements
            noise = np.random.default_rng(lab.seed).normal(1, NOISE, len(sheet))
            real = lab.truth(*sheet.iloc[:, 1:5].to_numpy().T).current
            study.record(sheet.assign(**{"current (mA/m)": 1e3 * real * noise}), measured=True)
            yield "steered and measured", study


def one_lab(lab: Lab, weather: Path, folder: Path, arms: list[str]) -> Iterator[dict]:
    hours = wetness(read_weather(weather), SALT["salt load"]).conditions()
    *conditions, weights = hours.to_numpy().T
    rates = {x: corrosion_rate(lab.truth(*conditions, x).current / ANODE) for x in CATHODES}
    for arm, study in studies(lab, weather, folder, arms):
        for length in CATHODES:
            truth = rates[length] @ weights / HOURS_PER_YEAR
            found = study.exposure(weather, SALT | {"cathode_length": length})
            yield {
                "arm": arm,
                "error": abs(found.loss_mm / truth - 1),
                "beyond the data": found.share_beyond_data,
                "coverage": float(found.low <= truth <= found.high),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weather", type=Path, help="such as NREL's TMY3 file of Sand Point, Alaska")
    parser.add_argument("--seeds", type=int, default=8, help="how many")
    parser.add_argument("--first-seed", type=int, default=2600)
    parser.add_argument("--arms", nargs="+", default=ARMS, choices=ARMS)
    parser.add_argument("--scatter", type=float, default=1.0, help="0 makes all specimens alike")
    options, rows = parser.parse_args(), []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            found = list(
                one_lab(
                    Lab(seed, scatter=options.scatter), options.weather, Path(folder), options.arms
                )
            )
        means = pd.DataFrame(found).groupby("arm", sort=False).mean()
        print(seed, np.round(means.to_numpy(), 3).tolist(), file=sys.stderr)
        rows += found
    print(f"Means over {options.seeds} labs.\n")
    print(pd.DataFrame(rows).groupby("arm", sort=False).mean().to_markdown(floatfmt=".3f"))


if __name__ == "__main__":
    main()
