import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.io import load_table, read_table, write_table
from botorch_galvanic.io.files import Source
from botorch_galvanic.study import Study
from tests.study.lab import CURRENT, INPUTS, earlier_runs, true_current


@pytest.fixture
def sheet(study):
    """The sheet of runs 13 to 18, filled in."""
    runs = study.next().runs
    return runs.assign(**{CURRENT: true_current(runs)})


@pytest.fixture
def saved(tmp_path):
    return lambda frame, name="filled.csv": write_table(frame, tmp_path / name)


def result_of(study, run):
    return study.results().set_index("run")[CURRENT].get(run)


def test_a_sheet_recorded_again_adds_only_its_new_rows(study, sheet, saved, terminal):
    partly = sheet.assign(**{CURRENT: sheet[CURRENT].where(sheet["run"] < 15)})
    assert "2 new results, 4 rows without" in terminal("record", study.folder, saved(partly))
    assert "4 new results, 2 already" in terminal("record", study.folder, saved(sheet, "f.xlsx"))
    assert "nothing new" in terminal("record", study.folder, saved(sheet))
    assert (study.status().runs, result_of(study, 13)) == (18, sheet[CURRENT][0])


def test_a_sheet_filled_in_where_it_lies_is_never_written_over(study, sheet):
    path = next(path for path in study.next().files if path.name.endswith("runs.csv"))
    write_table(sheet, path)
    assert path in study.next().files
    study.record(sheet[:2])
    assert path not in study.next().files
    assert read_table(path)[CURRENT].notna().all()


def test_a_messy_sheet_in_other_units_is_the_same_sheet(study, sheet, tmp_path):
    messy = pd.DataFrame(
        {"CURRENT [A/m]": sheet[CURRENT] / 1e3, "Film Thickness (µm)": sheet[INPUTS[2]] * 1e6}
    ).assign(Run=sheet["run"])
    text = "Round 1\n\n" + messy[::-1].to_csv(index=False, sep=";", decimal=",") + ";;\n"
    (tmp_path / "messy.csv").write_text(text, "cp1252")
    study.record(tmp_path / "messy.csv")
    assert study.results()[CURRENT][12:].tolist() == pytest.approx(
        sheet[CURRENT].tolist(), rel=1e-12
    )


def test_a_changed_value_needs_a_correction(study, sheet, saved, terminal):
    terminal("record", study.folder, saved(sheet))
    first = sheet[CURRENT][1]
    sheet.loc[1, CURRENT] *= 1.01
    message = terminal.refused("record", study.folder, saved(sheet))
    assert f"filled.csv, row 3, column '{CURRENT}'" in message and "--correct" in message
    terminal("record", study.folder, saved(sheet), "--correct")
    assert result_of(study, 14) == 1.01 * first

    sheet.loc[1, CURRENT] = first
    assert "run 14 left out" in terminal("record", study.folder, saved(sheet))
    assert result_of(study, 14) == 1.01 * first


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (CURRENT, lambda old: old / 1e3, "times smaller"),
        (CURRENT, lambda old: old * 1e3, "times larger"),
        (CURRENT, lambda old: -old, "not positive"),
        (CURRENT, lambda old: 0, "not positive"),
        (CURRENT, lambda old: "about 3", "not a number"),
        (CURRENT, lambda old: float("inf"), "infinite"),
        (INPUTS[2], lambda old: old * 2, "run 16 has film_thickness"),
        (INPUTS[2], lambda old: -1, "no possible film thickness"),
        ("run", lambda old: 99, "no run 99"),
        ("run", lambda old: 13, "also in row 2"),
        ("run", lambda old: 1.5, "whole number"),
        ("environment", lambda old: 1, "is in environment 3"),
    ],
)
def test_one_bad_cell_is_named_and_nothing_enters(
    study, sheet, saved, terminal, column, value, message
):
    good = saved(sheet[:1], "good.csv")
    sheet = sheet.astype(object)
    sheet.loc[3, column] = value(sheet.loc[3, column])
    said = terminal.refused("record", study.folder, good, saved(sheet))
    assert f"filled.csv, row 5, column '{column}'" in said and message in said


def test_a_doubtful_result_can_be_accepted(study, sheet):
    study.record(sheet.assign(**{CURRENT: sheet[CURRENT] * 1e3}), accept=True)
    assert study.status().runs == 18


