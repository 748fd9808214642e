"""Our acquisition functions with the user's own models, and in BoTorch's optimizers."""

import logging
from copy import deepcopy

import gpytorch
import pytest
import torch
from botorch.acquisition import FixedFeatureAcquisitionFunction
from botorch.acquisition.objective import ScalarizedPosteriorTransform
from botorch.exceptions import BotorchWarning
from botorch.models import (
    GenericDeterministicModel,
    MixedSingleTaskGP,
    ModelListGP,
    MultiTaskGP,
    SingleTaskGP,
    SingleTaskVariationalGP,
)
from botorch.models.fully_bayesian import SaasFullyBayesianSingleTaskGP
from botorch.models.transforms import ChainedOutcomeTransform, Log, Normalize, Standardize, Warp
from botorch.models.transforms.input import InputPerturbation, InputStandardize
from botorch.optim import optimize_acqf, optimize_acqf_discrete, optimize_acqf_mixed
from gpytorch.kernels import MaternKernel, PeriodicKernel, RBFKernel, RQKernel, ScaleKernel

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.models import StaggeredModel
from tests import gps
from tests.gps import brute_gain, brute_reduction, close, joint, points, response, stock

# Some of these stock models are left unscaled or transformed on purpose, and BoTorch says so.
pytestmark = pytest.mark.filterwarnings(
    "ignore::botorch.exceptions.warnings.InputDataWarning",
    "ignore:Using an input transform with `SingleTaskVariationalGP`",
)

BOUNDS = gps.BOUNDS[:, :2]
X, TARGETS, CANDIDATES = points(15, BOUNDS), points(40, BOUNDS, 2), points(6, BOUNDS, 1)[:, None]
Y = response(X, BOUNDS)
GRID = torch.cartesian_prod(*(torch.linspace(*ends, 31, dtype=torch.float64) for ends in BOUNDS.T))
MAKERS = {
    "sd": PredictiveSD,
    "eig": lambda model, **options: ExpectedInformationGain(model, BOUNDS, **options),
    "variance": lambda model, **options: VarianceReduction(
        model, integration_points=TARGETS, **options
    ),
}
each_acquisition = pytest.mark.parametrize("make", MAKERS.values(), ids=list(MAKERS))


def normalize():
    return Normalize(2, bounds=BOUNDS)


def warped():
    warp = Warp(2, [0, 1], bounds=BOUNDS)
    warp.concentration0.data.fill_(1.8)
    return stock(BOUNDS, input_transform=warp)


def multi_task():
    tasks = (torch.arange(15) % 2)[:, None]
    return MultiTaskGP(
        torch.cat([X, tasks], 1),
        Y,
        -1,
        output_tasks=[1],
        input_transform=Normalize(3, indices=[0, 1]),
    )


class Squared(RBFKernel):
    def forward(self, x1, x2, **options):
        return super().forward(x1, x2, **options) ** 2


MODELS = {
    "default": lambda: SingleTaskGP(X, Y, input_transform=Normalize(2)),
    "standardized inputs": lambda: stock(BOUNDS, input_transform=InputStandardize(2)),
    "known noise": lambda: stock(
        BOUNDS, train_Yvar=torch.linspace(0.01, 0.1, 15).double()[:, None]
    ),
    "matern 3/2": lambda: stock(BOUNDS, nu=1.5),
    "rational quadratic": lambda: stock(BOUNDS, covar_module=ScaleKernel(RQKernel())),
    "product": lambda: stock(BOUNDS, covar_module=MaternKernel() * PeriodicKernel(active_dims=[0])),
    "subclass of rbf": lambda: stock(BOUNDS, covar_module=Squared()),
    "warp": warped,
    "multi-task": multi_task,
    "variational": lambda: SingleTaskVariationalGP(X, Y, input_transform=normalize()),
}


@pytest.mark.parametrize("name", MODELS)
def test_values_match_the_models_own_posterior(name):
    torch.manual_seed(0)
    model = MODELS[name]().eval()
    model.posterior(X)
    sd, gain, reduction = (make(model)(CANDIDATES) for make in MAKERS.values())
    close(sd, joint(model, CANDIDATES[:, 0])[1].diagonal().sqrt())
    close(gain, brute_gain(model, CANDIDATES, BOUNDS), rtol=0.02, atol=1e-4)
    close(reduction, torch.stack([brute_reduction(model, x, TARGETS).mean() for x in CANDIDATES]))


