"""Fronts, slices, targets, conditions and bounds, through the stock `Client` and its storage."""

import numpy as np
import pandas as pd
import pytest
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig as Choice
from ax.api.configs import RangeParameterConfig as Range

from botorch_galvanic import ax as plugin
from botorch_galvanic.ax.nodes import snapshot_of
from botorch_galvanic.learning import StopRule
from tests.ax.campaigns import configured, frame
from tests.ax.test_goals import SQUARE, bowl, play, started

CORNER = pd.DataFrame({"a": [0.8, 0.9, 1.0], "weight": [1, 2, 1]})


def wells(a, b):
    """The front is the line from one well to the other."""
    return {"loss": (a - 0.2) ** 2 + (b - 0.3) ** 2, "mass": (a - 0.8) ** 2 + (b - 0.3) ** 2}


def begun(function, objective, constraints=None, staggered=True, storage=None, n=12, **options):
    client = configured(SQUARE, storage=storage)
    client.configure_optimization(objective, constraints)
    client.configure_tracking_metrics(["loss", "mass"])
    client.set_generation_strategy(
        plugin.staggered_strategy(["a"], 3, 2, **options)
        if staggered
        else plugin.one_stage_strategy(6, **options)
    )
    runs = pd.DataFrame(np.random.default_rng(0).random((n, 2)), columns=["a", "b"])
    plugin.attach_tables(client, runs.assign(**function(**runs)))
    return client


def falls_to_a_stop(client, **options):
    """The error falls, and a rule stops on a target above it but not on one below."""
    first, *_, last = plugin.error_history(client, **options)["error"]
    assert 0 <= last < first
    assert plugin.stop_reason(client, StopRule(target_error=2 * first), **options)
    assert not last or not plugin.stop_reason(client, StopRule(target_error=last / 2), **options)


@pytest.mark.parametrize("staggered", [True, False])
def test_several_objectives_trace_the_front_and_not_its_ends(staggered):
    client = begun(wells, "-loss, -mass", staggered=staggered, goal="optimum")
    runs = pd.concat([play(client, wells), play(client, wells)])
    on_front = runs[(runs["b"] - 0.3).abs() < 0.1]
    assert (np.histogram(on_front["a"], [0.15, 0.4, 0.6, 0.85])[0] > 0).all()
    falls_to_a_stop(client)
    assert len(client.get_pareto_frontier()) >= 3


def test_a_threshold_on_an_objective_marks_the_part_of_the_front_that_matters():
    client = begun(wells, "-loss, -mass", ["loss <= 0.06"], staggered=False, goal="optimum")
    assert snapshot_of(client).campaign.limits == {"loss": (None, 0.06)}
    assert play(client, wells)["loss"].median() < 0.06


@pytest.mark.parametrize("staggered", [True, False])
def test_fixed_parameters_seek_the_best_of_their_own_slice(staggered):
    def ridge(a, b):
        return {"loss": 3 * a + (b - 0.7) ** 2, "mass": a}

    client, fixed = begun(ridge, "-loss", staggered=staggered, n=20, goal="optimum"), {"a": 0.9}
    for _ in range(1 + staggered):
        trials = client.get_next_trials(2, fixed)
        for trial, point in trials.items():
            client.complete_trial(trial, ridge(**point) if "b" in point else None)
    assert (frame(trials)["b"] - 0.7).abs().min() < 0.05
    falls_to_a_stop(client, fixed_parameters=fixed)


@pytest.mark.parametrize(
    ("objective", "target", "staggered"),
    [
        ("-loss", 0.3, True),
        ("loss", {"mass": 0.5}, False),
        ("loss", {"loss": 0.15, "mass": 0.5}, True),
        ("loss, mass", {"loss": 0.15, "mass": 0.5}, False),
    ],
)
def test_a_target_is_neared_and_the_best_trial_is_the_nearest(objective, target, staggered):
    client = begun(bowl, objective, staggered=staggered, goal="optimum", target=target)
    play(client), play(client)
    wanted = target if isinstance(target, dict) else {"loss": target}
    for predicted in (True, False):
        if "," in objective:
            ((point, outcomes, _, _),) = client.get_pareto_frontier(predicted)
        else:
            point, outcomes, _, _ = client.get_best_parameterization(predicted)
        for name, value in wanted.items():
            assert bowl(**point)[name] == pytest.approx(value, abs=0.01)
            assert outcomes[name][0] == pytest.approx(value, abs=0.01)
    falls_to_a_stop(client)


