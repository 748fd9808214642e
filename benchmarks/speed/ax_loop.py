"""The Ax strategy: a round beside stock Ax, each feature at two sizes, and a large campaign."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ax.adapter.registry import Generators
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec
from botorch.acquisition.active_learning import qNegIntegratedPosteriorVariance

from benchmarks.speed.goals import responses
from benchmarks.speed.harness import Contest, Job
from botorch_galvanic.ax import (
    attach_tables,
    fitted_surrogate,
    load_client,
    next_batch,
    save_client,
    staggered_strategy,
)
from botorch_galvanic.ax.quiet import quiet_ax
from botorch_galvanic.demo import campaign as demo

NAMES = [f"x{column}" for column in range(12)]
INPUTS, METRICS = NAMES[:4], ["y", "y1", "y2"]


def one_round(client: Client) -> object:
    with quiet_ax():
        for trial in next_batch(client):
            client.complete_trial(trial)
        return next_batch(client)


def stock_learning(client: Client) -> None:
    """A stock node that chooses runs for the same job: the least variance over the domain."""
    spec = GeneratorSpec(
        Generators.BOTORCH_MODULAR, {"botorch_acqf_class": qNegIntegratedPosteriorVariance}
    )
    client.set_generation_strategy(GenerationStrategy(nodes=[GenerationNode("Stock", [spec])]))


def against_integrated_variance(seed: int) -> Contest:
    """The peer makes two of its 40 trials. Later ones take longer, as more are pending."""
    contest = round_on_the_couple(seed, stock_learning, trials=2)
    return replace(contest, peer_scale=20)


def stock_optimization(client: Client) -> None:
    client.configure_generation_strategy(method="fast", initialize_with_center=False)


def round_on_the_couple(
    seed: int, configure: Callable[[Client], None] = stock_optimization, trials: int = 40
) -> Contest:
    ours, stock = (
        demo.starting_client(staggered_strategy(demo.ENVIRONMENT, seed=seed), seed)
        for _ in range(2)
    )
    configure(stock)

    def peer() -> object:
        with quiet_ax():
            return stock.get_next_trials(trials)

    return Contest(partial(one_round, ours), peer)


def simulated(points: pd.DataFrame) -> pd.DataFrame:
    values = responses(points[INPUTS].to_numpy(), len(METRICS))
    return points.assign(**{name: values[k] for k, name in enumerate(METRICS)})


def cheap_model(points: pd.DataFrame) -> pd.Series:
    return 1.2 * simulated(points)["y"] + 0.3 * np.sin(4 * points["x2"])


def listed_runs() -> pd.DataFrame:
    """200 environments, with the same 100 geometries in each."""
    environments, geometries = np.split(np.random.default_rng(99).random((300, 2)), [200])
    rows = np.hstack([environments.repeat(100, axis=0), np.tile(geometries, (200, 1))])
    return pd.DataFrame(rows, columns=INPUTS)


FEATURES: dict[str, dict[str, Any]] = {
    "accuracy": {},
    "threshold": {"goal": "threshold", "threshold": 1.5},
    "optimum": {"goal": "optimum"},
    "three metrics": {"metric": METRICS},
    "a trend, and 1% slips": {"trend": cheap_model},
    "revisit": {"revisit": True},
    "20,000 candidates": {"candidates": listed_runs()},
}


def scattered_client(feature: str, n: int, seed: int) -> Client:
    """Synthetic runs, ten in each environment, with errors of their own and shared ones."""
    rng, options = np.random.default_rng(seed), FEATURES[feature]
    X = rng.random((n, len(INPUTS)))
    X[:, :2] = X[::10, :2].repeat(10, axis=0)
    runs = simulated(pd.DataFrame(X, columns=INPUTS))
    runs[METRICS] += rng.normal(0, 0.03, (n // 10, 3)).repeat(10, 0) + rng.normal(0, 0.01, (n, 3))
    if "trend" in options:
        runs.loc[::100, "y"] *= 10
    client = unit_client(INPUTS)
    client.configure_tracking_metrics(options.get("metric", [])[1:])
    client.set_generation_strategy(staggered_strategy(INPUTS[:2], seed=seed, **options))
    attach_tables(client, runs)
    return client


def feature_round(feature: str, n: int, seed: int) -> Contest:
    """With its fits. The results of the new runs are not attached."""
    return Contest(partial(one_round, scattered_client(feature, n, seed)))


def trial_by_trial(n: int, seed: int) -> Contest:
    """A round with its fit, and with each run completed before the next is asked for."""
    client = scattered_client("accuracy", n, seed)

    def play() -> None:
        with quiet_ax():
            for _ in range(4 + 40):
                ((trial, point),) = client.get_next_trials(1).items()
                is_run = len(point) == len(INPUTS)
                result = {"y": simulated(pd.DataFrame([point]))["y"].item()} if is_run else None
                client.complete_trial(trial, result)

    return Contest(play)


def fitting(n: int, seed: int) -> Contest:
    return Contest(partial(fitted_surrogate, scattered_client("accuracy", n, seed)))


def unit_client(names: list[str]) -> Client:
    client = Client()
    client.configure_experiment([RangeParameterConfig(name, (0, 1), "float") for name in names])
    client.configure_optimization("y")
    return client


def large_table(seed: int, n: int = 5000) -> pd.DataFrame:
    X = np.random.default_rng(seed).random((n, len(NAMES)))
    y = np.sin(X @ np.linspace(2, 0.1, len(NAMES))) + X[:, 0] * X[:, 5] + np.exp(X[:, 2] * X[:, 7])
    return pd.DataFrame(X, columns=NAMES).assign(y=y)


def large_client(runs: pd.DataFrame) -> Client:
    client = unit_client(NAMES)
    client.set_generation_strategy(staggered_strategy(NAMES[:4], 20, 50))
    attach_tables(client, runs)
    return client


def attaching(seed: int) -> Contest:
    return Contest(partial(large_client, large_table(seed)))


def large_round(seed: int) -> Contest:
    return Contest(partial(one_round, large_client(large_table(seed))))


def saving(n: int, seed: int, load: bool = False) -> Contest:
    """Stock Ax's time grows with the square of the trials, so it joins only up to 1,000."""
    client, folder = large_client(large_table(seed, n)), tempfile.TemporaryDirectory()

    def path(name: str) -> str:
        return str(Path(folder.name, name))

    saves = [
        lambda: save_client(client, path("ours")),
        lambda: client.save_to_json_file(path("stock")),
    ]
    loads = [lambda: load_client(path("ours")), lambda: Client.load_from_json_file(path("stock"))]
    sides = 2 if n <= 1000 else 1
    for save in saves[:sides] if load else ():
        save()
    return Contest(*(loads if load else saves)[:sides])