@each_acquisition
def test_one_output_of_several(make):
    other = 100 * Y.cos()
    expected = make(SingleTaskGP(X, other, input_transform=normalize()))(CANDIDATES)
    batched = SingleTaskGP(X, torch.cat([Y, other], 1), input_transform=normalize())
    batched.covar_module.raw_lengthscale.data[0] *= 3
    listed = ModelListGP(stock(BOUNDS), SingleTaskGP(X, other, input_transform=normalize()))
    second = ScalarizedPosteriorTransform(torch.tensor([0.0, 1.0], dtype=torch.float64))
    for model in (batched, listed):
        close(make(model, output_index=1)(CANDIDATES), expected)
        close(make(model, posterior_transform=second)(CANDIDATES), expected)
        close(make(model.subset_output([1]))(CANDIDATES), expected)
        with pytest.raises(ValueError, match="choose one with output_index"):
            make(model)


def test_one_output_of_several_with_any_kernel():
    shape = torch.Size([2])
    kernel = RQKernel(batch_shape=shape, active_dims=[1])
    kernel.lengthscale = torch.tensor([0.2, 0.5]).view(2, 1, 1)
    model = SingleTaskGP(
        X, torch.cat([Y, Y.cos()], 1), covar_module=kernel, input_transform=normalize()
    )
    close(
        PredictiveSD(model, output_index=1)(CANDIDATES),
        model.posterior(CANDIDATES).variance[:, 0, 1].sqrt(),
    )


def test_a_weighted_sum_of_outputs():
    model = ModelListGP(stock(BOUNDS), stock(BOUNDS, nu=2.5))
    weights = torch.tensor([2.0, -1.0], dtype=torch.float64)
    sd = PredictiveSD(model, posterior_transform=ScalarizedPosteriorTransform(weights))
    close(sd(CANDIDATES), (model.posterior(CANDIDATES).variance[:, 0] @ weights**2).sqrt())


def saas(samples, **options):
    model = SaasFullyBayesianSingleTaskGP(
        X, Y, input_transform=normalize(), outcome_transform=Standardize(1), **options
    )
    model.load_mcmc_samples(samples)
    return model


SAMPLES = {
    "lengthscale": torch.tensor([[0.3, 0.6], [0.8, 0.4], [0.5, 2.0]], dtype=torch.float64),
    "outputscale": torch.tensor([1.0, 2.0, 0.5], dtype=torch.float64),
    "mean": torch.tensor([0.0, 0.1, -0.2], dtype=torch.float64),
    "noise": torch.tensor([0.01, 0.02, 0.005], dtype=torch.float64),
}


@each_acquisition
def test_a_fully_bayesian_model_is_averaged_over_its_samples(make):
    values = []
    for lengthscale, outputscale, _, noise in zip(*SAMPLES.values(), strict=True):
        member = stock(BOUNDS, nu=2.5)
        member.covar_module.base_kernel.lengthscale = lengthscale
        member.covar_module.outputscale, member.likelihood.noise = outputscale, noise
        values.append(make(member)(CANDIDATES))
    close(make(saas(SAMPLES))(CANDIDATES), torch.stack(values).mean(0), rtol=1e-5)


def test_a_warped_fully_bayesian_model_and_its_staggered_mixture():
    shapes = torch.linspace(0.7, 1.5, 6, dtype=torch.float64).view(3, 2)
    model = saas(SAMPLES | {"c0": shapes, "c1": shapes.flip(0)}, use_input_warping=True).eval()
    close(
        PredictiveSD(model)(CANDIDATES),
        model.posterior(CANDIDATES).variance.sqrt().mean(1).flatten(),
    )
    nodes, weights = gps.gauss_grid(BOUNDS[:, 1:], 30)
    line = torch.cat([torch.full_like(nodes, 31.0), nodes], 1)
    mixture = StaggeredModel(model, [1], BOUNDS).posterior(line[:1, :1])
    close(mixture.mean.flatten(), model.posterior(line).mean[..., 0] @ weights, rtol=1e-3)


@each_acquisition
@pytest.mark.parametrize("chained", [False, True])
def test_a_log_outcome_is_scored_on_its_latent_and_says_so(make, chained):
    transform = ChainedOutcomeTransform(log=Log(), standardize=Standardize(1)) if chained else Log()
    model = SingleTaskGP(X, Y, input_transform=normalize(), outcome_transform=transform)
    latent = SingleTaskGP(
        X,
        Y.log(),
        input_transform=normalize(),
        outcome_transform=Standardize(1) if chained else None,
    )
    with pytest.warns(BotorchWarning, match="Gaussian latent"):
        close(make(model)(CANDIDATES), make(latent)(CANDIDATES))