@pytest.mark.parametrize("staggered", [True, False])
def test_runs_go_to_the_conditions_that_matter(staggered):
    client = started(where=CORNER, staggered=staggered)
    assert play(client)["a"].median() > 0.75
    falls_to_a_stop(client)


def test_conditions_may_hold_parameters_that_cannot_vary():
    client = configured([*SQUARE, Choice("cell", ["flat"], "str")], objective="loss")
    client.set_generation_strategy(plugin.one_stage_strategy(3, where=CORNER.assign(cell="flat")))
    assert len(client.get_next_trials(3)) == 3


@pytest.mark.parametrize("bounds", [(0, 100), {"loss": (0, 100)}])
def test_predictions_keep_to_the_outputs_bounds(bounds):
    client = configured([Range("a", (0.0, 3.0), "float")], objective="loss")
    client.set_generation_strategy(plugin.one_stage_strategy(output_bounds=bounds))
    a = np.linspace(0, 1, 8)
    plugin.attach_tables(client, pd.DataFrame({"a": a, "loss": 10 + 85 * a}))
    assert 95 <= client.predict([{"a": 1.5}])[0]["loss"][0] <= 100
    low, high = plugin.fitted_surrogate(client).predict_interval(pd.DataFrame({"a": [1.5, 3]}))
    assert (low >= 0).all() and (high <= 100).all()


def test_a_doubtful_peak_is_named_but_kept():
    X = np.random.default_rng(1).random((30, 3))
    y = 10 + X[:, 0] + 5 * np.exp(-((X - 0.6) ** 2).sum(1) / 0.04)
    client = configured([Range(name, (0.0, 1.0), "float") for name in "abc"], objective="y")
    client.set_generation_strategy(plugin.one_stage_strategy(2, goal="optimum"))
    plugin.attach_tables(client, pd.DataFrame(X, columns=[*"abc"]).assign(y=y))
    assert plugin.suspect_trials(client) == {}
    assert y.argmax() in plugin.doubtful_trials(client)["y"]
    with pytest.warns(UserWarning, match=rf"y of trials .*{y.argmax()}.* is kept"):
        client.get_next_trials(2)
    plugin.confirm_trial(client, int(y.argmax()))
    assert y.argmax() not in plugin.doubtful_trials(client).get("y", [])


@pytest.mark.parametrize(
    ("objective", "options"),
    [
        ("-loss, -mass", {"goal": "optimum"}),
        ("loss", {"goal": "optimum", "target": {"loss": np.float64(0.15), "mass": 0.5}}),
        ("loss", {"where": CORNER, "output_bounds": (np.int64(0), None)}),
    ],
    ids=["front", "target", "where"],
)
def test_json_and_sql_give_the_same_next_batch(objective, options, database, tmp_path):
    client = begun(bowl, objective, storage=database, **options)
    client.save_to_json_file(str(tmp_path / "saved.json"))
    stored = Client.load_from_database("campaign", database)
    expected = Client.load_from_json_file(str(tmp_path / "saved.json")).get_next_trials(3)
    assert snapshot_of(stored).front == snapshot_of(client).front
    assert (
        stored.get_next_trials(3)
        == expected
        == begun(bowl, objective, **options).get_next_trials(3)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": 0.3}, "target"),
        ({"goal": "optimum", "target": {"size": 1}}, "target='size' is not among"),
        ({"goal": "optimum", "target": np.nan}, "target"),
        ({"where": pd.DataFrame({"size": [1]})}, "size"),
        ({"output_bounds": (1, 0)}, "output_bounds"),
        ({"output_bounds": {"size": (0, 1)}}, "size"),
        ({"were": CORNER}, r"not \['were'\]"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        plugin.next_batch(started(**options))
