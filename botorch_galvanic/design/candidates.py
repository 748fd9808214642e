"""The candidates of a plan: environments and runs that are neither taken nor near a failure."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from botorch_galvanic.design.batch.maxpro import maxpro, maxpro_rows
from botorch_galvanic.design.goals.base import CANDIDATES
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.region import Region, distinct
from botorch_galvanic.design.stages.allowed import SAME, Allowed
from botorch_galvanic.design.stages.environments import EnvironmentChoices
from botorch_galvanic.design.stages.runs import RunChoices

# The points of a goal's loss that join the candidates.
FOCUS = 256
# More measured environments than this are thinned before geometries are scored in them.
MOST_REVISITED = 256
# MaxPro candidates are picked from this many times as many Sobol points.
THINNING = 4


@dataclass(frozen=True)
class Candidates:
    """Draws candidates all over a region, and more of them where the `objective` has its loss.

    `columns` are the costly inputs, and `taken` and `failed` are `n x d` runs.
    """

    region: Region
    columns: list[int]
    taken: Tensor
    failed: Tensor
    objective: Objective | None
    maxpro_candidates: bool
    seed: int

    @property
    def breadth(self) -> int:
        """How many runs a batch is chosen from."""
        return CANDIDATES if self.objective is None else self.objective.breadth

    def sites(self, n: int, taken: Tensor, failed: Tensor) -> EnvironmentChoices:
        """About `n` environments that are neither `taken` nor `failed`, and have an open run."""
        region, columns = self.region, self.columns
        pool = region.sample(self._draws(n), self.seed)
        if len(self._left(pool).candidates) < len(pool) / 2:
            # The runs so far may be the start of this very Sobol sequence.
            pool = region.sample(self._draws(n) + len(self.taken), self.seed)
        pool = self._thinned(pool)
        pool = self._left(distinct(torch.cat([self._focus(FOCUS), pool]))).candidates
        options = Allowed.left(region, columns, distinct(pool[:, columns]), taken, failed)
        pool = pool[region.distance(pool[:, columns], options.candidates, columns) == 0]
        plain = replace(self, maxpro_candidates=False)

        def runs_in(sites: Tensor, each: int) -> RunChoices:
            size = max(self.breadth // 4 // len(sites), 8 * each, 64)
            return plain.runs(sites, size, again=True)

        return EnvironmentChoices(options, pool, runs_in, self.seed)

    def runs(self, sites: Tensor, each: int, *, again: bool) -> RunChoices:
        """About `each` runs in each of the `k x e` sites; `again` if their specimens are new."""
        region, columns = self.region, self.columns
        pool, owners = region.complete(sites, columns, self._draws(each), self.seed)
        focus = self._focus(min(FOCUS, each) if region.candidates is None else 0)
        options = []
        for k, site in enumerate(sites):
            runs = self._thinned(pool[owners == k])
            if len(focus):
                runs = distinct(torch.cat([runs, region.placed(focus, site, columns)]))
            options.append(replace(self._left(runs), held=columns))
        return RunChoices(region, columns, options, again, self.seed)

    def revisited(self, sites: Tensor, n: int) -> tuple[list[int], RunChoices]:
        """The rows of a well-spread part of the measured `sites`, and about `n` runs in them."""
        k, bounds = min(MOST_REVISITED, len(distinct(sites))), self.region.bounds
        kept = maxpro_rows(k, bounds[:, self.columns], sites, sites[:0], self.seed)
        return kept.tolist(), self.runs(sites[kept], n // k, again=False)

    def _left(self, runs: Tensor) -> Allowed:
        return Allowed.left(self.region, range(self.region.d), runs, self.taken, self.failed)

    def _focus(self, n: int) -> Tensor:
        if self.objective is None or len(points := self.objective.focus(n)[0]) == 0:
            return self.taken[:0]
        points = self.region.snapped(points.to(self.taken))
        return points[self.region.feasible(points, range(self.region.d))]

    def _draws(self, n: int) -> int:
        """Enough points to leave `n` candidates, where the runs so far may be among them."""
        spare = len(self.taken) + len(self.failed) if self.region.candidates is not None else 0
        return (THINNING * n if self.maxpro_candidates else n) + spare

    def _thinned(self, pool: Tensor) -> Tensor:
        """With `maxpro_candidates`, the part of a large `pool` that best augments the runs."""
        region, runs = self.region, self.taken
        if self.maxpro_candidates:
            pool = pool[region.distance(pool, runs) > SAME]
            if len(pool) >= CANDIDATES:
                return maxpro(len(pool) // THINNING, region.bounds, runs, pool, self.seed)
        return pool
