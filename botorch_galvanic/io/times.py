"""The time of each row of a log, however the logger wrote it."""

import numpy as np
import pandas as pd

from botorch_galvanic.io.headers import split_header
from botorch_galvanic.io.tables import Table, name_key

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
    date, cells = table.find("date"), table.frame[column]
    date = None if date == column else date
    if pd.api.types.is_numeric_dtype(cells):
        hours = _counted(table, column)
        if column == parts[3] and parts[4] and not (hours % 1 > 0).any():
            hours = hours + table.numbers(parts[4], blanks=True) / 60
        return _beside_dates(table, hours, column, date) if date else _day_after_day(hours)
    if date and _texts(cells).str.match(r"\d\d?:|$").all():
        cells = _texts(table.frame[date]).str.removesuffix("00:00:00") + " " + _texts(cells)
    return _stamped(table, cells, column)


def _beside_dates(table: Table, hours: np.ndarray, column: str, date: str) -> np.ndarray:
    """`hours` are the time of day, unless they count on or the dates have their own."""
    days = pd.Series(_stamped(table, table.frame[date], date))
    if (days % 24).nunique() > 1:
        return days.to_numpy()
    if not (hours >= 25).any():
        return days.to_numpy() + hours
    if (hours - days).max() - (hours - days).min() > 25:
        problem = "these are neither hours of the day, 0 to 24, nor in step with the dates."
        raise table.error(f"{problem} Write a clock as 14:00.", column=column)
    return hours


def _day_after_day(hours: np.ndarray) -> np.ndarray:
    """Without dates, only the order of the rows tells the days of a clock that goes round."""
    known = ~np.isnan(hours)
    visits = 1 + np.count_nonzero(np.diff(hours[known]))
    if not (hours >= 25).any() and visits > len(set(hours[known])):
        hours = hours.copy()
        hours[known] = np.unwrap(hours[known], period=24)
    return hours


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
