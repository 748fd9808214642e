import pytest
import torch
from botorch.acquisition import PosteriorStandardDeviation, qNegIntegratedPosteriorVariance
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.models import fit_gp
from tests import gps
from tests.gps import brute_gain, brute_reduction, close, points, response, stock

BOUNDS = gps.BOUNDS[:, :2]
BATCHES = points(12, BOUNDS, seed=1).view(4, 3, 2)
TARGETS = points(50, BOUNDS, seed=2)
MODEL = stock(BOUNDS, nu=2.5)


def all_three(model, **options):
    return [
        PredictiveSD(model, **options),
        ExpectedInformationGain(model, bounds=BOUNDS, **options),
        VarianceReduction(model, bounds=BOUNDS, **options),
    ]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("nu", [None, 2.5])
def test_information_gain_matches_quadrature(nu, normalize, standardize):
    model = stock(BOUNDS, nu=nu, normalize=normalize, standardize=standardize)
    gain = ExpectedInformationGain(model, bounds=BOUNDS)
    expected = brute_gain(model, [*BATCHES, *BATCHES[:, :1]], BOUNDS, 30)
    close(torch.cat([gain(BATCHES), gain(BATCHES[:, :1])]), expected, rtol=1e-4, atol=1e-8)


def test_information_gain_of_our_fit_over_part_of_its_domain_matches_quadrature():
    X, part = points(12, BOUNDS), torch.tensor([[30, -2.5], [55, -2.0]], dtype=torch.float64)
    model = fit_gp(X, response(X, BOUNDS), BOUNDS)
    close(
        ExpectedInformationGain(model, part)(BATCHES), brute_gain(model, BATCHES, part), rtol=1e-4
    )


def test_predictive_sd_is_the_stock_one():
    close(
        PredictiveSD(MODEL)(TARGETS[:, None]), PosteriorStandardDeviation(MODEL)(TARGETS[:, None])
    )


def test_predictive_sd_of_a_batch_is_a_root_of_the_determinant():
    covariance = MODEL.posterior(BATCHES).distribution.covariance_matrix
    close(PredictiveSD(MODEL)(BATCHES), covariance.det() ** (1 / 6))


def test_variance_reduction_is_the_fall_in_the_stock_integrated_variance():
    left = -qNegIntegratedPosteriorVariance(MODEL, TARGETS)(BATCHES)
    ours = VarianceReduction(MODEL, integration_points=TARGETS)(BATCHES)
    close(ours, MODEL.posterior(TARGETS).variance.mean() - left)


def test_weights_weigh_the_integration_points():
    weights = torch.arange(50.0, dtype=torch.float64)
    ours = VarianceReduction(MODEL, integration_points=TARGETS, weights=weights)(BATCHES[0])
    close(ours[0], brute_reduction(MODEL, BATCHES[0], TARGETS) @ weights / weights.sum())


@given(st.integers(0, 1000), st.integers(1, 4))
def test_a_batch_gains_what_its_parts_gain_in_turn(seed, n_pending):
    X = points(5, BOUNDS, seed)
    for plain, pending in zip(
        all_three(MODEL)[1:], all_three(MODEL, X_pending=X[:n_pending])[1:], strict=True
    ):
        assert pending(X[n_pending:]) > 0
        close(plain(X[:n_pending]) + pending(X[n_pending:]), plain(X.flip(0)))


def test_pending_points_lower_the_sd_as_observing_them_does():
    sd = PredictiveSD(MODEL)
    before = sd(TARGETS[:, None])
    sd.set_X_pending(BATCHES[0])
    MODEL.posterior(TARGETS)
    observed = MODEL.condition_on_observations(BATCHES[0], torch.zeros(3, 1, dtype=torch.float64))
    close(sd(TARGETS[:, None]), observed.posterior(TARGETS).variance[:, 0].sqrt())
    sd.set_X_pending(None)
    close(sd(TARGETS[:, None]), before)


@pytest.mark.parametrize("which", range(3))
def test_gradients_match_finite_differences(which):
    acquisition = all_three(MODEL, X_pending=BATCHES[3])[which]
    assert torch.autograd.gradcheck(
        acquisition, BATCHES[:2, : 2 if which else 1].clone().requires_grad_()
    )


def test_repeating_an_exact_run_gains_next_to_nothing():
    X = points(12, BOUNDS)
    gain = ExpectedInformationGain(
        fit_gp(X, response(X, BOUNDS), BOUNDS, torch.zeros(12, 1)), BOUNDS
    )
    at_data = X[:, None].clone().requires_grad_()
    assert gain(at_data).max() < 1e-3
    assert torch.autograd.grad(gain(at_data).sum(), at_data)[0].isfinite().all()
    close(gain(BATCHES[:, :1].repeat(1, 3, 1)), gain(BATCHES[:, :1]), rtol=1e-2)


def test_tiny_outputs_keep_their_sd():
    X = points(12, BOUNDS)
    plain, tiny = (PredictiveSD(fit_gp(X, f * response(X, BOUNDS), BOUNDS)) for f in (1, 1e-9))
    close(tiny(TARGETS[:, None]), 1e-9 * plain(TARGETS[:, None]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_shape_dtype_and_device_follow_the_input(device, dtype):
    X = BATCHES.view(4, 3, 1, 2)
    moved = all_three(stock(BOUNDS, nu=2.5).to(device, dtype))
    for acquisition, reference in zip(moved, all_three(MODEL), strict=True):
        close(acquisition(X.to(device, dtype)), reference(X).to(device, dtype), rtol=1e-3)
        assert reference(X).shape == (4, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PredictiveSD(MODEL)(torch.ones(1, 1, 3)), "takes 2 inputs"),
        (lambda: PredictiveSD(MODEL)(torch.full((1, 1, 2), torch.nan)), "X has NaN"),
        (lambda: PredictiveSD("gp"), "must be a BoTorch model"),
        (lambda: ExpectedInformationGain(MODEL, BOUNDS.flip(0)), "reversed"),
        (lambda: ExpectedInformationGain(MODEL, gps.BOUNDS), "shape 2 x 2"),
        (lambda: VarianceReduction(MODEL), "bounds or integration_points"),
        (lambda: VarianceReduction(MODEL, BOUNDS, weights=torch.ones(3)), "one for each"),
        (lambda: VarianceReduction(MODEL, BOUNDS, weights=torch.zeros(1024)), "all zero"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
