"""The campaign's surrogates behind Ax's adapter, for `Client.predict` and the stock analyses."""

from typing import Any

import numpy as np
from ax.adapter.base import Adapter
from ax.adapter.data_utils import ExperimentData
from ax.adapter.random import RandomAdapter
from ax.adapter.torch import TorchAdapter
from ax.adapter.transforms.derelativize import Derelativize
from ax.core.data import Data
from ax.core.experiment import Experiment
from ax.core.observation import ObservationData, ObservationFeatures
from ax.core.search_space import SearchSpace
from ax.generators.random.sobol import SobolGenerator

from botorch_galvanic.ax.compat.generator import SurrogateGenerator
from botorch_galvanic.ax.compat.transform import ToModelColumns
from botorch_galvanic.ax.misreports import SUFFIX
from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.ax.trials import data_row
from botorch_galvanic.campaign.fits import LEAST_RUNS
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.learning import cross_validate


def adapter_of(experiment: Experiment, campaign: Campaign, parameters: Parameters) -> Adapter:
    """It models each metric that enough runs report, measurements aside."""
    reports = {name + SUFFIX for name in parameters.names} - set(campaign.names)
    modelled = {
        metric.signature: name
        for name, metric in experiment.metrics.items()
        if name not in reports
        and sum(not run.real for run in campaign.records.with_result(name)) >= LEAST_RUNS
    }
    if modelled:
        return SurrogateAdapter(experiment, campaign, parameters, modelled)
    # By this class the stock analyses know that a campaign is still filling space.
    return RandomAdapter(
        experiment=experiment, generator=SobolGenerator(), data=Data(), fit_on_init=False
    )


class SurrogateAdapter(TorchAdapter):
    """`modelled` gives the name of each metric to serve, by its signature."""

    def __init__(
        self,
        experiment: Experiment,
        campaign: Campaign,
        translation: Parameters,
        modelled: dict[str, str],
    ) -> None:
        self.campaign, self.translation, self._modelled = campaign, translation, modelled
        self._left_out: dict[str, np.ndarray] = {}
        self._surrogates = {name: campaign.surrogate(name) for name in modelled.values()}
        self._runs: dict[str, list[Any]] = {
            name: campaign.records.with_result(name) for name in modelled.values()
        }
        rows = [
            data_row(experiment, run.id, run.arm, name, run.results[name])
            for name in modelled.values()
            for run in self._runs[name]
        ]
        super().__init__(
            experiment=experiment,
            generator=SurrogateGenerator({k: self._surrogates[n] for k, n in modelled.items()}),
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
        held = [row for row, run in enumerate(runs) if (run.id, run.arm) not in training]
        groups = np.arange(len(runs))
        groups[held] = -1
        if len(held) > 1 or metric not in self._left_out:
            table = cross_validate(surrogate, "loo", groups).predictions
            values = table[["predicted", "sd"]].to_numpy()
            if len(held) <= 1:
                self._left_out[metric] = values
        else:
            values = self._left_out[metric]

        def answer(point: ObservationFeatures) -> np.ndarray:
            for row in held:
                is_in_trial = runs[row].id == point.trial_index
                if is_in_trial and runs[row].point.items() <= point.parameters.items():
                    return values[row]
            table = self.campaign.space.table([point.parameters])
            real = not self.translation.fidelity or self.translation.is_real(point.parameters)
            return np.ravel(surrogate.predict(table, return_std=True, real=real))

        return np.array(list(map(answer, points)))
