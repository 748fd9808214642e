"""What each goal gains, on public functions with one costly input and on measured tables.

threshold: the share misclassified after 24 + 4 x 12 runs. A fifth of the domain is below the level.
optimum: the regret of the best run after 12 + 5 x 4 runs, with one setting a round.
front: the share of the hypervolume that is missed after 10 + 4 x 5 runs, with no costly input.
where: the mean absolute error in a corner of the domain after 12 + 3 x 12 runs, over the SD there.
outputs: the larger of two outputs' errors over their SDs, after 12 + 3 x 12 runs.
campaigns: the regret in a pool over 10 + 8 x 5 runs. It needs `--tables`.
coverage: the unlabelled rows inside their 95% intervals, after 50 runs for each goal. Likewise.

Within a seed all arms start from the same runs. Figures are geometric means over the seeds, and a
ratio is the first arm's over another's, with its 95% interval and the seeds won and lost. In a pool
the regret is often nil, so there the means are arithmetic. Seconds are CPU time.
"""

import argparse
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.emulation.problems import TABLES
from benchmarks.goals import campaigns, functions
from benchmarks.goals.problems import FRONTS, OPTIMA, PAIRS, THRESHOLDS
from botorch_galvanic.ax.quiet import quiet_ax


def geometric_mean(x: np.ndarray, axis: int = 0) -> np.ndarray:
    return stats.gmean(x.clip(1e-6), axis)


def ratios(cases: pd.DataFrame, mean: Callable = geometric_mean) -> pd.Series:
    """`cases` has a row a case and a column an arm, with ours first, and then any seconds."""

    def ratio(ours: np.ndarray, other: np.ndarray, axis: int = 0) -> np.ndarray:
        return mean(ours, axis) / np.maximum(mean(other, axis), 1e-6)

    shown = dict(zip(cases, mean(cases.to_numpy(), 0), strict=True))
    first, *others = (arm for arm in cases if not arm.endswith(", s"))
    for arm in others:
        ours, other = pair = cases[first].to_numpy(), cases[arm].to_numpy()
        interval = stats.bootstrap(pair, ratio, paired=True, method="percentile", rng=0)
        low, high = interval.confidence_interval
        wins = f"{(ours < other).sum()}:{(ours > other).sum()}"
        shown[f"over {arm}"] = f"{ratio(*pair):.2f} ({low:.2f} to {high:.2f}), {wins}"
    return pd.Series(shown)


def mean_and_least(cases: pd.DataFrame) -> pd.Series:
    return pd.concat([cases.mean(), cases.min().add_suffix(", least")])


Measure = Callable[[str, int, argparse.Namespace], dict[str, float]]
Task = tuple[Measure, Collection[str], Callable[[pd.DataFrame], pd.Series]]
ON_FUNCTIONS: dict[str, Task] = {
    "threshold": (functions.threshold, THRESHOLDS, ratios),
    "optimum": (functions.optimum, OPTIMA, ratios),
    "front": (functions.front, FRONTS, ratios),
    "where": (functions.where, THRESHOLDS, ratios),
    "outputs": (functions.outputs, PAIRS, ratios),
}
TASKS: dict[str, Task] = ON_FUNCTIONS | {
    "campaigns": (campaigns.campaigns, campaigns.CAMPAIGNS, partial(ratios, mean=np.mean)),
    "coverage": (campaigns.coverage, TABLES, mean_and_least),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=10, help="how many; at least 2")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' runs")
    parser.add_argument("--tables", type=Path, help="the folder of the measured tables")
    parser.add_argument("--baybe", action="store_true", help="run BayBE too; install it first")
    options = parser.parse_args()
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    for task in options.tasks or (TASKS if options.tables else ON_FUNCTIONS):
        measure, problems, summary = TASKS[task]
        rows = {}
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            for name in problems:
                with quiet_ax():
                    rows[name, seed] = measure(name, seed, options)
                figures = "; ".join(f"{arm} {x:.3g}" for arm, x in rows[name, seed].items())
                print(f"{name}, seed {seed}: {figures}", flush=True)
        cases = pd.DataFrame(rows).T
        parts = {name: cases.loc[name] for name in problems} | {"All": cases}
        table = pd.DataFrame({name: summary(part) for name, part in parts.items()}).T
        print(f"\n{task}\n\n{table.to_markdown(floatfmt='.3g')}\n", flush=True)


if __name__ == "__main__":
    main()
