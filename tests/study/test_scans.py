from functools import partial

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.io import read_table, write_table
from tests.study.lab import CURRENT, INPUTS, edit_settings, gamry_file

WAITING = ("--environment", 4, "--metal", "cathode")
THIRD = ("--environment", 3, "--metal", "cathode")


@pytest.fixture
def scan(tmp_path):
    """Makes a cathode's scan; by default, for the waiting environment."""

    def make(name="new.DTA", temperature=28, chloride=0.87, **options):
        return gamry_file(tmp_path / name, "cathode", temperature, chloride, **options)

    return make


@pytest.fixture
def record(study, terminal):
    return partial(terminal, "record", study.folder)


@pytest.fixture
def refused(study, terminal):
    return partial(terminal.refused, "record", study.folder)


def waiting_runs(study):
    return study.status().pending_runs


def test_a_second_scan_is_a_replicate_or_a_correction(study, scan, record, refused):
    study.simulate()
    second = scan("second.DTA", 50, 1.89, seed=8)
    assert "--correct to replace it, or --replicate" in refused(second, *THIRD)
    assert "stay on record" in record(second, *THIRD, "--replicate")
    assert "already on record" in record(second, *THIRD)
    assert "other options" in refused(second, *THIRD, "--area", 0.9, "--replicate")
    assert (study.status().scans, waiting_runs(study)) == (5, 0)

    assert "Back in the queue: runs 13-18" in record(second, *THIRD, "--correct")
    assert (study.status().scans, study.status().runs) == (4, 12)
    study.simulate()
    assert study.status().runs == 18


def test_withdrawing_a_scan_requeues_just_the_runs_that_rest_on_it(
    study, record, refused, tmp_path
):
    old = study.export(tmp_path / "old.csv")
    assert "runs 7-12" in record("--environment", 2, "--metal", "cathode", "--withdraw")
    assert study.next().environments["environment"].tolist() == [2, 4]
    assert "runs 7-12 left out" in record(old)
    assert "Still waiting: Environment 2" in study.simulate()[-1]

    assert "runs 1-6, 13-18" in record("--scan", 1, "--withdraw")
    assert (study.status().runs, waiting_runs(study)) == (0, 18)
    assert "already withdrawn" in refused("--scan", 1, "--withdraw")


def test_an_environments_own_anode_comes_before_the_shared_one(study, record, tmp_path):
    anode = gamry_file(tmp_path / "own.DTA", "anode", 50, 1.89, seed=4)
    record(anode, "--environment", 3, "--metal", "Aluminium alloy")
    study.simulate()
    assert "queue: runs 1-12." in record("--environment", "all", "--withdraw")


def test_correcting_the_values_used_moves_the_runs(study, record, refused):
    assert "--correct" in refused("--environment", 1, "--set", "temperature=41")
    record("--environment", 1, "--set", "temperature=314.15 K", "--correct")
    sheet = study.next().runs.query("environment == 1")
    assert sheet[INPUTS[0]].tolist() == pytest.approx([41] * 6)


def test_failing_a_measured_environment_withdraws_its_runs(study, record, refused):
    assert "with 6 results" in refused("--environment", 1, "--failed")
    record("--environment", 1, "--failed", "--correct")
    assert (study.status().runs, study.status().failed_environments) == (6, 1)


def test_an_environment_that_was_never_proposed(study, scan, record):
    values = ("--set", "temperature=33", "--set", "chloride=600 mM")
    for _ in range(2):
        record(scan("own.DTA", 33, 0.6), "--environment", "new", "--metal", "cathode", *values)
    assert study.next().runs.query("environment == 5")[INPUTS[1]].tolist() == [0.6] * 6
    assert study.status().environments == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--environment NUMBER, and --metal"),
        (("--metal", "cathode"), "--environment"),
        (("--environment", 4, "--metal", "brass"), "--metal anode or"),
        (("--environment", 9, "--metal", "cathode"), "no environment 9"),
        (("--environment", "all", "--metal", "cathode"), "for an anode"),
        (("--environment", "new", "--metal", "cathode"), "--set temperature="),
        ((*WAITING, "--area", 78.5), "oxygen plateau"),
        ((*WAITING, "--rpm", 1600), "oxygen plateau"),
        ((*WAITING, "--reference", "Ag/AgCl"), "Ag/AgCl 3 M"),
        ((*WAITING, "--set", "temperature=301"), "no possible temperature"),
        ((*WAITING, "--set", "film_thickness=1"), "must be one of"),
        ((*WAITING, "--sign", "anodic"), "no cathodic current"),
    ],
)
def test_doubtful_scans_are_refused(scan, refused, arguments, message):
    assert message in refused(scan(), *arguments)


def test_one_file_cannot_be_two_environments_cathode(scan, record, refused):
    record(scan(), *WAITING)
    assert "already the scan of the cathode in environment 4" in refused(
        scan(), *THIRD, "--correct"
    )


def test_the_reference_is_never_guessed(study, scan, record, refused, tmp_path):
    stated = scan("stated.DTA", reference="Ag/AgCl 3 M")
    stated.write_text(stated.read_text().replace("vs. Ref.", "vs. Ag/AgCl"))
    assert "names the reference 'Ag/AgCl', but study.toml has 'SCE'" in refused(stated, *WAITING)
    edit_settings(study.folder, ('reference = "SCE"', "#"), ('kind = "still"', "#"))
    assert "--reference" in refused(scan(), *WAITING, "--rpm", 0)
    edit_settings(study.folder, ("[cell]", '[cell]\nreference = "Ag/AgCl 3 M"'))
    record("--applies-to", "later")
    assert "V vs Ag/AgCl 3 M" in record(stated, *WAITING, "--rpm", 0)


