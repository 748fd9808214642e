import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from botorch.acquisition import qNegIntegratedPosteriorVariance
from botorch.models import SingleTaskGP
from botorch.test_functions import StyblinskiTang
from gpytorch.kernels import MaternKernel, RBFKernel

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.models import StaggeredModel, fit_gp
from botorch_galvanic.models.covariance.kernel import SumKernel, Summed
from botorch_galvanic.models.covariance.planes import Level
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import averaged
from botorch_galvanic.models.inference.candidates import candidates
from botorch_galvanic.models.inference.likelihood import Evaluation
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
    """Two numbers, a choice of three labels, and a number that is constant within groups."""
    y, labels = (response(X) + NOISE)[:, 0].numpy(), np.eye(3)[np.arange(80) % 3]
    unit = np.c_[1.2 * UNIT[:, :2] - 0.1, labels, UNIT[8 * GROUPS, 2]]
    inputs = ((0,), (1,), (2, 3, 4), (5,))
    return Observations.of(unit, y, np.array([[0], [1]]), inputs=inputs, **ERRORS[errors])


def somewhere(data):
    """Every candidate, away from its start."""
    every = [*candidates(data, "auto"), *candidates(data, "oblique")]
    steps = (np.random.default_rng(0).normal(0, 0.5, len(at.vector)) for at in every)
    return [at.moved(at.vector + step) for at, step in zip(every, steps, strict=True)]


@pytest.mark.parametrize("errors", ERRORS)
def test_every_gradient_matches_finite_differences(errors):
    for at in somewhere(data := observations(errors)):
        differences = [
            Evaluation(data, at.moved(at.vector + step)).value
            - Evaluation(data, at.moved(at.vector - step)).value
            for step in 1e-5 * np.eye(len(at.vector))
        ]
        gradient, curvature = Evaluation(data, at).slopes
        np.testing.assert_allclose(gradient, np.array(differences) / 2e-5, rtol=1e-4, atol=1e-5)
        assert np.linalg.eigvalsh(curvature).min() > 0


@pytest.mark.parametrize("errors", ["unknown", "all kinds"])
def test_every_likelihood_is_gpytorchs_with_the_mean_integrated_out(errors):
    data, cube = observations(errors), torch.tensor([[0.0] * 6, [1.0] * 6]).double()
    inputs, basis = torch.tensor(data.X), torch.tensor(data.basis)
    for at in somewhere(data):
        estimate = averaged([(1.0, found := Evaluation(data, at))])
        terms = tuple(term for term in estimate.covariance.terms if type(term) is not Level)
        estimate = replace(estimate, covariance=Hyperparameters(terms))
        model = assembled(estimate, data, inputs, cube, lambda X: ((X[:, 0] + 0.1) / 1.2).sin())
        normal = model.train().likelihood(model(inputs))
        volume = (basis.T @ torch.linalg.solve(normal.covariance_matrix, basis)).logdet() / 2
        expected = volume - normal.log_prob(torch.tensor(data.targets)) - 40 * np.log(2 * np.pi)
        prior = (((at.vector - at.prior[0]) / at.prior[1]) ** 2).sum() / 2
        assert found.value - prior == pytest.approx(expected.item(), abs=1e-4)


def test_the_average_holds_every_term_of_every_member():
    data = observations("all kinds")
    fits, inputs = [Evaluation(data, at) for at in somewhere(data)], torch.tensor(data.X)
    whole = averaged([(1 / len(fits), fit) for fit in fits]).covariance
    for part in ("function", "specimen"):
        expected = sum(Summed(fit.at.of(part))(inputs, inputs) for fit in fits) / len(fits)
        terms = [term for term in whole.of(part) if type(term) is not Level]
        close(Summed(terms)(inputs, inputs), expected)


def test_the_random_features_of_every_term_estimate_it():
    inputs = torch.tensor(observations().X[:6])
    for term in (t for at in somewhere(observations("all kinds")) for t in at.of("function")):
        with torch.random.fork_rng():
            torch.manual_seed(0)
            features = term.features(inputs, 40_000)(inputs)
        close(features @ features.T, term.form(inputs)(inputs, inputs), atol=0.03 * term.share)


