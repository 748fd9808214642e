"""The table interface: the pool loop, validation, prediction and storage."""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from botorch.acquisition import PosteriorStandardDeviation
from pylibkriging import Kriging
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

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
            ours.predict(X[n:]), mean_of(peer, points[n:]), latent[n:]
        ),
    )


def predicting(peer: str, seed: int) -> Contest:
    """100,000 rows with their SDs. The peers take them in blocks, which is their fastest way."""
    (X, y), (points, latent, bounds) = runs(950, SEEDS + seed), tensors(950, SEEDS + seed)
    unit, rows = ((points - bounds[0]) / bounds.diff(dim=0)).numpy(), 450 + np.arange(10**5) % 500
    surrogate, new, blocks = Surrogate().fit(X[:450], y[:450]), X.iloc[rows], rows.reshape(-1, 500)
    predict = PREDICTORS[peer](unit[:450].copy(), latent[:450].numpy().copy())
    return Contest(
        lambda: surrogate.predict_table(new),
        lambda: [predict(unit[block]) for block in blocks],
        compare=lambda ours, theirs: error_ratio(
            ours["predicted"][:500], theirs[0][0].ravel(), latent[450:]
        ),
    )


def kriging(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], tuple]:
    model = Kriging(y, X, "matern5_2")
    return lambda new: model.predict(new, True, False, False)


def scikit_learn(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], tuple]:
    kernel = ConstantKernel() * Matern(np.ones(X.shape[1]), nu=2.5)
    with warnings.catch_warnings(action="ignore"):
        model = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True).fit(X, y)
    return partial(model.predict, return_std=True)


PREDICTORS = {"libKriging": kriging, "scikit-learn's GP": scikit_learn}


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
    ),
    *(
        Job(f"`Surrogate.fit`, {n:,} rows", partial(fitting, n), "A tuned stock GP", repeats)
        for n, repeats in ((50, 7), (100, 7), (200, 7), (450, 5), (2000, 1))
    ),
    *(
        Job("`predict_table`, 100,000 rows on 450", partial(predicting, peer), peer)
        for peer in PREDICTORS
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
