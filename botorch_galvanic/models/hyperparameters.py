"""What the GP fit adjusts, and the prior on it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

LENGTHSCALE_SD = 1.4
# A shear is SHEAR_UNIT * sinh(entry): most stay near zero, and the few that matter grow freely.
SHEAR_UNIT = 0.08
SHEAR_SD = 1.2
BEND_SD = 1.0
SHARE_PRIOR = (-4.0, 4.0)
NOISE_PRIOR = (-10.0, 8.0)


@dataclass(frozen=True)
class Hyperparameters:
    """A kernel on the unit cube, up to its output scale, as one vector for the optimizer.

    A plain kernel has one smoothness in `nus`, and its vector holds `d` log length scales and
    the log noise. An oblique kernel has two terms. Its vector holds `2 x d x d` shears with the
    log length scales on their diagonals, `d` bends, the log variance of the second term, and the
    log noise. Variances are relative to the first term's.
    """

    nus: tuple[float, ...]
    d: int
    vector: np.ndarray

    @classmethod
    def plain(cls, nu: float, lengthscales: np.ndarray, log_noise: float) -> "Hyperparameters":
        return cls((nu,), len(lengthscales), np.append(np.log(lengthscales), log_noise))

    def extended(self, nus: tuple[float, float]) -> "Hyperparameters":
        """An oblique start from a plain fit: a smoother trend, and finer detail upon it."""
        logs = self.log_lengthscales[0]
        metrics = np.ravel([np.diag(logs + 0.5), np.diag(logs - 1.0)])
        vector = np.concatenate([metrics, np.zeros(self.d), [-6.0, self.vector[-1] - 1]])
        return Hyperparameters(nus, self.d, vector)

    def moved(self, vector: np.ndarray) -> "Hyperparameters":
        return replace(self, vector=vector)

    @property
    def oblique(self) -> bool:
        return len(self.nus) > 1

    @property
    def log_lengthscales(self) -> np.ndarray:
        """`terms x d`."""
        return self._metrics.diagonal(0, 1, 2).copy() if self.oblique else self.vector[None, :-1]

    @property
    def projections(self) -> np.ndarray:
        """`terms x d x d`: a term's distances are those between inputs times its projection."""
        eye = np.eye(self.d)
        shears = np.where(eye, 1.0, SHEAR_UNIT * np.sinh(self._metrics)) if self.oblique else eye
        return shears * np.exp(-self.log_lengthscales)[:, None, :]

    @property
    def chain(self) -> np.ndarray:
        """The derivative of each shear in its entry of the vector, and 1 for all other entries."""
        factors = np.ones_like(self.vector)
        if self.oblique:
            slopes = np.where(np.eye(self.d), 1.0, SHEAR_UNIT * np.cosh(self._metrics))
            factors[: slopes.size] = slopes.ravel()
        return factors

    @property
    def bends(self) -> np.ndarray:
        return self.vector[-2 - self.d : -2]

    @property
    def shares(self) -> list[float]:
        return [1.0, math.exp(self.vector[-2])] if self.oblique else [1.0]

    @property
    def noise(self) -> float:
        return math.exp(self.vector[-1])

    @cached_property
    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of each entry's normal prior. It matters only with few points."""
        length = (math.log(0.5 * math.sqrt(self.d)), LENGTHSCALE_SD)
        entries = [length] * self.d
        if self.oblique:
            metric = [length if on else (0.0, SHEAR_SD) for on in np.eye(self.d).flat]
            entries = [*metric, *metric, *[(0.0, BEND_SD)] * self.d, SHARE_PRIOR]
        mean, sd = np.array([*entries, NOISE_PRIOR]).T
        return mean, sd

    @property
    def _metrics(self) -> np.ndarray:
        return self.vector[: 2 * self.d**2].reshape(2, self.d, self.d)
