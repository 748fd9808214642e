"""An experiment that has never used our strategies is as it would be without the package."""

import json
import logging
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from ax.storage.json_store.encoders import experiment_to_dict
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY

from botorch_galvanic.ax import switch_strategy
from tests.ax.campaigns import campaign, configured, simulate, unrefined
from tests.ax.test_stock import stock_strategy


@pytest.fixture
def dial(database):
    """`power` is a dial from 0 to 1, and `power_measured` is in watts."""
    campaign(3)
    client = configured([RangeParameterConfig("power", (0, 1), "float")], storage=database)
    for power in np.linspace(0, 1, 9).tolist():
        results = {"current": 1 + (power - 0.625) ** 2, "power_measured": 400 * power}
        client.complete_trial(client.attach_trial({"power": power}), results)
    switch_strategy(client, stock_strategy())
    return client


def test_a_metric_that_ends_in_measured_is_only_a_metric(dial):
    for from_model in (True, False):
        assert dial.get_best_parameterization(from_model)[0] == {"power": 0.625}
    assert dial.predict([{"power": 1.0}])[0]["current"][0] == pytest.approx(1.14, abs=0.02)


def test_results_are_stored_as_ax_stores_them(dial, database, tmp_path, monkeypatch):
    loaded = Client.load_from_database("campaign", database)
    assert loaded._experiment._properties == dial._experiment._properties
    assert "galvanic" not in repr(loaded._experiment._properties)
    with closing(sqlite3.connect(tmp_path / "campaign.db")) as connection:
        rows = connection.execute("SELECT data_json FROM data_v2").fetchall()
    assert {type(mean) for (row,) in rows for mean in json.loads(row)["mean"].values()} == {float}

    ours = dial._to_json_snapshot()
    monkeypatch.setitem(CORE_ENCODER_REGISTRY, type(dial._experiment), experiment_to_dict)
    assert json.dumps(ours) == json.dumps(dial._to_json_snapshot())


def test_ax_warns_of_a_run_without_a_result_but_not_of_an_environment(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("ax"), "propagate", True)
    caplog.set_level(logging.INFO, "ax.api.client")
    client, other = unrefined(0), configured()
    first, second = client.get_next_trials(2)
    client.complete_trial(second, {"temperature_measured": 31.7})
    client.complete_trial(first)
    simulate(client, client.get_next_trials(1))
    assert "missing" not in caplog.text

    for each in (client, other):
        (trial,) = each.get_next_trials(1)
        each.complete_trial(trial)
        assert f"Trial {trial} marked COMPLETED but missing" in caplog.text
