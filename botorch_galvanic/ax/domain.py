"""An Ax search space as columns of numbers: tables for `Surrogate`, tensors for the planner."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from ax.core.parameter import DerivedParameter, FixedParameter, ParameterType
from ax.core.search_space import SearchSpace
from torch import Tensor

from botorch_galvanic.design import Region

from .books import Parameters
from .columns import CategoryColumns, columns_of
from .settings import Settings


class Domain:
    """Fixed and derived parameters have no column. Coordinates are log10 on a log scale."""

    def __init__(self, space: SearchSpace, settings: Settings) -> None:
        self.space = space
        self.names = list(space.parameters)
        self.environment = [name for name in self.names if name in settings.environment]
        self.columns = {
            name: columns_of(parameter, allow_log=settings.method != "paper")
            for name, parameter in space.tunable_parameters.items()
        }
        self.geometry = [name for name in self.names if name not in self.environment]
        self._check(settings.environment)
        self.column_names = [name for part in self.columns.values() for name in part.names]
        self.log_columns = [name for name, part in self.columns.items() if part.log]
        self.bounds: dict[Hashable, tuple[float, float]] = {
            name: (part.low, part.high) for part in self.columns.values() for name in part.names
        }

    def tunable(self, names: Sequence[str]) -> list[str]:
        return [name for name in self.columns if name in names]

    def indices(self, names: Sequence[str]) -> list[int]:
        parts = (self.columns[name] for name in self.tunable(names))
        return [self.column_names.index(column) for part in parts for column in part.names]

    def accepts(self, point: Parameters, names: Sequence[str]) -> bool:
        """Whether the model can use `point`, which need not be inside the bounds."""
        for name in names:
            if name in self.columns:
                if not self.columns[name].accepts(point.get(name)):
                    return False
            elif isinstance(parameter := self.space[name], FixedParameter) and (
                point.get(name, parameter.value) != parameter.value
            ):
                return False
        return True

    def can_take(self, name: str, value: Any) -> bool:
        """Whether a run can really have been made at `value`, which may be past the bounds."""
        whole = self.space[name].parameter_type is ParameterType.INT
        return self.accepts({name: value}, [name]) and (not whole or value % 1 == 0)

    def allows(self, point: Parameters, free: Sequence[str]) -> bool:
        """Whether the parameters `free` of `point` could be proposed. The others are facts."""
        if not all(self.space[name].validate(point.get(name)) for name in self.tunable(free)):
            return False
        return all(
            constraint.check(point)
            for constraint in self.space.parameter_constraints
            if point.keys() >= constraint.constraint_dict.keys()
            and constraint.constraint_dict.keys() & set(free)
        )

    def backfilled(self, point: Parameters, names: Sequence[str]) -> Parameters:
        """Trials from before a parameter was added take the value declared for them."""
        if len(point) >= len(names):
            return point
        return {k: v for k, v in self.space.backfill_values().items() if k in names} | point

    def completed(self, point: Parameters, names: Sequence[str]) -> Parameters:
        """The parameters `names`, with the fixed and derived ones among them filled in."""
        point = dict(point)
        for name in names:
            if isinstance(parameter := self.space[name], FixedParameter):
                point[name] = parameter.value
            elif isinstance(parameter, DerivedParameter):
                point[name] = parameter.compute(point)
        return {name: point[name] for name in names}

    def table(self, points: Sequence[Parameters]) -> pd.DataFrame:
        """The points in the user's units."""
        parts = [part.numbers([p[name] for p in points]) for name, part in self.columns.items()]
        return pd.DataFrame(np.hstack(parts), columns=self.column_names)

    def coordinates(self, points: Sequence[Parameters], names: Sequence[str]) -> Tensor:
        """`len(points) x` the number of columns of `names`."""
        parts = [
            part.scaled(part.numbers([point[name] for point in points]))
            for name, part in self.columns.items()
            if name in names
        ]
        return torch.from_numpy(np.hstack(parts))

    def points(self, coordinates: Tensor, names: Sequence[str]) -> list[Parameters]:
        """The inverse of `coordinates`, onto exact allowed values."""
        parts = {name: self.columns[name] for name in self.tunable(names)}
        ends = np.cumsum([len(part.names) for part in parts.values()])[:-1]
        return [
            {
                name: part.value(cells)
                for (name, part), cells in zip(parts.items(), np.split(row, ends), strict=True)
            }
            for row in coordinates.detach().cpu().numpy()
        ]

    def model_bounds(self) -> Tensor:
        """`2 x d`."""
        parts = [part for part in self.columns.values() for _ in part.names]
        ends = [part.scaled(np.array([part.low, part.high])) for part in parts]
        return torch.from_numpy(np.stack(ends, axis=1))

    def region(self, fixed: Parameters) -> Region:
        """Where to choose from, with the parameters `fixed` held at their values."""
        levels: dict[int, Tensor] = {}
        one_hot = []
        for name, part in self.columns.items():
            columns = self.indices([name])
            if name in fixed:
                levels |= dict(zip(columns, self.coordinates([fixed], [name]).T, strict=True))
            elif isinstance(part, CategoryColumns) and part.one_hot:
                one_hot.append(columns)
            elif part.levels is not None:
                levels[columns[0]] = torch.from_numpy(part.scaled(part.levels))
        constraints = self.space.parameter_constraints
        rows = [[c.constraint_dict.get(name, 0) for name in self.column_names] for c in constraints]
        A = torch.from_numpy(np.array(rows, dtype=float))
        b = torch.from_numpy(np.array([constraint.bound for constraint in constraints], float))
        return Region(
            self.model_bounds(),
            levels=levels,
            one_hot=one_hot,
            constraints=(A, b) if constraints else None,
        )

    def _check(self, environment: Sequence[str]) -> None:
        if unknown := [name for name in environment if name not in self.names]:
            raise ValueError(f"environment names {unknown}, but the parameters are {self.names}.")
        if self.space.is_hierarchical:
            raise ValueError("The strategy does not support dependent_parameters.")
        if any(constraint.is_equality for constraint in self.space.parameter_constraints):
            raise ValueError(
                "The strategy does not support equality constraints. Make one of the parameters "
                "a DerivedParameterConfig of the others."
            )
        costly = self.tunable(environment)
        if len(costly) == len(self.columns):
            raise ValueError(
                f"environment={list(environment)} leaves no geometry parameter to vary. If all "
                "inputs cost the same, use one_stage_strategy()."
            )
        if environment and not costly:
            raise ValueError(f"environment={list(environment)} has no parameter that can vary.")
        for name in environment:
            parameter = self.space[name]
            if isinstance(parameter, DerivedParameter) and (
                sources := sorted(parameter.parameter_names_to_weights.keys() - set(environment))
            ):
                raise ValueError(f"{name} is in the environment, but derives from {sources}.")
