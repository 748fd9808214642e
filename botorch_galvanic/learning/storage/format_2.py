"""Saved surrogates of format 2. They keep the predictions and intervals that they were saved with.

Their terms had roles, a log scale left zeros out, and a trend's doubt was a floor on the SD.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.scales import OutputScale
from botorch_galvanic.models.covariance.errors import Known, Noise
from botorch_galvanic.models.covariance.groups import Environment, Offset, Specimen, Tilt
from botorch_galvanic.models.covariance.planes import Level, Slopes
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.term import Term
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import Estimate
from botorch_galvanic.models.posterior.process import Process

_ROLES: dict[str, type[Term]] = {
    **{"broad": Radial, "detail": Radial, "environment": Environment, "slopes": Slopes},
    **{"specimen": Specimen, "offset": Offset, "tilt": Tilt, "noise": Noise, "known": Known},
}


@dataclass
class Format2Fit(Fit):
    """It is saved again as the `record` that it was read from."""

    record: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def kept(self) -> np.ndarray:
        kept = self.data.output.holds(self.data.y)
        kept[self.suspects] = False
        return kept

    @cached_property
    def process(self) -> Process:
        return self.simulation

    def moments(
        self, points: Tensor, *, noise: bool = True, real: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = super().moments(points, noise=noise)
        if self.trend is None or not self.trend.has_doubt:
            return mean, sd
        return mean, np.maximum(sd, np.linalg.norm(self.trend.doubt(self.data, points), axis=1))


def output_scale(saved: dict[str, Any]) -> OutputScale:
    """That of formats 1 and 2."""
    low = 0.0 if saved.get("nonnegative") else None
    return OutputScale(saved["log"], saved["sign"], saved.get("knee", 0.0), low=low)


def estimate(saved: dict[str, Any], d: int) -> Estimate:
    terms = [_term(entry, d) for entry in saved["covariance"]]
    if saved["level_variance"]:
        terms.append(Level.at(log_share=math.log(saved["level_variance"])))
    best = Hyperparameters(tuple(_term(entry, d) for entry in saved["best"]))
    numbers = {name: saved[name] for name in ("spread", "mean", "power", "log_evidence", "freedom")}
    return Estimate(Hyperparameters(tuple(terms)), best=best, **numbers)


def _term(entry: dict[str, Any], d: int) -> Term:
    columns = range(d) if entry.get("columns") is None else entry["columns"]
    parameters = {
        "log_share" if name == "log_noise" else name: np.array(values, float)
        for name, values in entry["parameters"].items()
    }
    term = _ROLES[entry["role"]](parameters, tuple((column,) for column in columns))
    return replace(term, nu=float(entry["nu"])) if isinstance(term, Radial) else term
