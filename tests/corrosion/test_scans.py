import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.active_metals import THIN_FILMS, labs
from benchmarks.labs import DEVELOPMENT, Lab
from benchmarks.scan_intervals import trial
from botorch_galvanic.corrosion import (
    Cell,
    PolarizationCurve,
    ScanWarning,
    SolverError,
    assumed_couple,
    assumed_current,
    convert_reference,
    fit_anode,
    simulate_scans,
    simulation,
    solve_couple,
    synthetic_scans,
)
from botorch_galvanic.corrosion.electrolyte.brine import conductivity

FILMS, LENGTH = np.array([1e-5, 1e-4, 5e-3]), 0.1
ANODE, CATHODE = synthetic_scans(25, 0.6)


def solved(anodes=ANODE, cathodes=CATHODE, cell=Cell(), **options):  # noqa: B008
    return simulate_scans(anodes, cathodes, cell, 25, 0.6, FILMS, LENGTH, **options)


def figures(solution):
    return np.array([solution.current, *solution.current_interval()])


def width(solution):
    low, high = solution.current_interval()
    return high / low


def part(curve, low=-2, high=1):
    kept = (curve.potential >= low) & (curve.potential <= high)
    return PolarizationCurve(curve.potential[kept], curve.current_density[kept])


def shifted(curve, volts):
    return curve.replace(potential=curve.potential + volts)


@pytest.mark.parametrize(
    ("actual", "stated"),
    [
        (Cell(), Cell()),
        (Cell(rpm=1600), Cell(rpm=1600)),
        (Cell(rpm=900), Cell()),
        (Cell(diffusion_layer=2e-4), Cell()),
        (Cell(diffusion_layer=8e-4), Cell(diffusion_layer=8e-4)),
    ],
)
@pytest.mark.parametrize("environment", [(20, 0.3), (50, 5.3)])
def test_scans_from_any_cell_give_back_the_assumed_current(actual, stated, environment):
    found = simulate_scans(*synthetic_scans(*environment, actual), stated, *environment, FILMS, 0.1)
    assert found.current == pytest.approx(assumed_current(*environment, FILMS, 0.1), rel=0.06)


@pytest.mark.parametrize("stated", [None, 20e-4])
def test_ohmic_drop_is_taken_off(stated):
    clean, cathode = synthetic_scans(25, 0.6, noise=0)
    measured = clean.potential + 20e-4 * clean.current_density
    anode = part(clean.replace(potential=measured), high=-0.45).replace(resistance=stated)
    truth = assumed_couple(25, 0.6, FILMS, LENGTH).junction_rate()
    assert solved(anode, cathode).junction_rate() == pytest.approx(truth, rel=0.08)
    assert solved(anode.replace(resistance=0), cathode).junction_rate()[0] < 0.6 * truth[0]


def test_replicates_may_come_from_different_cells():
    disk = synthetic_scans(25, 0.6, Cell(rpm=1600))[1].replace(rpm=1600)
    found = solved(cathodes=[CATHODE, disk])
    assert found.current == pytest.approx(assumed_current(25, 0.6, FILMS, LENGTH), rel=0.05)


