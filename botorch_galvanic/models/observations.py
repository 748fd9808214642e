"""The data of a GP fit, with their inputs in the unit cube."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

# A subset takes the rows of a group this many at a time, so that it shows what they share.
SIBLINGS = 5

Inputs = tuple[tuple[int, ...], ...]
"""The columns of each input. Numbers have one each, and come before the choices."""


@dataclass(frozen=True)
class Observations:
    """`n` outputs `y`, in the caller's units, at `n x d` points `X` of the unit cube.

    Attributes:
        trend: The value of a cheap model at each row, or 0.
        groups: A number for each row, the same for rows that share an error.
        noise: The known variance of each row's own error, or NaN.
        offsets: The known variance of the error that each row shares with its group, or 0.
        slope: |dy / d output| at each row, where `y` is on another scale than the user's.
        inputs: Those that vary. The others can tell a fit nothing.
        single: Whether the model will work in single precision.
        log_odds: The prior of this view of the rows, against others.
        repeatable: Whether the groups are settings, which may well have no error of their own.
    """

    X: np.ndarray
    y: np.ndarray
    trend: np.ndarray
    groups: np.ndarray
    noise: np.ndarray
    offsets: np.ndarray
    slope: np.ndarray
    inputs: Inputs
    single: bool = False
    log_odds: float = 0.0
    repeatable: bool = False

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        bounds: np.ndarray,
        *,
        trend: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        noise: np.ndarray | None = None,
        shared: np.ndarray | None = None,
        slope: np.ndarray | None = None,
        inputs: Inputs | None = None,
    ) -> "Observations":
        """`shared` holds known variances, or NaN. Each group gets the mean of its rows'."""
        n = len(y)
        groups = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
        offsets = np.zeros(n)
        if shared is not None:
            counts = np.bincount(groups, ~np.isnan(shared))
            offsets = (np.bincount(groups, np.nan_to_num(shared)) / counts.clip(1))[groups]
        every = inputs or [(column,) for column in range(X.shape[1])]
        varying = [columns for columns in every if np.ptp(X[:, columns], axis=0).any()]
        return cls(
            (X - bounds[0]) / (bounds[1] - bounds[0]),
            y,
            np.zeros(n) if trend is None else trend,
            groups,
            np.full(n, np.nan) if noise is None else noise,
            offsets,
            np.ones(n) if slope is None else slope,
            tuple(sorted(varying or every, key=lambda columns: len(columns) > 1)),
        )

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | np.ndarray) -> "Observations":
        names = ("X", "y", "trend", "groups", "noise", "offsets", "slope")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @property
    def floor(self) -> float:
        """The least noise, as a share of the kernel's variance."""
        return 1e-5 if self.single else 1e-10

    @cached_property
    def spread(self) -> float:
        """The SD of the outputs or, if that is within their round-off, their size."""
        size = float(np.abs(self.y).max()) or 1.0
        sd = float((self.y / size).std(ddof=1)) if len(self) > 1 else 0.0
        return size * (sd if sd > (1e-6 if self.single else 2e-15) else 1)

    @cached_property
    def targets(self) -> np.ndarray:
        """The standardized outputs.

        With groups they are rounded more coarsely. Data more exact than the floor on the noise
        would press down every variance that the floor rests on, and so hide the groups' errors.
        """
        return rounded((self.y - self.y.mean()) / self.spread, 16 if self.grouped else 27)

    @cached_property
    def basis(self) -> np.ndarray:
        """`n x k`: a constant and, if it varies and the rows can test it, the scaled trend."""
        columns = [np.ones(len(self))]
        if len(self) > 2 and np.ptp(self.trend) > 1e-12 * np.abs(self.trend).max():
            columns.append(rounded((self.trend - self.trend.mean()) / self.trend.std()))
        return np.column_stack(columns)

    @cached_property
    def unexplained(self) -> float:
        """The share of the outputs' variance that the trend leaves, and at least 1e-4."""
        misfit = np.linalg.lstsq(self.basis, self.targets)[1].sum()
        return max(float(misfit) / len(self), 1e-4)

    @property
    def grouped(self) -> bool:
        """Whether the data could show an error that is shared within groups."""
        return 1 < len(np.unique(self.groups)) < len(self)

    @cached_property
    def environment(self) -> list[int]:
        """The inputs that are constant within every group."""
        _, first, groups = np.unique(self.groups, return_index=True, return_inverse=True)
        return np.flatnonzero((self.X[first[groups]] == self.X).all(0)).tolist()

    @cached_property
    def together(self) -> np.ndarray:
        """`n x n`: whether two rows are of one group."""
        return self.groups[:, None] == self.groups

    @cached_property
    def known(self) -> np.ndarray:
        """`n x n`: the covariance of the known errors of `targets`."""
        offsets, noise = self.standardized(self.offsets), self.standardized(self.noise)
        return self.together * offsets + np.diag(np.nan_to_num(noise) + self.floor * offsets)

    def squared_distances(self, inputs: Inputs) -> np.ndarray:
        """`k x n x n`: between the rows, in each of the `inputs` alone."""
        if inputs not in self._distances:
            parts = (self.X[:, columns] for columns in inputs)
            self._distances[inputs] = np.stack([cdist(X, X, "sqeuclidean") for X in parts])
        return self._distances[inputs]

    @cached_property
    def _distances(self) -> dict[Inputs, np.ndarray]:
        return {}

    def standardized(self, variances: np.ndarray, spread: float | None = None) -> np.ndarray:
        """Over the squared spread, and rounded, so that the caller's units leave no trace."""
        return (variances / (spread or self.spread) ** 2).astype(np.float32).astype(float)

    def sample_order(self) -> np.ndarray:
        """The rows without exact repeats, in an order whose every start is a fair sample.

        A row given twice says nothing about the kernel, but would pass for proof of no noise.
        """
        own = np.where(np.isnan(self.noise), -1, np.arange(len(self)))
        table = np.column_stack([self.X, self.y, own])
        rows = np.lexsort(table.T[::-1])
        rows = rows[np.append(True, np.diff(table[rows], axis=0).any(1))]
        rows = np.random.default_rng(0).permutation(rows)
        _, first, groups = np.unique(self.groups[rows], return_index=True, return_inverse=True)
        by_group = np.argsort(groups, kind="stable")
        place = np.empty_like(groups)
        place[by_group] = np.arange(len(rows)) - np.searchsorted(groups[by_group], groups[by_group])
        return rows[np.lexsort([first[groups], place // SIBLINGS])]


def rounded(values: np.ndarray, bits: int = 27) -> np.ndarray:
    """Far below the least noise; a change of units then leaves the fit the same to the bit."""
    return (values * 2**bits).round() / 2**bits
