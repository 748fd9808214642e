"""SciPy's optimizers beside torch."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize
from threadpoolctl import ThreadpoolController

thread_pools = cache(ThreadpoolController)


def single_threaded_blas() -> AbstractContextManager[object]:
    """SciPy's idle BLAS threads would spin against torch's, and slow every step severalfold."""
    return thread_pools().select(internal_api="openblas").limit(limits=1)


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

    with single_threaded_blas():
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
