"""The campaign's surrogates behind Ax's adapter, for `Client.predict` and the stock analyses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ax.adapter.data_utils import ExperimentData
from ax.adapter.random import RandomAdapter
from ax.adapter.torch import TorchAdapter
from ax.adapter.transforms.derelativize import Derelativize
from ax.core.data import Data, DataRow
from ax.core.experiment import Experiment
from ax.core.observation import ObservationData, ObservationFeatures
from ax.core.search_space import SearchSpace
from ax.generators.random.sobol import SobolGenerator

from botorch_galvanic.learning import cross_validate

from .generator import SurrogateGenerator
from .misreports import SUFFIX
from .state import LEAST_RUNS, State
from .transform import ToModelColumns


def adapter_without_model(experiment: Experiment) -> RandomAdapter:
    """The class by which the stock analyses know that a campaign is still filling space."""
    return RandomAdapter(
        experiment=experiment, generator=SobolGenerator(), data=Data(), fit_on_init=False
    )


class SurrogateAdapter(TorchAdapter):
    """Models each metric that the runs report. It is set up when first used, not when made."""

    def __init__(self, experiment: Experiment, read_state: Callable[[], State]) -> None:
        self._deferred = (experiment, read_state)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_deferred" not in vars(self):
            raise AttributeError(name)
        experiment, read_state = deferred = vars(self).pop("_deferred")
        try:
            self._set_up(experiment, read_state())
        except BaseException:
            self.__dict__ = {"_deferred": deferred}
            raise
        return getattr(self, name)

    def _set_up(self, experiment: Experiment, state: State) -> None:
        self.domain = state.domain
        self._left_out: dict[str, np.ndarray] = {}
        reports = {name + SUFFIX for name in state.domain.names}
        self._modelled = {
            metric.signature: name
            for name, metric in experiment.metrics.items()
            if name == state.output
            or (name not in reports and len(state.runs_with(name)) >= LEAST_RUNS)
        }
        self._surrogates = {name: state.surrogate(name) for name in self._modelled.values()}
        self._runs = {name: state.runs_with(name) for name in self._modelled.values()}
        by_signature = {key: self._surrogates[name] for key, name in self._modelled.items()}
        rows = [
            DataRow(run.trial, run.arm, name, signature, *run.results[name])
            for signature, name in self._modelled.items()
            for run in self._runs[name]
        ]
        super().__init__(
            experiment=experiment,
            generator=SurrogateGenerator(by_signature),
            data=Data(data_rows=rows),
            transforms=[Derelativize, ToModelColumns],
        )

    def _transform_inputs_for_cv(
        self, cv_training_data: ExperimentData, cv_test_points: list[ObservationFeatures]
    ) -> tuple[ExperimentData, list[ObservationFeatures], SearchSpace]:
        return cv_training_data, [point.clone() for point in cv_test_points], self._model_space

    def _cross_validate(
        self,
        search_space: SearchSpace,
        cv_training_data: ExperimentData,
        cv_test_points: list[ObservationFeatures],
        use_posterior_predictive: bool = False,
    ) -> list[ObservationData]:
        """From the closed forms, with no refit. The SD is always that of a new run."""
        training = set(cv_training_data.arm_data.index)
        predictions = np.stack(
            [self._held_out(self._modelled[key], training, cv_test_points) for key in self.outcomes]
        )
        return [
            ObservationData(list(self.outcomes), mean, np.diag(sd**2))
            for mean, sd in predictions.transpose(1, 2, 0)
        ]

    def _held_out(
        self, metric: str, training: set, points: list[ObservationFeatures]
    ) -> np.ndarray:
        """`len(points) x 2`: the prediction and its SD."""
        surrogate, runs = self._surrogates[metric], self._runs[metric]
        held = [row for row, run in enumerate(runs) if (run.trial, run.arm) not in training]
        groups = np.arange(len(runs))
        groups[held] = -1
        if len(held) > 1 or metric not in self._left_out:
            table = cross_validate(surrogate, "loo", groups).predictions
            values = table[["predicted", "sd"]].to_numpy()
            if len(held) <= 1:
                self._left_out[metric] = values
        else:
            values = self._left_out[metric]
        arms = self._experiment.arms_by_name
        answers = []
        for point in points:
            rows = [
                row
                for row in held
                if runs[row].trial == point.trial_index
                and arms[runs[row].arm].parameters.items() <= point.parameters.items()
            ]
            if rows:
                answers.append(values[rows[0]])
            else:
                table = self.domain.table([point.parameters])
                answers.append(np.ravel(surrogate.predict(table, return_std=True)))
        return np.array(answers)
