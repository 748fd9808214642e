import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from ax.api.protocols.metric import IMetric
from ax.api.protocols.runner import IRunner
from ax.core.trial_status import TrialStatus

from botorch_galvanic.ax import (
    SimulatorMetric,
    SimulatorRunner,
    StaggeredRunner,
    load_client,
    read_tables,
    save_client,
    staggered_strategy,
)
from tests.ax.campaigns import current, unrefined


@pytest.fixture(autouse=True)
def without_pauses(monkeypatch):
    """Ax waits a second between polls, whatever it is asked."""
    monkeypatch.setattr("ax.orchestration.orchestrator.sleep", lambda seconds: time.sleep(0.001))


def test_run_trials_plays_rounds_through_failures_and_a_save(tmp_path):
    calls = []

    def simulator(costly, cheap):
        calls.append(cheap)
        if len(calls) == 2:
            raise RuntimeError("no mesh")
        return 1e-9 * (costly + cheap)

    client = Client()
    client.configure_experiment(
        [RangeParameterConfig(name, (1, 2), "float") for name in ("costly", "cheap")]
    )
    client.configure_optimization(objective="loss")
    client.configure_metrics([SimulatorMetric("loss")])
    client.set_generation_strategy(staggered_strategy(["costly"], 2, 3))
    with ThreadPoolExecutor(2) as executor:
        for _ in range(2):
            client.configure_runner(SimulatorRunner(simulator, executor))
            client.run_trials(8, parallelism=4, initial_seconds_between_polls=0)
            save_client(client, tmp_path / "client.json")
            client = load_client(tmp_path / "client.json")

    runs, environments = read_tables(client)
    assert environments["trial_status"].tolist() == ["completed"] * 4
    assert runs["trial_status"].value_counts().to_dict() == {"completed": 11, "failed": 1}
    done = runs.dropna()
    assert done["loss"].tolist() == pytest.approx(
        1e-9 * (done["costly"] + done["cheap"]), abs=1e-20
    )


class Rig(IRunner):
    """A user's runner, written for stock Ax."""

    def run_trial(self, trial_index, parameterization):
        film, temperature = parameterization["film"], parameterization["temperature"]
        return {"current": current(**parameterization) + film, "temperature_measured": temperature}

    def poll_trial(self, trial_index, trial_metadata):
        return TrialStatus.COMPLETED if trial_metadata["current"] else TrialStatus.FAILED


class Reading(IMetric):
    def fetch(self, trial_index, trial_metadata):
        return 0, trial_metadata[self.name]


def test_a_runner_that_trips_over_an_environment_is_told_the_way():
    client = unrefined(0)
    client.configure_runner(Rig())
    client.configure_metrics([Reading("current")])
    with pytest.raises(KeyError, match=r"Derive Rig from botorch_galvanic\.ax\.StaggeredRunner"):
        client.run_trials(2, initial_seconds_between_polls=0)


def test_a_users_runner_and_metric_play_a_round(caplog, monkeypatch):
    class Staggered(StaggeredRunner, Rig):
        pass

    monkeypatch.setattr(logging.getLogger("ax"), "propagate", True)
    client = unrefined(0)
    client.configure_runner(Staggered())
    client.configure_metrics([Reading("current")])
    client.run_trials(8, parallelism=3, initial_seconds_between_polls=0)
    runs, environments = read_tables(client)
    assert (len(environments), runs["current"].count()) == (2, 6)
    assert [record.message for record in caplog.records if record.levelno > logging.INFO] == []


def test_a_runner_may_set_environments_and_report_what_they_reached():
    class Furnace(StaggeredRunner, Rig):
        def run_environment(self, trial_index, parameterization):
            return {"temperature_measured": parameterization["temperature"] + 0.5}

        def poll_environment(self, trial_index, trial_metadata):
            return TrialStatus.FAILED if trial_index == 0 else TrialStatus.COMPLETED

    client = unrefined(0)
    client.configure_runner(Furnace())
    client.configure_metrics([Reading("current"), Reading("temperature_measured")])
    client.run_trials(5, 3, tolerated_trial_failure_rate=0.9, initial_seconds_between_polls=0)
    runs, environments = read_tables(client)
    assert environments["trial_status"].tolist() == ["failed", "completed"]
    assert runs["temperature"].tolist() == [client.summarize()["temperature"][1] + 0.5] * 3
