"""A study that a SYNTHETIC lab works through, from scan files."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.labs import Lab
from botorch_galvanic.study import Study


def play_rounds(lab: Lab, study: Study, rounds: int, rpm: float | None = None) -> Study:
    """Each environment gets one scan of each metal, and the built-in solver does its runs."""
    for _ in range(rounds):
        bench = study.next(anyway=True).environments
        for number, temperature, chloride in bench.iloc[:, :3].itertuples(index=False):
            scans = lab.scans(temperature, chloride, seed=number, rpm=rpm)
            for metal, (scan,) in zip(("anode", "cathode"), scans, strict=True):
                path = Path(study.folder, f"{metal}-{number}.csv")
                curve = {"E (V)": scan.potential, "i (A/m2)": scan.current_density}
                pd.DataFrame(curve).to_csv(path, index=False)
                disk = rpm if metal == "cathode" else None
                study.record_scans(path, environment=number, metal=metal, rpm=disk, accept=True)
        study.next()
        study.simulate()
    return study


def scores(predictions: pd.DataFrame, truth: np.ndarray) -> dict[str, float]:
    """The mean relative error of a study's predicted currents, and their intervals' coverage."""
    predicted, low, high = (
        predictions.filter(regex=rf"{word}.*\(mA/m\)").iloc[:, 0]
        for word in ("predicted", "low", "high")
    )
    return {
        "error": float(np.mean(np.abs(predicted / truth - 1))),
        "coverage": float(np.mean((low <= truth) & (truth <= high))),
    }
