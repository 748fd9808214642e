"""Lets `get_best_parameterization` and `get_pareto_frontier` heed a target and a fidelity."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ax.core.experiment import Experiment
from ax.service.utils.best_point_mixin import BestPointMixin

from botorch_galvanic.ax.best import Best, best_trials
from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.ax.nodes import StageNode


def answer_for_the_best_trials() -> None:
    for name, shape in (("_get_best_trial", _first), ("_get_pareto_optimal_parameters", dict)):
        stand_in = wrapped(getattr(BestPointMixin, name), partial(_answer, shape))
        setattr(BestPointMixin, name, staticmethod(stand_in))


def _answer(
    shape: Callable,
    find: Callable,
    experiment: Experiment,
    generation_strategy: Any,
    optimization_config: Any = None,
    trial_indices: Any = None,
    use_model_predictions: bool = True,
) -> Any:
    node, own_question = generation_strategy.current_node, (optimization_config, trial_indices)
    if isinstance(node, StageNode) and own_question == (None, None):
        settings = node.front.settings
        if settings.fidelity or settings.target is not None:
            return shape(best_trials(node.front.at(experiment), predicted=use_model_predictions))
    return find(experiment, generation_strategy, *own_question, use_model_predictions)


def _first(best: Best) -> tuple:
    trial, (arm, outcomes) = next(iter(best.items()))
    return trial, arm, outcomes
