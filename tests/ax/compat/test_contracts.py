"""What `ax/compat` assumes of Ax. After an upgrade of Ax, these say what has moved."""

import ast
import inspect
from pathlib import Path

import pytest
from ax.adapter.base import Adapter
from ax.adapter.registry import Generators
from ax.analysis.plotly import utility_progression
from ax.analysis.plotly.surface import contour, slice
from ax.api.protocols.utils import _APIMetric, _APIRunner
from ax.core import data_utils
from ax.core.base_trial import BaseTrial
from ax.core.experiment import Experiment
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec
from ax.generators.torch.botorch_modular.surrogate import Surrogate
from ax.service.utils import best_point
from ax.service.utils.best_point_mixin import BestPointMixin
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY
from ax.storage.sqa_store import save
from ax.storage.sqa_store.decoder import Decoder
from ax.storage.sqa_store.encoder import Encoder

import botorch_galvanic
from botorch_galvanic.ax import registration
from botorch_galvanic.ax.compat.adapter import SurrogateAdapter
from tests.ax.campaigns import campaign

PACKAGE = Path(botorch_galvanic.__file__).parent
BEST = "experiment generation_strategy optimization_config trial_indices use_model_predictions"
WRAPPED = [
    (slice._prepare_data, "experiment"),
    (contour._prepare_data, "experiment"),
    (utility_progression.get_trace, "experiment"),
    (data_utils._extract_arm_data, "experiment"),
    (BestPointMixin._get_best_trial, BEST),
    (BestPointMixin._get_pareto_optimal_parameters, BEST),
    (BestPointMixin._to_best_point_tuple, "experiment"),
    (best_point.get_best_parameters_from_model_predictions_with_trial_index, "experiment"),
    (CORE_ENCODER_REGISTRY[GenerationStrategy], "generation_strategy"),
    (CORE_ENCODER_REGISTRY[Experiment], "experiment"),
    (save.save_or_update_data_for_trials, "experiment"),
    (Encoder.experiment_data_to_sqa, "self experiment"),
    (Encoder.data_to_sqa, "self data"),
    (Decoder.experiment_from_sqa, "self experiment_sqa"),
    (GenerationStrategy.gen, "self experiment data n fixed_features num_trials"),
    (data_utils._extract_observation_data, "experiment data_loader_config data"),
    (BaseTrial.mark_completed, "self"),
    (_APIRunner.run, "self trial"),
    (_APIMetric.fetch_trial_data, "self trial"),
]


def test_private_attributes_are_where_they_are_looked_for():
    client = campaign(5)
    strategy = client._maybe_generation_strategy
    held = {
        "_maybe_experiment _experiment _storage_config _save_experiment_to_db_if_possible": client,
        "_db_id _experiment _curr _nodes": strategy,
        "_properties": client._experiment,
        "_generation_strategy": strategy.current_node,
        "_fitted_adapter": GeneratorSpec(Generators.SOBOL),
        "_model_space _experiment": strategy.adapter,
        "_outcomes _model _training_data _last_search_space_digest": Surrogate(),
        "_fit _fitted_adapter": GenerationNode,
    }
    missing = [n for names, holder in held.items() for n in names.split() if not hasattr(holder, n)]
    assert missing == []


@pytest.mark.parametrize("hook", ["_transform_inputs_for_cv", "_cross_validate"])
def test_overridden_hooks_take_the_stock_arguments(hook):
    ours, stock = (inspect.signature(getattr(c, hook)) for c in (SurrogateAdapter, Adapter))
    assert list(ours.parameters) == list(stock.parameters)


@pytest.mark.parametrize(("function", "first"), WRAPPED, ids=lambda x: getattr(x, "__name__", ""))
def test_wrapped_functions_take_what_the_wrappers_pass(function, first):
    assert " ".join(inspect.signature(function.__wrapped__).parameters).startswith(first)


def test_registering_again_wraps_nothing_twice():
    before = data_utils._extract_arm_data, slice._prepare_data, contour._prepare_data
    encoder = CORE_ENCODER_REGISTRY[GenerationStrategy]
    registration.register()
    assert (
        data_utils._extract_arm_data,
        slice._prepare_data,
        contour._prepare_data,
    ) == before
    assert CORE_ENCODER_REGISTRY[GenerationStrategy] is encoder


def test_no_other_module_of_a_front_reaches_for_a_private_name():
    found = []
    for path in [
        *PACKAGE.glob("ax/*.py"),
        *PACKAGE.glob("demo/*.py"),
        *PACKAGE.glob("study/plan/*.py"),
    ]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            private = (
                isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_"
            )
            if private and getattr(node.value, "id", None) != "self":
                found.append(f"{path.name}: {node.attr}")
    assert found == []
