"""An experiment as a campaign. All that is kept here is a cache of what its trials imply."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
from ax.adapter.base import Adapter
from ax.core.experiment import Experiment
from ax.exceptions.core import DataRequiredError, SearchSpaceExhausted

from botorch_galvanic.ax.compat.adapter import adapter_of
from botorch_galvanic.ax.notes import still_wanted, stored_batch
from botorch_galvanic.ax.outcomes import Outcomes
from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.ax.precision import restore_outcomes, warn_if_rounded
from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.ax.trials import ArmRun, Reader, problem_of
from botorch_galvanic.campaign import schedule
from botorch_galvanic.campaign.fits import Fits
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import Result
from botorch_galvanic.campaign.schedule import Batch
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.space import Point


class Front:
    """What the nodes of one strategy share. `saved_outcomes` are digits still to be restored."""

    def __init__(self, settings: NodeSettings, saved_outcomes: list[list]) -> None:
        self.settings, self.saved_outcomes = settings, saved_outcomes
        self.requested: Batch | None = None
        self.fits = Fits()
        self.reader = Reader()
        self._basis: tuple[object, object] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Front) and self.settings.to_data() == other.settings.to_data()

    def __reduce__(self) -> tuple:
        return Front, (self.settings, self.saved_outcomes)

    def at(self, experiment: Experiment) -> "Snapshot":
        """The same snapshot for as long as the experiment stays as it is."""
        self.restore(experiment)
        # Trials only move on in status, and attaching data replaces the Data object.
        counts = [len(trials) for trials in experiment.trial_indices_by_status.values()]
        state = counts, problem_of(experiment)
        if not self._basis or self._basis[0] is not experiment.data or self._basis[1] != state:
            self._basis, self._snapshot = (experiment.data, state), Snapshot(self, experiment)
        return self._snapshot

    @contextmanager
    def handing_out(self, batch: Batch) -> Iterator[None]:
        """Meanwhile `batch` is the one that is due."""
        former, self.requested = self.requested, batch
        try:
            yield
        finally:
            self.requested = former

    def forget(self) -> None:
        """For a change that neither the data nor the statuses of the trials show."""
        self._basis = None

    def restore(self, experiment: Experiment) -> None:
        restore_outcomes(experiment, self.saved_outcomes)
        self.saved_outcomes = []


class Snapshot:
    """An experiment as it stands. Ax asks the same several times a trial, so answers are kept."""

    def __init__(self, front: Front, experiment: Experiment) -> None:
        self.front, self.experiment = front, experiment
        self.parameters = Parameters(experiment.search_space, front.settings)
        self._plans: dict[frozenset, Batch] = {}

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.experiment, self.front.settings)

    @cached_property
    def campaign(self) -> Campaign:
        outcomes, settings = self.outcomes, self.front.settings
        records = self.front.reader.records(self.experiment, self.parameters, outcomes)
        for name in outcomes.metrics:
            values = [run.results[name].value for run in records.with_result(name)]
            warn_if_rounded(np.array(values), name)
        baseline, status_quo = dict[str, Result](), self.experiment.status_quo
        for run in records.runs:
            if status_quo and isinstance(run, ArmRun) and run.arm == status_quo.name:
                baseline |= run.results
        return Campaign(
            self.parameters.space,
            outcomes.outputs,
            records,
            _on_inputs(settings, self.parameters),
            outcomes.maximize,
            {**outcomes.limits(baseline), **(settings.limits or {})},  # type: ignore[dict-item]
            outcomes.further,
            self.front.fits,
        )

    @cached_property
    def adapter(self) -> Adapter:
        return adapter_of(self.experiment, self.campaign, self.parameters)

    @cached_property
    def stored(self) -> Batch | None:
        return stored_batch(self.experiment, self.parameters)

    @cached_property
    def open_batch(self) -> Batch | None:
        """What is left of a batch that is being handed out."""
        return still_wanted(self.stored, self.campaign.records)

    @cached_property
    def due_stage(self) -> str:
        if self.open_batch:
            return self.open_batch.stage
        return schedule.due_stage(
            self.campaign.records, staggered=bool(self.parameters.environment)
        )

    def inputs_in(self, fixed: Point) -> Point:
        """The model's inputs among Ax's `fixed_parameters`."""
        declared = self.experiment.search_space
        for name, value in fixed.items():
            if name not in declared.parameters or not declared[name].validate(value):
                raise ValueError(f"fixed_parameters: {name}={value!r} is not in {declared}.")
        return {name: value for name, value in fixed.items() if name in self.parameters.space.names}

    def measurements(self, fixed: Point, count: int) -> Batch:
        """Those of the real thing that teach most. They are no part of a round."""
        with in_ax_terms():
            return Planning(self.campaign, fixed=self.inputs_in(fixed)).measurements(count)

    def next_batch(self, fixed: Point) -> Batch:
        """The rest of the open batch, else the geometries that are owed, else a new round."""
        if self.front.requested:
            return self.front.requested
        if (question := frozenset(fixed.items())) not in self._plans:
            self._plans[question] = self._plan(fixed)
        return self._plans[question]

    def _plan(self, fixed: Point) -> Batch:
        campaign, fixed = self.campaign, self.inputs_in(fixed)
        planning, batch = Planning(campaign, fixed=fixed), self.open_batch
        with in_ax_terms():
            if batch is None or not (batch := planning.resumed(batch)).proposals:
                if not campaign.records.awaiting_runs:
                    _refuse_to_overtake(campaign)
                batch = planning.next_batch()
                _warn_of_suspects(campaign)
        _check_fixed_environment(campaign, batch, fixed)
        return batch


@contextmanager
def in_ax_terms() -> Iterator[None]:
    """A campaign's refusals as the exceptions that Ax's own loops understand."""
    try:
        yield
    except schedule.ResultsNeeded as error:
        raise DataRequiredError(str(error)) from None
    except schedule.SpaceExhausted as error:
        raise SearchSpaceExhausted(str(error)) from None
    except schedule.NoGeometryLeft as error:
        raise ValueError(
            f"The environments of trials {error.ids} have no new geometry that can be run. "
            "Correct their measured values with client.attach_data, "
            "or give them up with botorch_galvanic.ax.discard_trial."
        ) from None


def _on_inputs(settings: NodeSettings, parameters: Parameters) -> NodeSettings:
    """A table of conditions may come from trials, with parameters that are no inputs."""
    others = set(parameters.names) - set(parameters.space.names)
    if others.isdisjoint(settings.where or ()):
        return settings
    return replace(settings, where={k: v for k, v in settings.where.items() if k not in others})


def _refuse_to_overtake(campaign: Campaign) -> None:
    if pending := schedule.holding_up(campaign.records, campaign.strategy.max_pending):
        listed = ", ".join(map(str, pending[:20])) + (", ..." if len(pending) > 20 else "")
        raise DataRequiredError(
            f"The next round waits for the results of trials {listed}. Complete them or mark "
            f"them failed. A strategy with max_pending={len(pending)} would go on without them."
        )


def _warn_of_suspects(campaign: Campaign) -> None:
    for found, verdict in (
        (campaign.suspects(), "and is set aside as a slip"),
        (campaign.doubtful(), "but is kept, as it may be right"),
    ):
        for name, runs in found.items():
            warnings.warn(
                f"The {name} of trials {[run.id for run in runs]} disagrees with the other runs, "
                f"{verdict}. Correct it with client.attach_data, or vouch for it with "
                "botorch_galvanic.ax.confirm_trial.",
                stacklevel=2,
            )


def _check_fixed_environment(campaign: Campaign, batch: Batch, fixed: Point) -> None:
    """A measured value overrides the fixed one that was proposed, but no other."""
    parents = {proposal.environment for proposal in batch.proposals}
    for entry in campaign.records.environments:
        for name in fixed.keys() & entry.point.keys() if entry.id in parents else ():
            if fixed[name] not in (entry.point[name], (entry.proposed or {}).get(name)):
                raise ValueError(
                    f"fixed_parameters: {name}={fixed[name]!r}, but the geometries of trial "
                    f"{entry.id} are due, at {name}={entry.point[name]!r}."
                )
