"""The time of each row of a log, from whichever columns share the job of telling it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.io.headers import NEUTRAL, Header
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.io.weather.stamps import (
    BadStamp,
    calendar_hours,
    midnights,
    split_stamps,
    zone_offsets,
)

_PARTS = {
    "stamp": "date(and)?(time|heure)|timestamp(for.*|start)?|valid(time)?|messdatum|dt(iso)?|epoch"
    "|zeitstempel|datum(uhr)?zeit|(unix|epoch)(time(stamp)?)?|(observation|ob)time|yyyymmddhh(mm(ss)?)?",
    "date": "date|datum|yyyymmdd",
    "year": "year|yr|yyyy|yy|jahr",
    "month": "month|mo|mon|monat",
    "day": "day|dy|tag",
    "day of year": "doy|dayyear|julianday|jday",
    "clock": "time(day)?|clock|(uhr)?zeit|heure|hhmm|hourminute|(elapsed|start)(time|hours)?",
    "hour": "hours?|hr|hh|h|stunde|hourday",
    "minute": "minutes?|min|mn|mi",
    "second": "seconds?|sec",
    "zone": "(time)?zone|tz(cd)?",
}
# In "YYYY, MM, DD, HH, MM", the column before tells what each is.
_NEXT_PART = {("year", "mm"): "month", ("month", "dd"): "day", ("hour", "mm"): "minute"}
# A zone or a form, as in "Date Time, GMT-05:00" and "Time (HH:MM)".
_ASIDE = re.compile(r"local|utc?|gmt|hnl|[a-z]{1,3}[sd]t|[cwem]e[tz]|mesz|yy(yy)?|mm|dd|hh|ss|iso")
# The parts of a compact time, in the letters of `strftime`. Each has two digits, but for these.
_DIGITS = {"Y": 4, "j": 3}
_COMPACT = [
    date + clock
    for date in ("Ymd", "dmY", "mdY", "ymd", "dmy", "mdy", "Yj")
    for clock in ("", "H", "HM", "HMS")
]
# Seconds since 1970, from 1980 to 2036. No log counts its own hours or seconds that far.
_UNIX_TIMES = (3.2e8, 2.1e9)
_UNIX_UNITS = (3.6e3, 3.6e6, 3.6e9, 3.6e12)  # In an hour.
_SAMPLE = 2000
_HALF = r"(?i)[ap]\.?m\.?"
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
    elif within is None and days is not None and (days % 24 > 0).any():
        days, within = _split_hours(np.round(days * 3600) / 3600)  # Days with decimals.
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
    hours, zone = _joined(days, within), parts.get("zone")
    if zone and table.frame[zone].dtype.kind == "O":
        with _blaming(table, zone):
            hours = hours - zone_offsets(_texts(table.frame[zone]).to_numpy(object))
    return Times(hours, list(parts.values()), days is not None)


def _parts(table: Table) -> dict[str, str]:
    """The first column for each part of the time."""
    parts: dict[str, str] = {}
    role = ""
    for column, cells in table.frame.items():
        role = _role(table.header(column), role)
        if cells.dtype.kind == "O" and _texts(cells[:48]).str.fullmatch(_HALF).all():
            role = "half"
        if role and cells.notna().any():
            parts.setdefault(role, column)
    return parts


def _role(header: Header, before: str) -> str:
    """Which part of the time a column holds, if any. `before` is that of the column to its left."""
    words = [word for word in header.words if word not in NEUTRAL]
    whole, bare = "".join(words), "".join(word for word in words if not _ASIDE.fullmatch(word))
    # A column that is headed by a zone alone is a clock.
    if re.fullmatch("utc|gmt|[lecmp][sd]t", whole) or (
        whole == "t" and is_convertible(header.unit, "h")
    ):
        return "clock"
    fitting = (role for key in (whole, bare) for role in _PARTS if re.fullmatch(_PARTS[role], key))
    return _NEXT_PART.get((before, whole)) or next(fitting, "")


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
    if _are_within(known, _SPREADSHEET_DAYS) and re.search("dat|stamp", column, re.IGNORECASE):
        return _split_hours(np.round(values * 86400) / 3600)
    per_hour = next((n for n in _UNIX_UNITS if _are_within(known * 3600 / n, _UNIX_TIMES)), None)
    form = _compact_form(known[:_SAMPLE], bool(per_hour))
    if form:
        hours = _compact(values, form)
        with _blaming(table, column):
            for position in np.flatnonzero(np.isnan(hours) & ~np.isnan(values)):
                raise BadStamp(position)
        days, within = _split_hours(hours)
        return days, within if "H" in form else within * np.nan
    if per_hour:
        return _split_hours(values / per_hour)
    raise table.error(
        "these numbers are no dates that we know. Write them as 2026-01-31 14:00. If they count "
        f"the time, they need a unit in the header, such as '{column} (h)' or '{column} (day)'.",
        column=column,
    )


def _compact_form(values: np.ndarray, may_be_unix: bool) -> str:
    """The form that reads most `values`, in the most even steps. Of equals, the commonest."""
    length, merits = len(f"{values.max():.0f}"), {}
    for form in _COMPACT:
        lost = sum(_DIGITS.get(letter, 2) for letter in form) - length
        if not 0 <= lost <= (form[0] in "dm"):  # A number loses the zero that starts it.
            continue
        hours = _compact(values, form)
        steps = np.diff(hours[~np.isnan(hours)]).round(4)
        if not steps.any() or np.median(np.abs(steps[steps != 0])) <= 24:  # No log is slower.
            merits[form] = np.isnan(hours).mean(), len(set(steps))
    best = min(merits, key=merits.__getitem__, default="")
    is_unix = may_be_unix and best and len(set(np.diff(values))) < merits[best][1]
    return best if best and merits[best][0] < 0.5 and not is_unix else ""


def _compact(values: np.ndarray, form: str) -> np.ndarray:
    """Hours since 1970, or NaN where the digits are no time of that `form`."""
    part: dict[str, Any] = dict.fromkeys("mdj", 1) | dict.fromkeys("HMS", 0)
    rest = values
    for letter in form[::-1]:
        rest, part[letter] = np.divmod(rest, 10 ** _DIGITS.get(letter, 2))
    year = part["Y"] if "Y" in form else 1970 + (part["y"] + 30) % 100
    fits = (abs(year - 2000) < 100) & (values % 1 == 0) & (part["j"] <= 366) & (part["j"] > 0)
    fits &= (part["H"] <= 24) & (part["M"] < 60) & (part["S"] < 60)
    digits = np.where(fits, 10_000 * year + 100 * part["m"] + part["d"], 0).astype(int)
    dates = pd.to_datetime(pd.Series(digits.astype(str)), format="%Y%m%d", errors="coerce")
    within = part["H"] + part["M"] / 60 + part["S"] / 3600
    return calendar_hours(dates) + 24 * (part["j"] - 1) + within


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
