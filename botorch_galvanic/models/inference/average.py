"""One covariance that is the average over the candidates that fit the data.

The mean squared error of a linear predictor is linear in the covariance. So the GP of the average
covariance is the linear predictor with the least error on average, and its variance is that error.
Users and the planner thus share one Gaussian process, with the doubt about its kernel inside.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from botorch_galvanic.models.covariance.planes import Level
from botorch_galvanic.models.covariance.radial import Radial
from botorch_galvanic.models.covariance.term import Term
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.inference.candidates import continued
from botorch_galvanic.models.inference.likelihood import Evaluation, maximize
from botorch_galvanic.models.inference.race import MOST_FITTED, race
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.models.threads import threads_for

# No kernel is the true one, so the evidence is trusted as if it came from at most this many rows.
TRUSTED_ROWS = 16
# A candidate with less weight than this would slow every prediction, and change none.
LEAST_WEIGHT = 0.02
# The prior variance of the constant mean, over its posterior variance: nearly flat.
LEVEL_BREADTH = 10.0
# The length scale of an input that has had one value only, as a share of its range.
UNSEEN_LENGTH = 0.7

Member = tuple[float, Evaluation]


@dataclass(frozen=True)
class Estimate:
    """All that a fit found. y is `mean + power * trend`, and a GP with `spread²` x `covariance`.

    Attributes:
        best: The most probable hyperparameters, from which a later fit can start.
        log_evidence: Their log marginal likelihood, for the outputs in the user's units.
        freedom: The effective number of them that the data have set.
        group_freedom: Those among them that are about the environment.
    """

    covariance: Hyperparameters
    spread: float
    mean: float
    power: float
    best: Hyperparameters
    log_evidence: float
    freedom: float
    group_freedom: float = 0.0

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
    views: Sequence[Observations],
    kernel: str,
    start: Hyperparameters | None = None,
    max_steps: int = 30,
) -> tuple[int, Estimate]:
    """The position of the best view, and its estimate. The options are those of `fit_gp`."""
    averaging = kernel == "oblique"
    with threads_for(min(len(views[0]), MOST_FITTED)):
        if start is not None and (at := continued(start, views[0])) is not None:
            sample = views[0][views[0].sample_order()[:MOST_FITTED]]
            chosen, field = 0, [maximize(sample, at, max_steps)]
        else:
            chosen, field = race(views, kernel, finalists=1 + averaging)
        return chosen, averaged(_weighted(field) if averaging else [(1.0, field[0])])


def averaged(members: Sequence[Member]) -> Estimate:
    """The estimate whose covariance is the weighted sum of the members', the best of them first."""
    best = members[0][1]
    data, terms = best.data, _summed(members)
    whole = best if len(members) == 1 else Evaluation(data, Hyperparameters(tuple(terms)))
    level, *slope = whole.coefficients * data.spread
    power = slope[0] / data.trend.std() if slope else 0.0
    doubt = whole.variance * float(whole.inverse_gram[0, 0]) ** 2
    return Estimate(
        Hyperparameters(tuple(_beyond_the_data(terms, data, doubt))),
        data.spread,
        float(data.y.mean() + level - power * data.trend.mean()),
        float(power),
        best.at,
        best.evidence,
        sum(weight * fit.freedom for weight, fit in members),
        sum(weight * fit.group_freedom for weight, fit in members),
    )


def _weighted(field: Sequence[Evaluation]) -> list[Member]:
    trust = min(1, TRUSTED_ROWS / len(field[0].data))
    weights = softmax([trust * fit.evidence + fit.at.log_odds for fit in field])
    weights[weights < LEAST_WEIGHT] = 0
    members = zip((weights / weights.sum()).tolist(), field, strict=True)
    return [(weight, fit) for weight, fit in members if weight]


def _summed(members: Sequence[Member]) -> list[Term]:
    """Every member's terms at its weight. Those that differ only in their variances become one."""
    terms: dict[object, Term] = {}
    for weight, fit in members:
        for term in (term.scaled(weight * fit.variance) for term in fit.at.terms):
            shaped = any(not name.startswith("log_share") for name in term.parameters)
            key = len(terms) if shaped else (type(term), term.inputs)
            if key in terms:
                pairs = zip(term.parameters.items(), terms[key].parameters.values(), strict=True)
                term = term.having(**{name: np.logaddexp(a, b) for (name, a), b in pairs})
            terms[key] = term
    return list(terms.values())


def _beyond_the_data(terms: list[Term], data: Observations, doubt: float) -> list[Term]:
    """`terms`, with the `doubt` about the mean, and about inputs that have had one value only.

    Both are constant on the rows, so no fit needs them. A lone stock kernel stays one.
    """
    first, *others = terms
    unseen = tuple((c,) for c in range(data.X.shape[1]) if c not in first.columns)
    lengths = np.full(len(unseen), math.log(UNSEEN_LENGTH))
    if is_stock(Hyperparameters(tuple(terms))):
        inputs = zip(
            unseen + first.inputs, [*lengths, *first.parameters["log_lengths"]], strict=True
        )
        columns, every = zip(*sorted(inputs, key=lambda e: (len(e[0]), e[0])), strict=True)
        return [replace(first, inputs=columns).having(log_lengths=np.array(every)), *others]
    terms = [*terms, Level.at(log_share=math.log(LEVEL_BREADTH * doubt))]
    return terms + [Radial.at(unseen, log_lengths=lengths, log_share=0.0)] * bool(unseen)


def is_stock(covariance: Hyperparameters) -> bool:
    """Whether the function has one RBF or Matérn kernel, with only a length for each input."""
    first, *others = covariance.of("function")
    return not others and first.parameters.keys() <= {"log_lengths", "log_share"}
