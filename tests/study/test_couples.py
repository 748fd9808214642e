"""Studies of several metals and of other shapes. The scans are SYNTHETIC."""

import re

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.corrosion import Cell, simulate_scans
from botorch_galvanic.io import read_polarization
from botorch_galvanic.study import Study
from botorch_galvanic.study.plan.trend import pooled_scans
from botorch_galvanic.study.store.book import open_book
from tests.study.lab import (
    CURRENT,
    INPUTS,
    add_settings,
    earlier_runs,
    edit_settings,
    gamry_file,
    queue,
)

BRINE = {"temperature": 25, "chloride": 0.6}
GEOMETRY = {"film_thickness": 1e-4, "cathode_length": 0.01}
RATE = "junction_rate (mm/year)"


@pytest.fixture
def files(tmp_path):
    return {
        role: gamry_file(tmp_path / f"{role}.DTA", role, 25, 0.6) for role in ("anode", "cathode")
    }


def measure(study, files, values=BRINE):
    study.record_scans(files["anode"], environment="all", metal="anode")
    study.record_scans(files["cathode"], environment="new", metal="cathode", values=values)


def solution(files, **options):
    curves = map(read_polarization, files.values())
    return simulate_scans(*curves, Cell(), **BRINE, **GEOMETRY, **options)


def plating_file(path):
    """A metal that rests 150 mV below the anode, on its oxygen plateau."""
    volts = np.linspace(-1.25, -0.7, 276)
    current = 0.2 * 10 ** ((volts + 0.92) / 0.06) - 0.2 - 0.2 * 10 ** (-(volts + 1.15) / 0.12)
    pd.DataFrame({"E (V)": volts, "i (A/m2)": current}).to_csv(path, index=False)
    return path


def test_one_study_compares_fasteners_and_a_reversal_is_an_answer(tmp_path, terminal, files):
    folder = tmp_path / "study"
    terminal("init", folder, "--cathode", "steel", "--cathode", "zinc plating")
    study = Study(folder)
    anode = pd.DataFrame({"E (V)": (volts := np.linspace(-1.1, -0.6, 251))})
    anode["i (A/m2)"] = 0.02 * 10 ** ((volts + 0.77) / 0.04) - 0.02
    anode.to_csv(tmp_path / "alloy.csv", index=False)
    study.record_scans(tmp_path / "alloy.csv", environment="all", metal="anode")
    study.record_scans(files["cathode"], environment="new", metal="Steel", values=BRINE)
    plating = plating_file(tmp_path / "zinc.csv")
    wrong = ("record", folder, plating, "--environment", 1, "--metal", "zinc plating")
    assert "Environment 1 is for steel" in terminal.refused(*wrong)
    study.record_scans(plating, environment="new", metal="zinc plating", values=BRINE)
    for environment in (1, 2):
        queue(study, environment, [GEOMETRY])
    assert "Environment 2: The couple is reversed" in terminal("simulate", folder)
    results = study.results().set_index("cathode")
    assert results[CURRENT]["zinc plating"] < 0 < results[CURRENT]["steel"]
    assert results[RATE]["zinc plating"] == 0 < results[RATE]["steel"]

    edit_settings(folder, ("positive = false", "positive = true"))
    with open_book(folder, write=False) as book:
        assert [output.positive for output in book.outputs] == [False, True]
        assert [scan.choices for scan in pooled_scans(book)] == [
            {},
            {"cathode": "steel"},
            {"cathode": "zinc plating"},
        ]


def test_each_anode_has_its_own_shared_scan_and_density(tmp_path, files):
    study = Study.create(tmp_path / "study", anode=["light", "heavy"])
    edit_settings(study.folder, ("[metals.heavy]\ndensity = 2.70", "[metals.heavy]\ndensity = 5.4"))
    with pytest.raises(ValueError, match="Say which anode this is"):
        study.record_scans(files["anode"], environment="all", metal="anode")
    study.record_scans(files["anode"], environment="all", metal="light")
    for number, name in enumerate(("light", "heavy"), 1):
        values = BRINE | {"anode": name}
        study.record_scans(
            files["cathode"], environment="new", metal="cathode", values=values, accept=True
        )
        queue(study, number, [GEOMETRY])
    assert "Environment 2, run 2: there is no scan of the anode" in study.simulate()[-1]
    study.record_scans(files["anode"], environment="all", metal="heavy")
    study.simulate()
    light, heavy = study.results()[RATE]
    assert light == pytest.approx(2 * heavy)
    assert "Back in the queue: run 2." in study.withdraw(environment="all", metal="heavy")


