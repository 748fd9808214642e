"""The next batch: the records in the planner's terms, and its answers as proposals."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.fits import announce
from botorch_galvanic.campaign.reach import reaching
from botorch_galvanic.campaign.records import Run, State, having
from botorch_galvanic.campaign.schedule import (
    ENVIRONMENT,
    GEOMETRY,
    MEASUREMENT,
    ONE_STAGE,
    Batch,
    BudgetSpent,
    NoGeometryLeft,
    Proposal,
    ResultsNeeded,
    SpaceExhausted,
)
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.checks import checked_count
from botorch_galvanic.design import Aim, Belief, CostComparison, Evidence, StaggeredPlanner
from botorch_galvanic.design.stages.allowed import SAME
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import Point


class Planning:
    """One request to the planner. A `Proposal` of costly inputs alone is a site for runs.

    Args:
        campaign: As it stands.
        budget: No batch goes past it.
        fixed: Inputs to hold at these values.
        among: The ids of the environments that can take more runs. By default, all that are
            measured, and those of runs that have none.
    """

    def __init__(
        self,
        campaign: Campaign,
        budget: Budget | None = None,
        fixed: Point | None = None,
        among: Collection[int] | None = None,
    ) -> None:
        self.campaign, self.records, self.strategy = campaign, campaign.records, campaign.strategy
        self.budget, self.fixed, self.among = budget or Budget(), fixed or {}, among
        self.space, region = campaign.region(self.fixed)
        method = method_named(self.strategy.method)
        entropy = np.random.SeedSequence([self.strategy.seed, len(self.records.all)])
        self.planner = StaggeredPlanner(
            region,
            self.space.positions(self.space.costly),
            acquisition=self.strategy.acquisition,
            refine=self.strategy.refine and method.refine,
            maxpro_candidates=method.maxpro_candidates,
            repeats=self.strategy.revisit,
            seed=int(entropy.generate_state(1)[0] // 4),
        )
        self._round = self.records.last_round + 1
        self._chosen_environments: Tensor | None = None

    def next_batch(self) -> Batch:
        """The runs that measured environments are owed, or else the start of a new round."""
        if waiting := self.records.awaiting_runs:
            sites = [Proposal(entry.point, max(entry.round, 1), entry.id) for entry in waiting]
            total = self._affordable(len(sites) * self.strategy.n_geometries)
            batch = self._geometries(
                sites, [len(range(k, total, len(sites))) for k in range(len(sites))]
            )
            if not batch.proposals:
                raise NoGeometryLeft([entry.id for entry in waiting])
            return batch
        if not self.space.costly:
            batch = self._one_stage(self._affordable(self.strategy.n_geometries), self._round)
        else:
            batch = self._environments(self._affordable_scans, self._round)
            if not batch.proposals and not self.strategy.revisit:
                # No environment is left to try or to afford, so only geometries are left to learn.
                batch = self.more_geometries(self.strategy.round_size)
        if batch.proposals:
            return batch
        if self.space.costly and not self._affordable_scans:
            raise BudgetSpent("The budget has no room for another environment.")
        if having("pending", self.records.environments):
            raise ResultsNeeded("The only points left are in environments that are pending.")
        raise SpaceExhausted("Every allowed point has been run, is pending or has failed.")

    def more_geometries(self, count: int) -> Batch:
        """A round of `count` runs in measured environments alone."""
        sites = self._measured_sites()
        plan = self.planner.revisit(self._evidence, self._places(sites), self._affordable(count))
        return Batch(GEOMETRY, self._runs_at(sites, plan))

    def measurements(self, count: int) -> Batch:
        """The `count` points where measurements of the real thing teach most about the goal.

        Before there is a model, they fill the domain.
        """
        price, limit = self.budget.measurement_cost, self.budget.rule.max_cost
        count = checked_count(count, "The number of measurements")
        if price and limit is not None:
            count = min(count, int((limit - self.budget.promised(self.records)) / price + 1e-9))
        if count < 1:
            raise BudgetSpent("The budget has no room for another measurement.")
        chosen = self._measurer.batch(self._measuring, count)
        if len(chosen) == 0:
            raise SpaceExhausted("Every allowed point has been measured, is pending or has failed.")
        site = Proposal({}, self._round)
        return Batch(MEASUREMENT, self._proposals(chosen, self.space.names, site))

    def compare_costs(self) -> CostComparison | None:
        """A new environment against more geometries, once there is a model to say.

        The environments of the next batch come from the same pass. If the budget has the cost of a
        measurement, one is weighed too, and all gains are shares of the doubt about the real thing.
        """
        if self._evidence.aim is None:
            return None
        count, price = self._affordable_scans, self.budget.measurement_cost
        chosen, comparison = self.planner.environments_and_costs(
            self._evidence,
            max(count, 1),
            self.strategy.n_geometries,
            **self._known_environments(),
            scan_cost=self.budget.scan_cost,
            simulation_cost=self.budget.simulation_cost,
            revisitable=self._places(self._measured_sites()),
            valued_by=None if price is None else self._aim(measuring=True),
        )
        self._chosen_environments = chosen[:count]
        if price is None:
            return comparison
        gain = self._measurer.best_gain(self._measuring)
        return replace(comparison, measurement_gain=gain, measurement_cost=price)

    def resumed(self, batch: Batch) -> Batch:
        """What is left of a batch, unless events since it was planned call for planning it anew."""
        sites: dict[int | None, Point] = {e.id: e.point for e in self.records.environments}
        free = self.space.costly if batch.stage == ENVIRONMENT else self.space.cheap
        fixed = {name: value for name, value in self.fixed.items() if name in free}
        taken = {(run.environment, _key(run.point)) for run in self.records.simulations}
        taken |= {(None, _key(e.point)) for e in having("pending", self.records.environments)}
        if all(
            self.space.allows(proposal.point, free)
            and proposal.point.items() >= (fixed | sites.get(proposal.environment, {})).items()
            and taken.isdisjoint((at, _key(proposal.point)) for at in (None, proposal.environment))
            for proposal in batch.proposals
        ):
            return batch
        if batch.stage != GEOMETRY:
            plan = self._environments if batch.stage == ENVIRONMENT else self._one_stage
            return plan(len(batch.proposals), batch.proposals[0].round)
        counts = Counter(
            (_key(sites.get(p.environment) or self._costly(p.point)), p.round, p.environment)
            for p in batch.proposals
        )
        places = [Proposal(dict(values), *rest) for values, *rest in counts]  # type: ignore[arg-type]
        return self._geometries(places, list(counts.values()))

    def _affordable(self, runs: int) -> int:
        if (count := int(min(runs, self.budget.left(self.records)[0]))) < 1:
            raise BudgetSpent("The budget has no room for another run.")
        return count

    @cached_property
    def _affordable_scans(self) -> int:
        """Each comes with its runs, or with as many as are left."""
        each = int(max(1, min(self.strategy.n_geometries, self.budget.left(self.records)[0])))
        return int(min(self.strategy.n_environments, self.budget.left(self.records, each)[1]))

    def _environments(self, count: int, round_: int) -> Batch:
        if count == 0:
            return Batch(ENVIRONMENT, [])
        if (chosen := self._chosen_environments) is None:
            chosen = self.planner.environments(
                self._evidence, count, self.strategy.n_geometries, **self._known_environments()
            )
        if self._repeats_in_vain(chosen):
            return Batch(ENVIRONMENT, [])
        proposals = self._proposals(chosen, self.space.costly, Proposal({}, round_))
        is_listed = self.strategy.candidates is not None or self.campaign.pool is not None
        if self.strategy.where and not (is_listed or self.space.constraints):
            known = [record.point for record in self.records.all if record.status != "failed"]
            free = self.space.only([name for name in self.space.costly if name not in self.fixed])
            proposals = reaching(proposals, known, self.strategy.where, free)
        return Batch(ENVIRONMENT, proposals)

    def _repeats_in_vain(self, chosen: Tensor) -> bool:
        """Whether the `chosen` environments were all measured, and no specimen's error is stated.

        One specimen of each cannot tell such an error from the effect of its environment.
        """
        if self.strategy.revisit or len(chosen) == 0:
            return False
        columns, region = self.planner.environment, self.planner.region
        done = self._points(self.records.simulations, "done")[:, columns]
        tried = torch.cat([done, self._known_environments()["measured"]])
        stated = any(r.shared_sd for run in self.records.runs for r in run.results.values())
        return not stated and bool((region.distance(chosen, tried, columns) <= SAME).all())

    def _one_stage(self, count: int, round_: int) -> Batch:
        chosen = self.planner.batch(self._evidence, count)
        return Batch(ONE_STAGE, self._proposals(chosen, self.space.names, Proposal({}, round_)))

    def _geometries(self, sites: Sequence[Proposal], counts: Sequence[int]) -> Batch:
        evidence, proposals = self._evidence, []
        for count in dict.fromkeys(filter(None, counts)):
            group = [site for site, wanted in zip(sites, counts, strict=True) if wanted == count]
            plan = self.planner.geometries(evidence, self._places(group), count)
            proposals += self._runs_at(group, plan)
            evidence = replace(evidence, pending=torch.cat([evidence.pending, *plan]))  # type: ignore[list-item]
        return Batch(GEOMETRY, proposals)

    @cached_property
    def _evidence(self) -> Evidence:
        aim = self._aim(measuring=False)
        announce("Planning the batch.", len(self.records.runs) + self.strategy.round_size)
        return self._about(self.records.simulations, aim)

    @cached_property
    def _measuring(self) -> Evidence:
        """For a plan of measurements, which may well be where a simulation was."""
        pending = self._points(self.records.simulations, "pending")

        def measured(belief: Belief) -> Belief:
            return replace(belief.after(pending), measured=True)

        aim = self._aim(measuring=True)
        return self._about(self.records.measurements, aim and aim.with_beliefs(measured))

    @property
    def _measurer(self) -> StaggeredPlanner:
        """A measurement needs no scan, so no input is costly."""
        return replace(self.planner, environment=(), acquisition="variance", refine=True)

    def _aim(self, *, measuring: bool) -> Aim | None:
        # With fewer runs than a plane has coefficients, filling space is the better guide.
        surrogates = self.campaign.surrogates(least=len(self.space.inputs) + 1)
        return self.campaign.aim(surrogates, measuring=measuring)

    def _about(self, runs: Sequence[Run], aim: Aim | None) -> Evidence:
        done, pending, failed = (self._points(runs, s) for s in ("done", "pending", "failed"))
        return Evidence(done=done, pending=pending, failed=failed, aim=aim)

    def _points(self, runs: Sequence[Run], status: State) -> Tensor:
        return torch.from_numpy(self.space.encode([run.point for run in having(status, runs)]))

    def _known_environments(self) -> dict[str, Tensor]:
        """A setpoint counts as tried, even if the lab measured a little beside it."""
        known = {}
        for name, status in (("measured", "done"), ("pending", "pending"), ("failed", "failed")):
            entries = having(status, self.records.environments)  # type: ignore[arg-type]
            asked = [e.point | e.proposed for e in entries if e.proposed and e.proposed != e.point]
            known[name] = self._encoded([*(entry.point for entry in entries), *asked])
        return known

    def _measured_sites(self) -> list[Proposal]:
        """One for each place. Where an environment was measured again, the latest stands for it."""
        if self.strategy.revisit:
            raise ValueError(
                "With revisit, an environment costs each time it is set, "
                "so no round is without environments."
            )
        sites = {}
        if self.among is None:
            done, listed = having("done", self.records.simulations), self.strategy.candidates
            places = [self._costly(run.point) for run in done if run.environment is None]
            if listed is not None:
                known = set(zip(*(listed[name] for name in self.space.costly), strict=True))
                places = [place for place in places if tuple(place.values()) in known]
            sites = {_key(place): Proposal(place, self._round) for place in places}
        for entry in having("done", self.records.environments):
            if self.among is None or entry.id in self.among:
                sites[_key(entry.point)] = Proposal(entry.point, self._round, entry.id)
        fixed = {name: value for name, value in self.fixed.items() if name in self.space.costly}
        return [site for site in sites.values() if site.point.items() >= fixed.items()]

    def _places(self, sites: Sequence[Proposal]) -> Tensor:
        return self._encoded([site.point for site in sites])

    def _encoded(self, environments: Sequence[Point]) -> Tensor:
        return torch.from_numpy(self.space.only(self.space.costly).encode(environments))

    def _costly(self, point: Point) -> Point:
        return {name: point[name] for name in self.space.costly}

    def _runs_at(self, sites: Sequence[Proposal], plan: Sequence[Tensor]) -> list[Proposal]:
        return [
            proposal
            for site, runs in zip(sites, plan, strict=True)
            if len(runs)
            for proposal in self._proposals(runs, self.space.names, site)
        ]

    def _proposals(self, chosen: Tensor, names: Sequence[str], site: Proposal) -> list[Proposal]:
        """The site's values are facts, so they are never clamped, rounded or rescaled."""
        fixed = {name: value for name, value in self.fixed.items() if name in names}
        points = self.space.only(names).points(chosen.detach().cpu().numpy())
        return [replace(site, point=point | fixed | site.point) for point in points]


def _key(point: Point) -> frozenset:
    return frozenset(point.items())
