"""The domain's columns as an Ax transform, so that stock analyses see the model's own inputs."""

from itertools import groupby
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
        points: list[Any] = arms[self.domain.names].to_dict("records")
        rows = self.domain.coordinates(points, self.domain.names).tolist()
        self._originals = dict(zip(map(tuple, rows), points, strict=True))
        columns = pd.DataFrame(rows, index=arms.index, columns=self.domain.column_names)
        return ExperimentData(
            columns.assign(metadata=arms["metadata"]), experiment_data.observation_data
        )

    def transform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        for names, group in groupby(observation_features, key=lambda f: list(f.parameters)):
            if not self.domain.tunable(names):
                continue
            alike = list(group)
            rows = self.domain.coordinates([features.parameters for features in alike], names)
            columns = [self.domain.column_names[index] for index in self.domain.indices(names)]
            for features, row in zip(alike, rows.tolist(), strict=True):
                features.parameters = dict(zip(columns, row, strict=True))
        return observation_features

    def untransform_observation_features(
        self, observation_features: list[ObservationFeatures]
    ) -> list[ObservationFeatures]:
        """Only training points need the way back: Ax finds the best trial by its exact values."""
        for features in observation_features:
            row = tuple(features.parameters.get(name) for name in self.domain.column_names)
            features.parameters = dict(self._originals.get(row, features.parameters))  # type: ignore[arg-type]
        return observation_features
