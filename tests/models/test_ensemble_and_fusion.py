import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.acquisition import PredictiveSD
from botorch_galvanic.models import FusedModel, NeuralEnsemble
from botorch_galvanic.models.neural.fusion import fuse, reified_correlation
from tests.gps import BOUNDS, close, points, response, stock

X, TEST = points(200), points(100, seed=1)


@pytest.fixture(scope="module")
def ensemble():
    return NeuralEnsemble(X, response(X), BOUNDS)


def test_five_networks_of_the_papers_size_learn_the_function(ensemble):
    assert [tuple(w.shape) for w in ensemble.weights] == [
        (5, 3, 64),
        (5, 64, 64),
        (5, 64, 32),
        (5, 32, 1),
    ]
    posterior = ensemble.posterior(TEST)
    assert (posterior.mean - response(TEST)).abs().mean() < 0.03 * response(TEST).std()
    close(PredictiveSD(ensemble)(TEST[:, None]), posterior.variance[:, 0].sqrt())
    close(ensemble.posterior(TEST.view(20, 5, 3)).mean.view(-1, 1), posterior.mean)


def test_training_is_seeded_and_follows_the_device(device):
    data = [part.to(device) for part in (X, 1e-9 * response(X))]
    first, again, other = (NeuralEnsemble(*data, steps=30, seed=s)(data[0]) for s in (0, 0, 1))
    assert first.equal(again) and not first.equal(other)
    assert (first.dtype, first.device.type) == (torch.float64, device.type)
    assert (first.mean(0) - data[1]).abs().mean() < data[1].std()


def test_cross_validation_rejects_a_network_that_is_too_small():
    chosen = NeuralEnsemble.cross_validated(X, response(X), architectures=[(1,), (16, 16)], folds=2)
    assert chosen.layers == (16, 16)


@given(st.floats(0.1, 10), st.floats(0.1, 10), st.floats(-0.95, 0.95))
def test_fusion_has_the_least_variance_between_its_members(first, second, rho):
    sds = torch.tensor([[first], [second]], dtype=torch.float64)
    mean, sd, weight = fuse(torch.tensor([[1.0], [0.0]], dtype=torch.float64), sds, rho)
    w = np.linspace(0, 1, 20_001)
    variances = (w * first) ** 2 + ((1 - w) * second) ** 2 + 2 * rho * w * (1 - w) * first * second
    assert mean.item() == pytest.approx(weight.item())
    assert weight.item() == pytest.approx(w[variances.argmin()], abs=1e-4)
    assert sd.item() ** 2 == pytest.approx(variances.min(), rel=1e-4)


def test_reification_cannot_leave_both_members():
    means, sds = torch.tensor([1.0, 1.5]), torch.tensor([1.0, 2.0])
    assert reified_correlation(torch.tensor(0.5), *sds).item() == pytest.approx(0.9096, abs=1e-4)
    assert fuse(means, sds, None)[0] == 1.0


def test_the_fused_model_weighs_by_precision_at_each_point(ensemble):
    gp = stock()
    fused = FusedModel(gp, ensemble, error_scales=(1.0, 20.0))
    first, second, posterior = gp.posterior(TEST), ensemble.posterior(TEST), fused.posterior(TEST)
    precisions = 1 / first.variance, 1 / (400 * second.variance)
    close(posterior.variance, 1 / sum(precisions))
    close(
        posterior.mean, (first.mean * precisions[0] + second.mean * precisions[1]) / sum(precisions)
    )
    assert fused.weight(TEST).std() > 0.05
    assert posterior.rsample().isfinite().all()


@pytest.mark.parametrize("option", [{"error_scales": (1, 0)}, {"correlation": 1.5}])
def test_bad_fusion_options_are_named(ensemble, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        FusedModel(stock(), ensemble, **option)
