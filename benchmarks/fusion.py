"""The fused model beside its two members, on random runs of the couple (assumed kinetics).

`method="paper"` always fuses. The noisy case has each input twice, with 5% noise, and there the
default's coverage is measured too.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from rich.progress import track

from benchmarks.couple import mean_of, runs
from botorch_galvanic.learning import Surrogate

CASES = [(75, 0.0), (200, 0.0), (450, 0.0), (200, 0.05)]


def compare(n: int, noise: float, seed: int) -> dict[str, float]:
    X, y = runs(n + 1000, seed)
    rows = np.tile(np.arange(n // 2), 2) if noise else np.arange(n)
    observed = np.append(y[rows], y[n:]) * np.random.default_rng(seed).lognormal(0, noise, n + 1000)
    paper, default = (Surrogate(m).fit(X.iloc[rows], observed[:n]) for m in ("paper", "default"))
    points = paper.scaled_inputs(X[n:])
    predictions = (
        mean_of(paper.gp_, points),
        mean_of(paper.fit_.ensemble, points),
        paper.predict(X[n:]),
    )
    gp, ensemble, fused = (np.abs(values - y[n:]).mean() for values in predictions)
    row = {
        "GP": gp,
        "ensemble": ensemble,
        "fused": fused,
        "fused / better": fused / min(gp, ensemble),
    }
    for surrogate in (paper, default):
        low, high = surrogate.predict_interval(X[n:])
        row[f"coverage, {surrogate.method}"] = np.mean(
            (low <= observed[n:]) & (observed[n:] <= high)
        )
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    cases = [(*case, seed) for case, seed in product(CASES, seeds)]
    index = pd.MultiIndex.from_tuples(cases, names=["runs", "noise", "seed"])
    by_case = pd.DataFrame([compare(*case) for case in track(cases)], index=index).groupby(
        ["runs", "noise"], sort=False
    )
    table = by_case.mean()
    table.insert(4, "worst seed", by_case["fused / better"].max())
    print(f"Test MAE in mA/m; means of {len(seeds)} seeds.\n")
    print(table.reset_index().to_markdown(index=False, floatfmt=".3g"))


if __name__ == "__main__":
    main()
