"""The declared list of covariances. Each is a start, from which Newton's method finds its best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.models.covariance.additive import Additive
from botorch_galvanic.models.covariance.errors import Known, Noise
from botorch_galvanic.models.covariance.groups import group_terms
from botorch_galvanic.models.covariance.radial import Detail, Radial
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.covariance.term import Term
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.observations import Inputs, Observations

# Shears are d (d - 1) parameters, and an additive term keeps an n x n matrix for each input.
MOST_SHEARED, MOST_ADDED = 8, 40
# The log odds that groups share no error: if each is a specimen, and if it is a mere setting.
EXACT_SPECIMENS, EXACT_SETTINGS = -2.5, 0.0

Kernel = Callable[[Inputs], list[Term]]
"""Gives the function's terms and then its noise, or nothing if it cannot take these inputs."""


class Rough(Radial):
    """For measured tables, where every input matters somewhat and no effect is vast."""

    PRIORS: ClassVar = Radial.PRIORS | {"log_lengths": (-0.2, 0.9), "log_share": (-1.0, 2.0)}


class Modest(Additive):
    PRIORS: ClassVar = {"log_shares": (-1.8, 1.5), "log_lengths": (-0.4, 0.7)}


class Scatter(Noise):
    PRIORS: ClassVar = {"log_share": (-2.0, 2.0)}


def _radial(kind: type[Radial], inputs: Inputs, length: float, nu: float, **more: Any) -> Radial:
    lengths = np.full(len(inputs), math.log(length * len(inputs) ** 0.5))
    return replace(kind.at(inputs, log_lengths=lengths, **more), nu=nu)


def _effects(kind: type[Additive], inputs: Inputs, length: float, log_share: float) -> list[Term]:
    each = np.ones(len(inputs))
    effects = kind.at(inputs, log_shares=log_share * each, log_lengths=math.log(length) * each)
    return [effects] * (1 < len(inputs) <= MOST_ADDED)


def plain(nu: float, length: float, inputs: Inputs) -> list[Term]:
    """A length scale for each input."""
    return [_radial(Radial, inputs, length, nu), Noise.at(log_share=-5.0)]


def additive(inputs: Inputs, *, bent: bool = True) -> list[Term]:
    """An effect of each input alone, and a smooth joint term for the rest."""
    joint = _radial(Radial, inputs, 0.5, RBF)
    joint = joint.bent() if bent else joint
    return [joint, *_effects(Additive, inputs, 0.5, 0.0), Noise.at(log_share=-5.0)]


def measured(inputs: Inputs) -> list[Term]:
    """The same, but rough and noisy, with priors that few rows cannot pull far."""
    joint = _radial(Rough, inputs, 0.7, 1.5, log_share=-1.0).bent()
    return [joint, *_effects(Modest, inputs, 0.7, -1.5), Scatter.at(log_share=-2.0)]


def layered(inputs: Inputs) -> list[Term]:
    """A smooth shape and finer detail upon it, both bent."""
    detail = _radial(Detail, inputs, 0.3, 2.5, log_share=-5.0).bent()
    return [_radial(Radial, inputs, 0.5, RBF).bent(), detail, Noise.at(log_share=-6.0)]


def oblique(inputs: Inputs) -> list[Term]:
    """The same, where the shape follows combinations of the inputs."""
    shape = _radial(Radial, inputs, 0.7, 2.5).bent().sheared()
    return [shape, *layered(inputs)[1:]] if 1 < shape.numbers <= MOST_SHEARED else []


_MATERN, _RBF = partial(plain, 2.5, 0.5), partial(plain, RBF, 0.3)
KERNELS: dict[str, Sequence[Kernel]] = {
    "auto": (_MATERN, partial(additive, bent=False)),
    "matern": (_MATERN,),
    "rbf": (_RBF,),
    "oblique": (additive, layered, measured, oblique),
}
"""By the `kernel` of `fit_gp`. The first ones have most say in the choice of scales."""


def candidates(data: Observations, kernel: str) -> list[Hyperparameters]:
    """Each kernel. With groups, each with all that they may share, and then with nothing."""
    makers = KERNELS[checked_choice(kernel, "kernel", list(KERNELS))]
    kernels = [terms for make in makers if (terms := make(data.inputs))]
    if not data.grouped:
        return [Hyperparameters(_completed(terms, [], data)) for terms in kernels]
    shared, odds = group_terms(data), EXACT_SETTINGS if data.repeatable else EXACT_SPECIMENS
    return [
        *(Hyperparameters(_completed(_held_back(terms, data), shared, data)) for terms in kernels),
        *(Hyperparameters(_completed(terms, [], data), odds) for terms in kernels),
    ]


def continued(start: Hyperparameters, data: Observations) -> Hyperparameters | None:
    """The candidate that `start` was, at its values; or None if `data` have no such candidate."""

    def shape(at: Hyperparameters) -> list:
        return [(type(t), t.inputs, getattr(t, "nu", 0), list(t.parameters)) for t in at.terms]

    every = (at for kernel in KERNELS for at in candidates(data, kernel))
    return next((at.moved(start.vector) for at in every if shape(at) == shape(start)), None)


def _held_back(kernel: list[Term], data: Observations) -> list[Term]:
    """`kernel`, with priors that keep it from explaining the groups' own errors away."""
    if len(data.environment) == data.X.shape[1]:
        return kernel
    costly, scope = tuple(data.environment), math.log(data.unexplained)
    return [replace(t, costly=costly, scope=scope) if t.PART == "function" else t for t in kernel]


def _completed(kernel: list[Term], shared: Sequence[Term], data: Observations) -> tuple[Term, ...]:
    """`kernel` and `shared`, with the errors of single rows that `data` call for."""
    *function, noise = kernel
    unknown = np.isnan(data.noise)
    further = [*shared, Known({})] if data.offsets.any() or not unknown.all() else shared
    if further:
        # Those terms have sizes, or priors, in the output's own units.
        function[0] = function[0].scaled(1.0)
    return (*function, *further, noise) if unknown.any() else (*function, *further)
