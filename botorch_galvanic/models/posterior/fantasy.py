"""Conditioning on further observations, for stock acquisition functions that fantasize."""

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.posteriors import GPyTorchPosterior, Posterior
from botorch.sampling import MCSampler
from botorch.utils.transforms import is_ensemble
from gpytorch.distributions import MultivariateNormal
from linear_operator.utils.cholesky import psd_safe_cholesky
from torch import Tensor

from botorch_galvanic.models.compat import SingleOutput
from botorch_galvanic.models.posterior.normal import gaussian_posterior


class GaussianModel(SingleOutput):
    """A single-output model whose joint Gaussian posterior is all that conditioning needs."""

    def condition_on_observations(self, X: Tensor, Y: Tensor, **options: object) -> "Conditioned":
        """This model given the `... x q x 1` observations `Y` at `... x q x d` points."""
        if is_ensemble(self) or any(value is not None for value in options.values()):
            raise ValueError("Only a single GP with its own noise can be conditioned further.")
        return Conditioned(self, X, Y)

    def fantasize(
        self, X: Tensor, sampler: MCSampler, observation_noise: Tensor | None = None
    ) -> "Conditioned":
        """A batch of models, one for each sample of the observations.

        Args:
            X: `... x q x d` points to observe.
            sampler: Draws the observations.
            observation_noise: Must be None, as the model's own noise is used.
        """
        Y = sampler(self.posterior(X, observation_noise=True))
        return self.condition_on_observations(X, Y, noise=observation_noise)


class Conditioned(GaussianModel):
    """`base` given `Y` at `X`. It is a batch of models, with the batch shape of `Y`."""

    def __init__(self, base: GaussianModel, X: Tensor, Y: Tensor) -> None:
        super().__init__()
        self.base, self.X, self.Y = base, X, Y

    @property
    def batch_shape(self) -> torch.Size:
        return self.Y.shape[:-2]

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        q, shape = self.X.shape[-2], torch.broadcast_shapes(self.X.shape[:-2], X.shape[:-2])
        both = torch.cat([part.expand(*shape, -1, -1) for part in (self.X, X)], -2)
        joint = _normal(self.base, both, noisy=observation_noise is True)
        seen = _normal(self.base, self.X, noisy=True)
        root = psd_safe_cholesky(seen.covariance_matrix)
        shared = torch.linalg.solve_triangular(
            root, joint.covariance_matrix[..., :q, q:], upper=False
        )
        surprise = torch.linalg.solve_triangular(root, self.Y - seen.mean[..., None], upper=False)
        mean = joint.mean[..., q:] + (shared.mT @ surprise)[..., 0]
        covariance = (joint.covariance_matrix[..., q:, q:] - shared.mT @ shared).expand(
            *mean.shape, -1
        )
        X = X.expand(*mean.shape, -1)
        return gaussian_posterior(X, mean, covariance, observation_noise, posterior_transform)


def _normal(model: GaussianModel, X: Tensor, *, noisy: bool) -> MultivariateNormal:
    posterior = model.posterior(X, observation_noise=noisy)
    assert isinstance(posterior, GPyTorchPosterior)
    return posterior.distribution
