"""Growing the domain in the middle of a campaign."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from ax.api.client import Client
from ax.core.parameter import ChoiceParameter, Parameter, ParameterType, RangeParameter

from .columns import evenly_spaced
from .internals import experiment_of, update_database


def expand_domain(client: Client, bounds: Mapping[str, Sequence[Any]]) -> None:
    """Grow the search space. All trials stay, and the next batch is planned in the larger one.

    Args:
        client: A client with any strategy.
        bounds: `(low, high)` for a range or a stepped range, and all the values for a choice.
    """
    space = experiment_of(client).search_space
    if unknown := [name for name in bounds if name not in space.tunable_parameters]:
        raise ValueError(f"Cannot expand {unknown}: only {[*space.tunable_parameters]} can vary.")
    # In place, because after run_trials the experiment refuses a new search space.
    for parameter in [_grown(space[name], _listed(name, new)) for name, new in bounds.items()]:
        space.update_parameter(parameter)
    update_database(client)


def _listed(name: str, new: Any) -> list[Any]:
    if isinstance(new, str) or not isinstance(new, Iterable):
        raise ValueError(f"{name} takes (low, high) or a list of values, not {new!r}.")
    return list(new)


def _grown(parameter: Any, new: list[Any]) -> Parameter:
    if parameter.is_numeric and not all(isinstance(value, Real) for value in new):
        raise ValueError(f"{parameter.name} takes numbers, not {new}.")
    is_range = isinstance(parameter, RangeParameter)
    stepped = not is_range and parameter.is_numeric and evenly_spaced(np.sort(parameter.values))
    if len(new) == 2 and (is_range or stepped):
        ends = [parameter.lower, parameter.upper] if is_range else parameter.values
        (low, high), least, most = new, min(ends), max(ends)
        slack = 1e-9 * (most - least)
        if not (-math.inf < low <= least + slack and most - slack <= high < math.inf):
            raise ValueError(
                f"The new bounds of {parameter.name}, {low} to {high}, must be finite and "
                f"contain the present ones, {least} to {most}."
            )
        if is_range:
            if parameter.parameter_type is ParameterType.INT and (low % 1 or high % 1):
                raise ValueError(f"{parameter.name} takes whole bounds, not {low} and {high}.")
            if parameter.log_scale and low <= 0:
                raise ValueError(f"{parameter.name} is on a log scale, so {low} is too low.")
            return parameter.clone().update_range(low, high)
        step = (most - least) / (len(ends) - 1)
        below = (least - step * k for k in range(int((least - low) / step + 1e-9), 0, -1))
        above = (most + step * k for k in range(1, int((high - most) / step + 1e-9) + 1))
        new = [*(float(f"{value:.12g}") for value in (*below, *above)), *ends]
    if is_range or not set(parameter.values) <= set(new):
        wanted = "(low, high)" if is_range else f"a list of values that has {parameter.values}"
        raise ValueError(f"{parameter.name} takes {wanted}, not {new}.")
    assert isinstance(parameter, ChoiceParameter)
    values = [parameter.cast(value) for value in dict.fromkeys(new)]
    return parameter.clone().set_values(sorted(values) if parameter.is_numeric else values)  # type: ignore[type-var]
