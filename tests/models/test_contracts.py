"""What stock BoTorch expects of `FittedGP` and its kernel."""

import numpy as np
import pytest
import torch
from botorch.fit import fit_gpytorch_mll
from botorch.models import ModelListGP, SingleTaskGP
from botorch.models.transforms import Normalize
from botorch.sampling.pathwise import draw_matheron_paths
from gpytorch.mlls import ExactMarginalLogLikelihood, SumMarginalLogLikelihood

from botorch_galvanic.models import FittedGP, fit_gp
from botorch_galvanic.models.covariance.additive import Additive
from botorch_galvanic.models.covariance.kernel import SumKernel
from botorch_galvanic.models.covariance.radial import Radial
from tests.gps import BOUNDS, close, points

X, TEST = points(60), points(50, seed=1)


def ridge(X):
    return (X[..., :1] / 10 - 1.5 * X[..., 1:2] + 4 * X[..., 2:] - 8).tanh()


@pytest.fixture(scope="module")
def oblique():
    return fit_gp(X, ridge(X), BOUNDS, kernel="oblique")


def error(model):
    return (model.posterior(TEST).mean - ridge(TEST)).abs().mean().item()


def fitted(model):
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model


@pytest.mark.filterwarnings("ignore:Data .input features. is not contained to the unit cube")
@pytest.mark.parametrize("normalized", [True, False])
def test_the_class_fits_itself_our_way(normalized):
    def build(kind):
        return kind(X, ridge(X), input_transform=Normalize(3, bounds=BOUNDS))

    ours = fitted(build(FittedGP) if normalized else FittedGP(X, ridge(X)))
    assert isinstance(ours.covar_module, SumKernel) and not ours.training
    assert error(ours) < error(fitted(build(SingleTaskGP))) / 3


def test_several_outputs_get_a_model_each():
    Y = torch.cat([ridge(X), X[:, :1]], 1)
    model = FittedGP(X, Y, input_transform=Normalize(3, bounds=BOUNDS))
    assert isinstance(model, ModelListGP)
    fit_gpytorch_mll(SumMarginalLogLikelihood(model.likelihood, model))
    close(model.posterior(TEST).mean, torch.cat([ridge(TEST), TEST[:, :1]], 1), atol=0.1)


@pytest.mark.parametrize("nu", [1.5, 2.5, torch.inf])
def test_second_derivatives_match_finite_differences(nu):
    inputs, zeros = ((0,), (1,), (2,)), np.zeros(3)
    term = Radial({"log_lengths": zeros, "shears": np.ones(6), "bends": np.ones(3)}, inputs, nu)
    added = Additive.at(inputs, log_shares=zeros, log_lengths=zeros)
    kernel, unit = (
        SumKernel([term, added], torch.tensor([[0.0], [1.0]]).double()),
        torch.rand(4, 3, generator=torch.Generator()).double(),
    )
    A = unit[:2].requires_grad_()
    assert torch.autograd.gradgradcheck(lambda A: kernel.forward(A, unit[2:]), A)


def test_the_only_subset_is_the_whole(oblique):
    mean = oblique.posterior(TEST.clone().requires_grad_()).mean
    close(oblique.subset_output([0]).posterior(TEST).mean, mean)
    with pytest.raises(ValueError, match="one output"):
        oblique.subset_output([1])


def test_sample_paths_have_the_posteriors_moments():
    generator = torch.Generator().manual_seed(0)
    Y = ridge(X[:24]) + 0.05 * torch.randn(24, 1, generator=generator).double()
    model = fit_gp(X[:24], Y, BOUNDS, kernel="oblique", groups=torch.arange(24) // 4)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        values = torch.cat([draw_matheron_paths(model, torch.Size([64]))(TEST) for _ in range(12)])
    posterior = model.posterior(TEST)
    z = (values - posterior.mean[:, 0]) / posterior.variance[:, 0].sqrt()
    assert z.mean(0).abs().max() < 0.2 and 0.85 < z.std() < 1.15


@pytest.mark.parametrize("kernel", ["rbf", "matern", "oblique"])
def test_a_state_dict_restores_the_model_whatever_kernel_was_there(kernel, oblique):
    source = oblique if kernel == "oblique" else fit_gp(X, ridge(X), BOUNDS, kernel=kernel)
    blank = FittedGP(X, ridge(X), input_transform=Normalize(3, bounds=BOUNDS))
    for target in (blank, fit_gp(X, ridge(X), BOUNDS, kernel="rbf")):
        target.load_state_dict(source.state_dict())
        got, expected = target.posterior(TEST), source.posterior(TEST)
        close(got.mean, expected.mean, atol=1e-6)
        close(got.variance, expected.variance, rtol=1e-4)


@pytest.mark.filterwarnings("ignore:Data .input features. is not contained to the unit cube")
def test_a_state_dict_that_cannot_restore_the_model_is_refused(oblique):
    trended = fit_gp(X, ridge(X), BOUNDS, trend=lambda X: X[:, 0])
    for source in (trended, SingleTaskGP(X, ridge(X))):
        with pytest.raises(ValueError, match="state dict"):
            oblique.load_state_dict(source.state_dict())
