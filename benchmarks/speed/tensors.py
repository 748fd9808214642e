"""The BoTorch interface, on the couple with log scales for us and the peer alike."""

import warnings
from functools import partial

import numpy as np
from botorch.acquisition import qNegIntegratedPosteriorVariance
from pylibkriging import Kriging
from sklearn.neural_network import MLPRegressor
from torch import Tensor

from benchmarks.couple import mean_of, stock_gp, tensors
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.smooth import scored, smooth
from botorch_galvanic.acquisition import ExpectedInformationGain, VarianceReduction
from botorch_galvanic.design import maxpro, refine_batch, weighted_kmeans_batch
from botorch_galvanic.models import FittedGP, NeuralEnsemble, StaggeredModel, fit_gp
from botorch_galvanic.models.posterior.priors import sobol_points

SEEDS = 1000  # the first of these is one that no default was set on


def error_ratio(ours: np.ndarray, peer: np.ndarray, truth: Tensor) -> str:
    """`ours` are currents. `peer` and `truth` are their logs."""
    errors = [np.abs(mean - truth.exp().numpy()[:, 0]).mean() for mean in (ours, np.exp(peer))]
    return f"MAE x{errors[0] / errors[1]:.2f}"


def fitting(n: int, seed: int) -> Contest:
    X, Y, bounds = tensors(n + 500, SEEDS + seed)
    unit, y = ((X - bounds[0]) / (bounds[1] - bounds[0])).numpy(), Y.numpy()

    def peer(rows: int = n) -> Kriging:
        return Kriging(y[:rows].copy(), unit[:rows].copy(), "matern5_2")

    def compare(model: FittedGP, kriging: Kriging) -> str:
        theirs = kriging.predict(unit[n:].copy(), False, False, False)[0][:, 0]
        return error_ratio(np.exp(mean_of(model, X[n:])), theirs, Y[n:])

    # Both sides load code and thread pools on their first call.
    fit_gp(X[:30], Y[:30], bounds), peer(30)
    return Contest(lambda: fit_gp(X[:n], Y[:n], bounds), peer, compare=compare)


def variance_reduction(seed: int) -> Contest:
    X, Y, bounds = tensors(450, SEEDS + seed)
    model, targets, candidates = (
        stock_gp(X, Y, bounds),
        sobol_points(bounds, 512),
        sobol_points(bounds, 2000, 1),
    )
    stock = qNegIntegratedPosteriorVariance(model, targets)
    scored(stock, candidates[:2], 2)
    return Contest(
        lambda: scored(VarianceReduction(model, integration_points=targets), candidates, 2000),
        lambda: scored(stock, candidates[:40], 4),
        peer_scale=50,
        compare=lambda ours, peer: f"same order: {ours[:40].argsort().equal(peer.argsort())}",
    )


def information_gain(seed: int) -> Contest:
    X, Y, bounds = tensors(450, SEEDS + seed)
    model, candidates = fit_gp(X, Y, bounds), sobol_points(bounds, 10_000)
    return Contest(lambda: scored(ExpectedInformationGain(model, bounds), candidates, 10_000))


def ensemble(seed: int) -> Contest:
    X, Y, bounds = tensors(950, SEEDS + seed)
    unit, y = ((X - X.mean(0)) / X.std(0)).numpy(), ((Y - Y.mean()) / Y.std()).numpy()[:, 0]
    NeuralEnsemble(X, Y, steps=2)

    def peer() -> np.ndarray:
        # Its default tolerance stops it early, at a higher error; this is the ordinary remedy.
        options = {"hidden_layer_sizes": (64, 64, 32), "tol": 1e-5, "max_iter": 1000}
        with warnings.catch_warnings(action="ignore"):
            members = [
                MLPRegressor(**options, random_state=k).fit(unit[:450], y[:450]) for k in range(5)
            ]
        return (
            np.mean([m.predict(unit[450:]) for m in members], 0) * Y.std().item() + Y.mean().item()
        )

    return Contest(
        lambda: np.exp(mean_of(NeuralEnsemble(X[:450], Y[:450], bounds), X[450:])),
        peer,
        compare=partial(error_ratio, truth=Y[450:]),
    )


def alone(call: str, n: int, d: int, size: int, seed: int) -> Contest:
    X, Y, bounds = smooth(n, d, seed)
    if call in ("fit", "maxpro"):
        return Contest(
            partial(fit_gp, X, Y, bounds) if call == "fit" else partial(maxpro, size, bounds, X)
        )
    model, points = fit_gp(X, Y, bounds), sobol_points(bounds, size, seed + 1)
    calls = {
        "staggered": lambda: (
            StaggeredModel(model, range(2, d), bounds).posterior(points[:, None, :2]).variance
        ),
        "kmeans": lambda: weighted_kmeans_batch(
            ExpectedInformationGain(model, bounds), points, 5 * d
        ),
        "refine": lambda: refine_batch(VarianceReduction(model, bounds), points, bounds),
    }
    return Contest(calls[call])


JOBS = [
    *(
        Job(f"`fit_gp`, {n:,} points", partial(fitting, n), "libKriging, Matérn 5/2", repeats)
        for n, repeats in ((200, 7), (450, 5), (1000, 3))
    ),
    Job(
        "`VarianceReduction`, 2,000 candidates",
        variance_reduction,
        "`qNegIntegratedPosteriorVariance`",
    ),
    Job("Information gain, 10,000 candidates on 450", information_gain),
    Job("`NeuralEnsemble`, 450 points", ensemble, "Five `MLPRegressor`s", 5),
    *(
        Job(name, partial(alone, *arguments), repeats=1)
        for name, *arguments in (
            ("`fit_gp`, 5,000 points, 12 inputs", "fit", 5000, 12, 0),
            ("`maxpro`, 40 more on 200, 4 inputs", "maxpro", 200, 4, 40),
            ("`maxpro`, 1,000 more on 5,000, 12 inputs", "maxpro", 5000, 12, 1000),
            ("`StaggeredModel`, 1,000 points on 450, 4 inputs", "staggered", 450, 4, 1000),
            ("`StaggeredModel`, 10,000 points on 5,000, 12 inputs", "staggered", 5000, 12, 10_000),
            ("`weighted_kmeans_batch`, 20 of 10,000 on 450, 4 inputs", "kmeans", 450, 4, 10_000),
            (
                "`weighted_kmeans_batch`, 60 of 100,000 on 450, 12 inputs",
                "kmeans",
                450,
                12,
                100_000,
            ),
            ("`refine_batch`, 40 on 450, 4 inputs", "refine", 450, 4, 40),
            ("`refine_batch`, 400 on 2,000, 12 inputs", "refine", 2000, 12, 400),
        )
    ),
]
