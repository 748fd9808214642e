"""How one Ax parameter becomes columns of numbers, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ax.core.parameter import ChoiceParameter, ParameterType, RangeParameter

# A finer grid than this is planned as a continuous input and rounded afterwards.
MAX_LEVELS = 100_000


@dataclass(frozen=True)
class NumberColumn:
    """A range, or an ordered choice of numbers, which `levels` then lists."""

    parameter: Any
    low: float
    high: float
    log: bool
    levels: np.ndarray | None

    @property
    def names(self) -> list[str]:
        return [self.parameter.name]

    def accepts(self, value: Any) -> bool:
        """Values past the bounds or between the levels are data like any other."""
        return isinstance(value, int | float) and np.isfinite(value) and (value > 0 or not self.log)

    def numbers(self, values: Sequence[Any]) -> np.ndarray:
        return np.array(values, dtype=float).reshape(-1, 1)

    def scaled(self, numbers: np.ndarray) -> np.ndarray:
        return np.log10(numbers) if self.log else numbers

    def value(self, coordinates: np.ndarray) -> Any:
        number = float(10 ** coordinates[0] if self.log else coordinates[0])
        if self.levels is not None:
            number = self.levels[np.abs(self.levels - number).argmin()]
        # The way through the logarithm can miss a bound by a rounding error.
        for bound in (self.low, self.high):
            if abs(number - bound) <= 1e-12 * abs(bound):
                number = bound
        number = min(max(number, self.low), self.high)
        whole = self.parameter.parameter_type is ParameterType.INT
        return self.parameter.cast(round(number) if whole else float(number))


@dataclass(frozen=True)
class CategoryColumns:
    """A choice of labels: one column of ranks if they are ordered or two, else one column each."""

    parameter: ChoiceParameter
    log = False
    low = 0.0

    @property
    def one_hot(self) -> bool:
        return not self.parameter.is_ordered and len(self.parameter.values) > 2

    @property
    def levels(self) -> np.ndarray:
        return np.arange(2.0 if self.one_hot else len(self.parameter.values))

    @property
    def high(self) -> float:
        return float(self.levels[-1])

    @property
    def names(self) -> list[str]:
        name = self.parameter.name
        return [f"{name}={value}" for value in self.parameter.values] if self.one_hot else [name]

    def accepts(self, value: Any) -> bool:
        return value in self.parameter.values

    def numbers(self, values: Sequence[Any]) -> np.ndarray:
        ranks = np.array([self.parameter.values.index(value) for value in values], dtype=int)
        return np.eye(len(self.names))[ranks] if self.one_hot else ranks[:, None].astype(float)

    def scaled(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def value(self, coordinates: np.ndarray) -> Any:
        rank = coordinates.argmax() if self.one_hot else round(coordinates[0])
        return self.parameter.values[rank]


Columns = NumberColumn | CategoryColumns


def columns_of(parameter: RangeParameter | ChoiceParameter, allow_log: bool) -> Columns:
    if isinstance(parameter, RangeParameter):
        low, high = float(parameter.lower), float(parameter.upper)
        digits = 0 if parameter.parameter_type is ParameterType.INT else parameter.digits
        levels = None
        if digits is not None and (steps := round((high - low) * 10.0**digits)) < MAX_LEVELS:
            levels = np.linspace(low, high, steps + 1).round(digits)
        return NumberColumn(parameter, low, high, allow_log and parameter.log_scale, levels)
    if not (parameter.is_numeric and parameter.is_ordered):
        return CategoryColumns(parameter)
    levels = np.sort(np.array(parameter.values, dtype=float))
    # Ax guesses a log scale for steps from 1 to 100, although step_size declares a linear one.
    log = allow_log and parameter.log_scale and not evenly_spaced(levels)
    return NumberColumn(parameter, levels[0], levels[-1], log, levels)


def evenly_spaced(levels: np.ndarray) -> bool:
    return bool(np.allclose(np.diff(levels), levels[1] - levels[0], rtol=1e-6, atol=0))
