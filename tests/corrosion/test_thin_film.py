from contextlib import suppress

import numpy as np
import pytest

from benchmarks.thin_film import assumed_error, worst_error
from botorch_galvanic.corrosion import (
    Cell,
    PolarizationCurve,
    SolverError,
    assumed_current,
    brine,
    fit_cathode,
    simulate_scans,
    synthetic_scans,
)

FILMS, LENGTHS = np.array([[7e-6], [1e-4], [1e-2]]), [0.01, 0.5]
ANODE, SCAN = synthetic_scans(25, 0.6)


def changed(factor=1.0, low=-2, high=1):
    kept = (SCAN.potential >= low) & (SCAN.potential <= high)
    return PolarizationCurve(SCAN.potential[kept], (SCAN.current_density * factor)[kept])


@pytest.mark.parametrize("cell", [Cell(), Cell(rpm=1600)])
@pytest.mark.parametrize("environment", [(20, 0.3), (50, 5.3)])
def test_scans_give_back_the_assumed_current(cell, environment):
    scans = synthetic_scans(*environment, cell, noise=0.03)
    found = simulate_scans(*scans, cell, *environment, FILMS, LENGTHS).current
    assert found == pytest.approx(assumed_current(*environment, FILMS, LENGTHS), rel=0.05)


@pytest.mark.parametrize(("cell", "least_accepted"), [(Cell(), 7), (Cell(rpm=900), 8)])
def test_scans_give_back_the_current_of_other_kinetics(cell, least_accepted):
    errors = []
    for seed in range(8):
        with suppress(SolverError):
            errors.append(worst_error(seed, cell, noise=0.02))
    assert len(errors) >= least_accepted
    assert max(errors) < 0.05


def test_the_split_finds_each_reaction_despite_spikes():
    spikes = np.where(np.arange(len(SCAN.potential)) % 47 == 20, 4.0, 1.0)
    fit = fit_cathode(changed(spikes), Cell(), 25, 0.6)
    assert fit.plateau == pytest.approx(brine.limiting_current(25, 0.6, 0.8e-3), rel=0.03)
    assert fit.tafel_slope == pytest.approx(0.134, rel=0.03)
    assert fit.parts(-0.948)["hydrogen"] == pytest.approx(0.1, rel=0.05)
    assert fit.curve()(-0.7) == pytest.approx(synthetic_scans(25, 0.6, noise=0)[1](-0.7), rel=0.03)


def test_the_measured_plateau_is_rescaled_and_not_the_expected_one():
    fit = fit_cathode(changed(2.0), Cell(), 25, 0.6)
    assert fit.plateau == pytest.approx(2 * fit.expected_plateau, rel=0.02)
    assert fit.curve(0.2e-3)(-0.72) == pytest.approx(-4 * fit.plateau, rel=0.03)
    assert fit.curve(0.05)(-0.72) == pytest.approx(fit.curve()(-0.72))


def test_a_bump_on_the_plateau_is_kept():
    scan = changed(1 + 0.3 * np.exp(-(((SCAN.potential + 0.7) / 0.06) ** 2)))
    expected = scan(np.linspace(-0.71, -0.69, 11)).mean()
    assert fit_cathode(scan, Cell(), 25, 0.6).curve()(-0.7) == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(
    ("scan", "cell", "message"),
    [
        (changed(1000), Cell(), "area, the current's unit and the cell"),
        (changed(5), Cell(), "area, the current's unit and the cell"),
        (changed(0.1), Cell(), "area, the current's unit and the cell"),
        (changed(1e-4), Cell(), "area, the current's unit and the cell"),
        (synthetic_scans(25, 0.6, Cell(rpm=900))[1], Cell(), "expected for a still cell"),
        (SCAN, Cell(rpm=900), "expected for a disk at 900 rpm"),
        (changed(low=-0.38), Cell(), "no oxygen plateau"),
        (ANODE, Cell(), "cathode's scan"),
    ],
)
def test_an_implausible_scan_is_refused(scan, cell, message):
    with pytest.raises(ValueError, match=message):
        fit_cathode(scan, cell, 25, 0.6)


def test_a_scan_that_starts_on_its_plateau_cannot_give_a_thin_film():
    with pytest.raises(ValueError, match="needs the rise of oxygen reduction"):
        simulate_scans(ANODE, changed(high=-0.6), Cell(), 25, 0.6, 1e-5, 0.1)


def test_a_scan_that_starts_just_below_the_corrosion_potential_is_enough():
    found = simulate_scans(ANODE, changed(high=-0.19), Cell(), 25, 0.6, FILMS, LENGTHS).current
    assert found == pytest.approx(assumed_current(25, 0.6, FILMS, LENGTHS), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("noise", "overshoot"), [(0.05, 0.08), (0.03, 0.0)])
def test_ordinary_scans_are_accepted_and_accurate(seed, noise, overshoot):
    assert assumed_error(seed, Cell(), noise, overshoot) < 0.05


@pytest.mark.parametrize("seed", [12, 53])
def test_a_scan_that_leaves_the_current_open_is_refused_and_a_disk_mends_it(seed):
    with pytest.raises(SolverError, match=r"uncertain by .* Measure on a rotating disk"):
        worst_error(seed, Cell(), noise=0.02, overshoot=0)
    assert worst_error(seed, Cell(rpm=900), noise=0.02, overshoot=0) < 0.05


def test_a_scan_too_poor_for_a_thin_film_still_serves_a_thick_one():
    anode, scan = synthetic_scans(20, 5.3, noise=0.15)
    kept = scan.potential < -0.28
    scans = anode, PolarizationCurve(scan.potential[kept], scan.current_density[kept])
    with pytest.raises(SolverError, match="a film of 7e-06 m"):
        simulate_scans(*scans, Cell(), 20, 5.3, [1e-2, 7e-6], 0.1)
    found = simulate_scans(*scans, Cell(), 20, 5.3, 1e-2, 0.1).current
    assert found == pytest.approx(assumed_current(20, 5.3, 1e-2, 0.1), rel=0.05)


def test_the_stated_error_of_the_curve_matches_its_scatter_over_replicates():
    film, found, stated = np.array([1e-5]), [], []
    for seed in range(12):
        fit = fit_cathode(synthetic_scans(25, 0.6, noise=0.04, seed=seed)[1], Cell(), 25, 0.6)
        found.append(fit.curve(film[0])(-0.6))
        stated.append(np.interp(-0.6, fit.potential, fit.doubts(film)[0].current_density[0]))
    assert 0.5 < np.median(stated) / np.std(np.log(np.abs(found)), ddof=1) < 2
