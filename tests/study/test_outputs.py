import numpy as np
import pandas as pd
import pytest
from ax.api.client import Client

from botorch_galvanic.io import read_table, write_table
from botorch_galvanic.study import Study
from tests.browser import opened
from tests.study.lab import CURRENT, INPUTS, edit_settings, gamry_file, small_rounds

HOSTILE = "=1+1 </script><img src=x onerror=alert(1)>"


def test_predictions_from_humidity_and_salt_load(study):
    study.simulate()
    site = {
        "Temperature": [35, 80],
        "RH (%)": 90,
        "salt load (g/m2)": 10,
        "salt": "NaCl",
        "cathode_length (mm)": 100,
    }
    table = study.predict(pd.DataFrame(site))
    assert table[INPUTS[1]][0] == pytest.approx(2.67, rel=0.01)
    assert table[INPUTS[2]][0] == pytest.approx(64.1e-6, rel=0.01)
    assert table["extrapolation"].tolist() == [False, True]
    mean = table[f"predicted {CURRENT}"]
    assert (table["95% low (mA/m)"] < mean).all() and (mean < table["95% high (mA/m)"]).all()
    # Over 10 mm of aluminium, 10 mA/m is 1 A/m², or 1.09 mm a year.
    rate = table["mean rate over the anode (mm/year)"]
    assert rate.to_numpy() == pytest.approx(0.109 * mean, rel=0.005)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"humidity": [0.9, 0.6]}, "column 'humidity': no air is that dry"),
        ({"salt load": [1, 0]}, "row 3, column 'salt load'"),
        ({"temperature": [30, None]}, "row 3, column 'temperature': the cell is empty"),
        ({"chloride": 1}, "no column 'film_thickness'"),
    ],
)
def test_bad_conditions(study, terminal, tmp_path, changes, message):
    site = {"temperature": [30, 31], "humidity": 90, "salt load": 1, "cathode_length": 0.1}
    file = write_table(pd.DataFrame(site | changes), tmp_path / "site.csv")
    assert message in terminal.refused("predict", study.folder, file)


def test_no_output_replaces_a_users_file(study, terminal):
    sheet = study.next().files[1]
    assert "--out" in terminal.refused("export", study.folder, "--out", sheet)
    assert ".csv" in terminal.refused("export", study.folder, "--out", study.folder / "study.toml")
    assert ".html" in terminal.refused("report", study.folder, "--out", study.folder / "study.toml")
    file = study.export(study.folder / "mine.xlsx")
    assert "--out" in terminal.refused("predict", study.folder, file, "--out", file)


def test_the_client_holds_the_record(study):
    study.export(ax=True)
    saved = Client.load_from_json_file(str(study.folder / "export" / "ax-client.json"))
    for client in (study.client(), saved):
        trials = client.summarize()
        assert trials["trial_status"].value_counts().to_dict() == {"COMPLETED": 15, "RUNNING": 7}
        assert trials["current"].dropna().tolist() == study.results()[CURRENT].tolist()


def test_the_report_in_a_browser(study, terminal, tmp_path):
    edit_settings(study.folder, ("Synthetic scans of assumed kinetics", HOSTILE))
    small_rounds(study.folder)
    scan = gamry_file(tmp_path / "a&amp;b %{x}.DTA", "cathode", 28, 0.87)
    study.record_scans(scan, environment=4, metal="cathode", note=HOSTILE)
    study.simulate()
    terminal("report", study.folder)
    with opened(study.folder / "report.html") as page:
        assert page.inner_text("h1") == HOSTILE
        assert page.locator("img").count() == 0
        assert page.locator("td", has_text=HOSTILE).count() == 1
        assert page.locator(".legendtext", has_text=scan.name).count() == 1
        headings = page.locator("h2").all_inner_texts()
        assert headings[:3] == ["At a glance", "What limits the accuracy", "Whether to stop"]
        assert {"Design", "Validation", "Response maps", "Polarization curves"} < set(headings)
        page.wait_for_function("!document.querySelector('.plotly-graph-div:not(.js-plotly-plot)')")
    assert not study.status().assessment.stale

    exported = study.export() / "scans.csv"
    assert f"'{HOSTILE}" in exported.read_text("utf-8")
    assert read_table(exported)["note"].iloc[-1] == HOSTILE


def test_a_report_before_there_are_results(tmp_path):
    study = Study.create(tmp_path)
    assert "fitted once there are 5 results" in study.report().read_text("utf-8")
    with pytest.raises(ValueError, match="needs 5 results"):
        study.predict(pd.DataFrame([[30, 1, 1e-3, 0.1]], columns=INPUTS))


def test_one_input_with_a_range_too_narrow_for_ax(tmp_path):
    diffusivity = np.linspace(1e-9, 3e-9, 8)
    study = Study.create(tmp_path, pd.DataFrame({"D": diffusivity, "I": 2e9 * diffusivity}))
    assert study.next().runs["D"].between(1e-9, 3e-9).all()
    assert study.predict(pd.DataFrame({"D": [2e-9]}))["predicted I"][0] == pytest.approx(
        4, rel=1e-3
    )
    assert "Sensitivities" in study.report().read_text("utf-8")


def test_a_fit_is_reused_until_the_results_change(study, monkeypatch):
    where = study.results()[INPUTS][:1]
    first = study.predict(where)
    with monkeypatch.context() as patch:
        patch.setattr("botorch_galvanic.learning.Surrogate.fit", None)
        pd.testing.assert_frame_equal(study.predict(where), first)
    study.record_runs([1], {"current": 7}, correct=True)
    assert study.predict(where)[f"predicted {CURRENT}"][0] > 1.01 * first[f"predicted {CURRENT}"][0]
