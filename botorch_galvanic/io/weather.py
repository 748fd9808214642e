"""Weather series: TMY3 and EPW files, and any table with a time, a temperature and a humidity."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.reading import load_table, parse_text
from botorch_galvanic.io.tables import Table, name_key
from botorch_galvanic.io.times import elapsed_hours
from botorch_galvanic.saving import PathLike

HUMIDITY_NAMES = ("relative humidity", "humidity", "RH", "RHum", "relative humidity 2m")
_AIR_NAMES = ("temperature", "air temperature", "temp", "dry-bulb", "temp air", "temperature 2m")
# Each reading's names, unit and possible values. Wet hygrometers read a few per cent over 100.
_READINGS = {
    "temperature": ((*_AIR_NAMES, "T"), "°C", (-90, 90)),
    "humidity": (HUMIDITY_NAMES, "%", (0, 110)),
}
# What weather services and loggers write in the place of a reading.
_MISSING = (-9999, -9900, -999, -999.9, -99.9, 999, 999.9, 9999)
_EPW_HEADER_LINES = 8
_EPW_START = re.compile(r"LOCATION,(.*\n){7}DATA PERIODS,\s*\d+,\s*([1-9]\d*)?", re.IGNORECASE)
_EPW_COLUMNS = "year,month,day,hour,minute,source,temperature,dew point,humidity"
_TMY3_DATE = "Date (MM/DD/YYYY)"


def read_weather(
    path: PathLike | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """The readings in order of time, as `hour` (from 0), `temperature` (°C), `humidity` (%).

    Rows that lack a reading are left out, so they become longer steps or gaps.

    Args:
        path: A TMY3 or EPW file, any table that `read_table` reads, or a frame.
        columns: The table's column for "time", "temperature" or "humidity", if it is not found.
        sheet, decimal: As in `read_table`.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.io import read_weather
        >>> log = {"Time": ["2 Jan 2026 23:30", "3 Jan 2026 01:00"], "Temp (°F)": 50, "RH": 90}
        >>> read_weather(pd.DataFrame(log))
           hour  temperature  humidity
        0   0.0         10.0      90.0
        1   1.5         10.0      90.0
    """
    table = _load(path, sheet, decimal)
    roles = ["time", *_READINGS]
    chosen = {
        checked_choice(name_key(name), "A column's role", roles): table.require(column)
        for name, column in (columns or {}).items()
    }
    readings = {name: _readings(table, name, chosen.get(name)) for name in _READINGS}
    weather = pd.DataFrame({"hour": elapsed_hours(table, chosen.get("time")), **readings}).dropna()
    if weather["hour"].nunique() < 2:
        raise table.error("a weather series needs readings at two different times or more.")
    weather["hour"] -= weather["hour"].min()
    return weather.sort_values("hour", kind="stable", ignore_index=True)


def _load(path: PathLike | pd.DataFrame, sheet: str | None, decimal: str | None) -> Table:
    if isinstance(path, pd.DataFrame):
        is_dated = isinstance(path.index, pd.DatetimeIndex)
        return Table.from_frame(path.assign(time=path.index) if is_dated else path)
    source = Source.read(path)
    if not source.is_workbook and (epw := _EPW_START.match(source.text)):
        return _epw(source, int(epw[2] or 1))
    table = load_table(source, sheet=sheet, decimal=decimal).announced()
    if _TMY3_DATE in table.frame:
        # A typical year takes each month from another real year.
        dates = table.frame[_TMY3_DATE].astype(str).str.replace(r"/\d{4}$", "/2001", regex=True)
        return replace(table, frame=table.frame.assign(**{_TMY3_DATE: dates}))
    return table


def _epw(source: Source, per_hour: int) -> Table:
    """An EPW file has no column names, and its rows follow each other at a stated rate."""
    lines, width = source.text.split("\n")[_EPW_HEADER_LINES:], _EPW_COLUMNS.count(",") + 1
    rows = [",".join(line.split(",")[:width]) for line in lines]
    table = parse_text(source.name, "\n".join([_EPW_COLUMNS, *rows]), _EPW_HEADER_LINES - 1, ".")
    temperature = table.numbers("temperature", blanks=True)
    frame = {
        "time (h)": np.arange(len(temperature)) / per_hour,
        "temperature": np.where(temperature == 99.9, np.nan, temperature),
        "humidity": table.frame["humidity"],
    }
    return replace(table, frame=pd.DataFrame(frame))


def _readings(table: Table, name: str, column: str | None) -> np.ndarray:
    names, unit, (low, high) = _READINGS[name]
    cells = table.frame[column := column or table.require(*names)]
    present = replace(table, frame=cells.mask(cells.isin(_MISSING)).to_frame())
    values = present.numbers(column, unit, blanks=True)
    for position in np.flatnonzero((values < low) | (values > high)):
        problem = f"{values[position]:g} {unit} is no {name} of the air. Check the unit."
        raise table.error(problem, position, column)
    if name == "humidity" and (values > 0).any() and not (values > 1.1).any():
        advice = "If they are fractions, head it 'humidity (fraction)'."
        raise table.error(f"all values are below 1.1 %. {advice}", column=column)
    return values
