"""Where runs may go: a box, with discrete inputs and linear constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch
from botorch.exceptions.errors import InfeasibilityError
from botorch.utils.sampling import HitAndRunPolytopeSampler
from torch import Tensor

from botorch_galvanic.models.checks import checked_bounds
from botorch_galvanic.models.priors import sobol_points


@dataclass(frozen=True)
class Region:
    """A domain in the model's coordinates, so in log10 for an input on a log scale.

    Attributes:
        bounds: `2 x d`.
        levels: The allowed values of each discrete input, by column.
        one_hot: The columns of each unordered choice. Exactly one of them is 1.
        constraints: `(A, b)` with `A` of shape `k x d`, for A x <= b.
    """

    bounds: Tensor
    levels: Mapping[int, Tensor] = field(default_factory=dict)
    one_hot: Sequence[Sequence[int]] = ()
    constraints: tuple[Tensor, Tensor] | None = None

    def __post_init__(self) -> None:
        bounds = checked_bounds(self.bounds)
        levels = {c: torch.as_tensor(v).to(bounds).unique() for c, v in self.levels.items()}
        object.__setattr__(self, "bounds", bounds)
        object.__setattr__(self, "levels", levels)

    @property
    def d(self) -> int:
        return self.bounds.shape[1]

    def sample(self, n: int, seed: int = 0) -> Tensor:
        """Up to `n` distinct feasible points that fill the region."""
        points, _ = self.complete(self.bounds.new_zeros(1, 0), [], n, seed)
        if len(points) == 0:
            raise ValueError("No point in the bounds meets the constraints.")
        return points

    def complete(
        self, values: Tensor, columns: Sequence[int], n: int, seed: int = 0
    ) -> tuple[Tensor, Tensor]:
        """Up to `n` distinct feasible points for each row of `values`, which fills `columns`.

        The given values are kept exactly, even outside the bounds or off the levels.

        Returns:
            The points, and the row of `values` that each one has.
        """
        for draws in (n, 4 * n, 32 * n):
            drawn = sobol_points(self._sampling_bounds(), len(values) * draws, seed).split(draws)
            if self.constraints is None or all(
                len(self._allowed(X, row, columns)) >= min(n, draws // 64 + 32)
                for X, row in zip(drawn, values, strict=True)
            ):
                break
        groups = []
        for X, row in zip(drawn, values, strict=True):
            points = self._allowed(X, row, columns)
            if self.constraints is not None and len(points) < n // 2:
                points = self._allowed(
                    torch.cat([points, self._walk(row, columns, n, seed)]), row, columns
                )
            groups.append(points[:n])
        sizes = torch.tensor([len(group) for group in groups], device=self.bounds.device)
        return torch.cat(groups), torch.repeat_interleave(sizes)

    def _allowed(self, X: Tensor, values: Tensor, columns: Sequence[int]) -> Tensor:
        X = self.snapped(X)
        X[:, list(columns)] = values.to(X)
        return distinct(X[self.feasible(X, self.others(columns))])

    def _walk(self, values: Tensor, columns: Sequence[int], n: int, seed: int) -> Tensor:
        """Hit-and-run points, for constraints that leave too little of the box for rejection."""
        free = self.others(columns)
        A, b = self.binding(free)
        room = (b - A[:, list(columns)] @ values.to(A))[:, None]
        try:
            sampler = HitAndRunPolytopeSampler(
                (A[:, free], room), bounds=self.bounds[:, free], n_thinning=len(free), seed=seed
            )
        except InfeasibilityError:
            return self.bounds[:0]
        points = self.bounds[0].repeat(n, 1)
        points[:, free] = sampler.draw(n)
        return points

    def others(self, columns: Sequence[int]) -> list[int]:
        return [column for column in range(self.d) if column not in columns]

    def snapped(self, X: Tensor) -> Tensor:
        """`n x d` points with each input at its nearest allowed value."""
        result = X.clamp(*self.bounds)
        for column, levels in self.levels.items():
            middles = (levels[1:] + levels[:-1]) / 2
            result[:, column] = levels[torch.bucketize(X[:, column].contiguous(), middles)]
        for group in map(list, self.one_hot):
            result[:, group] = torch.eye(len(group)).to(X)[X[:, group].argmax(1)]
        return result

    def feasible(self, X: Tensor, free: Sequence[int]) -> Tensor:
        """Whether each point meets the constraints that involve one of the inputs `free`."""
        A, b = self.binding(free)
        slack = 1e-12 * (A.abs() @ self.bounds.abs().amax(0))
        return (b + slack >= X @ A.T).all(-1)

    def binding(self, free: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The constraints on the inputs `free`. The others are facts by then, met or not."""
        if self.constraints is None:
            return self.bounds.new_zeros(0, self.d), self.bounds.new_zeros(0)
        A, b = (part.to(self.bounds) for part in self.constraints)
        rows = A[:, list(free)].any(1)
        return A[rows], b.flatten()[rows]

    def distance(self, A: Tensor, B: Tensor, columns: Sequence[int] | None = None) -> Tensor:
        """From each row of `A` to the nearest of `B`, in the unit cube of the inputs `columns`."""
        if len(B) == 0:
            return A.new_full((len(A),), torch.inf)
        width = (self.bounds[1] - self.bounds[0])[slice(None) if columns is None else list(columns)]
        exact = "donot_use_mm_for_euclid_dist"
        blocks = [
            torch.cdist(rows, B / width, compute_mode=exact) for rows in (A / width).split(512)
        ]
        return torch.cat([block.amin(1) for block in blocks])

    def _sampling_bounds(self) -> Tensor:
        """The bounds, half a step wider on discrete inputs, so that end levels get a full share."""
        bounds = self.bounds.clone()
        for column, levels in self.levels.items():
            if len(levels) > 1:
                bounds[:, column] = 1.5 * levels[[0, -1]] - 0.5 * levels[[1, -2]]
        return bounds


def first_occurrences(X: Tensor) -> Tensor:
    """The indices of the rows of `X` that repeat no earlier row, in order."""
    order = torch.arange(len(X), device=X.device)
    for column in X.T:
        order = order[column[order].argsort(stable=True)]
    first = torch.ones_like(order, dtype=torch.bool)
    first[1:] = (X[order[1:]] != X[order[:-1]]).any(1)
    return order[first].sort().values


def distinct(X: Tensor) -> Tensor:
    """The rows of `X` without repeats, in order."""
    return X[first_occurrences(X)]
