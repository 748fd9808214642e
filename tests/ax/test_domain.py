"""Every kind of parameter and constraint."""

import itertools

import numpy as np
import pytest
from ax.api.configs import ChoiceParameterConfig as Choice
from ax.api.configs import DerivedParameterConfig as Derived
from ax.api.configs import RangeParameterConfig as Range
from ax.exceptions.core import SearchSpaceExhausted

from botorch_galvanic.ax import fitted_surrogate, one_stage_strategy, read_tables
from botorch_galvanic.campaign.planning import Planning
from tests.ax.campaigns import campaign, configured, frame, measure, play_round, simulate, unrefined

MIXED = [
    Choice("cell", ["flat"], "str"),
    Range("length", (0.0, 1.0), "float"),
    Choice("salt", ["NaCl", "KCl", "MgCl2"], "str", is_ordered=False),
    Range("bolts", (1, 8), "int"),
    Range("temperature", (20, 50), "float", step_size=2.5),
    Choice("finish", ["rough", "ground", "polished"], "str", is_ordered=True),
    Range("film", (1e-5, 1e-2), "float", scaling="log"),
    Range("cycles", (1, 1000), "int", scaling="log"),
    Choice("primed", [False, True], "bool", is_ordered=True),
    Range("gap", (0.0, 1.0), "float"),
    Derived("span", "length + 2 * gap", "float"),
]


def mixed_current(salt, temperature, length, bolts, film, finish, **others):
    factor = {"NaCl": 1, "KCl": 2, "MgCl2": 4}[salt] * (1 + (finish == "rough"))
    return factor * temperature * (1 + length) * bolts**0.5 * film**0.2


@pytest.mark.parametrize("refine", [True, False])
def test_every_kind_of_parameter_and_constraint_is_honoured(refine):
    client = configured(MIXED, ["length + gap <= 0.9", "temperature + 40 * length <= 60"])
    campaign(0, client=client, costly=["temperature", "cell", "salt"], sizes=(3, 5), refine=refine)
    for _ in range(2):
        environments, runs = play_round(client, mixed_current)
        assert list(frame(environments)) == ["cell", "salt", "temperature"]
        assert len(frame(runs).drop_duplicates()) == 15
        for run in runs.values():
            client._experiment.search_space.validate_membership(run)
    assert frame(runs)["film"].min() < 1e-3
    assert fitted_surrogate(client).log_inputs_ == ["film", "cycles"]
    # An exact run is reproduced more closely than an ammeter would read it.
    predicted = [answer["current"][0] for answer in client.predict(list(runs.values()))]
    assert predicted == pytest.approx([mixed_current(**run) for run in runs.values()], rel=0.02)


def test_fine_steps_stay_on_a_linear_scale():
    parameters = [Range("a", (1, 100), "float", step_size=1), Range("b", (0, 1), "float")]
    client = campaign(0, client=configured(parameters), costly=["a"], sizes=(3, 2))
    play_round(client, lambda a, b: a + b)
    assert fitted_surrogate(client).log_inputs_ == []


def test_a_measured_value_may_be_off_the_steps_and_break_a_constraint_on_environments():
    parameters = [
        Range("a", (0, 4), "float", step_size=1),
        *(Range(n, (0, 4), "float") for n in "bc"),
    ]
    client = configured(parameters, ["a + b <= 4", "a + c <= 4"])
    (trial,) = campaign(0, client=client, costly=["a", "b"], sizes=(1, 4)).get_next_trials(1)
    client.complete_trial(trial, {"a_measured": 4.5, "b_measured": 3.9})
    with pytest.raises(ValueError, match=r"trials \[0\] have no new geometry"):
        client.get_next_trials(4)
    client.attach_data(trial, {"a_measured": 3.25})
    runs = frame(client.get_next_trials(4))
    assert runs[["a", "b"]].to_numpy().tolist() == [[3.25, 3.9]] * 4
    assert runs["c"].max() <= 0.75