def test_the_variance_of_every_term_is_the_diagonal_of_its_form():
    inputs = 2 * torch.tensor(observations().X[:6]) - 0.5
    singly = inputs[:, None]
    for term in (t for at in somewhere(observations("all kinds")) for t in at.of("function")):
        close(Summed([term])(singly, singly)[:, 0, 0], term.form(inputs)(inputs, inputs).diagonal())


def test_a_smooth_exact_function_is_interpolated():
    model, rbf = (fit_gp(X, response(X), BOUNDS, kernel=kernel) for kernel in ("auto", "rbf"))
    assert isinstance(model, SingleTaskGP)
    assert isinstance(rbf.covar_module.base_kernel, RBFKernel)
    assert error(model, response(TEST)) < error(rbf, response(TEST)) < 2e-3


def effects(X):
    return (X[:, :1] / 4).sin() + X[:, 1:2] ** 2 + (3 * X[:, 2:]).cos()


@pytest.mark.parametrize("kernel", ["auto", "oblique"])
def test_the_stock_posterior_of_a_very_exact_fit_keeps_its_variance(kernel):
    model = fit_gp(many := points(200), effects(many), BOUNDS, kernel=kernel)
    sd = model.posterior(TEST).variance.sqrt()
    assert error(model, effects(TEST)) < 1e-5
    close(sd[:, 0], PredictiveSD(model)(TEST[:, None]), rtol=0.3)


def test_a_sum_of_effects_has_its_means_in_closed_form():
    model = fit_gp(X[:40], effects(X[:40]) + NOISE[:40] / 4, BOUNDS)
    assert isinstance(model.covar_module, SumKernel)
    nodes, weights = map(torch.tensor, np.polynomial.legendre.leggauss(40))
    line = X[:1].repeat(40, 1)
    line[:, 0] = BOUNDS[:, 0].mean() + nodes * BOUNDS[:, 0].diff() / 2
    normal = model.posterior(line).distribution
    staggered = StaggeredModel(model, [0], BOUNDS).posterior(X[:1, 1:])
    close(staggered.mean.squeeze(), weights @ normal.mean / 2, rtol=1e-8)
    close(staggered.variance.squeeze(), weights @ normal.covariance_matrix @ weights / 4, rtol=1e-6)


def test_a_kink_gets_matern():
    model = fit_gp(X, (X[:, :1] - 33).abs() + X[:, 1:2], BOUNDS)
    assert isinstance(model.covar_module.base_kernel, MaternKernel)


def test_a_ridge_gets_the_oblique_kernel_and_a_third_of_the_error():
    def ridge(X):
        return (X[:, :1] / 10 - 1.5 * X[:, 1:2] + 4 * X[:, 2:] - 8).mul(2).tanh()

    plain, oblique = (fit_gp(X, ridge(X), BOUNDS, kernel=kernel) for kernel in ("auto", "oblique"))
    assert isinstance(oblique.covar_module, SumKernel)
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


@pytest.mark.parametrize("kernel", ["matern", "oblique"])
def test_a_start_is_kept_without_steps(kernel):
    start = fit_gp(X[:40], response(X[:40]), BOUNDS, kernel=kernel).hyperparameters
    model = fit_gp(X, response(X) + NOISE, BOUNDS, start=start, max_steps=0)
    np.testing.assert_array_equal(model.hyperparameters.vector, start.vector)


@pytest.mark.parametrize("kernel", ["matern", "oblique"])
def test_stock_fantasies_and_pickling_work(kernel):
    model = fit_gp(X, response(X) + NOISE, BOUNDS, kernel=kernel)
    batches = TEST[:6].view(3, 2, 3)
    left = -qNegIntegratedPosteriorVariance(model, TEST)(batches)
    ours = pickle.loads(pickle.dumps(VarianceReduction(model, integration_points=TEST)))
    close(ours(batches), model.posterior(TEST).variance.mean() - left, rtol=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.filterwarnings("ignore:The model inputs are of type torch.float32")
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
        ({"start": Hyperparameters((Radial({}, ((0,), (3,))),))}, "fit of 4 inputs"),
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
