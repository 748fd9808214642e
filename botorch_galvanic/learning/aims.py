"""A goal in the user's words and units, as the planner takes it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.checks import by_output, refuse_unknown_outputs
from botorch_galvanic.design import GOALS, Accuracy, Aim, Belief, Conditions, Limit, Region
from botorch_galvanic.design.goals import Goal, checked_options
from botorch_galvanic.design.goals.base import Request
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.learning.surrogate.scales import log_columns
from botorch_galvanic.space import Space
from botorch_galvanic.space.outputs import checked_ends

Levels = float | Sequence[float]
Thresholds = Levels | Mapping[Any, Levels]
Limits = Mapping[Any, tuple[float | None, float | None]]


def aim_of(
    surrogates: Mapping[Any, Surrogate],
    goal: str = "accuracy",
    *,
    maximize: bool | Mapping[Any, bool] = False,
    limits: Limits | None = None,
    targets: Mapping[Any, float | None] | None = None,
    outputs: Sequence[Hashable] | None = None,
    compared: Sequence[Hashable] = (),
    space: Space | None = None,
    measuring: bool = False,
    **options: Any,
) -> Aim:
    """What to plan for. Its points are those of the first output's `Surrogate.scaled_inputs`.

    An option that is not a mapping is about the first output. Outputs that the goal's option does
    not name are learned for accuracy.

    Args:
        surrogates: The fitted model of each output, by name. All have the same inputs.
        goal: "accuracy", "threshold" or "optimum".
        maximize: For the optimum goal, whether higher is better. Several give the Pareto front.
        limits: Outcome constraints, as `{name: (low, high)}` with None for no limit.
        targets: The error that is good enough for each output.
        outputs: The outputs to learn; by default all. The others serve `limits` alone.
        compared: Choices, such as the metal, each of whose values is learned to the same relative
            accuracy. An output that has a target is learned in its units all the same.
        space: One whose coordinates the points have, in place of the first output's.
        measuring: Whether to count the doubt about the real thing before it is first measured.
        options: The goal's own `threshold`, `target` or `where`, in the user's units.

    Example:
        >>> import numpy as np
        >>> from botorch_galvanic.learning import Surrogate
        >>> from botorch_galvanic.learning.aims import aim_of
        >>> X = np.linspace(0, 1, 9)[:, None]
        >>> aim = aim_of({"y": Surrogate().fit(X, X[:, 0] - 0.2)}, "threshold", threshold=0.25)
        >>> aim.goals["y"].error_name
        'misclassified share'
    """
    options, names = (
        checked_options(goal, options),
        list(surrogates if outputs is None else outputs),
    )
    refuse_unknown_outputs(names, "outputs", surrogates)
    space, targets = space or surrogates[names[0]].space_, by_output(targets, "targets", surrogates)
    limits = checked_limits(by_output(limits, "limits", surrogates))
    beliefs = {name: belief_of(surrogates[name], space, measuring) for name in [*names, *limits]}
    kind, wishes = GOALS[goal].about(request := Request(names, options, maximize, limits))
    asked = kind.asked(wishes, beliefs, request)
    where = Conditions.of(space, options["where"]) if options.get("where") else None
    goals: dict[Hashable, Goal] = {}
    for name in names:
        target = targets.get(name)
        columns = () if target else space.positions(compared)
        own = asked.get(name) or Accuracy((beliefs[name],), compared=columns)
        together = (goals[other] for other in goals if asked.get(other) is own)
        goals[name] = next(together, None) or replace(own, target=target, where=where)

    def limit_of(name: Hashable, low: float | None, high: float | None) -> Limit:
        ends = [-math.inf if low is None else low, math.inf if high is None else high]
        latent = beliefs[name].latent(torch.tensor(ends, dtype=torch.float64))
        return Limit(beliefs[name], *sorted(latent.tolist()))

    left = kind.other_limits(wishes, request).items()
    return Aim(goals, [limit_of(name, *ends) for name, ends in left if ends != (None, None)])


def checked_limits(limits: Limits) -> Limits:
    """The `limits`, if each leaves room."""
    return {name: checked_ends(ends, f"The limits of {name!r}") for name, ends in limits.items()}


def belief_of(surrogate: Surrogate, space: Space | None = None, measuring: bool = False) -> Belief:
    """What `surrogate` knows, at points in the coordinates of `space`, or in its own."""
    fit = surrogate.fit_
    own, given = log_columns(fit.data.space), log_columns(space or fit.data.space)
    # Without its stops, which would hide the doubt about an output that is predicted at one.
    scale = fit.data.output.unbounded

    def output(latent: Tensor) -> Tensor:
        return torch.as_tensor(scale.inverse(latent.numpy()))

    def latent(values: Tensor) -> Tensor:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = scale.forward(values.numpy())
        return torch.as_tensor(np.where(np.isnan(found), -np.inf, found))

    runs = _rescaled(torch.tensor(fit.data.points), own, given)
    inputs = partial(_rescaled, old=given, new=own)
    process, bounds = (
        fit.measuring if measuring else fit.process,
        (fit.data.output.low, fit.data.output.high),
    )
    return Belief(process, runs, inputs, output, latent, bounds)


def error_columns(aim: Aim, region: Region) -> dict[str, float]:
    """A history's columns: each output's error under its goal over `region`, beneath the noise.

    `error` and `relative_error` are the first output's. With several outputs, each also has
    `error_<name>` and `relative_error_<name>`.
    """
    shortfalls = aim.shortfalls(region)
    named = {f"_{name}": one for name, one in shortfalls.items()} if len(shortfalls) > 1 else {}
    return {
        f"{kind}{suffix}": value
        for suffix, one in ({"": next(iter(shortfalls.values()))} | named).items()
        for kind, value in (("error", one.error), ("relative_error", one.relative))
    }


def _rescaled(X: Tensor, old: np.ndarray, new: np.ndarray) -> Tensor:
    """Points whose columns `old` are logs, as points whose columns `new` are."""
    if (old != new).any():
        X = X.clone()
        X[..., new & ~old] = X[..., new & ~old].clamp_min(1e-300).log10()
        X[..., old & ~new] = 10 ** X[..., old & ~new]
    return X
