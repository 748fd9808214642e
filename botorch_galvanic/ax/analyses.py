"""Lets the stock analyses that would fail on an environment trial pass over it.

The slice and contour plots look up every parameter of every arm, and the progression plot refuses
the NaN that a metric fetches for an environment. Ax has no hook for that, so their data functions
are wrapped. Other experiments see no change.
"""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any

from ax.analysis.plotly import utility_progression
from ax.analysis.plotly.surface import contour, slice
from ax.core.base_trial import BaseTrial
from ax.core.experiment import Experiment

from .books import note_of


def skip_environments_in_analyses() -> None:
    for module, name in (
        (slice, "_prepare_data"),
        (contour, "_prepare_data"),
        (utility_progression, "get_trace"),
    ):
        if not hasattr(prepare := getattr(module, name), "__wrapped__"):
            setattr(module, name, _on_runs_only(prepare))


def _on_runs_only(prepare: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(prepare)
    def prepare_from_runs(experiment: Experiment, *arguments: Any, **options: Any) -> Any:
        runs = {index for index, trial in experiment.trials.items() if not _is_environment(trial)}
        if len(runs) == len(experiment.trials):
            return prepare(experiment, *arguments, **options)
        view: Any = copy.copy(experiment)
        view.data = experiment.data.filter(trial_indices=runs)
        view.extract_relevant_trials = lambda **filters: [
            trial for trial in experiment.extract_relevant_trials(**filters) if trial.index in runs
        ]
        return prepare(view, *arguments, **options)

    return prepare_from_runs


def _is_environment(trial: BaseTrial) -> bool:
    return bool(note_of(trial)) and len(trial.arms[0].parameters) < len(trial.experiment.parameters)
