"""How close, how honest and how narrow `simulate_scans` is in SYNTHETIC labs.

python -m benchmarks.scan_intervals [--labs 100] [--first-seed 10000] [--development]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.labs import DEVELOPMENT, HELD_OUT, Lab
from botorch_galvanic.corrosion import LARGE_BOX, Cell, simulate_scans

GEOMETRIES = 4


def trial(
    lab: Lab, replicates: int, films: tuple[float, float] = LARGE_BOX["film_thickness"]
) -> pd.DataFrame:
    """One row for each of a few random geometries, in one random environment."""
    random = np.random.default_rng([lab.seed, 2])
    low, high = np.log(list((LARGE_BOX | {"film_thickness": films}).values())).T
    points = np.exp(random.uniform(low, high, (GEOMETRIES, 4)))
    conditions = (*points[0, :2], *points[:, 2:].T)
    try:
        found = simulate_scans(*lab.scans(*points[0, :2], replicates), Cell(), *conditions)
    except ValueError:
        return pd.DataFrame({"refused": [True] * GEOMETRIES})
    truth = lab.truth(*conditions)
    table = pd.DataFrame({"refused": False, "seed": lab.seed, "film": points[:, 2]})
    for name, true, best, (low, high) in (
        ("current", truth.current, found.current, found.current_interval()),
        ("junction", truth.junction_rate(), found.junction_rate(), found.junction_rate_interval()),
        ("potential", truth.potential, found.potential, found.potential_interval()),
    ):
        with np.errstate(divide="ignore", invalid="ignore"):
            table[f"{name} error"] = best / true - 1
            table[f"{name} width"] = np.where(
                low * high > 0, np.maximum(high / low, low / high), np.inf
            )
        table[f"{name} covered"] = 1.0 * ((low <= true) & (true <= high))
    return table


def summary(trials: pd.DataFrame) -> dict[str, str]:
    row = {"refused": f"{trials['refused'].mean():.1%}"}
    for name in ("current", "junction"):
        row[f"{name}: covered"] = f"{trials[f'{name} covered'].mean():.1%}"
        row[f"{name}: error"] = f"{trials[f'{name} error'].abs().median():.1%}"
        row[f"{name}: width"] = f"{trials[f'{name} width'].median():.2f}"
    return row | {"potential: covered": f"{trials['potential covered'].mean():.1%}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, default=100, help="labs a row")
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--development", action="store_true", help="use the other kinetics")
    options = parser.parse_args()
    families = DEVELOPMENT if options.development else HELD_OUT
    groups = {}
    for row, (cathode, replicates) in enumerate(product(("passive", "active"), (1, 2))):
        seeds = options.first_seed + row * options.labs + np.arange(options.labs)
        labs = (Lab(int(seed), cathode, families[seed % 2]) for seed in seeds)
        groups[f"{cathode}, {replicates} of each"] = pd.concat(
            trial(lab, replicates) for lab in labs
        )
    groups["all"] = pd.concat(groups.values())
    print(pd.DataFrame({name: summary(trials) for name, trials in groups.items()}).to_string())


if __name__ == "__main__":
    main()
