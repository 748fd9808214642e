"""Shared errors, trends, slips and zeros, on synthetic tables."""

import json
import pickle
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from botorch_galvanic.learning import Surrogate, cross_validate
from tests.learning.problems import power_law, wave
from tests.study.lab import earlier_runs

BOX = {"bath": (0, 1), "gap": (0, 1)}
TEST = pd.DataFrame(np.random.default_rng(9).random((200, 2)), columns=list(BOX))


def cheap(X):
    return np.exp(np.sin(7 * X["bath"]) + 2 * X["gap"] ** 2)


def truth(X):
    return 3 * cheap(X) * np.exp(0.3 * X["gap"] + 0.2 * X["bath"])


def lab(specimens, seed, scatter=0.2):
    generator, groups = np.random.default_rng(seed), np.arange(6 * specimens) // 6
    X = pd.DataFrame({"bath": (groups + 0.5) / specimens, "gap": generator.random(len(groups))})
    offset, tilt = generator.normal(0, scatter, (2, specimens))[:, groups]
    return X, truth(X) * np.exp(offset + tilt * (X["gap"] - 0.5)), groups


def error(surrogate):
    return np.abs(surrogate.predict(TEST) / truth(TEST) - 1).mean()


@pytest.fixture(scope="module")
def trended():
    X, y, groups = lab(8, 0)
    return Surrogate(bounds=BOX, trend=cheap).fit(X, y, groups=groups)


def test_groups_and_a_trend_each_lower_the_error_and_intervals_hold():
    errors, covered = [], []
    for seed in range(4):
        X, y, groups = lab(10, seed)
        options = [(None, None), (None, groups), (cheap, groups)]
        fits = [Surrogate(bounds=BOX, trend=t).fit(X, y, groups=g) for t, g in options]
        errors.append([error(fit) for fit in fits])
        low, high = fits[2].predict_interval(TEST, noise=False)
        covered.append(truth(TEST).between(low, high).mean())
        assert not any(len(fit.suspects_) for fit in fits[1:])
    plain, grouped, both = np.mean(errors, 0)
    assert both < 0.8 * grouped and grouped < 0.8 * plain and np.mean(covered) > 0.85


@pytest.mark.parametrize("tilt", [0, 1])
def test_offsets_and_tilts_of_exact_runs_are_told_from_the_function(tilt):
    (X, _, groups), draws = lab(12, 0), np.random.default_rng(1).normal(0, 0.2, (2, 12))
    y = X["bath"] + np.sin(3 * X["gap"])
    observed = y + draws[0, groups] + tilt * draws[1, groups] * X["gap"]
    table = Surrogate().fit(X, observed, groups=groups).predict_table(X, noise=False)
    assert (table["predicted"] - y).abs().mean() < 0.7 * (observed - y).abs().mean()
    assert y.between(table["low"], table["high"]).mean() > 0.9 and table["sd"].mean() < 0.25


def test_the_shared_error_vanishes_where_the_data_show_none():
    X, y, groups = lab(14, 0, scatter=0)
    surrogate = Surrogate(bounds=BOX).fit(X, y, groups=groups)
    assert surrogate.fit_.process.shared is None and error(surrogate) < 1e-3


def test_geometries_do_not_average_out_a_known_shared_error():
    X, y, groups = lab(4, 0, scatter=0)
    surrogate = Surrogate(trend=truth, log_output=True).fit(X, y, groups=groups, shared_sd=0.2 * y)
    table = surrogate.predict_table(X, noise=False)
    assert (table["sd"] / table["predicted"]).min() > 0.2 / np.sqrt(4)


def test_a_useless_trend_costs_little():
    X, y = wave(40, noise=0.05)
    test, expected = wave(200, seed=1)
    fits = [Surrogate(trend=t).fit(X, y) for t in (None, lambda X: 1e6 * np.cos(9 * X.sum(1)))]
    plain, misled = (np.abs(fit.predict(test) - expected).mean() for fit in fits)
    assert misled < 1.2 * plain


