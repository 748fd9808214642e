"""A campaign to and from two tables: its runs and its environments."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from ax.api.client import Client
from ax.core.data import Data
from ax.core.experiment import Experiment
from ax.core.trial import Trial

from botorch_galvanic.ax.compat.client import experiment_of, update_database
from botorch_galvanic.ax.nodes import snapshot_of
from botorch_galvanic.ax.notes import NOTE_KEY, noted_run
from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.ax.trials import data_row
from botorch_galvanic.campaign import frames
from botorch_galvanic.campaign.records import Environment, Records, Run
from botorch_galvanic.campaign.schedule import ENVIRONMENT, GEOMETRY, holding_up
from botorch_galvanic.space import Point


def attach_tables(
    client: Client, runs: pd.DataFrame, environments: pd.DataFrame | None = None
) -> tuple[dict[Hashable, int], dict[Hashable, int]]:
    """Add rows as trials, far faster than `attach_trial`. Nothing is added if a row is bad.

    Args:
        client: A client with one of this package's strategies.
        runs: A column for each parameter that varies, and for at least one output. Optionally
            `<output>_sem`, `<output>_shared_sem`, the experiment's other metrics, `trial_status`
            ("completed", "pending" or "failed"), `round_index`, and `environment_id`, a label in
            the index of `environments`.
        environments: A column for each costly parameter, as measured. Optionally `trial_status`
            and `round_index`. A completed one that no run refers to gets geometries next.

    Returns:
        The trial index of each run and of each environment, by row label.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.ax import attach_tables
        >>> from botorch_galvanic.demo import example_client
        >>> run = {"temperature": 25, "film_thickness": 1e-4, "current": 0.013}
        >>> attach_tables(example_client(), pd.DataFrame([run], index=["A"]))
        ({'A': 12}, {})
    """
    now = snapshot_of(client)
    parameters, metrics = now.parameters, (now.outcomes.metrics, list(now.experiment.metrics))
    if environments is not None and len(environments) and not parameters.environment:
        raise ValueError("A one-stage strategy has no environments.")
    records = frames.from_frames(
        runs, environments, parameters.space, *metrics, parameters.checked_point
    )
    if parameters.fidelity and records.runs:
        if (name := parameters.fidelity.name) not in runs or runs[name].isna().any():
            raise ValueError(f"runs needs a column {name}, which says of each run what it is.")
        labelled = zip(records.runs, runs[name] == parameters.fidelity.real, strict=True)
        records = replace(records, runs=[replace(run, real=real) for run, real in labelled])
    new_runs, new_environments = attach_records(client, records)
    return (
        dict(zip(getattr(runs, "index", ()), new_runs, strict=True)),
        dict(zip(getattr(environments, "index", ()), new_environments, strict=True)),
    )


def attach_environment(client: Client, parameters: Mapping[str, Any], measured: bool = True) -> int:
    """Add an environment of your own choice. Once it is measured, it gets its geometries next.

    Args:
        client: A client with a staggered strategy.
        parameters: The value of each costly parameter.
        measured: If False, the trial is pending until you complete it.

    Returns:
        Its trial index.

    Example:
        >>> from botorch_galvanic.ax import attach_environment, next_batch
        >>> from botorch_galvanic.demo import example_client
        >>> trial = attach_environment(client := example_client(), {"temperature": 23.0})
        >>> {run["temperature"] for run in next_batch(client).values()}
        {23.0}
    """
    translation = snapshot_of(client).parameters
    if not set(translation.space.costly) <= parameters.keys() <= set(translation.environment):
        raise ValueError(
            f"An environment has the parameters {translation.environment}, not {list(parameters)}."
        )
    records = snapshot_of(client).campaign.records
    # It joins the round that is under way, or else starts one.
    under_way = records.awaiting_runs or holding_up(records)
    row = dict(parameters) | {
        frames.STATUS: "completed" if measured else "pending",
        frames.ROUND: max(1, records.last_round + (not under_way)),
    }
    return attach_tables(client, pd.DataFrame(), pd.DataFrame([row]))[1][0]


def read_tables(client: Client) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `client`'s runs and environments, by trial index, as `attach_tables` takes them.

    Example:
        >>> from botorch_galvanic.ax import read_tables
        >>> from botorch_galvanic.demo import example_client
        >>> runs, environments = read_tables(example_client())
        >>> len(runs), len(environments)
        (12, 0)
    """
    now = snapshot_of(client)
    campaign, parameters = now.campaign, now.parameters
    whole: Any = [
        [replace(record, point=_arm(parameters, record)) for record in records]
        for records in (campaign.records.environments, campaign.records.runs)
    ]
    limited = [name for name in campaign.limits if name in now.experiment.metrics]
    outputs = list(dict.fromkeys([*now.outcomes.metrics, *limited]))
    tables = frames.to_frames(Records(*whole), parameters.names, parameters.environment, outputs)
    return tables[0].rename_axis("trial_index"), tables[1].rename_axis("trial_index")


def attach_records(client: Client, records: Records) -> tuple[list[int], list[int]]:
    """The trial index that each run and each environment got. A negative round means the latest."""
    experiment = experiment_of(client)
    parameters = snapshot_of(client).parameters
    parents: dict[int | None, int] = {
        entry.id: _attach(experiment, parameters, entry, ENVIRONMENT, proposed=entry.proposed).index
        for entry in records.environments
    }
    trials, rows = [], []
    for run in records.runs:
        parent = parents.get(run.environment)
        stage = None if parent is None else GEOMETRY
        trials.append(trial := _attach(experiment, parameters, run, stage, parent=parent))
        known: dict[str, dict] = {}
        for name, result in run.results.items():
            rows.append(data_row(experiment, trial.index, trial.arms[0].name, name, result))
            if result.shared_sd is not None:
                known.setdefault("shared_sd", {})[name] = result.shared_sd
            if result.confirmed:
                known.setdefault("confirmed", {})[name] = result.value
        if known:
            trial.update_run_metadata({NOTE_KEY: known})
    if rows:
        experiment.attach_data(Data(data_rows=rows))
    update_database(client)
    return [trial.index for trial in trials], list(parents.values())


def _arm(parameters: Parameters, record: Run | Environment) -> Point:
    return parameters.arm(record.point, real=isinstance(record, Run) and record.real)


def _attach(
    experiment: Experiment,
    parameters: Parameters,
    record: Run | Environment,
    stage: str | None,
    parent: int | None = None,
    proposed: Point | None = None,
) -> Trial:
    note: dict[str, Any] = {"parent": parent}
    note |= {"round": record.round} if record.round >= 0 else {}
    note |= {"proposed": proposed} if proposed else {}
    trial = experiment.new_trial(noted_run(_arm(parameters, record), stage, note))
    trial.mark_running(no_runner_required=True)
    if record.status == "done":
        trial.mark_completed()
    elif record.status == "failed":
        trial.mark_failed()
    return trial
