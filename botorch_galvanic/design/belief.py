"""What is known of one output, in the planner's coordinates."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import torch
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.models.interop.reading import read_processes
from botorch_galvanic.models.posterior.process import Process, View


def _unchanged(values: Tensor) -> Tensor:
    """The `values` as they are."""
    return values


@dataclass(frozen=True)
class Belief:
    """One output's GP. Its values are *latent*: on the model's scale, such as log y.

    Attributes:
        process: The calibrated posterior.
        runs: The `n x d` points that it was fitted to. The optimum goal needs them.
        inputs: Maps the planner's points to the process's, column by column.
        output: Maps latent values to the user's units. It must rise or fall throughout.
        latent: Its inverse, which takes a value that the scale cannot reach to -inf.
        bounds: The least and the most that the output can be, in the user's units.
        measured: Whether planned runs are measurements of the real thing, and not simulations.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> belief = Belief.of(fit_gp(X, 2 * X, X[[0, -1]]), X)
        >>> round(float(belief.moments(X[4:5])[0]), 2)
        1.0
    """

    process: Process
    runs: Tensor | None = None
    inputs: Callable[[Tensor], Tensor] = _unchanged
    output: Callable[[Tensor], Tensor] = _unchanged
    latent: Callable[[Tensor], Tensor] = _unchanged
    bounds: tuple[float | None, float | None] = (None, None)
    measured: bool = False

    @classmethod
    def of(cls, model: Model, runs: Tensor | None = None, output_index: int | None = None) -> Self:
        """The belief of a BoTorch GP.

        Args:
            model: One GP, not the samples of a fully Bayesian one.
            runs: The `n x d` points that it was fitted to.
            output_index: The output to take from a model that has several.
        """
        first, *others = read_processes(model, output_index)
        if others:
            raise ValueError("A belief is one GP, but the model is fully Bayesian.")
        return cls(first, runs)

    def at(self, X: Tensor) -> View:
        """The function beneath all errors, at the `q x d` points `X`."""
        return self.process.at(self.inputs(X))

    def planned(self, X: Tensor, again: bool) -> View:
        """Runs at the `q x d` points `X`. With `again`, their environments are measured anew."""
        X = self.inputs(X)
        return self.process.measurements(X) if self.measured else self.process.runs(X, again)

    def after(self, X: Tensor, again: bool = False) -> Self:
        """This belief once the `q x d` points `X` are run; `again` is as for `planned`."""
        if len(X) == 0:
            return self
        runs = X if self.runs is None else torch.cat([self.runs, X.to(self.runs)])
        process = self.process.after(self.inputs(X), again, measured=self.measured)
        return replace(self, process=process, runs=runs)

    def means(self, X: Tensor) -> Tensor:
        """The latent mean at the `m x d` points `X`."""
        return self.process.means(self.inputs(X))

    def moments(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """The latent mean and SD at the `m x d` points `X`."""
        return self.process.marginals(self.inputs(X))

    def values(self, latent: Tensor) -> Tensor:
        """`latent` values in the user's units and within the bounds. It is differentiable."""
        values = self.output(point := latent.detach())
        if latent.requires_grad:
            step = 1e-6 * abs(self.process.scale)
            values = values + (self.output(point + step) - values) / step * (latent - point)
        return values if self.bounds == (None, None) else values.clamp(*self.bounds)

    def spread(self, mean: Tensor, sd: Tensor) -> Tensor:
        """Half the width of the latent interval `mean` ± `sd`, in the user's units."""
        return (self.output(mean + sd) - self.output(mean - sd)).abs() / 2


@dataclass(frozen=True)
class Limit:
    """An outcome constraint: a point counts only where an output lies between two values.

    Attributes:
        belief: The output.
        low: The least latent value allowed.
        high: The greatest.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief, Limit
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> limit = Limit(Belief.of(fit_gp(X, 2 * X, X[[0, -1]])), high=1.1)
        >>> limit.log_chance(*limit.belief.moments(X[::4])).exp().round().tolist()
        [1.0, 1.0, 0.0]
    """

    belief: Belief
    low: float = -math.inf
    high: float = math.inf

    @property
    def ends(self) -> list[float]:
        """The finite ones of `low` and `high`."""
        return [end for end in (self.low, self.high) if math.isfinite(end)]

    def holds(self, latent: Tensor) -> Tensor:
        """Whether each of the `latent` values is allowed."""
        return (self.low <= latent) & (latent <= self.high)

    def log_chance(self, mean: Tensor, sd: Tensor) -> Tensor:
        """The log probability that a normal value of this `mean` and `sd` is allowed."""
        total = torch.zeros_like(mean)
        for end, side in ((self.low, 1), (self.high, -1)):
            if math.isfinite(end):
                total = total + torch.special.log_ndtr(side * (mean - end) / sd)
            elif side * end > 0:
                total = total - 1e3  # No value of this output's scale can meet the limit.
        return total


def log_feasible(limits: tuple[Limit, ...], X: Tensor) -> Tensor:
    """The log probability that each of the `m x d` points meets all the limits."""
    chances = (limit.log_chance(*limit.belief.moments(X)) for limit in limits)
    return sum(chances, X.new_zeros(len(X), dtype=torch.float64))
