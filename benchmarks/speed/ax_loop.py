"""The Ax strategy: a round beside stock Ax, each feature at two sizes, and a large campaign."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ax.adapter.registry import Generators
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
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
    real_runs,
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


def stock_optimization(client: Client) -> None:
    client.configure_generation_strategy(method="fast", initialize_with_center=False)


def round_on_the_couple(seed: int) -> Contest:
    ours, stock = (
        demo.starting_client(staggered_strategy(demo.ENVIRONMENT, seed=seed), seed)
        for _ in range(2)
    )
    stock_optimization(stock)

    def peer() -> object:
        with quiet_ax():
            return stock.get_next_trials(40)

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


WHERE = pd.DataFrame(np.random.default_rng(98).uniform(0.6, 0.9, (500, 2)), columns=["x0", "x2"])
# The strategy's options, and Ax's objective with its outcome constraints.
GOALS: dict[str, tuple[dict[str, Any], tuple]] = {
    "accuracy": ({}, ("y",)),
    "accuracy where it matters": ({"where": WHERE}, ("y",)),
    "threshold": ({"goal": "threshold", "threshold": 1.5}, ("y",)),
    "optimum": ({"goal": "optimum"}, ("y",)),
    "optimum within a limit": ({"goal": "optimum"}, ("y", ["y1 <= 2"])),
    "Pareto front": ({"goal": "optimum"}, ("y, y1",)),
    "target": ({"goal": "optimum", "target": 1.5}, ("y",)),
}
FEATURES: dict[str, dict[str, Any]] = {
    **{name: options for name, (options, _) in GOALS.items()},
    "three metrics": {"metric": METRICS},
    "a trend, and 1% slips": {"trend": cheap_model},
    "revisit": {"revisit": True},
    "20,000 candidates": {"candidates": listed_runs()},
}


def scattered_runs(n: int, seed: int, each: int = 10) -> pd.DataFrame:
    """Synthetic runs, `each` in an environment, with errors of their own and shared ones."""
    rng = np.random.default_rng(seed)
    X = rng.random((n, len(INPUTS)))
    X[:, :2] = X[::each, :2].repeat(each, axis=0)
    runs = simulated(pd.DataFrame(X, columns=INPUTS))
    shared = rng.normal(0, 0.03, (n // each, 3)).repeat(each, 0)
    runs[METRICS] += shared + rng.normal(0, 0.01, (n, 3))
    return runs


def scattered_client(feature: str, n: int, seed: int, sizes: tuple[int, int] = (4, 10)) -> Client:
    options, runs = FEATURES[feature], scattered_runs(n, seed, sizes[1])
    if "trend" in options:
        runs.loc[::100, "y"] *= 10
    client = unit_client(INPUTS, *GOALS.get(feature, GOALS["accuracy"])[1])
    client.configure_tracking_metrics(options.get("metric", [])[1:])
    client.set_generation_strategy(staggered_strategy(INPUTS[:2], *sizes, seed, **options))
    attach_tables(client, runs)
    return client


def stock_client(goal: str, runs: pd.DataFrame) -> Client:
    """Stock Ax at its nearest to `goal`. It has no goal for a threshold, so it learns everywhere.

    For a target it minimizes the squared miss.
    """
    options, optimization = GOALS[goal]
    client = unit_client(INPUTS, *(("-y",) if "target" in options else optimization))
    if "target" in options:
        runs = runs.assign(y=(runs["y"] - options["target"]) ** 2)
    metrics = [name for name in METRICS if name in repr(optimization)]
    for run in runs.to_dict("records"):
        trial = client.attach_trial({name: run[name] for name in INPUTS})
        client.complete_trial(trial, {name: run[name] for name in metrics})
    (stock_optimization if options.get("goal") == "optimum" else stock_learning)(client)
    return client


def goal_round(goal: str, n: int, sizes: tuple[int, int], seed: int) -> Contest:
    """Both sides with their fits. Where stock Ax would take minutes, it makes two of its trials.

    Those come after its fit, and later ones take longer, so the sample favours it.
    """
    ours, total = scattered_client(goal, n, seed, sizes), sizes[0] * sizes[1]
    trials = total if GOALS[goal][0].get("goal") == "optimum" else 2
    with quiet_ax():
        stock = stock_client(goal, scattered_runs(n, seed, sizes[1]))
        if trials < total:
            stock.get_next_trials(1)

    def peer() -> object:
        with quiet_ax():
            return stock.get_next_trials(trials)

    return Contest(partial(one_round, ours), peer, peer_scale=total / trials)


def measuring(n: int, seed: int) -> Contest:
    """`real_runs`, with its fit, after six measurements."""
    runs = scattered_runs(n, seed).assign(source="model")
    real = scattered_runs(6, seed + 1, each=1).assign(source="lab", y=lambda runs: 1.3 * runs["y"])
    client = Client()
    source = ChoiceParameterConfig("source", ["model", "lab"], "str", is_ordered=False)
    client.configure_experiment([*unit_ranges(INPUTS), source])
    client.configure_optimization("y")
    client.set_generation_strategy(staggered_strategy(INPUTS[:2], fidelity={"source": "lab"}))
    attach_tables(client, pd.concat([runs, real], ignore_index=True))
    return Contest(partial(real_runs, client, 4))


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


def unit_ranges(names: list[str]) -> list[Any]:
    return [RangeParameterConfig(name, (0, 1), "float") for name in names]


def unit_client(names: list[str], objective: str = "y", limits: list[str] | None = None) -> Client:
    client = Client()
    client.configure_experiment(unit_ranges(names))
    client.configure_optimization(objective, limits)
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
    Job("Ax round, 4 + 40 trials, on 200", round_on_the_couple, "get_next_trials(40)"),
    *(
        Job(
            f"Ax round beside stock Ax, {sizes[0]} x {sizes[1]} on {n}, {goal}",
            partial(goal_round, goal, n, sizes),
            "Stock Ax on the same goal",
        )
        for n, sizes in ((200, (4, 10)), (40, (1, 5)))
        for goal in GOALS
    ),
    *(
        Job(f"{name}, on {n:,} scattered trials", partial(prepare, n), repeats=1)
        for name, prepare in (
            *((f"Ax round, 4 + 40, {each}", partial(feature_round, each)) for each in FEATURES),
            ("Ax round, 4 + 40, one trial at a time", trial_by_trial),
            ("`fitted_surrogate`", fitting),
            ("`real_runs`", measuring),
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