@given(st.integers(0, 10_000), st.integers(10, 60), st.sampled_from([1e-3, 1e3]))
def test_a_sheet_in_a_wrong_unit_is_caught_and_honest_results_pass(tmp_path_factory, seed, n, slip):
    runs = earlier_runs(n + 20, seed)
    study = Study.create(tmp_path_factory.mktemp("study"), runs[:n])
    with pytest.raises(ValueError, match="than the other results suggest"):
        study.record(runs[n:].assign(**{CURRENT: runs[CURRENT][n:] * slip}))
    study.record(runs[n:])
    assert study.status().runs == n + 20


def test_a_change_of_sign_is_noticed_in_any_study(tmp_path):
    study = Study.create(tmp_path, pd.DataFrame({"x": [1, 2, 3.0], "y": [-1, -2, -2.5]}))
    with pytest.raises(ValueError, match="all 3 earlier results are negative"):
        study.record(pd.DataFrame({"x": [1.5], "y": [1.5]}))


def test_failures_and_withdrawals(study, sheet, saved, terminal):
    sheet = sheet.astype(object)
    sheet.loc[0, CURRENT] = "Failed"
    terminal("record", study.folder, saved(sheet[:3]))
    terminal("record", study.folder, "--run", "16-17", "--failed", "--note", "no mesh")
    assert (study.status().runs, study.status().failed_runs) == (14, 3)
    assert "--correct" in terminal.refused("record", study.folder, "--run", 14, "--failed")

    assert "Back in the queue: runs 13-14" in terminal(
        "record", study.folder, "--run", "13,14", "--withdraw"
    )
    assert "runs 13-14 left out" in terminal("record", study.folder, saved(sheet[:3]))
    terminal("record", study.folder, "--run", 18, "--withdraw")
    assert study.next().runs["run"].tolist() == [13, 14]
    terminal("record", study.folder, "--run", 16, "--set", "Current=0,05 A/m")
    assert result_of(study, 16) == 50


def test_rows_without_numbers_find_their_runs(study, sheet):
    study.record(sheet[[*INPUTS, CURRENT]][:3])
    study.record(sheet[[*INPUTS[2:], CURRENT]][3:], environment=3)
    assert study.results()["run"].tolist() == list(range(1, 19))


def test_runs_that_were_never_proposed(study, saved, terminal):
    own = earlier_runs(3)
    own = pd.concat([own, own[:1]], ignore_index=True)
    assert "4 new results" in terminal("record", study.folder, saved(own))
    assert "nothing new" in terminal("record", study.folder, saved(own, "again.xlsx"))
    numbered = saved(own.assign(run=[1, 2, 3, 4]))
    assert "run 1 has" in terminal.refused("record", study.folder, numbered)
    assert "nothing new" in terminal("record", study.folder, numbered, "--ignore-numbers")

    repeat = saved(own[1:2].assign(**{CURRENT: own[CURRENT][1] * 1.1}))
    assert "--replicate" in terminal.refused("record", study.folder, repeat)
    terminal("record", study.folder, repeat, "--replicate")
    assert study.status().runs == 17

    in_microns = own.assign(**{INPUTS[2]: own[INPUTS[2]] * 1e6})
    assert "no possible film" in terminal.refused("record", study.folder, saved(in_microns))
    incomplete = saved(earlier_runs(2, seed=1).iloc[:, 1:])
    assert "temperature is missing" in terminal.refused("record", study.folder, incomplete)


def test_an_export_records_as_nothing_new_and_starts_an_equal_study(study, tmp_path):
    exported = study.export(tmp_path / "results.csv")
    assert "nothing new" in study.record(exported)[0]
    copy = Study.create(tmp_path / "copy", exported)
    pd.testing.assert_frame_equal(*(s.results()[[*INPUTS, CURRENT]] for s in (study, copy)))


def test_too_many_runs_are_refused(study):
    with pytest.raises(ValueError, match="limit of 10,000"):
        study.record(earlier_runs(1).loc[[0] * 10_001])


def test_a_workbook_is_refused_as_soon_as_it_passes_the_limit(saved):
    source = Source.read(saved(pd.DataFrame({"x": range(700)}), "long.xlsx"), max_rows=50)
    with pytest.raises(ValueError, match="limit of 50 rows"):
        load_table(source)


def test_nothing_given_is_ignored_in_silence(study, sheet, saved, terminal):
    assert "leave out --set" in terminal.refused(
        "record", study.folder, saved(sheet), "--set", "chloride=1"
    )
    assert "does not use: 'pH'" in study.record(sheet.assign(pH=7.0))[0]
    with pytest.raises(TypeError, match="corect"):
        study.record(sheet, corect=True)
