"""A goal in the user's words and units, as the planner takes it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.checks import by_output, checked_choice, refuse_unknown_outputs
from botorch_galvanic.design import GOALS, Accuracy, Aim, Belief, Limit, Optimum, Region, Threshold
from botorch_galvanic.design.goals import Goal
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.learning.surrogate.scales import log_columns

Levels = float | Sequence[float]
Thresholds = Levels | Mapping[Any, Levels]
Limits = Mapping[Any, tuple[float | None, float | None]]


def check_goal(goal: str, threshold: Thresholds | None = None) -> None:
    """Refuse an unknown `goal`, and a `threshold` that is missing, needless or not finite."""
    checked_choice(goal, "goal", list(GOALS))
    if (goal == "threshold") != (threshold is not None):
        raise ValueError(
            f"`goal='threshold'` and `threshold=` go together, but the goal is {goal!r} "
            f"and the threshold is {threshold!r}."
        )
    if threshold is not None:
        each = threshold.values() if isinstance(threshold, Mapping) else [threshold]
        for levels in each or [[]]:
            _checked_levels(levels)


def aim_of(
    surrogates: Mapping[Any, Surrogate],
    goal: str = "accuracy",
    *,
    threshold: Thresholds | None = None,
    maximize: bool | Mapping[Any, bool] = False,
    limits: Limits | None = None,
    targets: Mapping[Any, float | None] | None = None,
    outputs: Sequence[Hashable] | None = None,
    compared: Sequence[Hashable] = (),
) -> Aim:
    """What to plan for. Its points are those of the first output's `Surrogate.scaled_inputs`.

    An option that is not a mapping is about the first output. Outputs that the goal's option does
    not name are learned for accuracy.

    Args:
        surrogates: The fitted model of each output, by name. All have the same inputs.
        goal: "accuracy", "threshold" or "optimum".
        threshold: For that goal, a level or several, in the output's units.
        maximize: For the optimum goal, whether higher is better.
        limits: Outcome constraints, as `{name: (low, high)}` with None for no limit.
        targets: The error that is good enough for each output.
        outputs: The outputs to learn; by default all. The others serve `limits` alone.
        compared: Choices, such as the metal, each of whose values is learned to the same relative
            accuracy. An output that has a target is learned in its units all the same.

    Example:
        >>> import numpy as np
        >>> from botorch_galvanic.learning import Surrogate
        >>> from botorch_galvanic.learning.aims import aim_of
        >>> X = np.linspace(0, 1, 9)[:, None]
        >>> aim = aim_of({"y": Surrogate().fit(X, X[:, 0] - 0.2)}, "threshold", threshold=0.25)
        >>> aim.goals["y"].error_name
        'misclassified share'
    """
    check_goal(goal, threshold)
    names = list(surrogates if outputs is None else outputs)
    refuse_unknown_outputs(names, "outputs", surrogates)
    limits, targets = (
        by_output(limits, "limits", surrogates),
        by_output(targets, "targets", surrogates),
    )
    levels = by_output(threshold, "threshold", names)
    directions = by_output(maximize, "maximize", names) if goal == "optimum" else {}
    beliefs = {
        name: belief_of(surrogates[name], surrogates[names[0]]) for name in [*names, *limits]
    }

    def goal_of(name: Hashable) -> Goal:
        belief, target = (beliefs[name],), targets.get(name)
        if name in levels:
            latent = _latent(surrogates[name], _checked_levels(levels[name]))
            return Threshold(belief, latent, target=target)
        if name in directions:
            return Optimum(
                belief, bool(directions[name]) == _rises(surrogates[name]), target=target
            )
        columns = () if target else surrogates[names[0]].space_.positions(compared)
        return Accuracy(belief, compared=columns, target=target)

    def limit_of(name: Hashable) -> Limit:
        low, high = limits[name]
        ends = [-math.inf if low is None else low, math.inf if high is None else high]
        if not ends[0] < ends[1]:
            raise ValueError(
                f"The limits of {name!r}, {low} to {high}, leave no room between them."
            )
        return Limit(beliefs[name], *sorted(_latent(surrogates[name], np.array(ends, dtype=float))))

    return Aim({name: goal_of(name) for name in names}, [limit_of(name) for name in limits])


def scale_options(y: np.ndarray, *levels: Any) -> dict[str, bool]:
    """Options for a `Surrogate` of `y`, whose thresholds and limits are `levels` (or None).

    A level at or across zero says that the output may get there, though no result has yet. A log
    scale, or a stop at zero, would rule that out.
    """
    wanted = np.hstack([np.array(level, dtype=float) for level in levels])
    beyond = (y.min() >= 0 and (wanted <= 0).any()) or (y.max() <= 0 and (wanted >= 0).any())
    return {"log_output": False, "nonnegative": False} if beyond else {}


def belief_of(surrogate: Surrogate, like: Surrogate | None = None) -> Belief:
    """What `surrogate` knows, at points in the coordinates of `like`, or in its own."""
    data = surrogate.fit_.data
    own, given = log_columns(data.space), log_columns((like or surrogate).space_)
    # Not cut off at zero, which would hide the doubt about an output that is predicted there.
    scale = replace(data.output, nonnegative=False)

    def output(latent: Tensor) -> Tensor:
        return torch.as_tensor(scale.inverse(latent.numpy()))

    def shown(points: Tensor) -> tuple[Tensor, Tensor]:
        mean, sd = surrogate.fit_.moments(points, noise=False)
        return torch.tensor(mean), torch.tensor(sd)

    runs = _rescaled(torch.tensor(data.points), own, given)
    stated = data.shared_sd is not None and bool(np.any(data.shared_sd > 0))
    inputs = partial(_rescaled, old=given, new=own)
    return Belief(surrogate.fit_.process, runs, inputs, output, shown, stated)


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


def _checked_levels(levels: Levels) -> np.ndarray:
    values = np.atleast_1d(levels)
    if (
        not (values.dtype.kind in "iuf" and values.ndim == 1 and values.size)
        or not np.isfinite(values).all()
    ):
        raise ValueError(f"A threshold must be a finite number, or a list of them, not {levels!r}.")
    return values.astype(float)


def _rises(surrogate: Surrogate) -> bool:
    """Whether the output rises with its latent value, which it does not as log(-y)."""
    return surrogate.output_scale_.sign > 0


def _latent(surrogate: Surrogate, values: np.ndarray) -> list[float]:
    """`values` on the model's scale. One that a log scale cannot reach lies infinitely low."""
    with np.errstate(divide="ignore", invalid="ignore"):
        latent = surrogate.output_scale_.forward(values)
    return np.where(np.isnan(latent), -np.inf, latent).tolist()
