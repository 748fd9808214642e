"""Thresholds, optima, several outputs, settings that cost each time, lists, trends and slips."""

import json

import numpy as np
import pandas as pd
import pytest
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig as Choice
from ax.api.configs import RangeParameterConfig as Range
from ax.exceptions.core import DataRequiredError, SearchSpaceExhausted

from botorch_galvanic import ax as plugin
from botorch_galvanic.ax.nodes import snapshot_of
from botorch_galvanic.learning import StopRule
from tests.ax.campaigns import (
    campaign,
    configured,
    current,
    frame,
    measure,
    play_round,
    predictions,
    random_runs,
    unrefined,
)

SQUARE = [Range("a", (0.0, 1.0), "float"), Range("b", (0.0, 1.0), "float")]


def bowl(a, b):
    return {
        "loss": (a - 0.7) ** 2 + (b - 0.3) ** 2 + 0.1 * np.sin(5 * a * b),
        "mass": a + 0.2 * b**2,
    }


def started(objective="-loss", constraints=None, staggered=True, **options):
    client = configured(SQUARE, objective=objective)
    client.configure_optimization(objective, constraints)
    client.configure_tracking_metrics(["mass", "loss"])
    strategy = (
        plugin.staggered_strategy(["a"], 2, 3, **options)
        if staggered
        else plugin.one_stage_strategy(6, **options)
    )
    client.set_generation_strategy(strategy)
    runs = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["a", "b"])
    plugin.attach_tables(client, runs.assign(**bowl(**runs)))
    return client


def play(client, function=bowl):
    if plugin.next_stage(client) == "environments":
        measure(client, plugin.next_batch(client))
    runs = plugin.next_batch(client)
    for trial, point in runs.items():
        client.complete_trial(trial, {k: float(v) for k, v in function(**point).items()})
    return frame(runs).assign(**function(**frame(runs)))


@pytest.mark.parametrize("staggered", [True, False])
def test_a_threshold_draws_runs_to_its_contour(staggered):
    client = started(goal="threshold", threshold=0.25, staggered=staggered)
    plain = play(started(staggered=staggered))
    assert (play(client)["loss"] - 0.25).abs().median() < (plain["loss"] - 0.25).abs().median() / 2
    history = plugin.error_history(client)
    assert 0 <= history["error"].iloc[-1] < history["error"].iloc[0] < 0.5
    corners = pd.DataFrame({"a": [0.7, 0.05], "b": [0.3, 0.95]})
    assert plugin.fitted_surrogate(client).probability_below(corners, 0.25).round().tolist() == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("objective", "constraints", "best"),
    [
        ("-loss", None, (0.67, 0.15)),
        ("loss", None, (0, 1)),
        ("-loss", ["mass <= 0.4"], (0.39, 0.22)),
        ("-loss - 0.6 * mass", None, (0.36, 0.2)),
    ],
)
def test_an_optimum_follows_the_objective_and_its_constraints(objective, constraints, best):
    client = started(objective, constraints, goal="optimum")
    runs = pd.concat([play(client), play(client)])
    assert np.linalg.norm(runs[["a", "b"]] - list(best), axis=1).min() < 0.08


@pytest.mark.parametrize("constraint", ["mass <= 0.4", "-2 * mass >= -0.8"])
def test_a_constraint_is_the_same_limit_however_it_is_written(constraint):
    assert snapshot_of(started(constraints=[constraint])).campaign.limits == {"mass": (None, 0.4)}


def test_a_constraint_keeps_accuracy_to_where_it_holds():
    assert play(started(constraints=["mass <= 0.4"], staggered=False))["mass"].max() < 0.55
    assert play(started(staggered=False))["mass"].max() > 0.7


def test_several_outputs_have_a_model_and_an_error_each_and_a_run_may_lack_one(tmp_path):
    client = started(metric=["loss", "mass"], target_error={"mass": 1e-9})
    measure(client, plugin.next_batch(client))
    for k, (trial, point) in enumerate(plugin.next_batch(client).items()):
        reports = bowl(**point) | [{}, {"loss": np.nan}][k % 2]
        client.complete_trial(trial, {"loss": reports["loss"]} if k == 0 else reports)
    plugin.save_client(client, tmp_path / "saved.json")
    client = plugin.load_client(tmp_path / "saved.json")
    runs = plugin.read_tables(client)[0]
    assert runs[["loss", "mass"]].count().tolist() == [15, 17]
    predicted = plugin.fitted_surrogate(client, metric="mass").predict(runs[["a", "b"]])
    assert predicted == pytest.approx(bowl(runs["a"], runs["b"])["mass"], abs=0.01)
    assert plugin.stop_reason(client, StopRule(target_error={"loss": 1, "mass": 1}))
    assert not plugin.stop_reason(client, StopRule(target_error={"loss": 1, "mass": 1e-12}))
    assert len(plugin.next_batch(client)) == 2


@pytest.mark.parametrize("goal", ["accuracy", "optimum"])
def test_with_revisit_a_round_keeps_to_its_settings_after_the_levels_are_used_up(goal):
    client = configured(
        [Choice("a", [0.1, 0.5, 0.9], "float", is_ordered=True), SQUARE[1]], objective="-loss"
    )
    client.set_generation_strategy(plugin.staggered_strategy(["a"], 1, 4, goal=goal, revisit=True))
    for _ in range(4):
        assert plugin.next_stage(client) == "environments"
        runs = play(client)
        assert runs["a"].nunique() == 1 and len(runs) == 4
    with pytest.raises(ValueError, match="costs each time it is set"):
        plugin.more_geometries(client)


