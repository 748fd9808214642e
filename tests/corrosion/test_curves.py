import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.corrosion import PolarizationCurve, average_curves

VOLTS = np.linspace(-1, 0, 501)


def test_points_are_sorted_and_repeats_averaged():
    curve = PolarizationCurve([0, -1, 0, -0.5], [2, -3, 4, 1])
    assert curve.potential.tolist() == [-1, -0.5, 0]
    assert curve([[-1, -0.25]]).tolist() == [[-3, 2]]
    assert curve.corrosion_potential == pytest.approx(-0.625)


@given(st.integers(0, 10**6))
def test_values_and_integrals_match_numpy(seed):
    random = np.random.default_rng(seed)
    potential, current = np.sort(random.uniform(-1, 1, 12)), random.normal(size=12)
    curve, probes = PolarizationCurve(potential, current), random.uniform(*potential[[0, -1]], 9)
    assert curve(probes) == pytest.approx(np.interp(probes, potential, current))
    integral = curve.family.evaluate(potential[None], np.arange(1))[2][0]
    assert integral[-1] - integral[0] == pytest.approx(np.trapezoid(current, potential))


def test_the_corrosion_potential_ignores_noise_and_a_cathodic_loop():
    current = np.interp(VOLTS, [-1, -0.6, -0.5, -0.4, -0.3, 0], [-4, 0, 9, -0.1, -0.1, 0.2])
    noisy = current + np.random.default_rng(0).normal(0, 0.1, len(VOLTS))
    assert PolarizationCurve(VOLTS, noisy).corrosion_potential == pytest.approx(-0.6, abs=0.01)


def test_a_single_branch_rests_at_its_end():
    assert PolarizationCurve(VOLTS, VOLTS - 0.1).corrosion_potential == 0
    assert PolarizationCurve(VOLTS, VOLTS + 1.1).corrosion_potential == -1


def test_a_curve_is_extended_only_a_little():
    curve = PolarizationCurve([-1, 0], [-1, 1])
    assert curve(0.02) == pytest.approx(1.04)
    with pytest.raises(ValueError, match=r"-1\.025 to 0\.025 V; got 0\.2"):
        curve(0.2)


def test_the_callers_arrays_are_not_shared():
    current = np.array([-1.0, 1.0])
    curve = PolarizationCurve([0, 1], current)
    current[:] = 0
    assert curve(1) == 1


@pytest.mark.parametrize(
    ("potential", "current", "message"),
    [
        ([0, 1], [0, np.nan], "current_density must be finite; got nan at position 1"),
        ([0, np.inf], [0, 1], "potential must be finite"),
        ([0, 1, 2], [0, 1], "one length"),
        ([[0, 1]], [[0, 1]], "vectors"),
        ([1, 1], [0, 1], "at least 2 different"),
        ([], [], "at least 2 different"),
        (["a", "b"], [0, 1], "numeric"),
    ],
)
def test_bad_tables_are_refused(potential, current, message):
    with pytest.raises(ValueError, match=message):
        PolarizationCurve(potential, current)


def test_replicates_are_averaged_where_all_have_data():
    first, second = PolarizationCurve(VOLTS, VOLTS), PolarizationCurve([-0.501, 1], [-1.503, 3])
    mean = average_curves([first, second])
    assert mean.potential[[0, -1]].tolist() == [-0.501, 0]
    assert mean.current_density == pytest.approx(2 * mean.potential)
    with pytest.raises(ValueError, match="share no potentials"):
        average_curves([first, PolarizationCurve([1, 2], [0, 1])])
    with pytest.raises(ValueError, match="at least 1"):
        average_curves([])
