"""What every term of a covariance has: parameters, priors, a NumPy form and a torch form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from torch import Tensor

from botorch_galvanic.models.covariance.stationary import Stationary
from botorch_galvanic.models.observations import Inputs, Observations

Derivatives = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""Takes the lower triangle of a symmetric W, and a vector α. For each of a parameter's k entries
it gives a column that holds ∂R α, and below that ½ Σ W ∘ ∂R: `n + 1 x k`."""

Form = Callable[[Tensor, Tensor], Tensor]
"""`... x p x d` and `... x q x d` points of the unit cube -> `... x p x q`."""

Features = Callable[[Tensor], Tensor]
"""`... x d` points of the unit cube -> `... x k` values whose products estimate the term."""

Part = Literal["function", "specimen", "row"]

KINDS: dict[str, type["Term"]] = {}


@dataclass(frozen=True)
class Term:
    """A part of the covariance R. Parameters whose names start with `log_share` are its variances.

    Attributes:
        inputs: The columns of each input that it takes. A choice has one for each label.
        scope: The log of the share of the output's variance that a trend leaves to it.
        costly: The columns that are constant within groups. Few groups cannot show a function
            that varies quickly between them: that would explain their own errors away.
        COSTLY: The mean and SD for their `log_lengths`, and how these grow as `scope` falls.
        PRIORS: The mean and SD of each parameter's normal prior. A variance's is on its log, so
            it never vanishes for want of evidence.
        PART: Whether it belongs to the function, to the error that a specimen's runs share, or to
            the error of one row.
        FLOOR: How much of the least noise its round-off calls for. On exact data, a full share
            for the lesser terms would press their variances down.
        EVEN: Whether its variance is `share` at every point, and so needs no call of its form.
    """

    parameters: dict[str, np.ndarray]
    inputs: Inputs = ()
    scope: float = field(default=0.0, kw_only=True)
    costly: tuple[int, ...] = field(default=(), kw_only=True)
    COSTLY: ClassVar[tuple[float, float, float]] = (0.4, 0.9, 0.4)
    PRIORS: ClassVar[dict[str, tuple[float, float]]] = {}
    PART: ClassVar[Part] = "function"
    FLOOR: ClassVar[float] = 1e-3
    EVEN: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        KINDS[cls.__name__] = cls

    @classmethod
    def at(cls, inputs: Inputs = (), **parameters: np.ndarray | float) -> Self:
        return cls({}, inputs).having(**parameters)

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        """Add this term to the `n x n` matrix `R`."""
        raise NotImplementedError

    def form(self, like: Tensor) -> Form:
        """The same term between any points, with the dtype and device of `like`."""
        raise NotImplementedError

    def features(self, like: Tensor, count: int) -> Features:
        """About `count` random features, for sample paths."""
        raise NotImplementedError

    def stationary(self, like: Tensor) -> list[Stationary]:
        """The same term as kernels whose means over boxes have a closed form, if it has such."""
        return []

    def prior(self, name: str) -> np.ndarray:
        """`k x 2`: the mean and SD of the prior on each entry of a parameter."""
        mean, sd = self.PRIORS[name]
        mean += self.scope * name.startswith("log_share")
        prior = np.full((len(self.parameters[name]), 2), (mean, sd))
        if name == "log_lengths" and self.costly:
            mean, sd, slowing = self.COSTLY
            prior[np.isin(self.input_of(name), self.costly)] = mean - slowing * self.scope, sd
        return prior

    def input_of(self, name: str) -> np.ndarray:
        """The first column of the input whose effect each entry of a parameter sets, or -1."""
        if name == "log_share":
            return np.array([-1])
        return np.array([columns[0] for columns in self.inputs], int)[: len(self.parameters[name])]

    @cached_property
    def share(self) -> float:
        """Its variance, which is 1 if no parameter says otherwise."""
        if "log_shares" in self.parameters:
            return float(np.exp(self.parameters["log_shares"]).sum())
        return math.exp(self.parameters.get("log_share", [0])[0])

    @cached_property
    def columns(self) -> list[int]:
        return [column for columns in self.inputs for column in columns]

    @property
    def owners(self) -> np.ndarray:
        """For each of `columns`, the position of its input."""
        return np.arange(len(self.inputs)).repeat([len(columns) for columns in self.inputs])

    def having(self, **parameters: np.ndarray | float) -> Self:
        arrays = {name: np.atleast_1d(value) for name, value in parameters.items()}
        return replace(self, parameters=self.parameters | arrays)

    def scaled(self, factor: float) -> Self:
        """With `factor` times the variance."""
        name = "log_shares" if "log_shares" in self.parameters else "log_share"
        return self.having(**{name: self.parameters.get(name, 0.0) + math.log(factor)})

    def by_input(self, columns: np.ndarray) -> np.ndarray:
        """`... x columns` -> `... x inputs`, with the columns of a choice summed."""
        if columns.shape[-1] == len(self.inputs):
            return columns
        return columns @ np.eye(len(self.inputs))[self.owners]


def beside(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """`np.hstack` without its checks, which would take a tenth of a small fit's time."""
    return np.concatenate(blocks, axis=1)


def derivative_columns(parts: np.ndarray, W: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The columns of `Derivatives`, for `k x n x n` symmetric matrices ∂R."""
    k, n = len(parts), len(alpha)
    columns = np.empty((k, n + 1))
    columns[:, :n] = (parts.reshape(k * n, n) @ alpha).reshape(k, n)
    columns[:, n] = parts.reshape(k, -1) @ W.T.ravel() - parts.diagonal(0, 1, 2) @ W.diagonal() / 2
    return columns.T
