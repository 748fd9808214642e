import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq

from benchmarks.finite_elements import finite_element_current
from botorch_galvanic.corrosion import PolarizationCurve, SolverError, solve_couple
from botorch_galvanic.corrosion.scans.curves import CurveFamily
from botorch_galvanic.corrosion.solver import newton
from botorch_galvanic.corrosion.solver.couple import solve_cases, solve_coarsely, solve_draws
from botorch_galvanic.corrosion.solver.geometry import SHAPES, geometries

VOLTS = np.linspace(-1.1, 0.4, 1501)
ANODE = PolarizationCurve(VOLTS, 0.02 * (10 ** ((VOLTS + 0.77) / 0.06) - 1))
CATHODE = PolarizationCurve(VOLTS, 0.002 - 1 / (100 * 10 ** ((VOLTS + 0.25) / 0.134) + 1 / 4))


def line(rest, slope):
    return PolarizationCurve([-2, 2], slope * (np.array([-2, 2]) - rest))


def finite_elements(anode, cathode, *geometry, **mesh):
    tables = [(curve.potential, curve.current_density) for curve in (anode, cathode)]
    return finite_element_current(*tables, *geometry, **mesh)


def active_passive(peak):
    active = np.minimum(ANODE.current_density, peak)
    flade = -0.77 + 0.06 * np.log10(peak / 0.02) + 0.02
    return PolarizationCurve(VOLTS, np.where(flade > VOLTS, active, 0.01))


@pytest.mark.parametrize(
    ("anode", "cathode", "film", "polarization_length", "expected"),
    [
        (0.01, 0.01, 0.01, 0.01, 0.32260),
        (0.01, 0.01, 0.01, 0.001, 0.95499),
        (0.01, 0.1, 1e-4, 0.01, 0.049920),
        (0.01, 0.1, 1e-3, 0.1, 0.043143),
        (0.01, 0.5, 1e-5, 1, 0.0015783),
    ],
)
def test_linear_kinetics_match_the_series(anode, cathode, film, polarization_length, expected):
    slope = 5.5 / polarization_length
    solution = solve_couple(line(-0.8, slope), line(-0.2, slope), 5.5, film, anode, cathode)
    assert solution.current / (5.5 * 0.6) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("shape", ["cathode-disk", "anode-disk"])
@pytest.mark.parametrize(
    ("inner", "outer", "film", "polarization_length", "expected"),
    [
        (0.003, 0.027, 1e-4, 0.01, 8.9614e-4),
        (0.003, 0.027, 0.01, 0.01, 2.3207e-3),
        (0.005, 0.095, 1e-3, 0.1, 6.6915e-4),
    ],
)
def test_disks_match_the_bessel_series(shape, inner, outer, film, polarization_length, expected):
    lengths = (inner, outer) if shape == "anode-disk" else (outer, inner)
    curves = [line(rest, 1 / polarization_length) for rest in (-1, 0)]
    solution = solve_couple(*curves, 1, film, *lengths, shape=shape)
    assert (solution.current, solution.unit) == (pytest.approx(expected, rel=1e-4), "A")


@pytest.mark.parametrize(("film", "expected"), [(1e-4, 0.02498), (0.01, 0.3448)])
def test_a_gap_matches_its_check_values(film, expected):
    solution = solve_couple(line(-1, 100), line(0, 100), 1, film, 0.01, 0.1, gap=0.002)
    assert solution.current == pytest.approx(expected, rel=4e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "sizes", [(1e-5, 0.3, 0.003, 0), (1e-4, 1e-4, 0.05, 1e-3), (1e-2, 0.02, 0.2, 0.03)]
)
def test_each_shape_matches_finite_elements(shape, sizes):
    case = (ANODE, CATHODE, 5.5, *sizes, shape)
    assert solve_couple(*case).current == pytest.approx(finite_elements(*case), rel=5e-4)


def test_the_current_falls_smoothly_as_the_gap_opens():
    gaps = np.r_[0, np.geomspace(1e-12, 1, 25)]
    current = solve_couple(ANODE, CATHODE, 5.5, 1e-4, 0.01, 0.05, gaps).current
    assert current[1] == pytest.approx(current[0], rel=2e-4)
    assert np.all(np.diff(current) < 2e-4 * current[0])
    # A wide gap is a resistor in series.
    assert current[-1] == pytest.approx(0.5 * 5.5 * 1e-4, rel=0.1)


