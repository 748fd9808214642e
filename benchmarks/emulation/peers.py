"""The errors of the peers. One that fails to fit is left out."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import torch
from botorch.exceptions.errors import ModelFittingError
from joblib import Memory
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor

from benchmarks.couple import mean_of, stock_gp, tuned_gp
from benchmarks.emulation.problems import Problem

Peer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def in_unit_cube(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The runs and the test points, with a column for each label of a choice."""
    both = pd.get_dummies(pd.concat([problem.X, problem.test])).to_numpy(float)
    X, test = np.split(both, [len(problem.y)])
    width = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    return (X - X.min(0)) / width, (test - X.min(0)) / width


def _gp(fit: Callable, X: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    cube = torch.tensor([[0.0], [1.0]], dtype=torch.float64).repeat(1, X.shape[1])
    return mean_of(fit(torch.tensor(X), torch.tensor(y)[:, None], cube), torch.tensor(test))


def _kriging(X: np.ndarray, y: np.ndarray, test: np.ndarray, **options: object) -> np.ndarray:
    from pylibkriging import Kriging  # The tests import this module without it.

    model = Kriging(((y - y.mean()) / y.std())[:, None], X.copy(), **options)
    return y.mean() + y.std() * model.predict(test.copy(), False, False, False)[0][:, 0]


def _trees(kind: Callable, X: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    return kind(random_state=0).fit(X, y).predict(test)


def of_functions(exact: bool) -> dict[str, Peer]:
    noise = {} if exact else {"noise": "nugget"}
    return {"tuned GP": partial(_gp, tuned_gp)} | {
        f"libKriging, {kernel}, {trend}": partial(_kriging, kernel=kernel, regmodel=trend, **noise)
        for kernel, trend in product(("matern5_2", "gauss"), ("constant", "linear"))
    }


OF_TABLES: dict[str, Peer] = {
    "default GP": partial(_gp, stock_gp),
    "tuned GP": partial(_gp, tuned_gp),
    "extra trees": partial(_trees, partial(ExtraTreesRegressor, 200)),
    "boosting": partial(_trees, GradientBoostingRegressor),
}


@Memory(".benchmark_cache", verbose=0).cache(ignore=["problem"])
def errors(case: tuple, problem: Problem) -> dict[str, float]:
    """`case` is the problem's name, size, kind and seed."""
    peers = OF_TABLES if case[2] == "real" else of_functions(problem.exact)
    (X, test), found = in_unit_cube(problem), {}
    for name, peer in peers.items():
        with suppress(ModelFittingError, RuntimeError):
            found[name] = problem.error(peer(X, problem.y, test))
    return found