def test_categories_are_averaged_as_categories():
    bounds = torch.tensor([[0.0, 0.0], [1.0, 2.0]], dtype=torch.float64)
    mixed = points(12, bounds)
    mixed[:, 1] = mixed[:, 1].round()
    model = MixedSingleTaskGP(mixed, response(mixed, bounds), cat_dims=[1])
    grid = torch.cartesian_prod((torch.arange(100.0) + 0.5) / 100, torch.arange(3.0)).double()
    expected = brute_reduction(model, grid[:1], grid).mean()
    close(VarianceReduction(model, bounds)(grid[:1])[0], expected, rtol=0.02)
    line = StaggeredModel(model, [1], bounds).posterior(grid[:1, :1]).mean
    close(line[0, 0], model.posterior(grid[:3]).mean.mean(), rtol=0.01)


@each_acquisition
def test_optimize_acqf_beats_a_grid_and_its_sequential_batch_is_distinct(make):
    torch.manual_seed(0)
    acquisition = make(stock(BOUNDS, nu=2.5))
    options = {"num_restarts": 6, "raw_samples": 256}
    batch, values = optimize_acqf(acquisition, BOUNDS, q=3, sequential=True, **options)
    assert values[0] >= 0.999 * acquisition(GRID[:, None]).max()
    assert torch.pdist((batch - BOUNDS[0]) / BOUNDS.diff(dim=0)).min() > 0.05
    if make is not PredictiveSD:
        _, together = optimize_acqf(acquisition, BOUNDS, q=3, **options)
        assert together >= 0.97 * acquisition(batch)


@each_acquisition
def test_optimize_acqf_discrete_takes_the_best_in_turn(make):
    model = stock(BOUNDS)
    batch, _ = optimize_acqf_discrete(make(model), q=2, choices=GRID)
    assert batch[0].equal(GRID[make(model)(GRID[:, None]).argmax()])
    assert batch[1].equal(GRID[make(model, X_pending=batch[:1])(GRID[:, None]).argmax()])


@each_acquisition
def test_optimize_acqf_mixed_finds_the_best_of_the_levels(make):
    torch.manual_seed(0)
    acquisition, levels = make(stock(BOUNDS)), [20.0, 35.0, 50.0]
    fixed = [{0: level} for level in levels]
    batch, _ = optimize_acqf_mixed(acquisition, BOUNDS, 2, 3, fixed, raw_samples=32)
    allowed = GRID[torch.isin(GRID[:, 0], GRID.new_tensor(levels))]
    assert set(batch[:, 0].tolist()) <= set(levels) and not batch[0].allclose(batch[1])
    assert acquisition(batch[:1]) >= 0.999 * acquisition(allowed[:, None]).max()


@each_acquisition
def test_fixed_features_keep_values_and_pending_points(make):
    torch.manual_seed(0)
    model = stock(BOUNDS, nu=2.5)
    fixed = FixedFeatureAcquisitionFunction(make(model), d=2, columns=[0], values=[50.0])
    line = GRID[GRID[:, 0] == 50]
    close(fixed(line[:, None, 1:]), make(model)(line[:, None]))
    fixed.X_pending = line[:1, 1:]
    close(fixed(line[:, None, 1:]), make(model, X_pending=line[:1])(line[:, None]))
    best, _ = optimize_acqf(fixed, BOUNDS[:, 1:], q=1, num_restarts=4, raw_samples=32)
    assert fixed(best) >= 0.999 * fixed(line[:, None, 1:]).max()


@each_acquisition
def test_the_callers_model_and_global_settings_are_unchanged(make):
    def settings():
        floors = (gpytorch.settings.min_variance, gpytorch.settings.min_fixed_noise)
        state = torch.get_num_threads(), torch.get_default_dtype(), torch.get_rng_state().tolist()
        return state, [floor.value(torch.float64) for floor in floors], logging.root.manager.disable

    model = warped()
    before, state = settings(), deepcopy(model.state_dict())
    make(model, X_pending=TARGETS[:2])(CANDIDATES.clone().requires_grad_()).sum().backward()
    assert model.training and model.train_inputs[0].equal(X) and settings() == before
    assert all(value.equal(state[key]) for key, value in model.state_dict().items())
    assert all(p.requires_grad and p.grad is None for p in model.parameters())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: SingleTaskGP(X.expand(2, -1, -1), Y.expand(2, -1, -1)), "batch of"),
        (lambda: SaasFullyBayesianSingleTaskGP(X, Y), "no samples yet"),
        (lambda: stock(BOUNDS, input_transform=InputPerturbation(X[:2])), "one point into many"),
        (lambda: GenericDeterministicModel(lambda x: x[..., :1]), "has no uncertainty"),
    ],
)
def test_what_cannot_work_says_why(model, message):
    with pytest.raises(ValueError, match=message):
        PredictiveSD(model())(CANDIDATES)
