"""Chooses the kernel and its hyperparameters."""

import math
from collections.abc import Sequence

import numpy as np

from botorch_galvanic.models.hyperparameters import Hyperparameters
from botorch_galvanic.models.kernels import RBF
from botorch_galvanic.models.likelihood import Evaluation, Likelihood

# Length scale (times √d) and log noise: a smooth exact function, and a rough noisy one.
STARTS = ((0.7, -9.0), (0.15, -3.0))
OBLIQUE_NUS = ((RBF, 2.5), (2.5, 2.5))
# The oblique kernel has 2 d² + d + 2 parameters; it needs points to match, and time as d².
MAX_OBLIQUE_INPUTS = 8
# Each stage of the race sees about this many times the points of the one before.
GROWTH = 2.5
# A kernel that trails by this much log likelihood leaves the race.
OUTRUN = 15.0
# Oblique kernels join at the last stage of at most this many points.
OBLIQUE_STAGE = 300
# Only the leader goes on to a stage of more points than this.
LARGEST_RACE = 1000


def search(likelihood: Likelihood, nus: Sequence[float], *, oblique: bool = False) -> Evaluation:
    """The kernel with the most evidence. The candidates race on growing subsets of the data."""
    n, d = likelihood.X.shape
    sizes = [n]
    while sizes[0] > 1.5 * (least := max(80, 12 * d)):
        sizes.insert(0, max(least, round(sizes[0] / GROWTH)))
    joining = max(size for size in sizes if size <= max(OBLIQUE_STAGE, sizes[0]))
    oblique = oblique and d <= MAX_OBLIQUE_INPUTS and joining >= d * (d + 6)

    field: list[Evaluation] = []
    for size in sizes:
        stage = likelihood.head(size)
        if field:
            field = [stage.maximize(fit.at) for fit in _survivors(field, size)]
        else:
            field = [_from_starts(stage, nu) for nu in nus]
        if oblique and size == joining:
            plain = _best(field).at
            field += [stage.maximize(plain.extended(pair), 40) for pair in OBLIQUE_NUS]
    return _best(field)


def _survivors(field: Sequence[Evaluation], size: int) -> list[Evaluation]:
    """Those that may yet win. More data reveal roughness, and pay for more parameters."""
    best = _best(field)
    if size > LARGEST_RACE:
        return [best]
    return [
        fit
        for fit in field
        if _merit(fit) > _merit(best) - OUTRUN
        or fit.value < best.value
        or (RBF in best.at.nus and fit.at.nus == (2.5,) * len(best.at.nus))
    ]


def _from_starts(likelihood: Likelihood, nu: float) -> Evaluation:
    d = likelihood.X.shape[1]
    starts = [
        Hyperparameters.plain(nu, np.full(d, length * math.sqrt(d)), noise)
        for length, noise in STARTS
    ]
    return min((likelihood.maximize(start) for start in starts), key=lambda fit: fit.value)


def _best(field: Sequence[Evaluation]) -> Evaluation:
    return max(field, key=_merit)


def _merit(fit: Evaluation) -> float:
    """The evidence, less a unit for each further parameter that an oblique kernel uses.

    Laplace's approximation alone lets shears fit chance patterns.
    """
    return fit.evidence - (max(0.0, fit.freedom - fit.at.d - 1) if fit.at.oblique else 0.0)
