"""Fits the candidates, and prunes them by one rule: after each round, the worse half leaves."""

import math
from collections.abc import Sequence

import numpy as np

from botorch_galvanic.models.inference.candidates import candidates
from botorch_galvanic.models.inference.likelihood import Evaluation, maximize
from botorch_galvanic.models.observations import Observations

# The first rounds see this many rows, or this many for each input if that is more.
HEAT, HEAT_AN_INPUT = 80, 10
# Each later round sees at most this many times the rows of the one before.
GROWTH = 3.0
# The hyperparameters come from at most this many rows; the posterior is given all of them.
MOST_FITTED = 1_000


def race(views: Sequence[Observations], kernel: str) -> tuple[int, list[Evaluation]]:
    """The position of the best view, and the candidates that are left on it.

    Views are the same rows on different scales, or with and without a trend. Each of the first
    rounds tries one more kernel on the views that are left. Each later one gives more rows to the
    kernels that are left. The score is the evidence throughout.
    """
    order = views[0].sample_order()[:MOST_FITTED]
    first, *later = _sizes(len(order), len(views[0].inputs))
    heats = [view[order[:first]] for view in views]
    starts = [candidates(heat, kernel) for heat in heats]
    fields: list[list[Evaluation]] = [[] for _ in views]
    left = list(range(len(views)))
    for number in range(len(starts[0])):
        for k in left:
            fields[k].append(maximize(heats[k], starts[k][number]))
        left = _better_half(
            left, [views[k].log_odds + max(fit.evidence for fit in fields[k]) for k in left]
        )
    field = fields[left[0]]
    for size in later:
        rows = views[left[0]][order[:size]]
        field = [maximize(rows, fit.at) for fit in field]
        if size < len(order):
            field = _better_half(field, [fit.evidence for fit in field])
    return left[0], field


def _sizes(n: int, d: int) -> list[int]:
    heat = min(max(HEAT, HEAT_AN_INPUT * d), MOST_FITTED // 2)
    # A round for only a few more rows would cost more than it saves.
    rounds = math.ceil(math.log(n / (1.5 * heat), GROWTH))
    return np.geomspace(heat, n, rounds + 1).round().astype(int).tolist() if rounds > 0 else [n]


def _better_half(field: list, scores: list[float]) -> list:
    ranks = np.argsort(np.negative(scores), kind="stable")
    return [field[rank] for rank in ranks[: math.ceil(len(field) / 2)]]
