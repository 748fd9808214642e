"""Whole studies, through the command line alone."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from botorch_galvanic.io import read_table
from botorch_galvanic.study import Study
from tests.study.lab import CURRENT, INPUTS, earlier_runs, edit_settings, gamry_file, true_current


def newest(folder, pattern):
    return max((folder / "sheets").glob(pattern))


def status(terminal, folder):
    return json.loads(terminal("status", folder, "--json"))


def assert_predicts(terminal, folder, tolerance):
    unseen = earlier_runs(200, seed=5)
    unseen[INPUTS].to_csv(folder.parent / "unseen.csv", index=False)
    terminal("predict", folder, folder.parent / "unseen.csv")
    predicted = read_table(folder / "predictions.csv")[f"predicted {CURRENT}"]
    assert np.abs(predicted - unseen[CURRENT]).mean() < tolerance * unseen[CURRENT].mean()


def test_two_rounds_with_scans_and_the_built_in_solver(tmp_path, terminal):
    folder = tmp_path / "joint"
    terminal("init", folder)
    anode = gamry_file(tmp_path / "al.DTA", "anode", 25, 1, reference="SHE")
    terminal(
        "record", folder, anode, "--metal", "anode", "--environment", "all", "--reference", "SHE"
    )
    for round_ in (1, 2):
        assert terminal("next", folder) == terminal("next", folder)
        bench = read_table(newest(folder, "*-bench.csv"))
        assert bench["NaCl (g/L)"].to_numpy() == pytest.approx(58.44 * bench[INPUTS[1]], rel=1e-3)
        assert (bench[INPUTS[0]] % 0.5 == 0).all()
        for number, setpoint, chloride in bench.iloc[:, :3].itertuples(index=False):
            used, rpm = setpoint + 0.3, 900 * (number % 2)
            scans = [
                gamry_file(
                    tmp_path / f"{number}{n}.DTA",
                    "cathode",
                    used,
                    chloride,
                    rpm=rpm or None,
                    seed=10 * number + n,
                )
                for n in range(2)
            ]
            where = ("--environment", number, "--set", f"temperature={used}", "--rpm", rpm)
            terminal("record", folder, *scans, "--metal", "cathode", *where)
        assert terminal("next", folder) == terminal("next", folder)
        sheet = read_table(newest(folder, "*-runs.xlsx"))
        assert sorted(set(sheet[INPUTS[0]])) == pytest.approx(sorted(set(bench[INPUTS[0]] + 0.3)))
        terminal("simulate", folder)
        assert status(terminal, folder)["runs"] == 40 * round_

    terminal("export", folder, "--out", tmp_path / "results.xlsx")
    results = read_table(tmp_path / "results.xlsx")
    # Good scans should cost less than an ammeter's 5%, and no run may leave its own interval.
    truth = true_current(results)
    assert (results[CURRENT] / truth - 1).abs().quantile(0.9) < 0.05
    assert (results["current 95% low (mA/m)"] < truth).all()
    assert (truth < results["current 95% high (mA/m)"]).all()
    assert_predicts(terminal, folder, 0.15)


def comsol_table(sweep, path):
    """What COMSOL makes of a sweep: bare names, noisy floats and negative currents in A/m."""
    lines = re.findall(r'(\w+) "(.*)"', sweep.read_text())
    table = pd.DataFrame({name: np.array(values.split(","), float) for name, values in lines})
    current = -1e-3 * true_current(table.iloc[:, 1:].set_axis(INPUTS, axis=1))
    table = np.nextafter(table[["run", "film_thickness"]], 0).assign(**{"cd.Il (A/m)": current})
    rows = [("% run", *table.columns[1:]), *table.to_numpy().tolist()]
    body = "".join("".join(f"{cell!s:<25}" for cell in row) + "\n" for row in rows)
    path.write_text(f"% Model:              couple.mph\n% Table:              Table 1\n{body}")
    return path


def test_two_rounds_with_a_filled_in_bench_sheet_and_comsol_tables(tmp_path, terminal):
    folder = tmp_path / "joint"
    terminal("init", folder)
    edit_settings(folder, ("geometries = 10", "geometries = 5"))
    for round_ in (1, 2):
        terminal("next", folder)
        sheet = newest(folder, "*-bench.xlsx")
        book = openpyxl.load_workbook(sheet)
        for number, temperature, chloride, *rest in book.active.iter_rows(min_row=2):
            if number.value == 2:
                rest[-2].value = "Failed"
            else:
                name = f"scan {number.value}.DTA"
                gamry_file(
                    folder / name, "cathode", temperature.value, chloride.value, seed=number.value
                )
                rest[3].value = name
        book.save(sheet)
        terminal("record", folder, sheet)
        terminal("next", folder)

        files = newest(folder, "*-comsol")
        sweeps = sorted(files.glob("*-sweep.txt"))
        tables = [comsol_table(sweep, tmp_path / sweep.name) for sweep in sweeps]
        assert "--absolute" in terminal.refused("record", folder, *tables)
        assert "'cd.Il (A/m)' is taken as current" in terminal(
            "record", folder, *tables, "--absolute"
        )
        assert status(terminal, folder)["runs"] == 20 * round_ - 5

    # On the plateau the thinnest film passes far more oxygen than the beaker did.
    beaker = np.loadtxt(files / "environment-5-cathode.txt", comments="%")
    films = np.loadtxt(files / "environment-5-cathode-by-film.txt", comments="%")
    thinnest = films[films[:, 1] == films[:, 1].min()]
    assert np.interp(-0.75, *thinnest[:, ::2].T) < 2 * np.interp(-0.75, *beaker.T) < 0
    assert_predicts(terminal, folder, 0.15)


def test_stop_rule_costs_and_a_wider_domain(tmp_path, terminal, monkeypatch):
    folder = tmp_path / "joint"
    earlier_runs(30).to_csv(tmp_path / "old.csv", index=False)
    terminal("init", folder, "--data", tmp_path / "old.csv")
    edit_settings(folder, ("# budget = 450", "budget = 30"), ("geometries = 10", "geometries = 2"))
    assert "budget of 30 runs" in terminal("next", folder)
    assert not (folder / "sheets").exists()
    assessment = status(terminal, folder)["assessment"]
    assert assessment["advice"] is None and not assessment["stale"]
    with monkeypatch.context() as patch:
        patch.delattr("botorch_galvanic.study.plan.learner.Learner")
        assert "budget of 30 runs" in terminal("next", folder)

    terminal("next", folder, "--anyway", "--geometries")
    sheet = read_table(newest(folder, "*-runs.csv"))
    assert len(sheet) == 8 and sheet[INPUTS[0]].isin(earlier_runs(30)[INPUTS[0]]).all()
    sheet.assign(**{CURRENT: true_current(sheet)}).to_csv(tmp_path / "new.csv", index=False)
    terminal("record", folder, tmp_path / "new.csv")
    assert "out of date" in terminal("status", folder)

    terminal("expand", folder, "temperature=:120")
    assert "# The settings of this study" in (folder / "study.toml").read_text("utf-8")
    edit_settings(folder, ("budget = 30", "budget = 300"))
    assert "more for the cost" in terminal("next", folder)
    assert read_table(newest(folder, "*-bench.csv"))[INPUTS[0]].max() > 60


@pytest.mark.parametrize("costly", [[], ["--costly", "finish"]], ids=["one stage", "staggered"])
def test_other_inputs_taken_from_the_data(tmp_path, terminal, costly):
    rng, folder = np.random.default_rng(0), tmp_path / "coating"

    def loss(table):
        rough = table["finish"].str.lower() == "blasted"
        return np.log(table["load (N)"]) - table["param_a"] + rough

    finishes = ["ground", "Blasted", "polished"] * 8
    data = pd.DataFrame(
        {"load (N)": 100 ** rng.random(24), "param_a": 4 * rng.random(24), "finish": finishes}
    )
    data.assign(**{"mass change (mg)": loss(data)}).to_csv(tmp_path / "old.csv", index=False)
    terminal("init", folder, "--data", tmp_path / "old.csv", *costly)
    if "Environments to measure" in terminal("next", folder):
        Study(folder).record(read_table(newest(folder, "*-bench.csv")).assign(status="done"))
        terminal("next", folder)
    sheet = read_table(newest(folder, "*-runs.csv"))
    sheet.assign(**{"mass change (mg)": loss(sheet)}).to_csv(tmp_path / "new.csv", index=False)
    terminal("record", folder, tmp_path / "new.csv")
    assert status(terminal, folder)["runs"] == 24 + len(sheet) > 24

    terminal("predict", folder, tmp_path / "old.csv")
    predicted = read_table(folder / "predictions.csv")["predicted mass change (mg)"]
    assert predicted.to_numpy() == pytest.approx(loss(data), abs=0.1)
    terminal("report", folder)
    assert "built-in solver needs" in terminal.refused("simulate", folder)
