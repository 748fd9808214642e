"""Stock GPs with set hyperparameters, and brute-force answers from their own posteriors."""

import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.models.transforms import Normalize, Standardize
from gpytorch.kernels import MaternKernel, RBFKernel, ScaleKernel

BOUNDS = torch.tensor([[20.0, -3.0, 0.1], [50.0, -1.0, 0.6]], dtype=torch.float64)


def points(n, bounds=BOUNDS, seed=0):
    generator = torch.Generator().manual_seed(seed)
    unit = torch.rand(n, bounds.shape[1], generator=generator, dtype=torch.float64)
    return torch.lerp(*bounds, unit)


def response(X, bounds=BOUNDS):
    unit = (X - bounds[0]) / (bounds[1] - bounds[0])
    return 7 + 3 * (4 * unit[:, :1]).sin() * (1 + unit[:, 1:2]) + unit[:, -1:].square()


def stock(bounds=BOUNDS, *, nu=None, normalize=True, standardize=True, n=15, **options):
    X, d = points(n, bounds), bounds.shape[1]
    base = RBFKernel(ard_num_dims=d) if nu is None else MaternKernel(nu, ard_num_dims=d)
    lengthscale = torch.linspace(0.35, 0.7, d) * (1 if normalize else bounds[1] - bounds[0])
    base.double().lengthscale = lengthscale
    defaults = {
        "covar_module": ScaleKernel(base),
        "input_transform": Normalize(d, bounds=bounds) if normalize else None,
        "outcome_transform": Standardize(1) if standardize else None,
    }
    model = SingleTaskGP(X, response(X, bounds), **defaults | options)
    model.mean_module.constant = 0.3
    return model


def gauss_grid(bounds, n):
    """Gauss-Legendre nodes over a box, and weights that sum to 1."""
    nodes, weights = (torch.tensor(part) for part in np.polynomial.legendre.leggauss(n))
    d = bounds.shape[1]
    unit = torch.cartesian_prod(*[(nodes + 1) / 2] * d).view(-1, d)
    return torch.lerp(*bounds, unit), torch.cartesian_prod(*[weights / 2] * d).view(-1, d).prod(1)


@torch.no_grad()
def joint(model, X):
    """The posterior mean and covariance at `X`, and the noise variance."""
    posterior = model.posterior(X)
    # On the same single point, so that the two variances have the same round-off.
    noisy, bare = (model.posterior(X[:1], observation_noise=on).variance for on in (True, False))
    return posterior.mean[:, 0], posterior.distribution.covariance_matrix, (noisy - bare).item()


def brute_gain(model, batches, bounds, n=24):
    """The information gain of each `q x d` batch: the fall in the entropy of a quadrature."""
    nodes, weights = gauss_grid(bounds, n)
    _, covariance, noise = joint(model, torch.cat([nodes, *batches]))
    m, gains = len(nodes), []
    before = weights @ covariance[:m, :m] @ weights
    for rows in torch.arange(m, len(covariance)).split([len(batch) for batch in batches]):
        shared = covariance[rows, :m] @ weights
        noisy = covariance[rows][:, rows] + noise * torch.eye(len(rows))
        gains.append((before / (before - shared @ torch.linalg.solve(noisy, shared))).log() / 2)
    return torch.stack(gains)


def brute_reduction(model, batch, targets):
    _, covariance, noise = joint(model, torch.cat([batch, targets]))
    q = len(batch)
    shared = covariance[:q, q:]
    return (shared * torch.linalg.solve(covariance[:q, :q] + noise * torch.eye(q), shared)).sum(0)


def close(actual, expected, rtol=1e-6, atol=0.0):
    torch.testing.assert_close(actual.detach(), expected.detach(), rtol=rtol, atol=atol)
