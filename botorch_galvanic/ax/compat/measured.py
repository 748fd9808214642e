"""Lets stock Ax see a run at the values that it reported as `<parameter>_measured`.

An arm cannot change once it is stored, so stock models would train on the proposed values, and the
best trial would pair them with the measured outcome. Ax has no hook for that, so the functions
that read arms are wrapped. Only an experiment that has used our strategies sees a change.
"""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from ax.adapter.torch import TorchAdapter
from ax.core import data_utils
from ax.core.experiment import Experiment
from ax.service.utils import best_point
from ax.service.utils.best_point_mixin import BestPointMixin

from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.ax.compat.membership import has_used_our_strategies
from botorch_galvanic.ax.misreports import SUFFIX
from botorch_galvanic.ax.parameters import completed
from botorch_galvanic.ax.trials import latest_results
from botorch_galvanic.space import Point


def use_measured_values() -> None:
    data_utils._extract_arm_data = wrapped(data_utils._extract_arm_data, _arm_data)
    finder = "get_best_parameters_from_model_predictions_with_trial_index"
    setattr(best_point, finder, wrapped(getattr(best_point, finder), _best_trial))
    best_tuple = wrapped(BestPointMixin._to_best_point_tuple, _best_tuple)
    BestPointMixin._to_best_point_tuple = staticmethod(best_tuple)  # type: ignore[method-assign]


def measured_arms(experiment: Experiment) -> dict[tuple[int, str], Point]:
    """The parameters really used, for each run that reported any, by trial index and arm name."""
    space, config = experiment.search_space, experiment.optimization_config
    reports = experiment.metrics.keys() - (config.metric_names if config else set())
    names = [name for name in space.tunable_parameters if name + SUFFIX in reports]
    if not (names and has_used_our_strategies(experiment)):
        return {}
    found = {}
    for (trial, arm), results in latest_results(experiment.data).items():
        means = {name: results.get(name + SUFFIX, [math.nan])[0] for name in names}
        measured = {name: mean for name, mean in means.items() if math.isfinite(mean)}
        proposed = experiment.arms_by_name[arm].parameters
        if measured and proposed.keys() == space.parameters.keys():
            found[trial, arm] = completed(space, proposed | measured, list(proposed))
    return found


def _arm_data(extract: Callable[..., pd.DataFrame], experiment: Experiment) -> pd.DataFrame:
    arms = extract(experiment=experiment)
    if measured := measured_arms(experiment):
        for name, values in pd.DataFrame.from_dict(measured, orient="index").items():
            if experiment.search_space[name].is_numeric:
                arms[name] = values.reindex(arms.index).fillna(arms[name])
    return arms


def _best_trial(
    find: Callable, experiment: Experiment, adapter: Any, *rest: Any, **options: Any
) -> Any:
    """Ax looks for the model's best point among the arms, which have the proposed values."""
    found, measured = find(experiment, adapter, *rest, **options), measured_arms(experiment)
    best = measured and isinstance(adapter, TorchAdapter) and adapter.model_best_point()
    # With a poor model, Ax has chosen by the raw results, which need no such search.
    if not best or (found and found[1] != best[0].parameters):
        return found
    for trial, arm in latest_results(experiment.data):
        used = measured.get((trial, arm)) or experiment.arms_by_name[arm].parameters
        if all(_same(value, used.get(name)) for name, value in best[0].parameters.items()):
            return trial, used, best[1]
    return found


def _best_tuple(to_tuple: Callable, experiment: Experiment, *rest: Any, **options: Any) -> tuple:
    point, outcome, trial, arm = to_tuple(experiment, *rest, **options)
    return measured_arms(experiment).get((trial, arm), point), outcome, trial, arm


def _same(first: Any, second: Any) -> bool:
    are_numbers = isinstance(first, float) and isinstance(second, float)
    return math.isclose(first, second) if are_numbers else first == second
