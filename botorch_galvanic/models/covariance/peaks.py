"""Narrow peaks and dips, each of which only one row has seen."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from torch import Tensor

from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.stationary import RBF, squared_distance
from botorch_galvanic.models.covariance.term import Features, Form, Term
from botorch_galvanic.models.observations import Observations


class Peaks(Term):
    """h(x) h(x') k(x, x'), where h = Σ hᵢ (1 - ‖x - cᵢ‖² / rᵢ²)₊² and k is a short RBF kernel.

    It has `centres`, `radii` and `heights`. A peak ends at the nearest other row, so it adds to
    no other row's covariance and needs no fit.
    """

    FLOOR = 0.0

    @classmethod
    def on(cls, data: Observations, rows: np.ndarray, heights: np.ndarray) -> Self:
        term = cls({}, data.inputs)
        X = data.X[:, term.columns]
        distances = cdist(X[rows], X)
        radii = np.where(distances > 1e-6, distances, 1.0).min(1)
        return term.having(centres=X[rows].ravel(), radii=radii, heights=np.abs(heights))

    def form(self, like: Tensor) -> Form:
        height, short = self._height(like), self._short.form(like)
        return lambda A, B: height(A) * height(B).mT * short(A, B)

    def features(self, like: Tensor, count: int) -> Features:
        height, short = self._height(like), self._short.features(like, count)
        return lambda X: height(X) * short(X)

    @property
    def _short(self) -> Radial:
        lengths = np.full(len(self.inputs), math.log(np.median(self.parameters["radii"]) / 2))
        return replace(Radial.at(self.inputs, log_lengths=lengths).scaled(self.share), nu=RBF)

    def _height(self, like: Tensor) -> Features:
        centres, radii, heights = (
            like.new_tensor(self.parameters[name]) for name in ("centres", "radii", "heights")
        )

        def height(X: Tensor) -> Tensor:
            r2 = squared_distance(X[..., self.columns], centres.view(len(radii), -1)) / radii**2
            return (1 - r2).clamp_min(0).square() @ heights[:, None]

        return height
