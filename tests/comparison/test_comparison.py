import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from botorch_galvanic.comparison import compare_cathodes
from botorch_galvanic.comparison.joint import Joint
from botorch_galvanic.comparison.page import _evans
from botorch_galvanic.corrosion import PolarizationCurve, assumed_couple, synthetic_scans
from tests.browser import opened
from tests.study.lab import Terminal, gamry_file

DATA = next((p for up in Path(__file__).parents if (p := up / "shared" / "data").is_dir()), None)
needs_data = pytest.mark.skipif(DATA is None, reason="the shared data are absent")
JOINT = {"temperature": 25, "chloride": 0.6, "film_thickness": "100 um", "cathode_length": "50 mm"}


def flags(**changes):
    return [f"--set={name}={value}" for name, value in (JOINT | changes).items() if value != ""]


@pytest.fixture
def couple(tmp_path, monkeypatch, capsys):
    """Runs the command among synthetic scans, and returns its JSON."""
    monkeypatch.chdir(tmp_path)
    for name, metal, seed in (("al", "anode", 0), ("al2", "anode", 1), ("steel", "cathode", 0)):
        gamry_file(tmp_path / f"{name}.DTA", metal, 25, 0.6, seed=seed)
    return lambda *arguments: json.loads(Terminal(capsys)("couple", *arguments, "--json"))


@pytest.mark.parametrize(("shape", "unit"), [("strip", "A/m"), ("cathode-disk", "A")])
def test_each_estimate_lies_in_its_interval(couple, shape, unit):
    (answer,) = couple("al.DTA", "steel.DTA", *flags(shape=shape, gap="1 mm"))
    assert (answer["cathode"], answer["current_unit"]) == ("steel", unit)
    for name in ("current", "potential", "mean_rate", "junction_rate"):
        assert answer[f"{name}_low"] < answer[name] < answer[f"{name}_high"]


def test_the_answer_is_that_of_the_kinetics_behind_the_scans(couple):
    truth = assumed_couple(25, 0.6, 1e-4, 0.05)
    (answer,) = couple(
        "al.DTA+al2.DTA", "steel.DTA", *flags(), "--diffusion-layer", "0.8 mm", "--resistance", "0"
    )
    assert answer["current"] == pytest.approx(truth.current, rel=0.05)
    assert answer["junction_rate"] == pytest.approx(truth.junction_rate(), rel=0.1)
    assert answer["potential"] == pytest.approx(truth.potential, abs=0.005)


def test_options_reach_the_scans_that_they_name(couple, tmp_path):
    (plain,) = couple("al.DTA", "steel.DTA", *flags())
    gamry_file(tmp_path / "other.DTA", "cathode", 25, 0.6, reference="SHE")
    scales = ("--reference", "other.DTA=SHE", "--reference", "SCE")
    (shifted,) = couple("al.DTA", "other.DTA", *flags(anode_metal="magnesium"), *scales)
    assert shifted["current"] == pytest.approx(plain["current"], rel=0.01)
    assert shifted["mean_rate"] == pytest.approx(2.285 / 1.09 * plain["mean_rate"], rel=0.015)
    (larger,) = couple("al.DTA", "steel.DTA", *flags(), "--area", "steel=1.57")
    assert larger["current"] < 0.85 * plain["current"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (flags(chloride=""), "Give the chloride (mol/L). A number may also carry its own unit."),
        (flags(chloride="", film_thickness=""), '--set chloride=0.6 --set "film_thickness=100 um"'),
        (flags(film_thickness="1 kg"), "film_thickness: the unit 'kg' cannot"),
        (flags(temperature=298), "Error: temperature must be 0 to 60"),
        (flags(chloride="3.5%"), "Write 'wt%' or '% w/v' of NaCl"),
        (flags(colour="red"), "'colour' is none of"),
        (flags(density=2700, equivalent_weight=9), "no possible density"),
        ([*flags(), "--rpm", "1.6"], "--rpm: 1.6 rpm is no possible"),
        (flags(density=7.1), "density and equivalent_weight together"),
        ([*flags(), "--level", "95"], "--level must lie between 0 and 1"),
        ([*flags(), "--area", "zinc=1"], "--area: zinc is none of the scans"),
        ([*flags(), "--out", "steel.DTA"], "ends in .html"),
        ([*flags(), "steel.DTA"], "steel.DTA is given twice"),
        ([*flags(), "steel.DTA+lost.DTA"], "lost.DTA: no such file"),
        ([*flags(), "--area", "steel=1e-4"], "Error: steel: "),
    ],
)
def test_bad_input_names_its_cause(couple, capsys, tmp_path, arguments, message):
    status, out, err = Terminal(capsys)._run(["couple", "al.DTA", "steel.DTA", *arguments])
    assert (status, out) == (1, "") and message in err
    assert not (tmp_path / "couple.html").exists()


