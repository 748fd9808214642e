"""Fitted surrogates in the shape of Ax's modular BoTorch generator, in the user's units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from ax.core.search_space import SearchSpaceDigest
from ax.generators.torch.botorch_modular.generator import BoTorchGenerator
from ax.generators.torch.botorch_modular.surrogate import Surrogate as AxSurrogate
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior, Posterior
from botorch.utils.datasets import SupervisedDataset
from gpytorch.distributions import MultitaskMultivariateNormal, MultivariateNormal
from linear_operator.operators import DiagLinearOperator
from torch import Tensor

from botorch_galvanic.learning import Surrogate


class UserUnitsModel(Model):
    """Surrogates on the model's input coordinates, with outputs in the user's units."""

    def __init__(self, surrogates: Sequence[Surrogate]) -> None:
        super().__init__()
        self.surrogates = surrogates
        # Ax finds a model's device from its parameters.
        self.anchor = torch.nn.Parameter(torch.zeros(1, dtype=torch.float64))

    @property
    def num_outputs(self) -> int:
        return len(self.surrogates)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    def subset_output(self, idcs: list[int]) -> "UserUnitsModel":
        return UserUnitsModel([self.surrogates[index] for index in idcs])

    def moments(self, X: Tensor, noise: bool) -> tuple[Tensor, Tensor]:
        """`n x d` -> the `n x m` means and variances. A last column may flag the real thing."""
        space = self.surrogates[0].space_
        inputs, flag = np.hsplit(X.detach().numpy(), [len(space.columns)])
        table, is_real = space.decode(inputs), (flag > 0.5).all(-1)
        found = np.empty((2, len(X), self.num_outputs))
        for real in map(bool, np.unique(is_real)):
            rows = is_real == real
            for k, part in enumerate(self.surrogates):
                found[:, rows, k] = part.predict(
                    table[rows], return_std=True, noise=noise, real=real
                )
        mean, sd = torch.from_numpy(found)
        return mean, sd.square()

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        """Independent marginals at `... x q x d` points, which is all that the analyses need."""
        model = self if output_indices is None else self.subset_output(output_indices)
        points = X.reshape(-1, X.shape[-1])
        mean, variance = model.moments(points, noise=bool(observation_noise))
        if X.requires_grad:
            points = points[:, : len(self.surrogates[0].space_.columns)]
            latent = torch.stack([part.fit_.process.means(points) for part in model.surrogates], -1)
            scales = zip((part.output_scale_ for part in model.surrogates), mean.T, strict=True)
            slopes = np.stack([scale.sign * scale.slope(y.numpy()) for scale, y in scales], -1)
            mean = mean + torch.from_numpy(slopes) * (latent - latent.detach())
        # GPyTorch would apply this floor anyway, with a warning.
        covariance = DiagLinearOperator(variance.clamp_min(1e-10).reshape(*X.shape[:-2], -1))
        mean = mean.reshape(*X.shape[:-1], -1)
        posterior = GPyTorchPosterior(
            MultivariateNormal(mean[..., 0], covariance)
            if model.num_outputs == 1
            else MultitaskMultivariateNormal(mean, covariance)
        )
        return posterior if posterior_transform is None else posterior_transform(posterior, X=X)


class _FittedSurrogate(AxSurrogate):
    def predict(self, X: Tensor, use_posterior_predictive: bool = False) -> tuple[Tensor, Tensor]:
        """Not through `posterior`, where GPyTorch would floor the variance at 1e-10."""
        assert isinstance(self.model, UserUnitsModel)
        mean, variance = self.model.moments(X, noise=use_posterior_predictive)
        return mean, torch.diag_embed(variance)


class SurrogateGenerator(BoTorchGenerator):
    """Serves predictions from `surrogates`, by metric signature. It fits nothing itself."""

    def __init__(self, surrogates: Mapping[str, Surrogate]) -> None:
        super().__init__(surrogate=_FittedSurrogate())
        self._surrogates = surrogates

    def fit(
        self,
        datasets: Sequence[SupervisedDataset],
        search_space_digest: SearchSpaceDigest,
        *args: Any,
        **options: Any,
    ) -> None:
        holder = self.surrogate
        holder._outcomes = [dataset.outcome_names[0] for dataset in datasets]
        holder._model = UserUnitsModel([self._surrogates[name] for name in holder._outcomes])
        holder._training_data = list(datasets)
        holder._last_search_space_digest = search_space_digest