def test_a_fasteners_current_is_in_amperes(tmp_path, files):
    study = Study.create(tmp_path / "study", shape="cathode-disk")
    measure(study, files)
    queue(study, 1, [GEOMETRY])
    study.simulate()
    expected = 1e3 * solution(files, shape="cathode-disk").current
    assert study.results()["current (mA)"][0] == pytest.approx(expected, rel=1e-6)


def test_the_shape_the_gap_and_the_anode_length_can_be_inputs(tmp_path, files):
    study = Study.create(tmp_path / "study")
    add_settings(
        study.folder,
        '[inputs.shape]\nchoices = ["strip", "anode-disk"]\n'
        '[inputs.gap]\nunit = "mm"\nbounds = [0, 3]\n'
        '[inputs.anode_length]\nunit = "cm"\nbounds = [0.1, 2]',
    )
    measure(study, files)
    sizes = GEOMETRY | {"gap": 2, "anode_length": 0.5}
    queue(study, 1, [sizes | {"shape": shape} for shape in ("strip", "anode-disk")])
    study.simulate()
    strip, disk = (
        solution(files, gap=2e-3, anode_length=5e-3, shape=shape)
        for shape in ("strip", "anode-disk")
    )
    expected = [1e3 * strip.current, 1e3 * disk.current / (2 * np.pi * 5e-3)]
    assert study.results()[CURRENT].tolist() == pytest.approx(expected, rel=1e-6)


def test_the_brine_can_be_fixed(tmp_path, files):
    (tmp_path / "study.toml").write_text(
        '[inputs.fastener]\nchoices = ["steel", "brass"]\ncostly = true\n'
        '[inputs.film_thickness]\nunit = "µm"\nbounds = [10, 1000]\n'
        '[outputs.junction_rate]\nunit = "µm/year"\n[cell]\nreference = "SCE"\n'
        '[couple]\ncathode = "fastener"\ndensity = 2.7\nequivalent_weight = 8.99\n'
        "temperature = 25\nchloride = 0.6\ncathode_length = 0.01\n",
        "utf-8",
    )
    study = Study.create(tmp_path)
    measure(study, files, {"fastener": "steel"})
    queue(study, 1, [{"film_thickness": 100}])
    study.simulate()
    expected = 1e3 * solution(files).junction_rate()
    assert study.results()["junction_rate (µm/year)"][0] == pytest.approx(expected, rel=1e-6)


def test_the_solver_names_what_it_lacks(tmp_path, terminal):
    Study.create(tmp_path)
    add_settings(tmp_path, "[inputs.roughness]\nbounds = [1, 2]")
    assert "needs roughness to be costly" in terminal.refused("simulate", tmp_path)


def test_a_sweep_carries_every_input_and_comsols_table_comes_back(tmp_path):
    study = Study.create(tmp_path, cathode=["steel", "titanium"])
    add_settings(tmp_path, '[inputs."größe"]\nbounds = [1, 2]')
    study.record_environment("new", BRINE | {"cathode": "titanium"})
    queue(study, 1, [GEOMETRY | {"größe": 1.5}])
    files = {path.stem.rpartition("-")[2]: path for path in study.next().files}
    sweep = dict(re.findall(r'^(\w+) "(.*)"', files["sweep"].read_text(), re.MULTILINE | re.ASCII))
    assert (len(sweep), sweep["cathode"], sweep["groe"]) == (7, "2", "1.5")
    assert "cathode: 1 = steel, 2 = titanium" in files["parameters"].read_text("utf-8")

    table = pd.DataFrame([sweep]).astype(float).assign(**{"I (A/m)": 0.01})
    with pytest.raises(ValueError, match="run 1 has cathode titanium, not steel"):
        study.record(table.assign(cathode=1.0))
    assert study.record(table) == [
        "The column 'I (A/m)' is taken as current.",
        "the table: 1 new result.",
    ]


