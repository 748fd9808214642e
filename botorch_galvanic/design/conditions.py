"""The conditions in which an output matters, as weighted points on some or all of the inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from botorch_galvanic.design.region import Region
from botorch_galvanic.space import ChoiceInput, Space

WEIGHT = "weight"


@dataclass(frozen=True)
class Conditions:
    """Where errors count. The inputs that are not given spread over their whole range.

    Attributes:
        columns: The `c` inputs that are given.
        values: `n x c`, in the model's coordinates. They may lie outside the region.
        weights: How much each row counts; by default, all the same.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Conditions, Region
        >>> square = Region(torch.tensor([[0.0, 0.0], [1.0, 1.0]]))
        >>> warm = Conditions([0], torch.tensor([[0.5], [1.0]]), torch.tensor([1.0, 3.0]))
        >>> warm.sample(square, 4)[:, 0].tolist()
        [0.5, 1.0, 1.0, 1.0]
    """

    columns: Sequence[int]
    values: Tensor
    weights: Tensor | None = None

    @classmethod
    def of(cls, space: Space, where: Mapping[Any, Sequence]) -> Self:
        """The conditions of the table `where`, in the user's units, on the inputs of `space`."""
        table = pd.DataFrame(where)
        weighted = WEIGHT in table and WEIGHT not in space.names
        weights = (
            pd.to_numeric(table.pop(WEIGHT), errors="coerce") if weighted else [1] * len(table)
        )
        weights = np.array(weights, dtype=float)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError("The weights in `where` must be numbers: none negative, not all zero.")
        if (unknown := [name for name in table if name not in space.names]) or table.shape[1] == 0:
            raise ValueError(
                f"The columns of `where` must be among the inputs {space.names}, and perhaps "
                f"{WEIGHT!r}, but it has {unknown or 'no input'}."
            )
        for name, cells in table.items():
            entry = space[name]
            for cell in (cell for cell in cells.unique().tolist() if not entry.accepts(cell)):
                kind = f"one of {list(entry.values)}" if isinstance(entry, ChoiceInput) else None
                kind = kind or f"a finite number{' above 0' * entry.log}"
                raise ValueError(f"`where` has {name}={cell!r}, which is not {kind}.")
        values = torch.from_numpy(space.only(list(table)).encode(table))
        return cls(space.positions(list(table)), values, torch.from_numpy(weights))

    def sample(self, region: Region, n: int, seed: int = 0) -> Tensor:
        """`n x d` points that each stand for as much. `seed` fixes the other inputs in `region`."""
        points = region.sample(n, seed)
        points = points[torch.arange(n) % len(points)]
        points[:, list(self.columns)] = self.values[systematic(self._shares, n)].to(points)
        feasible = region.feasible(points, region.others(self.columns))
        return points[feasible] if feasible.any() else points

    def survey(self, region: Region, n: int, seed: int) -> tuple[Tensor, Tensor]:
        """Up to `n` distinct points and their weights; `region` and `seed` as for `sample`."""
        if len(self.columns) == region.d and len(self.values) <= n:
            order = torch.tensor(self.columns).argsort()
            return self.values[:, order].to(region.bounds), self._shares.to(region.bounds.device)
        points, counts = self.sample(region, n, seed).unique(dim=0, return_counts=True)
        return points, counts.double() / counts.sum()

    @property
    def _shares(self) -> Tensor:
        weights = torch.ones_like(self.values[:, 0]) if self.weights is None else self.weights
        return weights.double() / weights.sum()


def systematic(shares: Tensor, n: int) -> Tensor:
    """`n` rows, each as often as its share says."""
    marks = (torch.arange(n).to(shares) + 0.5) / n
    return torch.searchsorted(shares.cumsum(0), marks).clamp_max(len(shares) - 1)
