"""Where a joint serves: a weather file or a test cycle, with the salt on the surface."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from botorch_galvanic.corrosion.electrolyte.salts import salt_named
from botorch_galvanic.corrosion.electrolyte.wetness import Wetness, wetness
from botorch_galvanic.io import FileError
from botorch_galvanic.io.weather import read_weather
from botorch_galvanic.study.store.sections import ServiceSection


@dataclass(frozen=True)
class Site:
    """A series as it was read. `file` is None for a frame, and `notes` tell of the reading."""

    wet: Wetness
    file: Path | None
    cycles: int | None
    notes: list[str]


def read_site(weather: Path | pd.DataFrame, service: ServiceSection) -> Site:
    """The `weather`, taken as `service` says but for its path."""
    salt, file = salt_named(service.salt), weather if isinstance(weather, Path) else None
    series = read_weather(
        weather, columns=service.columns, sheet=service.sheet, decimal=service.decimal
    )
    try:
        wet = wetness(series, service.salt_load, salt, service.cycles)
    except ValueError as error:
        raise FileError(str(file or "the table"), str(error)) from None
    notes = list(series.attrs.get("notes", ()))
    if "salt_load" in series and service.salt_load:
        notes.append("The table's own salt load takes the place of the one that is set.")
    if "surface_temperature" in series:
        notes.append("The humidity is converted from the air's temperature to the surface's.")
    return Site(wet, file, service.cycles, notes)


def service_site(folder: Path, service: ServiceSection) -> Site:
    """The site of the study in `folder`."""
    return read_site(folder / service.weather, service)
