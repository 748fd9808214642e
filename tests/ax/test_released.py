"""Campaigns that released versions saved, most in mid-batch. The files are never made anew."""

import json
import shutil
from pathlib import Path

import pytest
from ax.api.client import Client
from ax.api.configs import StorageConfig
from ax.storage.sqa_store.db import get_engine, init_engine_and_session_factory

from botorch_galvanic.ax import load_client, next_batch, read_tables, save_client
from botorch_galvanic.ax.nodes import snapshot_of

FOLDER = Path(__file__).with_name("released") / "0.1.0"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
LATER = FOLDER.with_name("0.2.0")
WRITTEN = json.loads((LATER / "expected.json").read_text())


@pytest.fixture(params=["campaign.json", "campaign_stock.json", "campaign.sqlite"])
def client(request, tmp_path):
    path = shutil.copy(FOLDER / request.param, tmp_path)
    if request.param.endswith("json"):
        yield Client.load_from_json_file(path)
        return
    init_engine_and_session_factory(url=f"sqlite:///{path}", force_init=True)
    yield Client.load_from_database("released", StorageConfig(url=f"sqlite:///{path}"))
    get_engine().dispose()


def test_a_released_campaign_opens_whole_and_resumes(client, tmp_path):
    runs, environments = read_tables(client)
    assert runs["current"].dropna().tolist() == pytest.approx(EXPECTED["currents"], abs=1e-10)
    assert environments["temperature"].tolist() == pytest.approx(EXPECTED["temperatures"])
    rest = next_batch(client)
    assert list(rest.values()) == EXPECTED["rest_of_batch"]

    for trial in [*rest, *runs.index[runs["trial_status"] == "pending"]]:
        client.mark_trial_failed(trial)
    save_client(client, tmp_path / "again.json")
    following = next_batch(load_client(tmp_path / "again.json"))
    assert [list(point) for point in following.values()] == [["temperature"]] * 2


@pytest.mark.parametrize("saved_again", [False, True])
def test_digits_that_a_released_file_kept_apart_come_back_unless_corrected(tmp_path, saved_again):
    exact = read_tables(load_client(FOLDER / "campaign.json"))[0]["current"].dropna()
    client = Client.load_from_json_file(str(FOLDER / "campaign_stock.json"))
    if saved_again:
        client.save_to_json_file(str(tmp_path / "again.json"))
        client = Client.load_from_json_file(str(tmp_path / "again.json"))
    client.attach_data(int(exact.index[3]), {"current": 0.25})
    assert (exact != exact.round(10)).any()
    exact.iloc[3] = 0.25
    assert read_tables(client)[0]["current"].dropna().tolist() == exact.tolist()


def from_database(name, folder):
    """A load writes the campaign back, so it is the second load that shows a loss."""
    url = f"sqlite:///{shutil.copy(LATER / 'campaigns.sqlite', folder)}"
    init_engine_and_session_factory(url=url, force_init=True)
    Client.load_from_database(name, StorageConfig(url=url))
    return Client.load_from_database(name, StorageConfig(url=url))


@pytest.fixture(params=["json", "sql"])
def opened(request, tmp_path):
    if request.param == "json":
        yield lambda name: Client.load_from_json_file(str(LATER / f"{name}.json"))
    else:
        yield lambda name: from_database(name, tmp_path)
        get_engine().dispose()


def assert_whole(client, name):
    data = client._experiment.data.full_df
    results = sorted(map(list, zip(data.trial_index, data.metric_name, data["mean"], strict=True)))
    assert results == WRITTEN[name]["results"]
    assert client.summarize()["trial_status"].tolist() == WRITTEN[name]["statuses"]


@pytest.mark.parametrize("name", ["threshold", "optimum"])
def test_a_campaign_with_a_goal_opens_whole_and_goes_on(opened, name):
    assert_whole(client := opened(name), name)
    assert read_tables(client)[1]["temperature"].tolist() == WRITTEN[name]["temperatures"]
    campaign = snapshot_of(client).campaign
    assert (campaign.strategy.goal, campaign.names) == (name, ["current", "mass"])
    if name == "threshold":
        assert campaign.strategy.threshold == {"current": 5e-9}
        assert campaign.limits == {"mass": (None, 2.5)}
        assert [output.target for output in campaign.outputs] == [1e-10, 0.1]
        assert campaign.records.runs[1].results["current"].confirmed
    else:
        assert campaign.maximize == {"current": False, "mass": True}
        assert campaign.strategy.revisit and len(campaign.strategy.candidates["length"]) == 20

    rest = next_batch(client)
    assert list(rest.values()) == WRITTEN[name]["rest_of_batch"]
    for trial in rest:
        client.mark_trial_failed(trial)
    assert {tuple(point) for point in next_batch(client).values()} == {("temperature",)}


# Stock Ax takes currents of 1e-9 for constant.
@pytest.mark.filterwarnings("ignore:Data .outcome observations. is not standardized")
def test_a_campaign_that_switched_to_a_stock_strategy_keeps_its_measured_values(opened, tmp_path):
    client = opened("switched")
    client.save_to_json_file(str(tmp_path / "again.json"))
    for each in (client, load_client(tmp_path / "again.json")):
        assert_whole(each, "switched")
        point, _, trial, _ = each.get_best_parameterization(use_model_predictions=False)
        assert [trial, point] == WRITTEN["switched"]["best"]
    assert [20.5, 0.3] in each._generation_strategy.adapter.get_training_data().arm_data[
        ["temperature", "length"]
    ].to_numpy().tolist()


def test_a_stock_experiment_that_was_stored_as_text_keeps_its_digits(tmp_path):
    assert_whole(from_database("stock", tmp_path), "stock")
    get_engine().dispose()
