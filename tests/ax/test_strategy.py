import numpy as np
import pandas as pd
import pytest
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.exceptions.core import DataRequiredError, UnsupportedError

from botorch_galvanic.ax import (
    attach_tables,
    fitted_surrogate,
    one_stage_strategy,
    read_tables,
    staggered_strategy,
)
from botorch_galvanic.ax.nodes import front_of
from botorch_galvanic.learning import Surrogate
from tests.ax.campaigns import (
    BOX,
    COSTLY,
    LOG,
    campaign,
    configured,
    current,
    frame,
    measure,
    play_round,
    predictions,
    random_runs,
    ranges,
    simulate,
    unrefined,
)

TEST = random_runs(200, seed=1)


def error(client):
    return np.abs(predictions(client, TEST)[0] - TEST["current"]).mean()


@pytest.mark.parametrize("runs", [0, 1, 20])
def test_the_stages_alternate_from_any_start(runs):
    client = unrefined(runs, sizes=(3, 4))
    for _ in range(2):
        environments, geometries = map(frame, play_round(client))
        assert list(environments) == COSTLY
        assert list(geometries) == list(BOX)
        assert len(environments.drop_duplicates()) == 3
        assert len(geometries.drop_duplicates()) == 12
        assert (
            geometries[COSTLY].to_numpy().tolist() == environments.to_numpy().repeat(4, 0).tolist()
        )
        assert all(geometries[name].between(*BOX[name]).all() for name in BOX)
    nodes = client.summarize()["generation_node"].tolist()
    assert nodes[runs:] == 2 * (3 * ["Environment"] + 12 * ["Geometry"])


@pytest.mark.parametrize("acquisition", ["eig", "sd", "variance"])
def test_rounds_cut_the_error(acquisition):
    client = campaign(12, sizes=(4, 5), acquisition=acquisition)
    before = error(client)
    play_round(client), play_round(client)
    assert error(client) < before / 3


def test_one_trial_a_call_gives_the_same_batch_from_one_fit(monkeypatch):
    whole = play_round(unrefined())
    calls, fit = [], Surrogate.fit
    monkeypatch.setattr(Surrogate, "fit", lambda *a, **k: calls.append(a) or fit(*a, **k))
    client, environments, runs = unrefined(), {}, {}
    for _ in range(2):
        environments |= measure(client, client.get_next_trials(1))
    for _ in range(6):
        runs |= simulate(client, client.get_next_trials(1))
    assert (environments, runs) == whole
    assert len(calls) == 1


def test_a_prediction_lends_the_plan_its_fit_and_changes_nothing(monkeypatch):
    expected, client = unrefined().get_next_trials(2), unrefined()
    fitted_surrogate(client).fit(TEST[[*BOX]][:9], TEST["current"][:9])
    monkeypatch.delattr(Surrogate, "fit")
    assert client.get_next_trials(2) == expected


@pytest.fixture(scope="module")
def usual_round():
    return play_round(campaign())


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_of_the_output_do_not_change_the_batch(usual_round, scale):
    scaled = play_round(campaign(scale=scale), scale=scale)
    for first, second in zip(usual_round, scaled, strict=True):
        pd.testing.assert_frame_equal(frame(first), frame(second), rtol=1e-4)


@pytest.mark.parametrize(
    "option", [{"seed": 1}, {"refine": False}, {"acquisition": "sd", "refine": False}], ids=str
)
def test_each_option_changes_the_batch(usual_round, option):
    usual = unrefined().get_next_trials(2) if "acquisition" in option else usual_round[0]
    assert campaign(**option).get_next_trials(2) != usual


@pytest.mark.parametrize("scale", [1.0, -1e-9])
def test_predict_is_the_surrogate_in_the_users_units(scale):
    runs = random_runs(40, scale=scale)
    surrogate = Surrogate(bounds=BOX, log_inputs=LOG).fit(runs[[*BOX]], runs["current"])
    assert surrogate.log_output_
    expected = surrogate.predict(TEST[[*BOX]], return_std=True, noise=False)
    np.testing.assert_allclose(predictions(campaign(40, scale), TEST), expected, rtol=1e-6)


def test_skewed_outputs_are_neither_clipped_nor_smoothed():
    runs = random_runs(60).assign(current=lambda table: table["current"] ** 3)
    client = campaign(0)
    attach_tables(client, runs)
    largest = runs.nlargest(5, "current")
    assert largest["current"].min() > 10 * runs["current"].median()
    np.testing.assert_allclose(predictions(client, largest)[0], largest["current"], rtol=1e-3)


