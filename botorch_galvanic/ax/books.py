"""The campaign as its trials tell it. Nothing about its progress is stored anywhere else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ax.core.arm import Arm
from ax.core.base_trial import BaseTrial
from ax.core.experiment import Experiment
from ax.core.generator_run import GeneratorRun
from ax.core.trial_status import TrialStatus

Parameters = dict[str, Any]

ENVIRONMENT, GEOMETRY, ONE_STAGE = "Environment", "Geometry", "ActiveLearning"
COMPLETED, PENDING, FAILED = "completed", "pending", "failed"
NOTE_KEY = "botorch_galvanic"

# Every other status counts as failed. A trial that was stopped early has no final result.
_STATUS = {
    TrialStatus.COMPLETED: COMPLETED,
    TrialStatus.RUNNING: PENDING,
    TrialStatus.STAGED: PENDING,
    TrialStatus.CANDIDATE: PENDING,
}


@dataclass(frozen=True)
class Entry:
    """One arm of one trial. `note` is what the strategy wrote on it: empty if it did not make it.

    `results` maps each metric to its mean and standard error. `proposed` has the parameters that
    were measured at other values.
    """

    trial: int
    arm: str
    parameters: Parameters
    status: str
    round: int
    note: dict[str, Any]
    results: dict[str, tuple[float, float]] = field(default_factory=dict)
    proposed: Parameters = field(default_factory=dict)

    @property
    def parent(self) -> int | None:
        """The trial index of the environment that a run was planned for."""
        return self.note.get("parent")


@dataclass(frozen=True)
class Books:
    environments: list[Entry]
    runs: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return sorted([*self.environments, *self.runs], key=lambda entry: entry.trial)

    @property
    def last_round(self) -> int:
        return max((entry.round for entry in self.entries), default=0)


def having(status: str, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.status == status]


def parameters_of(entries: Sequence[Entry]) -> list[Parameters]:
    return [entry.parameters for entry in entries]


def read_books(experiment: Experiment, environment: Sequence[str]) -> Books:
    """Sort the trials into environments, whose arms hold just those parameters, and runs."""
    books, costly = Books([], []), set(environment)
    for entry in _entries(experiment):
        (books.environments if entry.parameters.keys() == costly else books.runs).append(entry)
    return books


def noted_run(parameters: Parameters, stage: str | None, note: dict[str, Any]) -> GeneratorRun:
    """A one-arm generator run. Its metadata is the one place that both JSON and SQL keep."""
    return GeneratorRun(
        arms=[Arm(parameters)], gen_metadata={NOTE_KEY: note}, generation_node_name=stage
    )


def note_of(trial: BaseTrial) -> dict[str, Any]:
    runs = trial.generator_runs
    return (runs[0].gen_metadata or {}).get(NOTE_KEY, {}) if runs else {}


def _entries(experiment: Experiment) -> Iterator[Entry]:
    latest_round = 0
    for index, trial in sorted(experiment.trials.items()):
        note = note_of(trial)
        round_ = note.get("round", latest_round)
        latest_round = max(latest_round, round_)
        abandoned = {arm.name for arm in trial.abandoned_arms}
        for arm in trial.arms:
            status = FAILED if arm.name in abandoned else _STATUS.get(trial.status, FAILED)
            yield Entry(index, arm.name, arm.parameters, status, round_, note)
