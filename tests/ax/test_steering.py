"""More geometries, costs, a growing domain and stop rules."""

import io
import logging

import numpy as np
import pandas as pd
import pytest
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.exceptions.core import DataRequiredError
from ax.utils.common.logger import ROOT_STREAM_HANDLER

from botorch_galvanic.ax import (
    attach_tables,
    compare_costs,
    error_history,
    expand_domain,
    more_geometries,
    read_tables,
    stop_reason,
)
from botorch_galvanic.learning import StopRule
from tests.ax.campaigns import (
    COSTLY,
    campaign,
    configured,
    frame,
    measure,
    play_round,
    predictions,
    random_runs,
    ranges,
    simulate,
    unrefined,
)


def test_slow_steps_are_told_through_axs_own_handler(monkeypatch):
    monkeypatch.setattr("botorch_galvanic.campaign.fits.SLOW_FROM", 1)
    # Ax's own calls in earlier tests leave its log levels raised.
    logging.getLogger("ax.botorch_galvanic").setLevel(logging.NOTSET)
    monkeypatch.setattr(ROOT_STREAM_HANDLER, "level", logging.INFO)
    monkeypatch.setattr(ROOT_STREAM_HANDLER, "stream", shown := io.StringIO())
    unrefined(15, sizes=(2, 2)).get_next_trials(2)
    assert "ax.botorch_galvanic: Fitting the model of current to 15 runs." in shown.getvalue()


def test_a_round_of_geometries_alone_stays_in_measured_environments():
    client = campaign(0, sizes=(3, 3))
    environments, _ = play_round(client)
    runs = more_geometries(client)
    table = read_tables(client)[0].loc[list(runs)]
    assert table["round_index"].tolist() == [2] * 9
    assert table[COSTLY].to_dict("records") == [environments[i] for i in table["environment_id"]]
    assert not read_tables(client)[0].duplicated(list(frame(runs))).any()
    with pytest.raises(DataRequiredError):
        client.get_next_trials(3)
    simulate(client, runs)
    chosen = simulate(client, more_geometries(client, 4, environments=[1]))
    assert frame(chosen)[COSTLY].to_dict("records") == [environments[1]] * 4
    assert list(frame(client.get_next_trials(3))) == COSTLY


def test_the_environments_of_attached_runs_count_as_measured():
    runs = frame(more_geometries(campaign(10), 5))
    assert len(runs.merge(random_runs(10)[COSTLY])) == 5


def test_more_geometries_says_why_it_cannot():
    client = campaign(0)
    with pytest.raises(ValueError, match="no measured environment"):
        more_geometries(client)
    measure(client, client.get_next_trials(2))
    with pytest.raises(ValueError, match="round has trials left"):
        more_geometries(client)
    client.get_next_trials(6)
    with pytest.raises(ValueError, match=r"Trials \[3\] are not completed environments"):
        more_geometries(client, environments=[3])


def test_the_cost_of_a_scan_decides_between_environments_and_geometries():
    client = unrefined(0, sizes=(6, 3))
    play_round(client)
    cheap, dear = compare_costs(client, 0.1, 1), compare_costs(client, 1e6, 1)
    assert (cheap.best, dear.best) == ("environment", "geometries")
    assert (dear.environment_cost, dear.geometry_cost) == (1e6 + 3, 3)
    assert len(client._experiment.trials) == 24


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_grown_domain_is_explored_and_keeps_its_runs(method):
    client = campaign(30, sizes=(3, 3), method=method, acquisition="sd")
    client._experiment._properties["immutable_search_space_and_opt_config"] = True
    expand_domain(client, {"temperature": (20, 90), "length": (0.1, 3)})
    environments, runs = map(frame, play_round(client))
    assert 55 < environments["temperature"].max() <= 90
    assert 1.5 < runs["length"].max() <= 3
    assert len(read_tables(client)[0]) == 39


def test_steps_and_choices_grow():
    stepped = RangeParameterConfig("a", (0.25, 0.75), "float", step_size=0.25)
    client = configured([stepped, ChoiceParameterConfig("b", [*"xyz"], "str", is_ordered=False)])
    play_round(campaign(0, client=client, costly=["a"]), lambda a, b: a + ord(b))
    expand_domain(client, {"a": (0, 1.3), "b": [*"wxyz"]})
    assert client._experiment.search_space["a"].values == [0, 0.25, 0.5, 0.75, 1, 1.25]
    measure(client, client.get_next_trials(2))
    assert "w" in set(frame(client.get_next_trials(6))["b"])


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ({"length": (2, 0)}, "length, 2 to 0"),
        ({"length": (0.5, 2)}, "contain the present"),
        ({"length": (0, np.nan)}, "finite"),
        ({"length": (0, 1, 2)}, r"takes \(low, high\)"),
        ({"length": 2}, r"takes \(low, high\)"),
        ({"length": ("0", "2")}, "takes numbers"),
        ({"film": (0, 1)}, "log scale"),
        ({"lenght": (0, 2)}, "lenght"),
    ],
)
def test_bad_bounds_are_named_and_change_nothing(bounds, cause):
    client = campaign(0)
    with pytest.raises(ValueError, match=cause):
        expand_domain(client, {"temperature": (0, 99)} | bounds)
    assert client._experiment.search_space["temperature"].upper == 50


def test_an_integer_range_needs_whole_bounds():
    client = configured([*ranges(), RangeParameterConfig("rpm", (1, 900), "int")])
    with pytest.raises(ValueError, match=r"whole bounds, not 0\.5"):
        expand_domain(client, {"rpm": (0.5, 1000)})


def test_the_history_refuses_a_negative_length():
    with pytest.raises(ValueError, match="last must be"):
        error_history(campaign(0), last=-1)


def test_the_history_counts_costs_and_tracks_the_true_error():
    client, test, true_errors = unrefined(15, sizes=(4, 4)), random_runs(200, seed=1), []
    for round_ in range(3):
        if round_:
            failed, *others = client.get_next_trials(4)
            client.mark_trial_failed(failed)
            measure(client, others)
            simulate(client, client.get_next_trials(12))
        true_errors.append(np.abs(predictions(client, test)[0] - test["current"]).mean())
    history = error_history(client, scan_cost=100, simulation_cost=1)
    counts = history[["round", "environments", "runs", "cost"]].to_numpy().tolist()
    assert counts == [[0, 0, 15, 0], [1, 3, 27, 412], [2, 6, 39, 824]]
    assert (history["error"] / true_errors).between(0.5, 10).all()
    pd.testing.assert_frame_equal(error_history(client, 100, 1, last=1), history[2:].set_axis([0]))

    error = history["error"].iloc[-1]
    assert "target" in stop_reason(client, StopRule(target_error=1.01 * error))
    assert "budget" in stop_reason(client, StopRule(budget=39))
    assert "824" in stop_reason(client, StopRule(max_cost=800), 100, 1)
    assert "saturated" in stop_reason(client, StopRule(saturation=0.999, patience=2))
    assert stop_reason(client, StopRule(40, 0.99 * error, saturation=0.01, patience=2)) is None


def test_a_well_known_corner_does_not_meet_the_target_for_the_whole_domain():
    client = campaign(0)
    assert stop_reason(client, StopRule(target_error=1)) is None
    attach_tables(client, random_runs(60))
    rule = StopRule(target_error=2 * error_history(client)["error"].item())
    assert stop_reason(client, rule)
    expand_domain(client, {"temperature": (0, 150), "length": (0, 5)})
    assert stop_reason(client, rule) is None
