"""The plug-in inside stock Ax: its nodes, its optimization and its analyses."""

import numpy as np
import pytest
import torch
from ax.adapter.cross_validation import cross_validate as ax_cross_validate
from ax.adapter.registry import Generators
from ax.analysis.plotly.cross_validation import CrossValidationPlot
from ax.analysis.plotly.objective_p_feasible_frontier import ObjectivePFeasibleFrontierPlot
from ax.analysis.plotly.sensitivity import SensitivityAnalysisPlot
from ax.analysis.plotly.surface.contour import ContourPlot
from ax.analysis.plotly.surface.slice import SlicePlot
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from ax.core.analysis_card import ErrorAnalysisCard
from ax.exceptions.core import UnsupportedError
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec
from ax.generators.torch.botorch_modular.surrogate import ModelConfig, SurrogateSpec
from botorch.acquisition.multi_objective.parego import qLogNParEGO

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.ax import (
    attach_tables,
    fitted_surrogate,
    load_client,
    one_stage_strategy,
    read_tables,
    registration,
    save_client,
    staggered_strategy,
    switch_strategy,
)
from botorch_galvanic.learning import cross_validate
from botorch_galvanic.models import FittedGP
from tests.ax.campaigns import (
    BOX,
    COSTLY,
    campaign,
    configured,
    current,
    frame,
    predictions,
    random_runs,
    simulate,
    unrefined,
)


def stock_strategy(acquisition=None, **generator):
    options = {"optimizer_kwargs": {"num_restarts": 2, "raw_samples": 64}}
    spec = GeneratorSpec(
        Generators.BOTORCH_MODULAR,
        generator_kwargs={"botorch_acqf_class": acquisition, **generator},
        generator_gen_kwargs={"model_gen_options": options},
    )
    return GenerationStrategy(nodes=[GenerationNode("Stock", [spec])])


