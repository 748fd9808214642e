"""Lets Ax take a trial that has no result: in its log and its models, and in a user's runner.

Only environment trials see a change, and only our strategies make those.
"""

import logging
import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ax.api.protocols.utils import _APIMetric, _APIRunner
from ax.core import data_utils
from ax.core.base_trial import BaseTrial
from ax.core.data import Data, DataRow
from ax.utils.common.result import Ok

from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.ax.misreports import SUFFIX
from botorch_galvanic.ax.notes import is_environment_trial
from botorch_galvanic.ax.runner import IS_ENVIRONMENT, StaggeredRunner

# Ax's warning follows the completion at once, and does not say whose trial it is about.
_environment_completed = ContextVar[int | None]("environment_completed", default=None)


def allow_for_environments() -> None:
    for holder, name, around in (
        (BaseTrial, "mark_completed", _completing),
        (_APIRunner, "run", _running),
        (_APIMetric, "fetch_trial_data", _fetching),
        (data_utils, "_extract_observation_data", _observing),
    ):
        setattr(holder, name, wrapped(getattr(holder, name), around))
    logging.getLogger("ax.api.client").addFilter(_is_news)


def _completing(complete: Callable, trial: BaseTrial, *rest: Any, **options: Any) -> Any:
    _environment_completed.set(trial.index if is_environment_trial(trial) else None)
    return complete(trial, *rest, **options)


def _is_news(record: logging.LogRecord) -> bool:
    expected = f"Trial {_environment_completed.get()} marked COMPLETED but missing"
    return not str(record.msg).startswith(expected)


def _running(run: Callable, runner: Any, trial: BaseTrial) -> dict[str, Any]:
    try:
        return run(runner, trial)
    except (KeyError, TypeError) as error:
        if is_environment_trial(trial):
            error.add_note(
                f"Trial {trial.index} is an environment, which has only the parameters "
                f"{list(trial.arms[0].parameters)}. Derive {type(runner).__name__} from "
                f"botorch_galvanic.ax.{StaggeredRunner.__name__}, which hands it the runs alone."
            )
        raise


def _fetching(fetch: Callable, metric: Any, trial: BaseTrial, **options: Any) -> Any:
    """Ax asks every metric about every trial, and gives the trial up if one has no answer."""
    asks_for_a_result = not metric.name.endswith(SUFFIX)
    if trial.run_metadata.get(IS_ENVIRONMENT) and is_environment_trial(trial) and asks_for_a_result:
        names = trial.arms[0].name, metric.name, metric.signature
        return Ok(Data(data_rows=[DataRow(trial.index, *names, math.nan, math.nan, step=0)]))
    return fetch(metric, trial, **options)


def _observing(
    extract: Callable, experiment: Any, data_loader_config: Any, data: Any = None
) -> Any:
    """A stock model would standardize a metric that only environments report, over no rows."""
    runs = [i for i, trial in experiment.trials.items() if not is_environment_trial(trial)]
    if len(runs) < len(experiment.trials):
        data = (experiment.lookup_data() if data is None else data).filter(trial_indices=runs)
    return extract(experiment=experiment, data_loader_config=data_loader_config, data=data)