def test_an_environment_of_ones_own_waits_until_it_is_measured():
    client = started()
    trial = plugin.attach_environment(client, {"a": 0.123}, measured=False)
    assert plugin.is_environment(client, trial) and not plugin.is_environment(client, 0)
    with pytest.raises(DataRequiredError):
        plugin.next_stage(client)
    client.complete_trial(trial)
    assert plugin.next_stage(client) == "runs"
    assert play(client)["a"].tolist() == [0.123] * 3
    with pytest.raises(ValueError, match=r"has the parameters \['a'\]"):
        plugin.attach_environment(client, {"a": 0.5, "b": 0.5})


@pytest.mark.parametrize("staggered", [True, False])
def test_only_candidates_are_run_each_once_until_none_is_left(staggered, tmp_path):
    generator = np.random.default_rng(1)
    listed = pd.DataFrame({"a": generator.random(4).repeat(4), "b": generator.random(16), "x": "?"})
    client, made = started(candidates=listed, staggered=staggered), []
    with pytest.raises(SearchSpaceExhausted):
        for _ in range(10):
            made += play(client)[["a", "b"]].to_numpy().tolist()
            client.save_to_json_file(str(tmp_path / "saved.json"))
            client = Client.load_from_json_file(str(tmp_path / "saved.json"))
    assert sorted(made) == sorted(listed[["a", "b"]].to_numpy().tolist())


def test_a_candidates_environment_may_be_measured_a_little_off():
    listed = pd.DataFrame({"a": np.repeat([0.2, 0.5, 0.8], 5), "b": np.linspace(0, 1, 15)})
    client = started(candidates=listed)
    environments = plugin.next_batch(client)
    for trial, point in environments.items():
        client.complete_trial(trial, {"a_measured": point["a"] + 0.01})
    runs = frame(plugin.next_batch(client))
    assert len(runs.assign(a=(runs["a"] - 0.01).round(9)).merge(listed)) == 6


def test_a_narrowed_domain_keeps_every_trial_and_bounds_the_next_batches():
    client = campaign(20)
    client.get_next_trials(1)
    plugin.set_domain(client, {"temperature": (45, 60), "length": (0.2, 0.3)})
    (environment,) = measure(client, client.get_next_trials(2)).values()
    assert 45 <= environment["temperature"] <= 60
    assert frame(client.get_next_trials(6))["length"].between(0.2, 0.3).all()
    assert plugin.fitted_surrogate(client).fit_.data.y == pytest.approx(random_runs(20)["current"])


def test_steps_and_choices_narrow():
    stepped = Range("a", (0.0, 1.0), "float", step_size=0.25)
    client = configured([stepped, Choice("b", [*"xyz"], "str", is_ordered=False)])
    plugin.set_domain(client, {"a": (0.4, 1.3), "b": [*"xy"]})
    values = [each.values for each in client._experiment.search_space.parameters.values()]
    assert values == [[0.5, 0.75, 1, 1.25], [*"xy"]]


def rough_model(table):
    return 2 * current(**table) * (1 + 0.2 * table["length"])


def test_a_trend_cuts_the_error_and_a_file_keeps_only_its_name(tmp_path):
    test = random_runs(100, seed=1)
    client = unrefined(14, trend=rough_model)
    helped, plain = (
        np.abs(predictions(c, test)[0] - test["current"]).mean() for c in (client, unrefined(14))
    )
    assert helped < plain / 3
    plugin.save_client(client, path := tmp_path / "saved.json")
    assert "rough_model" in json.dumps(json.loads(path.read_text())["generation_strategy"])
    with pytest.raises(ValueError, match=r"saved with the trend .*rough_model"):
        plugin.load_client(path).get_next_trials(2)
    assert play_round(plugin.load_client(path, trend=rough_model)) == play_round(client)


def test_a_slip_is_named_until_it_is_corrected_or_confirmed(tmp_path):
    client, true = unrefined(50), random_runs(50)["current"]
    client.attach_data(7, {"current": 10 * true[7]})
    with pytest.warns(UserWarning, match=r"current of trials \[7\] .* slip"):
        client.get_next_trials(2)
    plugin.confirm_trial(client, 7)
    plugin.save_client(client, tmp_path / "saved.json")
    for each in (client, plugin.load_client(tmp_path / "saved.json")):
        assert 7 not in plugin.suspect_trials(each).get("current", [])
    client.attach_data(7, {"current": 100 * true[7]})
    assert plugin.suspect_trials(client) == {"current": [7]}
    client.attach_data(7, {"current": true[7]})
    assert plugin.suspect_trials(client) == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "best"}, "'best'"),
        ({"goal": "threshold"}, "threshold"),
        ({"threshold": 0.2}, "threshold"),
        ({"goal": "threshold", "threshold": {"size": 1}}, r"names \['size'\]"),
        ({"trend": "solver"}, "trend must be a function"),
        ({"target_error": {"size": 1}}, r"names \['size'\]"),
        ({"metric": ["loss", "loss"]}, "distinct metric names"),
        ({"candidates": pd.DataFrame({"a": [0.5]})}, r"no column \['b'\]"),
        ({"candidates": pd.DataFrame({"a": [0.5], "b": ["x"]})}, "'x' in row 0 of b"),
        ({"candidates": pd.DataFrame({"a": [0.5], "b": [7]})}, "None of the candidates"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        plugin.next_batch(started(**options))
