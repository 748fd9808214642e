"""The two fits beside their peers on BoTorch's test functions, with one function a repeat."""

from functools import partial

import numpy as np
import torch
from pylibkriging import Kriging

from benchmarks.couple import mean_of, tuned_gp
from benchmarks.public_functions import FUNCTIONS, observed
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.tensors import SEEDS
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.models import NeuralEnsemble, fit_gp

# libKriging's default model has no noise.
EXACT = [name for name, (_, noisy) in FUNCTIONS.items() if not noisy]


def error_ratio(ours: np.ndarray, peer: np.ndarray, truth: np.ndarray) -> str:
    return f"x{np.abs(ours - truth).mean() / np.abs(peer - truth).mean():.2g}"


def gp(n: int, repeat: int) -> Contest:
    X, y, bounds, test, truth, _ = observed(EXACT[repeat], n, SEEDS)
    Y = torch.tensor(y)[:, None]
    unit, new = (((points - bounds[0]) / bounds.diff(dim=0)).numpy() for points in (X, test))

    def peer(rows: int = n) -> Kriging:
        return Kriging(y[:rows, None].copy(), unit[:rows].copy(), "matern5_2")

    fit_gp(X[:30], Y[:30], bounds), peer(30)
    return Contest(
        partial(fit_gp, X, Y, bounds),
        peer,
        compare=lambda ours, theirs: error_ratio(
            mean_of(ours, test), theirs.predict(new.copy(), False, False, False)[0][:, 0], truth
        ),
    )


def surrogate(n: int, repeat: int) -> Contest:
    X, y, bounds, test, truth, _ = observed(list(FUNCTIONS)[repeat], n, SEEDS)
    Y = torch.tensor(y)[:, None]
    Surrogate().fit(X[:30].numpy(), y[:30]), tuned_gp(X[:30], Y[:30], bounds)
    NeuralEnsemble(X, Y, steps=2)
    return Contest(
        lambda: Surrogate().fit(X.numpy(), y),
        partial(tuned_gp, X, Y, bounds),
        compare=lambda ours, theirs: error_ratio(
            ours.predict(test.numpy()), mean_of(theirs, test), truth
        ),
    )


JOBS = [
    Job(f"{name}, {n} points of public functions", partial(prepare, n), peer, len(functions))
    for name, prepare, peer, functions in (
        ("`fit_gp`", gp, "libKriging, Matérn 5/2", EXACT),
        ("`Surrogate.fit`", surrogate, "A tuned stock GP", FUNCTIONS),
    )
    for n in (200, 450)
]
