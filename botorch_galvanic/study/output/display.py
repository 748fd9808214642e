"""A study's values as a designer reads them: short lengths in µm and mm, and few digits."""

from collections.abc import Mapping

import pandas as pd

from botorch_galvanic.corrosion.rates import SECONDS_PER_YEAR
from botorch_galvanic.io import convert
from botorch_galvanic.io.units import with_unit
from botorch_galvanic.report.quantities import length, rounded
from botorch_galvanic.space import Value
from botorch_galvanic.study.store.settings import Settings


def shown(settings: Settings, name: str, value: Value) -> str:
    """One value with its unit."""
    if isinstance(value, str):
        return value
    unit = settings.unit(name)
    return length(value) if unit == "m" else f"{rounded(value)} {unit}".strip()


def described(settings: Settings, point: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} {shown(settings, name, value)}" for name, value in point.items())


def duration(years: float) -> str:
    """In years or, for less than one, in hours."""
    if years < 0.99:
        return f"{years * SECONDS_PER_YEAR / 3600:,.6g} hours"
    return "a year" if years < 1.01 else f"{rounded(years)} years"


def aligned(table: pd.DataFrame) -> list[str]:
    """A table of text, as lines for a terminal."""
    widths = [max(map(len, [title, *table[title]])) for title in table]
    rows = [table.columns, *table.to_numpy()]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def column_unit(settings: Settings, name: str) -> str:
    """The one unit in which an input appears on an axis or in a column."""
    spec = settings.inputs[name]
    if spec.unit != "m" or spec.bounds is None or spec.bounds[1] > 2:
        return spec.unit
    return "µm" if (spec.bounds[0] or spec.bounds[1]) < 5e-4 else "mm"


def labels(settings: Settings) -> dict[str, str]:
    """The title of each input's and each output's axis."""
    inputs = {name: with_unit(name, column_unit(settings, name)) for name in settings.inputs}
    return inputs | {name: settings.label(name) for name in settings.outputs}


def in_column_units(settings: Settings, frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with the inputs converted. One that is headed with its unit gets the new header."""
    frame, titles = frame.copy(), labels(settings)
    for name, spec in settings.inputs.items():
        for column in {name, settings.label(name)} & set(frame):
            frame[column] = convert(frame[column], spec.unit, column_unit(settings, name))
    return frame.rename(columns={settings.label(name): titles[name] for name in settings.inputs})
