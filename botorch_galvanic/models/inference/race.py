"""Fits the candidates, and prunes them by one rule: after each round, the best third go on."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from botorch_galvanic.models.inference.candidates import candidates
from botorch_galvanic.models.inference.likelihood import Evaluation, maximize
from botorch_galvanic.models.observations import Observations

# The heats see this many rows, or this many for each input if that is more.
HEAT, HEAT_AN_INPUT = 80, 10
# The final sees at most this many, and its winner the last number. The posterior is given all.
FINAL, MOST_FITTED = 500, 1_000

Entry = TypeVar("Entry")


def race(
    views: Sequence[Observations], kernel: str, finalists: int
) -> tuple[int, list[Evaluation]]:
    """The position of the best view, and the candidates that are left on it, the best first.

    Views are the same rows on different scales, or with and without a trend. Each heat tries one
    more kernel on the views that are left. The score is the evidence throughout. The final has at
    least `finalists`. It starts afresh, as no gradient leads back to detail that fewer rows took
    for noise.
    """
    order = views[0].sample_order()[:MOST_FITTED]
    size = min(max(HEAT, HEAT_AN_INPUT * len(views[0].inputs)), FINAL)
    # A final for only a few more rows would cost more than the smaller heats save.
    size = len(order) if len(order) <= 1.5 * size else size
    heats = [view[order[:size]] for view in views]
    starts = [candidates(heat, kernel) for heat in heats]
    fields: list[list[Evaluation]] = [[] for _ in views]
    left = list(range(len(views)))
    for number in range(len(starts[0])):
        for k in left:
            fields[k].append(maximize(heats[k], starts[k][number]))
        scores = [views[k].log_odds + max(fit.evidence for fit in fields[k]) for k in left]
        left = _best_third(left, scores, 1)
    view, field = views[left[0]], fields[left[0]]
    if size < len(order):
        rows = view[order[:FINAL]]
        best = _best_third(starts[left[0]], [fit.evidence for fit in field], finalists)
        field = [maximize(rows, start) for start in best]
    field.sort(key=lambda fit: -fit.evidence)
    if len(field[0].data) < len(order):
        field = [maximize(view[order], field[0].at)]
    return left[0], field


def _best_third(field: list[Entry], scores: list[float], least: int) -> list[Entry]:
    ranks = np.argsort(np.negative(scores), kind="stable")
    return [field[rank] for rank in ranks[: max(math.ceil(len(field) / 3), least)]]
