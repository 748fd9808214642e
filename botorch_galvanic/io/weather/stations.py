"""What weather services mean by their own names and codes, which their files do not spell out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import Source
from botorch_galvanic.io.headers import name_key
from botorch_galvanic.io.parsing.reading import load_table, parse_text
from botorch_galvanic.io.tables import Table

# A column that gives the service away, if one is needed, and the codes of its temperature, its
# dew point and its humidity. The last part is the unit of both temperatures.
_SERVICES = (
    ("STN YYYYMMDD", "T", "TD", "U", "0.1 °C"),  # KNMI, whose RH is rain.
    ("YYYYMMDD U", "T", "TD", "U", "0.1 °C"),
    ("MESS_DATUM", "TT_TU TT_10 TT_STD TT", "TD_10 TD_STD TD", "RF_TU RF_10 RF_STD", "°C"),  # DWD
    ("WND", "TMP", "DEW", "", "0.1 °C"),  # NOAA's global hourly data.
    ("", "HOURLYDRYBULBTEMPC DryBulbCelsius", "", "HOURLYRelativeHumidity", "°C"),  # Its oldest.
    ("WSPD", "ATMP", "DEWP", "", "°C"),  # NOAA's buoys.
    ("", "tmpc", "dwpc", "relh", "°C"),  # Airports, through Iowa State University.
    ("", "tmpf", "dwpf", "relh", "°F"),
    # ERA5, NASA POWER and PVGIS
    ("", "t2m 2t 2m_temperature", "d2m 2d 2m_dewpoint_temperature T2MDEW", "RH2M", "K"),
)
_BUOY_TIMES = {"MM": "month", "DD": "day", "mm": "minute"}
# What services and loggers write in the place of a reading. NOAA's "39s" is a suspect one.
_MISSING = (-9999, -9900, -7999, -6999, -999, -999.9, -99.9, 999, 999.9, 6999, 7999, 9999)
_NO_READING = re.compile(r"M|MM|[*/?-]+|[-+]?[\d.]+s|-?INF|missing|error|err", re.IGNORECASE)
_EPW_HEADER_LINES = 8
_EPW_START = re.compile(r"LOCATION,(.*\n){7}DATA PERIODS,\s*\d+,\s*([1-9]\d*)?", re.IGNORECASE)
_EPW_COLUMNS = "year,month,day,hour,minute,source,temperature,dew point,humidity"


def load_weather(source: Source, sheet: str | None, decimal: str | None) -> Table:
    if not source.is_workbook and (epw := _EPW_START.match(source.text)):
        return _epw(source, int(epw[2] or 1))
    return load_table(source, sheet=sheet, decimal=decimal)


def decoded(table: Table) -> tuple[Table, dict[str, str]]:
    """The table with a known service's units, and its column for each reading that it has."""
    frame = table.frame
    coded = {name_key(table.header(column).name): column for column in frame}
    for marks, *codes, unit in _SERVICES:
        found = {
            role: column
            for role, names in zip(("temperature", "dew_point", "humidity"), codes, strict=True)
            if (column := next(filter(None, map(coded.get, _keys(names))), None))
        }
        if not ("temperature" in found and set(_keys(marks)) <= coded.keys()):
            continue
        scaled = [found[role] for role in found.keys() - {"humidity"}]
        if marks == "WND":
            frame = frame.assign(**{column: _checked(frame[column]) for column in scaled})
        if "WSPD" in marks:
            frame = frame.rename(columns=lambda c: _BUOY_TIMES.get(table.header(c).name, c))
        # Only ERA5 has kelvin under these names, and those who pass it on often convert it.
        if unit == "K" and pd.to_numeric(frame[scaled[0]], errors="coerce").median() < 100:
            unit = "°C"
        units = {column: table.header(column).unit or unit for column in scaled}
        return replace(table, frame=frame, units=units | dict(table.units)), found
    return table, {}


def _keys(names: str) -> list[str]:
    return [name_key(name) for name in names.split()]


def without_codes(cells: pd.Series) -> pd.Series:
    """`cells` with NaN wherever they say that there is no reading."""
    if not pd.api.types.is_numeric_dtype(cells):
        codes = [cell for cell in cells.unique() if _NO_READING.fullmatch(str(cell))]
        cells = cells.mask(cells.isin(codes)).infer_objects()
    return cells.mask(cells.isin(_MISSING))


def _checked(cells: pd.Series) -> pd.Series:
    """NOAA writes "+0260,1": tenths, then a digit of which 2, 3, 6 and 7 mark a doubtful value."""
    parts = cells.astype(str).str.extract(r"([-+]?\d+)(?:[.,](\w))?")
    return parts[0].astype(float).mask(parts[1].isin(list("2367")))


def _epw(source: Source, per_hour: int) -> Table:
    """An EPW file has no column names, and its rows follow each other at a stated rate."""
    lines, width = source.text.split("\n")[_EPW_HEADER_LINES:], _EPW_COLUMNS.count(",") + 1
    rows = [",".join(line.split(",")[:width]) for line in lines]
    table = parse_text(source.name, "\n".join([_EPW_COLUMNS, *rows]), _EPW_HEADER_LINES - 1, ".")
    temperature = table.numbers("temperature", blanks=True)
    frame = {
        "time (h)": np.arange(len(temperature)) / per_hour,
        "temperature (°C)": np.where(temperature == 99.9, np.nan, temperature),
        "humidity": table.frame["humidity"],
    }
    return replace(table, frame=pd.DataFrame(frame))
