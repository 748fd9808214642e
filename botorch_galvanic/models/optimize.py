"""Bounded L-BFGS, as the GP fit and batch refinement use it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

thread_pools = cache(ThreadpoolController)


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    *,
    max_steps: int,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """Minimize `objective` (value, gradient) until three steps gain less than `tolerance`."""
    values: list[float] = []

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        values.append(intermediate_result.fun)
        if len(values) > 3 and values[-4] - values[-1] < tolerance:
            raise StopIteration

    # SciPy's idle BLAS threads would spin against torch's and slow every step severalfold.
    with thread_pools().select(internal_api="openblas").limit(limits=1):
        result = minimize(
            objective,
            np.clip(start, lower, upper),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lower, upper),
            callback=stop_when_flat,
            options={"maxiter": max_steps, "maxls": 8, "maxcor": 20},
        )
    return result.x, float(result.fun)
