"""Translates the books for `StaggeredPlanner`, and its answers into proposals."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.design import CostComparison, Evidence, StaggeredPlanner

from .books import (
    COMPLETED,
    ENVIRONMENT,
    FAILED,
    GEOMETRY,
    ONE_STAGE,
    PENDING,
    Entry,
    Parameters,
    having,
    parameters_of,
)
from .fits import announce
from .schedule import Batch, Proposal
from .state import State


class Planning:
    """One request to the planner. A `Proposal` of costly parameters alone is a site for runs."""

    def __init__(self, state: State, fixed: Parameters) -> None:
        self.state, self.domain, self.fixed = state, state.domain, fixed
        settings, domain = state.settings, state.domain
        for name, value in fixed.items():
            if name not in domain.names or not domain.space[name].validate(value):
                raise ValueError(f"fixed_parameters: {name}={value!r} is not in {domain.space}.")
        paper = settings.method == "paper"
        entropy = np.random.SeedSequence([settings.seed, len(state.books.entries)])
        self.planner = StaggeredPlanner(
            domain.region(fixed),
            domain.indices(domain.environment),
            acquisition=settings.acquisition,
            refine=settings.refine and not paper,
            maxpro_candidates=paper,
            seed=int(entropy.generate_state(1)[0] // 4),
        )

    def resumed(self, batch: Batch) -> Batch:
        """The open batch as it was planned, unless events since then call for planning it anew."""
        environments = self.state.books.environments
        sites: dict[int | None, Parameters] = {e.trial: e.parameters for e in environments}
        free = self.domain.environment if batch.stage == ENVIRONMENT else self.domain.geometry
        fixed = {name: value for name, value in self.fixed.items() if name in free}
        taken = {_key(entry.parameters) for entry in self.state.books.entries}
        if all(
            self.domain.allows(point := proposal.parameters, free)
            and point.keys() >= set(free)
            and point.items() >= (fixed | sites.get(proposal.parent, {})).items()
            and _key(point) not in taken
            for proposal in batch.proposals
        ):
            return batch
        count, round_ = len(batch.proposals), batch.proposals[0].round
        if batch.stage != GEOMETRY:
            plan = self.environments if batch.stage == ENVIRONMENT else self.one_stage
            return plan(count, round_)
        counts = Counter(
            (_key(sites.get(p.parent) or self._costly(p.parameters)), p.round, p.parent)
            for p in batch.proposals
        )
        places = [Proposal(dict(values), round_, parent) for values, round_, parent in counts]
        return self.geometries(places, list(counts.values()))

    def environments(self, count: int, round_: int) -> Batch:
        chosen = self.planner.environments(
            self._evidence(),
            count,
            self.state.settings.n_geometries,
            measured=self._environments(COMPLETED),
            pending=self._environments(PENDING),
            failed=self._environments(FAILED),
        )
        names = self.domain.environment
        return Batch(ENVIRONMENT, self._proposals(chosen, names, Proposal({}, round_)))

    def one_stage(self, count: int, round_: int) -> Batch:
        chosen = self.planner.batch(self._evidence(), count)
        return Batch(ONE_STAGE, self._proposals(chosen, self.domain.names, Proposal({}, round_)))

    def geometries(self, sites: Sequence[Proposal], counts: Sequence[int]) -> Batch:
        evidence, proposals = self._evidence(), []
        for count in dict.fromkeys(counts):
            group = [site for site, wanted in zip(sites, counts, strict=True) if wanted == count]
            plan = self.planner.geometries(evidence, self._coordinates(group), count)
            proposals += self._runs_at(group, plan)
            evidence = replace(evidence, pending=torch.cat([evidence.pending, *plan]))  # type: ignore[list-item]
        return Batch(GEOMETRY, proposals)

    def revisit(self, count: int, trials: Iterable[int] | None) -> Batch:
        sites = self._measured_sites(trials)
        plan = self.planner.revisit(self._evidence(), self._coordinates(sites), count)
        return Batch(GEOMETRY, self._runs_at(sites, plan))

    def compare_costs(self, trials: Iterable[int] | None, **costs: float) -> CostComparison:
        return self.planner.compare_costs(
            self._evidence(),
            self._coordinates(self._measured_sites(trials)),
            self.state.settings.n_geometries,
            failed=self._environments(FAILED),
            **costs,
        )

    def _evidence(self) -> Evidence:
        state, domain = self.state, self.domain
        done, pending, failed = (
            domain.coordinates(parameters_of(having(status, state.books.runs)), domain.names)
            for status in (COMPLETED, PENDING, FAILED)
        )
        # With fewer runs than a plane has coefficients, filling space is the better guide.
        if len(done) <= done.shape[1]:
            return Evidence(None, done, pending, failed)
        fit, settings = state.planning_fit(), state.settings
        announce("Planning the batch.", len(done) + settings.round_size)
        return Evidence(fit.gp, done, pending, failed, fit.error_weights)

    def _environments(self, status: str) -> Tensor:
        return self._coordinates(having(status, self.state.books.environments))

    def _coordinates(self, sites: Sequence[Proposal | Entry]) -> Tensor:
        return self.domain.coordinates([site.parameters for site in sites], self.domain.environment)

    def _costly(self, point: Parameters) -> Parameters:
        return {name: point[name] for name in self.domain.environment}

    def _measured_sites(self, trials: Iterable[int] | None) -> list[Proposal]:
        """The given environments; else all completed ones, and those of runs that have none."""
        books = self.state.books
        entries = {entry.trial: entry for entry in having(COMPLETED, books.environments)}
        if trials is not None and (unknown := sorted((trials := set(trials)) - entries.keys())):
            raise ValueError(f"Trials {unknown} are not completed environments: {[*entries]} are.")
        round_, sites = books.last_round + 1, {}
        if trials is None:
            for run in having(COMPLETED, books.runs):
                if run.parent is None:
                    values = self._costly(run.parameters)
                    sites[_key(values)] = Proposal(values, round_)
        for trial in entries if trials is None else sorted(trials):
            values = entries[trial].parameters
            sites[_key(values)] = Proposal(values, round_, trial)
        fixed = {k: v for k, v in self.fixed.items() if k in self.domain.environment}
        return [site for site in sites.values() if site.parameters.items() >= fixed.items()]

    def _runs_at(self, sites: Sequence[Proposal], plan: Sequence[Tensor]) -> list[Proposal]:
        return [
            proposal
            for site, runs in zip(sites, plan, strict=True)
            for proposal in self._proposals(runs, self.domain.names, site)
        ]

    def _proposals(self, chosen: Tensor, names: list[str], site: Proposal) -> list[Proposal]:
        """The site's values go into the arms as they are: never clamped, rounded or rescaled."""
        fixed = {name: self.domain.space[name].cast(value) for name, value in self.fixed.items()}
        return [
            replace(site, parameters=self.domain.completed(point | fixed | site.parameters, names))
            for point in self.domain.points(chosen, names)
        ]


def _key(point: Parameters) -> frozenset:
    return frozenset(point.items())
