"""Makes the plug-in's classes known to BoTorch and to Ax's JSON and SQL storage."""

from collections.abc import Sequence
from typing import Any

import torch
from ax.storage.botorch_modular_registry import register_acquisition_function, register_model
from ax.storage.json_store import encoders
from ax.storage.json_store.registry import CORE_DECODER_REGISTRY, CORE_ENCODER_REGISTRY
from ax.storage.metric_registry import CORE_METRIC_REGISTRY
from ax.storage.runner_registry import CORE_RUNNER_REGISTRY
from botorch.acquisition import input_constructors
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.ax.compat.analyses import skip_environments_in_analyses
from botorch_galvanic.ax.compat.best import answer_for_the_best_trials
from botorch_galvanic.ax.compat.digits import store_every_digit
from botorch_galvanic.ax.compat.environments import allow_for_environments
from botorch_galvanic.ax.compat.measured import use_measured_values
from botorch_galvanic.ax.compat.membership import mark_experiments_of_our_strategies
from botorch_galvanic.ax.compat.node import save_without_fitting, tell_nodes_the_request
from botorch_galvanic.ax.nodes import StageIsDue, StageNode
from botorch_galvanic.ax.runner import SimulatorMetric, SimulatorRunner
from botorch_galvanic.models import FittedGP

_ENCODERS: dict[type, Any] = {
    StageNode: StageNode.to_dict,
    StageIsDue: encoders.transition_criterion_to_dict,
    SimulatorRunner: encoders.runner_to_dict,
    SimulatorMetric: encoders.metric_to_dict,
}
# SQL storage knows a runner's or a metric's class by a number, which must never change.
_SQL_TYPE = 73050


def _pointwise_inputs(
    model: Model,
    X_pending: Tensor | None = None,
    posterior_transform: PosteriorTransform | None = None,
    output_index: int | None = None,
) -> dict[str, Any]:
    """Outcome constraints are ignored: they say where to optimize, not what to learn."""
    if output_index is not None:
        posterior_transform = None
    elif posterior_transform is None and model.num_outputs > 1:
        raise ValueError(
            f"The model has {model.num_outputs} outputs and no single objective. Choose one with "
            'botorch_acqf_options={"output_index": ...}, in the order of their sorted names.'
        )
    return {
        "model": model,
        "X_pending": X_pending,
        "posterior_transform": posterior_transform,
        "output_index": output_index,
    }


def _domain_inputs(
    model: Model,
    bounds: Sequence[tuple[float, float]],
    X_pending: Tensor | None = None,
    posterior_transform: PosteriorTransform | None = None,
    output_index: int | None = None,
) -> dict[str, Any]:
    inputs = _pointwise_inputs(model, X_pending, posterior_transform, output_index=output_index)
    return inputs | {"bounds": torch.tensor(bounds, dtype=torch.float64).T}


def register() -> None:
    """Safe to call again, unlike BoTorch's own registration."""
    for acquisition, inputs in (
        (PredictiveSD, _pointwise_inputs),
        (ExpectedInformationGain, _domain_inputs),
        (VarianceReduction, _domain_inputs),
    ):
        if acquisition not in input_constructors.ACQF_INPUT_CONSTRUCTOR_REGISTRY:
            input_constructors.acqf_input_constructor(acquisition)(inputs)
        register_acquisition_function(acquisition)
    register_model(FittedGP)
    # Ax's `register_` functions for these return copies, which the stock save and load never see.
    CORE_ENCODER_REGISTRY.update(_ENCODERS)
    CORE_DECODER_REGISTRY.update({stored.__name__: stored for stored in _ENCODERS})
    CORE_RUNNER_REGISTRY[SimulatorRunner] = CORE_METRIC_REGISTRY[SimulatorMetric] = _SQL_TYPE
    mark_experiments_of_our_strategies()
    allow_for_environments()
    skip_environments_in_analyses()
    use_measured_values()
    answer_for_the_best_trials()
    tell_nodes_the_request()
    save_without_fitting()
    store_every_digit()
