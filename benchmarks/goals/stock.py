"""The peers: stock Ax on functions, and BoTorch's qLogNEI and BayBE on a pool."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from ax.api.client import Client
from botorch.acquisition import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf_discrete
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.goals.problems import Problem


def timed(make: Callable[[], pd.DataFrame], seed: int, path: Path | None = None) -> pd.DataFrame:
    """The runs that `make` gives, with its CPU time as `seconds`. They are kept in `path`."""
    if path and path.exists():
        return pd.read_csv(path)
    torch.manual_seed(seed)
    began = time.process_time()
    runs = make().assign(seconds=time.process_time() - began)
    if path:
        runs.to_csv(path, index=False)
    return runs


def compared(
    loss: Callable[[pd.DataFrame], float], arms: dict[str, pd.DataFrame]
) -> dict[str, float]:
    """The `loss` of each arm's runs, and their seconds."""
    seconds = {f"{arm}, s": runs["seconds"].iloc[0] for arm, runs in arms.items()}
    return {arm: loss(runs) for arm, runs in arms.items()} | seconds


def stock_runs(
    problem: Problem,
    client: Client,
    start: pd.DataFrame,
    rounds: int,
    each: int,
    seed: int,
    *,
    shared: bool,
) -> pd.DataFrame:
    """The starting runs, and those of the rounds. If `shared`, a batch's first run fixes x0."""
    tables = [start]
    client.configure_generation_strategy(
        initialization_budget=len(start),
        initialization_random_seed=seed,
        initialize_with_center=False,
    )
    points = start[problem.names].to_dict("records")
    problem.complete(client, {client.attach_trial(point): point for point in points})
    for _ in range(rounds):
        trials = client.get_next_trials(1 if shared else each)
        if shared:
            setting = {"x0": next(iter(trials.values()))["x0"]}
            trials |= client.get_next_trials(each - 1, fixed_parameters=setting)
        tables.append(problem.complete(client, trials))
    assert client.summarize()["generation_node"].iloc[len(start) :].eq("MBM").all()
    return pd.concat(tables, ignore_index=True)


def qlognei_rows(
    pool: pd.DataFrame, y: np.ndarray, start: np.ndarray, budget: int, each: int
) -> list[int]:
    """The rows that a default `SingleTaskGP` and qLogNEI pick to maximize `y`. Text is one-hot."""
    X = torch.tensor(pd.get_dummies(pool).to_numpy(float))
    X = (X - X.amin(0)) / (X.amax(0) - X.amin(0))
    rows, Y = start.tolist(), torch.tensor(y)[:, None]
    while len(rows) < budget:
        model = SingleTaskGP(X[rows], Y[rows])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        free = np.setdiff1d(np.arange(len(X)), rows)
        batch, _ = optimize_acqf_discrete(
            qLogNoisyExpectedImprovement(model, X[rows]), each, X[free]
        )
        rows += free[(batch[:, None] - X[free]).abs().sum(-1).argmin(1).numpy()].tolist()
    return rows


def baybe_rows(
    pool: pd.DataFrame, y: np.ndarray, start: np.ndarray, budget: int, each: int
) -> list[int]:
    """The rows that a default BayBE campaign picks to maximize `y`. It needs `baybe`."""
    from baybe import Campaign
    from baybe.parameters import CategoricalParameter, NumericalDiscreteParameter
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget

    numbers = pool.select_dtypes("number").columns
    parameters = [
        (NumericalDiscreteParameter if name in numbers else CategoricalParameter)(
            name, cells.unique().tolist()
        )
        for name, cells in pool.items()
    ]
    campaign = Campaign(SearchSpace.from_dataframe(pool, parameters), NumericalTarget("y"))
    rows = batch = start.tolist()
    while len(rows) < budget:
        campaign.add_measurements(pool.iloc[batch].assign(y=y[batch]))
        campaign.toggle_discrete_candidates(pool.iloc[batch], exclude=True)
        batch = campaign.recommend(each).index.tolist()
        rows = rows + batch
    assert len(set(rows)) == budget
    return rows
