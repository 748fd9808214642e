"""A model of any other kind, known through its `posterior` alone."""

from dataclasses import dataclass

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior, Posterior
from botorch.posteriors.ensemble import EnsemblePosterior
from torch import Tensor

from botorch_galvanic.models.compat import has_several_outputs
from botorch_galvanic.models.posterior.priors import QuadraturePrior, Sites
from botorch_galvanic.models.posterior.process import Process

# A cross-covariance is cut from a joint one, whose size this bounds.
BLOCK_POINTS = 512


@dataclass(frozen=True)
class Opaque:
    """One output of a model, or its one output after `transform`."""

    model: Model
    output: int
    transform: PosteriorTransform | None = None

    def process(self) -> Process:
        """A process without data, whose prior is the model's posterior."""
        device = next((t.device for t in (*self.model.parameters(), *self.model.buffers())), None)
        empty = torch.zeros(0, 0, dtype=torch.float64, device=device)
        prior = QuadraturePrior(torch.nn.Identity(), self.mean, self.kernel, partial_nodes=64)
        return Process(prior, self.noise, (), empty, empty.flatten())

    def mean(self, X: Tensor) -> Tensor:
        return torch.cat([self._at(block[:, None])[0][:, 0] for block in X.split(1024)])

    def kernel(self, A: Tensor, B: Tensor) -> Tensor:
        rows, columns = A.split(BLOCK_POINTS, -2), B.split(BLOCK_POINTS, -2)
        return torch.cat([torch.cat([self._block(a, b) for b in columns], -1) for a in rows], -2)

    def noise(self, sites: Sites) -> Tensor:
        X = sites.points[..., :1, :].detach()
        return (self._at(X, noisy=True)[1] - self._at(X)[1])[..., 0, 0].clamp_min(0)

    def _block(self, A: Tensor, B: Tensor) -> Tensor:
        if A.shape == B.shape and not (A.requires_grad or B.requires_grad) and A.equal(B):
            return self._at(A)[1]
        return self._at(torch.cat([A, B], -2))[1][..., : A.shape[-2], A.shape[-2] :]

    def _at(self, X: Tensor, *, noisy: bool = False) -> tuple[Tensor, Tensor]:
        name = type(self.model).__name__
        posterior = self.model.posterior(
            X, observation_noise=noisy, posterior_transform=self.transform
        )
        mean, covariance = _moments(posterior, self.output, name)
        if mean.shape != X.shape[:-1]:
            raise ValueError(f"This {name} is a batch of models; pass one of its members.")
        return mean, covariance


def _moments(posterior: Posterior, output: int, name: str) -> tuple[Tensor, Tensor]:
    """The `... x q` mean and `... x q x q` covariance of one output."""
    if isinstance(posterior, EnsemblePosterior):
        values = posterior.values[..., output]
        if values.shape[-2] == 1:
            raise ValueError(f"{name} has no uncertainty, so there is nothing to learn from it.")
        centred = values - values.mean(-2, keepdim=True)
        return values.mean(-2), centred.mT @ centred / (values.shape[-2] - 1)
    if not isinstance(posterior, GPyTorchPosterior):
        raise ValueError(
            f"{name} has a {type(posterior).__name__}, which is not Gaussian. "
            "Variances and information gain need a Gaussian posterior."
        )
    normal = posterior.distribution
    if has_several_outputs(posterior):
        normal = normal[..., output]
    return normal.mean, normal.covariance_matrix
