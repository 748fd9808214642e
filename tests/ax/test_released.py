"""Campaigns that version 0.1.0 saved in mid-batch. The files are never made anew."""

import json
import shutil
from pathlib import Path

import pytest
from ax.api.client import Client
from ax.api.configs import StorageConfig
from ax.storage.sqa_store.db import get_engine, init_engine_and_session_factory

from botorch_galvanic.ax import load_client, next_batch, read_tables, save_client

FOLDER = Path(__file__).with_name("released")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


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