@pytest.mark.parametrize(("shape", "area"), [("anode-disk", 4**2), ("cathode-disk", 8**2 - 4**2)])
def test_the_mean_rate_of_a_disk_is_over_the_anode_alone(shape, area):
    solution = solve_couple(ANODE, CATHODE, 5.5, 1e-3, 0.004, 0.003, 0.001, shape)
    expected = 1.09 * solution.current / (np.pi * area * 1e-6)
    assert solution.mean_rate() == pytest.approx(expected, rel=0.005)


def test_without_resistance_the_couple_sits_at_the_mixed_potential():
    mixed = brentq(lambda volts: ANODE(volts) + 3 * CATHODE(volts), -0.8, -0.3)
    solution = solve_couple(ANODE, CATHODE, 1e4, 0.01, 0.01, 0.03, gap=0.001)
    assert solution.potential == pytest.approx(mixed, abs=1e-4)


@pytest.mark.parametrize("anode", [ANODE, active_passive(200)])
def test_swapping_the_metals_reverses_the_current(anode):
    forward = solve_couple(anode, CATHODE, 5.5, 1e-4, 0.004, 0.03, 1e-3, "anode-disk")
    backward = solve_couple(CATHODE, anode, 5.5, 1e-4, 0.03, 0.004, 1e-3, "cathode-disk")
    assert backward.current == pytest.approx(-forward.current, rel=5e-4)
    assert backward.reversed and not forward.reversed
    assert backward.mean_rate(metal="cathode") == pytest.approx(forward.mean_rate(), rel=5e-4)
    assert backward.junction_rate(metal="cathode") == pytest.approx(forward.junction_rate(), 5e-3)
    assert backward.mean_rate() == backward.junction_rate() == 0


@pytest.mark.parametrize("shape", SHAPES)
def test_coarse_solves_of_a_mixed_batch_lie_close_to_full_ones(shape):
    noble = CATHODE.current_density
    first = np.array([ANODE.current_density, noble, 3 * ANODE.current_density])
    second = np.array([noble, ANODE.current_density, 0.3 * noble])
    curves = [lambda rows, c=c: CurveFamily(VOLTS, c[rows]) for c in (first, second)]
    size, cases = geometries(5.5, [1e-5, 1e-4, 1e-2], 0.01, 0.1, [0, 0, 1e-3], shape)
    coarse, full = solve_coarsely(*curves, cases, size), solve_cases(*curves, cases, size)
    assert list(full.reversed) == [False, True, False]
    assert coarse.current == pytest.approx(full.current, rel=0.02)
    assert coarse.junction_rate() == pytest.approx(full.junction_rate(), rel=0.05)
    draws = solve_draws(CurveFamily(VOLTS, first), lambda _: CurveFamily(VOLTS, second), cases)
    assert np.diag(draws.current) == pytest.approx(full.current, rel=0.02)


@pytest.mark.parametrize("film", [7e-6, 1e-4, 2e-3, 5e-2])
@pytest.mark.parametrize("length", [0.01, 0.5])
def test_nonlinear_curves_match_finite_elements(film, length):
    solution = solve_couple(ANODE, CATHODE, 5.5, film, 0.01, length)
    expected = finite_elements(ANODE, CATHODE, 5.5, film, 0.01, length)
    assert solution.current == pytest.approx(expected, rel=3e-4)
    assert solution.cathodic_current == pytest.approx(solution.current, rel=1e-6)


@pytest.mark.parametrize("slopes", [(1e7, 10), (10, 1e7), (1e-3, 1e-3)])
@pytest.mark.parametrize("film", [7e-6, 5e-2])
def test_extreme_kinetics_match_finite_elements(slopes, film):
    case = (line(-1, slopes[0]), line(0, slopes[1]), 5.5, film, 0.01, 0.1)
    expected = finite_elements(*case, finest=2e-7 if max(slopes) > 1 else 1e-4, growth=1.8)
    assert solve_couple(*case).current == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("film", [7e-6, 1e-3, 5e-2])
