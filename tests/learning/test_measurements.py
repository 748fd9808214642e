"""Measurements of the real thing beside simulations of it. All data are synthetic."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch

from botorch_galvanic.learning import Surrogate, cross_validate
from tests.learning.problems import power_law, wave

X, Y = power_law(64)
TEST, SIMULATED = power_law(300, seed=1)


def real(table, simulated, seed=0):
    """Off by a factor of up to 2, and by a slope in the film."""
    level, slope = np.random.default_rng(seed).uniform(-0.69, 0.69, 2)
    return simulated * np.exp(level + slope * (np.log10(table["film"].to_numpy()) + 3.5) / 3)


def fitted(count, seed=0, **options):
    table, simulated = power_law(count, seed=100 + seed)
    measured = real(table, simulated, seed) * np.random.default_rng(seed).lognormal(0, 0.05, count)
    rows = pd.concat([X, table], ignore_index=True)
    return Surrogate(**options).fit(rows, np.r_[Y, measured], fidelity=rows.index >= len(X))


@pytest.mark.parametrize(("count", "most"), [(1, 0.2), (6, 0.08), (40, 0.03)])
def test_measurements_correct_the_predictions_and_the_intervals_hold(count, most):
    errors, covered = [], []
    for seed in range(12):
        table = fitted(count, seed).predict_table(TEST, noise=False)
        truth = real(TEST, SIMULATED, seed)
        errors.append(np.abs(table["predicted"] / truth - 1).mean())
        covered.append(((table["low"] < truth) & (truth < table["high"])).mean())
    assert np.mean(errors) < most and np.mean(covered) > 0.9


@pytest.mark.parametrize("flag", [0, 1])
def test_rows_of_one_kind_are_fitted_as_without_a_fidelity(flag):
    plain, flagged = (Surrogate().fit(X, Y, fidelity=f) for f in (None, [flag] * 64))
    pd.testing.assert_frame_equal(flagged.predict_table(TEST), plain.predict_table(TEST))
    assert flagged.held_out_measurements().empty


def test_the_simulation_beneath_is_still_there():
    np.testing.assert_allclose(
        fitted(6).predict(TEST, real=False), Surrogate().fit(X, Y).predict(TEST), 0.02
    )


def test_the_posterior_is_that_of_the_joint_covariance():
    surrogate = fitted(5)
    fit, points = surrogate.fit_, surrogate.scaled_inputs(TEST[:4])
    before = fit.simulation.beside(fit.process.discrepancy)
    seen, new = before.measurements(torch.tensor(fit.data.points[64:])), before.at(points)
    K = before.covariance(seen, seen) + before.noise(seen).diag()
    weights = torch.linalg.solve(K, before.covariance(seen, new)).T
    surprises = torch.tensor(fit.data.latent[64:]) - before.means(
        torch.tensor(fit.data.points[64:])
    )
    mean, sd = fit.process.marginals(points)
    left = before.variance(new) - (weights * before.covariance(new, seen)).sum(1)
    np.testing.assert_allclose(mean, before.means(points) + weights @ surprises, atol=1e-6)
    np.testing.assert_allclose(fit.process.means(points), mean, atol=1e-6)
    np.testing.assert_allclose(sd, before.scale * left.sqrt(), rtol=1e-5)
    held = surrogate.held_out_measurements()
    expected = torch.linalg.solve(K, surprises) / K.inverse().diagonal()
    np.testing.assert_allclose(np.log(held["measured"] / held["predicted"]), expected, atol=1e-6)
    np.testing.assert_allclose(
        cross_validate(surrogate).predictions["predicted"][64:], held["predicted"]
    )


def test_only_a_measurement_can_teach_the_discrepancy():
    surrogate = Surrogate().fit(X, Y)
    process, points = surrogate.fit_.measuring, surrogate.scaled_inputs(TEST)
    now, run, measured = (
        part.marginals(points)[1].mean()
        for part in (process, process.after(points[:6]), process.after(points[:6], measured=True))
    )
    assert run > 0.99 * now and measured < 0.3 * now


@pytest.mark.parametrize("level", [0, 1000])
def test_an_output_of_either_sign_or_far_from_zero_is_corrected_too(level):
    (inputs, y), (test, truth) = wave(48), wave(200, seed=1)
    is_real = np.arange(48) >= 40
    y = level + np.where(is_real, 1.2 * y + 0.5, y)
    surrogate = Surrogate().fit(inputs, y, y_sd=np.where(is_real, 0.01, np.nan), fidelity=is_real)
    assert np.abs(surrogate.predict(test) - (level + 1.2 * truth + 0.5)).mean() < 0.08


def test_a_corrected_surrogate_is_saved_whole(tmp_path):
    (surrogate := fitted(3)).save(tmp_path / "real.json")
    expected = surrogate.predict_table(TEST)
    for twin in (Surrogate.load(tmp_path / "real.json"), pickle.loads(pickle.dumps(surrogate))):
        pd.testing.assert_frame_equal(twin.predict_table(TEST), expected)
    mean = surrogate.model_.posterior(surrogate.scaled_inputs(TEST[:5])).mean[:, 0].numpy()
    np.testing.assert_allclose(surrogate.output_scale_.inverse(mean), expected["predicted"][:5])


@pytest.mark.parametrize("fidelity", [[1], [0.5] * 64, ["lab"] * 64, [np.nan] * 64])
def test_a_bad_fidelity_is_named(fidelity):
    with pytest.raises(ValueError, match="fidelity must hold"):
        Surrogate().fit(X, Y, fidelity=fidelity)
