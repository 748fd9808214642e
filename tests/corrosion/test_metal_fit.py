import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from benchmarks.labs import Lab
from botorch_galvanic.corrosion import (
    Cell,
    PolarizationCurve,
    assumed_anode,
    brine,
    fit_anode,
    fit_cathode,
    synthetic_scans,
)
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, ROLES, interval, scores
from botorch_galvanic.corrosion.kinetics.reactions import Reactions

ANODE, SCAN = synthetic_scans(25, 0.6)


def scaled(factor):
    return SCAN.replace(current_density=SCAN.current_density * factor)


def test_the_split_finds_each_reaction_despite_spikes():
    spikes = np.where(np.arange(len(SCAN.potential)) % 47 == 20, 4.0, 1.0)
    fit = fit_cathode(scaled(spikes), Cell(), 25, 0.6)
    assert fit.plateau == pytest.approx(brine.limiting_current(25, 0.6, 0.8e-3), rel=0.03)
    assert fit.tafel_slope == pytest.approx(0.134, rel=0.04)
    assert fit.parts(-0.948)["hydrogen"] == pytest.approx(0.1, rel=0.08)
    assert fit.curve()(-0.7) == pytest.approx(synthetic_scans(25, 0.6, noise=0)[1](-0.7), rel=0.03)


def test_with_a_known_layer_the_measured_plateau_is_rescaled():
    fit = fit_cathode(scaled(2.0), Cell(diffusion_layer=0.8e-3), 25, 0.6)
    assert fit.plateau == pytest.approx(2 * fit.expected_plateau, rel=0.02)
    assert fit.curve(0.2e-3)(-0.72) == pytest.approx(-4 * fit.plateau, rel=0.05)
    assert fit.curve(0.05)(-0.72) == pytest.approx(fit.curve()(-0.72))
    assert "0.8 mm, as given" in fit.findings[0]


def test_with_an_unknown_layer_a_high_plateau_means_a_thin_one():
    fit = fit_cathode(scaled(2.0), Cell(), 25, 0.6)
    assert fit.curve(0.2e-3)(-0.72) == pytest.approx(-4 * fit.expected_plateau, rel=0.03)
    assert "about 0.4 mm" in fit.findings[0]


def test_a_plateau_that_the_oxide_sets_hardly_rises_under_a_thin_film():
    fit = fit_cathode(scaled(0.1), Cell(), 25, 0.6)
    assert 1 < fit.curve(1e-5)(-0.72) / fit.curve()(-0.72) < 2
    assert "blocked surface" in fit.findings[0]


def test_a_bump_on_the_plateau_is_kept():
    scan = scaled(1 + 0.3 * np.exp(-(((SCAN.potential + 0.7) / 0.06) ** 2)))
    expected = scan(np.linspace(-0.71, -0.69, 11)).mean()
    assert fit_cathode(scan, Cell(), 25, 0.6).curve()(-0.7) == pytest.approx(expected, rel=0.04)


def test_the_anodes_curve_is_corrected_and_lies_within_its_interval():
    true, probes = assumed_anode(), np.linspace(-0.74, -0.64, 6)
    measured = true.potential + 15e-4 * true.current_density
    fit = fit_anode(
        PolarizationCurve(measured[measured < -0.45], true.current_density[measured < -0.45])
    )
    assert fit.curve()(probes) == pytest.approx(true(probes), rel=0.06)
    assert "about 15 Ω·cm²" in fit.findings[0]
    low, high = fit.curve_interval(1e-3)
    assert np.all((low(probes) < true(probes)) & (true(probes) < high(probes)))


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from(["passive", "active"]))
def test_ordinary_replicates_pass_and_a_thinner_film_lets_more_oxygen_through(seed, kind):
    anodes, cathodes = Lab(seed, kind).scans(30, 2.0, replicates=2)
    fit = fit_cathode(cathodes, Cell(), 30, 2.0)
    assert not fit.doubts
    assert not fit_anode(anodes, Cell(), 30, 2.0).doubts
    currents = [fit.curve(film).current_density for film in (1e-5, 1e-4, 1e-3, 1e-2)]
    assert np.all(np.diff(currents, axis=0) >= -1e-9)


