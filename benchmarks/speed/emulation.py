"""The fits beside their peers on the emulation benchmark, with one function or table a repeat."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
import uqtestfuns
from botorch.exceptions.errors import ModelFittingError
from pylibkriging import Kriging

from benchmarks.couple import mean_of, tuned_gp
from benchmarks.emulation import problems
from benchmarks.emulation.peers import in_unit_cube
from benchmarks.emulation.problems import FUNCTIONS, TABLES, Problem
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.tensors import SEEDS
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.models import fit_gp

FOLDER = os.environ.get("BENCHMARK_TABLES")


def function(rows: int, repeat: int) -> Problem:
    name = FUNCTIONS[repeat]
    d = getattr(uqtestfuns, name)().input_dimension
    return problems.function(name, round(rows / d), 0, SEEDS)


def table(rows: int, repeat: int) -> Problem:
    return problems.table(Path(str(FOLDER), TABLES[repeat]), rows, SEEDS)


def as_tensors(problem: Problem) -> tuple[torch.Tensor, ...]:
    """`train_X`, `train_Y`, `bounds` and the test points."""
    X, test = map(torch.tensor, in_unit_cube(problem))
    cube = X.new_tensor([[0.0], [1.0]]).repeat(1, X.shape[1])
    return X, torch.tensor(problem.y)[:, None], cube, test


def error_ratio(problem: Problem, ours: np.ndarray, peer: np.ndarray) -> str:
    errors = [np.sqrt(np.mean((mean - problem.truth) ** 2)) for mean in (ours, peer)]
    return f"x{errors[0] / errors[1]:.2g}"


def gp(rows: int, repeat: int) -> Contest:
    X, Y, cube, test = as_tensors(problem := function(rows, repeat))

    def peer(n: int = len(X)) -> Kriging:
        return Kriging(Y[:n].numpy().copy(), X[:n].numpy().copy(), "matern5_2")

    def compare(ours: object, theirs: Kriging) -> str:
        predicted = theirs.predict(test.numpy().copy(), False, False, False)[0][:, 0]
        return error_ratio(problem, mean_of(ours, test), predicted)

    fit_gp(X[:30], Y[:30], cube), peer(30)
    return Contest(partial(fit_gp, X, Y, cube), peer, compare=compare)


def surrogate(source: Callable[[int, int], Problem], rows: int, repeat: int) -> Contest:
    X, Y, cube, test = as_tensors(problem := source(rows, repeat))
    Surrogate().fit(problem.X[:30], problem.y[:30])
    with suppress(ModelFittingError):
        tuned_gp(X[:30], Y[:30], cube)
    return Contest(
        lambda: Surrogate().fit(problem.X, problem.y),
        partial(tuned_gp, X, Y, cube),
        compare=lambda ours, theirs: error_ratio(
            problem, ours.predict(problem.test), mean_of(theirs, test)
        ),
        failures=(ModelFittingError,),
    )


SOURCES = [("functions", function, len(FUNCTIONS))] + [("tables", table, len(TABLES))] * bool(
    FOLDER
)
JOBS = [
    Job("`fit_gp`, 200 points of functions", partial(gp, 200), "libKriging", len(FUNCTIONS)),
    *(
        Job(
            f"`Surrogate.fit`, up to {rows:,} rows of {name}",
            partial(surrogate, source, rows),
            "A tuned stock GP",
            count,
        )
        for name, source, count in SOURCES
        for rows in (50, 200, 600)
    ),
]