JOBS = [
    Job("Ax round, 4 + 40 trials, on 200", round_on_the_couple, "get_next_trials(40)", target=10),
    Job(
        "Ax round, 4 + 40 trials, on 200",
        against_integrated_variance,
        "A stock node with qNegIntegratedPosteriorVariance",
        repeats=1,
    ),
    *(
        Job(f"{name}, on {n:,} scattered trials", partial(prepare, n), repeats=1)
        for name, prepare in (
            *((f"Ax round, 4 + 40, {each}", partial(feature_round, each)) for each in FEATURES),
            ("Ax round, 4 + 40, one trial at a time", trial_by_trial),
            ("`fitted_surrogate`", fitting),
        )
        for n in (200, 2000)
    ),
    Job("attach_tables, 5,000 runs, 12 inputs", attaching, repeats=1),
    Job("Ax round, 20 x 50, on 5,000 trials, 12 inputs", large_round, repeats=1),
    Job("save_client, 1,000 trials", partial(saving, 1000), "save_to_json_file", repeats=1),
    Job("load_client, 1,000 trials", partial(saving, 1000, load=True), "A stock file", repeats=1),
    Job("save_client, 5,000 trials", partial(saving, 5000), repeats=1),
    Job("load_client, 5,000 trials", partial(saving, 5000, load=True), repeats=1),
]
