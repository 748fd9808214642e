import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.active_metals import labs
from benchmarks.labs import DEVELOPMENT, Lab
from botorch_galvanic.comparison import compare_cathodes, compare_metals
from botorch_galvanic.corrosion import SHAPES, Cell, brine, simulate_scans, synthetic_scans
from botorch_galvanic.corrosion.metals import METALS
from botorch_galvanic.io import read_polarization
from tests.comparison.test_comparison import DATA, JOINT, flags, needs_data
from tests.study.lab import Terminal


def bound(anode, cathode, **values):
    return compare_metals(anode, cathode, JOINT | values).answers[0]


def test_the_command_says_which_metal_corrodes_and_that_it_gives_a_bound(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "steel").mkdir()  # A folder is no scan.
    arguments = ("couple", "aluminium", "steel", "zinc", *flags())
    steel, zinc = json.loads(Terminal(capsys)(*arguments, "--json"))
    assert [(a["corrodes"], a["rates_for"], a["rank"]) for a in (steel, zinc)] == [
        ("anode", "aluminium", 2),
        ("cathode", "zinc", 1),
    ]
    assert steel["current"] is None and steel["current_high"] > 0 and zinc["reversed"]
    from_scans = compare_cathodes(*synthetic_scans(25, 0.6), JOINT).to_dicts()[0]
    assert steel.keys() == from_scans.keys()
    said = " ".join(Terminal(capsys)(*arguments).split())
    assert "upper bounds, not estimates" in said and "Scan the cathode from its rest" in said
    assert "Basis" in (tmp_path / "couple.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["aluminium", "unobtainium"], "'unobtainium' names none of these metals: aluminium, "),
        (["aluminium", "steel.DTA"], "Give a scan of every metal"),
        (["al.DTA", "steel.DTA"], "al.DTA: no such file"),
        (["aluminium", "zinc", "zinc"], "zinc is given twice"),
        (["aluminium", "steel", "--area", "1"], "--area describes a scan"),
        (["aluminium", "steel", "--set", "anode_metal=zinc"], "set no anode_metal"),
        (["aluminium", "steel", "--set", "service_layer=50"], "service_layer must be"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, _, err = Terminal(capsys)._run(["couple", *arguments, *flags()])
    assert status == 1 and message in err


def test_a_thin_film_bounds_the_current_as_a_transmission_line_does():
    # On a long cathode at its plateau i, a film passes √(2 κ h i ΔE).
    found = bound("steel", "copper", film_thickness=1e-5, cathode_length=1.0)
    plateau = 1.29 * brine.limiting_current(25, 0.6, 1e-5)
    line = np.sqrt(2 * brine.conductivity(25, 0.6) * 1e-5 * plateau * (0.05 + 0.66))
    assert found.current_high == pytest.approx(line, rel=0.05)
    assert found.limit == "the film's resistance"


def test_deep_water_bounds_it_by_the_oxygen_on_the_cathode():
    found = bound("steel", "copper", film_thickness=1.0, service_layer=1e-4)
    supply = 1.29 * brine.limiting_current(25, 0.6, 1e-4) * 0.05
    assert found.current_high == pytest.approx(supply, rel=0.02)
    assert found.limit == "the supply of oxygen"


@given(
    st.sampled_from(list(METALS)),
    st.sampled_from(list(METALS)),
    st.floats(-6, 0),
    st.floats(-3, 0.5),
    st.floats(-3, 0.7),
    st.floats(0, 60),
    st.sampled_from(list(SHAPES)),
)
def test_any_pair_has_a_bound_that_is_the_same_from_either_side(
    first, second, film, length, molar, celsius, shape
):
    values = {"film_thickness": 10**film, "chloride": 10**molar, "temperature": celsius}
    mirror = {"cathode-disk": "anode-disk", "anode-disk": "cathode-disk"}.get(shape, shape)
    one = bound(first, second, **values, cathode_length=10**length, shape=shape)
    other = bound(
        second, first, **values, anode_length=10**length, cathode_length=0.01, shape=mirror
    )
    assert 0 < one.current_high == pytest.approx(other.current_high, rel=0.02)


def test_the_bound_holds_in_synthetic_labs():
    cases = [(Lab(seed), "aluminium", "stainless") for seed in range(4)]
    cases += [(lab, "aluminium", "steel") for lab in labs("cathode", range(4), DEVELOPMENT)]
    cases += [(lab, "steel", "stainless") for lab in labs("anode", range(4), DEVELOPMENT)]
    for number, (lab, *metals) in enumerate(cases):
        for film in (1e-5, 1e-2):
            at = ((20, 0.3), (50, 5.3))[number % 2]
            high = bound(*metals, temperature=at[0], chloride=at[1], film_thickness=film)
            assert abs(lab.truth(*at, film, 0.05).current) < high.current_high


@needs_data
def test_the_bound_holds_for_every_pair_of_published_curves():
    names = ["AE44", "AA5083", "mild_steel", "AISI4340", "alloy625"]
    curves = {name: read_polarization(DATA / "curves" / f"{name}.csv") for name in names}
    curves["alloy625"] = curves["alloy625"].replace(potential=curves["alloy625"].potential - 0.044)
    films, lengths = [2e-5, 2e-4, 1e-2, 1e-2], [0.05, 0.002, 0.01, 0.5]
    for anode, cathode in combinations(names, 2):
        pair = simulate_scans(curves[anode], curves[cathode], Cell(), 25, 0.6, films, lengths)
        for film, length, current in zip(films, lengths, pair.current, strict=True):
            high = bound(anode, cathode, film_thickness=film, cathode_length=length)
            assert abs(current) < high.current_high, (anode, cathode, film)
