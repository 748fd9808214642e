"""The scales between the user's units and the model's."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from botorch_galvanic.space import Space

# Where a scale turns linear: for a root, as a share of the outputs' mean size, and for a log, as
# a quantile of the sizes that are not zero.
ROOT_KNEE, LOG_KNEE = 0.01, 0.25


def evener_in_logs(x: np.ndarray) -> bool:
    """Whether positive values are spread more evenly in logs: a hint that needs no outputs."""

    def unevenness(levels: np.ndarray) -> float:
        return np.abs((levels - levels[0]) / np.ptp(levels) - np.linspace(0, 1, len(levels))).max()

    x = np.unique(x)
    return bool(0 < x[0] < x[-1] / 2 and unevenness(np.log(x)) < unevenness(x))


def log_columns(space: Space) -> np.ndarray:
    """Whether each of a model's columns is a log10."""
    return np.array([entry.log for entry in space.inputs for _ in entry.columns])


def refuse_nonpositive(X: np.ndarray, log: np.ndarray, names: Sequence[Hashable]) -> None:
    """Name a column that is declared logarithmic, but holds a value that has no logarithm."""
    for column in np.flatnonzero(log & (X <= 0).any(0)).tolist():
        raise ValueError(
            f"{names[column]!r} is on a log scale, so it must be positive, "
            f"but it has {X[:, column].min():g}."
        )


@dataclass(frozen=True)
class OutputScale:
    """The model sees y, or log(sign · y), or a log or a `root` that is linear below a `knee`.

    With a knee the log is asinh(y / knee), and the root is ±(√(1 + |y| / knee) - 1). Both pass
    through zero, so they imply no limit. Predictions stop at the declared `low` and `high`.
    """

    log: bool = False
    sign: float = 1.0
    knee: float = 0.0
    root: bool = False
    low: float | None = None
    high: float | None = None

    @property
    def linear(self) -> bool:
        return not (self.log or self.knee)

    @property
    def unbounded(self) -> "OutputScale":
        return replace(self, low=None, high=None)

    def logarithmic(self, y: np.ndarray) -> "OutputScale":
        """The log scale for these outputs. It has a knee if they hold zeros or both signs."""
        if np.all(y > 0) or np.all(y < 0):
            return replace(self, log=True, sign=float(np.sign(y[0])))
        return replace(self, knee=float(np.quantile(np.abs(y[y != 0]), LOG_KNEE) if y.any() else 0))

    def square_root(self, y: np.ndarray) -> "OutputScale":
        return replace(self, root=True, knee=ROOT_KNEE * float(np.abs(y).mean()))

    def holds(self, y: np.ndarray) -> np.ndarray:
        """Whether each output has a place on this scale."""
        return (self.sign * y > 0) | (not self.log)

    def forward(self, y: np.ndarray) -> np.ndarray:
        if not self.knee:
            return np.log(self.sign * y) if self.log else y
        u = y / self.knee
        return np.sign(u) * (np.sqrt(1 + np.abs(u)) - 1) if self.root else np.arcsinh(u)

    def inverse(self, latent: np.ndarray) -> np.ndarray:
        """Of a latent mean, this gives the median."""
        if not self.knee:
            y = self.sign * np.exp(np.minimum(latent, 700)) if self.log else latent
        elif self.root:
            y = self.knee * latent * (np.abs(latent) + 2)
        else:
            y = self.knee * np.sinh(np.clip(latent, -500, 500))
        return y if self == self.unbounded else np.clip(y, self.low, self.high)

    def slope(self, y: np.ndarray) -> np.ndarray:
        """|dy / d latent|."""
        if self.linear:
            return np.ones_like(y)
        if self.root:
            return 2 * self.knee * np.sqrt(1 + np.abs(y) / self.knee)
        return np.hypot(y, self.knee)

    def probability_below(self, mean: np.ndarray, sd: np.ndarray, limit: np.ndarray) -> np.ndarray:
        """That an output with this latent mean and SD lies below `limit`, in the user's units."""
        with np.errstate(divide="ignore"):
            latent = self.forward(np.where(self.holds(limit), limit, 0.0))
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return np.where(limit > high, 1, ndtr(self.sign * (latent - mean) / sd)) * (limit > low)

    def interval(self, mean: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The latent interval mean ± reach in the user's units, low end first."""
        ends = self.inverse(mean - reach), self.inverse(mean + reach)
        return np.minimum(*ends), np.maximum(*ends)

    def sd(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """The SD in the user's units; unless linear, half the width of the 68% interval."""
        if self.log:
            return np.exp(np.minimum(mean, 600)) * np.sinh(np.minimum(sd, 50))
        return sd if self.linear else np.diff(self.unbounded.interval(mean, sd), axis=0)[0] / 2
