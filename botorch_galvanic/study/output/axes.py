"""Where in a study's domain its figures and its summaries look."""

import math
from collections.abc import Sequence

import numpy as np

from botorch_galvanic.space import Point
from botorch_galvanic.study.store.sections import InputSection
from botorch_galvanic.study.store.settings import Settings


def log_inputs(settings: Settings) -> list[str]:
    return [name for name, spec in settings.inputs.items() if spec.scale == "log"]


def numeric_inputs(settings: Settings) -> list[str]:
    """The inputs that are numbers, with the costly ones first."""
    names = [name for name, spec in settings.inputs.items() if spec.bounds]
    return sorted(names, key=lambda name: name not in settings.costly)


def choice_inputs(settings: Settings) -> list[str]:
    return [name for name, spec in settings.inputs.items() if spec.choices]


def paired(names: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of neighbours that show each of two or more names."""
    even = [*names[:-1], *names[-2:]] if len(names) % 2 else names
    return list(zip(even[::2], even[1::2], strict=True)) if len(names) > 1 else []


def span(spec: InputSection, count: int) -> np.ndarray:
    """That many values from bound to bound, evenly spread on the input's scale."""
    return (np.geomspace if spec.scale == "log" else np.linspace)(*spec.limits, count)


def middle(settings: Settings) -> Point:
    """A round value near the middle of each numeric input's range."""
    point = {}
    for name in numeric_inputs(settings):
        lower, centre, upper = span(settings.inputs[name], 9)[3:6]
        point[name] = round(
            float(centre), -math.floor(math.log10(min(centre - lower, upper - centre)))
        )
    return point
