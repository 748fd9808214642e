import pytest
import torch
from botorch.acquisition import (
    UpperConfidenceBound,
    qKnowledgeGradient,
    qLogNoisyExpectedImprovement,
    qNegIntegratedPosteriorVariance,
)
from botorch.models.transforms import Warp
from botorch.optim import optimize_acqf
from gpytorch.kernels import MaternKernel, RBFKernel, ScaleKernel

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.models import StaggeredModel, fit_gp
from tests.gps import BOUNDS, brute_gain, close, gauss_grid, joint, points, response, stock


def brute_force(model, columns, environments, n):
    kept = [c for c in range(3) if c not in columns]
    nodes, weights = gauss_grid(BOUNDS[:, columns], n)
    grid = environments.new_zeros(len(environments), len(nodes), 3)
    grid[..., kept], grid[..., columns] = environments[:, None], nodes
    mean, covariance, noise = joint(model, grid.view(-1, 3))
    averaging = torch.block_diag(*[weights[None]] * len(environments))
    return averaging @ mean, averaging @ covariance @ averaging.T, noise


def check(model, columns, rtol):
    staggered = StaggeredModel(model, marginalize=columns, bounds=BOUNDS)
    environments = points(3, staggered.bounds, seed=1)
    expected = brute_force(model, columns, environments, 20 if len(columns) == 2 else 150)
    mean, covariance, noise = joint(staggered, environments)
    close(mean, expected[0], rtol)
    close(covariance, expected[1], rtol, atol=rtol * covariance.diagonal().min().item())
    assert noise == pytest.approx(expected[2], rel=1e-4)


@pytest.mark.parametrize("columns", [[2, 0], [1]])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("nu", [None, 2.5])
def test_moments_match_quadrature(nu, normalize, standardize, columns):
    check(stock(nu=nu, normalize=normalize, standardize=standardize), columns, 1e-4)


def test_moments_of_our_own_fit_match_quadrature():
    X = points(25)
    check(fit_gp(X, response(X), BOUNDS), [1, 2], 1e-4)


def test_a_sum_of_kernels_on_some_inputs_has_closed_forms_too():
    kernel = ScaleKernel(RBFKernel(active_dims=[2])) + ScaleKernel(
        MaternKernel(1.5, ard_num_dims=2, active_dims=[1, 0])
    )
    check(stock(covar_module=kernel), [1], 1e-4)


def test_a_warped_model_is_averaged_by_quadrature():
    warp = Warp(3, [0, 1, 2], bounds=BOUNDS)
    warp.concentration1.data.fill_(2.0)
    check(stock(input_transform=warp), [1, 2], 2e-2)


def test_averaging_in_two_steps_is_averaging_at_once():
    model = stock(nu=2.5)
    first = StaggeredModel(model, [0], BOUNDS)
    twice, once = StaggeredModel(first, [1], first.bounds), StaggeredModel(model, [0, 2], BOUNDS)
    X = points(4, once.bounds)
    close(joint(twice, X)[1], joint(once, X)[1])


@pytest.mark.parametrize("nu", [None, 2.5])
def test_information_gain_of_environments_matches_quadrature(nu):
    staggered = StaggeredModel(stock(nu=nu), [1], BOUNDS)
    batches = points(6, staggered.bounds, seed=2).view(3, 2, 2)
    gain = ExpectedInformationGain(staggered, bounds=staggered.bounds)
    close(gain(batches), brute_gain(staggered, batches, staggered.bounds), rtol=1e-4)
    gain.set_X_pending(batches[0])
    both = brute_gain(staggered, [batches[0], batches[:2].flatten(0, 1)], staggered.bounds)
    close(gain(batches[1]), both.diff(), rtol=1e-4)


def test_stock_acquisition_functions_find_the_peak_of_the_average():
    X = points(40)
    staggered = StaggeredModel(fit_gp(X, response(X), BOUNDS), [1, 2], BOUNDS)
    baseline = torch.tensor([[22.0], [45.0]], dtype=torch.float64)
    torch.manual_seed(0)
    for acquisition in (
        UpperConfidenceBound(staggered, beta=0.1),
        qLogNoisyExpectedImprovement(staggered, baseline),
    ):
        best, _ = optimize_acqf(acquisition, staggered.bounds, q=1, num_restarts=2, raw_samples=16)
        assert best.item() == pytest.approx(20 + 30 * torch.pi / 8, abs=0.3)


# BoTorch hands its own options for the knowledge gradient on to SciPy.
@pytest.mark.filterwarnings("ignore:Unknown solver options")
def test_stock_acquisition_functions_that_fantasize_work():
    staggered = StaggeredModel(stock(nu=2.5), [1], BOUNDS)
    targets, batches = points(20, staggered.bounds), points(6, staggered.bounds, 1).view(3, 2, 2)
    left = -qNegIntegratedPosteriorVariance(staggered, targets)(batches)
    removed = VarianceReduction(staggered, integration_points=targets)(batches)
    close(left + removed, staggered.posterior(targets).variance.mean().expand(3))
    told = staggered.condition_on_observations(batches[0], torch.full((2, 1), 30.0).double())
    assert (told.posterior(batches[0]).mean > 25).all()
    torch.manual_seed(0)
    gradient = qKnowledgeGradient(staggered, num_fantasies=4)
    _, value = optimize_acqf(
        gradient,
        staggered.bounds,
        1,
        2,
        8,
        {"maxiter": 20, "num_inner_restarts": 2, "raw_inner_samples": 16},
    )
    assert value >= staggered.posterior(targets).mean.max()


@pytest.mark.parametrize("kernel", ["rbf", "matern"])
def test_a_nearly_exact_fit_of_1000_points_stays_sensible(kernel):
    X, candidates = points(1000), points(300, seed=1)
    model = fit_gp(X, response(X), BOUNDS, kernel=kernel)
    staggered = StaggeredModel(model, [1, 2], BOUNDS)
    posterior = staggered.posterior(candidates[:, :1])
    truth = 7 + 4.5 * (4 * (candidates[:, :1] - 20) / 30).sin() + 1 / 3
    close(posterior.mean, truth, atol=1e-2)
    assert posterior.variance.min() > 0 and posterior.variance.max() < 1e-4
    assert posterior.rsample().isfinite().all()
    assert PredictiveSD(model)(candidates[:, None]).std() > 0
    for gain in (
        ExpectedInformationGain(model, BOUNDS)(torch.cat([X[:50], candidates])[:, None]),
        ExpectedInformationGain(staggered, staggered.bounds)(candidates[:, None, :1]),
    ):
        assert gain.min() >= 0 and 1e-4 < gain.max() < 1


def test_the_device_follows_the_model(device):
    staggered = StaggeredModel(stock(nu=2.5).to(device), [0], BOUNDS.to(device))
    X = points(3, BOUNDS[:, 1:])
    expected = StaggeredModel(stock(nu=2.5), [0], BOUNDS).posterior(X).variance
    close(staggered.posterior(X.to(device)).variance, expected.to(device))


@pytest.mark.parametrize(
    ("columns", "message"),
    [([], "is empty"), ([0, 1, 2], "other side empty"), ([3], "0 to 2"), ([1, 1], "repeated")],
)
def test_a_bad_split_is_named(columns, message):
    with pytest.raises(ValueError, match=message):
        StaggeredModel(stock(), columns, BOUNDS)


def test_all_inputs_in_place_of_the_kept_ones_are_refused():
    with pytest.raises(ValueError, match="takes 2 inputs"):
        StaggeredModel(stock(), [0], BOUNDS).posterior(points(2))