def cards_of(client, analyses=None):
    groups = client.compute_analyses(analyses, display=False)
    cards = [card for group in groups for card in group.flatten()]
    assert not [card.blob for card in cards if isinstance(card, ErrorAnalysisCard)]
    return {card.name: card.df for card in reversed(cards)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """It has a measured value, the NaN that a metric gives an environment, and work pending."""
    client = unrefined(25, sizes=(3, 3))
    first, second, _ = client.get_next_trials(3)
    client.complete_trial(second, {"current": np.nan})
    client.complete_trial(first, {"temperature_measured": 50.6})
    simulate(client, client.get_next_trials(2))
    client.get_next_trials(1)
    save_client(client, path := tmp_path_factory.mktemp("stock") / "saved.json")
    return path


@pytest.mark.parametrize("acquisition", [PredictiveSD, ExpectedInformationGain, VarianceReduction])
def test_a_stock_node_maximizes_each_acquisition_function_after_a_load(acquisition, tmp_path):
    registration.register()
    client = configured([RangeParameterConfig("x", (10, 30), "float")])
    client.configure_optimization("-current", ["mass <= 100"])
    for x in (10.0, 11.0, 12.5, 14.0, 15.0, 16.0, 29.0, 30.0):
        client.complete_trial(client.attach_trial({"x": x}), {"current": np.sin(x / 2), "mass": x})
    client.set_generation_strategy(stock_strategy(acquisition))
    client.save_to_json_file(str(tmp_path / "saved.json"))
    client = Client.load_from_json_file(str(tmp_path / "saved.json"))
    first, second = frame(client.get_next_trials(2))["x"]

    model = client._generation_strategy.adapter.botorch_model
    bounds = (
        {} if acquisition is PredictiveSD else {"bounds": torch.tensor([[10.0], [30]]).double()}
    )
    grid = torch.linspace(10, 30, 801).double().view(-1, 1, 1)
    for chosen, pending in ((first, None), (second, grid.new_tensor([[first]]))):
        score = acquisition(model, **bounds, output_index=0, X_pending=pending)
        assert score(grid.new_tensor([[[chosen]]])) > 0.95 * score(grid).max()
    assert 17 < first < 28
    assert abs(first - second) > 0.5
    save_client(client, tmp_path / "again.json")
    assert len(load_client(tmp_path / "again.json").get_next_trials(1)) == 1


@pytest.mark.filterwarnings("error:Mean of empty slice")
def test_an_optimization_switches_to_ours_and_back(tmp_path):
    client, test = configured(), random_runs(100, seed=1)
    client.configure_generation_strategy(initialization_budget=8, initialization_random_seed=0)
    simulate(client, client.get_next_trials(8))
    simulate(client, client.get_next_trials(1))
    client.get_next_trials(1)

    def error(client):
        return np.abs(predictions(client, test)[0] - test["current"]).mean()

    before = error(client)
    stock = switch_strategy(client, staggered_strategy(COSTLY, 4, 6))
    assert len(read_tables(client)[0]) == 10
    for trial, point in client.get_next_trials(4).items():
        client.complete_trial(trial, {"temperature_measured": point["temperature"] + 0.3})
    simulate(client, client.get_next_trials(24))
    assert error(client) < before / 2

    switch_strategy(client, stock)
    save_client(client, tmp_path / "saved.json")
    for each in (client, load_client(tmp_path / "saved.json")):
        assert len(each._generation_strategy.adapter.botorch_model.train_targets.flatten()) == 33
        assert error(each) < before
    assert list(client.get_next_trials(1)) == [38]
    assert client.summarize()["generation_node"].tolist()[-2:] == ["Geometry", "MBM"]
    assert "length" in cards_of(client, [SlicePlot("length", "current")])["SlicePlot"]


def test_the_whole_overview_works_after_a_stock_load(saved):
    client = Client.load_from_json_file(str(saved))
    cards = cards_of(client)
    assert {"ArmEffectsPlot", "SensitivityAnalysisPlot", "SlicePlot"} <= cards.keys()
    assert len(cards["Summary"]) == 31
    runs = read_tables(client)[0]
    assert cards["UtilityProgressionAnalysis"]["utility"].min() == runs["current"].min()
    best, _, trial, _ = client.get_best_parameterization()
    assert trial == runs["current"].idxmin()
    assert best == runs.loc[trial, [*BOX]].to_dict()


def test_the_cross_validation_plot_is_the_surrogates_own(saved):
    client = Client.load_from_json_file(str(saved))
    plotted = cards_of(client, [CrossValidationPlot()])["CrossValidationPlot"]
    expected = cross_validate(fitted_surrogate(client), "loo", np.arange(27)).predictions
    for column in ("observed", "predicted"):
        assert np.sort(plotted[column]) == pytest.approx(np.sort(expected[column]))


def test_folds_are_really_held_out():
    client = campaign(20)
    results = ax_cross_validate(client._generation_strategy.adapter, folds=2)
    groups = np.isin(
        np.arange(20), [result.observed.features.trial_index for result in results[:10]]
    )
    expected = cross_validate(fitted_surrogate(client), "loo", groups).predictions["predicted"]
    for result in results:
        trial = result.observed.features.trial_index
        assert result.predicted.means[0] == pytest.approx(expected[trial])


def test_surface_plots_mark_the_runs_and_pass_over_environments(saved):
    client = Client.load_from_json_file(str(saved))
    cards = cards_of(client, [SlicePlot("length"), ContourPlot("temperature", "length")])
    runs = read_tables(client)[0]
    assert set(cards["SlicePlot"].query("sampled")["trial_index"]) == set(runs.index)
    assert cards["ContourPlot"]["current_mean"].between(1e-4, 1).all()


def test_each_metric_of_the_runs_is_predicted_and_analysed():
    client, runs = campaign(0), random_runs(30)
    client.configure_tracking_metrics(["mass"])
    mass = 2 * runs["length"] - runs["temperature"] / 30
    attach_tables(client, runs[:25].assign(mass=mass))
    attach_tables(client, runs[25:])
    assert predictions(client, runs, "mass")[0] == pytest.approx(mass, abs=0.01)
    cards = cards_of(
        client, [SensitivityAnalysisPlot("mass", order="first"), CrossValidationPlot()]
    )
    shares = cards["SensitivityAnalysisPlot"].set_index("parameter_name")["sensitivity"]
    assert shares["length"] == pytest.approx(1.8**2 / (1.8**2 + 1), abs=0.05)
    assert shares["temperature"] == pytest.approx(-1 / (1.8**2 + 1), abs=0.05)


def test_there_is_no_model_before_there_are_runs():
    client = campaign(0)
    trial, _ = client.get_next_trials(2)
    client.complete_trial(trial, {"temperature_measured": 31.7})
    assert client.summarize()["temperature_measured"][0] == 31.7
    with pytest.raises(UnsupportedError, match="not predictive"):
        predictions(client, random_runs(1))


def test_the_overview_works_before_there_is_a_model():
    client = campaign(0)
    cards_of(client)
    first, _ = client.get_next_trials(2)
    client.complete_trial(first, {"temperature_measured": 31.7})
    simulate(client, client.get_next_trials(1))
    cards = cards_of(client)
    assert len(cards["Summary"]) == 3
    assert "CrossValidationPlot" not in cards


def test_a_constraint_may_be_relative_to_the_baseline():
    client, runs = configured(), random_runs(20)
    client.configure_optimization("-current", ["mass >= 1.2 * baseline"])
    attach_tables(campaign(0, client=client), runs.assign(mass=runs["length"]))
    baseline = {"temperature": 30.0, "chloride": 1.0, "film": 1e-3, "length": 0.5}
    trial = client.attach_baseline(baseline)
    client.complete_trial(trial, {"current": current(**baseline), "mass": 0.5})
    _, _, best, _ = client.get_best_parameterization()
    assert best == runs.query("length >= 0.6")["current"].idxmin()


@pytest.mark.filterwarnings("ignore:NSGA-II only returned")
def test_constraints_and_several_objectives_keep_their_analyses():
    client, runs = configured(objective="-current, mass"), random_runs(20)
    runs["mass"] = 2 * runs["length"]
    attach_tables(unrefined(0, client=client, metric="current"), runs)
    client.get_next_trials(2)
    frontier = runs.loc[[trial for _, _, trial, _ in client.get_pareto_frontier()]]
    assert len(frontier) > 0
    for run in frontier.itertuples():
        assert not ((runs["current"] < 0.9 * run.current) & (runs["mass"] > run.mass)).any()

    client.configure_optimization("-current", ["mass >= 1.2"])
    assert client.get_best_parameterization()[2] == runs.query("mass >= 1.2")["current"].idxmin()
    assert len(cards_of(client, [ObjectivePFeasibleFrontierPlot()])) == 1


@pytest.mark.parametrize("stock", [False, True], ids=["ours", "stock"])
def test_a_run_counts_at_its_measured_values_under_any_strategy(stock):
    client = configured([RangeParameterConfig("x", (0, 1), "float")])
    client.set_generation_strategy(one_stage_strategy())
    used = np.linspace(0.05, 0.95, 10)
    for proposed, x in zip(used[::-1].round(1), used, strict=True):
        trial = client.attach_trial({"x": float(proposed)})
        client.complete_trial(trial, {"current": 1 + 4 * (x - 0.25) ** 2, "x_measured": x})
    if stock:
        switch_strategy(client, stock_strategy())
    assert client.predict([{"x": 0.95}])[0]["current"][0] == pytest.approx(2.96, abs=0.05)
    for from_model in (True, False):
        best, outcome, trial, _ = client.get_best_parameterization(from_model)
        assert (best, trial) == ({"x": used[2]}, 2), from_model
        assert outcome["current"][0] == pytest.approx(1, abs=0.01)
        assert np.isnan(outcome["current"][1]) != from_model


def test_our_gp_fits_itself_inside_a_stock_node_and_is_saved(tmp_path):
    spec = GeneratorSpec(
        Generators.BOTORCH_MODULAR,
        {
            "surrogate_spec": SurrogateSpec(
                model_configs=[ModelConfig(botorch_model_class=FittedGP)]
            )
        },
    )
    client = campaign(30)
    switch_strategy(client, GenerationStrategy(nodes=[GenerationNode("Stock", [spec])]))
    save_client(client, tmp_path / "saved.json")
    client = load_client(tmp_path / "saved.json")
    model = client._generation_strategy.adapter.botorch_model
    assert type(model) is FittedGP and model.freedom > 0
    assert len(client.get_next_trials(1)) == 1


@pytest.mark.parametrize(
    ("objective", "constraints", "mass"),
    [
        ("-current", None, lambda length: 2 * length),
        ("-current", None, lambda length: 3.0),
        ("-current", None, lambda length: 2 * length if length > 0.5 else None),
        ("-current", ["mass <= 1"], lambda length: (2 * length, 0.01)),
        ("-current + 0.1 * mass", None, lambda length: 2 * length),
        ("-current, mass", ["current <= 1", "mass >= 0"], lambda length: 2 * length),
    ],
    ids=["tracked", "constant", "of some runs", "constraint with errors", "summed", "objective"],
)
# BoTorch's optimizer takes joint samples at exact runs, whose covariance is singular.
@pytest.mark.filterwarnings("ignore:A not p.d.", "ignore:Negative variance")
@pytest.mark.filterwarnings("ignore:Optimization failed", "ignore:Data .outcome observations")
def test_our_gp_takes_a_second_metric_inside_a_stock_node(objective, constraints, mass):
    client = configured([RangeParameterConfig("length", (0.1, 1), "float")])
    client.configure_optimization(objective, constraints)
    for length in np.linspace(0.1, 1, 8).tolist():
        results = {"current": length**2} | ({"mass": mass(length)} if mass(length) else {})
        client.complete_trial(client.attach_trial({"length": length}), results)
    spec = SurrogateSpec(model_configs=[ModelConfig(botorch_model_class=FittedGP)])
    # Ax's own choice for a front compiles an extension on first use, which takes over a minute.
    acquisition = qLogNParEGO if "," in objective else None
    client.set_generation_strategy(stock_strategy(acquisition, surrogate_spec=spec))
    assert len(client.get_next_trials(1)) == 1
    models = client._generation_strategy.adapter.botorch_model.models
    assert [type(model) for model in models] == [FittedGP] * 2
    (predicted,) = client.predict([{"length": 0.7}])
    assert predicted["current"][0] == pytest.approx(0.49, abs=0.01)
    assert predicted["mass"][0] == pytest.approx(np.ravel(mass(0.7))[0], abs=0.02)
