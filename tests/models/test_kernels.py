import math

import pytest
import torch
from gpytorch.kernels import MaternKernel, RBFKernel
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from botorch_galvanic.models.covariance.stationary import (
    RBF,
    correlation,
    double_mean,
    rbf_mixture,
    single_mean,
)
from tests.gps import close


def tensors(*values):
    return [torch.tensor(value, dtype=torch.float64) for value in values]


@given(st.floats(-4, 6), st.floats(0.1, 5), st.floats(0.2, 1000))
def test_means_match_adaptive_quadrature(x, width, length):
    def kernel(distance):
        return math.exp(-(distance**2) / (2 * length**2))

    single = quad(lambda t: kernel(x - t), -1, width - 1)[0] / width
    double = quad(lambda gap: 2 * (width - gap) * kernel(gap), 0, width)[0] / width**2
    assert single_mean(*tensors(x, -1, width - 1, length)).item() == pytest.approx(single, abs=1e-9)
    assert double_mean(*tensors(-1, width - 1, length)).item() == pytest.approx(double, abs=1e-9)


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5, RBF])
def test_kernel_its_slope_and_its_mixture_match_gpytorch(nu):
    r2 = torch.logspace(-4, 2, 30, dtype=torch.float64).requires_grad_()
    kernel = (RBFKernel() if nu == RBF else MaternKernel(nu)).double()
    kernel.lengthscale = 1.0
    expected = kernel(r2.sqrt()[:, None, None], r2.new_zeros(1, 1)).to_dense().flatten()
    value, slope = correlation(r2.detach().clone(), nu, slope=True)
    factors, weights = rbf_mixture(nu, r2)
    close(value, expected)
    close(slope, torch.autograd.grad(expected.sum(), r2)[0], rtol=1e-5)
    close((-r2[:, None] / (2 * factors**2)).exp() @ weights, value, rtol=0, atol=1e-12)
