"""Four measured campaigns as pools. Each output is to be maximized, and replicates are averaged.

The barrels, P3HT and AutoAM are from PV-Lab/Benchmarking, and the arylation is from Shields and
others (b-shields/edbo). The files are not part of this project.
"""

from pathlib import Path

import numpy as np
import pandas as pd

CAMPAIGNS = ["crossed_barrel", "p3ht", "autoam", "direct_arylation"]
START, BATCH, BUDGET = 10, 5, 50


def campaign(folder: Path, name: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The pool, its results, and the random rows that every arm starts from."""
    table = pd.read_csv(folder / f"{name}.csv")
    *inputs, output = table
    table = table.groupby(inputs, as_index=False).mean()
    start = np.random.default_rng(seed).choice(len(table), START, replace=False)
    return table[inputs], table[output].to_numpy(), start


def mean_regret(y: np.ndarray, rows: np.ndarray) -> float:
    """After 20, 30, 40 and 50 of the `rows`, as a share of the range of `y`."""
    return float(np.mean([y.max() - y[rows[:n]].max() for n in (20, 30, 40, 50)]) / np.ptp(y))
