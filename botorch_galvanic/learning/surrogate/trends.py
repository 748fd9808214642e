"""A user's trend: called on tables, followed at a model's points, and named in saved files."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from botorch_galvanic.learning.surrogate.data import ScaledData

Trend = Callable[[Any], Any]
"""A cheap model: a table of inputs -> one value for each row, in the output's units."""

BUILT_IN = {"couple solver": "botorch_galvanic.study.plan.trend:SolverTrend"}
"""The only classes that a saved file can name. Each has `name`, `to_data` and `from_data`."""

# For the trend's slopes, as a share of the domain: long enough to step over a solver's tolerance.
STEP = 1e-3


@dataclass(frozen=True)
class TableTrend:
    """`function`, called with a frame if the surrogate was given one, and else with an array."""

    function: Trend
    takes_frames: bool

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        return self.values(table)

    def values(self, table: pd.DataFrame) -> np.ndarray:
        return self._asked(self.function, table, in_columns=False)[:, 0]

    def _asked(self, function: Trend, table: pd.DataFrame, *, in_columns: bool) -> np.ndarray:
        answer = function(table.copy() if self.takes_frames else table.to_numpy(copy=True))
        values = np.asarray(answer, dtype=float)
        values = values if in_columns and values.ndim == 2 else values.reshape(-1, 1)
        if len(values) != len(table):
            raise ValueError(f"The trend gave {len(values)} values for {len(table)} rows.")
        for row, column in np.argwhere(~np.isfinite(values)):
            raise ValueError(
                f"The trend gave {values[row, column]} at {table.iloc[row].to_dict()}; "
                "every value must be a finite number."
            )
        return values

    @property
    def has_doubt(self) -> bool:
        return getattr(self.function, "doubt", None) is not None

    def doubt(self, data: ScaledData, points: Tensor) -> np.ndarray:
        """The `m x k` SDs, on the scales of `data`, of errors that all results share with it.

        No residual can show them, so a trend declares them, with a method `doubt(table)`.
        """
        table = data.space.decode(points.detach().numpy())
        sd = self._asked(self.function.doubt, table, in_columns=True)  # type: ignore[attr-defined]
        return sd / data.output.slope(self.values(table)).clip(1e-300)[:, None]

    def at_points(self, data: ScaledData, points: Tensor) -> Tensor:
        """`m x d` -> `m`, on the scales of `data`, with a gradient by finite differences."""

        def latent(at: Tensor) -> Tensor:
            values = self(data.space.decode(at.flatten(0, -2).numpy()))
            return torch.tensor(data.latent_trend(values)).view(at.shape[:-1])

        fixed = points.detach()
        values = latent(fixed)
        if not (points.requires_grad and torch.is_grad_enabled()):
            return values
        low, high = torch.tensor(data.space.bounds)
        inward = STEP * torch.where(2 * fixed < low + high, high - low, low - high)
        slopes = (latent(fixed[:, None] + inward.diag_embed()) - values[:, None]) / inward
        return values + (slopes * (points - fixed)).sum(1)


def trend_to_data(trend: Any) -> dict[str, Any]:
    """A trend's name, and the data of a built-in one: plain values, for JSON."""
    if (name := getattr(trend, "name", None)) in BUILT_IN:
        return {"name": name, "data": trend.to_data()}
    return {"name": getattr(trend, "__qualname__", type(trend).__qualname__)}


def trend_from_data(saved: Mapping[str, Any]) -> Trend | None:
    """The built-in trend that was saved, or None for a user's own, which only they can supply."""
    if saved["name"] not in BUILT_IN or "data" not in saved:
        return None
    return pkgutil.resolve_name(BUILT_IN[saved["name"]]).from_data(saved["data"])
