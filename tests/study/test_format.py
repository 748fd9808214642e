"""A study written in format 1 must always open. Never write format_1 anew.

It holds synthetic data. Environments 1 to 3 are measured, each with a cathode's scan, and share
one anode's scan; 4 is waiting. Runs 1 to 12 have results, of which the first was corrected, and
runs 13 to 18, in environment 3, are waiting.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from botorch_galvanic.io import read_polarization, read_table
from botorch_galvanic.study import Study
from botorch_galvanic.study.record.results import withdraw_runs
from botorch_galvanic.study.store.book import open_book
from tests.study.lab import CURRENT, true_current


def test_the_kept_study_reads_and_goes_on(study):
    status = study.status()
    assert (status.runs, status.pending_runs, status.environments, status.scans) == (12, 6, 3, 4)
    assert study.results()[CURRENT][0] == 6.273794572153953
    assert study.history()["action"].tolist().count("corrected") == 1

    study.simulate()
    results = study.results()
    assert results[CURRENT].to_numpy() == pytest.approx(true_current(results), rel=0.05)


def test_export_gives_back_the_results_the_history_and_the_original_files(study, terminal):
    terminal("export", study.folder)
    out = study.folder / "export"
    assert read_table(out / "results.csv")[CURRENT].tolist() == study.results()[CURRENT].tolist()
    correction = read_table(out / "history.csv").query("action == 'corrected'").iloc[0]
    assert "result 12.547" in correction["before"] and "result 6.273" in correction["after"]
    assert read_polarization(out / "originals" / "001-anode.DTA").area_cm2 == 0.785
    assert len(list((out / "originals").iterdir())) == 5


def stored(folder):
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as connection:
        rows = connection.execute("SELECT kind, id, fields FROM records").fetchall()
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        rest = [
            connection.execute(f"SELECT * FROM {t}").fetchall()
            for t in ("curves", "files", "history")
        ]
    return version, {(kind, number): json.loads(fields) for kind, number, fields in rows}, rest


def test_the_first_write_stores_format_3_and_loses_nothing(study):
    version, before, rest = stored(study.folder)
    results, history = study.results(), study.history()
    assert stored(study.folder)[0] == version == 1

    study.record_edit("later")
    version, after, same = stored(study.folder)
    assert (version, same) == (3, rest)
    for key, fields in before.items():
        if key[0] == "run":
            result = fields.pop("result")
            assert after[key]["results"].get("current", {}).get("value") == result
            assert after[key]["retracted"] == [{"current": old} for old in fields.pop("retracted")]
        assert fields.items() <= after[key].items()
    assert study.results().equals(results) and study.history().equals(history)


def test_a_read_only_study_of_format_1_opens_whole(study, monkeypatch, tmp_path):
    connect = sqlite3.connect

    def read_only(path, **options):
        return connect(f"{path.as_uri()}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert (study.status().runs, len(study.results())) == (12, 12)
    assert len(list(study.export(tmp_path / "out").glob("*.csv"))) == 5
    assert Study(study.backup(tmp_path / "copy")).status().runs == 12
    with pytest.raises(ValueError, match="the study is read-only"):
        study.withdraw(runs=[1])


def test_a_later_format_is_refused(study, terminal):
    with closing(sqlite3.connect(study.folder / "ledger.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 4")
    assert "format 4" in terminal.refused("status", study.folder)


def test_a_damaged_ledger_is_named(study, terminal):
    (study.folder / "ledger.sqlite").write_bytes(b"not a database" * 100)
    assert "ledger.sqlite: file is not a database" in terminal.refused("status", study.folder)


@pytest.mark.parametrize("command", ["status", "export", "simulate"])
@pytest.mark.parametrize("damage", ["cut short", "a page of zeros", "a garbled record"])
def test_a_torn_copy_says_that_it_is_damaged(study, terminal, command, damage):
    path = study.folder / "ledger.sqlite"
    content = path.read_bytes()
    torn = {
        "cut short": content[: len(content) // 2],
        "a page of zeros": content[:8192] + bytes(4096) + content[12288:],
        "a garbled record": content.replace(b'"round"', b'"rou\\d"'),
    }
    path.write_bytes(torn[damage])
    assert "ledger is damaged" in terminal.refused(command, study.folder)


def test_a_backup_during_a_command_is_the_study_as_it_was(study, terminal, tmp_path):
    with open_book(study.folder, write=True) as book:
        withdraw_runs(book, [1, 2], "")
        terminal("backup", study.folder, tmp_path / "copy")
    assert (Study(tmp_path / "copy").status().runs, study.status().runs) == (12, 10)
    assert "in use already" in terminal.refused("backup", study.folder, tmp_path / "copy")
