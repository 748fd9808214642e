import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from botorch.acquisition import qNegIntegratedPosteriorVariance
from botorch.models import SingleTaskGP
from botorch.test_functions import StyblinskiTang
from gpytorch.kernels import MaternKernel, RBFKernel

from botorch_galvanic.acquisition import ExpectedInformationGain, VarianceReduction
from botorch_galvanic.models import fit_gp
from botorch_galvanic.models.covariance.hyperparameters import Hyperparameters
from botorch_galvanic.models.covariance.kernel import ObliqueKernel
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.covariance.terms import Radial
from botorch_galvanic.models.inference.estimate import summarized
from botorch_galvanic.models.inference.likelihood import Evaluation
from botorch_galvanic.models.inference.search import adapted
from botorch_galvanic.models.interop.gp import assembled
from botorch_galvanic.models.observations import Observations
from tests.gps import BOUNDS, close, points, response

X, TEST = points(80), points(200, seed=1)
UNIT = (X - BOUNDS[0]) / (BOUNDS[1] - BOUNDS[0])
NOISE = 0.2 * torch.randn(80, 1, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def error(model, truth):
    return (model.posterior(TEST).mean - truth).square().mean().sqrt().item()


GROUPS = torch.arange(80) // 8
PARTLY_KNOWN = torch.linspace(0.01, 0.2, 80, dtype=torch.float64).where(GROUPS < 6, torch.nan)
ERRORS = {
    "unknown": {},
    "known": {"noise": PARTLY_KNOWN.nan_to_num(0.1).numpy()},
    "all kinds": {
        "noise": PARTLY_KNOWN.numpy(),
        "groups": GROUPS.numpy(),
        "shared": PARTLY_KNOWN.flip(0).numpy(),
        "trend": UNIT[:, 0].sin().numpy(),
    },
}


def observations(errors="unknown"):
    y = (response(X) + NOISE)[:, 0].numpy()
    return Observations.of(1.2 * UNIT.numpy() - 0.1, y, np.array([[0], [1]]), **ERRORS[errors])


def somewhere(nus, errors="unknown"):
    parameters = {"log_lengths": np.log([0.4, 0.8, 1.1])}
    terms = [Radial(parameters, nus[0])]
    if len(nus) == 2:
        terms = [
            terms[0].having(shears=np.zeros(6), bends=np.zeros(3)),
            Radial(parameters, nus[1]).having(bends=np.zeros(3), log_share=-2.0),
        ]
    at = adapted(Hyperparameters(tuple(terms)), observations(errors))
    return at.moved(at.vector + np.random.default_rng(0).normal(0, 0.5, len(at.vector)))


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("nus", [(RBF,), (2.5,), (RBF, 2.5)])
def test_gradient_matches_finite_differences(nus, errors):
    data, at = observations(errors), somewhere(nus, errors)
    differences = [
        Evaluation(data, at.moved(at.vector + step)).value
        - Evaluation(data, at.moved(at.vector - step)).value
        for step in 1e-5 * np.eye(len(at.vector))
    ]
    gradient, curvature = Evaluation(data, at).slopes
    np.testing.assert_allclose(gradient, np.array(differences) / 2e-5, rtol=1e-4, atol=1e-5)
    assert np.linalg.eigvalsh(curvature).min() > 0


@pytest.mark.parametrize("errors", ["unknown", "all kinds"])
@pytest.mark.parametrize("nus", [(RBF,), (2.5,), (RBF, 2.5)])
def test_likelihood_is_gpytorchs_with_the_mean_integrated_out(nus, errors):
    data, cube = observations(errors), torch.tensor([[0.0] * 3, [1.0] * 3]).double()
    found, inputs = Evaluation(data, somewhere(nus, errors)), torch.tensor(data.X)
    estimate = replace(summarized(found, [(1.0, found)]), level_variance=0.0)
    model = assembled(estimate, data, inputs, cube, lambda X: ((X[:, 0] + 0.1) / 1.2).sin()).train()
    normal, basis = model.likelihood(model(inputs)), torch.tensor(data.basis)
    volume = (basis.T @ torch.linalg.solve(normal.covariance_matrix, basis)).logdet() / 2
    expected = volume - normal.log_prob(model.train_targets) - 40 * np.log(2 * np.pi)
    prior = (((found.at.vector - found.at.prior[0]) / found.at.prior[1]) ** 2).sum() / 2
    assert found.value - prior == pytest.approx(expected.item(), abs=1e-4)


def test_a_smooth_exact_function_gets_rbf_and_is_interpolated():
    model = fit_gp(X, response(X), BOUNDS)
    assert isinstance(model, SingleTaskGP)
    assert isinstance(model.covar_module.base_kernel, RBFKernel)
    assert error(model, response(TEST)) < 2e-3


def test_a_kink_gets_matern():
    model = fit_gp(X, (X[:, :1] - 33).abs() + X[:, 1:2], BOUNDS)
    assert isinstance(model.covar_module.base_kernel, MaternKernel)


def test_a_ridge_gets_the_oblique_kernel_and_a_third_of_the_error():
    def ridge(X):
        return (X[:, :1] / 10 - 1.5 * X[:, 1:2] + 4 * X[:, 2:] - 8).mul(2).tanh()

    plain, oblique = (fit_gp(X, ridge(X), BOUNDS, kernel=kernel) for kernel in ("auto", "oblique"))
    assert isinstance(oblique.covar_module, ObliqueKernel)
    assert error(oblique, ridge(TEST)) < error(plain, ridge(TEST)) / 3


def test_noise_is_estimated_from_repeated_points():
    repeated = X[:20].repeat(4, 1)
    model = fit_gp(repeated, response(repeated) + NOISE, BOUNDS)
    noisy, bare = (model.posterior(X[:1], observation_noise=on).variance for on in (True, False))
    assert (noisy - bare).sqrt().item() == pytest.approx(0.2, rel=0.25)


def test_exact_repeats_change_nothing():
    twice = fit_gp(X.repeat(2, 1), response(X).repeat(2, 1), BOUNDS)
    assert error(twice, response(TEST)) < 2e-3


def test_known_noise_discounts_the_noisy_rows_at_any_magnitude():
    Y, variance = response(X), torch.zeros(80, 1, dtype=torch.float64)
    Y[:10] += 25 * NOISE[:10]
    variance[:10] = 25.0
    model = fit_gp(X, 1e-6 * Y, BOUNDS, 1e-12 * variance)
    assert error(model, 1e-6 * response(TEST)) < 1e-8


@pytest.mark.parametrize(("n", "value"), [(20, 0.0), (20, 0.1), (20, -3e-9), (1, 4.0)])
def test_constant_outputs_are_predicted_and_still_rank_points(n, value):
    model = fit_gp(X[:n], torch.full((n, 1), value, dtype=torch.float64), BOUNDS)
    assert error(model, value) <= 1e-9 * abs(value)
    gain = ExpectedInformationGain(model, BOUNDS)(TEST[:, None])
    assert gain.isfinite().all() and gain.max() > 0


@pytest.mark.parametrize("factor", [1e-12, 1e-6, 1e6])
def test_units_of_the_output_only_scale_the_posterior(factor):
    first, second = (
        fit_gp(X, f * (response(X) + NOISE), BOUNDS).posterior(TEST) for f in (1, factor)
    )
    close(second.mean, factor * first.mean)
    close(second.variance, factor**2 * first.variance)
    spread = second.rsample(torch.Size([2000])).std(0)
    close(spread, second.variance.sqrt(), rtol=0.15)


@pytest.mark.parametrize("nus", [(2.5,), (RBF, 2.5)])
def test_stock_fantasies_and_pickling_work(nus):
    model = fit_gp(X, response(X) + NOISE, BOUNDS, start=somewhere(nus), max_steps=0)
    batches = TEST[:6].view(3, 2, 3)
    left = -qNegIntegratedPosteriorVariance(model, TEST)(batches)
    ours = pickle.loads(pickle.dumps(VarianceReduction(model, integration_points=TEST)))
    close(ours(batches), model.posterior(TEST).variance.mean() - left, rtol=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_dtype_and_device_follow_the_inputs(device, dtype):
    like = {"device": device, "dtype": dtype}
    model = fit_gp(X.to(**like), response(X).to(**like), BOUNDS.to(**like), kernel="oblique")
    mean = model.posterior(TEST.to(**like)).mean
    assert (mean.dtype, mean.device.type) == (dtype, device.type)
    close(mean.cpu().double(), response(TEST), atol=0.2)


def test_the_global_random_state_is_left_alone():
    state = torch.get_rng_state()
    fit_gp(X, response(X), BOUNDS)
    assert torch.get_rng_state().equal(state)


def with_value(tensor, value):
    return tensor.index_put((torch.tensor(3), torch.tensor(0)), tensor.new_tensor(value))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_X": with_value(X, np.nan)}, r"train_X has NaN at index \[3, 0\]"),
        ({"train_Y": with_value(response(X), np.inf)}, "train_Y has an infinite value"),
        ({"train_Y": response(X)[:-1]}, "train_Y must have shape 80 x 1"),
        ({"train_X": X[:, 0]}, "train_X must have shape n x d"),
        ({"train_X": X[:0]}, "train_X is empty"),
        ({"bounds": BOUNDS.flip(0)}, "input 0 are reversed"),
        ({"bounds": BOUNDS.T}, "bounds must have shape 2 x 3"),
        ({"train_Yvar": -response(X)}, "negative variance"),
        ({"kernel": "linear"}, "kernel must be one of"),
        ({"start": Hyperparameters((Radial({"log_lengths": np.ones(2)}),))}, "fit of 2 inputs"),
        ({"train_X": points(10_001), "train_Y": torch.ones(10_001, 1)}, "limit of 10,000"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        fit_gp(**{"train_X": X, "train_Y": response(X), "bounds": BOUNDS} | change)


def test_a_polynomial_that_looks_rough_at_first_gets_the_smooth_kernel():
    function = StyblinskiTang(4)
    unit = torch.tensor(np.random.default_rng(5).random((650, 4)))
    X = torch.lerp(*function.bounds, unit)
    Y = function(X)[:, None]
    predicted = fit_gp(X[:450], Y[:450], function.bounds).posterior(X[450:]).mean
    assert (predicted - Y[450:]).abs().mean() < 0.01 * Y.std()


@pytest.mark.parametrize("kernel", ["auto", "oblique"])
def test_detail_that_few_points_take_for_noise_is_resolved_by_more(kernel):
    X = torch.tensor(np.random.default_rng(450).random((650, 5)))
    a, b, c, weak, _ = X.T
    Y = (3 * (a - 0.4).abs() + (6 * b).sin() * c + 0.1 * (12 * weak).sin())[:, None]
    model = fit_gp(X[:450], Y[:450], torch.stack([X[0] * 0, X[0] * 0 + 1]), kernel=kernel)
    # Without the weak input, the error would be at least 0.06.
    assert (model.posterior(X[450:]).mean - Y[450:]).abs().mean() < 0.04
