"""`complete_trial` accepts anything, so the next generation must not."""

import math

import pytest
from ax.api.configs import ChoiceParameterConfig, DerivedParameterConfig, RangeParameterConfig

from botorch_galvanic.ax import attach_tables, discard_trial, fitted_surrogate, read_tables
from tests.ax.campaigns import (
    BOX,
    campaign,
    configured,
    current,
    frame,
    measure,
    predictions,
    random_runs,
    ranges,
    simulate,
    unrefined,
)


def test_measured_values_go_into_the_arms_exactly_even_past_the_bounds():
    client = unrefined()
    first, second = client.get_next_trials(2)
    client.complete_trial(first, {"temperature_measured": 50.6, "chloride_measured": 0.3})
    client.complete_trial(second, {"chloride_measured": (0.25, 0.01)})
    runs = frame(simulate(client, client.get_next_trials(6)))
    assert runs["temperature"].tolist()[:3] == [50.6] * 3
    assert runs["chloride"].tolist() == [0.3] * 3 + [0.25] * 3
    assert fitted_surrogate(client).fit_.data.X[20:].tolist() == runs.to_numpy().tolist()
    assert len(client._generation_strategy.adapter.get_training_data(True).arm_data) == 26


def test_two_environments_measured_at_the_same_values_get_different_geometries():
    client = campaign()
    for trial in client.get_next_trials(2):
        client.complete_trial(trial, {"temperature_measured": 30, "chloride_measured": 1})
    assert len(frame(client.get_next_trials(6)).drop_duplicates()) == 6
    assert read_tables(client)[0]["environment_id"].dropna().tolist() == [20] * 3 + [21] * 3


@pytest.mark.parametrize(
    ("reported", "mend"),
    [
        ({"temperature": 31.7}, {}),
        ({"temprature_measured": 31.7}, {}),
        ({"temperature_measured": math.nan}, {}),
        ({"temperature_measured": math.inf}, {}),
        ({"chloride_measured": 0.0}, {"chloride_measured": 1.0}),
        ({"film_measured": 1e-3}, {"film_measured": math.nan}),
        ({"current": 0.0}, {"current": math.nan}),
    ],
    ids=str,
)
def test_a_misreported_environment_is_named_and_can_be_mended(reported, mend):
    client = campaign(0)
    trial, _ = client.get_next_trials(2)
    client.complete_trial(trial, reported)
    with pytest.raises(ValueError, match=rf"Trial 0 .*{next(iter(reported))}.*attach_data\(0"):
        client.get_next_trials(6)
    client.attach_data(trial, {"temperature_measured": 31.7} | mend)
    assert frame(client.get_next_trials(6))["temperature"].tolist() == [31.7] * 3


def test_the_mend_for_a_misspelling_names_the_parameter_that_was_meant():
    client = campaign(0)
    first, second = client.get_next_trials(2)
    client.complete_trial(first, {"Chlorid_measured": 2.0})
    client.complete_trial(second, {"current": 0.0})
    with pytest.raises(ValueError, match=r'attach_data\(0, {"chloride_measured": 2.0}') as error:
        client.get_next_trials(6)
    assert '{"temperature_measured"' not in str(error.value)


def test_a_misspelt_measurement_of_a_run_is_named_but_other_metrics_are_not():
    client = campaign(0)
    trial = client.attach_trial(random_runs(1)[[*BOX]].iloc[0].to_dict())
    client.complete_trial(trial, {"current": 1.0, "mass_measured": 7.0, "length_measure": 0.5})
    with pytest.raises(ValueError, match=r'attach_data\(0, {"length_measured": 0.5}'):
        client.get_next_trials(2)
    client.attach_data(trial, {"length_measured": 0.5})
    assert read_tables(client)[0]["length"].item() == 0.5


def test_a_derived_parameter_follows_the_measured_value():
    def measured_at_30():
        kelvin = DerivedParameterConfig("kelvin", "temperature + 273", "float")
        costly = ["temperature", "chloride", "kelvin"]
        client = campaign(0, client=configured([*ranges(), kelvin]), costly=costly)
        trial, _ = client.get_next_trials(2)
        client.complete_trial(trial, {"temperature_measured": 30.0})
        return client

    client = measured_at_30()
    assert read_tables(client)[1].loc[0, "kelvin"] == 303
    singly = client.get_next_trials(1) | client.get_next_trials(1) | client.get_next_trials(1)
    assert singly == measured_at_30().get_next_trials(3)
    assert frame(singly)["kelvin"].tolist() == [303] * 3


