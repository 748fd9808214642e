"""Bounded L-BFGS on an objective that torch computes."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, minimize

from botorch_galvanic.models.threads import threads_for
from botorch_galvanic.progress import progress


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    *,
    max_steps: int,
    tolerance: float,
    points: int,
) -> np.ndarray:
    """Minimize `objective` (value, gradient) until three steps gain less than `tolerance`.

    `points` is the number of points that the objective works on.
    """
    values: list[float] = []

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        advance(1)
        values.append(intermediate_result.fun)
        if len(values) > 3 and values[-4] - values[-1] < tolerance:
            raise StopIteration

    with threads_for(points), progress("Optimizing", max_steps) as advance:
        result = minimize(
            objective,
            np.clip(start, lower, upper),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lower, upper),
            callback=stop_when_flat,
            options={"maxiter": max_steps, "maxls": 8, "maxcor": 20},
        )
    return result.x