def test_a_reversed_couple_ranks_first_and_the_page_keeps_names_as_text(tmp_path):
    anode, steel = synthetic_scans(25, 0.6)
    plating = PolarizationCurve(steel.potential - 0.9, steel.current_density)
    name = "</script><img src=x onerror=alert(1)>"
    comparison = compare_cathodes(anode, {"steel": [steel], name: plating}, JOINT)
    assert [(a.rank, a.reversed) for a in comparison.answers] == [(2, False), (1, True)]
    assert comparison.answers[1].current.value < 0 < comparison.answers[1].mean_rate.value
    assert comparison.table()["cathode"].tolist() == [name, "steel"]
    assert "the couple is reversed" in str(comparison)
    with opened(comparison.write_page(tmp_path / "page.html")) as page:
        page.wait_for_function("document.querySelectorAll('.js-plotly-plot').length == 4")
        assert page.locator("img").count() == 0
        assert page.locator(".legendtext", has_text=name).count() == 2


def test_salt_by_mass_is_converted():
    # The handbook's 5% brine is 0.885 mol/L at 20 °C.
    joint = Joint.from_values(JOINT | {"chloride": "5 wt%"})
    assert joint.chloride == pytest.approx(0.885, rel=0.003)


def test_the_command_imports_nothing_heavy(couple):
    code = (
        "import atexit, sys; from botorch_galvanic.cli import main; "
        "atexit.register(lambda: print({'ax', 'torch', 'scipy'} & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", code, "couple", "al.DTA", "steel.DTA", *flags()]
    assert subprocess.check_output(command, text=True).endswith("Wrote couple.html\nset()\n")


@needs_data
@pytest.mark.parametrize(
    ("film", "length", "true_currents"),
    [
        ("10 um", "50 mm", [10.9, 4.7, 0.57, 1.06, -0.27]),
        (1e-4, 0.01, [13.6, 8.5, 0.94, 1.55, -0.3]),
    ],
)
def test_the_fasteners_of_another_lab_are_ranked_rightly(couple, film, length, true_currents):
    names = ["al7075_a", "steel316", "carbon_steel", "cadmium", "titanium", "zinc_nickel"]
    files = [DATA / "faults" / f"{name}.DTA" for name in names]
    answers = couple(*files, *flags(film_thickness=film, cathode_length=length))
    assert [answer["rank"] for answer in answers] == [5, 4, 2, 3, 1]
    assert [answer["reversed"] for answer in answers] == [False] * 4 + [True]
    for answer, truth in zip(answers, true_currents, strict=True):
        assert answer["current_low"] < truth / 1e3 < answer["current_high"]


@needs_data
def test_deshpandes_couple(couple):
    files = [DATA / "curves" / name for name in ("AE44.csv", "mild_steel.csv")]
    joint = flags(chloride=0.277, film_thickness=0.01, cathode_length=0.01, conductivity=2.5)
    assert couple(*files, *joint)[0]["current"] == pytest.approx(0.4628, rel=0.02)


def test_the_level_is_printed_as_it_was_given():
    assert "are 99.9% intervals" in str(
        compare_cathodes(*synthetic_scans(25, 0.6), JOINT, level=0.999)
    )


@pytest.mark.parametrize("role", ["anode", "cathode"])
def test_a_replicate_of_another_metal_is_refused_by_its_file(couple, capsys, tmp_path, role):
    gamry_file(tmp_path / "other.DTA", role, 25, 0.6, reference="SHE")
    files = {"anode": "al.DTA", "cathode": "steel.DTA"}
    files[role] += "+other.DTA"
    status, out, err = Terminal(capsys)._run(["couple", *files.values(), *flags()])
    assert (status, out) == (1, "") and err.startswith(f"Error: other.DTA: This scan of the {role}")
    assert "add --accept" in err
    assert "same metal" in str(couple(*files.values(), *flags(), "--accept"))


def test_each_dot_of_the_evans_diagram_is_on_its_line_which_is_solid_only_where_scanned():
    anode, steel = synthetic_scans(25, 0.6)
    magnesium = PolarizationCurve(
        volts := np.linspace(-1.8, -1.4, 200), np.sinh((volts + 1.55) / 0.03) / 10
    )
    traces = _evans(compare_cathodes(anode, [steel, magnesium], JOINT))[1]["data"]
    _, dotted, solid, dots = traces[:4]
    assert (dotted["line"]["dash"], solid["line"].get("dash")) == ("dot", None)
    assert min(dots["y"]) < anode.potential[0] - 0.2 < min(solid["y"]) - 0.19
    assert np.interp(dots["y"], dotted["y"], dotted["x"]) == pytest.approx(dots["x"], rel=0.05)


