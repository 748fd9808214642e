"""Linear and logarithmic scales, between the user's units and the model's."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from botorch_galvanic.space import Space


def evener_in_logs(X: np.ndarray) -> np.ndarray:
    """Which columns are spread more evenly in logs: a hint that needs no outputs."""

    def unevenness(levels: np.ndarray) -> float:
        return float(
            np.abs((levels - levels[0]) / np.ptp(levels) - np.linspace(0, 1, len(levels))).max()
        )

    columns = map(np.unique, X.T)
    return np.array(
        [0 < x[0] < x[-1] / 2 and unevenness(np.log(x)) < unevenness(x) for x in columns]
    )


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
    """The model sees y, log(sign · y) or asinh(y / knee). A `nonnegative` one stops at zero."""

    log: bool = False
    sign: float = 1.0
    nonnegative: bool = False
    knee: float = 0.0

    @property
    def linear(self) -> bool:
        return not (self.log or self.knee)

    def logarithmic(self, y: np.ndarray) -> "OutputScale | None":
        """The log scale for these outputs, if those that are not zero share a sign."""
        signs = set(np.sign(y).tolist()) - {0.0}
        if len(signs) != 1 or (self.nonnegative and signs == {-1.0}):
            return None
        return replace(self, log=True, sign=signs.pop())

    def holds(self, y: np.ndarray) -> np.ndarray:
        """Whether each output has a place on this scale."""
        return (self.sign * y > 0) | (not self.log)

    def signed_logarithmic(self, y: np.ndarray) -> "OutputScale | None":
        """The scale with a knee, for outputs that span decades but hold zeros or both signs."""
        sizes = np.abs(y[y != 0])
        if np.all(y > 0) or np.all(y < 0) or not (len(sizes) and evener_in_logs(sizes[:, None])[0]):
            return None
        return replace(self, knee=float(np.quantile(sizes, 0.1)))

    def forward(self, y: np.ndarray) -> np.ndarray:
        if self.log:
            return np.log(self.sign * y)
        return np.arcsinh(y / self.knee) if self.knee else y

    def inverse(self, latent: np.ndarray) -> np.ndarray:
        """Of a latent mean, this gives the median."""
        if self.log:
            return self.sign * np.exp(np.minimum(latent, 700))
        y = self.knee * np.sinh(np.clip(latent, -500, 500)) if self.knee else latent
        return np.maximum(y, 0) if self.nonnegative else y

    def probability_below(self, mean: np.ndarray, sd: np.ndarray, limit: np.ndarray) -> np.ndarray:
        """That an output with this latent mean and SD lies below `limit`, in the user's units."""
        if not self.log:
            return ndtr((self.forward(limit) - mean) / sd) * ((limit > 0) | (not self.nonnegative))
        with np.errstate(divide="ignore"):
            return ndtr(self.sign * (np.log(np.maximum(self.sign * limit, 0)) - mean) / sd)

    def slope(self, y: np.ndarray) -> np.ndarray:
        """|dy / d latent|."""
        return np.ones_like(y) if self.linear else np.hypot(y, self.knee)

    def interval(self, mean: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The latent interval mean ± reach in the user's units, low end first."""
        ends = self.inverse(mean - reach), self.inverse(mean + reach)
        return np.minimum(*ends), np.maximum(*ends)

    def sd(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """The SD in the user's units; unless linear, half the width of the 68% interval."""
        return sd if self.linear else self.slope(self.inverse(mean)) * np.sinh(np.minimum(sd, 50))
