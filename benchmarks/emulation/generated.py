"""A wide family of generated problems, on which the priors and the list of candidates are set."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.stats import norm, qmc

from benchmarks.emulation.problems import TEST_POINTS, Problem

Function = Callable[[np.ndarray], np.ndarray]
"""Of `n x d` points of the unit cube."""


def _curve(g: Generator) -> Function:
    """A random shape of one variable."""
    a, c = g.uniform(1, 4), g.random()
    shapes = [
        lambda x: x,
        lambda x: 2 * (x - c) ** 2,
        lambda x: 4 * (x - c) ** 3,
        lambda x: np.sin(2 * a * x + 6 * c) / 2,
        lambda x: np.exp(a * (x - 1)),
        lambda x: np.log(np.abs(x) + 0.3 / a**2) / 3,
        lambda x: np.tanh(2 * a * (x - c)) / 2,
        lambda x: 1 / (1 + (1.5 * a * (x - c)) ** 2),
        lambda x: np.abs(x - c),
    ]
    return shapes[g.choice(9, p=np.array([4, 3, 1, 3, 2, 2, 2, 1, 1]) / 19)]


def _strengths(g: Generator, d: int) -> np.ndarray:
    """Of either sign, and far from equal."""
    sizes = g.lognormal(0, g.uniform(0.3, 1.5), d)
    return g.choice([-1, 1], d) * sizes / np.hypot.reduce(sizes)


def effects(g: Generator, d: int) -> Function:
    curves, sizes = [_curve(g) for _ in range(d)], _strengths(g, d)
    pairs = [(*g.choice(d, 2, False), _curve(g), _curve(g), g.normal()) for _ in range(g.choice(4))]
    return lambda U: (
        sum(s * f(x) for s, f, x in zip(sizes, curves, U.T, strict=True))
        + sum(s * f(U[:, i]) * h(U[:, j]) for i, j, f, h, s in pairs)
    )


def products(g: Generator, d: int) -> Function:
    curves, sizes = [_curve(g) for _ in range(d)], g.uniform(1, 3) * _strengths(g, d)
    return lambda U: np.prod([1 + s * f(x) for s, f, x in zip(sizes, curves, U.T, strict=True)], 0)


def ridges(g: Generator, d: int) -> Function:
    parts = [(_curve(g), _strengths(g, d), g.normal()) for _ in range(g.integers(1, 4))]
    return lambda U: sum(s * f(0.5 + 0.8 * (U - 0.5) @ w) for f, w, s in parts)


def waves(g: Generator, d: int) -> Function:
    """A draw of a Matérn process of any smoothness."""
    nu, phases = g.choice([1.5, 2.5, 50]), g.uniform(0, 2 * np.pi, 200)
    rates = g.uniform(2, 6) * _strengths(g, d)[:, None] * g.normal(size=(d, 200))
    rates /= np.sqrt(g.gamma(nu, 1 / nu, 200))
    return lambda U: np.cos(U @ rates + phases).sum(1)


def peaks(g: Generator, d: int) -> Function:
    parts = [(g.random(d), g.uniform(2, 6) * _strengths(g, d), g.normal(1)) for _ in range(3)]
    return lambda U: sum(h * np.exp(-np.square((U - c) * w).sum(1)) for c, w, h in parts)


def laws(g: Generator, spans: np.ndarray) -> Function:
    """Sums and ratios of products of powers, as in engineering formulas."""
    d = len(spans)
    powers = g.choice([-2, -1, -0.5, 0.5, 1, 2], (5, d)) * (g.random((5, d)) < min(0.7, 3 / d))
    factors, form = g.lognormal(0, 1, 5), g.integers(4)

    def law(U: np.ndarray) -> np.ndarray:
        X = (1 + np.maximum(U, -0.5 / (spans - 1)) * (spans - 1)) / np.sqrt(spans)
        a, b, c, e, f = (factors * np.exp(np.log(X) @ powers.T)).T
        return [a * b + 0.1 * c, a / (b + c + e), np.sqrt(a + b) * c / (1 + e), a - b / (c + f)][
            form
        ]

    return law


KINDS = (effects, products, ridges, waves, peaks, laws, laws, effects)


def function(seed: int, noise: float) -> Problem:
    g = np.random.default_rng(seed)
    d, kind = g.choice([2, 3, 4, 5, 6, 7, 8, 10, 14]), KINDS[seed % len(KINDS)]
    spans = 1 + g.lognormal(g.uniform(-1, 1), 0.8, d)
    f, n = kind(g, spans if kind is laws else d), d * g.choice([5, 10, 20])
    U = np.vstack([qmc.LatinHypercube(d, rng=g).random(n), g.random((TEST_POINTS, d))])
    bell = (g.random(d) < 0.5) & (g.random() < 0.4)
    U[:, bell] = 0.5 + norm.ppf(U[:, bell]) / 6
    X = pd.DataFrame((kind is laws or g.random() < 0.5) + U * (spans - 1))
    truth = f(U)
    if kind is not laws and g.random() < 0.5:
        truth += g.lognormal(-1, 1) * truth.std() - truth.min()
    y = g.normal(truth, noise * truth.std())
    return Problem(X[:n], y[:n], X[n:], truth[n:], y[n:], noise == 0)


def table(seed: int) -> Problem:
    """As a lab keeps them: with levels, clusters, choices, floors and uneven scatter."""
    g = np.random.default_rng([1, seed])
    d, n = g.integers(3, 9), g.choice([30, 50, 100, 200])
    U = g.random((n + TEST_POINTS, d))
    if g.random() < 0.4:
        near = g.random(len(U)) < 0.6
        U[near] = g.normal(g.random((3, d))[g.integers(3, size=near.sum())], 0.1).clip(0, 1)
    stepped, levels = g.random(d) < g.random(), g.integers(2, 8, d)
    U[:, stepped] = ((U * levels).astype(int).clip(0, levels - 1) / (levels - 1))[:, stepped]
    X = pd.DataFrame(g.choice([0, 0.1, 1], d) + U).add_prefix("x")
    for column in range(g.choice(4, p=[0.65, 0.1, 0.15, 0.1])):
        labels = g.integers(count := g.integers(3, 11), size=len(U))
        X[f"x{column}"], U[:, column] = pd.Categorical(labels), g.random(count)[labels]
    first, second = (KINDS[k](g, d)(U) for k in g.integers(5, size=2))
    z = first / first.std() + g.uniform(0, 0.6) * second / second.std()
    noise = g.uniform(0.05, 0.7) * g.standard_t(g.choice([3, 6, 30]), len(U))
    z, inside = (z - z.mean()) / z.std(), g.random()
    links = [
        lambda z: z + 5,
        np.exp,
        lambda z: (z + 1).clip(0),
        lambda z: 1 / (1 + np.exp(1 - 2 * z)),
    ]
    link = g.integers(4)
    y = links[link](0.8 * (z + inside * noise))
    y += (1 - inside) * 0.5 * y.std() * g.permutation(noise)
    y = y.clip(0) if g.random() < 0.8 else y
    return Problem(X[:n], y[:n], X[n:], y[n:], y[n:])