def test_an_accepted_replicate_of_another_metal_is_named_first(tmp_path):
    anode, steel = synthetic_scans(25, 0.6)
    other = steel.replace(potential=steel.potential - 0.3)
    comparison = compare_cathodes(anode, {"bolts": [steel, other]}, JOINT, accept=True)
    assert str(comparison).startswith("Check scan 2 of bolts")
    assert str(comparison).count("This scan of the cathode") == 1
    page = comparison.write_page(tmp_path / "page.html").read_text("utf-8")
    assert 'class="notice">Check scan 2 of bolts' in page


def test_every_cathode_that_may_be_as_good_as_the_best_is_named():
    anode, steel = synthetic_scans(25, 0.6)
    scans = {
        name: steel.replace(current_density=gain * steel.current_density)
        for name, gain in (("A", 1), ("B", 1.05), ("C", 1.1))
    }
    words = " ".join(str(compare_cathodes(anode, scans, JOINT)).split())
    assert "The interval of A overlaps with B and C." in words


@pytest.mark.parametrize("unclear", ["al", "steel"])
def test_an_unclear_reference_names_its_file_and_the_option(couple, capsys, unclear):
    scales = ["--reference", "SCE", "--reference", f"{unclear}=Ag/AgCl"]
    _, _, err = Terminal(capsys)._run(["couple", "al.DTA", "steel.DTA", *flags(), *scales])
    assert err.startswith(f"Error: {unclear}: ") and "--reference" in err


def magnesium_like(reference=None):
    anode, _ = synthetic_scans(25, 0.6)
    scan = anode.replace(potential=anode.potential - 0.78)
    scan.reference = reference
    return scan


@pytest.mark.parametrize(
    ("name", "stated", "taken", "is_questioned"),
    [
        ("panel", {}, "magnesium", True),
        ("aluminium", {}, "magnesium", True),
        ("AZ31", {}, "magnesium", False),
        ("panel", {"anode_metal": "AA7075"}, "aluminium", True),
        ("panel", {"density": 1.8, "equivalent_weight": 12}, "a metal of 1.8 g/cm³", False),
    ],
)
def test_a_scan_that_rests_where_its_metal_cannot_is_questioned(name, stated, taken, is_questioned):
    found = compare_cathodes({name: magnesium_like()}, synthetic_scans(25, 0.6)[1], JOINT | stated)
    (answer,) = found.answers
    assert answer.rates_for == taken
    assert str(found).startswith("Check which metal") == is_questioned
    assert found.to_dicts()[0]["notes"][0].startswith("Check which metal") == is_questioned
    per_ampere = answer.mean_rate.value / (answer.current.value / 0.01)
    assert per_ampere == pytest.approx(1.09 if taken == "aluminium" else 2.23, rel=0.03)


@pytest.mark.parametrize(
    ("reference", "taken"), [("SHE", "aluminium"), (None, "aluminium"), ("SCE", "steel")]
)
def test_the_rest_potential_is_judged_on_its_own_scale(reference, taken):
    scans = [scan.replace(potential=scan.potential + 0.28) for scan in synthetic_scans(25, 0.6)]
    scans[0].reference = reference
    assert compare_cathodes(*scans, JOINT).answers[0].rates_for == taken


def test_flowing_water_raises_the_current_of_an_immersed_joint(couple):
    files, deep = ("al.DTA", "steel.DTA"), {"film_thickness": "1 m"}
    (still,), (flowing,) = (
        couple(*files, *flags(**deep, service_layer=layer)) for layer in ("", "200 um")
    )
    assert flowing["current"] == pytest.approx(4 * still["current"], rel=0.1)


def test_a_coated_cathode_needs_accept_and_is_then_named_once(couple, capsys, tmp_path):
    arguments = ["couple", "al.DTA", "steel.DTA", *flags(), "--area", "steel=78.5"]
    status, _, err = Terminal(capsys)._run(arguments)
    assert status == 1 and "coating" in err and "add --accept" in err
    (coated,) = couple(*arguments[1:], "--accept")
    assert (tmp_path / "couple.html").read_text("utf-8").count("The oxygen plateau is") == 1
    assert 0 < coated["current"] < couple("al.DTA", "steel.DTA", *flags())[0]["current"] / 30


def test_the_page_has_its_basis_and_says_each_note_once(couple, tmp_path):
    gamry_file(tmp_path / "she.DTA", "cathode", 25, 0.6, reference="SHE")
    scales = ("--reference", "she.DTA=SHE", "--reference", "SCE")
    couple("al.DTA", "steel.DTA", "she.DTA", *flags(), *scales)
    page = (tmp_path / "couple.html").read_text("utf-8").split("</head>")[1]
    digest = hashlib.sha256((tmp_path / "al.DTA").read_bytes()).hexdigest()[:16]
    for fact in ("couple al.DTA steel.DTA", digest, "moved by -241 mV", "8.99 g", "only one scan"):
        assert page.count(fact) == 1, fact
