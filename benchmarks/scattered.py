"""The error for the scans spent, when each environment's specimen has an error of its own.

All data are synthetic. Four truths have other kinetics than the trend, which is the built-in
couple. Each environment has ten runs. The error is the mean relative one against the truth without
scatter, and coverage is that of 95% intervals with `noise=False`. The labs and the trend are
cached in .benchmark_cache.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Memory
from rich.progress import track

from benchmarks.couple import on_logs, runs, tuned_gp
from benchmarks.specimens import GEOMETRIES, TRUTHS, design, measured
from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, assumed_current
from botorch_galvanic.learning import Surrogate

SIZES = (4, 8, 16)
FIRST_SEED = 1000  # No default was set on these seeds.
OPTIONS = {"bounds": LARGE_BOX, "log_inputs": list(LOG_INPUTS)}
TEST = runs(400, 5, LARGE_BOX)[0]
cached = Memory(".benchmark_cache", verbose=0).cache


@cached
def built_in(X: pd.DataFrame) -> np.ndarray:
    return 1e3 * assumed_current(**X)


def reversed_(X: pd.DataFrame) -> np.ndarray:
    """Right in the geometry, but it falls with temperature and rises with chloride."""
    return built_in(X) * np.exp(-X["temperature"] / 12) * X["chloride"] ** 0.8


def wavy(X: pd.DataFrame) -> np.ndarray:
    """Right in the geometry, but with swings in temperature that look like scatter."""
    return built_in(X) * np.exp(np.sin(X["temperature"] / 3) / 2)


def useless(X: pd.DataFrame) -> np.ndarray:
    return 2 + np.sin(0.7 * X["temperature"] + 3 * np.log(X["film_thickness"]))


TRENDS = {
    1.0: {
        "No trend": None,
        "Trend": built_in,
        "Reversed trend": reversed_,
        "Wavy trend": wavy,
        "Useless trend": useless,
    },
    0.0: {"No trend": None, "Trend": built_in},
}


@cached
def truth_at_test(truth: str) -> np.ndarray:
    return measured(TRUTHS[truth], TEST, 0, scatter=0)


@cached
def lab(truth: str, size: int, seed: int, scatter: float) -> tuple[pd.DataFrame, ...]:
    """The runs, their currents and their groups."""
    seed = len(TRUTHS) * seed + list(TRUTHS).index(truth)
    X = design(size, seed)
    return X, measured(TRUTHS[truth], X, seed, scatter), np.arange(len(X)) // GEOMETRIES


@cached
def stock_table(*case: Any) -> pd.DataFrame:
    """The peer is given the right log scales."""
    X, y, _ = lab(*case)
    model = tuned_gp(on_logs(X), torch.tensor(y).log()[:, None], on_logs(pd.DataFrame(LARGE_BOX)))
    with torch.no_grad():
        normal = model.posterior(on_logs(TEST)).distribution
    ends = {"predicted": 0.0, "low": -1.96, "high": 1.96}
    return pd.DataFrame({name: (normal.mean + z * normal.stddev).exp() for name, z in ends.items()})


def scores(table: pd.DataFrame, truth: str) -> tuple[float, float]:
    y = truth_at_test(truth)
    return (table["predicted"] / y - 1).abs().mean(), ((table.low <= y) & (y <= table.high)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds, rows = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds), []
    for scatter, size in track(list(product(TRENDS, SIZES))):
        cases = list(product(TRUTHS, seeds))
        for truth, seed in cases:
            X, y, groups = lab(truth, size, seed, scatter)
            stock = stock_table(truth, size, seed, scatter)
            rows.append((scatter, "Tuned stock GP", size, *scores(stock, truth), 0))
            for arm, trend in TRENDS[scatter].items():
                fit = Surrogate(**OPTIONS, trend=trend).fit(X, y, groups=groups)
                table = fit.predict_table(TEST, noise=False)
                rows.append((scatter, arm, size, *scores(table, truth), len(fit.suspects_)))
    table = pd.DataFrame(rows, columns=["scatter", "arm", "size", "error", "coverage", "suspects"])
    means = table.groupby(["scatter", "arm", "size"], sort=False).mean()
    cells = means["error"].map("{:.1%}".format) + means["coverage"].map(", {:.2f}".format)
    print(f"Error and coverage by environments; means of {len(cases)} labs.\n")
    print(cells.unstack(sort=False).reset_index().to_markdown(index=False))
    print(f"\n{(table['suspects'] > 0).sum()} fits to these clean data named a suspect.")


if __name__ == "__main__":
    main()