def test_bench_sheets(study, scan, record, refused, tmp_path):
    bench, path = study.next().environments, tmp_path / "bench.csv"
    assert "nothing is filled in" in refused(write_table(bench, path))
    bench["cathode scans"] = "a.DTA; b.DTA"
    bench[INPUTS[0]] = 28.4
    scan("a.DTA")
    assert "row 2, column 'cathode scans': b.DTA: no such file" in refused(write_table(bench, path))
    scan("b.DTA", seed=1)
    assert "at temperature 28.4 °C" in record(path)
    assert "already on record" in record(path)

    record("--scan", 6, "--withdraw")
    assert "was withdrawn" in refused(path)


def test_the_layer_and_the_resistance_come_from_the_option_the_sheet_or_the_settings(
    study, scan, record, tmp_path
):
    def last_scan():
        scans = read_table(study.export() / "scans.csv")
        return scans.iloc[-1][["diffusion layer (m)", "resistance (ohm cm2)"]].tolist()

    assert "estimated" in record(scan(), *WAITING)
    assert np.isnan(last_scan()).all()
    said = record(scan(), *WAITING, "--diffusion-layer", "0.7 mm", "--resistance", 10, "--correct")
    assert "0.7" in said and last_scan() == pytest.approx([7e-4, 7.85])

    row = {"environment": [4], "cathode scans": "new.DTA"}
    row |= {"diffusion layer (mm)": 0.6, "resistance (ohm)": 2}
    record(write_table(pd.DataFrame(row), tmp_path / "bench.csv"), "--correct")
    assert last_scan() == pytest.approx([6e-4, 1.57])

    edit_settings(study.folder, ("[cell]", "[cell]\ndiffusion_layer = 9e-4\nresistance_ohm = 0"))
    record("--applies-to", "later")
    record(scan(), *WAITING, "--correct")
    assert last_scan() == pytest.approx([9e-4, 0])


def test_a_layer_in_millimetres_without_its_unit_is_refused(scan, refused):
    assert '"0.3 mm"' in refused(scan(), *WAITING, "--diffusion-layer", 0.3)


def test_a_scan_of_another_metal_is_questioned(study, scan, record, refused):
    record(scan(), *WAITING)
    other = scan("other.DTA", seed=1, reference="SHE")
    assert "same metal" in refused(other, *WAITING, "--replicate")
    record(other, *WAITING, "--replicate", "--accept")


def test_replicates_narrow_the_intervals_of_runs_that_are_already_solved(study, scan, record):
    def widths():
        results = study.results()[12:]
        return results["current 95% high (mA/m)"] / results["current 95% low (mA/m)"]

    study.simulate()
    before = widths()
    record(*(scan(f"{n}.DTA", 50, 1.89, seed=n) for n in (7, 8, 9)), *THIRD, "--replicate")
    assert study.simulate()[1].endswith("the settings as they are now: runs 13-18.")
    # Under the thinnest films the anode's scan sets the width, and the draws differ by a per cent.
    shares = widths() / before
    assert shares.max() < 1.02 and shares.mean() < 0.95 and len(study.results()[CURRENT]) == 18
    assert study.simulate()[0].startswith("No run is waiting")


@pytest.mark.parametrize(
    ("typed", "expected"), [({"NaCl (g/L)": 52.6}, 0.9), ({"chloride used (mol/L)": 0.8}, 0.8)]
)
def test_overtyped_salt_counts_and_printed_salt_does_not(study, typed, expected):
    bench = study.next().environments
    study.record(bench.assign(**typed))
    assert read_table(study.export() / "environments.csv")[INPUTS[1]][3] == expected
    assert study.record(bench.assign(**typed)) == ["That is already on record."]


def test_salt_that_contradicts_the_chloride_used_is_refused(study):
    bench = study.next().environments.assign(**{"NaCl (g/L)": 35, "chloride used (mol/L)": 0.8})
    with pytest.raises(ValueError, match=r"'NaCl \(g/L\)': 35 g/L makes 0.5989 mol/L"):
        study.record(bench)


def test_comsol_gets_corrected_curves_with_their_interval_even_without_an_anode(study, scan):
    def plateau(suffix):
        path = next(
            p for p in study.next().files if p.name.endswith(f"cathode-by-film{suffix}.txt")
        )
        table = np.loadtxt(path, comments="%")
        thickest = table[table[:, 1] == table[:, 1].max()]
        return np.interp(-0.75, thickest[:, 0], thickest[:, 2])

    study.withdraw(runs=range(1, 13))
    study.withdraw(runs=range(1, 13))
    study.withdraw(environment="all")
    assert plateau("-low") < plateau("") < plateau("-high") < 0
    assert not any("anode" in path.name for path in study.next().files)


def test_a_cells_numbers_take_units_and_must_be_possible(scan, record, refused):
    assert "1.6 rpm is no possible" in refused(scan(), *WAITING, "--rpm", 1.6)
    assert "0.9 cm²" in record(scan(), *WAITING, "--area", "90 mm2", "--accept")
