"""Measured tables as pools.

The barrels, P3HT and AutoAM are from PV-Lab/Benchmarking, and the arylation is from Shields and
others (b-shields/edbo). The files are not part of this project.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.emulation.problems import designs
from benchmarks.goals.stock import baybe_rows, compared, qlognei_rows, timed
from botorch_galvanic.learning import learn_pool

CAMPAIGNS = ["crossed_barrel", "p3ht", "autoam", "direct_arylation"]
START, BATCH, BUDGET = 10, 5, 50


def campaign(folder: Path, name: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The pool, its results with replicates averaged, and the rows that every arm starts from."""
    table = pd.read_csv(folder / f"{name}.csv")
    *inputs, output = table
    table = table.groupby(inputs, as_index=False).mean()
    start = np.random.default_rng(seed).choice(len(table), START, replace=False)
    return table[inputs], table[output].to_numpy(), start


def mean_regret(y: np.ndarray, runs: pd.DataFrame) -> float:
    """After 20, 30, 40 and 50 of the `runs`, as a share of the range of `y`."""
    found = y[runs["row"]]
    return float(np.mean([y.max() - found[:n].max() for n in (20, 30, 40, 50)]) / np.ptp(y))


def campaigns(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    pool, y, start = campaign(options.tables, name, seed)

    def ours() -> pd.DataFrame:
        search = {"batch_size": BATCH, "start": start, "goal": "optimum", "maximize": True}
        rows = learn_pool(pool, y.__getitem__, BUDGET, seed=seed, **search).indices
        return pd.DataFrame({"row": rows})

    arms = {"ours": timed(ours, seed)}
    peers = {"qLogNEI": qlognei_rows} | ({"BayBE": baybe_rows} if options.baybe else {})
    for peer, rows in peers.items():
        arms[peer] = timed(
            lambda rows=rows: pd.DataFrame({"row": rows(pool, y, start, BUDGET, BATCH)}),
            seed,
            options.cache and options.cache / f"{name} {peer} {seed}.csv",
        )
    return compared(partial(mean_regret, y), arms)


def coverage(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    pool, y = designs(options.tables / name, seed)
    goals = {"accuracy": {}, "threshold": {"threshold": np.quantile(y, 0.8)}}
    shares = {}
    for goal, own in (goals | {"optimum": {"maximize": True}}).items():
        result = learn_pool(
            pool, y.__getitem__, BUDGET, seed=seed, batch_size=BATCH, goal=goal, **own
        )
        low, high = result.surrogate.predict_interval(pool)
        shares[goal] = np.delete((low <= y) & (y <= high), result.indices).mean()
    return shares
