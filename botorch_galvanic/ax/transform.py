"""The domain's columns as an Ax transform, so that stock analyses see the model's own inputs."""

from typing import Any

import pandas as pd
from ax.adapter.data_utils import ExperimentData
from ax.adapter.transforms.base import Transform
from ax.core.observation import ObservationFeatures
from ax.core.parameter import ParameterType, RangeParameter
from ax.core.search_space import SearchSpace

from .books import Parameters
from .domain import Domain


class ToModelColumns(Transform):
    """Parameters to the coordinates of the adapter's `domain`."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.domain: Domain = arguments["adapter"].domain
        self._originals: dict[tuple[float, ...], Parameters] = {}

    def transform_search_space(self, search_space: SearchSpace) -> SearchSpace:
        bounds = zip(self.domain.column_names, self.domain.model_bounds().T.tolist(), strict=True)
        return SearchSpace([RangeParameter(name, ParameterType.FLOAT, *b) for name, b in bounds])

    def transform_experiment_data(self, experiment_data: ExperimentData) -> ExperimentData:
        arms = experiment_data.arm_data
        rows = self._rows(arms[self.domain.names].to_dict("records"))
        columns = pd.DataFrame(rows, index=arms.index, columns=self.domain.column_names)
        return ExperimentData(
            columns.assign(metadata=arms["metadata"]), experiment_data.observation_data
        )

    def transform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        given = [features for features in observation_features if features.parameters]
        for features, row in zip(given, self._rows([f.parameters for f in given]), strict=True):
            features.parameters = dict(zip(self.domain.column_names, row, strict=True))
        return observation_features

    def untransform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        """Only points that came through here go back, and Ax finds a trial by its exact values."""
        for features in observation_features:
            row = tuple(features.parameters.get(name) for name in self.domain.column_names)
            features.parameters = dict(self._originals.get(row, features.parameters))  # type: ignore[arg-type]
        return observation_features

    def _rows(self, points: list[Any]) -> list[list[float]]:
        rows = self.domain.coordinates(points, self.domain.names).tolist()
        self._originals.update(zip(map(tuple, rows), points, strict=True))
        return rows
