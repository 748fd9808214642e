"""Runners for `Client.run_trials`: a base for one's own, and one that calls a simulator."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from typing import Any

from ax.api.protocols.metric import IMetric
from ax.api.protocols.runner import IRunner
from ax.core.base_trial import BaseTrial
from ax.core.trial_status import TrialStatus

from botorch_galvanic.ax.notes import is_environment_trial
from botorch_galvanic.execution import Simulator, SimulatorPool, outcome

RESULT, FAILURE, IS_ENVIRONMENT, FIRST_METRIC = "result", "failure", "is_environment", "metric"


class StaggeredRunner(IRunner):
    """An `IRunner` whose `run_trial`, `poll_trial` and `stop_trial` see only the runs.

    Derive your runner from it in place of `IRunner`. An environment's trial completes at once,
    unless you override `run_environment` and `poll_environment`. Of your metrics, only those named
    `<parameter>_measured` are asked about it.

    Example:
        >>> from ax.api.protocols.metric import IMetric
        >>> from ax.core.trial_status import TrialStatus
        >>> from botorch_galvanic.ax import StaggeredRunner, read_tables
        >>> from botorch_galvanic.demo import example_client
        >>> class Rig(StaggeredRunner):
        ...     def run_trial(self, trial_index, parameterization):
        ...         return {"current": 100 * parameterization["film_thickness"]}
        ...     def poll_trial(self, trial_index, trial_metadata):
        ...         return TrialStatus.COMPLETED
        >>> class Ammeter(IMetric):
        ...     def fetch(self, trial_index, trial_metadata):
        ...         return 0, trial_metadata["current"]
        >>> client = example_client()
        >>> client.configure_runner(Rig())
        >>> client.configure_metrics([Ammeter("current")])
        >>> client.run_trials(max_trials=2, parallelism=2)
        >>> read_tables(client)[1]["trial_status"].tolist()
        ['completed', 'completed']
    """

    def run_environment(
        self, trial_index: int, parameterization: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Start to set or measure an environment, and return its metadata as `run_trial` does.

        Args:
            trial_index: The environment's trial.
            parameterization: The costly parameters.
        """
        return {}

    def poll_environment(self, trial_index: int, trial_metadata: Mapping[str, Any]) -> TrialStatus:
        """The status of an environment. Its runs are proposed once that is `COMPLETED`.

        Args:
            trial_index: The environment's trial.
            trial_metadata: What `run_environment` returned.
        """
        return TrialStatus.COMPLETED

    def run(self, trial: BaseTrial) -> dict[str, Any]:
        if not is_environment_trial(trial):
            return super().run(trial)
        return self.run_environment(trial.index, trial.arms[0].parameters) | {IS_ENVIRONMENT: True}

    def poll_trial_status(self, trials: Iterable[BaseTrial]) -> dict[TrialStatus, set[int]]:
        statuses = defaultdict(set)
        for trial in trials:
            poll = self.poll_environment if is_environment_trial(trial) else self.poll_trial
            statuses[poll(trial.index, trial.run_metadata)].add(trial.index)
        return statuses

    def stop(self, trial: BaseTrial, reason: str | None = None) -> dict[str, Any]:
        return {} if is_environment_trial(trial) else super().stop(trial, reason)


class SimulatorRunner(StaggeredRunner):
    """Runs each trial as `simulator(**parameters)`.

    An environment's trial has nothing to simulate, and completes at once. A run that raises,
    crashes or times out fails, with the reason under "failure" in its `run_metadata`.

    A saved client keeps the results but not the simulator: call `configure_runner` after a load.

    Args:
        simulator: It returns the objective's value, a pair of that and its standard error, or a
            mapping from the names of metrics to either.
        executor: Any `concurrent.futures.Executor`. By default each run has a process of its own.
        timeout: The seconds after which a run is killed and fails.

    Example:
        >>> from concurrent.futures import ThreadPoolExecutor
        >>> from botorch_galvanic.ax import SimulatorMetric, SimulatorRunner, read_tables
        >>> from botorch_galvanic.demo import example_client
        >>> client = example_client()
        >>> client.configure_runner(SimulatorRunner(lambda **inputs: 0.01, ThreadPoolExecutor()))
        >>> client.configure_metrics([SimulatorMetric("current")])
        >>> client.run_trials(max_trials=2, parallelism=2)
        >>> read_tables(client)[1]["trial_status"].tolist()
        ['completed', 'completed']
    """

    def __init__(
        self,
        simulator: Simulator | None = None,
        executor: Executor | None = None,
        timeout: float | None = None,
    ) -> None:
        self._pool = None if simulator is None else SimulatorPool(simulator, executor, timeout)
        self._futures: dict[int, Future] = {}

    @classmethod
    def serialize_init_args(cls, obj: Any) -> dict[str, Any]:
        return {}

    def run(self, trial: BaseTrial) -> dict[str, Any]:
        # A bare number is the result of the first metric that asks for one.
        config, metrics = trial.experiment.optimization_config, trial.experiment.metrics
        names = [*(config.objective.metric_names if config else ()), *metrics]
        ours = (name for name in names if isinstance(metrics[name], SimulatorMetric))
        return super().run(trial) | {FIRST_METRIC: next(ours, None)}

    def run_trial(self, trial_index: int, parameterization: Mapping[str, Any]) -> dict[str, Any]:
        if self._pool is None:
            raise ValueError("The runner has no simulator. Pass a new one to configure_runner.")
        self._futures[trial_index] = self._pool.submit(parameterization)
        return {}

    def poll_trial(self, trial_index: int, trial_metadata: Any) -> TrialStatus:
        # The outcome goes into the trial's own metadata, where the metric and a save find it.
        if (future := self._futures.get(trial_index)) is not None:
            if not future.done():
                return TrialStatus.RUNNING
            found = outcome(self._futures.pop(trial_index))
            trial_metadata |= {FAILURE: found.failure} if found.failure else {RESULT: found.value}
        if RESULT in trial_metadata:
            return TrialStatus.COMPLETED
        trial_metadata.setdefault(FAILURE, "the process that ran it has ended")
        return TrialStatus.FAILED

    def stop_trial(self, trial_index: int, trial_metadata: Mapping[str, Any]) -> dict[str, Any]:
        if (future := self._futures.pop(trial_index, None)) is not None:
            future.cancel()
        return {}


class SimulatorMetric(IMetric):
    """The result of this `name` that `SimulatorRunner` got, or NaN if a trial has none.

    Example:
        >>> from botorch_galvanic.ax import SimulatorMetric
        >>> SimulatorMetric("peak").fetch(0, {"result": {"current": 0.2, "peak": 3.0}})
        (0, 3.0)
    """

    @classmethod
    def is_available_while_running(cls) -> bool:
        return False

    def fetch(self, trial_index: int, trial_metadata: Mapping[str, Any]) -> tuple[int, Any]:
        found = trial_metadata.get(RESULT)
        if not isinstance(found, Mapping):
            found = {trial_metadata.get(FIRST_METRIC, self.name): found}
        if (result := found.get(self.name)) is None:
            return 0, math.nan
        # Ax's storage turns a pair into a list.
        return 0, tuple(result) if isinstance(result, list) else result
