"""One covariance that is the average over the kernels and hyperparameters that fit the data.

The mean squared error of a linear predictor is linear in the covariance. So the GP of the average
covariance is the linear predictor with the least error on average, and its variance is that error.
Users and the planner thus share one Gaussian process, with the doubt about its kernel inside.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.models.covariance.hyperparameters import Hyperparameters
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.covariance.terms import Term
from botorch_galvanic.models.inference.likelihood import Evaluation, maximize
from botorch_galvanic.models.inference.search import adapted, leader, merit, search
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.models.threads import threads_for

KERNELS = {"auto": (2.5, RBF), "matern": (2.5,), "rbf": (RBF,), "oblique": (2.5, RBF)}
# The hyperparameters come from at most this many points; the posterior is given all of them.
MOST_FITTED = 1_000
# No kernel is the true one, so their merits are trusted only to this power.
TEMPERING = 0.8
LEAST_WEIGHT = 0.05
# Each pair of draws makes predictions slower, and more points leave less doubt to average over.
MOST_PAIRS = 2
ONE_PAIR_UP_TO = 160
# Draws go this share of the way. Variances are log-normal, so one far draw would rule the average.
REACH = 0.5
# But with up to this many points, the doubt about the hyperparameters is nearly all that there is.
HANDFUL = 5
# The prior variance of the constant mean, over its posterior variance: nearly flat.
LEVEL_BREADTH = 10.0

Member = tuple[float, Evaluation]


@dataclass(frozen=True)
class Estimate:
    """All that a fit found. y is `mean + power * trend`, and a GP with `spread²` x `covariance`.

    Attributes:
        level_variance: That of the constant `mean`, on the scale of `covariance`.
        best: The most probable hyperparameters, from which a later fit can start.
        log_evidence: Their log marginal likelihood, for the outputs in the caller's units.
        freedom: The effective number of them that the data have set.
        group_freedom: Those among them that are about the environment.
    """

    covariance: Hyperparameters
    spread: float
    mean: float
    power: float
    level_variance: float
    best: Hyperparameters
    log_evidence: float
    freedom: float
    group_freedom: float

    def to_data(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        numbers = {field.name: getattr(self, field.name) for field in fields(self)}
        return numbers | {"covariance": self.covariance.to_data(), "best": self.best.to_data()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Estimate":
        terms: Any = {
            name: Hyperparameters.from_data(data[name]) for name in ("covariance", "best")
        }
        return cls(**data | terms)


def estimated(
    data: Observations, kernel: str, start: Hyperparameters | None = None, max_steps: int = 30
) -> Estimate:
    """Fit `data`, with the options of `fit_gp`."""
    nus = KERNELS[checked_choice(kernel, "kernel", list(KERNELS))]
    sample = data[data.sample_order()[:MOST_FITTED]]
    with threads_for(len(sample)):
        if start is None:
            field = search(sample, nus, oblique=kernel == "oblique")
        else:
            field = [maximize(sample, adapted(start, data), max_steps)]
        best = leader(field)
        average = kernel == "oblique" and max_steps > 0
        return summarized(best, _members(field) if average else [(1.0, best)])


def summarized(best: Evaluation, members: Sequence[Member]) -> Estimate:
    """The estimate whose covariance is the weighted sum of the members'."""
    data, covariance = best.data, _summed(members)
    whole = members[0][1] if len(members) == 1 else Evaluation(data, covariance)
    level, *slope = whole.coefficients * data.spread
    power = slope[0] / data.trend.std() if slope else 0.0
    level_variance = 0.0
    if len(covariance.kernel) > 1 or covariance.slopes:
        scale = whole.variance if len(members) == 1 else 1.0
        level_variance = LEVEL_BREADTH * scale * float(whole.inverse_gram[0, 0]) ** 2
    return Estimate(
        covariance,
        data.spread,
        float(data.y.mean() + level - power * data.trend.mean()),
        float(power),
        level_variance,
        best.at,
        best.evidence - best.free * math.log(data.spread),
        best.freedom,
        best.group_freedom,
    )


def _members(field: Sequence[Evaluation]) -> list[Member]:
    """The kernels with their weights. Draws of its hyperparameters stand for the leader."""
    ranked = sorted(field, key=merit, reverse=True)
    weights = softmax([TEMPERING * merit(fit) for fit in ranked])
    weights = weights[weights >= LEAST_WEIGHT]
    first, *others = zip((weights / weights.sum()).tolist(), ranked, strict=False)
    draws = _draws(first[1], min(MOST_PAIRS, ONE_PAIR_UP_TO // len(first[1].data))) or [first[1]]
    return [*((first[0] / len(draws), draw) for draw in draws), *others]


def _draws(best: Evaluation, pairs: int) -> list[Evaluation]:
    """Opposite pairs from Laplace's approximation, each drawn in until it is as likely as claimed.

    The posterior has cliffs that its curvature does not show, as where noise would be too large.
    """
    root, generator, draws = np.linalg.cholesky(best.curvature), np.random.default_rng(0), []
    share = np.clip(HANDFUL / len(best.data), REACH, 1)
    for z in generator.normal(size=(pairs, len(root))):
        step = solve_triangular(root.T, z)
        for reach in (share, -share):
            while True:
                draw = Evaluation(best.data, best.at.moved(best.at.vector + reach * step))
                if draw.value <= best.value + z @ z / 2 + 1:
                    break
                reach *= 0.7
            draws.append(draw)
    return draws


def _summed(members: Sequence[Member]) -> Hyperparameters:
    """Every member's kernel, and one term for each kind of error."""
    weighted = [(weight * fit.variance, fit.at) for weight, fit in members]
    terms: list[Term] = [
        term.having(log_share=math.log(weight * term.share))
        for weight, at in weighted
        for term in at.kernel
    ]
    for role in ("slopes", "specimen", "tilt", "offset", "noise", "known"):
        if parts := [(weight, at.term(role)) for weight, at in weighted if at.term(role)]:
            terms.append(_merged(parts))
    return Hyperparameters(tuple(terms))


def _merged(parts: Sequence[tuple[float, Term]]) -> Term:
    """A term with the weighted sum of the variances of `parts`, and their mean length scales."""
    weights, terms = zip(*parts, strict=True)
    shares, merged = [weight * term.share for weight, term in parts], {}
    for name in terms[0].parameters:
        values = np.array([term.parameters[name] for term in terms])
        merged[name] = (
            np.average(values, 0, shares)
            if name == "log_lengths"
            else np.log(weights @ np.exp(values))
        )
    return terms[0].having(**merged)
