"""Weather series and test cycles: a service's download, a logger's file, or a typed table."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.corrosion.electrolyte.wetness import vapour_pressure
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.headers import ASIDE, NEUTRAL, Header, name_key, read_header
from botorch_galvanic.io.quantities import spans
from botorch_galvanic.io.tables import Table
from botorch_galvanic.io.units import convert, is_convertible
from botorch_galvanic.io.weather.stations import decoded, load_weather, without_codes
from botorch_galvanic.io.weather.times import read_times
from botorch_galvanic.saving import PathLike

HUMIDITY_NAMES = ("relative humidity", "humidity", "RH", "RHum", "relative humidity 2m")
_AIR, _HEAT = (
    "(air|ambient|amb|out(door|side)?|luft)?",
    "(t|ta|tc|tf|tmp|celsius|fahrenheit|temp([eé]ratuu?r[ea]?)?)",
)
# For each reading: its quantity, its unit, and its names without their neutral words.
_READINGS = {
    "temperature": ("air temperature", "°C", f"{_AIR}({_HEAT}|drybulb{_HEAT}?){_AIR}"),
    "humidity": (
        "humidity",
        "%",
        f"{_AIR}(rel(ative)?)?{_AIR}(r?h|r?hum(idity)?|humrel|humidit[eé]|humedad|feuchte|feuchtigkeit){_AIR}",
    ),
    "dew_point": ("dew point", "°C", f"(dew(point|pt)?|dwpt|td|dp|taupunkt|pointderosée){_HEAT}?"),
    "duration": ("duration", "h", "(stage|step)?duration"),
    "salt_load": ("salt load", "g/m2", "(salt|nacl)load(ing)?(density)?|loaddensity"),
    "surface_temperature": (
        "surface temperature",
        "°C",
        f"(surf(ace)?|specimen|panel|metal){_HEAT}|{_HEAT}(surf(ace)?|specimen|panel|metal)",
    ),
    "chloride": ("chloride", "mol/L", "(chloride|nacl|brine)(conc(entration)?)?"),
    "film_thickness": ("film thickness", "m", "film(thickness)?"),
}
_BRINE = {"chloride", "film_thickness"}
_STATIONS = ("station", "STN", "stations id", "station id", "location id", "climate id")
# No month on record has had warmer air on average, and no day a higher dew point.
_HOTTEST_AIR, _HOTTEST_DEW = 42.5, 35.5
_MOST_NAMED = 8


def read_weather(
    path: PathLike | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """The readings in order of time, as `hour` (from 0), `temperature` (°C), `humidity` (%).

    Where the table has them, `duration` (h), `salt_load` (g/m²), `surface_temperature` (°C),
    `chloride` (mol/L) and `film_thickness` (m) follow. Stages with a duration need no time. Rows
    of a log that lack a reading are left out, so they become longer steps or gaps.

    The frame's `attrs` hold the `columns` that were read, those `unused`, and `notes` to print.

    Args:
        path: A weather service's or a logger's file, any table that `read_table` reads, or a frame.
        columns: The table's column for "time", "dew point" or one of the names above, if it is not
            found. It may carry a unit, as "T_air (°F)" does.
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
    if isinstance(path, pd.DataFrame):
        is_dated = isinstance(path.index, pd.DatetimeIndex)
        table = Table.from_frame(path.assign(time=path.index) if is_dated else path)
    else:
        table = load_weather(Source.read(path), sheet, decimal)
    if table.frame.empty:
        raise table.error("it has no rows.")
    roles = {name_key(role): role for role in ("time", *_READINGS)}
    table = table.told((columns or {}).values())
    named = {
        roles[checked_choice(name_key(role), "A column's role", list(roles))]: table.require(column)
        for role, column in (columns or {}).items()
    }
    table, coded = decoded(table)
    found = _columns(table, coded, named)
    table = replace(
        table,
        frame=table.frame.assign(**{c: without_codes(table.frame[c]) for c in found.values()}),
    )
    weather = _readings(_with_scale(table, found), found)
    if "duration" in found:
        _require_stages(table, weather)
        weather.insert(0, "hour", weather["duration"].cumsum() - weather["duration"])
        clocks: list[str] = []
    else:
        times = read_times(table, named.get("time"))
        weather.insert(0, "hour", times.hours)
        weather, clocks = _in_order(table, weather), times.columns
        _question_heat(table, weather, found["temperature"], times.is_dated, "temperature" in named)
    used = {*found.values(), *clocks}
    unused = [c for c in table.frame if c not in used and table.frame[c].notna().any()]
    weather.attrs = {
        "columns": found,
        "unused": unused,
        "notes": _notes(table, weather, found, unused),
    }
    return weather


