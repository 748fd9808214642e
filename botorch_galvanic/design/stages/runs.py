"""Ways to choose runs within fixed environments. A plan is a list of runs for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from botorch_galvanic.design.batch.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.batch.maxpro import maxpro
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.region import Region
from botorch_galvanic.design.stages.allowed import SAME, Allowed

Plan = list[Tensor]


@dataclass(frozen=True)
class RunChoices:
    """The runs that are open in each environment.

    `environment` lists the costly inputs. `again` says that each has a specimen without runs.
    """

    region: Region
    environment: Sequence[int]
    options: Sequence[Allowed]
    again: bool
    seed: int

    @property
    def pool(self) -> tuple[Tensor, Tensor]:
        """All the open runs, and the environment of each."""
        pool = torch.cat([part.candidates for part in self.options])
        sizes = torch.tensor([len(part.candidates) for part in self.options], device=pool.device)
        return pool, torch.repeat_interleave(sizes)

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
        return self._settled(plan)

    def clustered(self, acquisition: Callable[[Tensor], Tensor], n: int) -> Plan:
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

    def greedy(self, objective: Objective, n: int, quota: int | None = None) -> Plan:
        """The `n` candidates that gain most in turn, at most `quota` an environment."""
        pool, owners = self.pool
        picks = objective.greedy(pool, self.again).pick(n, owners, quota) if len(pool) else []
        return self._settled([pool[picks][owners[picks] == k] for k in range(len(self.options))])

    def refined(self, objective: Objective, plan: Plan, held: Sequence[int] = ()) -> Plan:
        """`plan` moved in all but the inputs `held` so that it gains more."""
        if not any(map(len, plan)):
            return plan
        moved = objective.refined(torch.cat(plan), self.again, fixed=[*self.environment, *held])
        return self._settled(moved.split([len(runs) for runs in plan]))

    def best(self, objective: Objective, *plans: Plan) -> Plan:
        """The plan that gains most; of equal ones, the first."""
        return max(
            plans, key=lambda plan: float(f"{objective.gain(torch.cat(plan), self.again):.8g}")
        )

    def _settled(self, plan: Sequence[Tensor]) -> Plan:
        """On the levels, feasible and new, with each environment's values exactly as given."""
        free = self.region.others(self.environment)
        settled: Plan = []
        for runs, part in zip(plan, self.options, strict=True):
            if len(runs):
                # Two environments may have been measured at the same values.
                part = replace(part, taken=torch.cat([part.taken, *settled]))
                runs = part.settled(runs, lambda X: self.region.feasible(X, free))
            settled.append(runs)
        return settled
