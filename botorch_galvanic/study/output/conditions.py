"""The conditions that a user asks about, from a table or typed, as the study's inputs."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import brine_film
from botorch_galvanic.corrosion.electrolyte.humidity import DELIQUESCENCE_HUMIDITY, HIGHEST_HUMIDITY
from botorch_galvanic.io import Table
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.weather import HUMIDITY_NAMES
from botorch_galvanic.space import Point, Value
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.store.settings import Settings

FILM = ("chloride", "film_thickness")
SALT_NAMES = ("salt load", "salt loading", "salt", "load density")


def read_conditions(
    table: Table, settings: Settings, columns: Mapping[str, str] | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs by name in the study's units, and the table with any derived ones added.

    Where the table has no column for a choice, each of its rows is repeated for every choice.
    """
    if table.frame.empty:
        raise table.error("it has no rows.")
    found = entries.find_columns(table, settings, columns)
    humidity = table.find(*HUMIDITY_NAMES)
    derived = {}
    if humidity and settings.solver.has_inputs(*FILM) and not found.keys() & FILM:
        derived = _from_humidity(table, settings, humidity)
    inputs = pd.DataFrame(derived, index=table.frame.index)
    open_choices = {}
    for name, spec in settings.inputs.items():
        if spec.choices and name not in found:
            open_choices[name] = spec.choices
        elif name not in derived:
            column = found.get(name) or table.require(name)
            inputs[name] = entries.read_filled(table, column, name, settings)
    shown = table.frame.assign(**{settings.label(name): derived[name] for name in derived})
    for name, choices in open_choices.items():
        each = pd.DataFrame({name: choices})
        inputs, shown = inputs.merge(each, how="cross"), shown.merge(each, how="cross")
    return inputs, shown


def _from_humidity(table: Table, settings: Settings, column: str) -> dict[str, Any]:
    load_column = table.require(*SALT_NAMES)
    humidity, load = table.numbers(column, "%"), table.numbers(load_column, "g/m2")
    for dry in np.flatnonzero((humidity < DELIQUESCENCE_HUMIDITY) | (humidity > HIGHEST_HUMIDITY)):
        problem = (
            f"salt forms a film between {DELIQUESCENCE_HUMIDITY} and {HIGHEST_HUMIDITY} % relative "
            f"humidity, and this is {humidity[dry]:g} %."
        )
        if humidity.max() <= 1:
            problem += " If these are fractions, head the column 'humidity (fraction)'."
        raise table.error(problem, dry, column)
    for bare in np.flatnonzero(load <= 0):
        raise table.error("the salt load must be above 0.", bare, load_column)
    return settings.solver.as_inputs(dict(zip(FILM, brine_film(humidity, load), strict=True)))


def take_number(
    values: dict[str, Value], settings: Settings, names: Collection[str], unit: str
) -> float | None:
    """Remove the value that has one of `names`, unless an input has that name, and return it."""
    keys = set(map(name_key, names)) - set(map(name_key, settings.inputs))
    for typed in values:
        if name_key(typed) in keys:
            return entries.typed_number(typed, values.pop(typed), unit)
    return None


def typed_conditions(
    settings: Settings, values: Mapping[str, Value], supplied: Collection[str]
) -> Point:
    """A value for every input but the `supplied`. Humidity and salt load may give the film."""
    given, film = dict(values), {}
    if settings.solver.has_inputs(*FILM) and not set(supplied) & set(FILM):
        humidity = take_number(given, settings, HUMIDITY_NAMES, "%")
        load = take_number(given, settings, SALT_NAMES, "g/m2")
        if (humidity is None) != (load is None):
            raise ValueError("Set the humidity and the salt load together.")
        if humidity is not None and load is not None:
            film = settings.solver.as_inputs(
                dict(zip(FILM, brine_film(humidity, load), strict=True))
            )
    wanted = [name for name in settings.inputs if name not in (*supplied, *film)]
    for typed in given:
        if name_key(typed) not in map(name_key, wanted):
            raise ValueError(
                f"{typed!r} cannot be set here. This needs the study's inputs "
                f"{', '.join(wanted) or '(none)'}; its fixed values are in study.toml."
            )
    point = entries.typed_point(settings, given, wanted)
    for name in wanted:
        if name not in point:
            spec = settings.inputs[name]
            kind = f"one of {', '.join(spec.choices)}" if spec.choices else spec.unit or "a number"
            raise ValueError(f"Give the {name} ({kind}): `values={{{name!r}: VALUE}}`.")
    return point | film
