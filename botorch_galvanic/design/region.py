"""Where runs may go: a box with discrete inputs and linear constraints, or a fixed list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import torch
from botorch.exceptions.errors import InfeasibilityError
from botorch.utils.sampling import HitAndRunPolytopeSampler
from torch import Tensor

from botorch_galvanic.models.checks import checked_bounds, checked_points
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.space import ChoiceInput, Point, Space
from botorch_galvanic.space.space import Rows

# Levels that are nowhere further apart than this share of the range are as good as continuous.
FINE = 0.04


@dataclass(frozen=True)
class Region:
    """A domain in the model's coordinates, so in log10 for an input on a log scale.

    Attributes:
        bounds: `2 x d`.
        levels: The allowed values of each discrete input, by column.
        one_hot: The columns of each unordered choice. Exactly one of them is 1.
        constraints: `(A, b)` with `A` of shape `k x d`, for A x <= b.
        candidates: `n x d`, the only runs that can be made. They also stand for the domain.
            Those that break a constraint are left out.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Region
        >>> region = Region(torch.tensor([[20.0], [50.0]]), levels={0: [20, 35, 50]})
        >>> sorted(region.sample(100).flatten().tolist())
        [20.0, 35.0, 50.0]
    """

    bounds: Tensor
    levels: Mapping[int, Tensor] = field(default_factory=dict)
    one_hot: Sequence[Sequence[int]] = ()
    constraints: tuple[Tensor, Tensor] | None = None
    candidates: Tensor | None = None

    def __post_init__(self) -> None:
        bounds = checked_bounds(self.bounds)
        levels = {c: torch.as_tensor(v).to(bounds).unique() for c, v in self.levels.items()}
        object.__setattr__(self, "bounds", bounds)
        object.__setattr__(self, "levels", levels)
        if self.candidates is not None:
            listed = checked_points(self.candidates, "candidates", self.d).detach().to(bounds)
            listed = distinct(listed[self.feasible(listed, range(self.d))])
            object.__setattr__(self, "candidates", listed)

    @classmethod
    def of(cls, space: Space, fixed: Point | None = None, candidates: Rows | None = None) -> Self:
        """The region of a `Space`.

        Args:
            space: The inputs, with their bounds, steps, choices and constraints.
            fixed: Values to hold, by the input's name.
            candidates: The only runs that can be made. Those outside the bounds, or without the
                fixed values, are left out.
        """
        fixed, one_hot = fixed or {}, []
        levels: dict[int, Tensor] = {}
        for entry in space.inputs:
            columns = space.positions([entry.name])
            values = [fixed[entry.name]] if entry.name in fixed else entry.levels
            if isinstance(entry, ChoiceInput) and entry.one_hot and entry.name not in fixed:
                one_hot.append(columns)
            elif values is not None:
                levels |= dict(zip(columns, torch.from_numpy(entry.encode(values)).T, strict=True))
            elif not isinstance(entry, ChoiceInput) and entry.low == entry.high:
                levels[columns[0]] = torch.from_numpy(entry.encode([entry.low])[0])
        bounds, constraints, listed = torch.from_numpy(space.bounds), None, None
        if space.constraints:
            A = [[one.weights.get(name, 0) for name in space.columns] for one in space.constraints]
            b = [one.bound for one in space.constraints]
            constraints = bounds.new_tensor(A), bounds.new_tensor(b)
        if candidates is not None:
            listed = torch.from_numpy(space.encode(candidates))
            kept = cls(bounds).holds(listed)
            for column in space.positions(fixed):
                kept &= listed[:, column] == levels[column]
            if not kept.any():
                raise ValueError("No candidate lies within the bounds and has the fixed values.")
            listed = listed[kept]
        return cls(bounds, levels, one_hot, constraints, listed)

    @property
    def d(self) -> int:
        """The number of columns."""
        return self.bounds.shape[1]

    @cached_property
    def coarse(self) -> list[int]:
        """The columns where moving a refined point to its nearest level could undo the gain."""
        if self.candidates is not None:
            return list(range(self.d))
        width = self.bounds[1] - self.bounds[0]
        stepped = [
            column
            for column, levels in self.levels.items()
            if len(levels) == 1 or levels.diff().max() > FINE * width[column]
        ]
        return [*stepped, *(column for choice in self.one_hot for column in choice)]

    def sample(self, n: int, seed: int = 0) -> Tensor:
        """Up to `n` distinct feasible points that fill the region, fixed by `seed`."""
        points, _ = self.complete(self.bounds.new_zeros(1, 0), [], n, seed)
        if len(points) == 0:
            raise ValueError("No point in the bounds meets the constraints.")
        return points

    def around(self, centres: Tensor, n: int, seed: int = 0) -> Tensor:
        """Up to `n` feasible points near the `k x d` `centres`, fixed by `seed`.

        Their distances run from a thousandth of the box to a third of it.
        """
        unit = sobol_points(self.bounds.new_tensor([[-1.0], [1.0]]).repeat(1, self.d + 1), n, seed)
        steps = unit[:, 1:] * 10 ** (1.25 * unit[:, :1] - 1.75) * self.bounds.diff(dim=0)
        points = self.snapped(centres[torch.arange(n) % len(centres)].to(steps) + steps)
        return distinct(points[self.feasible(points, range(self.d))])

    def complete(
        self, values: Tensor, columns: Sequence[int], n: int, seed: int = 0
    ) -> tuple[Tensor, Tensor]:
        """Up to `n` distinct feasible points for each row of `values`, which fills `columns`.

        The given values are kept exactly, even outside the bounds or off the levels. From a list
        of candidates, a row gets those that are nearest to it in `columns`.
        `seed` fixes the points.

        Returns:
            The points, and the row of `values` that each one has.
        """
        if self.candidates is None:
            groups = self._drawn(values, columns, n, seed)
        else:
            groups = [self._listed(row, list(columns), n, seed) for row in values]
        sizes = torch.tensor([len(group) for group in groups], device=self.bounds.device)
        return torch.cat(groups), torch.repeat_interleave(sizes)

    def placed(self, X: Tensor, values: Tensor, columns: Sequence[int]) -> Tensor:
        """The points `X` on the levels, with `values` in `columns`, if distinct and feasible."""
        X = self.snapped(X)
        X[:, list(columns)] = values.to(X)
        return distinct(X[self.feasible(X, self.others(columns))])

    def _listed(self, values: Tensor, columns: list[int], n: int, seed: int) -> Tensor:
        assert self.candidates is not None
        points = self.candidates
        if columns and len(points):
            gaps = self.distance(points[:, columns], values[None].to(points), columns)
            points = points[(points[:, columns] == points[gaps.argmin(), columns]).all(1)]
            points[:, columns] = values.to(points)
        if len(points) <= n:
            return points
        order = torch.randperm(len(points), generator=torch.Generator().manual_seed(seed))
        return points[order[:n]]

    def _drawn(self, values: Tensor, columns: Sequence[int], n: int, seed: int) -> list[Tensor]:
        for draws in (n, 4 * n, 32 * n):
            drawn = sobol_points(self._sampling_bounds(), len(values) * draws, seed).split(draws)
            if self.constraints is None or all(
                len(self.placed(X, row, columns)) >= n // 2
                for X, row in zip(drawn, values, strict=True)
            ):
                break
        groups = []
        for X, row in zip(drawn, values, strict=True):
            points = self.placed(X, row, columns)
            if self.constraints is not None and len(points) < n // 2:
                points = self.placed(
                    torch.cat([points, self._walk(row, columns, n, seed)]), row, columns
                )
            groups.append(points[:n])
        return groups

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
        """All columns but `columns`."""
        return [column for column in range(self.d) if column not in columns]

    def snapped(self, X: Tensor) -> Tensor:
        """The `n x d` points `X` with each input at its nearest allowed value."""
        if self.candidates is not None:
            return self.candidates[self.nearest(X, self.candidates)[1]]
        result = X.clamp(*self.bounds)
        for column, levels in self.levels.items():
            middles = (levels[1:] + levels[:-1]) / 2
            result[:, column] = levels[torch.bucketize(X[:, column].contiguous(), middles)]
        for group in map(list, self.one_hot):
            result[:, group] = torch.eye(len(group)).to(X)[X[:, group].argmax(1)]
        return result

    def holds(self, X: Tensor) -> Tensor:
        """Whether each of the points `X` is within the bounds, the constraints and any slice.

        An input with one level makes a slice. A lab's value a little beside it still counts.
        """
        low, high = self.bounds
        slack = 1e-9 * (high - low)
        inside = ((low - slack <= X) & (high + slack >= X)).all(1)
        for column, levels in self.levels.items():
            if len(levels) == 1:
                inside &= (X[:, column] - levels).abs() <= FINE / 2 * (high - low)[column]
        return inside & self.feasible(X, range(self.d))

    def feasible(self, X: Tensor, free: Sequence[int]) -> Tensor:
        """Whether each point of `X` meets the constraints that involve one of the inputs `free`."""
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
        return self.nearest(A, B, columns)[0]

    def nearest(
        self, A: Tensor, B: Tensor, columns: Sequence[int] | None = None
    ) -> tuple[Tensor, Tensor]:
        """`distance` in the inputs `columns`, and the nearest row of `B`, for each row of `A`."""
        width = (self.bounds[1] - self.bounds[0])[slice(None) if columns is None else list(columns)]
        exact, B = "donot_use_mm_for_euclid_dist", B / width
        blocks = (A / width).split(max(1, 2**21 // len(B)))
        gaps, rows = zip(
            *(torch.cdist(X, B, compute_mode=exact).min(1) for X in blocks), strict=True
        )
        return torch.cat(gaps), torch.cat(rows)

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
