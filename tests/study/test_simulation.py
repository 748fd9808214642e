import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from botorch_galvanic.corrosion import Cell, assumed_current, simulate_scans
from botorch_galvanic.study.store.book import open_book
from tests.study.lab import CURRENT, gamry_file, queue, true_current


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


def test_a_run_that_the_solver_cannot_do_fails_alone(study, monkeypatch):
    def one_fails(*arguments, **options):
        return replace(simulate_scans(*arguments, **options), failures={2: "No solution."})

    monkeypatch.setattr("botorch_galvanic.study.record.solving.simulate_scans", one_fails)
    assert study.simulate()[:2] == ["Simulated 5 runs.", "Run 15 failed: No solution."]


def test_solved_runs_keep_the_junction_rate_and_the_error_that_their_scans_leave(study):
    study.simulate()
    with open_book(study.folder, write=False) as book:
        run = book.ledger.runs[13]
        scans = [book.curves(3, role) for role in ("anode", "cathode")]
    solution = simulate_scans(*scans, Cell(), *run.point.values(), anode_brine=(None, None))
    current, rate = run.results["current"], run.results["junction_rate"]
    assert (current.value, rate.value) == pytest.approx(
        (1e3 * solution.current, solution.junction_rate()), rel=1e-3
    )
    assert current.shared_sd == pytest.approx(1e3 * solution.current_sd, rel=0.02)
    assert run.intervals["junction_rate"] == pytest.approx(
        solution.junction_rate_interval(), rel=0.02
    )


def test_a_scan_in_a_wrong_unit_holds_back_only_its_own_environment(study, tmp_path):
    faint = gamry_file(tmp_path / "faint.DTA", "cathode", 28, 0.87)
    study.record_scans(faint, environment=4, metal="cathode", area_cm2=785, accept=True)
    queue(study, 4, [{"film_thickness": 1e-3, "cathode_length": 0.01}])
    said = study.simulate()
    assert said[0] == "Simulated 6 runs." and said[-1].startswith(
        "Still waiting: Environment 4, run 19: "
    )
    assert "Check the scans' areas" in said[-1]


def test_solved_runs_far_from_the_earlier_results_are_questioned(study, terminal):
    earlier = study.results()[["run", CURRENT]]
    study.record(earlier.assign(**{CURRENT: earlier[CURRENT] * 1e3}), correct=True)
    assert "times smaller" in terminal.refused("simulate", study.folder)
    assert study.simulate(accept=True)[0] == "Simulated 6 runs."


def test_a_missing_scan_is_asked_for(study, terminal):
    study.withdraw(environment="all")
    assert "--metal anode" in terminal.refused("simulate", study.folder)
