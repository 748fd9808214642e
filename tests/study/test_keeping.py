"""Nothing that the user has typed, filled in or named is lost, whatever changes or fails."""

import errno
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

from botorch_galvanic.corrosion import synthetic_scans
from botorch_galvanic.io import read_table, write_table
from botorch_galvanic.study import Study
from botorch_galvanic.study.store import backup
from botorch_galvanic.study.store.book import open_book
from botorch_galvanic.study.store.records import EnvironmentEntry
from tests.study.lab import CURRENT, add_settings, earlier_runs, edit_settings, gamry_file

RATE = "junction_rate (mm/year)"


@pytest.fixture
def second(tmp_path):
    """A study of SYNTHETIC scans that version 0.2.0 wrote in format 2. Never write it anew.

    Runs 1 to 7 are the solver's, but the current of 1 was corrected by hand and 2 has a typed
    count of pits. Run 8 is waiting, and 9 and 10 were typed. Environment 2 has runs 5 to 8, and
    the diffusion layer of its scan was given. results.csv is what that version made of it.
    """
    return Study(shutil.copytree(Path(__file__).parent / "format_2", tmp_path / "second"))


def test_a_study_of_format_2_opens_whole_before_and_after_its_first_write(second):
    released = pd.read_csv(second.folder / "results.csv", keep_default_na=False, na_values=[""])
    numbers = released.select_dtypes("number").dropna(axis="columns", how="all")
    history = second.history()
    for _ in range(2):
        assert second.results()[numbers.columns].astype(float).to_numpy() == pytest.approx(
            numbers.to_numpy(), nan_ok=True, rel=1e-14
        )
        assert second.history().equals(history) and second.status().assessment.runs == 9
        second.record_edit("later")


def replace_scan(study):
    scan = gamry_file(study.folder / "new.DTA", "cathode", 34.5, 0.34, seed=8)
    study.record_scans(scan, environment=1, metal="cathode", correct=True)


def widen_gap(study):
    edit_settings(study.folder, ("gap = 0.0", "gap = 0.002"))
    study.record_edit("all")


@pytest.mark.parametrize("change", [replace_scan, widen_gap])
def test_typed_results_outlive_the_solvers_which_are_renewed(second, change):
    before = second.results().set_index("run")
    change(second)
    left = second.results().set_index("run").reindex(columns=before.columns)
    assert (left[CURRENT][1], left["pits"][2]) == (before[CURRENT][1], 14)
    assert left[RATE][[1, 2]].isna().all() and pd.isna(left[CURRENT][2]) and 3 not in left.index
    second.simulate()
    after = second.results().set_index("run")
    assert (after[CURRENT][1], after["pits"][2]) == (before[CURRENT][1], 14)
    assert ((after[RATE] - before[RATE])[[1, 2, 3]].abs() > 0).all()
    assert second.simulate()[0].startswith("No run is waiting")


def test_runs_that_kept_the_cells_layer_are_named_until_they_are_solved_again(second, caplog):
    second.status()
    assert "An earlier version solved runs 5-7" in caplog.text
    assert "as they are now: runs 5-7." in " ".join(second.simulate())
    caplog.clear()
    second.status()
    assert not caplog.text


def test_a_layer_in_service_is_a_setting_that_results_rest_on(second):
    before = second.results().set_index("run")[CURRENT]
    edit_settings(second.folder, ("gap = 0.0", "service_layer = 1e-4\ngap = 0.0"))
    with pytest.raises(ValueError, match="service_layer is 0\\.0001, but runs were solved for"):
        second.simulate()
    second.record_edit("all")
    second.simulate()
    growth = second.results().set_index("run")[CURRENT] / before
    # Run 4 has a film of 8 mm, and run 3 one of 7 µm.
    assert growth[4] > 3 and growth[3] == pytest.approx(1, abs=0.15)


def test_a_scan_that_rests_where_its_metal_cannot_is_questioned(tmp_path):
    study = Study.create(tmp_path, anode="AZ31")
    scan = gamry_file(tmp_path / "anode.DTA", "anode", 25, 0.6)
    with pytest.raises(ValueError, match="but magnesium rests between"):
        study.record_scans(scan, environment="all", metal="anode")
    assert "scan 1" in study.record_scans(scan, environment="all", metal="anode", accept=True)[0]


def test_a_scan_read_with_another_rest_potential_replaces_the_first_reading(tmp_path):
    anode = synthetic_scans(25, 0.6)[0]
    curve = {"E (V vs OCP)": anode.potential - anode.corrosion_potential}
    file = write_table(
        pd.DataFrame(curve | {"i (A/m2)": anode.current_density}), tmp_path / "a.csv"
    )
    study, place = Study.create(tmp_path), {"environment": "all", "metal": "anode", "correct": True}
    study.record_scans(file, rest_potential=-0.70, **place)
    assert "-0.770 V" in " ".join(study.record_scans(file, rest_potential=-0.77, **place))


def test_an_anode_that_is_renamed_needs_its_own_constants(tmp_path):
    study = Study.create(tmp_path)
    edit_settings(tmp_path, ('"aluminium alloy"', '"zinc"'))
    scan = gamry_file(tmp_path / "anode.DTA", "anode", 25, 0.6)
    with pytest.raises(ValueError, match="does not have its density"):
        study.record_scans(scan, environment="all", metal="anode")