def test_an_output_may_be_named_like_a_measurement():
    client = campaign(0, client=configured(objective="current_measured"))
    runs = random_runs(20)
    attach_tables(client, runs.rename(columns={"current": "current_measured"}))
    predicted, _ = predictions(client, runs, "current_measured")
    assert predicted == pytest.approx(runs["current"], rel=0.05)


def test_other_readings_may_accompany_a_fully_measured_environment():
    client = campaign(0)
    trial, _ = client.get_next_trials(2)
    client.complete_trial(trial, {"temperature_measured": 30, "chloride_measured": 1, "pH": 6.5})
    assert len(client.get_next_trials(6)) == 3


@pytest.mark.parametrize(
    ("reported", "cause"),
    [
        (None, "no data"),
        ({"curent": 1.0}, "only curent"),
        ({"current": math.nan}, "nan, which is not a finite"),
        ({"current": -math.inf}, "-inf, which is not a finite"),
        ({"current": (1.0, -0.1)}, "standard error of -0.1"),
    ],
    ids=str,
)
@pytest.mark.parametrize("discard", [False, True])
def test_a_misreported_run_is_named_and_can_be_mended_or_discarded(reported, cause, discard):
    client = campaign(0, sizes=(1, 2))
    measure(client, client.get_next_trials(1))
    trial, _ = client.get_next_trials(2)
    client.complete_trial(trial, reported)
    with pytest.raises(ValueError, match=rf"Trial 1 .*{cause}.*attach_data\(1"):
        client.get_next_trials(1)
    discard_trial(client, trial) if discard else client.attach_data(trial, {"current": 2.0})
    run = read_tables(client)[0].loc[trial]
    assert run["trial_status"] == "failed" if discard else run["current"] == 2.0


def test_a_run_may_be_measured_at_other_values_too():
    client = unrefined()
    point = random_runs(1, seed=4)[[*BOX]].iloc[0].to_dict()
    trial = client.attach_trial(point)
    client.complete_trial(trial, {"current": current(**point | {"length": 0.99}), "length": 0.99})
    with pytest.raises(ValueError, match="length_measured"):
        client.get_next_trials(2)
    client.attach_data(trial, {"length_measured": 0.99})
    run = read_tables(client)[0].loc[[trial]]
    assert run["length"].item() == 0.99
    # To an ammeter's 2%. At the proposed length the current is far from that.
    assert predictions(client, run)[0] == pytest.approx(run["current"].item(), rel=0.02)
    assert current(**point) != pytest.approx(run["current"].item(), rel=0.1)


def test_the_last_step_of_a_progression_is_the_result():
    client = campaign(0)
    trial = client.attach_trial(random_runs(1)[[*BOX]].iloc[0].to_dict())
    client.attach_data(trial, {"current": 3.0}, progression=9)
    client.complete_trial(trial, {"current": 5.0}, progression=2)
    assert read_tables(client)[0]["current"].tolist() == [3.0]


def test_a_whole_number_cannot_be_measured_as_a_fraction():
    client = configured([*ranges(), RangeParameterConfig("rpm", (0, 900), "int")])
    campaign(0, client=client, costly=["rpm"])
    trial, _ = client.get_next_trials(2)
    client.complete_trial(trial, {"rpm_measured": 31.7})
    with pytest.raises(ValueError, match=r"rpm_measured = 31\.7"):
        client.get_next_trials(3)
    client.attach_data(trial, {"rpm_measured": 32.0})
    assert [repr(run["rpm"]) for run in client.get_next_trials(3).values()] == ["32"] * 3


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_run_of_another_alloy_is_left_out_with_a_warning():
    client = configured([*ranges(), ChoiceParameterConfig("alloy", ["7050"], "str")])
    campaign(0, client=client)
    attach_tables(client, random_runs(5))
    point = random_runs(1)[[*BOX]].iloc[0].to_dict() | {"alloy": "2024"}
    client.complete_trial(client.attach_trial(point), {"current": 9.0})
    with pytest.warns(UserWarning, match=r"leaves out 1 completed trials, starting with \[5\]"):
        assert len(read_tables(client)[0]) == 5


def test_trials_that_were_read_before_follow_each_later_change():
    client = campaign(6)
    assert read_tables(client)[0]["trial_status"].eq("completed").all()
    client.attach_data(1, {"current": (0.5, 0.1), "length_measured": 0.75})
    discard_trial(client, 2)
    runs = read_tables(client)[0]
    assert runs.loc[1, ["current", "current_sem", "length"]].tolist() == [0.5, 0.1, 0.75]
    assert runs.loc[2, "trial_status"] == "failed"
    client.configure_optimization("mass")
    with pytest.raises(ValueError, match="Trial 0 was completed without mass"):
        read_tables(client)