def test_intervals_cover_the_truth_of_other_kinetics():
    mixed = [
        Lab(seed, ("passive", "active")[seed % 3 == 0], DEVELOPMENT[seed % 2]) for seed in range(16)
    ]
    trials = pd.concat(trial(lab, replicates=1 + lab.seed // 8) for lab in mixed)
    assert not trials["refused"].any()
    assert trials[["current covered", "junction covered", "potential covered"]].mean().min() > 0.85
    assert trials["current error"].abs().median() < 0.15
    assert trials["current width"].median() < 2.7


@pytest.mark.parametrize("role", ["anode", "cathode"])
def test_intervals_cover_active_metals_under_thin_films(role):
    trials = pd.concat(trial(lab, 1, THIN_FILMS) for lab in labs(role, range(20), DEVELOPMENT))
    # Twenty labs whose intervals hold 95% of the time fall below this once in 400 tries.
    assert trials["current covered"].mean() >= 0.8


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from(["passive", "active"]))
def test_interpolating_a_curve_changes_nothing(seed, kind):
    def resampled(curve, points):
        volts = np.linspace(*curve.potential[[0, -1]], points)
        return PolarizationCurve(volts, curve(volts))

    coarse = [resampled(each[0], 35) for each in Lab(seed, kind).scans(25, 0.6)]
    dense = [resampled(curve, 3000) for curve in coarse]
    assert figures(solved(*dense)) == pytest.approx(figures(solved(*coarse)), rel=0.01)


def test_thinning_a_dense_scan_changes_little():
    (anode,), (cathode,) = Lab(1).scans(25, 0.6)
    thin = [PolarizationCurve(c.potential[::5], c.current_density[::5]) for c in (anode, cathode)]
    assert figures(solved(*thin)) == pytest.approx(figures(solved(anode, cathode)), rel=0.03)


def test_the_reference_scale_and_the_order_of_replicates_do_not_matter():
    anodes, cathodes = Lab(4).scans(25, 0.6, replicates=3)
    moved = [
        [convert_reference(c, "SCE", "SHE") for c in each[::-1]] for each in (anodes, cathodes)
    ]
    assert figures(solved(*moved)) == pytest.approx(figures(solved(anodes, cathodes)), rel=0.005)


def test_a_geometry_does_not_depend_on_the_others():
    alone = simulate_scans(ANODE, CATHODE, Cell(), 25, 0.6, FILMS[1], LENGTH)
    assert figures(alone) == pytest.approx(figures(solved())[:, 1], rel=1e-6)


def test_swapping_the_metals_changes_the_sign():
    back = simulate_scans(CATHODE, ANODE, Cell(), 25, 0.6, FILMS, 0.01, anode_length=LENGTH)
    assert back.current == pytest.approx(-solved().current, rel=0.02)
    low, high = back.junction_rate_interval(metal="cathode")
    assert np.all((low < solved().junction_rate()) & (solved().junction_rate() < high))
    assert any("reversed" in message for message in back.messages)


def test_replicates_give_the_curve_midway_and_their_scatter_widens_the_interval():
    apart, alike = (solved(cathodes=[shifted(CATHODE, v), shifted(CATHODE, -v)]) for v in (0.06, 0))
    assert apart.current[:2] == pytest.approx(alike.current[:2], rel=0.06)
    assert width(alike)[0] < width(solved())[0]
    assert width(apart)[0] > 1.1 * width(alike)[0]


def test_one_scan_states_the_scatter_that_it_assumes():
    assert "typical scatter of 30 mV" in solved().messages[0]


@pytest.mark.parametrize(
    ("cathode", "remedy"),
    [(part(CATHODE, high=-0.6), "rotating disk"), (part(CATHODE, low=-0.3), "plateau")],
)
def test_what_a_scan_hides_widens_the_interval(cathode, remedy):
    found, truth = solved(cathodes=cathode), assumed_current(25, 0.6, FILMS, LENGTH)
    low, high = found.current_interval()
    assert np.all((low < truth) & (truth < high))
    assert np.max(width(found) / width(solved())) > 1.5
    assert any(remedy in message for message in found.messages)


def test_a_disk_narrows_the_interval_of_an_active_cathode():
    lab = Lab(0, "active", scatter=0)
    still = solved(*lab.scans(25, 0.6))
    lab.layer = Cell(rpm=1600).layer(25, 0.6)
    assert width(solved(*lab.scans(25, 0.6), Cell(rpm=1600)))[0] < 0.7 * width(still)[0]


def test_a_disk_leaves_the_layer_of_a_deep_film_in_doubt():
    cell = Cell(rpm=1600)
    found = simulate_scans(*synthetic_scans(25, 0.6, cell), cell, 25, 0.6, [5e-4, 5e-3], 0.02)
    assert width(found)[1] > 1.25 * width(found)[0]
    assert any("was stirred" in message for message in found.messages)


def test_intervals_nest_and_agree_with_the_standard_deviations():
    found = solved()
    for interval, best, sd in (
        (found.current_interval, found.current, found.current_sd),
        (found.mean_rate_interval, found.mean_rate(), found.mean_rate_sd()),
        (found.junction_rate_interval, found.junction_rate(), found.junction_rate_sd()),
    ):
        lows, highs = np.transpose([interval(level) for level in (0.683, 0.95, 0.999)], (1, 0, 2))
        assert np.all(np.diff([*lows[::-1], best, *highs], axis=0) > 0)
        assert (highs[0] - lows[0]) / 2 == pytest.approx(sd, rel=0.2)
    with pytest.raises(ValueError, match=r"such as 0\.95; got 95"):
        found.current_interval(95)


@pytest.mark.parametrize(
    ("films", "lengths"), [(1e-4, 0.1), ([], 0.1), ([[1e-5], [1e-3]], [0.1] * 3)]
)
def test_results_have_the_shape_of_the_geometries(films, lengths):
    found = simulate_scans(
        ANODE, CATHODE, Cell(), 25, 0.6, films, lengths, gap=1e-3, shape="anode-disk"
    )
    shape = np.broadcast(films, lengths).shape
    for values in (found.current_sd, *found.current_interval(), *found.potential_interval()):
        assert values.shape == shape
    assert bool(found.messages) == bool(found.current.size)


def test_a_hard_geometry_fails_alone(monkeypatch):
    def failing(*arguments, solve=simulation.solve_cases, **options):
        solution = solve(*arguments, **options)
        solution.current[1] = np.nan
        return solution

    expected = figures(solved())
    monkeypatch.setattr(simulation, "solve_cases", failing)
    with pytest.raises(SolverError, match=r"a film of 0\.0001 m"):
        solved()
    found = solved(strict=False)
    expected[:, 1] = np.nan
    assert list(found.failures) == [1]
    assert figures(found) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("layer", [1e-4, 3e-4, 5e-4])
def test_a_given_layer_describes_the_scan_alone_and_the_service_is_still(layer):
    cell, films = Cell(diffusion_layer=layer), np.array([2e-5, 5e-3])
    found = simulate_scans(*synthetic_scans(25, 0.6, cell), cell, 25, 0.6, films, 0.1)
    assert found.current == pytest.approx(assumed_current(25, 0.6, films, 0.1), rel=0.06)


@pytest.mark.parametrize("cell", [Cell(), Cell(rpm=900), Cell(diffusion_layer=1e-4)])
def test_flowing_water_has_the_curves_of_a_cell_with_its_layer(cell):
    found = simulate_scans(
        *synthetic_scans(25, 0.6, cell), cell, 25, 0.6, [2e-5, 5e-3], 0.1, service_layer=1e-4
    )
    flowing = synthetic_scans(25, 0.6, Cell(diffusion_layer=1e-4), noise=0)
    deep = solve_couple(*flowing, conductivity(25, 0.6), 5e-3, 0.01, 0.1).current
    assert found.current == pytest.approx([assumed_current(25, 0.6, 2e-5, 0.1), deep], rel=0.06)
    assert not any("still film" in message for message in found.messages)
    curve = found.cathode_fit.curve(5e-3, service_layer=1e-4)
    assert curve(-0.7) == pytest.approx(flowing[1](-0.7), rel=0.08)


@pytest.mark.parametrize("layer", [0, 50, np.nan, [1e-4, 2e-4]])
def test_an_impossible_service_layer_is_refused(layer):
    with pytest.raises(ValueError, match="service_layer must be"):
        solved(service_layer=layer)


def test_a_coated_cathode_is_used_on_request_and_draws_little():
    coated = CATHODE.replace(current_density=CATHODE.current_density / 100)
    with pytest.raises(ValueError, match=r"Only a coating .* `accept=True`"):
        solved(cathodes=coated)
    with pytest.warns(ScanWarning, match="Only a coating"):
        found = solved(cathodes=coated, accept=True)
    as_measured = solve_couple(ANODE, coated, conductivity(25, 0.6), FILMS[2], 0.01, LENGTH)
    assert found.current[2] == pytest.approx(as_measured.current, rel=0.05)
    assert np.all(found.current < solved().current / 10)
    assert np.all(width(found) > 1.4)  # Coatings differ at least as much as bare specimens.
    assert sum("oxygen plateau is" in message for message in found.messages) == 1


@pytest.mark.parametrize("points", [35, 1000])
@pytest.mark.parametrize(("slope", "resistance"), [(0.009, 30e-4), (0.012, 46e-4), (0.02, 47e-4)])
def test_the_resistance_is_found_behind_a_sharp_pitting_anode(points, slope, resistance):
    true = np.linspace(-0.05, 0.12, 2000)
    current = 0.03 * (10 ** (true / slope) - 10 ** (-true / 0.4))
    measured = np.linspace(0, 0.25, points)
    noise = 1 + 0.02 * np.random.default_rng(points).standard_normal(points)
    current = noise * np.interp(measured, true + resistance * current, current)
    (fit,) = fit_anode(PolarizationCurve(measured - 0.75, current)).scans
    assert fit.resistance == pytest.approx(resistance, rel=0.15)
