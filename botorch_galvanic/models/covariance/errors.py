"""The errors of single rows."""

from typing import ClassVar, Self

import numpy as np

from botorch_galvanic.models.covariance.term import Derivatives, Term
from botorch_galvanic.models.observations import Observations


class Noise(Term):
    """One variance, on each row whose own noise is not known."""

    PRIORS: ClassVar = {"log_share": (-12.0, 8.0)}
    PART: ClassVar = "row"
    FLOOR: ClassVar = 0.0

    def variances(self, data: Observations) -> np.ndarray:
        return self.share * np.isnan(data.noise)

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        noise = self.variances(data)
        R.flat[:: len(R) + 1] += noise
        return lambda W, alpha: {
            "log_share": np.append(noise * alpha, W.diagonal() @ noise / 2)[:, None],
        }


class Known(Term):
    """The errors that are known. It has no parameters."""

    PART: ClassVar = "row"
    FLOOR: ClassVar = 0.0

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        R += data.known
        return lambda W, alpha: {}

    def scaled(self, factor: float) -> Self:
        return self
