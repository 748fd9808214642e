"""Lets Ax's slice and contour plots pass over environment trials.

Both look up every parameter of every arm to mark the sampled points, and fail on an environment.
Ax has no hook for that, so their data functions are wrapped. Other experiments see no change.
"""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any

from ax.analysis.plotly.surface import contour, slice
from ax.core.base_trial import BaseTrial
from ax.core.experiment import Experiment

from .books import note_of


def skip_environments_in_surface_plots() -> None:
    for module in (slice, contour):
        if not hasattr(module._prepare_data, "__wrapped__"):
            module._prepare_data = _on_runs_only(module._prepare_data)  # type: ignore[attr-defined]


def _on_runs_only(prepare: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(prepare)
    def prepare_from_runs(experiment: Experiment, *arguments: Any, **options: Any) -> Any:
        def runs(**filters: Any) -> list[BaseTrial]:
            trials = experiment.extract_relevant_trials(**filters)
            return [trial for trial in trials if not _is_environment(trial)]

        view: Any = copy.copy(experiment)
        view.extract_relevant_trials = runs
        return prepare(view, *arguments, **options)

    return prepare_from_runs


def _is_environment(trial: BaseTrial) -> bool:
    return bool(note_of(trial)) and len(trial.arms[0].parameters) < len(trial.experiment.parameters)