def _columns(table: Table, coded: dict[str, str], named: dict[str, str]) -> dict[str, str]:
    """The column of each reading: by the user's word, a service's code, or its name."""
    found = coded | {role: column for role, column in named.items() if role != "time"}
    for role, (_, unit, names) in _READINGS.items():
        # Beside a service's codes, RH is something else: KNMI's is rain, and NOAA's a summary.
        is_other = "dew_point" in named | coded or (coded and table.find("STN"))
        if role in found or (role == "humidity" and is_other):
            continue
        free = [c for c in table.frame if c not in (*found.values(), *named.values())]
        fits = [c for c in free if re.fullmatch(names, _key(table, c, unit))]
        fits = [c for c in fits if table.frame[c].notna().any()]
        # A salt load in mg/m²/day is a rate, and a log can do without it.
        convertible = [c for c in fits if is_convertible(table.header(c).unit or unit, unit)]
        fits = convertible if convertible or role == "salt_load" else fits
        fits = [c for c in fits if re.search(r"(?<!\d)2 ?m", c)] or fits
        if len(fits) > 1 and (role != "dew_point" or "humidity" not in found):
            problem = f"both {fits[0]!r} and {fits[1]!r} could be the {role.replace('_', ' ')}."
            raise table.error(f"{problem} Choose with `columns={{{role!r}: COLUMN}}`.")
        if fits:
            found[role] = fits[0]
    is_wetted = found.keys() >= _BRINE
    if not (is_wetted or named.keys() & _BRINE):
        found = {role: column for role, column in found.items() if role not in _BRINE}
    has_humidity = is_wetted or found.keys() & {"humidity", "dew_point"}
    if "temperature" not in found or not has_humidity:
        role = "humidity" if "temperature" in found else "temperature"
        present = ", ".join(map(repr, table.frame.columns[:20]))
        problem = f"there is no column {role!r} among {present}."
        raise table.error(f"{problem} Name it with `columns={{{role!r}: COLUMN}}`.")
    return found


def _key(table: Table, column: str, unit: str) -> str:
    """A name less its neutral words, a height in m, a serial number, and any word for its unit."""
    name = read_header(ASIDE.split(column)[0]).name
    first, *others = [word for word in Header(name).words if word not in NEUTRAL] or [""]
    aside = ("m", "deg", "degree", "degrees")
    return first + "".join(w for w in others if w not in aside and not is_convertible(w, unit))


def _with_scale(table: Table, found: dict[str, str]) -> Table:
    """Temperatures without a unit are on the scale of the others, or on one that they show."""
    air, dew = found["temperature"], found.get("dew_point")
    stated = {
        column: table.stated_unit(column, _READINGS[role][0], "°C") or table.unit(column)
        for role, column in found.items()
        if _READINGS[role][1] == "°C"
    }
    scale = stated[air] or next(filter(None, stated.values()), "")
    if not scale and dew and "humidity" in found:
        both = [table.numbers(column, blanks=True) for column in (dew, air)]
        humidity = table.numbers(found["humidity"], "%", blanks=True)
        misses = {
            unit: pd.Series(
                np.abs(_humidity(*convert(np.array(both), unit, "°C")) - humidity)
            ).mean()
            for unit in ("°C", "°F")
        }
        if min(misses.values()) < 2 < max(misses.values()) / 2:
            scale = min(misses, key=misses.__getitem__)
    if not scale and air == "HourlyDryBulbTemperature":
        if not (table.numbers(air, blanks=True) > 60).any():
            raise table.error(
                "NOAA's older files have °F under this name, and its newer ones °C. Say which, as "
                f"in `columns={{'temperature': '{air} (°F)'}}`.",
                column=air,
            )
        scale = "°F"
    bare = {column: scale for column, unit in stated.items() if scale and not unit}
    return replace(table, units=bare | dict(table.units))


