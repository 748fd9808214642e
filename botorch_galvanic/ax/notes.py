"""What the strategy writes on the trials that it makes, so that a batch resumes after a load."""

from collections.abc import Sequence
from typing import Any

from ax.core.arm import Arm
from ax.core.base_trial import BaseTrial
from ax.core.experiment import Experiment
from ax.core.generator_run import GeneratorRun

from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.campaign.records import Records, having
from botorch_galvanic.campaign.schedule import MEASUREMENT, Batch, Proposal
from botorch_galvanic.space import Point

NOTE_KEY = "botorch_galvanic"


def noted_run(arm: Point, stage: str | None, note: dict[str, Any]) -> GeneratorRun:
    """A one-arm generator run. Both JSON and SQL keep its metadata."""
    return GeneratorRun(arms=[Arm(arm)], gen_metadata={NOTE_KEY: note}, generation_node_name=stage)


def note_of(trial: BaseTrial) -> dict[str, Any]:
    """Empty for a trial from elsewhere."""
    runs = trial.generator_runs
    return (runs[0].gen_metadata or {}).get(NOTE_KEY, {}) if runs else {}


def is_environment_trial(trial: BaseTrial) -> bool:
    return bool(note_of(trial)) and len(trial.arms[0].parameters) < len(trial.experiment.parameters)


class HandOut:
    """A batch, one run at a time. The first carries the rest, unless they are `stored` already."""

    def __init__(self, batch: Batch, parameters: Parameters, *, stored: bool) -> None:
        self.batch, self.parameters, self.stored, self.position = batch, parameters, stored, 0

    def next_run(self) -> GeneratorRun:
        proposal, *rest = self.batch.proposals[self.position :]
        self.position += 1
        if self.batch.stage == MEASUREMENT:
            # They are handed out at once, and leave a batch that is under way as it is.
            arm = self.parameters.arm(proposal.point, real=True)
            return noted_run(arm, MEASUREMENT, {"round": proposal.round})
        note: dict[str, Any] = {
            "split": sorted(self.parameters.environment),
            "stage": self.batch.stage,
            "round": proposal.round,
            "parent": proposal.environment,
            "left": len(rest),
        }
        if self.position == 1 and not self.stored:
            note["plan"] = [
                {"parameters": later.point, "round": later.round, "parent": later.environment}
                for later in rest
            ]
        return noted_run(self.parameters.arm(proposal.point), self.batch.stage, note)


def stored_batch(experiment: Experiment, parameters: Parameters) -> Batch | None:
    """What is still to be handed out of the latest batch with this split of the parameters."""
    split, inputs = sorted(parameters.environment), parameters.space.names
    trials = (experiment.trials[index] for index in sorted(experiment.trials, reverse=True))
    notes = (note for note in map(note_of, trials) if note.get("split") == split)
    latest = next(notes, None)
    if latest is None or not latest["left"]:
        return None
    plan: Sequence[dict] = next((n["plan"] for n in (latest, *notes) if "plan" in n), [])
    proposals = [
        Proposal({k: v for k, v in p["parameters"].items() if k in inputs}, p["round"], p["parent"])
        for p in plan[-latest["left"] :]
    ]
    return Batch(latest["stage"], proposals)


def still_wanted(batch: Batch | None, records: Records) -> Batch | None:
    """`batch` without the runs of environments that were given up since."""
    wanted = {None, *(entry.id for entry in having("done", records.environments))}
    proposals = [p for p in batch.proposals if p.environment in wanted] if batch else []
    return Batch(batch.stage, proposals) if batch and proposals else None