def test_a_replicate_on_another_reference_scale_is_questioned():
    on_she = ANODE.replace(potential=ANODE.potential + 0.241)
    assert list(fit_anode([ANODE, on_she, ANODE]).doubts) == [1]


def test_metals_whose_oxygen_rises_at_one_potential_are_told_apart():
    titanium, steel = Lab(0, "passive", scatter=0), Lab(0, "active", scatter=0)
    titanium.half_wave, titanium.passive, titanium.oxygen_slope = -0.72, 1e-3, 0.16
    steel.half_wave, steel.steel = -0.45, -0.6
    curves = [lab.scans(25, 0.6)[1][0] for lab in (titanium, steel)]
    rises = [c.potential[c.current_density < -0.06].max() for c in curves]
    assert np.ptp(rises) < 0.05
    assert "at rest" in fit_cathode(curves, Cell(), 25, 0.6).doubts[1]


def test_replicates_that_cover_other_ranges_are_not_questioned():
    parts = [SCAN.potential < -0.6, SCAN.potential > -0.45]
    curves = [PolarizationCurve(SCAN.potential[p], SCAN.current_density[p]) for p in parts]
    assert not fit_cathode([SCAN, *curves], Cell(), 25, 0.6).doubts


@pytest.mark.parametrize("seed", [50013, 50037])
def test_an_active_metal_on_a_disk_is_the_same_metal_as_in_still_brine(seed):
    lab = Lab(seed, "active", scatter=0)
    still = lab.scans(25, 0.6)[1][0]
    lab.layer = Cell(rpm=1600).layer(25, 0.6)
    disk = lab.scans(25, 0.6)[1][0].replace(rpm=1600)
    assert not fit_cathode([still, disk], Cell(), 25, 0.6).doubts
    rest = fit_cathode(disk, Cell(), 25, 0.6).curve(0.01).corrosion_potential
    assert rest == pytest.approx(still.corrosion_potential, abs=0.09)


@pytest.mark.parametrize(
    ("scan", "cell", "message"),
    [
        (scaled(1000), Cell(), "No cell is stirred that hard. Check the electrode's area"),
        ([SCAN, scaled(1e-4)], Cell(), "Replicate 2: .* Only a coating"),
        (scaled(5), Cell(diffusion_layer=8e-4), "cannot cross that layer"),
        (SCAN, Cell(rpm=1600), "expected for a disk at 1600 rpm"),
        (SCAN.replace(resistance=12.0), Cell(), "Check the resistance"),
        (PolarizationCurve([-0.7, -0.5], [0.0, 9.0]), Cell(), "no cathodic branch"),
        (SCAN.replace(potential=1000 * SCAN.potential), Cell(), "cannot be in volts"),
        ([], Cell(), "1 to 50 scans; got 0"),
        ("scan.csv", Cell(), "must be a PolarizationCurve"),
        (SCAN, 900, "must be a Cell"),
    ],
)
def test_only_what_cannot_be_right_is_refused(scan, cell, message):
    with pytest.raises(ValueError, match=message):
        fit_cathode(scan, cell, 25, 0.6)


def test_the_gradient_matches_finite_differences():
    values = np.array([-5, 0.4, 0.05, 3.6, 0.2, 4, -1, 2.9, -1.5, 0.2, -0.4, 2.8, 1e-3])
    volts = np.linspace(-0.6, 0.2, 30)
    current = np.sinh(8 * volts)
    _, _, gradient = Reactions.from_rows(values).linearized(volts, current)
    ahead, behind = (
        Reactions.from_rows(values + step * np.eye(13)).linearized(volts, current)[0]
        for step in (1e-6, -1e-6)
    )
    assert gradient == pytest.approx((ahead - behind) / 2e-6, rel=1e-4, abs=1e-7)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
def test_the_draws_of_a_linear_function_give_the_normal_interval(level):
    table = np.array([column[1:] for role in ROLES for column in scores(role).values()])
    assert table @ table.T / DRAWS == pytest.approx(np.eye(len(table)), abs=1e-9)
    weights = np.random.default_rng(5).normal(size=(200, len(table)))
    draws = weights @ table / np.linalg.norm(weights, axis=1, keepdims=True)
    low, high = interval(np.zeros(200), draws, level)
    assert np.mean(high - low) / 2 == pytest.approx(norm.ppf((1 + level) / 2), rel=0.03)
