"""Chooses the kernel and its hyperparameters."""

import math
from collections.abc import Sequence

import numpy as np

from botorch_galvanic.models.likelihood import Hyperparameters, Likelihood


def search(likelihood: Likelihood, nus: Sequence[float]) -> tuple[float, Hyperparameters]:
    """The best of the kernels `nus`, from several starts on a subset, then on all the data."""
    n, d = likelihood.X.shape
    subset = likelihood.head(max(100, 15 * d))
    best = []
    for nu in nus:
        starts = [
            Hyperparameters((nu,), np.append(np.full(d, math.log(length * math.sqrt(d))), noise))
            for length, noise in ((0.5, -8.0), (0.15, -3.0))
        ]
        found = min((subset.maximize(start) for start in starts), key=lambda pair: pair[0])
        best.append(likelihood.maximize(found[1]) if n > len(subset.y) else found)
    return min(best, key=lambda pair: pair[0])
