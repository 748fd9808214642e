"""What the nodes of one strategy share. All of it is a cache of what the trials imply."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ax.adapter.base import Adapter
from ax.core.experiment import Experiment

from .adapter import SurrogateAdapter, adapter_without_model
from .books import COMPLETED, Parameters, having, read_books
from .due import plan_next_batch
from .fits import Models
from .precision import exact_outcomes, restore_outcomes
from .schedule import Batch, due_stage
from .settings import Settings
from .state import LEAST_RUNS, State

T = TypeVar("T")


class Campaign:
    """Ax asks the same questions several times for every trial, so the answers are remembered."""

    def __init__(self, settings: Settings, saved_outcomes: list[list]) -> None:
        self.settings = settings
        self.requested: Batch | None = None
        self._saved_outcomes = saved_outcomes
        self._fits: dict[str, Models] = {}
        self._answers: dict[str, tuple[object, object, Any]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Campaign) and self.settings == other.settings

    def __reduce__(self) -> tuple:
        return Campaign, (self.settings, self._saved_outcomes)

    def due_stage(self, experiment: Experiment) -> str:
        if self.requested is not None:
            return self.requested.stage

        def work_out() -> str:
            return due_stage(read_books(experiment, self.settings.environment), self.settings)

        return self._remembered("stage", experiment, None, work_out)

    def state(self, experiment: Experiment) -> State:
        self.restore(experiment)
        read = partial(State.read, experiment, self.settings, self._fits)
        return self._remembered("state", experiment, _configuration(experiment), read)

    def next_batch(self, experiment: Experiment, fixed: Parameters) -> Batch:
        if self.requested is not None:
            return self.requested
        plan = partial(plan_next_batch, self.state(experiment), fixed)
        return self._remembered("batch", experiment, (_configuration(experiment), fixed), plan)

    def adapter(self, experiment: Experiment) -> Adapter:
        """Never fits or raises: `save_to_json_file` asks for it after emptying the file."""

        def make() -> Adapter:
            runs = read_books(experiment, self.settings.environment).runs
            if len(having(COMPLETED, runs)) < LEAST_RUNS:
                return adapter_without_model(experiment)
            return SurrogateAdapter(experiment, partial(self.state, experiment))

        return self._remembered("adapter", experiment, _configuration(experiment), make)

    def restore(self, experiment: Experiment) -> None:
        restore_outcomes(experiment, self._saved_outcomes)
        self._saved_outcomes = []

    def to_keep(self, experiment: Experiment) -> list[list]:
        self.restore(experiment)
        return exact_outcomes(experiment.data)

    def _remembered(
        self, question: str, experiment: Experiment, details: object, work_out: Callable[[], T]
    ) -> T:
        # Trials only move on in status, and attaching data replaces the Data object.
        counts = [len(trials) for trials in experiment.trial_indices_by_status.values()]
        data, key, answer = self._answers.get(question, (None, None, None))
        if data is not experiment.data or key != (counts, details):
            answer = work_out()
            self._answers[question] = (experiment.data, (counts, details), answer)
        return answer


def _configuration(experiment: Experiment) -> str:
    return repr((experiment.search_space, experiment.optimization_config))
