"""A BoTorch model over processes."""

from collections.abc import Sequence

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.posteriors import Posterior
from botorch.utils.transforms import is_ensemble
from torch import Tensor

from botorch_galvanic.models.compat import mark_as_samples
from botorch_galvanic.models.posterior.fantasy import GaussianModel
from botorch_galvanic.models.posterior.normal import gaussian_posterior
from botorch_galvanic.models.posterior.process import Process


class ProcessModel(GaussianModel):
    """A single-output model made of one process, or of one for each fully Bayesian sample."""

    def __init__(self, processes: Sequence[Process]) -> None:
        super().__init__()
        self.processes = list(processes)
        if len(self.processes) > 1:
            mark_as_samples(self)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size([len(self.processes)] if is_ensemble(self) else [])

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        """The joint posterior, in the caller's units.

        Args:
            X: `... x q x d` points.
            output_indices: Not needed, as there is one output.
            observation_noise: Whether to add the model's noise, or the variances to add.
            posterior_transform: Applied to the result.
        """
        means, covariances = [], []
        for process in self.processes:
            view = process.at(X)
            covariance = process.covariance(view, view)
            diagonal = process.variance(view)
            if observation_noise is True:
                diagonal = diagonal + process.noise(view)
            covariance = ((covariance + covariance.mT) / 2).diagonal_scatter(diagonal, 0, -2, -1)
            means.append(process.offset + process.scale * process.mean(view))
            covariances.append(process.scale**2 * covariance)
        mean, covariance = torch.stack(means, -2), torch.stack(covariances, -3)
        if not is_ensemble(self):
            mean, covariance = mean.squeeze(-2), covariance.squeeze(-3)
        return gaussian_posterior(X, mean, covariance, observation_noise, posterior_transform)
