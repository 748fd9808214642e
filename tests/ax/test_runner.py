from concurrent.futures import ThreadPoolExecutor

import pytest
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig

from botorch_galvanic.ax import (
    SimulatorMetric,
    SimulatorRunner,
    load_client,
    read_tables,
    save_client,
    staggered_strategy,
)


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
