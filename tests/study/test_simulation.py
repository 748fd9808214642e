import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from botorch_galvanic.corrosion import assumed_current
from botorch_galvanic.io import read_table
from tests.study.lab import CURRENT, gamry_file, true_current


def test_a_crash_fails_its_own_run_and_the_others_are_kept(study):
    def simulator(temperature, chloride, film_thickness, cathode_length):
        if cathode_length > 0.4:
            os._exit(1)
        return 10 + cathode_length

    assert study.simulate(simulator) == [
        "Simulated 5 runs.",
        "Run 17 failed: crashed with exit code 1",
    ]
    assert study.results()[CURRENT].iloc[12] == 10.206


def test_results_are_on_record_while_other_runs_go_on(study):
    seen = []

    def simulator(**inputs):
        while inputs["cathode_length"] == 0.0288 and study.status().runs < 17:
            pass
        seen.append(study.status().runs)
        return 1e3 * assumed_current(**inputs)

    with ThreadPoolExecutor(1) as executor:
        study.simulate(simulator, executor=executor)
    results = study.results()
    assert seen[-1] == 17
    assert results[CURRENT].to_numpy() == pytest.approx(true_current(results), rel=1e-3)


def test_a_simulator_in_the_wrong_unit_or_sign_is_noticed(study):
    with ThreadPoolExecutor(1) as executor:
        assert "not positive" in study.simulate(lambda **_: -1, executor=executor)[1]
        study.withdraw(runs=range(13, 19))
        with pytest.warns(UserWarning, match="Check runs 13-18"):
            study.simulate(assumed_current, executor=executor)


def test_a_geometry_beyond_the_anodes_scan_fails_alone(study, tmp_path):
    scan = gamry_file(tmp_path / "short.DTA", "anode", 25, 1)
    scan.write_text("\n".join(scan.read_text().splitlines()[:136]))
    study.record_scans(scan, environment=3, metal="anode")
    study.simulate()
    failed = read_table(study.export() / "runs.csv").query("status == 'failed'")
    assert 0 < len(failed) < 6 and failed["note"].str.contains("covers only").all()

    study.withdraw(environment=3, metal="anode")
    assert study.simulate() == ["Simulated 6 runs."]


def test_a_missing_scan_is_asked_for(study, terminal):
    study.withdraw(environment="all")
    assert "--metal anode" in terminal.refused("simulate", study.folder)
