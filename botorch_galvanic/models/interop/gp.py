"""`fit_gp`: a stock-compatible BoTorch GP, fitted with the analytic gradient."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from botorch.models import ModelListGP, SingleTaskGP
from botorch.models.transforms import Normalize
from botorch.models.transforms.input import InputTransform
from botorch.posteriors import GPyTorchPosterior
from botorch.utils.types import DEFAULT
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood
from gpytorch.mlls import MarginalLogLikelihood
from torch import Tensor

from botorch_galvanic.models.checks import (
    checked_bounds,
    checked_outputs,
    checked_training_data,
    checked_variances,
)
from botorch_galvanic.models.compat import raw_inputs, standardizer
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import Estimate, estimated
from botorch_galvanic.models.interop.modules import SharedNoise, TrendMean, modules_like, modules_of
from botorch_galvanic.models.observations import Observations, rounded
from botorch_galvanic.models.posterior.conditioning import Trend
from botorch_galvanic.models.posterior.normal import ScaleFreeNormal

MAX_POINTS = 10_000
MAX_INPUTS = 200


class FittedGP(SingleTaskGP):
    """A `SingleTaskGP` that is fitted as by `fit_gp`, with no variance floor in the caller's units.

    `fit_gp` returns one. Built by hand, or by Ax as `botorch_model_class`, it fits itself with
    `kernel="oblique"` when it is passed to `fit_gpytorch_mll`. For several outputs, the call
    returns a `ModelListGP` with one for each, as each needs its own kernel.

    Args:
        train_X: `n x d` inputs.
        train_Y: `n x m` outputs.
        train_Yvar: `n x m` known noise variances.
        outcome_transform: As for `SingleTaskGP`, which standardizes by default.
        input_transform: As for `SingleTaskGP`. It should map the inputs to the unit cube.
        modules: The `mean_module`, `covar_module` and `likelihood` to hold until the next fit.

    Attributes:
        hyperparameters: The most probable ones; pass them to `fit_gp` as `start`.
        log_evidence: The log marginal likelihood of the outputs.
        freedom: The effective number of hyperparameters that the data have set.

    Example:
        >>> import torch
        >>> from botorch.fit import fit_gpytorch_mll
        >>> from gpytorch.mlls import ExactMarginalLogLikelihood
        >>> from botorch_galvanic.models import FittedGP
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> model = FittedGP(X, X**2)
        >>> _ = fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        >>> round(model.posterior(X.new_tensor([[0.3]])).mean.item(), 2)
        0.09
    """

    hyperparameters: Hyperparameters
    log_evidence: float
    freedom: float
    # By this flag Ax builds one model for each metric, and does not batch them.
    _supports_batched_models = False

    def __new__(
        cls,
        train_X: Any = None,
        train_Y: Any = None,
        train_Yvar: Tensor | None = None,
        outcome_transform: Any = DEFAULT,
        input_transform: InputTransform | None = None,
        **modules: Any,
    ) -> Any:
        if train_Y is None or train_Y.shape[-1] == 1:
            return super().__new__(cls)
        given = outcome_transform not in (None, DEFAULT)
        return ModelListGP(
            *(
                cls(
                    train_X,
                    train_Y[..., [k]],
                    None if train_Yvar is None else train_Yvar[..., [k]],
                    outcome_transform.subset_output([k]) if given else outcome_transform,
                    deepcopy(input_transform),
                    **deepcopy(modules),
                )
                for k in range(train_Y.shape[-1])
            )
        )

    def __init__(
        self,
        train_X: Tensor,
        train_Y: Tensor,
        train_Yvar: Tensor | None = None,
        outcome_transform: Any = DEFAULT,
        input_transform: InputTransform | None = None,
        **modules: Any,
    ) -> None:
        super().__init__(
            train_X,
            train_Y,
            train_Yvar,
            outcome_transform=outcome_transform,
            input_transform=input_transform,
            **modules,
        )

    def custom_fit(self, mll: MarginalLogLikelihood, **options: Any) -> MarginalLogLikelihood:
        """Fit the model; `fit_gpytorch_mll` calls this. One with groups or a trend stays as it is.

        Args:
            mll: The marginal likelihood of this model, which is returned in eval mode.
            options: Those of the stock optimizer, which this fit has no use for.
        """
        noise = self.likelihood.noise_covar
        if not (isinstance(noise, SharedNoise) or isinstance(self.mean_module, TrendMean)):
            mll.train()
            X, Y = self.transform_inputs(raw_inputs(self)), self.train_targets[..., None]
            X, Y = checked_training_data(X, Y)
            refuse_past_limits(*X.shape)
            known = isinstance(self.likelihood, FixedNoiseGaussianLikelihood)
            bounds = torch.stack([X.amin(0).clamp_max(0), X.amax(0).clamp_min(1)])
            if X.min() < -0.5 or X.max() > 1.5:
                bounds = torch.stack(X.aminmax(dim=0)).where(X.std(0) > 0, bounds)
            data = _observations(X, Y, bounds, noise=self.likelihood.noise if known else None)
            estimate = estimated([data], "oblique")[1]
            self._hold(modules_of(estimate, data, bounds, 0.0, transformed=False), X)
            _describe(self, estimate)
            mll.likelihood = self.likelihood
        return mll.eval()

    def posterior(self, X: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The posterior, as for `SingleTaskGP`.

        Args:
            X: `... x q x d` points.
            args: Those of `SingleTaskGP.posterior`.
            kwargs: Likewise.
        """
        posterior = super().posterior(X, *args, **kwargs)
        if type(posterior) is not GPyTorchPosterior:
            return posterior
        normal = posterior.distribution
        return GPyTorchPosterior(ScaleFreeNormal(normal.mean, normal.lazy_covariance_matrix))

    def subset_output(self, idcs: list[int]) -> "FittedGP":
        """A copy of the model.

        Args:
            idcs: `[0]`, as there is one output.
        """
        if list(idcs) != [0]:
            raise ValueError(f"The model has one output, so {idcs} is no subset of its outputs.")
        self.prediction_strategy = None  # Its caches may hold a graph, which cannot be copied.
        return deepcopy(self)

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Take the kernel, mean and noise of another `FittedGP`, whichever kernel it chose.

        Args:
            state_dict: From a model with the same inputs and the same kind of noise.
            args: Those of `SingleTaskGP.load_state_dict`.
            kwargs: Likewise.
        """
        self._hold(modules_like(state_dict, self), self.train_targets)
        return super().load_state_dict(state_dict, *args, **kwargs)

    def _hold(self, modules: Mapping[str, torch.nn.Module], like: Tensor) -> None:
        for name, module in modules.items():
            setattr(self, name, module.to(like).train(self.training))
        self.prediction_strategy = None


def fit_gp(
    train_X: Tensor,
    train_Y: Tensor,
    bounds: Tensor,
    train_Yvar: Tensor | None = None,
    *,
    kernel: str = "auto",
    groups: Tensor | None = None,
    shared_Yvar: Tensor | None = None,
    trend: Trend | None = None,
    start: Hyperparameters | None = None,
    max_steps: int = 30,
) -> FittedGP:
    """Fit a GP by marginal likelihood. The result depends on the data alone.

    Args:
        train_X: `n x d` inputs, at most 10,000. They may repeat, or lie outside the bounds.
        train_Y: `n x 1` outputs of any magnitude.
        bounds: `2 x d`.
        train_Yvar: `n x 1` known noise variances. Without them, or where one is NaN, the noise is
            estimated, down to the round-off of an exact simulation.
        kernel: "rbf" or "matern" (5/2), with a length scale for each input. "auto" takes the
            likelier of that Matérn kernel, and the RBF kernel plus an effect of each input alone.
            "oblique" averages over richer kernels, which also bend and shear the inputs. It is
            often more accurate, but slower, and its means over boxes need quadrature.
        groups: `n` whole numbers, equal for rows that share an error, as those of one specimen
            do. That error is estimated, and the posterior is of the function beneath it.
        shared_Yvar: `n x 1` known variances of the error that a row shares with its group.
        trend: A cheap model that maps `m x d` points to `m` values. The GP corrects a fitted
            multiple of it.
        start: The `hyperparameters` of an earlier fit, to polish in place of a new search. If
            the data now vary in other inputs or have other kinds of error, the search is new.
        max_steps: The most Newton steps of that polish. 0 keeps `start` as it is.

    Returns:
        A model in eval mode, with the dtype and device of `train_X`.

    Example:
        >>> import torch
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 3, 12, dtype=torch.float64)[:, None]
        >>> model = fit_gp(X, X.sin(), bounds=X[[0, -1]])
        >>> round(model.posterior(X.new_tensor([[1.0]])).mean.item(), 3)
        0.841
    """
    X, Y = checked_training_data(train_X, train_Y)
    bounds = checked_bounds(bounds, X.shape[1]).to(X)
    refuse_past_limits(*X.shape)
    if start is not None and (d := max(start.terms[0].columns) + 1) > X.shape[1]:
        raise ValueError(f"start is from a fit of {d} inputs, not {X.shape[1]}.")
    if groups is not None and (groups := torch.as_tensor(groups)).shape != (len(X),):
        raise ValueError(f"groups must hold one number for each of the {len(X)} rows.")
    data = _observations(
        X,
        Y,
        bounds,
        groups=groups,
        noise=checked_variances(train_Yvar, "train_Yvar", X),
        shared=checked_variances(shared_Yvar, "shared_Yvar", X),
        trend=trend and checked_outputs(trend(X).reshape(-1, 1), "The trend", X),
    )
    return assembled(estimated([data], kernel, start, max_steps)[1], data, X, bounds, trend)


def assembled(
    estimate: Estimate, data: Observations, X: Tensor, bounds: Tensor, trend: Trend | None = None
) -> FittedGP:
    """The BoTorch model of an estimate and its data, whose inputs in the caller's units are `X`."""
    centre, spread = float(data.y.mean()), estimate.spread
    model = FittedGP(
        X,
        X.new_tensor(rounded((data.y - centre) / spread))[:, None],
        outcome_transform=None,
        input_transform=Normalize(X.shape[1], bounds=bounds),
        **modules_of(estimate, data, bounds, centre, trend),
    )
    model.outcome_transform = standardizer(X.new_tensor(centre), X.new_tensor(spread))
    _describe(model, estimate)
    return model.eval()


def refuse_past_limits(n: int, d: int) -> None:
    """An exact GP takes time as n³ and memory as n²."""
    if n > MAX_POINTS:
        raise ValueError(
            f"{n:,} points are past the limit of {MAX_POINTS:,} for an exact GP. "
            "Fit to a subset, such as one chosen by learn_pool."
        )
    if d > MAX_INPUTS:
        raise ValueError(f"{d:,} inputs are past the limit of {MAX_INPUTS}.")


def _describe(model: FittedGP, estimate: Estimate) -> None:
    model.hyperparameters, model.freedom = estimate.best, estimate.freedom
    model.log_evidence = estimate.log_evidence


def _observations(X: Tensor, Y: Tensor, bounds: Tensor, **columns: Tensor | None) -> Observations:
    def array(values: Tensor) -> np.ndarray:
        return values.detach().cpu().double().numpy()

    given: dict[str, Any] = {name: array(v).ravel() for name, v in columns.items() if v is not None}
    data = Observations.of(array(X), array(Y)[:, 0], array(bounds), **given)
    return data if X.dtype == torch.float64 else replace(data, single=True)
