"""The choice parameter that tells a measurement of the real thing from a simulation of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from ax.core.parameter import ChoiceParameter
from ax.core.search_space import SearchSpace


@dataclass(frozen=True)
class Fidelity:
    """The parameter's name and its two labels. It is no input of the model."""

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


def checked_fidelity(option: Any) -> dict[str, Any] | None:
    """The user's option as plain values, which Ax can store."""
    if option is None:
        return None
    if not isinstance(option, Mapping) or len(option) != 1:
        raise ValueError(
            "fidelity must give one choice parameter and its label for the real thing, "
            f'as {{"source": "lab"}}, not {option!r}.'
        )
    return {str(name): np.asarray(label).tolist() for name, label in option.items()}
