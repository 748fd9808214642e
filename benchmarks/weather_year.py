"""For tests and timings: a study for outdoors, and its loss from solving each wet hour directly.

The scans are exact and SYNTHETIC, from the assumed kinetics. The direct sum shares no code with
`exposure` but the solver and the rules for the film and for the depth.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from botorch_galvanic.corrosion import assumed_couple, salt_named, synthetic_scans, trench_depth
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study

OUTDOORS = {"temperature": (0, 25), "chloride": (0.5, 5.4), "film_thickness": (3e-6, 3e-4)}
SALT_LOAD, CATHODE_LENGTH = 1.0, 0.05


def scan_file(
    path: Path, role: str, temperature: float, chloride: float, noise: float = 0, seed: int = 0
) -> Path:
    scan = synthetic_scans(temperature, chloride, noise=noise, seed=seed)[role == "cathode"]
    columns = {"E (V vs SCE)": scan.potential, "i (A/m2)": scan.current_density}
    return write_table(pd.DataFrame(columns), path)


def scanned_study(folder: Path, rounds: int, seed: int, bounds: dict | None = OUTDOORS) -> Study:
    """A study after that many rounds, each of four scans and forty runs."""
    study = Study.create(folder)
    settings = tomlkit.parse((folder / "study.toml").read_text("utf-8"))
    settings["rounds"]["seed"] = seed
    for name, ends in (bounds or {}).items():
        settings["inputs"][name]["bounds"] = list(ends)
    (folder / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")
    anode = scan_file(folder / "anode.csv", "anode", 25, 0.6)
    measured_in = {"temperature": 25, "chloride": 0.6}
    study.record_scans(anode, environment="all", metal="anode", values=measured_in)
    for _ in range(rounds):
        for number, *brine in study.next().environments.iloc[:, :3].itertuples(index=False):
            scan = scan_file(folder / f"cathode-{number}.csv", "cathode", *brine)
            study.record_scans(scan, environment=number, metal="cathode")
        study.next()
        study.simulate()
    return study


def direct_losses(hourly: pd.DataFrame, cathode_length: float = CATHODE_LENGTH) -> np.ndarray:
    """The mean loss and the trench's depth in mm, with one solve for each hour."""
    chloride, film, share = salt_named("sea salt").film(hourly["humidity"], SALT_LOAD)
    couple = assumed_couple(hourly["temperature"].clip(lower=0), chloride, film, cathode_length)
    mean, flat = (share @ rate / 8766 for rate in (couple.mean_rate(), couple.junction_rate()))
    return np.array([mean, 1e3 * trench_depth(flat / 1e3, mean / 1e3, np.median(film), 0.01)])
