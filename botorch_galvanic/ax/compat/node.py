"""The private hooks of a generation node, for one that plans and models in its own way."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any, Self

from ax.adapter.base import Adapter
from ax.core.experiment import Experiment
from ax.core.observation import ObservationFeatures
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY

from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.space import Point


class SelfFittingNode(GenerationNode):
    """A node that fits a model only when one is asked for, in `adapter_for`."""

    def adapter_for(self, experiment: Experiment) -> Adapter:
        raise NotImplementedError

    def asked_for(self, experiment: Experiment, fixed: Point, count: int) -> AbstractContextManager:
        """It lasts while Ax makes up to `count` trials with the `fixed` parameters."""
        raise NotImplementedError

    @property
    def first_node(self) -> Self:
        """The first node of this class in its strategy."""
        strategy = self._generation_strategy
        nodes = strategy.nodes_by_name.values() if strategy else [self]
        return next(node for node in nodes if isinstance(node, type(self)))

    @property
    def experiment_if_set(self) -> Experiment | None:
        return self._generation_strategy._experiment if self._generation_strategy else None

    def _fit(self, *arguments: Any, **options: Any) -> None:
        """Ax calls this before every generation, when no fit may be due."""

    @property
    def _fitted_adapter(self) -> Adapter | None:
        experiment = self.experiment_if_set
        return None if experiment is None else self.adapter_for(experiment)


def tell_nodes_the_request() -> None:
    """Ax asks a node how many trials it has before it says which parameters are fixed."""
    GenerationStrategy.gen = wrapped(GenerationStrategy.gen, _on_request)  # type: ignore[method-assign]


def _on_request(
    gen: Callable,
    strategy: GenerationStrategy,
    experiment: Experiment,
    data: Any = None,
    n: int | None = None,
    fixed_features: ObservationFeatures | None = None,
    num_trials: int = 1,
) -> Any:
    arguments = strategy, experiment, data, n, fixed_features, num_trials
    if not isinstance(node := strategy.current_node, SelfFittingNode):
        return gen(*arguments)
    fixed = experiment.search_space.get_disabled_parameter_fixed_features(fixed_features)
    with node.asked_for(experiment, fixed.parameters if fixed else {}, num_trials):
        return gen(*arguments)


def save_without_fitting() -> None:
    """Ax's encoder asks a strategy for its model, and only after it has emptied the file."""
    encode = CORE_ENCODER_REGISTRY[GenerationStrategy]
    CORE_ENCODER_REGISTRY[GenerationStrategy] = wrapped(encode, _without_model)


def _without_model(encode: Callable[[Any], dict], strategy: Any) -> dict:
    if isinstance(node := strategy.current_node, SelfFittingNode):
        strategy = copy.copy(strategy)
        strategy._curr = SimpleNamespace(name=node.name, _fitted_adapter=None)
    return encode(strategy)