@pytest.mark.parametrize("slope", [1e5, 1e7])
def test_long_metals_match_the_fourier_integral(film, slope):
    wavenumber = np.geomspace(1e-3, 1e13, 20001)
    gain = 5.5 * np.tanh(wavenumber * film)
    expected = np.trapezoid(gain / (gain * wavenumber / slope + 1), np.log(wavenumber)) / np.pi
    solution = solve_couple(line(-1, slope), line(0, slope), 5.5, film, 0.5, 1.0)
    assert solution.current == pytest.approx(expected, rel=5e-4)


def test_a_long_thin_film_matches_the_first_integral():
    """There I² = 2 κ h ∫ |i| dE on either metal, from its rest to the junction's potential."""

    def energy(curve, junction):
        return quad(curve, curve.corrosion_potential, junction, epsrel=1e-4)[0]

    junction = brentq(lambda volts: energy(ANODE, volts) - energy(CATHODE, volts), -0.76, -0.5)
    solution = solve_couple(ANODE, CATHODE, 1.0, 1e-6, 0.2, 0.5)
    assert solution.current == pytest.approx(np.sqrt(2e-6 * energy(ANODE, junction)), rel=1e-3)
    assert solution.anode.potential[0] == pytest.approx(junction, abs=2e-4)
    assert solution.junction_rate() == pytest.approx(1.09 * ANODE(junction), rel=0.01)


def test_a_steep_anode_does_not_ring():
    solution = solve_couple(line(-1, 1e6), line(0, 10), 5.5, 1e-6, 0.01, 0.1)
    assert solution.anode.current_density.min() > -1e-3 * solution.anode.current_density[0]


def test_profiles_and_rates_agree_with_the_current():
    solution = solve_couple(ANODE, CATHODE, 5.5, 1e-3, 0.01, 0.1)
    anode, cathode = solution.anode, solution.cathode
    assert cathode.distance[[0, -1]] == pytest.approx([0, 0.1])
    assert np.all(np.diff(cathode.potential) > 0) and np.all(np.diff(anode.potential) < 0)
    total = np.trapezoid(anode.current_density, anode.distance)
    assert total == pytest.approx(solution.current, rel=0.01)
    assert solution.mean_rate() == pytest.approx(1.09 * solution.current / 0.01, rel=0.005)
    assert solution.junction_rate() > solution.mean_rate()


def test_geometries_broadcast():
    films, lengths = np.geomspace(1e-5, 1e-2, 35)[:, None], [0.02, 0.3]
    solution = solve_couple(ANODE, CATHODE, 5.5, films, 0.01, lengths)
    single = solve_couple(ANODE, CATHODE, 5.5, films[34, 0], 0.01, 0.3).current
    assert isinstance(single, float)
    assert solution.current[34, 1] == pytest.approx(single, rel=1e-6)
    assert solution.anode.potential.shape[:2] == solution.mean_rate().shape == (35, 2)
    assert solve_couple(ANODE, CATHODE, 5.5, [], 0.01, 0.1).current.shape == (0,)


@given(st.floats(-5.1, -1.3), st.floats(-2, -0.3), st.floats(-1, 1.5), st.floats(-3, 3))
def test_charge_balances_and_units_scale(film, length, conductivity, decades):
    geometry, factor = (10**film, 0.01, 10**length), 10**decades
    solution = solve_couple(ANODE, CATHODE, 10**conductivity, *geometry)
    curves = [PolarizationCurve(VOLTS + 1, c.current_density * factor) for c in (ANODE, CATHODE)]
    scaled = solve_couple(*curves, 10**conductivity * factor, *geometry)
    assert scaled.current == pytest.approx(solution.current * factor, rel=1e-5)
    assert solution.cathodic_current == pytest.approx(solution.current, rel=1e-6)


@pytest.mark.parametrize(("noise", "stride"), [(0.03, 1), (0.1, 5)])
def test_noisy_curves_converge_near_the_clean_answer(noise, stride):
    random, films = np.random.default_rng(0), [7e-6, 2e-4, 5e-2]
    noisy = [
        PolarizationCurve(
            VOLTS[::stride],
            random.normal(i := curve.current_density, noise * (abs(i) + 0.01))[::stride],
        )
        for curve in (ANODE, CATHODE)
    ]
    solution = solve_couple(*noisy, 5.5, films, 0.01, 0.1)
    clean = solve_couple(ANODE, CATHODE, 5.5, films, 0.01, 0.1)
    assert solution.current == pytest.approx(clean.current, rel=noise / 2)
    assert solution.cathodic_current == pytest.approx(solution.current, rel=1e-5)


