"""A study and Ax are two fronts of one campaign."""

import subprocess
import sys

import pandas as pd
import pytest

from botorch_galvanic.ax import load_client, next_batch, save_client
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.study import Study
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.store.book import open_book
from tests.study.lab import (
    CURRENT,
    INPUTS,
    earlier_runs,
    edit_settings,
    gamry_file,
    small_rounds,
    true_current,
)

GOALS = {
    "accuracy": "",
    "threshold": '[goal]\nkind = "threshold"\nthreshold = 20\n',
    "optimum": '[goal]\nkind = "optimum"\ndirection = "minimize"\n',
}


def learner_of(study):
    with open_book(study.folder, write=False) as book:
        return Learner(book)


def same_batch(study, client=None):
    through_ax = pd.DataFrame(next_batch(client or study.client()).values())
    plan = study.next()
    sheet = plan.runs if len(plan.runs) else plan.environments
    assert sheet[INPUTS[: through_ax.shape[1]]].to_numpy() == pytest.approx(
        through_ax.to_numpy(), rel=1e-12
    )
    return sheet


@pytest.mark.parametrize("goal", GOALS)
def test_the_same_records_give_the_same_batch(tmp_path, goal):
    study = Study.create(tmp_path / "joint", earlier_runs(20))
    small_rounds(study.folder)
    with (study.folder / "study.toml").open("a", encoding="utf-8") as file:
        file.write(f"\n{GOALS[goal]}")
    first, second = same_batch(study)["environment"]
    study.record_environment(first, {"temperature": 31.7})
    study.record_environment(second, failed=True)
    runs = same_batch(study)
    study.record(runs[["run", *INPUTS]].assign(**{CURRENT: true_current(runs)}))
    same_batch(study)


def test_one_fit_with_the_solver_as_trend_serves_a_round_through_either_front(
    tmp_path, monkeypatch
):
    study = Study.create(tmp_path / "joint")
    small_rounds(study.folder)
    anode = gamry_file(tmp_path / "al.DTA", "anode", 25, 1)
    study.record_scans(anode, environment="all", metal="anode")

    def measure(sheet):
        for number, *brine in sheet.iloc[:, :3].itertuples(index=False):
            scan = gamry_file(tmp_path / f"{number}.DTA", "cathode", *brine, seed=number)
            study.record_scans(scan, environment=number, metal="cathode")

    measure(study.next().environments)
    study.next(), study.simulate()
    save_client(study.client(), tmp_path / "client.json")
    results = [run.results["current"] for run in learner_of(study).campaign.records.runs]
    assert all(result.confirmed and result.shared_sd for result in results)
    measure(same_batch(study, load_client(tmp_path / "client.json")))
    monkeypatch.delattr(Surrogate, "fit")
    assert len(study.next().runs) == 8


def test_a_study_plans_predicts_and_reports_without_ax(tmp_path):
    earlier_runs(20).to_csv(tmp_path / "old.csv", index=False)
    small_rounds(Study.create(tmp_path / "j", tmp_path / "old.csv").folder)
    code = (
        "import gc, sys; gc.disable(); from botorch_galvanic.study import Study; s = Study('j'); "
        "s.next(); s.predict('old.csv'); s.report(); assert 'ax' not in sys.modules; gc.freeze()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_round_stops_at_the_budget_unless_the_user_goes_on(tmp_path):
    study = Study.create(tmp_path / "joint", earlier_runs(20))
    small_rounds(study.folder)
    edit_settings(study.folder, ("# budget = 450", "budget = 25"))

    def play(**options):
        for number in study.next(**options).environments["environment"]:
            study.record_environment(number)
        runs = study.next().runs
        study.record(runs[["run", *INPUTS]].assign(**{CURRENT: true_current(runs)}))
        return len(runs)

    assert play() == 5
    assert "budget of 25 runs is spent" in str(study.next())
    assert play(anyway=True) == 8


def test_a_slip_is_named_until_it_is_confirmed_and_ends_no_study(tmp_path, terminal):
    runs = earlier_runs(100)
    runs.loc[16, CURRENT] *= 10
    study = Study.create(tmp_path / "joint", runs, accept=True)
    small_rounds(study.folder)
    said = terminal("next", study.folder)
    assert "slip: the current of run 17" in said and "--run 17 --confirm" in said
    assert "Stop:" not in said
    assert "run 17" in terminal("status", study.folder)
    assert "run 17" in study.report().read_text("utf-8")
    terminal("record", study.folder, "--run", 17, "--confirm")
    assert "slip" not in terminal("status", study.folder)


def test_a_surrogate_is_no_surer_than_the_one_pair_of_scans_that_it_rests_on(tmp_path):
    study = Study.create(tmp_path / "joint")
    edit_settings(study.folder, ("environments = 4", "environments = 1"))
    ((number, *brine),) = study.next().environments.iloc[:, :3].itertuples(index=False)
    for metal in ("anode", "cathode"):
        scan = gamry_file(tmp_path / f"{metal}.DTA", metal, *brine)
        study.record_scans(scan, environment=number, metal=metal)
    study.next(), study.simulate()
    learner = learner_of(study)
    runs = learner.campaign.records.runs
    for output in ("current", "junction_rate"):
        table = learner.surrogate(output).predict_table(
            pd.DataFrame([r.point for r in runs]), noise=False
        )
        of_scans = [run.results[output].shared_sd for run in runs]
        assert (table["sd"] / of_scans).median() > 0.7


def test_a_relative_target_ends_a_study(tmp_path):
    study = Study.create(tmp_path / "joint", earlier_runs(30))
    edit_settings(study.folder, ("# target_relative_error = 0.1", "target_relative_error = 0.9"))
    assert "meets the target of 90%" in str(study.next())


@pytest.mark.parametrize(("target", "wanted"), [("", "titanium"), ("target_error = 1e-3", "steel")])
def test_the_less_known_metal_is_scanned_unless_the_error_counts_in_units(tmp_path, target, wanted):
    runs = earlier_runs(36).assign(cathode=["steel"] * 28 + ["titanium"] * 8)
    runs.loc[28:, CURRENT] *= 0.04 * (runs.loc[28:, INPUTS[0]] / 30)
    study = Study.create(tmp_path, runs, accept=True)
    small_rounds(tmp_path)
    edit_settings(tmp_path, ("# target_error = 0.1", target))
    assert study.next().environments["cathode"].tolist() == [wanted] * 2
