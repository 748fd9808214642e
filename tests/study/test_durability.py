"""Kills, full disks and commands that run at once."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study
from tests.study.lab import earlier_runs, gamry_file, ledger_dump, small_rounds

COMMAND = [sys.executable, "-m", "botorch_galvanic.cli"]


@pytest.fixture
def on_connect(monkeypatch):
    """Lets a test adjust each connection that the ledger opens."""
    connect = sqlite3.connect

    def install(adjust):
        def adjusted(*arguments, **options):
            connection = connect(*arguments, **options)
            adjust(connection)
            return connection

        monkeypatch.setattr(sqlite3, "connect", adjusted)

    return install


def record_scan(study):
    scan = gamry_file(study.folder.parent / "new.DTA", "cathode", 21, 5.08, seed=9)
    study.record_scans(scan, environment=2, metal="cathode", correct=True)


STEPS = {
    "results": lambda study: study.record(
        write_table(earlier_runs(15), study.folder.parent / "r.csv")
    ),
    "scan": record_scan,
    "simulate": Study.simulate,
    "withdrawal": lambda study: study.withdraw(environment=1),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_what_is_on_disk_at_any_moment_is_the_study_as_it_was(
    study, step, on_connect, monkeypatch, tmp_path
):
    before, moments = ledger_dump(study.folder), []

    def watch(connection):
        def copy_folder(_):
            moments.append(shutil.copytree(study.folder, tmp_path / f"moment{len(moments)}"))

        # With no cache, SQLite writes to the file long before the commit.
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(copy_folder)

    on_connect(watch)
    step(study)
    monkeypatch.undo()
    assert any((moment / "ledger.sqlite-journal").exists() for moment in moments)
    assert all(ledger_dump(moment) == before for moment in moments)
    assert ledger_dump(study.folder) != before

    step(Study(moments[-1]))
    assert Study(moments[-1]).status() == study.status()


def test_a_process_that_dies_while_recording_leaves_no_trace(study, tmp_path):
    before, file = (
        ledger_dump(study.folder),
        write_table(earlier_runs(30).iloc[[*range(30)] * 300], tmp_path / "many.csv"),
    )
    with subprocess.Popen([*COMMAND, "record", study.folder, file]) as process:
        while process.poll() is None and (study.folder / "ledger.sqlite").stat().st_size < 1e6:
            pass
        process.kill()
    runs = study.status().runs
    assert runs == 9012 or ledger_dump(study.folder) == before


def test_next_killed_while_planning_plans_the_same_afterwards(study, tmp_path):
    small_rounds(study.folder)
    study.simulate()
    before, twin = (
        ledger_dump(study.folder),
        Study(shutil.copytree(study.folder, tmp_path / "twin")),
    )
    # By then the assessment and the runs are entered, and only the commit is left.
    stalled = (
        "import gc, sys; gc.disable(); from botorch_galvanic.study import Study; "
        "from botorch_galvanic.study.plan import rounds; "
        "rounds.to_do = lambda book: print(flush=True) or input(); "
        "Study(sys.argv[1]).next(geometries=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", stalled, study.folder], **pipes) as process:
        assert process.stdout.readline() == "\n"
        assert study.status().pending_runs == 0
        process.kill()
    assert ledger_dump(study.folder) == before
    planned = study.next(geometries=True).runs
    assert len(planned) and planned.equals(twin.next(geometries=True).runs)


def test_an_interrupted_init_can_be_repeated(tmp_path, monkeypatch):
    def interrupted(path, text):
        path.write_text(text, "utf-8")
        raise KeyboardInterrupt

    monkeypatch.setattr("botorch_galvanic.study.record.starting.write_file", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Study.create(tmp_path, earlier_runs(5))
    assert Study.create(tmp_path, earlier_runs(5)).status().runs == 5


def test_a_full_disk_under_the_ledger(study, terminal, on_connect, tmp_path):
    file = write_table(earlier_runs(300), tmp_path / "many.csv")
    on_connect(lambda connection: connection.execute("PRAGMA max_page_count = 45"))
    assert "disk is full" in terminal.refused("record", study.folder, file)


def test_a_full_disk_under_the_sheets(study, terminal, monkeypatch):
    plan = study.next()
    contents = [path.read_bytes() for path in plan.files if path.suffix != ".xlsx"]
    shutil.rmtree(study.folder / "sheets")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for command in (["next"], ["export"], ["expand", "temperature=:60"]):
            assert "No space left" in terminal.refused(command[0], study.folder, *command[1:])
    assert [path.read_bytes() for path in study.next().files if path.suffix != ".xlsx"] == contents


def test_commands_at_once_take_turns(study, tmp_path):
    files = [write_table(earlier_runs(300, seed), tmp_path / f"{seed}.csv") for seed in (1, 2)]
    commands = [["record", study.folder, file] for file in (*files, files[0])]
    commands += [["simulate", study.folder]] * 2
    processes = [subprocess.Popen([*COMMAND, *command]) for command in commands]
    assert [process.wait() for process in processes] == [0] * 5
    assert study.results()["run"].tolist() == list(range(1, 619))


def test_quick_commands_import_nothing_heavy(study, tmp_path):
    file = write_table(earlier_runs(3), tmp_path / "runs.csv")
    for arguments, allowed in (
        (["--help"], set()),
        (["status", study.folder], {"pandas"}),
        (["record", study.folder, file], {"pandas"}),
    ):
        command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert loaded & {"torch", "ax", "sklearn", "plotly", "scipy.optimize", "pandas"} == allowed
