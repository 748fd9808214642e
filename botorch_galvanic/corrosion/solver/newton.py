"""The balance of currents at the metal boundary, found by minimizing its energy.

The potentials E that balance S E + w i(E) = 0 are the stationary points of ½ Eᵀ S E + Σ w ∫ i dE,
and the stable ones are its minima. Steps that lower this energy therefore also converge where a
curve falls or is noisy, which plain Newton steps do not.
"""

from collections.abc import Callable

import numpy as np

from botorch_galvanic.corrosion.checks import Array

MAX_STEPS = 400
MAX_HALVINGS = 40
ROUNDING = 1e-13  # V

# (potentials, cases) -> each node's current, its slope and its integral, all times the weights.
NodalTerms = Callable[[Array, np.ndarray], tuple[Array, Array, Array]]


def balance(
    conductance: Array, kinetics: NodalTerms, start: Array, longest_step: Array, tolerance: float
) -> tuple[Array, np.ndarray]:
    """The potentials, cases x n, reached from the uniform `start`, and which cases converged.

    No node moves by more than its `longest_step`, cases x n, in volts at a time. The
    `tolerance` is the unbalanced current, as a share of all the current through the metals.
    """
    count, size, _ = conductance.shape
    result = np.repeat(start[:, None], size, axis=1)
    converged = np.zeros(count, dtype=bool)
    cases, potential = np.arange(count), result.copy()
    film = np.zeros_like(potential)
    current, slope, integral = kinetics(potential, cases)
    for _ in range(MAX_STEPS):
        residual = film + current
        allowed = tolerance * np.abs(current) + ROUNDING * np.abs(slope)
        done = np.abs(residual).sum(axis=1) <= allowed.sum(axis=1)
        if done.any():
            result[cases[done]], converged[cases[done]] = potential[done], True
            if done.all():
                break
            state = cases, conductance, potential, film, residual, current, slope, integral
            left = (array[~done] for array in state)
            cases, conductance, potential, film, residual, current, slope, integral = left
        step = _downhill(conductance, slope, current, residual)
        step /= np.maximum(np.abs(step / longest_step[cases]).max(axis=1, keepdims=True), 1)
        film_step = (conductance @ (step - step[:, :1])[..., None])[..., 0]
        for _ in range(MAX_HALVINGS):
            current, slope, new_integral = kinetics(potential + step, cases)
            change = (step * (film + film_step / 2) + (new_integral - integral)).sum(axis=1)
            enough = 1e-4 * (step * residual).sum(axis=1) + 1e-14 * np.abs(integral).sum(axis=1)
            too_far = change > enough + 1e-15 * np.abs(current).sum(axis=1)
            if not too_far.any():
                break
            step[too_far] /= 2
            film_step[too_far] /= 2
        else:
            current, slope, new_integral = kinetics(potential + step, cases)
        potential, film, integral = potential + step, film + film_step, new_integral
    return result, converged


def _downhill(conductance: Array, slope: Array, current: Array, residual: Array) -> Array:
    """Newton's step, or where that climbs, the step with the falling slopes left out."""
    # A trace of slope keeps the matrix regular when both metals sit on plateaus.
    trace = 1e-6 * np.abs(current) + 1e-14 * conductance.diagonal(axis1=1, axis2=2)

    def solve(rows: slice | np.ndarray, slopes: Array) -> Array:
        matrix = conductance[rows].copy()
        np.einsum("cii->ci", matrix)[:] += (slopes + trace)[rows]
        return np.linalg.solve(matrix, -residual[rows, :, None])[..., 0].astype(float)

    step = solve(slice(None), slope)
    climbs = (step * residual).sum(axis=1) >= 0
    if climbs.any():
        step[climbs] = solve(climbs, np.maximum(slope, 0))
    return step