def _readings(table: Table, found: dict[str, str]) -> pd.DataFrame:
    values: dict[str, ArrayLike] = {"temperature": np.nan, "humidity": np.nan}
    if "humidity" in found:
        found.pop("dew_point", None)
    for role, column in found.items():
        name, unit, _ = _READINGS[role]
        is_bare = not (table.stated_unit(column, name, unit) or table.unit(column) != "")
        if is_bare and role in ("duration", "film_thickness"):
            raise table.error(f"it needs a unit, as in '{column} ({unit})'.", column=column)
        values[role] = numbers = table.numbers(column, unit, name=name, blanks=True)
        table.require_possible(column, name, numbers, unit)
        if role == "humidity" and (numbers > 0).any() and not (numbers > 1.1).any():
            advice = "If they are fractions, head it 'humidity (fraction)'."
            raise table.error(f"all values are below 1.1 %. {advice}", column=column)
    weather = pd.DataFrame(values)
    if "dew_point" in weather:
        dew = weather.pop("dew_point")
        if (dew - weather["temperature"]).median() > 1:
            problem = "the dew point lies above the air's temperature. Check their units."
            raise table.error(problem, column=found["dew_point"])
        weather["humidity"] = np.minimum(_humidity(dew, weather["temperature"]), 100)
    return weather


def _humidity(dew_point: ArrayLike, temperature: ArrayLike) -> np.ndarray:
    with np.errstate(all="ignore"):
        return 100 * vapour_pressure(dew_point) / vapour_pressure(temperature)


def _is_complete(weather: pd.DataFrame) -> pd.Series:
    is_wetted = weather["chloride"].notna() if "chloride" in weather else False
    return weather["temperature"].notna() & (weather["humidity"].notna() | is_wetted)


def _require_stages(table: Table, weather: pd.DataFrame) -> None:
    for position in np.flatnonzero(~(_is_complete(weather) & (weather["duration"] > 0))):
        problem = "a stage needs a duration above 0, a temperature, and a humidity or a brine film."
        raise table.error(problem, position)


def _in_order(table: Table, weather: pd.DataFrame) -> pd.DataFrame:
    weather = weather[_is_complete(weather) & weather["hour"].notna()]
    if weather["hour"].nunique() < 2:
        raise table.error("a weather series needs readings at two different times or more.")
    distinct = weather.drop_duplicates()["hour"]
    returns = distinct.duplicated() & (distinct.diff() != 0)
    station = next(filter(None, map(table.find, _STATIONS)), None)
    is_mixed = station and table.frame[station].nunique() > 1 and weather["hour"].duplicated().any()
    if is_mixed or returns.mean() > 0.1:
        problem = "the same times come again with other readings. Keep one station or one sensor."
        raise table.error(problem, None if is_mixed else returns.idxmax())
    weather = weather.assign(hour=(weather["hour"] - weather["hour"].min()).round(7))
    return weather.sort_values("hour", kind="stable", ignore_index=True)


def _question_heat(
    table: Table, weather: pd.DataFrame, column: str, is_dated: bool, is_named: bool
) -> None:
    """Air that is warmer than any weather is in °F, unless it steps between set values."""
    air = weather["temperature"]
    is_stated = bool(table.stated_unit(column, "air temperature", "°C") or table.unit(column))
    is_outdoors = is_dated and weather["hour"].iloc[-1] > 7 * 24 and not is_named
    is_chamber = air.nunique() <= 12 and air.diff().abs().max() >= 10
    vapour = weather["humidity"] / 100 * vapour_pressure(air)
    # Where no unit is stated, a few such hours are doubt enough.
    dampest = vapour.quantile(0.98) if is_dated and not is_stated else vapour.mean()
    is_hot = air.mean() > _HOTTEST_AIR or dampest > vapour_pressure(_HOTTEST_DEW)
    if is_hot and not is_chamber and (is_outdoors or not is_stated):
        said = column if is_stated else f"{column} (°C)"
        raise table.error(
            f"air at {air.mean():.0f} °C on average is no weather, with this humidity. If these "
            "are °F, head the column so. If it is a test chamber, say so with "
            f"`columns={{'temperature': {said!r}}}`.",
            column=column,
        )


def _notes(
    table: Table, weather: pd.DataFrame, found: dict[str, str], unused: list[str]
) -> list[str]:
    read = {
        role.replace("_", " "): (weather[role], _READINGS[role][1]) for role in weather.columns[1:]
    }
    notes = [spans(read)]
    if "dew_point" in found:
        notes.append(f"The humidity is worked out from the dew point, {found['dew_point']!r}.")
    if unused:
        more = f" and {len(unused) - _MOST_NAMED} more" * (len(unused) > _MOST_NAMED)
        notes.append(f"Columns not used: {', '.join(map(repr, unused[:_MOST_NAMED]))}{more}.")
    return notes + table.notes
