"""No real row is lost, and no interval claims more than the data show."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.surrogate.scales import OutputScale
from tests.learning.problems import power_law, wave


def random(seed, n, d):
    return np.random.default_rng(seed).random((n, d))


@pytest.mark.parametrize("log_output", ["auto", True])
def test_zeros_stay_in_and_are_predicted(log_output):
    X = random(3, 60, 3)
    y = np.exp(4 * X[:, 0] + X[:, 1]) * (X[:, 2] > 0.1)
    surrogate = Surrogate(log_output=log_output).fit(X, y)
    zeros = surrogate.predict_table(X[y == 0])
    assert surrogate.fit_.kept.all() and (zeros["predicted"].abs() < 0.1 * y.std()).all()
    assert (zeros["low"] < 0).all() and (zeros["high"] > 0).all()


def test_a_limit_is_declared_and_never_guessed(tmp_path):
    X, corners = random(3, 20, 3), [[0.1, 0.12, 0.12], [1, 1, 1]]
    y = X.sum(1) - 0.8
    np.testing.assert_allclose(Surrogate().fit(X, y).predict(corners), [-0.46, 2.2], atol=0.01)
    Surrogate(output_bounds=(0, 2)).fit(X, y).save(tmp_path / "bounded.json")
    bounded = Surrogate.load(tmp_path / "bounded.json")
    assert bounded.output_bounds == (0, 2) and bounded.predict(corners).tolist() == [0, 2]
    assert bounded.probability_below(corners, [0, 2.01]).tolist() == [0, 1]
    assert Surrogate(output_bounds=(None, 2)).fit(X, y).predict(corners)[0] < 0


@pytest.mark.parametrize("bounds", [(1, 0), (0,), 5, ("a", 1), (0, np.nan), (5, 6)])
def test_bad_output_bounds_are_named(bounds):
    with pytest.raises(ValueError, match="output_bounds"):
        Surrogate(output_bounds=bounds).fit(*wave(5))


@pytest.mark.parametrize("seed", range(6))
def test_the_best_run_on_a_narrow_peak_stays_in(seed):
    X = random(seed, 30, 3)
    y = 10 + X[:, 0] + 5 * np.exp(-np.square(X - 0.6).sum(1) / 0.04)
    assert len(Surrogate().fit(X, y).suspects_) == 0


@pytest.mark.parametrize("factor", [0, 3, 20])
def test_a_row_that_may_be_real_is_named_and_kept_and_spoils_no_other(factor):
    X, y = power_law(80)
    row = int(np.argsort(y)[60])
    surrogate = Surrogate().fit(X, y * np.where(np.arange(80) == row, factor, 1))
    assert surrogate.doubtful_.tolist() == [row] and surrogate.fit_.kept.all()
    assert surrogate.predict(X[row : row + 1]) == pytest.approx(factor * y[row], abs=0.01 * y[row])
    test, truth = power_law(200, seed=1)
    assert np.median(np.abs(surrogate.predict(test) / truth - 1)) < 0.05
    assert surrogate.gp_.posterior(surrogate.scaled_inputs(test)).variance.isfinite().all()


def test_failed_runs_of_any_small_size_are_no_slips():
    (X, y), generator = wave(120, noise=0.1), np.random.default_rng(0)
    y = np.where(generator.random(120) < 0.1, generator.lognormal(-5, 2, 120), y + 3)
    assert len(Surrogate().fit(X, y).suspects_) == 0


def test_constant_columns_change_nothing_and_leave_their_effect_in_doubt():
    (X, y), test = wave(25), wave(50, seed=1)[0]

    def widened(rows, value=0.5):
        return np.c_[np.full(len(rows), 7.0), rows, np.full(len(rows), value)]

    wide = Surrogate(bounds={3: (0, 1)}).fit(widened(X), y)
    np.testing.assert_allclose(
        wide.predict(widened(test)), Surrogate().fit(X, y).predict(test), atol=1e-4
    )
    assert wide.predict_table(widened(test, 1.0))["sd"].min() > 0.3 * y.std()


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_equal_results_leave_far_points_in_doubt(value):
    surrogate = Surrogate(bounds=[[0, 0], [1, 1]]).fit(0.3 * random(0, 5, 2), [value] * 5)
    far = surrogate.predict_table([[1.0, 1.0]]).iloc[0]
    assert far["predicted"] == pytest.approx(value) and far["sd"] > 0.1 * (value or 1)


def test_the_noise_of_a_few_rows_is_not_interpolated():
    test, truth = wave(200, seed=99)
    fits = (Surrogate().fit(*wave(15, seed, noise=0.3)) for seed in range(30))
    ends = (fit.predict_interval(test, noise=False) for fit in fits)
    shares = [np.mean((low <= truth) & (truth <= high)) for low, high in ends]
    assert np.mean(shares) > 0.9 and min(shares) > 0.6


def test_one_row_more_or_less_hardly_moves_the_stated_error():
    X, y = power_law(40)
    y = y * np.random.default_rng(0).lognormal(0, 0.1, 40)
    errors = [
        Surrogate().fit(X.drop(row), np.delete(y, row)).expected_error(X).relative
        for row in range(0, 40, 2)
    ]
    assert max(errors) < 2 * min(errors)


@given(st.lists(st.floats(-1e6, 1e6).map(lambda y: round(y, 3)), min_size=2).filter(any))
def test_each_scale_holds_every_output_and_has_the_slope_of_its_inverse(values):
    y = np.array(values)
    for scale in (OutputScale().square_root(y), OutputScale().logarithmic(y)):
        latent = scale.forward(y)
        np.testing.assert_allclose(scale.inverse(latent), y, rtol=1e-9, atol=1e-9 * np.abs(y).max())
        rise = np.abs(scale.inverse(latent + 1e-6) - scale.inverse(latent - 1e-6))
        np.testing.assert_allclose(rise / 2e-6, scale.slope(y), rtol=1e-4)