def test_the_planner_sees_the_users_mean_and_sd_and_the_trends_slope(trended):
    points = trended.scaled_inputs(TEST[:5]).requires_grad_()
    table, (mean, sd) = (
        trended.predict_table(TEST[:5], noise=False),
        trended.fit_.process.marginals(points),
    )
    np.testing.assert_allclose(mean.detach().exp(), table["predicted"])
    np.testing.assert_allclose(sd.detach(), np.log(table["high"] / table["low"]) / 3.919928)
    np.testing.assert_allclose(
        trended.gp_.posterior(points).mean.detach()[:, 0], mean.detach(), 1e-4
    )
    slope = np.log(trended.predict(TEST[:5].add([1e-5, 0])) / table["predicted"]) / 1e-5
    np.testing.assert_allclose(torch.autograd.grad(mean.sum(), points)[0][:, 0], slope, atol=0.05)


def test_a_trends_declared_doubt_widens_the_intervals_and_the_planners_and_no_run_removes_it(
    trended,
):
    def doubted(X):
        return cheap(X)

    doubted.doubt = lambda X: 0.3 * cheap(X)
    X, y, groups = lab(8, 0)
    fits = trended, Surrogate(bounds=BOX, trend=doubted).fit(X, y, groups=groups)
    ends = [fit.predict_interval(TEST, noise=False) for fit in fits]
    plain, wide = (np.log(high / low) / 3.919928 for low, high in ends)
    np.testing.assert_allclose(wide, np.hypot(plain, 0.3), rtol=1e-6)
    process, points = fits[1].fit_.process, fits[1].scaled_inputs(TEST)
    np.testing.assert_allclose(process.marginals(points)[1], wide, rtol=1e-6)
    assert process.after(points[:50], again=True).marginals(points)[1].min() > 0.3


def test_a_file_names_its_trend_and_checks_the_one_that_it_is_given(trended, tmp_path):
    trended.save(path := tmp_path / "surrogate.json")
    assert json.loads(path.read_text(), parse_constant=pytest.fail)["trend"]["name"] == "cheap"
    for twin in (Surrogate.load(path, trend=cheap), pickle.loads(pickle.dumps(trended))):
        pd.testing.assert_frame_equal(twin.predict_table(TEST), trended.predict_table(TEST))
    for trend, message in ((None, "with the trend 'cheap'"), (truth, "other values")):
        with pytest.raises(ValueError, match=message):
            Surrogate.load(path, trend=trend)


@pytest.mark.parametrize(
    ("trend", "message"),
    [
        (lambda X: [1.0], "1 values for 12 rows"),
        (lambda X: X["gap"] * np.nan, "gave nan"),
        (3, "function"),
    ],
)
def test_a_bad_trend_is_named(trend, message):
    with pytest.raises(ValueError, match=message):
        Surrogate(trend=trend).fit(*lab(2, 0)[:2])


def test_the_expected_error_is_beneath_the_noise_and_grows_without_rows():
    surrogate, (test, expected) = Surrogate().fit(*wave(150, noise=0.2)), wave(300, seed=1)
    found, actual = (
        surrogate.expected_error(test),
        np.abs(surrogate.predict(test) - expected).mean(),
    )
    assert 0.6 * actual < found.absolute < 1.8 * actual < 0.2
    assert found.relative == pytest.approx(found.absolute / np.abs(surrogate.predict(test)).mean())
    early = surrogate.given(range(30))
    assert early.expected_error(test).absolute > 1.5 * found.absolute
    assert len(cross_validate(early).predictions) == 30


@pytest.mark.parametrize(("sign", "log"), [(1, True), (-1, True), (1, False)])
def test_the_probability_below_each_end_of_an_interval(sign, log):
    X, y = wave(20, noise=0.1)
    surrogate = Surrogate(log_output=log).fit(X, sign * (y + 3))
    for end, share in zip(surrogate.predict_interval(X, 0.8, noise=False), (0.1, 0.9), strict=True):
        np.testing.assert_allclose(surrogate.probability_below(X, end), share)
    np.testing.assert_allclose(surrogate.probability_below(X, 0), sign < 0, atol=1e-12)


