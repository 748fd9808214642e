"""SYNTHETIC real couples that draw 1.45 times their simulation, and what they do to the answers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.ax import next_batch
from botorch_galvanic.io import read_table, write_table
from botorch_galvanic.study import Study
from botorch_galvanic.study.plan import correction
from tests.study.lab import CURRENT, INPUTS, add_settings, earlier_runs, small_rounds, true_current

FACTOR = 1.45
PREDICTED = f"predicted {CURRENT}"
JUNCTION, MEAN = "predicted junction_rate (mm/year)", "mean rate over the anode (mm/year)"


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solved") / "study"
    study = Study(shutil.copytree(Path(__file__).parent / "format_1", folder))
    study.withdraw(runs=range(1, 13))
    study.simulate()
    study.predict(earlier_runs(1))
    return folder


@pytest.fixture
def study(solved, tmp_path):
    return Study(shutil.copytree(solved, tmp_path / "study"))


def real(rows):
    return rows.assign(**{CURRENT: FACTOR * true_current(rows)})


def answers(study):
    rows = study.predict(earlier_runs(40, seed=3)[INPUTS])
    log = pd.DataFrame({"hour": range(4), "temperature": 30, "humidity": [85, 90, 95, 97]})
    loss = study.exposure(log, {"salt load": 5, "cathode_length": 0.05}).loss_mm
    brine = {"temperature": 30, "chloride": 1, "film_thickness": 0.01}
    return rows, loss, study.size("cathode_length", 2.0, brine).value


def test_all_answers_move_with_the_measurements_and_back_without_them(study):
    before, loss, size = answers(study)
    study.record(real(earlier_runs(5, seed=1)), measured=True)
    after, more, smaller = answers(study)
    assert after[PREDICTED].to_numpy() == pytest.approx(FACTOR * true_current(after), rel=0.15)
    growth = (after[PREDICTED] / before[PREDICTED]).to_numpy()
    assert (after[MEAN] / before[MEAN]).to_numpy() == pytest.approx(growth)
    assert (after[JUNCTION] / before[JUNCTION]).to_numpy() == pytest.approx(growth, rel=0.1)
    assert (after[JUNCTION] >= after[MEAN]).all()
    assert more / loss == pytest.approx(FACTOR, rel=0.15) and smaller < 0.8 * size

    study.withdraw(measurements=range(1, 6))
    pd.testing.assert_frame_equal(answers(study)[0], before, rtol=1e-6)


def test_one_measurement_counts_and_status_checks_it_without_a_fit(study, terminal):
    row = real(earlier_runs(1, seed=1))
    assert "Measurement 1: current" in study.record(row, measured=True)[-1]
    assert study.predict(row[INPUTS])[PREDICTED][0] == pytest.approx(row[CURRENT][0], rel=0.1)
    (check,) = json.loads(terminal("status", study.folder, "--json"))["assessment"]["checks"]
    assert (check["measurement"], check["measured"]) == (1, pytest.approx(row[CURRENT][0]))
    assert check["predicted"] == pytest.approx(row[CURRENT][0] / FACTOR, rel=0.15)
    assert "Measurement 1: current" in terminal("status", study.folder)
    study.withdraw(measurements=[1])
    assert not study.status().assessment.checks


def test_the_sheet_of_couples_to_measure_is_filled_in_as_the_lab_really_did(study, terminal):
    said = terminal("next", study.folder, "--measure", 3)
    assert said == terminal("next", study.folder, "--measure", 3)
    (file,) = (study.folder / "sheets").glob("*-measurements.xlsx")
    sheet = read_table(file).astype(object)
    sheet.loc[0, [INPUTS[0], CURRENT]] = sheet[INPUTS[0]][0] + 0.7, FACTOR * true_current(sheet)[0]
    air = ["humidity (%)", "salt load (g/m2)", "mass loss (mg)", "duration (h)", "width (mm)"]
    sheet.loc[1, air] = 90, 10, 6.7, 100, 20
    sheet.loc[2, "status"] = "failed"
    assert "2 new measurements, 1 failure" in terminal(
        "record", study.folder, write_table(sheet, file)
    )
    assert "nothing new" in terminal("record", study.folder, file)
    found = study.measurements()
    assert found[INPUTS[0]][0] == sheet[INPUTS[0]][0]
    assert found[INPUTS[2]][1] == pytest.approx(60e-6, rel=0.02)
    assert study.status().cost == 3 * 8 + 18 * 0.25 + 3 * 8


def test_measurements_wait_for_a_simulation_to_correct(tmp_path):
    study = Study.create(tmp_path)
    study.record(real(earlier_runs(3)), measured=True)
    assert len(study.next().environments) == 4
    with pytest.raises(ValueError, match="needs 5 results of runs"):
        study.next(measure=4)


def test_a_measurement_is_advised_only_if_it_is_worth_its_cost(study):
    study.withdraw(environment=4)
    file = study.folder / "study.toml"
    text = file.read_text("utf-8")
    for cost in (0.1, 1e5):
        file.write_text(text.replace("[costs]", f"[costs]\nmeasurement = {cost}"), "utf-8")
        study.report()
        assert ("measure=4" in study.status().assessment.advice) == (cost < 1)


def test_ax_gets_the_measurements_too(tmp_path):
    study = Study.create(tmp_path, earlier_runs(20))
    small_rounds(tmp_path)
    study.record(real(earlier_runs(3, seed=1)), measured=True)
    client = study.client()
    assert client.summarize()["source"].tolist().count("measurement") == 3
    through_ax = pd.DataFrame(next_batch(client).values())[["temperature", "chloride"]]
    assert study.next().environments[INPUTS[:2]].to_numpy() == pytest.approx(through_ax.to_numpy())


def test_a_threshold_of_the_junction_rate_is_that_of_the_real_couple(study):
    study.record(real(earlier_runs(5, seed=1)), measured=True)
    add_settings(
        study.folder, '[goal]\nkind = "threshold"\noutput = "junction_rate"\nthreshold = 3'
    )
    rows = study.predict(earlier_runs(200, seed=3)[INPUTS])
    assert ((rows["probability_below"] > 0.5) == (rows[JUNCTION] < 3)).all()


def test_fasteners_of_either_sign_are_corrected_in_proportion(tmp_path):
    factors = {"steel": 1, "titanium": 0.05, "zinc": -0.2}

    def runs(count, seed, factor=1):
        rows = earlier_runs(count, seed).assign(cathode=[*factors] * (count // 3))
        return rows.assign(**{CURRENT: factor * rows[CURRENT] * rows["cathode"].map(factors)})

    study = Study.create(tmp_path, runs(90, 0), cathode=list(factors))
    test = runs(60, 1, FACTOR)
    before = study.predict(test.drop(columns=CURRENT))[PREDICTED]
    study.record(runs(6, 2, FACTOR), measured=True)
    after = study.predict(test.drop(columns=CURRENT))[PREDICTED]
    growth = (after / before).groupby(test["cathode"]).median()
    assert growth.to_numpy() == pytest.approx([FACTOR] * 3, rel=0.2)


def test_doubts_of_lognormal_factors_add_in_quadrature():
    def table(value, reach):
        return pd.DataFrame([value * np.exp([0, -reach, reach])], columns=correction.ESTIMATE)

    rate = correction.corrected(table(10, 0.4), table(6, 0.3), table(4, 0.2))
    assert rate.to_numpy()[0] == pytest.approx(15 * np.exp([0, -0.5, 0.5]), rel=1e-3)
    assert correction.probability_below(rate, 15 * np.exp(0.5), 0.95) == pytest.approx(
        [0.975], rel=1e-3
    )


ESTIMATES = st.lists(st.floats(-50, 50), min_size=3, max_size=3).map(
    lambda ends: pd.DataFrame([sorted(ends)], columns=["low", "predicted", "high"])
)


@given(ESTIMATES, ESTIMATES, ESTIMATES)
def test_a_couple_that_may_be_reversed_still_gets_an_ordered_rate(rate, real, simulated):
    value, low, high = correction.corrected(rate, real, simulated)[correction.ESTIMATE].iloc[0]
    assert 0 <= low <= value <= high < np.inf
