"""The two stages of a round: which environments to measure, and which geometries to run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from botorch.acquisition import AcquisitionFunction
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.design.costs import CostComparison, checked_cost
from botorch_galvanic.design.evidence import Evidence, Outlook, rows
from botorch_galvanic.design.kmeans import weighted_kmeans_batch
from botorch_galvanic.design.maxpro import maxpro, maxpro_rows
from botorch_galvanic.design.options import SAME, Options
from botorch_galvanic.design.refinement import refine_batch
from botorch_galvanic.design.region import Region, distinct
from botorch_galvanic.models import StaggeredModel
from botorch_galvanic.models.checks import checked_choice, checked_count, checked_split

ACQUISITIONS = ("eig", "sd", "variance")
MAX_BATCH = 2000
CANDIDATES = 1024
# More measured environments than this are thinned before geometries are scored in them.
MOST_REVISITED = 256


@dataclass(frozen=True)
class StaggeredPlanner:
    """Chooses batches: acquisition values, weighted K-means, then refinement.

    Every point is in the region, new, and away from failed ones. Where a discrete region has too
    few such points, a batch is shorter than asked.

    Attributes:
        region: Where runs may go.
        environment: The costly inputs. Empty if there are none; then use `batch`.
        acquisition: "eig" (information gain), "sd" or "variance" (variance reduction).
        refine: Whether to move the K-means centres so that the least variance is left.
        maxpro_candidates: Whether candidates are a MaxPro augmentation of the runs, as in the
            paper, in place of Sobol points.
        seed: Fixes every batch.
    """

    region: Region
    environment: Sequence[int] = ()
    acquisition: str = "eig"
    refine: bool = True
    maxpro_candidates: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        checked_choice(self.acquisition, "acquisition", ACQUISITIONS)
        given = self.environment
        columns = checked_split(given, self.region.d, "environment") if len(given) else []
        object.__setattr__(self, "environment", columns)

    @property
    def geometry(self) -> list[int]:
        return [column for column in range(self.region.d) if column not in self.environment]

    def environments(
        self,
        evidence: Evidence,
        n_environments: int,
        n_geometries: int,
        *,
        measured: Tensor | None = None,
        pending: Tensor | None = None,
        failed: Tensor | None = None,
    ) -> Tensor:
        """Stage one: `n_environments x e` environments, each meant for `n_geometries` runs.

        `measured`, `pending` and `failed` are `k x e` environments, beside those of the runs.
        """
        region, columns = self.region, list(self.environment)
        checked_split(columns, region.d, "environment")
        q = _checked_size(checked_count(n_environments, "n_environments"), n_geometries)
        measured, pending, failed = (self._environment_rows(e) for e in (measured, pending, failed))
        runs = self._taken(evidence)
        taken = distinct(torch.cat([runs[:, columns], measured, pending]))
        candidates = distinct(
            self._thinned(region.sample(self._draws(q), self.seed), runs)[:, columns]
        )
        options = Options.left(region, columns, candidates, taken, failed)
        if (q := min(q, len(options.candidates))) == 0:
            return options.candidates
        if evidence.model is None:
            existing = torch.cat([taken, failed])
            return maxpro(q, region.bounds[:, columns], existing, options.candidates, self.seed)

        expected = region.complete(pending, columns, n_geometries)[0] if len(pending) else None
        outlook = self._outlook(evidence, expected)
        staggered = StaggeredModel(outlook.model, self.geometry, region.bounds)
        ascending = sorted(range(len(columns)), key=columns.__getitem__)
        acquisition = self._acquisition(staggered, staggered.bounds)
        centres = weighted_kmeans_batch(
            lambda X: acquisition(X[..., ascending]), options.candidates, q, self.seed
        )
        chosen = self._settled_environments(centres, options)
        if not self.refine:
            return chosen
        pool, owners = region.complete(chosen, columns, self._each(q, n_geometries), self.seed)
        picks = outlook.greedy(pool).pick(q * n_geometries, owners, n_geometries)
        owners = owners[picks]
        moved = refine_batch(outlook.precision, pool[picks], region, shared=columns, groups=owners)
        return self._settled_environments(chosen.index_put((owners,), moved[:, columns]), options)

    def geometries(
        self, evidence: Evidence, environments: Tensor, n_geometries: int
    ) -> list[Tensor]:
        """Stage two: `n_geometries x d` runs in each of the `k x e` measured environments."""
        region, columns = self.region, list(self.environment)
        _checked_size(len(environments), n_geometries)
        if len(environments) == 0:
            return []
        environments = self._environment_rows(environments) if columns else environments
        each = self._each(len(environments), n_geometries)
        if self.maxpro_candidates:
            each *= 4
        pool, owners = region.complete(environments, columns, each, self.seed)
        options = [self._options(evidence, pool[owners == k]) for k in range(len(environments))]
        if evidence.model is None:
            return self._space_filling(evidence, options, n_geometries)

        outlook = self._outlook(evidence)
        acquisition = self._acquisition(outlook.model, region.bounds, outlook)
        centres = [
            weighted_kmeans_batch(acquisition, left, min(n_geometries, len(left)), self.seed)
            if len(left)
            else left
            for left in (part.candidates for part in options)
        ]
        plans = [self._settled_runs(centres, options)]
        if not self.refine or not any(map(len, centres)):
            return plans[0]
        plans.append(self._refined(outlook, plans[0], options))
        if region.levels or region.one_hot:
            # Snapping can undo what refinement gained; greedy choice is on the grid from the start.
            greedy = self._greedy(outlook, options, n_geometries * len(options), n_geometries)
            plans += [greedy, self._refined(outlook, greedy, options, list(region.levels))]
        return max(plans, key=lambda plan: round(outlook.gain(torch.cat(plan)), 9))

    def batch(self, evidence: Evidence, n_runs: int) -> Tensor:
        """`n_runs x d` runs in one stage, for a region without costly inputs."""
        if self.environment:
            raise ValueError("This planner has costly inputs; use environments, then geometries.")
        return self.geometries(evidence, self.region.bounds.new_zeros(1, 0), n_runs)[0]

    def revisit(self, evidence: Evidence, environments: Tensor, n_runs: int) -> list[Tensor]:
        """`n_runs` runs in all, spread over the measured `k x e` environments that gain most.

        Returns:
            The `n x d` runs of each environment; most have none.
        """
        _checked_size(1, n_runs)
        environments = self._environment_rows(environments)
        plan = [self.region.bounds.new_zeros(0, self.region.d)] * len(environments)
        if len(environments) == 0:
            return plan
        kept = self._spread(environments)
        each = max(4 * CANDIDATES, 4 * n_runs) // len(kept)
        pool, owners = self.region.complete(environments[kept], self.environment, each, self.seed)
        options = [self._options(evidence, pool[owners == k], thin=False) for k in range(len(kept))]
        if evidence.model is None:
            chosen = self._space_filling(evidence, options, n_runs, in_all=True)
        else:
            outlook = self._outlook(evidence)
            chosen = self._greedy(outlook, options, n_runs)
            if self.refine and any(map(len, chosen)):
                chosen = self._refined(outlook, chosen, options, list(self.region.levels))
        for index, runs in zip(kept.tolist(), chosen, strict=True):
            plan[index] = runs
        return plan

    def compare_costs(
        self,
        evidence: Evidence,
        environments: Tensor,
        n_geometries: int,
        *,
        scan_cost: float,
        simulation_cost: float,
        failed: Tensor | None = None,
    ) -> CostComparison:
        """Weigh one new environment with `n_geometries` runs against as many in `environments`."""
        scan = checked_cost(scan_cost, "scan_cost")
        simulations = n_geometries * checked_cost(simulation_cost, "simulation_cost")
        if evidence.model is None:
            raise ValueError("Costs can be compared only once there are results to fit.")
        new = self.environments(evidence, 1, n_geometries, measured=environments, failed=failed)
        outlook = self._outlook(evidence)
        first, second = (
            outlook.gain(torch.cat(plan)) if plan else 0.0
            for plan in (
                self.geometries(evidence, new, n_geometries),
                self.revisit(evidence, environments, n_geometries),
            )
        )
        return CostComparison(first, scan + simulations, second, simulations)

    def _runs(self, X: Tensor | None, name: str) -> Tensor:
        return rows(X, name, self.region.d, self.region.bounds)

    def _environment_rows(self, X: Tensor | None) -> Tensor:
        return rows(X, "environments", len(self.environment), self.region.bounds)

    def _taken(self, evidence: Evidence) -> Tensor:
        return torch.cat(
            [self._runs(evidence.done, "done"), self._runs(evidence.pending, "pending")]
        )

    def _outlook(self, evidence: Evidence, expected: Tensor | None = None) -> Outlook:
        pending = torch.cat(
            [self._runs(evidence.pending, "pending"), self._runs(expected, "pending")]
        )
        return Outlook(evidence, self.region, pending, self.seed + 1)

    def _acquisition(
        self, model: Model, bounds: Tensor, outlook: Outlook | None = None
    ) -> AcquisitionFunction:
        if self.acquisition == "variance":
            return outlook.reduction if outlook else VarianceReduction(model, bounds)
        return (
            PredictiveSD(model)
            if self.acquisition == "sd"
            else ExpectedInformationGain(model, bounds)
        )

    def _draws(self, q: int) -> int:
        return max(CANDIDATES, 8 * q) * (4 if self.maxpro_candidates else 1)

    def _each(self, n_environments: int, n_geometries: int) -> int:
        return max(CANDIDATES // n_environments, 8 * n_geometries, 64)

    def _thinned(self, pool: Tensor, runs: Tensor) -> Tensor:
        """With `maxpro_candidates`, the quarter of `pool` that best augments the runs."""
        if not self.maxpro_candidates or len(pool) < CANDIDATES // 4:
            return pool
        pool = pool[self.region.distance(pool, runs) > SAME]
        return (
            maxpro(len(pool) // 4, self.region.bounds, runs, pool, self.seed)
            if len(pool) > 4
            else pool
        )

    def _options(self, evidence: Evidence, pool: Tensor, *, thin: bool = True) -> Options:
        taken, failed = self._taken(evidence), self._runs(evidence.failed, "failed")
        pool = self._thinned(pool, taken) if thin else pool
        return Options.left(self.region, range(self.region.d), pool, taken, failed)

    def _spread(self, environments: Tensor) -> Tensor:
        none = environments[:0]
        count = min(MOST_REVISITED, len(distinct(environments)))
        return maxpro_rows(
            count, self.region.bounds[:, self.environment], environments, none, self.seed
        )

    def _space_filling(
        self, evidence: Evidence, options: list[Options], n: int, *, in_all: bool = False
    ) -> list[Tensor]:
        existing = torch.cat([options[0].taken, options[0].failed])
        plan = []
        for k, part in enumerate(options):
            pool = part.candidates[self.region.distance(part.candidates, existing) > SAME]
            count = min(len(range(k, n, len(options))) if in_all else n, len(pool))
            plan.append(
                maxpro(count, self.region.bounds, existing, pool, self.seed) if count else pool[:0]
            )
            existing = torch.cat([existing, plan[-1]])
        return plan

    def _greedy(
        self, outlook: Outlook, options: list[Options], n: int, quota: int | None = None
    ) -> list[Tensor]:
        pool = torch.cat([part.candidates for part in options])
        owners = torch.repeat_interleave(torch.tensor([len(part.candidates) for part in options]))
        picks = outlook.greedy(pool).pick(n, owners.to(pool.device), quota) if len(pool) else []
        return self._settled_runs(
            [pool[picks][owners[picks] == k] for k in range(len(options))], options
        )

    def _refined(
        self, outlook: Outlook, plan: list[Tensor], options: list[Options], held: Sequence[int] = ()
    ) -> list[Tensor]:
        fixed = [*self.environment, *held]
        moved = refine_batch(outlook.precision, torch.cat(plan), self.region, fixed=fixed)
        return self._settled_runs(moved.split([len(runs) for runs in plan]), options)

    def _settled_runs(self, plan: Sequence[Tensor], options: list[Options]) -> list[Tensor]:
        settled = []
        for runs, part in zip(plan, options, strict=True):
            if len(runs):
                runs = self.region.snapped(runs)
                runs[:, self.environment] = part.candidates[0, self.environment]
                # Two environments may have been measured at the same values.
                part = replace(part, taken=torch.cat([part.taken, *settled]))
                runs = part.settled(runs, lambda X: self.region.feasible(X, self.geometry))
            settled.append(runs)
        return settled

    def _settled_environments(self, environments: Tensor, options: Options) -> Tensor:
        region, columns = self.region, list(self.environment)
        whole = region.bounds[0].repeat(len(environments), 1)
        whole[:, columns] = environments

        def feasible(batch: Tensor) -> Tensor:
            pool, owners = region.complete(batch, columns, 8, self.seed)
            owners = owners[region.feasible(pool, range(region.d))]
            return owners.bincount(minlength=len(batch)) > 0

        return options.settled(region.snapped(whole)[:, columns], feasible)


def _checked_size(n_environments: int, n_geometries: int) -> int:
    if n_environments * checked_count(n_geometries, "The number of runs") > MAX_BATCH:
        raise ValueError(
            f"{n_environments} x {n_geometries} runs are past the limit of {MAX_BATCH:,} a round."
        )
    return n_environments
