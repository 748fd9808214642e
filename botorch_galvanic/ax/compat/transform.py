"""The space's columns as an Ax transform, so that stock analyses see the model's own inputs."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from ax.adapter.data_utils import ExperimentData
from ax.adapter.transforms.base import Transform
from ax.core.observation import Observation, ObservationFeatures
from ax.core.parameter import ParameterType, RangeParameter
from ax.core.search_space import SearchSpace

from botorch_galvanic.ax.parameters import Parameters
from botorch_galvanic.space import Point, Space


class ToModelColumns(Transform):
    """Parameters to the coordinates of the adapter's campaign, and last a 1 for the real thing."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.space: Space = arguments["adapter"].campaign.space
        self.parameters: Parameters = arguments["adapter"].translation
        self._flag = [self.parameters.fidelity.name] if self.parameters.fidelity else []
        self.columns = [*self.space.columns, *self._flag]
        self._originals: dict[tuple, Point] = {}

    def transform_search_space(self, search_space: SearchSpace) -> SearchSpace:
        boxes = self.space.bounds.T.tolist() + [[0, 1]] * len(self._flag)
        bounds = zip(self.columns, boxes, strict=True)
        columns = [RangeParameter(name, ParameterType.FLOAT, *ends) for name, ends in bounds]
        return SearchSpace(columns, search_space.parameter_constraints)

    def transform_experiment_data(self, experiment_data: ExperimentData) -> ExperimentData:
        arms = experiment_data.arm_data
        rows = self.space.encode(arms).tolist()
        points: list[Any] = arms[self.space.names].to_dict("records")
        self._originals = dict(zip(map(tuple, rows), points, strict=True))
        columns = pd.DataFrame(rows, index=arms.index, columns=self.space.columns)
        for name in self._flag:
            columns[name] = [self._is_real(label) for label in arms[name]]
        return ExperimentData(
            columns.assign(metadata=arms["metadata"]), experiment_data.observation_data
        )

    def transform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        for names, group in groupby(observation_features, key=lambda f: list(f.parameters)):
            if (space := self.space.only(names)).inputs:
                alike = list(group)
                rows = space.encode([features.parameters for features in alike])
                for features, row in zip(alike, rows.tolist(), strict=True):
                    flag = {
                        k: self._is_real(features.parameters[k]) for k in self._flag if k in names
                    }
                    features.parameters = dict(zip(space.columns, row, strict=True)) | flag
        return observation_features

    def untransform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        """Training points come back exactly, because Ax finds the best trial by its values."""
        for features in observation_features:
            if features.parameters.keys() >= set(self.space.columns):
                row = tuple(features.parameters[name] for name in self.space.columns)
                point = self._originals.get(row) or self.space.points(np.array([row]))[0]
                real = any(features.parameters.get(name) != 0 for name in self._flag)
                features.parameters = self.parameters.arm(point, real)
        return observation_features

    def untransform_observations(self, observations: list[Observation]) -> list[Observation]:
        """Predictions are in the user's units already, and Ax does not read their inputs."""
        return observations

    def _is_real(self, label: Any) -> float:
        return float(self.parameters.is_real(dict.fromkeys(self._flag, label)))
