"""A study that starts from a site's weather, which is SYNTHETIC here."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.weather_year import scan_file
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study
from botorch_galvanic.study.store.book import open_book
from botorch_galvanic.study.store.site import service_site
from tests.study.lab import INPUTS, add_settings, earlier_runs, edit_settings, small_rounds

LOAD = ("--set", "salt load=1")


@pytest.fixture
def weather(tmp_path):
    hour = np.arange(240)
    swing = np.sin(hour * np.pi / 12)
    log = {"hour": hour, "temperature (°C)": 9 + 7 * swing, "humidity (%)": 85 - 14 * swing}
    return write_table(pd.DataFrame(log), tmp_path / "coast.csv")


def test_init_keeps_the_weather_and_sets_bounds_that_cover_it(tmp_path, weather, terminal):
    folder, size = tmp_path / "joint", ("--set", "cathode length=5 mm")
    terminal("init", folder, "--weather", weather, *LOAD, *size, "--set", "salt=nacl")
    weather.unlink()
    settings = Study(Study(folder).backup(tmp_path / "copy")).settings
    assert (settings.service.salt, settings.service.values) == ("NaCl", {"cathode_length": 0.005})
    conditions = service_site(tmp_path / "copy", settings.service).wet.conditions()
    for name, values in conditions.drop(columns="weight").assign(cathode_length=0.005).items():
        assert values.between(*settings.inputs[name].bounds).all()
    assert settings.inputs["temperature"].bounds[1] < 20


def test_the_runs_go_where_the_site_and_its_joint_are(tmp_path, weather):
    values = {"salt load": 1, "cathode_length": "20 mm"}
    study = Study.create(tmp_path / "s", earlier_runs(30), weather=weather, values=values)
    small_rounds(study.folder)
    environments = study.next().environments
    assert environments[INPUTS[0]].max() < 20
    study.record(environments.assign(status="done"))
    runs = study.next().runs
    assert runs[INPUTS[2]].median() < 1e-4 and runs[INPUTS[3]].median() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_the_first_scans_reach_the_ends_of_the_sites_brines(tmp_path, weather, seed):
    study = Study.create(tmp_path / "s", weather=weather, values={"salt load": 1})
    edit_settings(study.folder, ("seed = 0", f"seed = {seed}"))
    scanned = study.next().environments[INPUTS[1]]
    met = service_site(study.folder, study.settings.service).wet.conditions()["chloride"]
    assert scanned.min() <= met.min() and scanned.max() >= met.max()


def test_a_site_that_is_added_later_asks_for_wider_bounds(tmp_path, weather):
    study = Study.create(tmp_path)
    add_settings(tmp_path, '[service]\nweather = "coast.csv"\nsalt_load = 1')
    assert re.search(r"`expand` temperature=2\.?\d*:50\.", str(study.next()))


def test_a_chamber_at_one_setting_still_gets_ranges(tmp_path):
    chamber = pd.DataFrame({"hour": range(9), "temperature": 35, "humidity": 95})
    weather = write_table(chamber, tmp_path / "chamber.csv")
    study = Study.create(tmp_path / "joint", weather=weather, values={"salt load": 50})
    assert study.settings.inputs["temperature"].bounds == (25, 35)


def test_earlier_results_keep_their_room_beside_the_sites(tmp_path, weather):
    study = Study.create(tmp_path / "s", earlier_runs(8), weather=weather, values={"salt load": 1})
    low, high = study.settings.inputs["temperature"].bounds
    assert low <= 2 and high == 50 and study.status().runs == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "salt load=1"),
        ((*LOAD, "--set", "salt=sugar"), "'sea salt' or 'NaCl'"),
        ((*LOAD, "--set", "chloride=1"), "must be one of: salt load, salt, cathode_length"),
        ((*LOAD, "--set", "cathode_length=0"), "log scale"),
    ],
)
def test_a_site_that_is_not_fully_stated_leaves_no_folder(
    tmp_path, weather, terminal, options, message
):
    assert message in terminal.refused("init", tmp_path / "s", "--weather", weather, *options)
    assert not (tmp_path / "s").exists()


def test_the_bench_sheet_asks_for_a_disk_where_the_service_brings_much_oxygen(tmp_path, weather):
    def asks(study):
        (sheet,) = (file for file in study.next().files if file.suffix == ".csv")
        return "1600 rpm" in sheet.read_text("utf-8")

    flowing = Study.create(tmp_path / "pipe")
    edit_settings(flowing.folder, ("# service_layer", "service_layer"))
    assert asks(Study.create(tmp_path / "coast", weather=weather, values={"salt load": 1}))
    assert asks(flowing) and not asks(Study.create(tmp_path / "tank"))


def test_the_bench_sheet_takes_the_speed_of_the_cathodes_disk(tmp_path):
    study = Study.create(tmp_path / "joint", cathode=["steel", "titanium"])
    row = study.next().environments[:1].copy()
    for role in ("anode", "cathode"):
        brine = row[INPUTS[:2]].iloc[0]
        row[f"{role} scans"] = str(scan_file(tmp_path / f"{role}.csv", role, *brine))
    row["cathode disk speed (rpm)"] = 100
    study.record(write_table(row, tmp_path / "bench.csv"), accept=True)
    with open_book(study.folder, write=False) as book:
        speeds = {scan.metal: scan.rpm for scan in book.ledger.scans.values()}
    assert speeds == {"anode": None, "cathode": 100}
