import json
import math
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from ax.adapter.registry import Generators
from ax.api.client import Client
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec
from ax.storage.sqa_store.encoder import Encoder

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.ax import (
    attach_tables,
    discard_trial,
    expand_domain,
    load_client,
    one_stage_strategy,
    read_tables,
    save_client,
    switch_strategy,
)
from tests.ax.campaigns import (
    BOX,
    campaign,
    configured,
    frame,
    measure,
    play_round,
    predictions,
    random_runs,
    simulate,
    unrefined,
)

SAVES = {"ours": save_client, "stock": lambda client, path: client.save_to_json_file(str(path))}
RESUME = """
import json, sys
import botorch_galvanic.ax
from ax.api.client import Client
from ax.adapter.registry import Generators
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec
from botorch_galvanic.acquisition import VarianceReduction
from ax.api.configs import StorageConfig

url, *files = sys.argv[1:]
clients = [Client.load_from_json_file(file) for file in files]
clients.append(Client.load_from_database("campaign", StorageConfig(url=url)))
print(json.dumps([client.get_next_trials(9) for client in clients]))
"""


def stopped_in_mid_batch(client):
    first, second = client.get_next_trials(2)
    client.complete_trial(first, {"temperature_measured": 50.6})
    client.complete_trial(second)
    simulate(client, client.get_next_trials(1))
    client.get_next_trials(1)
    return client


