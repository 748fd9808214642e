"""What each goal gains, on public functions with one costly input and on measured campaigns.

threshold: the share misclassified after 24 + 4 x 12 runs. A fifth of the domain is below the level.
optimum: the regret of the best run after 12 + 5 x 4 runs, with one setting a round.
front: the share of the hypervolume that is missed after 10 + 4 x 5 runs, with no costly input.
where: the mean absolute error in a corner of the domain after 12 + 3 x 12 runs, over the SD there.
outputs: the larger of two outputs' errors over their SDs, after 12 + 3 x 12 runs.
campaigns: the regret in a pool after 10 + 8 x 5 runs. It needs `--tables`.

Within a seed all arms start from the same runs. Figures are geometric means over the seeds, and
`ratio` is the first arm's over the best other arm's, with its 95% interval. In a pool the regret is
often nil, so there the means are arithmetic. `time` is the peer's CPU time over ours.
"""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pandas as pd
from ax.api.client import Client
from scipy import stats

from benchmarks.goals.campaigns import BATCH, BUDGET, CAMPAIGNS, campaign, mean_regret
from benchmarks.goals.problems import FRONTS, OPTIMA, PAIRS, THRESHOLDS, Problem
from benchmarks.goals.stock import qlognei_rows, stock_runs, timed
from botorch_galvanic import ax as plugin
from botorch_galvanic.ax.quiet import quiet_ax
from botorch_galvanic.learning import learn_pool


def played(
    problem: Problem, start: pd.DataFrame, rounds: int, *sizes: int, **options: object
) -> tuple[Client, pd.DataFrame]:
    """The client after the rounds, and all its runs."""
    client, tables = problem.client(), [start]
    client.configure_tracking_metrics(list(start.drop(columns=problem.names)))
    client.set_generation_strategy(plugin.staggered_strategy(["x0"], *sizes, **options))
    plugin.attach_tables(client, start)
    for _ in range(rounds):
        for trial in plugin.next_batch(client):
            client.complete_trial(trial)
        tables.append(problem.complete(client, plugin.next_batch(client)))
    return client, pd.concat(tables, ignore_index=True)


