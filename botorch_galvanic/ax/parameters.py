"""An Ax search space as a `Space`. Fixed and derived parameters and the fidelity are no inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from ax.core.parameter import (
    ChoiceParameter,
    DerivedParameter,
    FixedParameter,
    ParameterType,
    RangeParameter,
)
from ax.core.search_space import SearchSpace

from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.space import ChoiceInput, Input, LinearConstraint, NumberInput, Point, Space


@dataclass(frozen=True)
class Fidelity:
    """The choice parameter that tells a measurement from a simulation, and its two labels."""

    name: str
    real: Any
    simulated: Any

    @classmethod
    def of(cls, search_space: SearchSpace, option: Mapping[str, Any]) -> Self:
        ((name, real),) = option.items()
        parameter = search_space.parameters.get(name)
        if not isinstance(parameter, ChoiceParameter) or len(parameter.values) != 2:
            raise ValueError(
                f"fidelity names {name!r}, which must be a choice parameter with two labels, one "
                f"for the simulation and one for the real thing. The experiment has "
                f"{parameter or list(search_space.parameters)}."
            )
        if real not in parameter.values:
            raise ValueError(f"fidelity: {name} has the labels {parameter.values}, not {real!r}.")
        position = parameter.values.index(real)
        return cls(name, parameter.values[position], parameter.values[1 - position])

    def label(self, real: bool) -> dict[str, Any]:
        return {self.name: self.real if real else self.simulated}


class Parameters:
    """Translates between an arm's parameters and a point of `space`."""

    def __init__(self, search_space: SearchSpace, settings: NodeSettings) -> None:
        self.declared, self.names = search_space, list(search_space.parameters)
        self.environment = [name for name in self.names if name in settings.environment]
        self.fidelity = Fidelity.of(search_space, settings.fidelity) if settings.fidelity else None
        tunable, setpoints = dict(search_space.tunable_parameters), settings.setpoints or {}
        if self.fidelity:
            del tunable[self.fidelity.name]
        _check_split(search_space, set(tunable), settings.environment)
        self.space = Space(
            [replace(_input(each), **setpoints.get(name, {})) for name, each in tunable.items()],
            [name for name in self.environment if name in tunable],
            [
                LinearConstraint(constraint.constraint_dict, constraint.bound)
                for constraint in search_space.parameter_constraints
            ],
        )
        self._inputs = {entry.name: entry for entry in self.space.inputs}
        self.backfill = search_space.backfill_values()

    def point(self, arm: Point, names: Sequence[str]) -> Point | None:
        """The inputs among `names`, or None if the model cannot use this arm."""
        # Trials from before a parameter was added take the value declared for them.
        arm = self.backfill | arm
        if all(self._accepts(name, arm) for name in names):
            return {name: arm[name] for name in names if name in self._inputs}
        return None

    def is_real(self, arm: Point) -> bool:
        """Whether `arm` is a measurement of the real thing."""
        return self.fidelity is not None and arm.get(self.fidelity.name) == self.fidelity.real

    def checked_point(self, row: Point, inputs: Sequence[str]) -> Point:
        """The `inputs` in a table's row, which must not contradict a fixed parameter."""
        for name in dict.fromkeys([*inputs, *filter(row.__contains__, self.names)]):
            if not self.can_take(name, value := row.get(name)):
                raise ValueError(f"{name} is {value!r}, which {self.declared[name]} cannot take")
        return {name: row[name] for name in inputs}

    def can_take(self, name: str, value: Any) -> bool:
        """Whether a run can really have been made at `value`, which may be past the bounds."""
        whole = self.declared[name].parameter_type is ParameterType.INT
        return self._accepts(name, {name: value}) and (not whole or value % 1 == 0)

    def arm(self, point: Point, real: bool = False) -> Point:
        """A run's or an environment's point in Ax's types, with all its other parameters."""
        names = self.names if len(point) == len(self._inputs) else self.environment
        label = self.fidelity.label(real) if self.fidelity else {}
        return completed(self.declared, point | label, names)

    def _accepts(self, name: str, arm: Point) -> bool:
        if name in self._inputs:
            return self._inputs[name].accepts(arm.get(name))
        parameter = self.declared[name]
        if isinstance(parameter, FixedParameter):
            return arm.get(name, parameter.value) == parameter.value
        if self.fidelity and name == self.fidelity.name:
            return arm.get(name) in (self.fidelity.real, self.fidelity.simulated)
        return True


def completed(search_space: SearchSpace, point: Point, names: Sequence[str]) -> Point:
    """The parameters `names`, from the values in `point` of those that can vary."""
    arm: Point = {name: search_space[name].python_type(value) for name, value in point.items()}
    for name in names:
        if isinstance(parameter := search_space[name], FixedParameter):
            arm[name] = parameter.value
        elif isinstance(parameter, DerivedParameter):
            arm[name] = parameter.compute(arm)
    return {name: arm[name] for name in names}


def evenly_spaced(levels: np.ndarray) -> bool:
    return bool(np.allclose(np.diff(levels), levels[1] - levels[0], rtol=1e-6, atol=0))


def _input(parameter: Any) -> Input:
    if isinstance(parameter, RangeParameter):
        digits = 0 if parameter.parameter_type is ParameterType.INT else parameter.digits
        step = None if digits is None else 10.0**-digits
        ends = float(parameter.lower), float(parameter.upper)
        return NumberInput(parameter.name, *ends, parameter.log_scale, step)
    if not (parameter.is_numeric and parameter.is_ordered):
        return ChoiceInput(parameter.name, parameter.values, parameter.is_ordered)
    levels = sorted(map(float, parameter.values))
    # Ax guesses a log scale for steps from 1 to 100, although step_size declares a linear one.
    log = parameter.log_scale and not evenly_spaced(np.array(levels))
    return NumberInput(parameter.name, levels[0], levels[-1], log, values=tuple(levels))


def _check_split(space: SearchSpace, inputs: set[str], environment: Sequence[str]) -> None:
    if unknown := [name for name in environment if name not in space.parameters]:
        raise ValueError(
            f"environment names {unknown}, but the parameters are {list(space.parameters)}."
        )
    if space.is_hierarchical:
        raise ValueError("The strategy does not support dependent_parameters.")
    if any(constraint.is_equality for constraint in space.parameter_constraints):
        raise ValueError(
            "The strategy does not support equality constraints. Make one of the parameters "
            "a DerivedParameterConfig of the others."
        )
    if inputs <= set(environment):
        raise ValueError(
            f"environment={list(environment)} leaves no geometry parameter to vary. If all "
            "inputs cost the same, use one_stage_strategy()."
        )
    if environment and inputs.isdisjoint(environment):
        raise ValueError(f"environment={list(environment)} has no parameter that can vary.")
    for name in environment:
        if isinstance(parameter := space[name], DerivedParameter) and (
            sources := sorted(parameter.parameter_names_to_weights.keys() - set(environment))
        ):
            raise ValueError(f"{name} is in the environment, but derives from {sources}.")
