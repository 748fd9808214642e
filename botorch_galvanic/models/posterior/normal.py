"""The Gaussian posterior that our models return."""

import warnings

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.posteriors import GPyTorchPosterior, Posterior
from botorch.posteriors.fully_bayesian import GaussianMixturePosterior
from gpytorch.distributions import MultivariateNormal
from linear_operator import to_linear_operator
from linear_operator.utils.cholesky import psd_safe_cholesky
from linear_operator.utils.warnings import NumericalWarning
from torch import Tensor


class ScaleFreeNormal(MultivariateNormal):
    """A normal whose variance floor and jitter do not depend on the units of the output.

    GPyTorch's are 1e-10 and 1e-8 in any units, which swamp currents given in A/m.
    """

    @property
    def variance(self) -> Tensor:
        diagonal = self.lazy_covariance_matrix.diagonal(dim1=-2, dim2=-1)
        return diagonal.expand(self.mean.shape).clamp_min(torch.finfo(diagonal.dtype).tiny)

    def rsample(
        self, sample_shape: torch.Size | None = None, base_samples: Tensor | None = None
    ) -> Tensor:
        if base_samples is None:
            shape = (*(sample_shape or ()), *self.mean.shape)
            base_samples = torch.randn(shape, dtype=self.mean.dtype, device=self.mean.device)
        sd = self.variance.amax(-1, keepdim=True).detach().sqrt().unsqueeze(-1)
        # Many points on a smooth function are singular as a matter of course.
        with warnings.catch_warnings(action="ignore", category=NumericalWarning):
            scaled = self.lazy_covariance_matrix.to_dense() / sd / sd
            root = sd * psd_safe_cholesky(scaled, max_tries=8)
        return self.mean + torch.einsum("...ij,...j->...i", root, base_samples)


def gaussian_posterior(
    X: Tensor,
    mean: Tensor,
    covariance: Tensor,
    observation_noise: bool | Tensor,
    posterior_transform: PosteriorTransform | None,
) -> Posterior:
    """The posterior at `X`. Noise given as a tensor is added here, in the output's units.

    `mean` is `... x q`, or `... x samples x q` for a mixture.
    """
    mixture = mean.ndim == X.ndim
    if isinstance(observation_noise, Tensor):
        noise = observation_noise[..., 0].expand(X.shape[:-1])
        covariance = covariance + (noise.unsqueeze(-2) if mixture else noise).diag_embed()
    normal = ScaleFreeNormal(mean.to(X), to_linear_operator(covariance.to(X)))
    posterior = GaussianMixturePosterior(normal) if mixture else GPyTorchPosterior(normal)
    return posterior if posterior_transform is None else posterior_transform(posterior, X=X)