def threshold(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    problem = THRESHOLDS[name]
    test, shares = problem.held_out(), {}
    level = float(test["y"].quantile(0.2))
    for goal, own in (("threshold", {"threshold": level}), ("accuracy", {})):
        client, _ = played(problem, problem.start(4, 6, seed), 4, 2, 6, seed, goal=goal, **own)
        predicted = plugin.fitted_surrogate(client).predict(test[problem.names])
        shares[goal] = ((predicted < level) != (test["y"] < level)).mean()
    return shares


def optimum(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    problem = OPTIMA[name]
    start = problem.start(3, 4, seed)
    ours = timed(
        lambda: played(problem, start, 5, 1, 4, seed, goal="optimum", revisit=True)[1], seed
    )
    stock = timed(
        lambda: stock_runs(problem, problem.client(), start, 5, 4, seed, shared=True),
        seed,
        options.cache and options.cache / f"{name} {seed}.csv",
    )
    return compared(lambda runs: runs["y"].min() - problem.least, ours, stock, "stock Ax")


def front(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    trade_off, problem = FRONTS[name], FRONTS[name].problem
    start = problem.start(10, 1, seed)

    def ours() -> pd.DataFrame:
        client = trade_off.client()
        client.set_generation_strategy(plugin.one_stage_strategy(5, seed=seed, goal="optimum"))
        plugin.attach_tables(client, start)
        later = [problem.complete(client, plugin.next_batch(client)) for _ in range(4)]
        return pd.concat([start, *later])

    stock = timed(
        lambda: stock_runs(problem, trade_off.client(), start, 4, 5, seed, shared=False),
        seed,
        options.cache and options.cache / f"{name} {seed}.csv",
    )
    return compared(trade_off.missed, timed(ours, seed), stock, "stock Ax")


def campaigns(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    pool, y, start = campaign(options.tables, name, seed)

    def ours() -> pd.DataFrame:
        search = {"batch_size": BATCH, "start": start, "goal": "optimum", "maximize": True}
        rows = learn_pool(pool, y.__getitem__, BUDGET, seed=seed, **search).indices
        return pd.DataFrame({"row": rows})

    stock = timed(
        lambda: pd.DataFrame({"row": qlognei_rows(pool, y, start, BUDGET, BATCH)}),
        seed,
        options.cache and options.cache / f"{name} {seed}.csv",
    )
    return compared(
        lambda runs: mean_regret(y, runs["row"].to_numpy()), timed(ours, seed), stock, "qLogNEI"
    )


def compared(
    loss: Callable[[pd.DataFrame], float], ours: pd.DataFrame, stock: pd.DataFrame, peer: str
) -> dict[str, float]:
    seconds = [runs["seconds"].iloc[0] for runs in (ours, stock)]
    return {"ours": loss(ours), peer: loss(stock), "time": seconds[1] / seconds[0]}


def where(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    """The conditions are a random box with a third of each input's range."""
    problem, generator, errors = THRESHOLDS[name], np.random.default_rng(seed), {}
    corner = generator.uniform(0, 2 / 3, problem.d)
    given, test = (
        problem.table(corner + generator.random((n, problem.d)) / 3) for n in (200, 2000)
    )
    for arm, table in {"where": given[problem.names], "everywhere": None}.items():
        client, _ = played(problem, problem.start(3, 4, seed), 3, 3, 4, seed, where=table)
        predicted = plugin.fitted_surrogate(client).predict(test[problem.names])
        errors[arm] = (predicted - test["y"]).abs().mean() / test["y"].std()
    return errors


def outputs(name: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    problem = PAIRS[name]
    test, worse = problem.held_out(2**12), {}
    for arm, metric in {"both": ["y", "z"], "first alone": "y", "second alone": "z"}.items():
        client, _ = played(problem, problem.start(3, 4, seed), 3, 3, 4, seed, metric=metric)
        models = {key: plugin.fitted_surrogate(client, metric=key) for key in "yz"}
        worse[arm] = max(
            (model.predict(test[problem.names]) - test[key]).abs().mean() / test[key].std()
            for key, model in models.items()
        )
    return worse


TASKS: dict[str, tuple[Callable[..., dict[str, float]], Collection[str]]] = {
    "threshold": (threshold, THRESHOLDS),
    "optimum": (optimum, OPTIMA),
    "front": (front, FRONTS),
    "where": (where, THRESHOLDS),
    "outputs": (outputs, PAIRS),
    "campaigns": (campaigns, CAMPAIGNS),
}


def summary(cases: pd.DataFrame, *, geometric: bool) -> pd.Series:
    """`cases` has a row a case and a column an arm, with ours first."""
    errors = cases.drop(columns="time", errors="ignore")
    mean = (lambda x, axis: stats.gmean(x.clip(1e-6), axis)) if geometric else np.mean
    means = pd.Series(mean(errors.to_numpy(), 0), errors.columns)
    pair = errors.iloc[:, 0].to_numpy(), errors[means.iloc[1:].idxmin()].to_numpy()

    def ratio(ours: np.ndarray, other: np.ndarray, axis: int = 0) -> np.ndarray:
        return mean(ours, axis) / np.maximum(mean(other, axis), 1e-6)

    low, high = stats.bootstrap(
        pair, ratio, paired=True, method="percentile", rng=0
    ).confidence_interval
    wins = f"{(pair[0] < pair[1]).sum()} to {(pair[0] > pair[1]).sum()}"
    speed = {"time": stats.gmean(cases["time"])} if "time" in cases else {}
    shown = f"{ratio(*pair):.2f} ({low:.2f} to {high:.2f})"
    return pd.Series({**means, "ratio": shown, "wins": wins, **speed})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=10, help="how many")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' runs")
    parser.add_argument("--tables", type=Path, help="the folder of the measured campaigns")
    options = parser.parse_args()
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    for task in options.tasks:
        if task == "campaigns" and not options.tables:
            continue
        measure, problems = TASKS[task]
        rows = {}
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            for name in problems:
                with quiet_ax():
                    rows[name, seed] = measure(name, seed, options)
                figures = ", ".join(f"{arm} {x:.3g}" for arm, x in rows[name, seed].items())
                print(f"{name}, seed {seed}: {figures}", flush=True)
        errors = pd.DataFrame(rows).T
        parts = {name: errors.loc[name] for name in problems} | {"All": errors}
        table = {name: summary(part, geometric=task != "campaigns") for name, part in parts.items()}
        print(f"\n{task}\n\n{pd.DataFrame(table).T.to_markdown(floatfmt='.3g')}\n")


if __name__ == "__main__":
    main()
