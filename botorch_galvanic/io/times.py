"""The time of each row of a log, however the logger wrote it."""

import numpy as np
import pandas as pd

from botorch_galvanic.io.tables import Table, name_key
from botorch_galvanic.io.units import split_header

_STAMP_NAMES = ("time", "date time", "timestamp", "hours", "hour", "elapsed", "date")
_CLOCK = (
    r"(?i)^(?P<day>.*?)[\sT,]*(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?P<half>[AP]M)?\s*(?:Z|UTC|(?P<sign>[+-])(?P<east>\d\d):?(?P<more>\d\d)?)?)?$"
)
_HOUR = pd.Timedelta(hours=1)
_EPOCH = pd.Timestamp(0)
# Seconds since 1970, from 1980 to 2100. No log counts its own hours or seconds that far.
_UNIX_TIMES = (3.2e8, 4.1e9)


def elapsed_hours(table: Table, column: str | None = None) -> np.ndarray:
    """Hours from some origin, NaN where the time is blank. `column` holds it, if that is known."""
    parts = [table.find(name) for name in ("year", "month", "day", "hour", "minute")]
    if column is None and all(parts[:4]):
        year, month, day, hour, minute = (table.numbers(part) if part else 0 for part in parts)
        days = pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce")
        _require_dates(table, days.isna(), parts[2] or "")
        return np.asarray((days - _EPOCH) / _HOUR + hour + np.divide(minute, 60))
    column = column or table.require(*_STAMP_NAMES)
    date = table.find("date")
    days = table.frame[date] if date and date != column else None
    cells = table.frame[column]
    if pd.api.types.is_numeric_dtype(cells):
        return _counted(table, column) + (0 if days is None else _stamped(table, days, date or ""))
    if days is not None and _texts(cells).str.match(r"\d\d?:|$").all():
        cells = _texts(days).str.removesuffix("00:00:00") + " " + _texts(cells)
    return _stamped(table, cells, column)


def _counted(table: Table, column: str) -> np.ndarray:
    name, unit = split_header(column)
    if unit or name_key(name) in ("hour", "hours"):
        return table.numbers(column, "h", blanks=True)
    values = table.numbers(column, blanks=True)
    if ((values < _UNIX_TIMES[0]) | (values > _UNIX_TIMES[1])).any():
        units = f"'{column} (h)', or '{column} (day)' for a spreadsheet's dates"
        raise table.error(f"these times need a unit in the header, such as {units}.", column=column)
    return values / 3600


def _stamped(table: Table, cells: pd.Series, column: str) -> np.ndarray:
    """pandas reads the dates. The clock is read here, since weather files end a day at 24:00."""
    texts = _texts(cells)
    found = texts.str.extract(_CLOCK)
    clock = found[["hour", "minute", "second", "east", "more"]].astype(float).fillna(0)
    half = found["half"].str.upper()
    hour = clock["hour"].where(half.isna(), clock["hour"] % 12 + 12 * (half == "PM"))
    offset = np.where(found["sign"] == "-", -1, 1) * (clock["east"] + clock["more"] / 60)
    within = (hour + clock["minute"] / 60 + clock["second"] / 3600 - offset).to_numpy(dtype=float)
    codes, dates = pd.factorize(found["day"].fillna(""))
    readings = []
    for day_first in (False,) if dates.str.match(r"\d{4}|$").all() else (False, True):
        days = pd.to_datetime(dates, format="mixed", dayfirst=day_first, errors="coerce")
        _require_dates(table, (days.isna()[codes] | (hour > 24)) & (texts != ""), column)
        readings.append(((days - _EPOCH) / _HOUR).to_numpy()[codes] + within)
    # With days taken for months, a log leaps about the calendar.
    return min(readings, key=lambda hours: np.nansum(np.abs(np.diff(hours))))


def _texts(cells: pd.Series) -> pd.Series:
    return cells.astype("string").fillna("").str.strip().astype(object)


def _require_dates(table: Table, faulty: pd.Series | np.ndarray, column: str) -> None:
    for position in np.flatnonzero(faulty):
        cell = str(table.frame[column].iloc[position])[:40]
        problem = f"{cell!r} is not a date and a time, such as 2026-01-31 14:00."
        raise table.error(problem, position, column)