def test_a_small_grid_is_used_up_without_repeats_even_of_failures():
    parameters = [Range("a", (1, 3), "int"), Choice("b", [*"wxyz"], "str", is_ordered=False)]
    client, seen = campaign(0, client=configured(parameters), costly=["a"], sizes=(2, 3)), []
    with pytest.raises(SearchSpaceExhausted):
        for _ in range(10):
            for trial, point in client.get_next_trials(10).items():
                seen.append(tuple(point.values()))
                if "b" not in point:
                    client.complete_trial(trial)
                elif point["b"] == "x":
                    client.mark_trial_failed(trial)
                else:
                    client.complete_trial(trial, {"current": point["a"] + ord(point["b"])})
    assert sorted(seen) == sorted([(1,), (2,), (3,), *itertools.product([1, 2, 3], "wxyz")])
    assert read_tables(client)[0]["environment_id"].notna().all()


def test_fixed_parameters_hold_in_both_stages_and_in_mid_batch():
    client = campaign()
    fixed = {"chloride": 0.3, "film": 3e-4}
    environments = measure(client, client.get_next_trials(2, fixed))
    assert frame(environments)["chloride"].tolist() == [0.3, 0.3]
    assert frame(client.get_next_trials(2, fixed))["film"].tolist() == [3e-4] * 2
    rest = frame(client.get_next_trials(6, {"length": 0.5}))
    assert rest[["chloride", "length"]].to_numpy().tolist() == [[0.3, 0.5]] * 4
    assert rest["film"].nunique() > 1


def test_a_fixed_environment_yields_only_to_its_own_measurement():
    client, fixed = unrefined(sizes=(1, 3)), {"temperature": 30.0, "chloride": 1.0}
    (trial,) = client.get_next_trials(1, fixed)
    client.complete_trial(trial, {"temperature_measured": 31.7})
    with pytest.raises(ValueError, match=r"temperature=25\.0, but the geometries of trial 20"):
        client.get_next_trials(3, {"temperature": 25.0})
    runs = frame(simulate(client, client.get_next_trials(3, fixed)))
    assert runs["temperature"].tolist() == [31.7] * 3
    again = frame(client.get_next_trials(1, fixed | {"temperature": 31.7}))
    assert again.iloc[0].tolist()[:2] == [31.7, 1.0]
    assert "film" in again


def test_a_choice_can_be_fixed():
    client = configured(MIXED[:5])
    client.set_generation_strategy(one_stage_strategy(8))
    simulate(client, client.get_next_trials(8), lambda length, **others: np.exp(length))
    runs = frame(client.get_next_trials(8, {"salt": "KCl"}))
    assert runs["salt"].tolist() == ["KCl"] * 8
    assert len(runs.drop_duplicates()) == 8


@pytest.mark.parametrize("fixed", [{"lenght": 0.5}, {"length": 7.0}])
def test_bad_fixed_parameters_are_named(fixed):
    with pytest.raises(ValueError, match=f"fixed_parameters: {next(iter(fixed))}="):
        campaign(0).get_next_trials(2, fixed)


def test_a_derived_environment_parameter_needs_its_sources():
    with pytest.raises(ValueError, match=r"span .* derives from \['gap'\]"):
        campaign(0, client=configured(MIXED), costly=["length", "span"]).get_next_trials(2)


def test_fixed_parameters_are_planned_for_once_and_give_as_many_trials_as_are_left(monkeypatch):
    client = configured([Range("bolts", (1, 3), "int"), Range("nuts", (1, 9), "int")])
    client.set_generation_strategy(one_stage_strategy(5))
    plans, plan = [], Planning.next_batch
    monkeypatch.setattr(Planning, "next_batch", lambda self: plans.append(self) or plan(self))
    trials = frame(client.get_next_trials(5, fixed_parameters={"nuts": 4}))
    assert sorted(trials.itertuples(index=False, name=None)) == [(1, 4), (2, 4), (3, 4)]
    assert len(plans) == 1
