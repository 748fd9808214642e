"""Lets the stock analyses that would fail on an environment trial pass over it.

The slice and contour plots look up every parameter of every arm, and the progression plot refuses
the NaN that a metric fetches for an environment. Ax has no hook for that, so their data functions
are wrapped. Other experiments see no change.
"""

import copy
from collections.abc import Callable
from typing import Any

from ax.analysis.plotly import utility_progression
from ax.analysis.plotly.surface import contour, slice
from ax.core.experiment import Experiment

from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.ax.notes import is_environment_trial


def skip_environments_in_analyses() -> None:
    for module, name in (
        (slice, "_prepare_data"),
        (contour, "_prepare_data"),
        (utility_progression, "get_trace"),
    ):
        setattr(module, name, wrapped(getattr(module, name), _on_runs_only))


def _on_runs_only(prepare: Callable, experiment: Experiment, *rest: Any, **options: Any) -> Any:
    runs = {i for i, trial in experiment.trials.items() if not is_environment_trial(trial)}
    if len(runs) == len(experiment.trials):
        return prepare(experiment, *rest, **options)
    view: Any = copy.copy(experiment)
    view.data = experiment.data.filter(trial_indices=runs)
    view.extract_relevant_trials = lambda **filters: [
        trial for trial in experiment.extract_relevant_trials(**filters) if trial.index in runs
    ]
    return prepare(view, *rest, **options)
