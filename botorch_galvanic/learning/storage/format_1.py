"""Saved surrogates of format 1. They keep the predictions and intervals that they were saved with.

Such a file holds one vector of hyperparameters. What else its intervals rest on is derived here.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.special import ndtri, stdtrit
from torch import Tensor

from botorch_galvanic.learning.storage.format_2 import Format2Fit, output_scale
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.models.covariance.errors import Known, Noise
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.average import Estimate
from botorch_galvanic.models.inference.likelihood import Evaluation
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.space import NumberInput, Space

PRIOR_SDS = {"log_lengths": 1.4, "shears": 1.2, "bends": 1.0, "log_share": 4.0}
_LABELS = {("log_share", 0): "scale"}


@dataclass
class Format1Fit(Format2Fit):
    """A fit whose SD is widened for its hyperparameters, and has a floor between environments."""

    @classmethod
    def read(cls, record: dict[str, Any]) -> "Format1Fit":
        stored, scales = record["data"], record["data"]["inputs"]
        inputs = zip(record["names"], *scales["domain"], scales["log"], strict=True)
        data = ScaledData(
            Space([NumberInput(*entry) for entry in inputs]),
            output_scale(stored["output"]),
            np.array(stored["X"]),
            np.array(stored["y"]),
            None if stored["y_sd"] is None else np.array(stored["y_sd"]),
        )
        estimate = _estimate(data.observations(), _hyperparameters(record, data.X.shape[1]))
        data = replace(data, groups=np.array(record["groups"]))
        return cls(data, estimate, sd_scale=float(record["sd_scale"]), record=record)

    def moments(
        self, points: Tensor, *, noise: bool = True, real: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = super().moments(points, noise=noise)
        n = len(self.data.y)
        freedom = min(self.estimate.freedom, n / 2)
        sd = sd * (n + freedom) / (n - freedom) * _student(n)
        if self._doubt is None:
            return mean, sd
        weights, sites = self._doubt
        return mean, np.maximum(sd, torch.cdist(points * weights, sites).amin(1).numpy())

    @cached_property
    def _doubt(self) -> tuple[Tensor, Tensor] | None:
        """Weights for the inputs, and the environments, such that distance is the least SD."""
        X, _, bounds = self.data.tensors()
        first = np.unique(self.groups, return_index=True)[1]
        constant = (X[first[self.groups]] == X).all(0)
        if not (2 <= len(first) <= 15 and constant.any() and not constant.all()):
            return None
        weights = constant / (bounds[1] - bounds[0])
        sites = X[first] * weights
        spacing = float(torch.cdist(sites, sites).fill_diagonal_(torch.inf).amin(1).mean())
        error = _student(len(first)) * math.sqrt(np.mean(self.held_out(self.groups).residual ** 2))
        return (weights * error / spacing, sites * error / spacing) if spacing else None


def _student(n: int) -> float:
    return float(stdtrit(max(n - 1, 1), 0.975) / ndtri(0.975))


def _hyperparameters(record: dict[str, Any], d: int) -> Hyperparameters:
    nus, vector = [float(nu) for nu in record["smoothness"]], np.array(record["hyperparameters"])
    known = record["data"]["y_sd"] is not None
    error = Known({}) if known else Noise({"log_share": vector[-1:]})
    inputs = tuple((column,) for column in range(d))
    if len(nus) == 1:
        terms = [Radial({"log_lengths": vector[:-1].reshape(d)}, inputs, nus[0])]
    else:
        bends, metrics = vector[-2 - d : -2], vector[: 2 * d**2].reshape(2, d, d)
        terms = [
            Radial(
                {"log_lengths": m.diagonal(), "shears": m[np.eye(d) == 0], "bends": bends},
                inputs,
                nu,
            )
            for m, nu in zip(metrics, nus, strict=True)
        ]
        terms[1] = terms[1].having(log_share=vector[-2])
    if known:
        # The last entry is then the log of the first term's precision.
        terms = [term.having(log_share=math.log(term.share) - vector[-1]) for term in terms]
    return Hyperparameters((*terms, error))


def _estimate(data: Observations, at: Hyperparameters) -> Estimate:
    """By maximum likelihood, on up to 2,000 distinct rows, with bends that the terms share."""
    rows = np.arange(len(data))
    if not at.absolute:
        rows = np.unique(np.column_stack([data.X, data.targets]), axis=0, return_index=True)[1]
    rows = rows[
        torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:2000].numpy()
    ]
    sample = data[rows]
    vars(sample)["spread"] = data.spread
    integrated = Evaluation(sample, at)
    level = integrated.coefficients[0]
    fixed = replace(sample)
    vars(fixed).update(
        spread=data.spread, targets=sample.targets - level, basis=np.zeros((len(rows), 0))
    )
    found = Evaluation(fixed, at)

    labels = [
        (
            "noise" if isinstance(term, Noise) else _LABELS.get((name, k), name),
            0 if name == "bends" else k,
            entry,
        )
        for k, term in enumerate(at.terms)
        for name, values in term.parameters.items()
        for entry in range(len(values))
    ]
    distinct = list(dict.fromkeys(labels))
    ties = np.array([[label == other for other in distinct] for label in labels], dtype=float)
    if at.absolute:
        # The scale, which is the first term's variance, moves every term's.
        ties[:, distinct.index(("scale", 0, 0))] += [label[0] == "log_share" for label in labels]
    information = ties.T @ (found.curvature - np.diag(at.prior[1] ** -2)) @ ties
    prior = np.array([PRIOR_SDS.get(label[0], 8.0) ** -2 for label in distinct])
    freedom = (1 - prior * np.linalg.inv(information + np.diag(prior)).diagonal()).sum()
    covariance = Hyperparameters(tuple(term.scaled(found.variance) for term in at.terms))
    mean = float(sample.y.mean() + level * data.spread)
    return Estimate(covariance, data.spread, mean, 0.0, at, integrated.evidence, float(freedom))