@pytest.mark.parametrize("film", [1e-5, 5e-3])
def test_a_curve_that_rises_and_falls_matches_finite_elements(film):
    wavy = PolarizationCurve(VOLTS, CATHODE.current_density * (1 + 0.3 * np.sin(30 * VOLTS)))
    case = (ANODE, wavy, 5.5, film, 0.01, 0.1)
    assert solve_couple(*case).current == pytest.approx(finite_elements(*case), rel=1e-3)


@pytest.mark.parametrize("film", [1e-5, 1e-3, 5e-2])
def test_an_anode_below_its_peak_stays_active(film):
    geometry = (5.5, film, 0.01, 0.05)
    active = solve_couple(ANODE, CATHODE, *geometry).current
    solution = solve_couple(active_passive(200), CATHODE, *geometry)
    assert solution.current == pytest.approx(active, rel=1e-4)


def test_an_anode_driven_past_its_peak_passivates():
    solution = solve_couple(active_passive(1), CATHODE, 5.5, 1e-2, 0.01, 0.2)
    assert solution.current == pytest.approx(0.01 * 0.01, rel=1e-4)


def test_equal_metals_pass_no_current():
    assert abs(solve_couple(CATHODE, CATHODE, 5.5, 1e-4, 0.01, 0.1).current) < 1e-12


def part(curve, low, high):
    kept = (curve.potential >= low) & (curve.potential <= high)
    return PolarizationCurve(curve.potential[kept], curve.current_density[kept])


@pytest.mark.parametrize(
    ("anode", "cathode", "metal"),
    [
        (part(ANODE, -1, -0.72), CATHODE, "anode"),
        (part(ANODE, -0.5, 0), CATHODE, "anode"),
        (ANODE, part(CATHODE, -0.5, 0), "cathode"),
        (ANODE, part(CATHODE, -1, -0.6), "cathode"),
    ],
)
def test_a_curve_is_not_carried_far_past_its_data(anode, cathode, metal):
    with pytest.raises(SolverError, match=f"the {metal} reaches .* covers only"):
        solve_couple(anode, cathode, 5.5, 1e-4, 0.01, 0.1)


def test_branches_that_stop_just_short_of_zero_are_enough():
    geometry = (5.5, [1e-5, 1e-3], 0.01, 0.5)
    solution = solve_couple(part(ANODE, -0.76, -0.5), part(CATHODE, -0.8, -0.19), *geometry)
    assert solution.current == pytest.approx(solve_couple(ANODE, CATHODE, *geometry).current, 1e-3)


def test_an_unconverged_solve_raises(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 2)
    monkeypatch.setattr("botorch_galvanic.corrosion.solver.couple.REFINEMENTS", {1: 5e-4, 4: 1e-2})
    with pytest.raises(SolverError, match=r"did not converge for a film of 0\.0001 m"):
        solve_couple(ANODE, CATHODE, 5.5, 1e-4, 0.01, 0.1)
    size, cases = geometries(5.5, 1e-4, 0.01, 0.1)
    assert np.isnan(solve_cases(ANODE.family, CATHODE.family, cases, size, strict=False).current)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((ANODE, CATHODE, 5.5, 1e-4, 0.01, 0.1, -1e-3), "gap must be 0 or more"),
        ((ANODE, CATHODE, 5.5, 1e-4, 0.01, 0.1, 0, "disk"), "shape must be one of 'strip'"),
        ((ANODE, [1, 2], 5.5, 1e-4, 0.01, 0.1), "cathode must be a PolarizationCurve"),
        ((ANODE, CATHODE, 0, 1e-4, 0.01, 0.1), "conductivity must be above 0; got 0"),
        ((ANODE, CATHODE, 5.5, [1e-4, -1], 0.01, 0.1), "film_thickness .* -1 at position 1"),
        ((ANODE, CATHODE, 5.5, 1e-4, np.nan, 0.1), "anode_length must be finite"),
        ((ANODE, CATHODE, 5.5, [1, 2], 0.01, [1, 2, 3]), "do not broadcast"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve_couple(*arguments)


def test_the_physics_imports_nothing_heavy():
    code = "import sys, botorch_galvanic.corrosion; print({'scipy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
