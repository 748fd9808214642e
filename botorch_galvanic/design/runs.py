"""Ways to choose runs within fixed environments. A plan is a list of runs for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from botorch_galvanic.design.evidence import Outlook
from botorch_galvanic.design.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.maxpro import maxpro
from botorch_galvanic.design.options import SAME, Options
from botorch_galvanic.design.region import Region

Plan = list[Tensor]


@dataclass(frozen=True)
class RunChoices:
    """The runs that are open in each environment; `environment` lists the costly inputs."""

    region: Region
    environment: Sequence[int]
    options: Sequence[Options]
    seed: int

    def space_filling(self, counts: Sequence[int]) -> Plan:
        """MaxPro points around the runs so far, for a start without a model."""
        existing = torch.cat([self.options[0].taken, self.options[0].failed])
        plan = []
        for part, count in zip(self.options, counts, strict=True):
            pool = part.candidates if count else part.candidates[:0]
            pool = pool[self.region.distance(pool, existing) > SAME]
            if len(pool):
                pool = maxpro(min(count, len(pool)), self.region.bounds, existing, pool, self.seed)
            plan.append(pool)
            existing = torch.cat([existing, pool])
        return plan

    def clustered(self, acquisition: torch.nn.Module, n: int) -> Plan:
        """`n` weighted K-means centres in each environment."""
        pools = [part.candidates for part in self.options]
        return self._settled(
            [
                weighted_kmeans_batch(acquisition, pool, min(n, len(pool)), self.seed)
                if len(pool)
                else pool
                for pool in pools
            ]
        )

    def greedy(self, outlook: Outlook, n: int, quota: int | None = None) -> Plan:
        """The `n` candidates that remove most variance in turn, at most `quota` an environment."""
        pool = torch.cat([part.candidates for part in self.options])
        sizes = torch.tensor([len(part.candidates) for part in self.options], device=pool.device)
        owners = torch.repeat_interleave(sizes)
        picks = outlook.greedy(pool).pick(n, owners, quota) if len(pool) else []
        return self._settled([pool[picks][owners[picks] == k] for k in range(len(sizes))])

    def refined(self, outlook: Outlook, plan: Plan, *, on_levels: bool = False) -> Plan:
        """`plan` moved so that less variance is left. `on_levels` holds the discrete inputs."""
        if not any(map(len, plan)):
            return plan
        fixed = [*self.environment, *(self.region.levels if on_levels else ())]
        moved = outlook.refined(torch.cat(plan), fixed=fixed)
        return self._settled(moved.split([len(runs) for runs in plan]))

    def _settled(self, plan: Sequence[Tensor]) -> Plan:
        """On the levels, feasible and new, with each environment's values exactly as given."""
        region, columns = self.region, list(self.environment)
        free = region.others(columns)
        settled: Plan = []
        for runs, part in zip(plan, self.options, strict=True):
            if len(runs):
                runs = region.snapped(runs)
                runs[:, columns] = part.candidates[0, columns]
                # Two environments may have been measured at the same values.
                part = replace(part, taken=torch.cat([part.taken, *settled]))
                runs = part.settled(runs, lambda X: region.feasible(X, free))
            settled.append(runs)
        return settled
