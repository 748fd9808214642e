import numpy as np
import pytest

from benchmarks.thin_film import worst_error
from botorch_galvanic.corrosion import (
    Cell,
    PolarizationCurve,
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


@pytest.mark.parametrize("cell", [Cell(), Cell(rpm=900)])
@pytest.mark.parametrize("seed", range(6))
def test_scans_give_back_the_current_of_other_kinetics(cell, seed):
    assert worst_error(seed, cell, noise=0.02) < 0.05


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
