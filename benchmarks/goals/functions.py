"""Campaigns through Ax on the functions. Each gives a figure for each arm, with ours first."""

import argparse

import numpy as np
import pandas as pd
from ax.api.client import Client

from benchmarks.goals.problems import FRONTS, OPTIMA, PAIRS, THRESHOLDS, Problem
from benchmarks.goals.stock import compared, stock_runs, timed
from botorch_galvanic import ax as plugin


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
    return compared(lambda runs: runs["y"].min() - problem.least, {"ours": ours, "stock Ax": stock})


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
    return compared(trade_off.missed, {"ours": timed(ours, seed), "stock Ax": stock})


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