def test_a_campaign_resumes_in_mid_batch_in_a_new_process(tmp_path, database):
    stopped_in_mid_batch(unrefined(10, client=configured(storage=database)))
    client = stopped_in_mid_batch(unrefined(10))
    for name, save in SAVES.items():
        save(client, tmp_path / name)
    command = [sys.executable, "-c", RESUME, database.url, *(tmp_path / name for name in SAVES)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = {str(trial): point for trial, point in client.get_next_trials(9).items()}
    assert [point["temperature"] == 50.6 for point in expected.values()] == [1, 0, 0, 0]
    assert json.loads(output.splitlines()[-1]) == [expected] * 3


def test_saving_after_every_step_changes_nothing_even_for_tiny_outputs(tmp_path):
    def reloaded(client):
        for save in SAVES.values():
            save(client, tmp_path / "saved.json")
            client = Client.load_from_json_file(str(tmp_path / "saved.json"))
        return client

    steady, client = campaign(10, scale=1e-9), campaign(10, scale=1e-9)
    play_round(steady, scale=1e-9)
    for stage in (measure, measure, *[lambda c, runs: simulate(c, runs, scale=1e-9)] * 2):
        client = reloaded(client)
        stage(client, client.get_next_trials(1 if stage is measure else 3))
    client = reloaded(client)
    runs = random_runs(5, seed=1)
    assert (predictions(client, runs) == predictions(steady, runs)).all()
    assert client.get_next_trials(2) == steady.get_next_trials(2)
    pd.testing.assert_frame_equal(read_tables(client)[0], read_tables(steady)[0], check_exact=True)


@pytest.mark.parametrize("save", [*SAVES, "sql"])
@pytest.mark.parametrize("switched", [False, True])
def test_every_digit_survives_once_one_of_our_strategies_is_set(tmp_path, database, save, switched):
    client = configured(storage=database if save == "sql" else None)
    client.set_generation_strategy(one_stage_strategy())
    if switched:
        client.configure_generation_strategy()
    results = [(math.pi * 1e-13, 1e-15 / 3), (1e22 / 7, math.nan)]
    for point, result in zip(random_runs(2)[[*BOX]].to_dict("records"), results, strict=True):
        trial = client.attach_trial(point)
        client.complete_trial(trial, {"current": result}, progression=trial or None)
    if save == "sql":
        loaded = Client.load_from_database("campaign", database)
    else:
        SAVES[save](client, tmp_path / "saved.json")
        loaded = Client.load_from_json_file(str(tmp_path / "saved.json"))
    tables = (part._experiment.data.full_df for part in (loaded, client))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    loaded.attach_data(0, {"current": 0.25})
    assert loaded._experiment.data.full_df["mean"].tolist() == [0.25, 1e22 / 7]
    assert len(loaded.get_next_trials(1)) == 1


@pytest.mark.parametrize("scale", [1e-7, 1e-12])
def test_outcomes_that_stock_sql_has_rounded_are_detected(database, monkeypatch, scale):
    monkeypatch.setattr(Encoder, "data_to_sqa", Encoder.data_to_sqa.__wrapped__)
    campaign(10, scale=scale, client=configured(storage=database))
    client = Client.load_from_database("campaign", database)
    with pytest.warns(UserWarning, match="values of current have no digits past the tenth"):
        read_tables(client)


@pytest.mark.parametrize("outputs", [lambda y: 1e-9 * y, lambda y: (1e-5 * y).round(8)])
def test_small_outcomes_that_were_never_stored_raise_no_alarm(outputs):
    client, runs = unrefined(0), random_runs(10)
    attach_tables(client, runs.assign(current=outputs(runs["current"])))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert len(client.get_next_trials(2)) == 2


def test_options_of_numpy_types_are_saved(tmp_path):
    client = campaign(0, costly=np.array(["chloride"]), refine=np.False_, seed=np.int64(3))
    client.save_to_json_file(str(tmp_path / "saved.json"))
    assert load_client(tmp_path / "saved.json").get_next_trials(2) == client.get_next_trials(2)


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    client, path = campaign(5), tmp_path / "saved.json"
    save_client(client, path)
    before = path.read_bytes()
    client._experiment.trials[0].update_run_metadata({"handle": object()})
    with pytest.raises(Exception, match="not registered"):
        save_client(client, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("save", SAVES)
def test_a_save_and_a_load_fit_nothing_and_keep_a_misreported_trial(tmp_path, monkeypatch, save):
    client = campaign(5)
    client.attach_data(2, {"current": math.nan})
    monkeypatch.delattr("botorch_galvanic.campaign.fits.Surrogate")
    SAVES[save](client, tmp_path / "saved.json")
    loaded = load_client(tmp_path / "saved.json")
    with pytest.raises(ValueError, match="Trial 2 has current = nan"):
        loaded.get_next_trials(2)


@pytest.mark.parametrize("text", ["", '{"_type": "Cli', "{}", "[1]"])
def test_a_broken_file_is_named(tmp_path, text):
    (tmp_path / "saved.json").write_text(text)
    with pytest.raises(ValueError, match=r"saved\.json is not a complete saved Ax client"):
        load_client(tmp_path / "saved.json")


def test_steering_reaches_the_database(database):
    client = unrefined(6, client=configured(storage=database))
    discard_trial(client, 2)
    expand_domain(client, {"temperature": (0, 90)})
    staggered = switch_strategy(client, one_stage_strategy(2))
    simulate(client, client.get_next_trials(2))
    switch_strategy(client, staggered)
    loaded = Client.load_from_database("campaign", database)
    assert read_tables(loaded)[0].loc[2, "trial_status"] == "failed"
    assert loaded._experiment.search_space["temperature"].upper == 90
    assert frame(loaded.get_next_trials(5)).shape == (2, 2)


def test_a_stock_node_keeps_our_acquisition_function_in_a_database(database):
    client = campaign(6, client=configured(storage=database))
    spec = GeneratorSpec(Generators.BOTORCH_MODULAR, {"botorch_acqf_class": VarianceReduction})
    switch_strategy(client, GenerationStrategy(nodes=[GenerationNode("Stock", [spec])]))
    loaded = Client.load_from_database("campaign", database)._generation_strategy.current_node
    assert loaded.generator_spec.generator_kwargs["botorch_acqf_class"] is VarianceReduction
