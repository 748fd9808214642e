"""Our RMSE over that of the best peer, as geometric means, and the coverage of 95% intervals.

    python -m benchmarks.emulation [--tables FOLDER]

Without a folder it runs the functions. The best peer is taken for each problem and size, by its
mean over the seeds. The peers' errors are cached in .benchmark_cache.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.emulation import peers, problems
from botorch_galvanic.learning import Surrogate


def problem_of(name: str, size: int, kind: str, seed: int, folder: Path | None) -> problems.Problem:
    if folder:
        return problems.table(folder / name, size, seed)
    return problems.function(name, size, 0.05 * (kind == "noisy"), seed)


def measured(case: tuple, folder: Path | None) -> dict[str, float]:
    problem, start = problem_of(*case, folder), time.process_time()
    surrogate = Surrogate().fit(problem.X, problem.y)
    seconds, table = time.process_time() - start, surrogate.predict_table(problem.test)
    errors = peers.errors(case, problem) | {"ours": problem.error(table["predicted"].to_numpy())}
    return {name: np.log(error) for name, error in errors.items()} | {
        "coverage": ((table.low <= problem.observed) & (problem.observed <= table.high)).mean(),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    folder = parser.parse_args().tables
    cases = list(
        product(problems.TABLES, problems.ROWS, ["real"], range(4))
        if folder
        else product(problems.FUNCTIONS, problems.RUNS_AN_INPUT, ["exact", "noisy"], range(3))
    )
    index = pd.MultiIndex.from_tuples(cases, names=["problem", "size", "kind", "seed"])
    seeds = pd.DataFrame([measured(case, folder) for case in cases], index)
    by_case = seeds.groupby(["problem", "size", "kind"])
    means = by_case.mean()
    results = means[["coverage", "seconds"]].assign(least=by_case["coverage"].min())
    results["ratio"] = means["ours"] - means.drop(columns=["ours", "coverage", "seconds"]).min(
        axis=1
    )
    summaries = {"ratio": "mean", "coverage": "mean", "least": "min", "seconds": "mean"}
    for keys in (["problem", "size"] if folder else ["kind", "problem"], ["kind"]):
        summary = results.groupby(keys).agg(summaries)
        print(summary.assign(ratio=np.exp(summary["ratio"])).round(3).to_string(), end="\n\n")
    print(
        f"The worst ratio is {np.exp(results['ratio'].max()):.2f}, for {results['ratio'].idxmax()}."
    )


if __name__ == "__main__":
    main()
