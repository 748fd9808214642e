"""A simulation, and a few measurements of the real thing that correct it."""

import numpy as np
import pandas as pd
import pytest
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig as Choice

from botorch_galvanic import ax as plugin
from botorch_galvanic.learning import StopRule
from tests.ax.campaigns import configured, frame
from tests.ax.test_goals import SQUARE
from tests.ax.test_stock import cards_of

SOURCE = Choice("source", ["lab", "model"], "str", is_ordered=False)
GRID = pd.DataFrame(np.random.default_rng(1).random((50, 2)), columns=["a", "b"])


def loss(a, b, source):
    simulated = 1 + (a - 0.3) ** 2 + 0.5 * np.sin(3 * b)
    return simulated * np.where(source == "lab", 1.8 - 0.6 * a, 1)


def report(client, trials):
    for trial, point in trials.items():
        client.complete_trial(trial, {"loss": float(loss(**point))} if "b" in point else None)
    return frame(trials)


def simulated(staggered=True, storage=None, parameters=(*SQUARE, SOURCE), **options):
    client = configured(list(parameters), objective="-loss", storage=storage)
    options = {"fidelity": {"source": "lab"}, "refine": False} | options
    client.set_generation_strategy(
        plugin.staggered_strategy(["a"], 2, 3, **options)
        if staggered
        else plugin.one_stage_strategy(4, **options)
    )
    runs = pd.DataFrame(np.random.default_rng(0).random((25, 2)), columns=["a", "b"])
    plugin.attach_tables(client, runs.assign(source="model", loss=loss(**runs, source="model")))
    return client


def miss(client, source):
    answers = client.predict(GRID.assign(source=source).to_dict("records"))
    predicted = np.array([answer["loss"][0] for answer in answers])
    return np.abs(predicted / loss(**GRID, source=source) - 1).mean()


@pytest.mark.parametrize("staggered", [True, False])
def test_measurements_correct_the_real_thing_and_leave_the_simulation(staggered):
    client = simulated(staggered)
    assert miss(client, "lab") > 0.3
    assert report(client, plugin.real_runs(client, 1))["source"].tolist() == ["lab"]
    assert miss(client, "lab") < 0.2
    assert len(report(client, plugin.real_runs(client)).drop_duplicates()) == 4
    assert miss(client, "lab") < 0.05 and miss(client, "model") < 0.01
    real = plugin.fitted_surrogate(client).predict(GRID)
    assert real == pytest.approx(loss(**GRID, source="lab"), rel=0.1)

    for _ in range(1 + staggered):
        runs = report(client, plugin.next_batch(client))
    assert set(runs["source"]) == {"model"}
    error = plugin.error_history(client)["error"].iloc[-1]
    assert plugin.stop_reason(client, StopRule(target_error=2 * error))
    assert not plugin.stop_reason(client, StopRule(target_error=error / 2))


def test_measurements_neither_hold_up_a_round_nor_break_into_its_batch():
    client, undisturbed = simulated(), simulated()
    first = client.get_next_trials(1)
    pending = frame(plugin.real_runs(client, 2))
    rest = client.get_next_trials(5)
    assert [*first.values(), *rest.values()] == list(undisturbed.get_next_trials(5).values())
    report(client, first | rest)
    assert len(report(client, plugin.next_batch(client))) == 6
    assert plugin.next_stage(client) == "environments"
    later = frame(client.get_next_trials(2, {"source": "lab", "a": 0.5}))
    assert later[["a", "source"]].to_numpy().tolist() == [[0.5, "lab"]] * 2
    assert len(pd.concat([pending, later]).drop_duplicates()) == 4


def test_a_fidelity_survives_json_sql_and_tables(database, tmp_path):
    client = simulated(storage=database)
    report(client, plugin.real_runs(client, 2))
    own = {"a": 0.5, "b": 0.5, "source": "lab"}
    report(client, {client.attach_trial(own): own})
    client.save_to_json_file(str(tmp_path / "saved.json"))
    runs, _ = plugin.read_tables(client)
    assert runs["source"].tolist() == ["model"] * 25 + ["lab"] * 3
    copy = simulated()
    plugin.attach_tables(copy, runs[25:])
    stored = Client.load_from_database("campaign", database)
    others = copy, stored, Client.load_from_json_file(str(tmp_path / "saved.json"))
    assert [miss(each, "lab") for each in others] == [miss(client, "lab")] * 3
    assert plugin.real_runs(others[1], 2) == plugin.real_runs(others[2], 2)


@pytest.mark.parametrize("goal", ["accuracy", "optimum"])
def test_the_best_trial_is_the_best_for_the_real_thing(goal):
    client = simulated(goal=goal)
    measured = GRID[:8].assign(source="lab")
    plugin.attach_tables(client, measured.assign(loss=loss(**measured)))
    runs = plugin.read_tables(client)[0]
    real = pd.Series(loss(runs["a"], runs["b"], "lab"))
    point, outcomes, trial, _ = client.get_best_parameterization()
    assert point == runs.loc[trial, ["a", "b"]].to_dict() | {"source": "lab"}
    assert real[trial] == pytest.approx(real.min(), rel=0.02)
    assert outcomes["loss"][0] == pytest.approx(real[trial], rel=0.05)
    assert client.get_best_parameterization(False)[2] == real[25:].idxmin()


def test_the_overview_works_and_a_measurement_is_weighed_against_a_scan():
    client = simulated()
    report(client, plugin.real_runs(client, 2))
    assert "CrossValidationPlot" in cards_of(client)
    cheap, dear = (plugin.compare_costs(client, 5, 1, measurement_cost=cost) for cost in (1, 1e12))
    assert cheap.best == "measurement" != dear.best


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fidelity": "source"}, "one choice parameter and its label"),
        ({"fidelity": {"origin": "lab"}}, "names 'origin'"),
        ({"fidelity": {"b": 1.0}}, "choice parameter with two labels"),
        ({"fidelity": {"source": "rig"}}, "not 'rig'"),
        ({"fidelity": None}, "real_runs needs a choice parameter"),
    ],
)
def test_a_bad_fidelity_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        plugin.real_runs(simulated(**options))


def test_a_table_must_say_what_each_run_is():
    with pytest.raises(ValueError, match="runs needs a column source"):
        plugin.attach_tables(simulated(), GRID.assign(loss=1.0))
    with pytest.raises(ValueError, match="source is 'Lab'"):
        plugin.attach_tables(simulated(), GRID.assign(loss=1.0, source="Lab"))
