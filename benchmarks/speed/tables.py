"""The table interface: the pool loop, validation, prediction and storage."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from botorch.acquisition import PosteriorStandardDeviation

from benchmarks.couple import mean_of, runs, stock_gp, tensors, tuned_gp
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.smooth import scored, smooth
from benchmarks.speed.tensors import SEEDS, error_ratio
from botorch_galvanic.corrosion import assumed_current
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


def fitting(n: int, seed: int) -> Contest:
    """The peer is given the right log scales. We choose ours, look for slips and calibrate."""
    (X, y), (points, latent, bounds) = runs(n + 500, SEEDS + seed), tensors(n + 500, SEEDS + seed)
    Surrogate().fit(X[:30], y[:30]), tuned_gp(points[:30], latent[:30], bounds)
    return Contest(
        lambda: Surrogate().fit(X[:n], y[:n]),
        lambda: tuned_gp(points[:n], latent[:n], bounds),
        compare=lambda ours, peer: error_ratio(
            np.log(ours.predict(X[n:])), mean_of(peer, points[n:]), latent[n:]
        ),
    )


def lab(environments: int, seed: int) -> Contest:
    """Everything at once: groups of ten with errors of their own, a trend, and two slips."""
    generator, (X, _) = np.random.default_rng(seed), runs(10 * environments, SEEDS + seed)
    groups = np.arange(len(X)) // 10
    X.iloc[:, :2] = X.iloc[10 * groups, :2].to_numpy()
    y = assumed_current(**X) * generator.lognormal(0, 0.15, environments)[groups]
    y[[3, 57]] *= [10, 0.1]
    surrogate = Surrogate(trend=lambda X: (X["film_thickness"] * X["cathode_length"]) ** 0.3)
    Surrogate().fit(X[:30], y[:30])
    return Contest(lambda: surrogate.fit(X, y, groups=groups))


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
    *(
        Job(f"`Surrogate.fit`, {n:,} rows", partial(fitting, n), "A tuned stock GP", 2, repeats)
        for n, repeats in ((200, 7), (450, 5), (2000, 1))
    ),
    *(
        Job(
            f"`Surrogate.fit`, {n}0 rows with groups, a trend and slips", partial(lab, n), repeats=1
        )
        for n in (16, 160)
    ),
    Job("`learn_pool`, 450 of 100,000, 12 inputs", large_pool, repeats=1),
    *(
        Job(name, partial(alone, *arguments), repeats=1)
        for name, *arguments in (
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