def test_a_run_whose_inputs_are_corrected_is_solved_again(second):
    before = second.results().set_index("run")
    second.record_runs([3], {"current": 9, "film_thickness": "70 um"}, correct=True)
    second.simulate()
    after = second.results().set_index("run")
    assert after[CURRENT][3] == 9 and after[RATE][3] < 0.7 * before[RATE][3]


@pytest.mark.parametrize("line", ["gap = 0.002", 'shape = "cathode-disk"'])
@pytest.mark.parametrize("converted", [False, True])
def test_results_of_format_1_go_stale_by_settings_that_it_lacked(study, line, converted):
    with sqlite3.connect(study.folder / "ledger.sqlite") as connection:
        connection.execute("REPLACE INTO facts VALUES ('anode_length', '0.01')")
        solved = "json_set(fields, '$.source', 'built-in solver')"
        connection.execute(f"UPDATE records SET fields = {solved} WHERE kind = 'run' AND id = 2")
    connection.close()
    if converted:
        study.record_edit("later")
    edit_settings(study.folder, ("[couple]", f"[couple]\n{line}"))
    with pytest.raises(ValueError, match="runs were solved for"):
        study.status()
    assert study.record_edit("all") == ["Back in the queue: run 2."]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_fixed_size_becomes_an_input_and_the_record_keeps_its_value(second, terminal, by_hand):
    before = second.results()
    if by_hand:
        edit_settings(second.folder, ("anode_length = 0.01  # m", ""))
        add_settings(second.folder, '[inputs.anode_length]\nunit = "mm"\nbounds = [2, 50]')
    else:
        said = terminal("expand", second.folder, "anode_length=2mm:50mm", "gap=:2mm")
        assert "gap is now an input" in said and second.settings.inputs["gap"].bounds == (0, 0.002)
    second.simulate()
    after = second.results().set_index("run").loc[before["run"]]
    assert set(after.filter(like="anode_length").iloc[:, 0]) == {10 if by_hand else 0.01}
    assert after[CURRENT][:4].tolist() == before[CURRENT][:4].tolist()


def test_expand_on_a_full_disk_leaves_the_settings_as_they_were(second, terminal, monkeypatch):
    class Full(sqlite3.Connection):
        def execute(self, statement, *values):
            if statement == "COMMIT":
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(statement, *values)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Full))
    assert "as it was" in terminal.refused("expand", second.folder, "temperature=10:60")


@pytest.mark.parametrize("listed", ["lists/runs.csv", "../runs.csv"])
def test_a_backup_holds_the_sheets_and_the_named_files(study, tmp_path, listed, monkeypatch):
    sheet = study.next().files[1]
    sheet.write_text("filled in")
    write_table(earlier_runs(5), study.folder / listed)
    edit_settings(study.folder, ("seed = 0", f'seed = 0\ncandidates = "{listed}"'))
    target, write = tmp_path / "far" / "copy", backup.write_file

    def failing(path, content):
        if path.suffix == ".txt":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(backup, "write_file", failing)
        study.backup(target)
    with pytest.raises(ValueError, match="there is no study"):
        Study(target)
    copy = Study(study.backup(target))
    assert (target / "sheets" / sheet.name).read_text() == "filled in"
    assert len(read_table(target / copy.settings.rounds.candidates)) == 5
    assert copy.results().equals(study.results())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "choices",
    [("1.40", "14"), ("007", "7075"), ("2.0", "1.0"), ("-5", "+5"), ("1e3", "1,5"), ("316L", "NA")],
)
def test_the_sheets_are_recordable_whatever_the_choices_look_like(tmp_path, choices, suffix):
    study = Study.create(tmp_path, cathode=choices)
    with open_book(tmp_path, write=True) as book:
        for number, choice in enumerate(choices, 1):
            point = {"temperature": 25.0, "chloride": 1.0, "cathode": choice}
            entry = EnvironmentEntry(id=number, round=1, point=point, proposed=point)
            book.ledger.put(entry, "proposed")
    written = next(path for path in study.next().files if path.suffix == suffix)
    sheet = read_table(written).assign(status="done")
    assert "stop bubbling" in sheet["protocol"][0]
    study.record(write_table(sheet, tmp_path / f"bench{suffix}"))
    with open_book(tmp_path, write=False) as book:
        measured = book.ledger.environments_with("done")
    assert tuple(entry.point["cathode"] for entry in measured) == choices


def test_choices_that_are_one_number_are_not_taken_for_each_other(tmp_path):
    study = Study.create(tmp_path, cathode=("1.40", "1.4"))
    row = {"temperature": 25, "chloride": 1, "film_thickness": 1e-4, "cathode_length": 0.1}
    file = write_table(pd.DataFrame([row | {"cathode": "1.40", "current": 9}]), tmp_path / "a.csv")
    with pytest.raises(ValueError, match=r"cannot tell 1\.40 from 1\.4"):
        study.record(file)


@pytest.mark.parametrize("name", ["2027.01.04", "v1.2"])
def test_a_dot_in_a_folders_name_is_no_file_type(study, tmp_path, name):
    assert (study.export(tmp_path / name) / "results.csv").is_file()
