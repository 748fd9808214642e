"""The couple solver beside a two-dimensional finite-element solve, and the thin-film fit."""

from functools import partial

import numpy as np

from benchmarks.finite_elements import finite_element_current
from benchmarks.speed.harness import Contest, Job
from botorch_galvanic.corrosion import (
    LARGE_BOX,
    Cell,
    PolarizationCurve,
    assumed_anode,
    fit_cathode,
    simulate_scans,
    solve_couple,
    synthetic_scans,
)

CONDUCTIVITY, ANODE_LENGTH, SAMPLE = 5.5, 0.01, 30


def _geometries(count: int, seed: int) -> np.ndarray:
    low, high = np.log([LARGE_BOX["film_thickness"], LARGE_BOX["cathode_length"]]).T
    return np.exp(np.random.default_rng(seed).uniform(low, high, (count, 2)))


def _solves(count: int, seed: int) -> Contest:
    anode, cathode = assumed_anode(), synthetic_scans(25, 0.6, Cell(rpm=100), noise=0)[1]
    tables = [(curve.potential, curve.current_density) for curve in (anode, cathode)]
    geometries = _geometries(count, seed)

    def ours() -> np.ndarray:
        film, length = geometries.T
        return solve_couple(anode, cathode, CONDUCTIVITY, film, ANODE_LENGTH, length).current

    def finite_elements(finest: float, growth: float) -> np.ndarray:
        solve = partial(finite_element_current, *tables, CONDUCTIVITY, finest=finest, growth=growth)
        return np.array([solve(film, ANODE_LENGTH, length) for film, length in geometries[:SAMPLE]])

    def compare(*currents: np.ndarray) -> str:
        exact = finite_elements(5e-6, 1.25)
        errors = (np.abs(current[:SAMPLE] / exact - 1).max() for current in currents)
        return "worst error {:.0e} against {:.0e}".format(*errors)

    # About the coarsest mesh on which the peer is as accurate as we are.
    return Contest(ours, lambda: finite_elements(1e-4, 1.7), count / SAMPLE, compare)


def _scans(points: int, seed: int) -> Contest:
    anode, cathode = synthetic_scans(25, 0.6, noise=0)
    potential = np.linspace(*cathode.potential[[0, -1]], points)
    noise = np.random.default_rng(seed).normal(1, 0.02, points)
    scan = PolarizationCurve(potential, cathode(potential) * noise)
    fit_cathode(cathode, Cell(), 25, 0.6)  # Imports SciPy's optimizer.
    return Contest(lambda: simulate_scans(anode, scan, Cell(), 25, 0.6, *_geometries(50, seed).T))


JOBS = [
    Job("solve_couple, 2,520 cases", partial(_solves, 2520), "2-D scikit-fem Newton solve", 20),
    Job("simulate_scans, 1,000 points, 50 geometries", partial(_scans, 1000)),
    Job("simulate_scans, 100,000 points, 50 geometries", partial(_scans, 100_000)),
]
