"""Reads a BoTorch model as Gaussian processes, without changing it."""

import warnings
from copy import deepcopy
from dataclasses import replace
from typing import Any

from botorch.acquisition.objective import PosteriorTransform, ScalarizedPosteriorTransform
from botorch.exceptions import BotorchWarning
from botorch.models import ModelList, SingleTaskGP
from botorch.models.model import Model
from botorch.models.transforms import ChainedOutcomeTransform
from botorch.utils.transforms import is_ensemble
from torch import Tensor
from torch.overrides import TorchFunctionMode

from botorch_galvanic.models.compat import is_linear
from botorch_galvanic.models.interop.black_box import Opaque
from botorch_galvanic.models.interop.exact import Member, fully_bayesian_gps, is_plain_gp
from botorch_galvanic.models.posterior.model import ProcessModel
from botorch_galvanic.models.posterior.process import Process


def read_processes(
    model: Model,
    output_index: int | None = None,
    posterior_transform: PosteriorTransform | None = None,
) -> list[Process]:
    """One output of `model`: one process, or one for each sample of a fully Bayesian model."""
    if not isinstance(model, Model):
        raise ValueError(f"model must be a BoTorch model, not a {type(model).__name__}.")
    if posterior_transform is not None:
        if output_index is not None:
            raise ValueError("Pass output_index or posterior_transform, not both.")
        return _transformed(model, posterior_transform)
    m = model.num_outputs
    if output_index is None and m > 1:
        raise ValueError(f"The model has {m} outputs; choose one with output_index.")
    if not -m <= (output_index or 0) < m:
        raise ValueError(f"output_index={output_index} is outside the model's {m} output(s).")
    output = (output_index or 0) % m

    if isinstance(model, ProcessModel):
        return model.processes
    if isinstance(model, ModelList):
        members: Any = model.models
        outputs = [(member, i) for member in members for i in range(member.num_outputs)]
        return read_processes(*outputs[output])
    snapshot = _snapshot(model)
    if not is_plain_gp(snapshot):
        return [Opaque(snapshot, output).process()]
    if is_ensemble(snapshot):
        return [
            Member(snapshot, sample).process(output) for sample in range(snapshot.batch_shape[0])
        ]
    return [Member(snapshot, output).process(output)]


def _transformed(model: Model, transform: PosteriorTransform) -> list[Process]:
    if isinstance(transform, ScalarizedPosteriorTransform):
        weights = transform.get_buffer("weights")
        if len(weights) == model.num_outputs and weights.count_nonzero() == 1:
            output = int(weights.nonzero())
            weight, shift = float(weights[output]), float(transform.offset)
            return [
                replace(
                    process, scale=process.scale * weight, offset=process.offset * weight + shift
                )
                for process in read_processes(model, output)
            ]
    return [Opaque(_snapshot(model), 0, transform).process()]


class _DetachedCopies(TorchFunctionMode):
    """Lets `deepcopy` pass a model's cached tensors, which it refuses while they carry a graph."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def _snapshot(model: Model) -> Any:
    """A frozen double-precision copy, with any nonlinear outcome transform taken off."""
    if isinstance(model, fully_bayesian_gps()) and model.covar_module is None:
        raise ValueError("The fully Bayesian model has no samples yet; fit it first.")
    with _DetachedCopies():
        snapshot: Any = deepcopy(model)
    snapshot.eval().double().requires_grad_(False)
    if isinstance(snapshot, SingleTaskGP) and snapshot.batch_shape and not is_ensemble(snapshot):
        raise ValueError(
            f"The model is a batch of {tuple(snapshot.batch_shape)} GPs, such as a fantasy model. "
            "Pass one GP, and give runs without results as X_pending."
        )
    if any(getattr(module, "is_one_to_many", False) for module in snapshot.modules()):
        raise ValueError(
            "The model's input transform turns one point into many, so a point has no single "
            "value. Remove the transform; StaggeredModel averages over inputs."
        )
    transform = getattr(snapshot, "outcome_transform", None)
    if transform is None:
        return snapshot
    steps = (
        list(transform.values()) if isinstance(transform, ChainedOutcomeTransform) else [transform]
    )
    if nonlinear := [type(step).__name__ for step in steps if not is_linear(step)]:
        warnings.warn(
            f"The model's {nonlinear[0]} outcome transform is not linear, so values refer to the "
            "Gaussian latent: the output on the transformed scale.",
            BotorchWarning,
            stacklevel=4,
        )
    if nonlinear or len(steps) == 1:
        del snapshot.outcome_transform
        if is_linear(steps[-1]):
            snapshot.outcome_transform = steps[-1]
    return snapshot
