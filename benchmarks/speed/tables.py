"""The table interface: the pool loop, validation, prediction and storage."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from botorch.acquisition import PosteriorStandardDeviation

from benchmarks.couple import mean_of, runs, stock_gp, tensors
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.tensors import SEEDS, scored, smooth
from botorch_galvanic.learning import Surrogate, cross_validate, learn_pool, sobol_indices

# The stock loop is timed at every STRIDE-th size, as its cost does not depend on earlier steps.
STRIDE = 20


def pool(seed: int) -> Contest:
    (X, y), (points, latent, bounds) = runs(2000, SEEDS + seed), tensors(2000, SEEDS + seed)
    learn_pool(X, y.__getitem__, 12), stock_gp(points[:30], latent[:30], bounds)

    def peer() -> None:
        # The cheapest stock score. With integrated variance, a step takes about a minute.
        for n in range(50 + STRIDE // 2, 450, STRIDE):
            model = stock_gp(points[:n], latent[:n], bounds)
            scored(PosteriorStandardDeviation(model), points[n:], 250).argmax()

    return Contest(lambda: learn_pool(X, y.__getitem__, 450), peer, peer_scale=STRIDE)


def validation(seed: int, *, with_fit: bool) -> Contest:
    (X, y), (points, latent, bounds) = runs(450, SEEDS + seed), tensors(450, SEEDS + seed)
    fitted, folds = Surrogate().fit(X, y), torch.arange(450) % 10

    def peer() -> list[np.ndarray]:
        return [
            mean_of(stock_gp(points[folds != k], latent[folds != k], bounds), points[folds == k])
            for k in range(10)
        ]

    return Contest(lambda: cross_validate(Surrogate().fit(X, y) if with_fit else fitted), peer)


def large_pool(seed: int) -> Contest:
    X, Y, _ = smooth(100_000, 12, seed)
    return Contest(lambda: learn_pool(X.numpy(), Y.numpy()[:, 0].__getitem__, 450))


def alone(call: str, n: int, d: int, seed: int) -> Contest:
    X, Y, _ = smooth(n, d, seed)
    fit = partial(Surrogate().fit, X.numpy(), Y.numpy()[:, 0])
    if call == "fit":
        return Contest(fit)
    surrogate, rows = fit(), np.random.default_rng(seed).random((1_000_000, d))

    def round_trip() -> None:
        with tempfile.TemporaryDirectory() as folder:
            surrogate.save(Path(folder, "surrogate.json"))
            Surrogate.load(Path(folder, "surrogate.json")).predict(rows[:1])

    calls = {
        "mean": lambda: surrogate.predict(rows),
        "interval": lambda: surrogate.predict_table(rows),
        "validate": lambda: (cross_validate(surrogate), sobol_indices(surrogate)),
        "store": round_trip,
    }
    return Contest(calls[call])


JOBS = [
    Job(
        "`learn_pool`, 50 to 450 of 2,000",
        pool,
        "Refit and `PosteriorStandardDeviation` at each step",
        50,
    ),
    Job(
        "10-fold validation, 450 points", partial(validation, with_fit=False), "Ten stock fits", 20
    ),
    Job(
        "10-fold validation with `Surrogate.fit`",
        partial(validation, with_fit=True),
        "Ten stock fits",
    ),
    Job("`learn_pool`, 450 of 100,000, 12 inputs", large_pool, repeats=1),
    *(
        Job(name, partial(alone, *arguments), repeats=1)
        for name, *arguments in (
            ("`Surrogate.fit`, 450 rows, 4 inputs", "fit", 450, 4),
            ("`Surrogate.fit`, 5,000 rows, 12 inputs", "fit", 5000, 12),
            ("`predict`, a million rows on 450", "mean", 450, 4),
            ("`predict`, a million rows on 5,000, 12 inputs", "mean", 5000, 12),
            ("`predict_table`, a million rows on 450", "interval", 450, 4),
            ("Validation and Sobol indices, 5,000 rows, 12 inputs", "validate", 5000, 12),
            ("`save` and `load`, 450 rows", "store", 450, 4),
            ("`save` and `load`, 5,000 rows, 12 inputs", "store", 5000, 12),
        )
    ),
]
