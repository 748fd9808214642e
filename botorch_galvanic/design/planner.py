"""The two stages of a round: which environments to measure, and which geometries to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from botorch_galvanic.checks import checked_choice, checked_count, refuse_large_round
from botorch_galvanic.design.aim import Aim
from botorch_galvanic.design.candidates import Candidates
from botorch_galvanic.design.costs import (
    CostComparison,
    checked_cost,
    geometry_gains,
    only_scans_help,
    scan_gain,
)
from botorch_galvanic.design.criteria import CRITERIA
from botorch_galvanic.design.evidence import Evidence, rows
from botorch_galvanic.design.objective import Objective
from botorch_galvanic.design.region import Region, distinct
from botorch_galvanic.design.stages.runs import Plan
from botorch_galvanic.models.checks import checked_split

# Greedy choice takes a pass over all candidates for each run, so it serves up to this many.
MOST_PROVISIONAL = 200


@dataclass(frozen=True)
class StaggeredPlanner:
    """Chooses batches: acquisition values, weighted K-means, then refinement.

    Every point is in the region, new, and away from failed ones. Where a discrete region has too
    few such points, a batch is shorter than asked.

    Attributes:
        region: Where runs may go.
        environment: The costly inputs. Empty if there are none; then use `batch`.
        acquisition: What weighs the candidates for K-means: "eig" (information gain), "sd" or
            "variance" (variance reduction).
        refine: Whether to move the K-means centres so that they do most for the goal.
        maxpro_candidates: Whether candidates are a MaxPro augmentation of the runs, as in the
            paper, in place of Sobol points.
        seed: Fixes every batch.
        repeats: Whether an environment costs each time it is set, and so may be chosen again.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Evidence, Region, StaggeredPlanner
        >>> bounds = torch.tensor([[20.0, 0.0], [50.0, 1.0]], dtype=torch.float64)
        >>> planner = StaggeredPlanner(Region(bounds), environment=[0])
        >>> environments = planner.environments(Evidence(), n_environments=2, n_geometries=3)
        >>> [tuple(runs.shape) for runs in planner.geometries(Evidence(), environments, 3)]
        [(3, 2), (3, 2)]
    """

    region: Region
    environment: Sequence[int] = ()
    acquisition: str = "eig"
    refine: bool = True
    maxpro_candidates: bool = False
    seed: int = 0
    repeats: bool = False

    def __post_init__(self) -> None:
        checked_choice(self.acquisition, "acquisition", list(CRITERIA))
        given = self.environment
        columns = checked_split(given, self.region.d, "environment") if len(given) else []
        object.__setattr__(self, "environment", columns)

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

        Without `repeats`, a measured environment comes back only when no new one is left, and
        specimens differ so much that more runs on the old ones would teach next to nothing.

        Args:
            evidence: The model and the runs so far.
            n_environments: How many to choose.
            n_geometries: The runs that each will get.
            measured: `k x e` environments that were measured, beside those of the runs.
            pending: Those that are being measured. They count as having their runs.
            failed: Those to keep away from.
        """
        return self._stage_one(evidence, n_environments, n_geometries, measured, pending, failed)[0]

    def environments_and_costs(
        self,
        evidence: Evidence,
        n_environments: int,
        n_geometries: int,
        *,
        scan_cost: float,
        simulation_cost: float,
        measured: Tensor | None = None,
        pending: Tensor | None = None,
        failed: Tensor | None = None,
        revisitable: Tensor | None = None,
        valued_by: Aim | None = None,
    ) -> tuple[Tensor, CostComparison]:
        """`environments`, and whether the best of them buys more than further geometries do.

        Args:
            evidence: The model and the runs so far.
            n_environments: How many to choose.
            n_geometries: The runs that each will get, and the runs on each side of the comparison.
            scan_cost: Of measuring one environment.
            simulation_cost: Of one run.
            measured: As for `environments`.
            pending: As for `environments`.
            failed: As for `environments`.
            revisitable: The `k x e` environments that can take more runs; by default `measured`.
            valued_by: The aim that sets the gains, if not the one that chooses the environments.
        """
        scan = checked_cost(scan_cost, "scan_cost")
        simulations = n_geometries * checked_cost(simulation_cost, "simulation_cost")
        new, candidates = self._stage_one(
            evidence, n_environments, n_geometries, measured, pending, failed
        )
        objective = candidates.objective or self.objective(evidence)
        if valued_by is not None:
            objective = self.objective(replace(evidence, aim=valued_by), objective.expected)
        objective = objective.learning
        old = self._environment_rows(measured if revisitable is None else revisitable)
        gain = scan_gain(candidates, objective, new, n_geometries)
        other, reach = geometry_gains(candidates, objective, old, n_geometries)
        # Where a setting costs each time, going back to a measured one costs as much as a new one.
        other_cost = simulations + scan * self.repeats
        return new, CostComparison(gain, scan + simulations, other, other_cost, reach)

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
        """Weigh one new environment with its runs against as many runs in measured ones.

        Args:
            evidence: The model and the runs so far.
            environments: The `k x e` measured ones.
            n_geometries: The runs on each side.
            scan_cost: Of measuring one environment.
            simulation_cost: Of one run.
            failed: `f x e` environments to keep away from.
        """
        return self.environments_and_costs(
            evidence,
            1,
            n_geometries,
            scan_cost=scan_cost,
            simulation_cost=simulation_cost,
            measured=environments,
            failed=failed,
        )[1]

    def geometries(self, evidence: Evidence, environments: Tensor, n_geometries: int) -> Plan:
        """Stage two: the runs of environments that have just been measured.

        Args:
            evidence: The model and the runs so far.
            environments: `k x e`. Their values are kept exactly, even outside the region.
            n_geometries: The runs in each.

        Returns:
            The `n_geometries x d` runs of each environment.
        """
        refuse_large_round(k := len(environments), checked_count(n_geometries, "n_geometries"))
        if k == 0:
            return []
        environments = self._environment_rows(environments) if self.environment else environments
        candidates = self._candidates(evidence)
        each = max(candidates.breadth // k, 8 * n_geometries, 64)
        choices = candidates.runs(environments, each, again=True)
        if (objective := candidates.objective) is None:
            return choices.space_filling([n_geometries] * k)

        plan = choices.clustered(self.run_scores(objective), n_geometries)
        if not self.refine:
            return plan
        held = self.region.coarse if self.region.candidates is not None else []
        if k * n_geometries <= MOST_PROVISIONAL:
            # A second start, as centres can stall where nothing is left to gain. It also chooses
            # among coarse levels better than snapping a refined point would.
            held = self.region.coarse
            plan = choices.best(
                objective, plan, choices.greedy(objective, k * n_geometries, n_geometries)
            )
        return choices.best(objective, plan, choices.refined(objective, plan, held))

    def batch(self, evidence: Evidence, n_runs: int) -> Tensor:
        """`n_runs x d` runs in one stage, given the `evidence`, where no input is costly."""
        if self.environment:
            raise ValueError("This planner has costly inputs; use environments, then geometries.")
        return self.geometries(evidence, self.region.bounds.new_zeros(1, 0), n_runs)[0]

    def best_gain(self, evidence: Evidence) -> float:
        """The share of the loss that the best single run removes, given the `evidence`.

        No input may be costly. Like the gains that it is compared with, it is that of a
        candidate, before refinement.
        """
        candidates = self._candidates(evidence)
        objective = candidates.objective or self.objective(evidence)
        return scan_gain(candidates, objective, self.region.bounds.new_zeros(1, 0), 1, breadth=512)

    def revisit(self, evidence: Evidence, environments: Tensor, n_runs: int) -> Plan:
        """More runs on the specimens that were measured, spread over those that gain most.

        Args:
            evidence: The model and the runs so far.
            environments: The `k x e` measured ones.
            n_runs: The runs in all.

        Returns:
            The `n x d` runs of each environment; most have none.
        """
        refuse_large_round(1, checked_count(n_runs, "n_runs"))
        environments = self._environment_rows(environments)
        if len(environments) == 0:
            return []
        candidates = self._candidates(evidence)
        kept, choices = candidates.revisited(environments, 2 * max(candidates.breadth, n_runs))
        if (objective := candidates.objective) is None:
            plan = choices.space_filling(
                [len(range(i, n_runs, len(kept))) for i in range(len(kept))]
            )
        else:
            plan = choices.greedy(objective, n_runs)
            plan = choices.refined(objective, plan, self.region.coarse) if self.refine else plan
        by_row = dict(zip(kept, plan, strict=True))
        return [by_row.get(row, self.region.bounds[:0]) for row in range(len(environments))]

    def objective(self, evidence: Evidence, expected: Tensor | None = None) -> Objective:
        """What is left to gain after the pending runs of `evidence`, and any `expected` ones."""
        region = self.region
        pending = rows(evidence.pending, "pending", region.d, region.bounds)
        return Objective(evidence.purpose(), region, pending, expected, self.seed + 1)

    def environment_scores(self, objective: Objective) -> Callable[[Tensor], Tensor]:
        """Stage one's acquisition function, on the staggered model of `objective`.

        It maps `b x 1 x e` to `b`.
        """
        return objective.environment_scores(self.acquisition, self.environment)

    def run_scores(self, objective: Objective) -> Callable[[Tensor], Tensor]:
        """Stage two's acquisition function, given `objective`: `b x 1 x d` -> `b`."""
        return objective.run_scores(self.acquisition)

    def _stage_one(
        self, evidence: Evidence, q: int, n_geometries: int, *known: Tensor | None
    ) -> tuple[Tensor, Candidates]:
        """`known` are the measured, pending and failed environments."""
        region, columns = self.region, checked_split(self.environment, self.region.d, "environment")
        q = checked_count(q, "n_environments")
        refuse_large_round(q, checked_count(n_geometries, "n_geometries"))
        measured, pending, failed = map(self._environment_rows, known)
        each = min(n_geometries, max(4, MOST_PROVISIONAL // q))
        expected = region.complete(pending, columns, each)[0] if len(pending) else None
        candidates = self._candidates(evidence, expected)
        objective = candidates.objective

        def chosen(taken: Tensor) -> Tensor:
            sites = candidates.sites(max(candidates.breadth // 4, 8 * q), taken, failed)
            if (count := min(q, len(sites.options.candidates))) == 0:
                return sites.options.candidates
            if objective is None:
                return sites.space_filling(count)
            centres = sites.clustered(objective, self.acquisition, count)
            if not self.refine:
                return centres
            # With a good trend any specimen teaches as much. Spread ones can also test that trend.
            spread = [sites.space_filling(count)] if objective.uniform else []
            # Where the loss sits in a few corners, centres feel no pull towards them.
            return sites.refined(
                objective, [*spread, centres, sites.greedy(objective, count)], each
            )

        if self.repeats and objective is not None:
            return chosen(pending), candidates
        measured = distinct(torch.cat([candidates.taken[:, columns], measured]))
        if len(new := chosen(torch.cat([measured, pending]))):
            return new, candidates
        if self.repeats:
            return chosen(pending), candidates
        if objective is not None and objective.sees_specimens:
            again, learning = chosen(pending), objective.learning
            reach = geometry_gains(candidates, learning, measured, n_geometries)[1]
            if only_scans_help(scan_gain(candidates, learning, again, n_geometries), reach):
                return again, candidates
        return new, candidates

    def _candidates(self, evidence: Evidence, expected: Tensor | None = None) -> Candidates:
        region = self.region
        return Candidates(
            region,
            list(self.environment),
            evidence.taken(region),
            rows(evidence.failed, "failed", region.d, region.bounds),
            self.objective(evidence, expected) if evidence.modelled else None,
            self.maxpro_candidates,
            self.seed,
        )

    def _environment_rows(self, X: Tensor | None) -> Tensor:
        return rows(X, "environments", len(self.environment), self.region.bounds)