def test_known_and_unknown_errors_mix(tmp_path):
    (X, y), (test, expected) = wave(60), wave(200, seed=1)
    sd = np.where(np.arange(60) < 20, 0.5, np.nan)
    y[:20] += np.random.default_rng(0).normal(0, 0.5, 20)
    surrogate = Surrogate().fit(X, y, y_sd=sd)
    assert np.abs(surrogate.predict(test) - expected).mean() < 0.01
    surrogate.save(tmp_path / "mixed.json")
    assert (Surrogate.load(tmp_path / "mixed.json").predict(test) == surrogate.predict(test)).all()


@pytest.mark.parametrize("factors", [(10,), (0.1, 10), (1000,), (-1, 0.001)])
def test_slips_are_named_and_cost_little(factors):
    (X, y), (test, expected) = power_law(80), power_law(200, seed=1)
    rows = [7, 31][: len(factors)]
    y = y * pd.Series(factors, rows).reindex(range(80), fill_value=1).to_numpy()
    surrogate = Surrogate().fit(X, y)
    assert surrogate.suspects_.tolist() == rows
    assert np.abs(surrogate.predict(test) / expected - 1).mean() < 0.005
    assert cross_validate(surrogate).relative_error < 0.01
    assert Surrogate().fit(X, y, confirmed=rows).suspects_.tolist() == []


@pytest.mark.parametrize(
    "feature",
    [
        lambda X: 3 * np.abs(X[:, 0] - 0.4),
        lambda X: 3 * (X[:, 1] > 0.6),
        lambda X: 5 * np.exp(-np.square(X - 0.6).sum(1) / 0.012),
    ],
)
def test_a_kink_a_step_or_a_peak_is_no_slip(feature):
    X = wave(120, seed=11)[0]
    assert len(Surrogate().fit(X, 1 + X[:, 0] + feature(X)).suspects_) == 0


def test_outputs_of_both_signs_over_decades_get_relative_accuracy(tmp_path):
    def current(X):
        return np.sinh(9 * X[:, 0] - 2 + np.abs(X[:, 1] - 0.5))

    X, test = wave(40)[0], wave(200, seed=1)[0]
    y = current(X) * np.random.default_rng(0).lognormal(0, 0.05, 40)
    Surrogate().fit(X, y).save(tmp_path / "signed.json")
    fits = Surrogate.load(tmp_path / "signed.json"), Surrogate(log_output=False).fit(X, y)
    ours, linear = (np.median(np.abs(fit.predict(test) / current(test) - 1)) for fit in fits)
    assert ours < min(0.1, linear / 2)
    np.testing.assert_allclose(
        fits[0].probability_below(X, fits[0].predict_interval(X)[0], noise=True), 0.025
    )


def test_an_output_stops_at_zero_only_if_that_is_declared():
    X, y = wave(30)
    test, cut = wave(200, seed=1)[0], np.maximum(y, 0)
    assert Surrogate(nonnegative=True).fit(X, y).predict(test).min() == 0
    assert Surrogate().fit(X, cut).predict_table(test)["low"].min() < 0


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_trend_that_is_wrong_about_the_environment_loses_its_swings(seed, tmp_path):
    def swinging(X):
        return cheap(X) * np.exp(np.sin(40 * X["bath"]))

    X, y, groups = lab(16, seed, scatter=0.1)
    surrogate = Surrogate(bounds=BOX, trend=swinging).fit(X, y, groups=groups)
    assert error(surrogate) < 0.15
    surrogate.save(tmp_path / "shape.json")
    loaded = Surrogate.load(tmp_path / "shape.json", trend=swinging)
    pd.testing.assert_frame_equal(loaded.predict_table(TEST), surrogate.predict_table(TEST))


def planes(count, scatter, seed):
    """Exact runs on a plane, with an offset for each group; and the plane's own values."""
    generator, groups = np.random.default_rng([count, seed]), np.arange(count).repeat(12)
    X = np.c_[groups / count, generator.random((len(groups), 2))]
    truth = 0.5 * X[:, 0] + 4 * X[:, 1] - 3 * X[:, 2]
    y = truth + generator.normal(0, scatter, count)[groups]
    return Surrogate().fit(X, y, groups=groups).predict_table(X, noise=False), y, truth