def test_a_reversed_pair_may_record_negative_currents_once_its_scans_show_it(tmp_path, files):
    study = Study.create(tmp_path / "study", cathode=["zinc"])
    measure(study, files)
    queue(study, 1, [GEOMETRY])
    row = pd.DataFrame({"run": [1], CURRENT: [-0.3]})
    with pytest.raises(ValueError, match="not positive"):
        study.record(row)
    plating = plating_file(tmp_path / "zinc.csv")
    study.record_scans(plating, environment="new", metal="cathode", values={**BRINE, "chloride": 1})
    with open_book(study.folder, write=False) as book:
        assert [output.positive for output in book.outputs] == [False, True]
    queue(study, 2, [GEOMETRY])
    study.record(row.assign(run=2))
    assert study.results()[CURRENT].tolist() == [-0.3]


def test_extrapolation_is_judged_for_each_metal(tmp_path):
    study = Study.create(tmp_path / "study", cathode=["steel", "titanium", "zinc"])
    runs = earlier_runs(24).assign(cathode=["steel"] * 16 + ["titanium"] * 8)
    runs.loc[16:, INPUTS[:2]] = 22.0, 1.0
    study.record(runs)
    rows = pd.DataFrame({"temperature": [22.0, 35.0], "chloride": 1.0})
    rows = rows.assign(film_thickness=3e-4, cathode_length=0.08)
    flags = study.predict(rows).groupby("cathode")["extrapolation"].agg(list).to_dict()
    assert flags == {"steel": [False, False], "titanium": [False, True], "zinc": [True, True]}


def test_a_shared_anode_is_fitted_in_its_own_brine(tmp_path, terminal, files):
    study = Study.create(tmp_path / "study")
    hot = gamry_file(tmp_path / "hot.DTA", "cathode", 48, 4.4)
    study.record_scans(
        hot, environment="new", metal="cathode", values={"temperature": 48, "chloride": 4.4}
    )
    queue(study, 1, [{"film_thickness": 1e-5, "cathode_length": 0.1}])
    shared = ("record", study.folder, files["anode"], "--environment", "all", "--metal", "anode")

    def solved():
        said = " ".join(study.simulate())
        with open_book(study.folder, write=False) as book:
            brine = book.measured_in(book.ledger.scans_in_use(1, "anode"))
            pooled = {scan.entry.metal: scan.measured[1:] for scan in pooled_scans(book)}
            assert pooled == {"anode": brine, "cathode": (48, 4.4)}
            return brine, book.ledger.runs[1].results["junction_rate"].shared_sd, said

    assert "Nothing states its temperature or chloride" in terminal(*shared)
    unstated = solved()
    assert "--correct" in terminal.refused(*shared, "--set", "temperature=48")
    assert "0 to 60" in terminal.refused(*shared, "--set", "temperature=298", "--correct")
    terminal(*shared, "--set", "temperature=48", "--set", "chloride=4.4", "--correct")
    assert "already on record" in terminal(*shared)
    stated = solved()
    assert (unstated[0], stated[0]) == ((None, None), (48, 4.4))
    assert unstated[1] > 1.3 * stated[1]
    assert "in another brine" in unstated[2] and "in another brine" not in stated[2]

    other = gamry_file(tmp_path / "other.DTA", "anode", 25, 0.6, seed=1)
    other.write_text(other.read_text().replace("CURVE", "Temperature: 298.15 K\nCURVE"))
    shared = (*shared[:2], other, *shared[3:])
    assert "measured at 48 °C" in terminal.refused(*shared, "--replicate")
    assert "at 25 °C and 1 mol/L" in terminal(*shared, "--correct", "--set", "chloride=1")
