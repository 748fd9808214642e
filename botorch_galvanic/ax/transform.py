"""The domain's columns as an Ax transform, so that stock analyses see the model's own inputs."""

from itertools import groupby
from typing import Any

import pandas as pd
import torch
from ax.adapter.data_utils import ExperimentData
from ax.adapter.transforms.base import Transform
from ax.core.observation import Observation, ObservationFeatures
from ax.core.parameter import ParameterType, RangeParameter
from ax.core.search_space import SearchSpace

from .books import Parameters
from .domain import Domain


class ToModelColumns(Transform):
    """Parameters to the coordinates of the adapter's `domain`."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.domain: Domain = arguments["adapter"].domain
        self._originals: dict[tuple, Parameters] = {}

    def transform_search_space(self, search_space: SearchSpace) -> SearchSpace:
        bounds = zip(self.domain.column_names, self.domain.model_bounds().T.tolist(), strict=True)
        columns = [RangeParameter(name, ParameterType.FLOAT, *ends) for name, ends in bounds]
        return SearchSpace(columns, search_space.parameter_constraints)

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
        """Training points come back exactly, because Ax finds the best trial by its values."""
        domain = self.domain
        for features in observation_features:
            if not features.parameters.keys() >= set(domain.column_names):
                continue
            row = tuple(features.parameters[name] for name in domain.column_names)
            if (point := self._originals.get(row)) is None:
                (point,) = domain.points(torch.tensor([row], dtype=torch.float64), domain.names)
            features.parameters = domain.completed(point, domain.names)
        return observation_features

    def untransform_observations(self, observations: list[Observation]) -> list[Observation]:
        """Predictions are in the user's units already, and Ax does not read their inputs."""
        return observations
