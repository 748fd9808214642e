"""The time of each row of a log, from whichever columns share the job of telling it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from botorch_galvanic.io.headers import NEUTRAL, Header, name_key
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.io.weather.stamps import BadStamp, calendar_hours, midnights, split_stamps

_PARTS = {
    "stamp": "date(and)?(time|heure)|timestamp(for.*)?|valid(time)?|messdatum|dt(iso)?|epoch"
    "|zeitstempel|datum(uhr)?zeit|(unix|epoch)(time(stamp)?)?|(observation|ob)time|yyyymmddhh(mm(ss)?)?",
    "date": "date|datum|yyyymmdd",
    "year": "year|yr|yyyy|yy|jahr",
    "month": "month|mo|mon|monat",
    "day": "day|dy|tag",
    "day of year": "doy|dayyear|julianday|jday",
    "clock": "time(day)?|clock|(uhr)?zeit|heure|hhmm|hourminute|(elapsed|start)(time|hours)?|",
    "hour": "hours?|hr|hh|h|stunde|hourday",
    "minute": "minutes?|min|mn|mi",
    "second": "seconds?|sec",
    "half": "ampm",
}
# A zone or a form, as in "Date Time, GMT-05:00" and "Time (HH:MM)".
_ASIDE = re.compile(r"local|utc?|gmt|hnl|[a-z]{1,3}[sd]t|[cwem]e[tz]|mesz|yy(yy)?|mm|dd|hh|ss|iso")
_COMPACT = {8: ["%Y%m%d"], 10: ["%Y%m%d%H", "%y%m%d%H%M"], 12: ["%Y%m%d%H%M", "%y%m%d%H%M%S"]}
_COMPACT[14] = ["%Y%m%d%H%M%S"]
# Seconds since 1970, from 1980 to 2036. No log counts its own hours or seconds that far.
_UNIX_TIMES = (3.2e8, 2.1e9)
_SPREADSHEET_DAYS = (20_000, 70_000)


@dataclass(frozen=True)
class Times:
    """`hours` from some origin, NaN where the time is blank, as told by `columns`."""

    hours: np.ndarray
    columns: list[str]
    is_dated: bool


def read_times(table: Table, named: str | None = None) -> Times:
    """`named` is the column that the user says holds the time."""
    parts = _parts(table)
    if named and named not in parts.values():
        is_clock = "date" in parts or "day" in parts
        parts = {role: parts[role] for role in parts.keys() - {"stamp", "clock", "hour"}}
        parts["clock" if is_clock else "stamp"] = named
    whole = parts.get("stamp") or parts.get("date")
    clock = parts.get("clock") or parts.get("hour")
    clock = named if named and named == parts.get("hour") else clock
    if named and named == clock:
        whole = parts.get("date")
    days, within = _stamped(table, whole) if whole else (_from_parts(table, parts), None)
    if clock and (within is None or len(np.unique(within[~np.isnan(within)])) < 2):
        own_days, within = _clock(table, clock, parts, days)
        days = days if own_days is None else own_days
    elif within is None:
        present = ", ".join(map(repr, table.frame.columns[:20]))
        raise table.error(
            f"there is no column 'time' among {present}. Name it with `columns={{'time': COLUMN}}`."
        )
    column = clock or whole or ""
    if np.isnan(within).all() and days is not None:
        if len(np.unique(days)) < len(days) / 2:
            problem = "each date has several rows, and no column gives the time of day."
            raise table.error(
                f"{problem} Name it with `columns={{'time': COLUMN}}`.", column=column
            )
        within = np.zeros(len(days))
    if half := parts.get("half"):
        within = within % 12 + 12 * _texts(table.frame[half]).str.match("[pP]").to_numpy(float)
    elif np.nanmin(within, initial=1) >= 1 and np.nanmax(within, initial=0) < 13:
        same_day = True if days is None else ~(np.abs(np.diff(days)) > 0)
        if ((np.diff(within) < -10) & same_day).any():
            raise table.error("this is a 12-hour clock without AM and PM.", column=column)
    return Times(_joined(days, within), list(parts.values()), days is not None)


def _parts(table: Table) -> dict[str, str]:
    """The first column for each part of the time."""
    parts: dict[str, str] = {}
    for column in table.frame:
        header = table.header(column)
        words = [word for word in header.words if word not in NEUTRAL]
        keys = ["".join(words), "".join(word for word in words if not _ASIDE.fullmatch(word))]
        if name_key(column) == "ampm":  # Its "PM" is no picometre.
            keys = ["ampm"]
        if words == ["t"] and is_convertible(header.unit, "h"):
            keys = ["time"]
        for key in keys if words else ():
            role = next((role for role, names in _PARTS.items() if re.fullmatch(names, key)), "")
            # A column that is headed by a zone alone is a clock, but "DD" is the wind's direction.
            if role and (key or re.fullmatch("utc|gmt|[a-z][sd]t", keys[0])):
                if table.frame[column].notna().any():
                    parts.setdefault(role, column)
                break
    return parts


def _from_parts(table: Table, parts: dict[str, str]) -> np.ndarray | None:
    """The start of each row's day, from columns such as year, month and day."""
    day = parts.get("day") or parts.get("day of year")
    if day is None:
        return None
    given = {role: parts[role] for role in ("year", "month") if role in parts} | {"day": day}
    cells = {role: _texts(table.frame[column].ffill()) for role, column in given.items()}
    if "month" in parts and "day" in parts:
        year = cells["year"].map(lambda y: f"20{y:0>2}"[-4:]) + " " if "year" in cells else ""
        days = year + cells["month"] + " " + cells["day"]
        with _blaming(table, day):
            return midnights(days.to_numpy(object))
    if not pd.api.types.is_numeric_dtype(table.frame[day]):
        return _stamped(table, day)[0]
    hours = 24 * table.frame[day].ffill().to_numpy(float)
    if "year" in cells:
        with _blaming(table, given["year"]):
            return midnights((cells["year"] + " 1 1").to_numpy(object)) + hours
    # Without the year or the month, a count that starts again goes on from the day before.
    steps = np.nan_to_num(np.diff(hours))
    return hours if (steps <= 0).all() else np.append(0, np.where(steps < 0, 24, steps).cumsum())