@pytest.mark.parametrize("staggered", [True, False])
def test_predict_follows_each_new_result(staggered):
    """A run given as exact is reproduced more closely than an ammeter's 2%."""
    client = campaign(12)
    if staggered:
        measure(client, client.get_next_trials(2))
    else:
        client.set_generation_strategy(one_stage_strategy(6))
    runs = frame(geometries := client.get_next_trials(6))
    before = predictions(client, runs)[1]
    for trial, point in geometries.items():
        client.complete_trial(trial, {"current": (float(current(**point)), 0.0)})
    mean, sem = predictions(client, runs)
    assert mean == pytest.approx(current(**runs).to_numpy(), rel=0.02)
    # What is left of the doubt in two stages is that of the specimens, which no run removes.
    assert (sem < (before if staggered else 0.02 * mean)).all()


def test_known_noise_reaches_the_model():
    runs, client = random_runs(20), campaign(0)
    attach_tables(client, runs.assign(current_sem=0.2 * runs["current"]))
    assert (predictions(client, runs)[1] > 0.03 * runs["current"]).all()


def test_the_papers_method_is_linear_fused_and_unrefined():
    client = campaign(method="paper")
    surrogate = fitted_surrogate(client)
    assert (surrogate.log_inputs_, surrogate.log_output_) == ([], False)
    assert type(surrogate.model_).__name__ == "FusedModel"
    np.testing.assert_allclose(predictions(client, TEST)[0], surrogate.predict(TEST[[*BOX]]))
    twin = unrefined(method="paper")
    front_of(twin).fits = front_of(client).fits
    environments, runs = play_round(client)
    assert environments == twin.get_next_trials(2)
    assert frame(runs)["film"].median() > 1e-3


def test_one_stage_batches_learn_and_do_not_wait():
    client = configured()
    client.set_generation_strategy(one_stage_strategy(batch_size=10))
    simulate(client, client.get_next_trials(10))
    before = error(client)
    runs = client.get_next_trials(50) | client.get_next_trials(4) | client.get_next_trials(50)
    assert len(frame(runs).drop_duplicates()) == 20
    simulate(client, runs)
    assert error(client) < before / 2
    assert read_tables(client)[0]["round_index"].tolist() == [1] * 10 + [2] * 10 + [3] * 10


def test_a_cloned_strategy_plans_the_same():
    strategy, client = staggered_strategy(COSTLY, 2, 3, refine=False), unrefined()
    client.set_generation_strategy(strategy)
    predictions(client, TEST)
    client.set_generation_strategy(strategy.clone_reset())
    assert client.get_next_trials(2) == unrefined().get_next_trials(2)


def test_one_run_is_too_few_for_a_model():
    with pytest.raises(DataRequiredError, match="needs 2 completed runs"):
        fitted_surrogate(campaign(1))
    with pytest.raises(UnsupportedError, match="more trials"):
        predictions(campaign(1), TEST)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"environment": []}, "environment is empty"),
        ({"environment": None}, "environment is empty"),
        ({"refine": "no"}, "refine must be one of True, False"),
        ({"environment": ["a", "a"]}, "distinct parameter names"),
        ({"n_environments": 0}, "n_environments"),
        ({"n_geometries": 2.5}, "n_geometries"),
        ({"n_geometries": 10**6}, "past the limit"),
        ({"max_pending": -1}, "max_pending"),
        ({"acquisition": "ei"}, "'ei'"),
        ({"method": "best"}, "'best'"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        staggered_strategy(**{"environment": COSTLY} | options)


@pytest.mark.parametrize("max_trials", [1, 4])
@pytest.mark.parametrize(
    ("costly", "cause"),
    [
        (["temprature"], "temprature.*the parameters are"),
        (list(BOX), "no geometry parameter"),
        (["alloy"], "no parameter that can vary"),
    ],
)
def test_a_bad_split_is_named(costly, cause, max_trials):
    client = configured([*ranges(), ChoiceParameterConfig("alloy", ["7050"], "str")])
    with pytest.raises(ValueError, match=cause):
        campaign(0, client=client, costly=costly).get_next_trials(max_trials)


def test_several_objectives_need_a_choice_of_metric():
    client = unrefined(0, client=configured(objective="-current, mass"))
    with pytest.raises(ValueError, match="Choose it with metric="):
        client.get_next_trials(2)
    with pytest.raises(ValueError, match="'amps' is not among"):
        unrefined(0, client=client, metric="amps").get_next_trials(2)
    assert unrefined(client=client, metric="current").get_next_trials(
        2
    ) == unrefined().get_next_trials(2)


def test_a_hierarchical_space_is_refused():
    dependents = {"yes": ["thickness"]}
    extra = [
        ChoiceParameterConfig("coated", ["yes", "no"], "str", False, dependents),
        RangeParameterConfig("thickness", (0, 1), "float"),
    ]
    with pytest.raises(ValueError, match="dependent_parameters"):
        campaign(0, client=configured([*ranges(), *extra])).get_next_trials(2)
