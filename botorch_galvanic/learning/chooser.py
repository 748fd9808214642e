"""Which rows of a pool to label: the MaxPro start, then greedy choice under a model."""

import numpy as np
import pandas as pd
import torch

from botorch_galvanic.design import Aim, Region
from botorch_galvanic.design.batch.maxpro import maxpro_rows
from botorch_galvanic.design.outlook import Outlook
from botorch_galvanic.design.region import first_occurrences
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.space import Space

# A larger pool is scored on a random sample of this size, drawn anew at each refit.
CANDIDATES = 4096
# A sample of this size stands for the domain, and offers its rows where a goal's loss lies.
DOMAIN_ROWS = 16_384
FOCUS = 512


def space_filling(
    table: pd.DataFrame, space: Space, free: np.ndarray, taken: np.ndarray, n: int, seed: int
) -> list[int]:
    """`n` of the rows `free` that best augment the rows `taken`. Repeats of a row come last."""
    free = _sample(free, max(5 * CANDIDATES, 4 * n), np.random.default_rng(seed))
    points, existing = (torch.from_numpy(space.encode(table.iloc[rows])) for rows in (free, taken))
    new = int((first_occurrences(torch.cat([existing, points])) >= len(taken)).sum())
    bounds = torch.from_numpy(space.bounds)
    picks = free[maxpro_rows(min(n, new), bounds, points, existing, seed).numpy()]
    return [*picks, *np.setdiff1d(free, picks)[: n - len(picks)]]


def pool_region(table: pd.DataFrame, surrogate: Surrogate, rows: np.ndarray) -> Region:
    """The `rows` of the pool, which stand for where predictions will be wanted."""
    points = surrogate.scaled_inputs(table.iloc[rows])
    return Region(torch.from_numpy(surrogate.space_.bounds), candidates=points)


def domain_rows(n: int, generator: np.random.Generator) -> np.ndarray:
    """The rows that stand for a pool of `n`."""
    return _sample(np.arange(n), DOMAIN_ROWS, generator)


class Chooser:
    """Picks rows under one fit. The covariance needs no labels, so it serves until a refit."""

    def __init__(
        self,
        aim: Aim,
        surrogate: Surrogate,
        table: pd.DataFrame,
        free: np.ndarray,
        unfitted: np.ndarray,
        criterion: str,
        generator: np.random.Generator,
    ) -> None:
        """`surrogate` sets the coordinates. `unfitted` are the rows asked for since its fit."""
        domain = domain_rows(len(table), generator)
        region = pool_region(table, surrogate, domain)
        pending = (
            surrogate.scaled_inputs(table.iloc[unfitted]) if len(unfitted) else region.bounds[:0]
        )
        outlook = Outlook(aim, region, pending, None, int(generator.integers(2**30)))
        self.rows = _sample(free, CANDIDATES, generator)
        if len(self.rows) < len(free) and len(focus := outlook.focus(FOCUS)[0]):
            nearest = region.nearest(focus, surrogate.scaled_inputs(table.iloc[domain]))[1]
            self.rows = np.union1d(self.rows, np.intersect1d(domain[nearest.numpy()], free))
        points = surrogate.scaled_inputs(table.iloc[self.rows])
        self.greedy = outlook.greedy(points, criterion=criterion)

    @property
    def spent(self) -> bool:
        """Whether to draw a new sample, as the best of this one are gone."""
        return self.greedy.taken >= min(len(self.rows), CANDIDATES // 4)

    def pick(self) -> int:
        return int(self.rows[self.greedy.pick(1)[0]])


def _sample(rows: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= size else np.sort(generator.choice(rows, size, replace=False))
