"""Which rows of a pool to label: the MaxPro start, then greedy choice under a model."""

import numpy as np
import pandas as pd
import torch

from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.design import Region
from botorch_galvanic.design.batch.maxpro import maxpro_rows
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.region import first_occurrences
from botorch_galvanic.space import Space

# No row can be refined, so a round is chosen from this many times a goal's usual candidates.
SAMPLED = 4
# The start is spread over a sample of this size.
START_ROWS = 20_480
# A sample of this size stands for the domain, and offers its rows where a goal's loss lies.
DOMAIN_ROWS = 16_384
FOCUS = 512


def space_filling(
    table: pd.DataFrame, space: Space, free: np.ndarray, taken: np.ndarray, n: int, seed: int
) -> list[int]:
    """`n` of the rows `free` that best augment the rows `taken`. Repeats of a row come last."""
    free = _sample(free, max(START_ROWS, 4 * n), np.random.default_rng(seed))
    points, existing = (torch.from_numpy(space.encode(table.iloc[rows])) for rows in (free, taken))
    new = int((first_occurrences(torch.cat([existing, points])) >= len(taken)).sum())
    bounds = torch.from_numpy(space.bounds)
    picks = free[maxpro_rows(min(n, new), bounds, points, existing, seed).numpy()]
    return [*picks, *np.setdiff1d(free, picks)[: n - len(picks)]]


def domain_of(table: pd.DataFrame, space: Space, seed: int) -> tuple[np.ndarray, Region]:
    """The rows that stand for where predictions will be wanted, and the region of their points."""
    rows = _sample(np.arange(len(table)), DOMAIN_ROWS, np.random.default_rng(seed))
    points = torch.from_numpy(space.encode(table.iloc[rows]))
    return rows, Region(torch.from_numpy(space.bounds), candidates=points)


class Chooser:
    """Hands out the rows of a round, which all rest on one fit, as Ax hands out its trials."""

    def __init__(
        self,
        campaign: Campaign,
        table: pd.DataFrame,
        free: np.ndarray,
        unfitted: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        """`unfitted` are the rows that were asked for, but are not among the `campaign`'s runs."""

        def points(rows: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(campaign.space.encode(table.iloc[rows]))

        aim, seed = campaign.aim(campaign.surrogates()), int(generator.integers(2**30))
        assert aim is not None
        domain, region = domain_of(table, campaign.space, seed)
        objective = Objective(aim, region, points(unfitted), None, seed)
        self.rows = _sample(free, SAMPLED * objective.breadth, generator)
        if len(self.rows) < len(free) and len(focus := objective.focus(FOCUS)[0]):
            nearest = region.nearest(focus, points(domain))[1]
            self.rows = np.union1d(self.rows, np.intersect1d(domain[nearest.numpy()], free))
        self._most = min(len(self.rows), objective.breadth)
        self.greedy = objective.greedy(points(self.rows), criterion=campaign.strategy.acquisition)

    @property
    def spent(self) -> bool:
        """Whether to draw a new sample, as the best of this one are gone."""
        return self.greedy.taken >= self._most

    def pick(self) -> int:
        return int(self.rows[self.greedy.pick(1)[0]])


def _sample(rows: np.ndarray, size: int, generator: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= size else np.sort(generator.choice(rows, size, replace=False))
