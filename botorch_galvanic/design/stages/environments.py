"""Ways to choose environments."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from botorch_galvanic.design.batch.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.batch.maxpro import maxpro
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.stages.allowed import Allowed
from botorch_galvanic.design.stages.runs import RunChoices

# The points of a goal's loss that weigh the environments.
FOCUS = 512


@dataclass(frozen=True)
class EnvironmentChoices:
    """The environments that are open.

    Attributes:
        options: The candidates, on the costly inputs.
        pool: Open runs in those, `n x d`.
        runs_in: The runs that are open in `k x e` environments, for this many in each.
        seed: Fixes every choice.
    """

    options: Allowed
    pool: Tensor
    runs_in: Callable[[Tensor, int], RunChoices]
    seed: int

    @property
    def columns(self) -> list[int]:
        return list(self.options.columns)

    def space_filling(self, q: int) -> Tensor:
        """The best-spread of several MaxPro designs, as one may lie on a confounding diagonal."""
        options = self.options
        bounds = options.region.bounds[:, self.columns]
        existing = torch.cat([options.taken, options.failed])
        tries = 1 if len(existing) or q <= len(self.columns) else 16
        designs = [
            maxpro(q, bounds, existing, options.candidates, self.seed + k) for k in range(tries)
        ]
        spreads = [torch.linalg.svdvals((X - X.mean(0)) / bounds.diff(dim=0))[-1] for X in designs]
        return self.settled(designs[int(torch.stack(spreads).argmax())])

    def clustered(self, objective: Objective, criterion: str, q: int) -> Tensor:
        """`q` K-means centres, weighted by the staggered model and by where the loss lies."""
        region, columns, candidates = self.options.region, self.columns, self.options.candidates
        staggered = objective.environment_scores(criterion, columns)
        points, masses = objective.focus(FOCUS)
        weights = masses.new_ones(len(candidates))
        if len(points):
            nearest = region.nearest(points[:, columns], candidates, columns)[1]
            weights = nearest.bincount(masses, minlength=len(candidates))

        def scores(X: Tensor) -> Tensor:
            return staggered(X) * weights[region.nearest(X[:, 0], candidates, columns)[1]]

        return self.settled(weighted_kmeans_batch(scores, candidates, q, self.seed))

    def greedy(self, objective: Objective, q: int) -> Tensor:
        """The environments of the `q` best single runs, each in an environment of its own."""
        sites = self.pool[:, self.columns]
        owners = sites.unique(dim=0, return_inverse=True)[1]
        return self.settled(sites[objective.greedy(self.pool, again=True).pick(q, owners, 1)])

    def refined(self, objective: Objective, starts: list[Tensor], each: int) -> Tensor:
        """The best of the `starts`, moved together with `each` provisional runs in each.

        Where the choice hardly matters to the model, the first start is kept as it is.
        """
        plans = [
            self.runs_in(sites, each).greedy(objective, len(sites) * each, each) for sites in starts
        ]
        best = objective.preferred([torch.cat(plan) for plan in plans], again=True)
        sites, runs, region = starts[best], torch.cat(plans[best]), self.options.region
        if region.candidates is not None or len(runs) == 0:
            return sites
        owners = torch.repeat_interleave(torch.tensor(list(map(len, plans[best])))).to(runs.device)
        held = [column for column, levels in region.levels.items() if len(levels) == 1]
        runs = objective.refined(runs, True, fixed=held, shared=self.columns, groups=owners)
        unmoved = runs.clone()
        unmoved[:, self.columns] = sites[owners]
        runs = (unmoved, runs)[objective.preferred([unmoved, runs], again=True)]
        return self.settled(sites.index_put((owners,), runs[:, self.columns]))

    def settled(self, environments: Tensor) -> Tensor:
        """On the levels, new, and each with a run that is still open."""

        def has_room(batch: Tensor) -> Tensor:
            room = [len(part.candidates) > 0 for part in self.runs_in(batch, 0).options]
            return torch.tensor(room, device=batch.device)

        return self.options.settled(environments, has_room)
