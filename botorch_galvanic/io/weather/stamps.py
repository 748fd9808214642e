"""Dates and clock times as loggers and people write them, as hours since 1970."""

import re

import numpy as np
import pandas as pd

_HOUR, _EPOCH = pd.Timedelta(hours=1), pd.Timestamp(0)
_HALF = r"\s*(?:(?P<half>[ap])(?:\.?\s?m)?\b\.?)?"
_ZONE = r"\s*\(?(?P<zone>(?:[a-z]{1,5}(?![a-z./]))?(?:\s?[-+]\d\d?(?::?\d\d)?(?![-/.\d]))?)\)?"
# A clock with colons may stand anywhere. Any other follows its date: 13-05-00, 1305, 13h05, 1 PM.
_WITH_COLONS = re.compile(
    r"(?P<day>.*?)T?(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    rf"{_HALF}(?:{_ZONE}(?=\s*(?:\d{{4}})?$))?(?P<rest>[\s,].*)?",
    re.IGNORECASE,
)
_WITHOUT = re.compile(
    r"(?:(?P<day>\d{8}|.*?\d(?P<mark>[-/. ]+)\w+(?P=mark)\d+|\w+ \d\d?,? \d{4})"
    r"(?:[T\s,_:-]+|(?<=^\d{8})|$))?"
    rf"(?:(?P<hour>\d\d?)(?:[-.h:_]?(?P<minute>\d\d)(?:[-._]?(?P<second>\d\d))?)?{_HALF}{_ZONE})?"
    r"(?P<rest>)",
    re.IGNORECASE,
)
_ZONES = {
    name: offset
    for offset, names in {
        0: "Z UTC UT GMT WET",
        1: "CET MEZ BST WEST",
        2: "CEST MESZ EET",
        3: "EEST",
        10: "AEST",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
        -3: "ADT",
        -4: "AST EDT",
        -5: "EST CDT",
        -6: "CST MDT",
        -7: "MST PDT",
        -8: "PST AKDT",
        -9: "AKST",
    }.items()
    for name in names.split()
}
_PLACE = re.compile(r" ?\[?[A-Z][a-z]+/[A-Z][\w/]+\]?$| \([\w ]+ Time\)$")  # "Europe/Berlin"
_NO_DATE = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bat\b|[年月日]"
)
_MONTHS = {"mär": "mar", "mrz": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_ORDERS = "Ymd dmY mdY ymd dmy mdy dbY bdY Ybd dby bdy bd db md dm"
_FORMS = [*(" ".join(f"%{part}" for part in order) for order in _ORDERS.split()), "%Y%m%d"]


class BadStamp(ValueError):
    """A `problem` in the row at `position`."""

    def __init__(self, position: int | np.integer, problem: str = "") -> None:
        super().__init__(problem or "is not a date and a time, such as 2026-01-31 14:00.")
        self.position = int(position)


def split_stamps(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The date of each of `texts`, or "", and its hours into that day in UTC, or NaN."""
    codes, distinct = pd.factorize(texts.to_numpy(object))
    days, hours, zones = [], [], []
    for at, text in enumerate(distinct):
        text = _PLACE.sub("", text[:120])
        found = _WITH_COLONS.fullmatch(text) or _WITHOUT.fullmatch(text)
        days.append(f"{found['day'] or ''} {found['rest'] or ''}".strip() if found else text)
        zones.append(found["zone"] or "" if found else "")
        if not (found and found["hour"]):
            hours.append(np.nan)
            continue
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        if minute > 59 or (found["half"] and hour > 12) or (hour > 24 and days[-1]):
            raise BadStamp(np.argmax(codes == at))
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"] in "pP")
        hours.append(hour + minute / 60 + float((found["second"] or "0").replace(",", ".")) / 3600)
    within = np.array(hours)[codes] - zone_offsets(np.array(zones, dtype=object)[codes])
    return np.array(days, dtype=object)[codes], within


def zone_offsets(zones: np.ndarray) -> np.ndarray:
    """The hours by which each of `zones` is ahead. One throughout need not be known."""
    codes, distinct = pd.factorize(zones)
    # More than a summer's and a winter's are the ends of intervals, as in 13:00-14:00.
    if not 1 < len({*distinct} - {""}) <= 3:
        return np.zeros(len(zones))
    return np.array([_offset(zone, np.argmax(zones == zone)) for zone in distinct])[codes]


def _offset(zone: str, position: np.integer) -> float:
    name, sign, hours, minutes = re.findall(
        r"([A-Z]*)\s?(?:([-+])(\d\d?):?(\d\d)?)?", zone.upper()
    )[0]
    if sign:
        return int(f"{sign}1") * (int(hours) + int(minutes or 0) / 60)
    if name and name not in _ZONES:
        raise BadStamp(position, "has a time zone that is not known. Write it as +01:00.")
    return _ZONES.get(name, 0)


def midnights(days: np.ndarray) -> np.ndarray:
    """The hour at which each of `days` starts, or NaN for "". All are written in one way.

    With days taken for months or years, a log leaps about the calendar. So the way that counts
    is the one that reads every date and travels least.
    """
    codes, distinct = pd.factorize(days)
    plain = pd.Series([_plain(day) for day in distinct], dtype=object)
    readings = []
    for form in _FORMS:
        # A leap year lets a date without a year be the 29th of February.
        is_yearless = "y" not in form.lower()
        texts, form = (plain + " 2000", f"{form} %Y") if is_yearless else (plain, form)
        dates = pd.to_datetime(texts, format=form, errors="coerce")
        dates = dates.where(dates.dt.year.between(1800, 2200))
        faulty = (dates.isna() & (distinct != "")).to_numpy()
        hours = np.full(len(dates), np.nan) if faulty.any() else calendar_hours(dates, is_yearless)
        travel = np.abs(np.diff(hours[~np.isnan(hours)])).sum()
        readings.append((faulty.sum(), travel, hours, faulty))
    _, _, hours, faulty = min(readings, key=lambda reading: reading[:2])
    if faulty.any():
        raise BadStamp(np.argmax(faulty[codes]))
    return hours[codes]


def calendar_hours(dates: pd.Series, is_yearless: bool = False) -> np.ndarray:
    """Hours since 1970. A typical year, whose months come from different years, runs on as one."""
    hours, known = ((dates - _EPOCH) / _HOUR).to_numpy(dtype=float, copy=True), dates.dropna().dt
    has_leap_day = ((known.month == 2) & (known.day == 29)).any()
    skipped = (known.is_leap_year & (known.month > 2)).astype(int) - (
        known.month > 2
    ) * has_leap_day
    in_year = (24 * (known.day_of_year - skipped)).to_numpy(float) + hours[dates.notna()] % 24
    changes = np.diff(known.year) != 0
    runs_on = (np.diff(known.month) == 1) & (np.diff(in_year) <= 48)
    if is_yearless or (changes.any() and runs_on[changes].all()):
        hours[dates.notna()] = np.unwrap(in_year, period=24 * (365 + has_leap_day))
    return hours


def _plain(day: str) -> str:
    words = re.findall(r"\d+|[^\W\d_]+", _NO_DATE.sub(" ", day.lower()))
    return " ".join(word if word.isdigit() else _MONTHS.get(word[:3], word[:3]) for word in words)
