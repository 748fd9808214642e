"""A surrogate's training rows, and the scales on which its model sees them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from botorch_galvanic.learning.surrogate.scales import OutputScale, log_columns
from botorch_galvanic.models.observations import Inputs, Observations
from botorch_galvanic.space import Space


@dataclass(frozen=True)
class ScaledData:
    """`n` rows in the user's units. Whatever was not given is None.

    Attributes:
        X: `n x d` columns of `space`: numbers as they are, and choices encoded.
        y_sd: The known SD of each row's own error, or NaN.
        shared_sd: The same for the error that it shares with its group.
        groups: Numbers, equal for rows that share an error.
        trend: The trend's value at each row.
        confirmed: Whether each row is known to be no slip.
        fidelity: Whether each row is a measurement of the real thing, among simulations of it.
        repeatable: Whether the groups are settings, and not specimens.
    """

    space: Space
    output: OutputScale
    X: np.ndarray
    y: np.ndarray
    y_sd: np.ndarray | None = None
    shared_sd: np.ndarray | None = None
    groups: np.ndarray | None = None
    trend: np.ndarray | None = None
    confirmed: np.ndarray | None = None
    fidelity: np.ndarray | None = None
    repeatable: bool = False

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The arrays that were given, by name."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in values.items() if isinstance(column, np.ndarray)}

    def rows(self, index: np.ndarray) -> "ScaledData":
        return replace(self, **{name: column[index] for name, column in self.columns.items()})

    def on_scales_of(self, other: "ScaledData") -> "ScaledData | None":
        """These rows on the scales of `other`, or None if they have no place there."""
        if self.space.columns != other.space.columns:
            return None
        lows = np.minimum(self.X.min(0), self.space.with_logs([]).bounds[0])
        output = replace(other.output, low=self.output.low, high=self.output.high)
        if not output.holds(self.y).all() or (lows[log_columns(other.space)] <= 0).any():
            return None
        space = self.space.with_logs([entry.name for entry in other.space.inputs if entry.log])
        return replace(self, space=space, output=output)

    @property
    def measured(self) -> np.ndarray:
        return np.zeros(len(self.y), dtype=bool) if self.fidelity is None else self.fidelity

    @property
    def is_confirmed(self) -> np.ndarray:
        return np.zeros(len(self.y), dtype=bool) if self.confirmed is None else self.confirmed

    @property
    def inputs(self) -> Inputs:
        """The columns of each input."""
        every = (tuple(self.space.positions([name])) for name in self.space.names)
        return tuple(sorted(every, key=lambda columns: len(columns) > 1))

    @property
    def table(self) -> pd.DataFrame:
        """The inputs, as the user gave them."""
        return self.space.with_logs([]).decode(self.X)

    @cached_property
    def points(self) -> np.ndarray:
        """`n x d`, as the model sees them."""
        logs, points = log_columns(self.space), self.X.copy()
        points[:, logs] = np.log10(points[:, logs])
        return points

    @cached_property
    def latent(self) -> np.ndarray:
        """The outputs as the model sees them. A slip that has no log stands at the least other."""
        held = self.output.holds(self.y)
        return self.output.forward(np.where(held, self.y, self._least))

    def latent_trend(self, values: np.ndarray) -> np.ndarray:
        """Values of the trend as the model sees them: in logs if it can be, as the output is."""
        assert self.trend is not None
        if not self.output.log:
            return self.output.forward(values)
        signed = self.trend * np.sign(self.trend[0])
        if signed.min() <= 0:
            return values
        return np.log(np.maximum(values * np.sign(self.trend[0]), 1e-3 * signed.min()))

    def observations(self) -> Observations:
        """All the rows, for a fit."""
        slope = self.output.slope(np.where(self.output.holds(self.y), self.y, self._least))
        noise, shared = (
            None if sd is None else (sd / slope) ** 2 for sd in (self.y_sd, self.shared_sd)
        )
        seen = Observations.of(
            self.points,
            self.latent,
            self.space.bounds,
            trend=None if self.trend is None else self.latent_trend(self.trend),
            groups=self.groups,
            noise=noise,
            shared=shared,
            slope=slope,
            inputs=self.inputs,
        )
        return replace(seen, repeatable=self.repeatable)

    def tensors(self) -> tuple[Tensor, Tensor, Tensor]:
        """`train_X`, `train_Y` and `bounds`."""
        X, Y, bounds = map(torch.tensor, (self.points, self.latent[:, None], self.space.bounds))
        return X, Y, bounds

    @property
    def _least(self) -> float:
        held = self.y[self.output.holds(self.y)]
        return held[np.abs(held).argmin()] if len(held) else self.output.sign