@pytest.mark.parametrize("scatter", [0, 0.2])
@pytest.mark.parametrize("count", [3, 6])
def test_a_slope_that_all_groups_have_is_the_functions(count, scatter):
    table, y, truth = planes(count, scatter, 0)
    assert np.abs(table["predicted"] - truth).mean() < 0.05 + np.abs(y - truth).max()


@pytest.mark.parametrize("count", [2, 3, 6])
def test_a_curve_through_a_few_exact_groups_does_not_close_the_intervals(count):
    cases = [planes(count, 0.2, seed) for seed in range(20)]
    covered = [((table["low"] <= z) & (z <= table["high"])).mean() for table, _, z in cases]
    assert np.mean(covered) >= 0.85 and min(table["sd"].min() for table, *_ in cases) > 0.01


def test_an_environment_that_curves_costs_exact_groups_little():
    def curved(X):
        return np.exp(2 * X[:, 0]) + np.abs(X[:, 1] - 0.4) + np.sin(5 * X[:, 2])

    generator, groups = np.random.default_rng(0), np.arange(10).repeat(10)
    X, test = np.c_[groups / 9, generator.random((100, 2))], generator.random((200, 3))
    fits = [Surrogate().fit(X, curved(X), groups=g) for g in (groups, None)]
    grouped, plain = (np.abs(fit.predict(test) - curved(test)).mean() for fit in fits)
    # As in the benchmarks, nobody gains from an error below 0.1% of the SD.
    assert grouped < max(1.5 * plain, 1e-3 * curved(test).std())


def test_a_result_with_the_wrong_sign_is_a_slip():
    X, y = power_law(80)
    row = int(np.argsort(np.asarray(y))[60])
    surrogate = Surrogate().fit(X, y * np.where(np.arange(80) == row, -1, 1))
    assert surrogate.suspects_.tolist() == [row] and surrogate.log_output_


@pytest.mark.parametrize("count", [9, 12])
def test_an_environment_that_swings_is_not_taken_for_scatter(count):
    def swinging(X):
        return np.cos(11 * X[:, 0]) + 4 * (X[:, 1] - X[:, 0] ** 2) ** 2

    generator, groups = np.random.default_rng(count), np.arange(2 * count).repeat(4)
    X = np.c_[generator.random(2 * count)[groups], generator.random(len(groups))]
    found = Surrogate().fit(X, swinging(X), groups=groups).predict(X)
    assert np.abs(found - swinging(X)).mean() < 0.01


def test_the_first_rows_share_the_factor_of_the_whole_fit_and_predict_as_a_fresh_one(trended):
    shared = trended.given(range(27))
    fresh = copy(shared)
    fresh.fit_ = replace(shared.fit_, longer=None)
    assert shared.fit_.uncalibrated.root.data_ptr() == trended.fit_.uncalibrated.root.data_ptr()
    pd.testing.assert_frame_equal(shared.predict_table(TEST), fresh.predict_table(TEST), rtol=1e-5)
    checks = [cross_validate(part, "loo").predictions for part in (shared, fresh)]
    pd.testing.assert_frame_equal(*checks, rtol=1e-5)


@pytest.mark.parametrize("shift", [0, 3], ids=["positive", "both signs"])
def test_shared_errors_that_are_stated_as_shares_leave_small_outputs_narrow_intervals(shift):
    def linear_trend(table):
        return np.exp(6 * table["gap"]) - shift

    X, _, groups = lab(6, 0)
    y = linear_trend(X) + 0.05 * np.exp(3 * X["gap"])
    surrogate = Surrogate(trend=linear_trend).fit(X, y, groups=groups, shared_sd=0.15 * y.abs())
    small = surrogate.predict_table(pd.DataFrame({"bath": [0.5], "gap": [0.3]}), noise=False)
    assert small["sd"][0] < 0.15 * small["predicted"][0]


def test_the_largest_of_a_few_exact_results_is_no_slip_if_it_fits_in_logs():
    table = earlier_runs(20, 0)
    X, y = table.iloc[:, :4], table.iloc[:, 4]
    surrogate = Surrogate(log_inputs=list(X.columns[1:])).fit(X, y)
    assert surrogate.log_output_ and len(surrogate.suspects_) == 0
