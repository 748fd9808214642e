"""The best trials where Ax's objective does not tell them: under a target, or a fidelity.

Ax would give the largest value where the nearest is sought, and rank simulations with measurements.
"""

from dataclasses import replace
from typing import Any

from ax.core.observation import ObservationFeatures
from ax.core.types import TModelPredictArm

from botorch_galvanic.ax.front import Front, Snapshot, in_ax_terms
from botorch_galvanic.design import Optimum
from botorch_galvanic.design.goals import GOAL_OPTIONS
from botorch_galvanic.space import Point

Best = dict[int, tuple[Point, TModelPredictArm | None]]


def best_trials(now: Snapshot, *, predicted: bool) -> Best:
    """By trial, its parameters, and the real thing's outcomes there if they are `predicted`."""
    with in_ax_terms():
        runs = _seeking(now).campaign.best_runs(predicted=predicted)
    if not runs:
        raise ValueError("No completed run lies inside the bounds and meets the constraints.")
    arms = [now.parameters.arm(run.point, real=predicted or run.real) for run in runs]
    outcomes = _predicted(now, arms) if predicted else [None] * len(runs)
    return {run.id: (arm, found) for run, arm, found in zip(runs, arms, outcomes, strict=True)}


def _seeking(now: Snapshot) -> Snapshot:
    """Ax's objective says which run is best, also while the strategy only learns."""
    if (settings := now.front.settings).seeks:
        return now
    unset: dict[str, Any] = dict.fromkeys(GOAL_OPTIONS)
    front = Front(replace(settings, goal=Optimum.name, **unset), [])
    front.fits = now.front.fits
    return front.at(now.experiment)


def _predicted(now: Snapshot, arms: list[Point]) -> list[TModelPredictArm]:
    means, covariances = now.adapter.predict([ObservationFeatures(dict(arm)) for arm in arms])
    return [
        (
            {name: values[row] for name, values in means.items()},
            {name: {name: covariances[name][name][row]} for name in means},
        )
        for row in range(len(arms))
    ]