def _stamped(table: Table, column: str) -> tuple[np.ndarray | None, np.ndarray]:
    """The start of each row's day, if the column has dates, and the hours since then."""
    cells = table.frame[column]
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(None)
    if pd.api.types.is_datetime64_dtype(cells):
        return _split_hours(calendar_hours(cells))
    if pd.api.types.is_timedelta64_dtype(cells):
        return None, (cells / pd.Timedelta(hours=1)).to_numpy(float)
    if pd.api.types.is_numeric_dtype(cells):
        return _counted(table, column)
    with _blaming(table, column):
        days, within = split_stamps(_texts(cells))
        if not any(days):
            return None, within
        # pandas and spreadsheets leave out a clock that reads 00:00.
        is_midnight = np.isnan(within) & (days != "") & ~np.isnan(within).all()
        return midnights(days), np.where(is_midnight, 0, within)


def _counted(table: Table, column: str) -> tuple[np.ndarray | None, np.ndarray]:
    """A compact date such as 2026030100, Unix time, a spreadsheet's date, or time in a unit."""
    header = table.header(column)
    if header.unit and is_convertible(header.unit, "h"):
        return None, table.numbers(column, "h", name=header.name, blanks=True)
    values = table.numbers(column, blanks=True)
    known = values[~np.isnan(values)]
    digits = _texts(pd.Series(values))
    for form in _COMPACT.get(len(f"{known.max():.0f}"), ()):
        # pandas has no hour 24, with which some services end a day.
        at = len(pd.Timestamp(0).strftime(form.split("%H")[0]))
        is_late = (digits.str[at : at + 2] == "24").to_numpy()
        early = digits.mask(is_late, digits.str[:at] + "23" + digits.str[at + 2 :])
        dates = pd.to_datetime(early, format=form, errors="coerce")
        dates = dates.where((dates.dt.strftime(form) == early) & dates.dt.year.between(1900, 2100))
        if 2 * dates.notna().sum() > len(known):
            with _blaming(table, column):
                for position in np.flatnonzero(dates.isna() & ~np.isnan(values)):
                    raise BadStamp(position)
            days, within = _split_hours(calendar_hours(dates) + is_late)
            return days, within if "%H" in form else within * np.nan
    for per_hour in (3.6e3, 3.6e6):
        if _are_within(known * 3600 / per_hour, _UNIX_TIMES):
            return _split_hours(values / per_hour)
    if _are_within(known, _SPREADSHEET_DAYS) and re.search("dat|stamp", column, re.IGNORECASE):
        return _split_hours(np.round(values * 86400) / 3600)
    raise table.error(
        f"these times need a unit in the header, such as '{column} (h)', or '{column} (day)' for a "
        "spreadsheet's dates. Or write them as 2026-01-31 14:00.",
        column=column,
    )


