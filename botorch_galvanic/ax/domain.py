"""Changing the domain in the middle of a campaign."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from ax.api.client import Client
from ax.core.parameter import Parameter, ParameterType, RangeParameter

from botorch_galvanic.ax.compat.client import experiment_of, update_database
from botorch_galvanic.ax.parameters import evenly_spaced


def set_domain(client: Client, bounds: Mapping[str, Sequence[Any]]) -> None:
    """Narrow, shift or widen the search space. All trials stay, and later batches keep inside it.

    Args:
        client: A client with any strategy.
        bounds: `(low, high)` for a range or a stepped range, and all the values for a choice.

    Example:
        >>> from botorch_galvanic.ax import next_batch, set_domain
        >>> from botorch_galvanic.demo import example_client
        >>> set_domain(client := example_client(), {"temperature": (25, 40)})
        >>> all(25 <= point["temperature"] <= 40 for point in next_batch(client).values())
        True
    """
    _update(client, _changed(client, bounds))


def expand_domain(client: Client, bounds: Mapping[str, Sequence[Any]]) -> None:
    """`set_domain(client, bounds)`, but it refuses bounds that do not contain the present ones.

    Example:
        >>> from botorch_galvanic.ax import expand_domain
        >>> from botorch_galvanic.demo import example_client
        >>> expand_domain(example_client(), {"temperature": (10, 60)})
    """
    changed = _changed(client, bounds)
    for new in changed:
        old: Any = experiment_of(client).search_space[new.name]
        held = [old.lower, old.upper] if isinstance(old, RangeParameter) else old.values
        if not all(map(new.validate, held)):
            raise ValueError(
                f"The new domain of {new.name}, {list(bounds[new.name])}, must contain the present "
                f"one, {held}. set_domain also narrows and shifts."
            )
    _update(client, changed)


def _update(client: Client, parameters: list[Parameter]) -> None:
    # In place, because after run_trials the experiment refuses a new search space.
    for parameter in parameters:
        experiment_of(client).search_space.update_parameter(parameter)
    update_database(client)


def _changed(client: Client, bounds: Mapping[str, Sequence[Any]]) -> list[Parameter]:
    tunable = experiment_of(client).search_space.tunable_parameters
    if unknown := [name for name in bounds if name not in tunable]:
        raise ValueError(f"Cannot change {unknown}: only {[*tunable]} can vary.")
    return [_with_domain(tunable[name], new) for name, new in bounds.items()]


def _with_domain(parameter: Any, new: Any) -> Parameter:
    name, is_range = parameter.name, isinstance(parameter, RangeParameter)
    listed = not isinstance(new, str) and isinstance(new, Iterable)
    if not listed or len(new := list(new)) < 2 or (is_range and len(new) > 2):
        wanted = "(low, high)" + " or a list of two or more values" * (not is_range)
        raise ValueError(f"{name} takes {wanted}, not {new!r}.")
    if parameter.is_numeric and not all(isinstance(value, Real) for value in new):
        raise ValueError(f"{name} takes numbers, not {new}.")
    stepped = not is_range and parameter.is_numeric and evenly_spaced(np.sort(parameter.values))
    if len(new) == 2 and (is_range or stepped):
        low, high = new
        if not -math.inf < low < high < math.inf:
            raise ValueError(f"The bounds of {name}, {low} to {high}, must be finite and in order.")
        if is_range:
            if parameter.parameter_type is ParameterType.INT and (low % 1 or high % 1):
                raise ValueError(f"{name} takes whole bounds, not {low} and {high}.")
            if parameter.log_scale and low <= 0:
                raise ValueError(f"{name} is on a log scale, so {low} is too low.")
            return parameter.clone().update_range(low, high)
        if len(new := _steps(sorted(parameter.values), low, high)) < 2:
            raise ValueError(f"Fewer than two steps of {name} lie from {low} to {high}.")
    values = [parameter.cast(value) for value in dict.fromkeys(new)]
    return parameter.clone().set_values(sorted(values) if parameter.is_numeric else values)


def _steps(levels: list[float], low: float, high: float) -> list[float]:
    """The evenly spaced `levels`, cut or carried on to new bounds."""
    step = (levels[-1] - levels[0]) / (len(levels) - 1)
    first, last = (low - levels[0]) / step, (high - levels[0]) / step
    return [
        levels[k] if 0 <= k < len(levels) else float(f"{levels[0] + k * step:.12g}")
        for k in range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1)
    ]
