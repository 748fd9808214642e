"""Measurements of real couples, as labs state them. All of them are SYNTHETIC."""

import pandas as pd
import pytest

from botorch_galvanic.io import read_table, write_table
from botorch_galvanic.study import Study
from tests.study.lab import CURRENT, INPUTS, earlier_runs, edit_settings

FILM = dict(zip(INPUTS, (25, 0.6, 1e-4, 0.05), strict=True))
# 10 mA/m on 20 mm of joint for 100 h are 72 C, which dissolve 72 / 96485 * 8.99 g of aluminium.
MILLIGRAMS = 6.7086
WEIGHED = {"duration (h)": 100, "width (mm)": 20}


@pytest.fixture
def study(tmp_path):
    """It has too few runs for a fit, which would take seconds."""
    return Study.create(tmp_path / "study", earlier_runs(4, seed=9))


def table(*rows):
    return pd.DataFrame([FILM | row for row in rows])


@pytest.mark.parametrize(
    "stated",
    [
        {"current (A/m)": 0.01, "current error (%)": 5},
        {"Galvanic current (µA)": 200, "current error": 10, "width (mm)": 20},
        {"current": "0.2 mA", "current sd (uA)": 10, "joint width": "2 cm"},
        {"mass loss (mg)": MILLIGRAMS, "mass loss error (%)": 5, "current (uA)": None, **WEIGHED},
        {"mass loss (mg)": 9.7086, "control (g)": 0.003, "mass loss sd": 0.33543, **WEIGHED},
        {"weight loss (mg/cm2)": MILLIGRAMS / 2, "mass loss error (%)": 5, "duration (min)": 6000},
    ],
)
def test_each_way_to_state_a_measurement_gives_the_same_current(study, tmp_path, stated):
    said = study.record(write_table(table(stated), tmp_path / "lab.csv"), measured=True)
    assert said[0] == "lab.csv: 1 new measurement." and "current 10 mA/m" in said[1]
    found = study.measurements()
    assert [found[CURRENT][0], found["current error (mA/m)"][0]] == pytest.approx([10, 0.5], 1e-4)
    assert study.status().runs == 4


def test_a_disks_mass_loss_needs_no_width_and_follows_its_equivalent_weight(tmp_path):
    study = Study.create(tmp_path, shape="cathode-disk")
    row = table({INPUTS[3]: 0.005, "mass loss (mg)": MILLIGRAMS, "duration (h)": 100})
    assert "put down to the couple" in study.record(row, measured=True)[-1]
    assert study.measurements()["current (mA)"][0] == pytest.approx(0.2, 1e-4)
    edit_settings(tmp_path, ("equivalent_weight = 8.99", "equivalent_weight = 17.98"))
    assert study.measurements()["current (mA)"][0] == pytest.approx(0.1, 1e-4)
    assert "1 already on record" in study.record(row, measured=True)[0]


def test_humidity_and_salt_give_the_film_and_drops_wet_a_share_of_the_joint(study):
    air = pd.DataFrame({"RH (%)": 90, "salt load": [10, 1], CURRENT: [10, 3]})
    values = {"temperature": 25, "cathode length": "50 mm", "salt": "NaCl"}
    study.record(air, measured=True, values=values)
    found = study.measurements()
    # At 90%, 1 g/m² of NaCl makes 6.41 µm of 2.67 mol/L.
    assert found[INPUTS[1]].tolist() == pytest.approx([2.67] * 2, rel=0.01)
    assert found[INPUTS[2]][0] == pytest.approx(64.1e-6, rel=0.01)
    assert found[CURRENT][1] * 6.41e-6 / found[INPUTS[2]][1] == pytest.approx(3, rel=0.01)
    assert found[CURRENT][0] == 10 and found[INPUTS[2]][1] > 1e-5
    study.record_measurement({"current": 3.3}, 2, correct=True)
    assert study.measurements()[CURRENT][1] == pytest.approx(1.1 * found[CURRENT][1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"current (uA)": 200}, "needs the width"),
        ({"mass loss (mg)": 7, "width (mm)": 20}, "needs the duration"),
        ({"mass loss": 7, **WEIGHED}, "state the unit of the mass loss"),
        ({"mass loss (g)": 7, **WEIGHED}, "times larger"),
        ({"mass loss (mg)": 7, CURRENT: 9, **WEIGHED}, "in a row each"),
        ({"mass loss (mg)": 7, "duration (h)": 0, "width (mm)": 20}, "must be above 0"),
        ({CURRENT: 9, "gap (mm)": 2}, "fixes gap at 0 m"),
        ({CURRENT: 9, INPUTS[3]: 50}, "far outside"),
        ({CURRENT: 9, INPUTS[2]: None}, "film_thickness of this couple is missing"),
        ({CURRENT: 9, INPUTS[2]: None, "humidity": 90, "salt load": 1}, "no mix"),
        ({CURRENT: 9, INPUTS[1]: None, INPUTS[2]: None, "humidity": 90}, "needs the salt load"),
        ({CURRENT: 9, INPUTS[1]: None, INPUTS[2]: None, "RH": 0.9, "salt load": 1}, "is dry at"),
    ],
)
def test_what_is_missing_or_doubtful_is_named(study, terminal, tmp_path, row, message):
    file = write_table(table(row), tmp_path / "lab.xlsx")
    assert message in terminal.refused("record", study.folder, file, "--measured")


def test_measurements_are_corrected_withdrawn_exported_and_backed_up(study, terminal, tmp_path):
    folder, rows = study.folder, earlier_runs(3).assign(measurement=[7, 8, 9])
    file = write_table(rows, tmp_path / "ammeter.csv")
    terminal("record", folder, file, "--measured")
    assert "nothing new" in terminal("record", folder, file, "--measured")
    typed = ("--measurement", 2, "--set", "current=11")
    assert "measurement 2 already has" in terminal.refused("record", folder, *typed)
    terminal("record", folder, *typed, "--correct")
    assert "Withdrawn: measurement 3" in terminal(
        "record", folder, "--measurement", 3, "--withdraw"
    )
    assert "measurements 2-3 left out" in terminal("record", folder, file, "--measured")

    copy = Study(study.backup(tmp_path / "copy"))
    assert copy.measurements()[CURRENT].tolist() == [rows[CURRENT][0], 11]
    exported = copy.export() / "measurements.csv"
    assert read_table(exported)["status"].tolist() == ["done", "done", "withdrawn"]
    # Its own column marks the table, so it is never taken for runs.
    assert "nothing new" in copy.record(exported)[0] and copy.status().runs == 4