def _clock(
    table: Table, column: str, parts: dict[str, str], days: np.ndarray | None
) -> tuple[np.ndarray | None, np.ndarray]:
    """As `_stamped`, for a column that may only give the time of day beside `days`."""
    header, cells = table.header(column), table.frame[column]
    if not pd.api.types.is_numeric_dtype(cells):
        if days is not None:  # Beside a date, 13-05-00 is a clock.
            colons = _texts(cells).str.replace(r"^(\d\d?)-(\d\d)-(\d\d)$", r"\1:\2:\3", regex=True)
            table = replace(table, frame=colons.to_frame())
        has_units = table.unit(column) and not header.unit
        return (
            (None, table.numbers(column, "h", blanks=True))
            if has_units
            else _stamped(table, column)
        )
    values = table.numbers(column, blanks=True)
    known, has_unit = values[~np.isnan(values)], is_convertible(header.unit or "?", "h")
    form = "".join(Header(f"{header.name} {header.unit}").words)
    goes_round = (np.diff(known) < 0).any() and (np.diff(known) > 0).any()
    if days is not None or goes_round or "hhmm" in form:
        for digits, top in ((2, 2400), (4, 240000)):
            clock = [known // 10**at % 100 for at in range(digits, -1, -2)]
            fits = (known % 1 == 0).all() and max(part.max() for part in clock[1:]) < 60
            is_long = top / 100 < known.max() <= top or "hhmm" in form
            if fits and is_long and known.max() <= top and (goes_round or not has_unit):
                places = enumerate(range(digits, -1, -2))
                return None, sum(values // 10**at % 100 / 60**n for n, at in places)  # type: ignore[return-value]
    if not has_unit:
        if days is not None and known.max() <= 1 and (known % 1 > 0).any():
            return None, np.round(values * 86400) / 3600  # A spreadsheet's share of a day.
        if (
            "hour" not in form
            and column != parts.get("hour")
            and (days is None or known.max() > 24)
        ):
            return _counted(table, column)
    hours = _counted(table, column)[1] if has_unit else values
    # 21.30 is half past nine if that makes the steps more even.
    as_clock = np.floor(hours) + hours % 1 / 0.6
    if (known % 1 < 0.595).all() and _unevenness(as_clock) < _unevenness(hours):
        hours = as_clock
    for role, per_hour in (("minute", 60), ("second", 3600)):
        if role in parts and not (known % 1 > 0).any():
            hours = hours + np.nan_to_num(table.numbers(parts[role], blanks=True)) / per_hour
    if days is None or not (hours >= 25).any():
        return None, hours
    if np.nanmax(hours - days) - np.nanmin(hours - days) > 25:
        problem = "these are neither hours of the day, 0 to 24, nor in step with the dates."
        raise table.error(f"{problem} Write a clock as 14:00.", column=column)
    return np.zeros(len(hours)), hours


def _joined(days: np.ndarray | None, within: np.ndarray) -> np.ndarray:
    """Where a date is left out, it is the last one given, and moves on as the clock goes round."""
    known = pd.Series(within).dropna()
    steps = known.diff()
    if days is None:
        visits = 1 + np.count_nonzero(steps.dropna())
        is_round = (steps < -12).any() and (steps > 0).sum() > (steps < 0).sum()
        if (known >= 25).any() or not (is_round or visits > known.nunique()):
            return within
        way = 1 if (steps > 0).sum() >= (steps < 0).sum() else -1
        return (
            (known + 24 * way * (way * steps < 0).cumsum()).reindex(range(len(within))).to_numpy()
        )
    given = pd.Series(days)
    turns = ((steps < 0).reindex(given.index, fill_value=False) & given.isna()).astype(int)
    return (given.ffill() + 24 * turns.groupby(given.notna().cumsum()).cumsum() + within).to_numpy()


def _unevenness(hours: np.ndarray) -> int:
    return pd.Series(np.diff(hours) % 24).round(4).nunique()


def _split_hours(hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 24 * np.floor(hours / 24), hours % 24


def _are_within(values: np.ndarray, limits: tuple[float, float]) -> bool:
    return bool(limits[0] <= values.min() and values.max() <= limits[1])


def _texts(cells: pd.Series) -> pd.Series:
    texts = cells.astype("string").fillna("").str.strip()
    return (texts.str.removesuffix(".0") if cells.dtype.kind == "f" else texts).astype(object)


@contextmanager
def _blaming(table: Table, column: str) -> Iterator[None]:
    try:
        yield
    except BadStamp as fault:
        cell = _texts(table.frame[column].iloc[[fault.position]]).iloc[0][:40]
        raise table.error(f"{cell!r} {fault}", fault.position, column) from None
