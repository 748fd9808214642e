"""An experiment's trials as a campaign's records. Its progress is stored nowhere else."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ax.core.data import MAP_KEY, Data, DataRow
from ax.core.experiment import Experiment
from ax.core.trial_status import TrialStatus

from botorch_galvanic.ax.misreports import SUFFIX, Report
from botorch_galvanic.ax.notes import NOTE_KEY, note_of
from botorch_galvanic.ax.outcomes import Outcomes
from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.campaign.records import Environment, Records, Result, Run, State, having
from botorch_galvanic.space import Point

MAX_LISTED = 10
# Every other status counts as failed. A trial that was stopped early has no final result.
_STATES: dict[TrialStatus, State] = {
    TrialStatus.COMPLETED: "done",
    TrialStatus.RUNNING: "pending",
    TrialStatus.STAGED: "pending",
    TrialStatus.CANDIDATE: "pending",
}


@dataclass(frozen=True, kw_only=True)
class ArmRun(Run):
    """A run whose id is its trial's index. `measured` names the inputs that it reported itself."""

    arm: str
    measured: frozenset[str]


Reading = Environment | ArmRun | str | int | None
"""An arm's record; else what is wrong with its data, or its trial if a result is left out."""


class Reader:
    """Ax asks again after every result, so an arm is read anew only when its facts have changed."""

    def __init__(self) -> None:
        self._problem: object = None
        self._readings: dict[tuple[int, str], tuple[tuple, Reading]] = {}

    def records(
        self, experiment: Experiment, parameters: Parameters, outcomes: Outcomes
    ) -> Records:
        """The trials at the values really used."""
        if (problem := problem_of(experiment)) != self._problem:
            self._problem, self._readings = problem, {}
        reported, readings = latest_results(experiment.data), []
        for index, round_, note in _rounds(experiment):
            trial = experiment.trials[index]
            abandoned = {arm.name for arm in trial.abandoned_arms}
            known = trial.run_metadata.get(NOTE_KEY, {})
            for arm in trial.arms:
                status = "failed" if arm.name in abandoned else _STATES.get(trial.status, "failed")
                key = index, arm.name
                facts = arm.parameters, status, round_, note, known, reported.get(key, {})
                if key not in self._readings or self._readings[key][0] != facts:
                    self._readings[key] = (
                        facts,
                        _read(parameters, outcomes, index, arm.name, *facts),
                    )
                readings.append(self._readings[key][1])
        _refuse([reading for reading in readings if isinstance(reading, str)])
        _warn_of_left_out([reading for reading in readings if isinstance(reading, int)])
        environments = [reading for reading in readings if isinstance(reading, Environment)]
        runs = [reading for reading in readings if isinstance(reading, ArmRun)]
        _warn_of_late_corrections(environments, runs)
        return Records(environments, runs)


def problem_of(experiment: Experiment) -> str:
    """It changes whenever the search space, the objective or a constraint does."""
    return repr((experiment.search_space, experiment.optimization_config))


def latest_results(data: Data) -> dict[tuple[int, str], dict[str, tuple[float, float]]]:
    """The mean and standard error of each metric, by trial index and arm name."""
    frame = data.full_df
    if data.has_step_column:
        frame = frame.sort_values(MAP_KEY, kind="stable", na_position="last")
    results: dict = defaultdict(dict)
    columns = (frame[name].tolist() for name in ("trial_index", "arm_name", "metric_name"))
    for trial, arm, metric, mean, sem in zip(*columns, frame["mean"], frame["sem"], strict=True):
        # One NaN object for all, so that unchanged results compare equal.
        results[trial, arm][metric] = (mean, math.nan if math.isnan(sem) else sem)
    return results


def data_row(experiment: Experiment, trial: int, arm: str, metric: str, result: Result) -> DataRow:
    sem = math.nan if result.sd is None else result.sd
    return DataRow(trial, arm, metric, experiment.metrics[metric].signature, result.value, sem)


def _rounds(experiment: Experiment) -> Iterator[tuple[int, int, dict]]:
    """Each trial's index, round and note. A trial from elsewhere joins the latest round."""
    latest = 0
    for index, trial in sorted(experiment.trials.items()):
        note = note_of(trial)
        yield index, note.get("round", latest), note
        latest = max(latest, note.get("round", 0))


def _read(
    parameters: Parameters,
    outcomes: Outcomes,
    index: int,
    arm: str,
    values: Point,
    status: State,
    round_: int,
    note: dict,
    known: dict,
    results: dict[str, tuple[float, float]],
) -> Reading:
    """An arm of just the costly parameters is an environment."""
    is_run = values.keys() != set(parameters.environment)
    asked = parameters.point(values, parameters.names if is_run else parameters.environment)
    if asked is None:
        means = (results[name][0] for name in outcomes.metrics if name in results)
        return index if status == "done" and any(map(math.isfinite, means)) else None
    report = Report(index, values, results if status == "done" else {}, parameters)
    if status == "done" and (problem := report.problem(outcomes.metrics, is_run=is_run)):
        return problem
    # What was asked for elsewhere never holds a round up, which round 0 stands for.
    late = status == "pending" and "round" not in note
    shared: dict[str, Any] = {"id": index, "round": 0 if late else round_, "status": status}
    shared["point"] = asked | report.measured
    if not is_run:
        return Environment(**shared, proposed=note.get("proposed", asked))
    found = outcomes.with_sums(_results(report.results, known))
    shared |= {
        "environment": note.get("parent"),
        "results": found,
        "real": parameters.is_real(parameters.backfill | values),
    }
    return ArmRun(**shared, arm=arm, measured=frozenset(report.measured))


def _results(reported: dict[str, tuple[float, float]], known: dict) -> dict[str, Result]:
    """`known` has the shared errors, and the values that the user has confirmed."""
    shared, confirmed = known.get("shared_sd", {}), known.get("confirmed", {})
    return {
        metric: Result(
            mean,
            None if math.isnan(sem) else sem,
            shared.get(metric),
            # Older SQL storage kept ten decimals.
            metric in confirmed and round(confirmed[metric], 10) == round(mean, 10),
        )
        for metric, (mean, sem) in reported.items()
        if math.isfinite(mean)
    }


def _refuse(problems: list[str]) -> None:
    if len(problems) > MAX_LISTED:
        problems[MAX_LISTED:] = [f"{len(problems) - MAX_LISTED} more trials are affected."]
    if problems:
        last = "To give a trial up, call botorch_galvanic.ax.discard_trial(client, trial_index)."
        raise ValueError("\n".join([*problems, last]))


def _warn_of_left_out(trials: list[int]) -> None:
    if trials:
        warnings.warn(
            f"The model leaves out {len(trials)} completed trials, starting with "
            f"{trials[:MAX_LISTED]}: each lacks a parameter, has a choice or fixed value that "
            "is not in the search space, or is not positive on a log scale.",
            stacklevel=3,
        )


def _warn_of_late_corrections(environments: list[Environment], runs: list[ArmRun]) -> None:
    parents: dict[int | None, Environment] = {entry.id: entry for entry in environments}
    changed = {
        parent.id
        for run in having("done", runs)
        if (parent := parents.get(run.environment)) and parent.point != parent.proposed
        for name in parent.point.keys() - run.measured
        if run.point[name] != parent.point[name]
    }
    if changed:
        warnings.warn(
            f"The measured values of trials {sorted(changed)} changed after their geometries were "
            "handed out. Those runs keep the values in their arms. To correct a run, attach "
            f"<parameter>{SUFFIX} to it too.",
            stacklevel=3,
        )
