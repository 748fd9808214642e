"""What weather services mean by their own names and codes, which their files do not spell out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from botorch_galvanic.io.files import FileError, Source
from botorch_galvanic.io.headers import name_key, split_header
from botorch_galvanic.io.parsing.reading import load_table, parse_text
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import is_convertible

# A column that gives the service away, if one is needed, and the codes of its temperature, its
# dew point and its humidity. The last part is the unit of both temperatures.
_SERVICES = (
    # KNMI, whose RH is rain.
    *((marks, "T", "TD", "U", "0.1 °C") for marks in ("STN YYYYMMDD", "YYYYMMDD U", "YYYYMMDD_HH")),
    ("MESS_DATUM", "TT_TU TT_10 TT_STD TT", "TD_10 TD_STD TD", "RF_TU RF_10 RF_STD", "°C"),  # DWD
    # NOAA's global hourly data, its oldest local data, and its buoys.
    *((marks, "TMP", "DEW", "", "0.1 °C") for marks in ("WND", "REPORT_TYPE", "SOURCE")),
    ("", "HOURLYDRYBULBTEMPC DryBulbCelsius", "", "HOURLYRelativeHumidity", "°C"),
    ("WSPD", "ATMP", "DEWP", "", "°C"),
    ("", "tmpc", "dwpc", "relh", "°C"),  # Airports, through Iowa State University.
    ("", "tmpf", "dwpf", "relh", "°F"),
    # ERA5 in kelvin, and NASA POWER and PVGIS in °C.
    ("dewpoint_temperature_2m", "temperature_2m", "dewpoint_temperature_2m", "", ""),
    ("", "t2m 2t 2m_temperature", "d2m 2d 2m_dewpoint_temperature T2MDEW", "RH2M", ""),
)
# What services and loggers write in the place of a reading. NOAA's "39s" is a suspect one.
_MISSING = (-9999, -9900, -7999, -6999, -999, -999.9, -99.9, 999, 999.9, 6999, 7999, 9999)
_NO_READING = re.compile(r"M|MM|[*/?-]+|[-+]?[\d.]+s|-?INF|missing|error|err", re.IGNORECASE)
_EPW_HEADER_LINES = 8
_EPW_START = re.compile(r"LOCATION,(.*\n){7}DATA PERIODS,\s*\d+,\s*([1-9]\d*)?", re.IGNORECASE)
_EPW_COLUMNS = "year,month,day,hour,minute,source,temperature,dew point,humidity"
_ISD_LITE = re.compile(r"\d{4}( [ \d]\d){3}( +-?\d+){8}\n")
_ISD_LITE_COLUMNS = "year month day hour TMP DEW SLP WND speed sky rain rain6"


def load_weather(source: Source, sheet: str | None, decimal: str | None) -> Table:
    if not source.is_workbook and (epw := _EPW_START.match(source.text)):
        return _epw(source, int(epw[2] or 1))
    if not source.is_workbook and _ISD_LITE.match(source.text):
        return parse_text(source.name, f"{_ISD_LITE_COLUMNS}\n{source.text}", -1, ".")
    try:
        return load_table(source, sheet=sheet, decimal=decimal)
    except FileError as error:
        # HOBO's 80,000 is no temperature or humidity of eighty thousand.
        unit = split_header(error.args[3])[1] or "?"
        if "thousands" in str(error) and any(is_convertible(unit, own) for own in ("°C", "%")):
            return load_table(source, sheet=sheet, decimal=",")
        raise


def decoded(table: Table) -> tuple[Table, dict[str, str]]:
    """The table with a known service's units, and its column for each reading that it has."""
    frame = table.frame
    coded = {name_key(table.header(column).name): column for column in frame}
    comma = "," in table.marks
    for marks, *codes, unit in _SERVICES:
        found = {
            role: column
            for role, names in zip(("temperature", "dew_point", "humidity"), codes, strict=True)
            if (column := next(filter(None, map(coded.get, _keys(names))), None))
        }
        if not ("temperature" in found and set(_keys(marks)) <= coded.keys()):
            continue
        scaled = [found[role] for role in found.keys() - {"humidity"}]
        if codes[0] == "TMP":
            frame = frame.assign(**{name: _checked(frame[name], comma) for name in scaled})
        numbers = pd.to_numeric(frame[found["temperature"]], errors="coerce")
        # Those who pass a file on often convert it. Tenths are whole, and no weather has 200 °C.
        if not unit or (unit == "0.1 °C" and (numbers % 1 > 0).any()):
            unit = "K" if numbers.median() > 200 else "°C"
        usual = dict.fromkeys(found.values(), "%") | dict.fromkeys(scaled, unit)
        units = {column: table.header(column).unit or own for column, own in usual.items()}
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


def _checked(cells: pd.Series, comma: bool) -> pd.Series:
    """NOAA writes "+0260,1": tenths, then a digit of which 2, 3, 6 and 7 mark a doubtful value."""
    if cells.dtype.kind == "f" and not comma:  # Someone has converted it.
        return cells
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
