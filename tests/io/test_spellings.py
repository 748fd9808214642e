"""Headers and times, composed from what people write, give the clean result or a question."""

import random

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.corrosion import reference_potential
from botorch_galvanic.io import (
    FileError,
    Table,
    load_table,
    read_polarization,
    read_weather,
    write_file,
)
from botorch_galvanic.io.quantities import require_possible, spans, typed_quantity

# For each quantity: its unit, a value in it, its names, and that value in each other spelling.
QUANTITIES = {
    "temperature": (
        "°C", 25, "Temperature|Temp|T|temp.|TEMPERATURE|Temperatur|bath temperature",
        {25: "°C|C|degC|deg C|Celsius|℃|ºC|degrees Celsius|oC", 298.15: "K|kelvin|Kelvin",
         77: "°F|F|degF|deg. F|Fahrenheit|℉|degrees F|DEG F", 250: "0.1 °C|1/10 °C",
         536.67: "°R|Rankine"},
    ),
    "film_thickness": (
        "m", 2.54e-4, "film_thickness|Film thickness|film|thickness|FilmThickness|Dicke",
        {254: "µm|um|μm|microns|micrometres|10^-6 m|10⁻⁶ m|1e-6 m", 0.254: "mm|MM|millimeters",
         0.01: "in|inch|inches", 10: "mil|mils|thou", 2.54e-4: "m|metres", 2.54e6: "Å",
         254.001: "?m|\ufffdm"},
    ),
    "rate": (
        "mm/year", 0.254, "rate|Rate|corrosion rate|CR",
        {10: "mpy|MPY|mils/yr|mil per year", 0.254: "mm/a|mm/y|mm/yr|mmpy|mm a-1",
         254: "µm/a|um/year"},
    ),
    "humidity": (
        "%", 85, "RH|Humidity|Relative humidity|rel. hum.",
        {85: "%|% RH|%RH|percent|per cent|pct", 0.85: "fraction|0-1"},
    ),
    "chloride": (
        "mol/L", 0.1, "chloride|Chloride|chloride conc.",
        {0.1: "M|mol/L|mol/l|mol dm-3|molar|M NaCl", 100: "mM|mmol/L|mol/m3",
         5.8443: "g/L NaCl|g NaCl/L|g/L", 3545.3: "mg/L Cl|mg/L as Cl-|mg/L",
         5835.6: "ppm NaCl|ppm"},
    ),
}  # fmt: skip
FORMS = [
    "{} ({})",
    "{}({})",
    "{} [{}]",
    "{}, {}",
    "{} / {}",
    "{}_{}",
    "{} {}",
    "{} in {}",
    "{} (in {})",
]
WORDS = ["mean", "bath", "avg", "sensor 2", "(measured)", "east wing", "Ch1", "#3", "after rinse"]
FACTORS = {"x10": 10, "× 1000": 1000, "*100": 100, "/1000": 1e-3, "tenths": 10, "x 10^3": 1000}
FACTORS |= {"* 2": 2, "half": 0.5, "rise": 0.2, "offset": 0.2}
FACTORS |= dict.fromkeys(["SD", "std", "error", "uncertainty", "range", "change"], 0.1)


def composed_header(rng):
    name = rng.choice(list(QUANTITIES))
    unit, clean, names, spellings = QUANTITIES[name]
    value = rng.choice(list(spellings))
    stem, own = rng.choice(names.split("|")), rng.choice(spellings[value].split("|"))
    extra = rng.choice(["", rng.choice(WORDS), rng.choice([*WORDS, *FACTORS])])
    place, gap = rng.randrange(3), rng.choice(" _")
    parts = [extra] * (place == 0) + [stem] + [extra] * (place == 1)
    header = rng.choice(FORMS).format(gap.join(filter(None, parts)), own)
    header += f"{gap}{extra}" if extra and place == 2 else ""
    return name, unit, clean, header, value * FACTORS.get(extra, 1), extra in FACTORS


def test_a_header_gives_the_clean_value_or_a_question():
    rng, read, plain = random.Random(0), 0, 0
    for _ in range(4000):
        name, unit, clean, header, value, is_scaled = composed_header(rng)
        plain += not is_scaled
        try:
            found = Table.from_frame(pd.DataFrame({header: [value]})).numbers(
                header, unit, name=name
            )
        except FileError:
            continue
        assert found[0] == pytest.approx(clean, rel=2e-3), header
        read += 1
    assert read > 0.75 * plain


@pytest.mark.parametrize(
    ("name", "header"),
    [
        *[("temperature", header) for header in ("dT (°C)", "dT/K", "dTemp", "bath_dT_C")],
        *[
            ("chloride", header)
            for header in ("MgCl2 (M)", "CaCl₂ wt%", "KCl wt%", "cacl2_M", "Na2SO4 (M)")
        ],
        ("chloride", "magnesium chloride (M)"),
        ("chloride", "chloride (M) as FeCl3"),
    ],
)
def test_a_header_of_a_kindred_quantity_is_questioned(name, header):
    table, unit = Table.from_frame(pd.DataFrame({header: [2.0]})), QUANTITIES[name][0]
    with pytest.raises(FileError, match=r"may change what the numbers mean|another salt"):
        table.numbers(header, unit, name=name)


DATES = "%Y-%m-%d|%Y/%m/%d|%d.%m.%Y|%d/%m/%Y|%m/%d/%Y|%m/%d/%y|%d-%m-%y|%y-%m-%d|%Y%m%d|%d %b %Y"
DATES += "|%d-%b-%y|%B %d, %Y|%a %d %b %Y|%b %d|%d%b%Y|%Y.%m.%d|%d.%m."
CLOCKS = "%H:%M|%H:%M:%S|%H:%M:%S.000|%I:%M %p|%I:%M:%S%p|%H-%M-%S|%H%M|%H.%M|%Hh%M|%H%M%S|%I:%M"
ZONES = ["", "", "", "Z", " UTC", " CET", "+01:00", " -0500", " GMT+1", " EST"]
ZONES += [" Europe/Oslo", " GMT+0100 (Central European Standard Time)"]
COMPACT = "%Y%m%d%H%M|%y%m%d%H%M|%Y%m%d%H%M%S|%d%m%Y%H%M|%m%d%Y%H%M|%m%d%H%M|%Y%j%H%M|%H:%M"
STAMP_NAMES = ["time", "Date Time", "TIMESTAMP", "Date/Time (LST)", "datetime_utc", "Date", "Zeit"]


def composed_times(rng):
    start = pd.Timestamp("2024-01-01") + pd.Timedelta(hours=rng.randrange(24 * 730))
    minutes = rng.choice([30, 60, 60, 180])
    times = pd.date_range(start, periods=rng.choice([60, 150]), freq=f"{minutes}min")
    date, clock = rng.choice(DATES.split("|")), rng.choice(CLOCKS.split("|"))
    days = pd.Series(times.strftime(date))
    parts = {name.title(): getattr(times, name) for name in ("year", "month", "day")}
    joined = times.strftime(
        date + rng.choice([" ", " ", "T", ", ", "_"]) + clock + rng.choice(ZONES)
    )
    half = rng.choice(["AM/PM", "Period", "x"])
    options = [
        *[{rng.choice(STAMP_NAMES): joined}] * 4,
        {"time": times.strftime(f"{clock} {date}")},
        {"Date": days, "Time": times.strftime(clock)},
        {"Time": times.strftime(clock), "Date": days.mask(days.duplicated())},
        {"Date": days, "Time": times.strftime("%I:%M"), half: times.strftime("%p")},
        parts | {"Hour": times.hour, "Minute": times.minute},
        parts | {rng.choice(["Hour", "Time", "HHMM"]): 100 * times.hour + times.minute},
        {"Year": times.year, "DOY": times.day_of_year, "Time": times.strftime(clock)},
        *[{"time": times.strftime(rng.choice(COMPACT.split("|")))}] * 2,
        {"Date": times.strftime(rng.choice(["%y%m%d", "%d%m%Y"])), "Time": times.strftime("%H%M")},
        {
            "YYYY": times.year,
            "MM": times.month,
            "DD": times.day,
            "hh": times.hour,
            "mm": times.minute,
        },
        {"Year": times.year, "DOY": times.day_of_year + (times.hour + times.minute / 60) / 24},
        {"time": (times - pd.Timestamp(0)) // pd.Timedelta(rng.choice(["1s", "1ms"]))},
        {rng.choice(["time (hr)", "Elapsed hours", "t / h"]): np.arange(len(times)) * minutes / 60},
    ]
    return rng.choice(options), np.arange(len(times)) * minutes / 60


def test_a_time_gives_the_clean_series_or_a_question(tmp_path):
    rng, read, file = random.Random(0), 0, tmp_path / "log.csv"
    for _ in range(400):
        times, hours = composed_times(rng)
        log = pd.DataFrame(times | {"Temp": 5 + hours / 100, "RH": 90})
        log.to_csv(file, index=False, sep=rng.choice(",;\t"))
        try:
            weather = read_weather(file)
        except FileError:
            continue
        assert weather["hour"].tolist() == pytest.approx(hours), file.read_text()[:300]
        read += 1
    assert read > 320


POTENTIAL = np.round(np.arange(-1, -0.6, 0.004), 3)  # Against SCE. It rests at -0.801 V.
DENSITY = 0.02 * (10 ** ((POTENTIAL + 0.801) / 0.08) - 10 ** (-(POTENTIAL + 0.801) / 0.2))
# What is added to the potentials, and how a header or a line may say so.
SCALES = {
    0.241: (
        "vs SHE|versus NHE|SHE|wrt S.H.E.|H|on hydrogen scale|vs H2|/ENH",
        "Reference: SHE|RE: hydrogen|Potentials are on the hydrogen scale|converted to NHE",
    ),
    0.801: (
        "vs OCP|- Ecorr|-E0|rel|offset|vs Erest|minus Eoc|overvoltage",
        "Potentials vs OCP, scan 1|Relative to Ecorr (-0.801 V)|Measured from the rest potential",
    ),
    0: ("vs SCE|(SCE)", "Reference electrode: SCE|1 h at OCP, against SCE"),
}
# How the current of 2 cm² may be headed, and what stands beneath.
CURRENTS = {
    "I (mA)|Current, logger 2 (mA)|I/mA|mA": DENSITY / 5,
    "µA|Logged current (uA)": DENSITY * 200,
    "j (mA cm-2)|i_mA_cm2|i (mAcm-2)|Current density (mA)|I norm (mA)|I/area (mA)": DENSITY / 10,
    "log i (A/m2)|log(j/A m-2)|AbsLogI (A/m2)": np.log10(abs(DENSITY)),
    "-log i (A/m2)": -np.log10(abs(DENSITY)),
    "ln j (A/m2)|log_e i (A/m2)": np.log(abs(DENSITY)),
    "i (A/m2) log scale": abs(DENSITY),
}
# The ohms that are still in the potentials.
OHMIC = {
    12: "Ru = 12 ohm|Rs: 24 ohm cm2|Resistance: 12 Ω|Ru = 12 ohm; uncorrected for iR",
    3: "Ru = 12 ohm; iR: compensated 75%|Ru = 12 ohm\nCompensation: 75 %",
    0: "Ru = 12 ohm\nOhmic drop removed|Ru = 12 ohm\niR correction applied, no smoothing"
    "|Ru = 12 ohm\nCorrected for solution resistance|Ru = 12 ohm\nwithout iR drop",
}
SPEEDS = "1600 rpm|Speed: 1,600 rpm|ω = 167.55 rad/s|Pt disk, 1600rpm|RDE (rpm) = 1600"


def composed_scan(rng):
    shift, heads, ohms = (rng.choice(list(kinds)) for kinds in (SCALES, CURRENTS, OHMIC))
    in_header, in_line = (rng.choice(ways.split("|")) for ways in SCALES[shift])
    place, unit = rng.choice(["header", "above", "below"]), rng.choice(["V", "mV"])
    name = rng.choice(["E", "Potential"]) + f" {in_header}" * (place == "header")
    name = rng.choice(["{} ({})", "{} / {}", "{} [{}]"]).format(name, unit)
    lines = [
        rng.choice(OHMIC[ohms].split("|")),
        rng.choice(SPEEDS.split("|")),
        "Stirred at 300 rpm",
    ]
    lines = rng.sample(lines + [in_line] * (place == "above"), len(lines) + (place == "above"))
    volts = (POTENTIAL + shift) * (1000 if unit == "mV" else 1)
    columns = [(name, volts.round(3)), (rng.choice(heads.split("|")), CURRENTS[heads])]
    table = pd.DataFrame(dict(rng.sample(columns, 2))).to_csv(index=False, sep=rng.choice(";\t"))
    return "\n".join([*lines, table, in_line * (place == "below")]), ohms


def test_a_scan_gives_the_clean_curve_and_cell_or_a_question(tmp_path):
    rng, read = random.Random(0), 0
    for _ in range(300):
        text, ohms = composed_scan(rng)
        try:
            scan = read_polarization(write_file(tmp_path / "scan.txt", text), 2)
            shift = reference_potential(scan.reference or "SCE") - 0.241
        except ValueError:
            continue
        assert scan.potential + shift == pytest.approx(POTENTIAL), text[:200]
        assert scan.current_density == pytest.approx(DENSITY), text[:200]
        assert (scan.resistance, scan.rpm) == pytest.approx((ohms * 2e-4, 1600), 1e-4), text[:200]
        read += 1
    assert read > 75


def test_a_point_may_stand_for_a_colon():
    log = pd.DataFrame({"Date": "2026-01-05", "Time": [9, 9.3, 10, 10.3], "T": 5, "RH": 90})
    assert read_weather(log)["hour"].tolist() == [0, 0.5, 1, 1.5]


def test_clocks_follow_their_zone_names():
    times = ["2026-10-25 02:00 CEST", "2026-10-25 02:00 CET", "2026-10-25 03:00 CET"]
    log = pd.DataFrame({"time": times, "T": 5, "RH": 90})
    assert read_weather(log)["hour"].tolist() == [0, 1, 2]
    apart = log.assign(time=[time[:16] for time in times], zone=[time[17:] for time in times])
    assert read_weather(apart)["hour"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "header", ["Temp imperial", "tmpf", "1000/T", "Temp (°C) °F", "Temp x10 (°C)"]
)
def test_a_question_is_answered_by_naming_the_column_with_its_unit(header):
    table = Table.from_frame(pd.DataFrame({header: [77]}))
    with pytest.raises(FileError, match="Give the unit"):
        table.numbers(table.require(header), "°C", name="temperature")
    table = table.told([named := f"{header} (°F)"])
    assert table.numbers(table.require(named), "°C", name="temperature") == pytest.approx([25])


@pytest.mark.parametrize(
    "remark", ["All lengths in mm", "Units: inches", "film (in 0.1 mm)", "Films at 77 °F [µm]"]
)
@pytest.mark.parametrize("form", ["{}\n\nfilm,T\n3,25\n4,30\n", "film,T\n3,25\n4,30\n\n{}\n"])
def test_a_unit_beside_the_table_is_not_passed_over(tmp_path, remark, form):
    table = load_table(write_file(tmp_path / "a.csv", form.format(remark)))
    assert table.numbers("T", "°C", name="temperature").tolist() == [25, 30]
    with pytest.raises(FileError, match="the file mentions"):
        table.numbers("film", "m", name="film")


def test_a_unit_that_contradicts_the_header_or_goes_unheeded_is_refused():
    table = Table.from_frame(pd.DataFrame({"T (°C)": [25], "film": [3]}))
    with pytest.raises(FileError, match="the header says °C, not °F"):
        table.told(["T (°F)"])
    with pytest.raises(FileError, match="no column"):
        table.require("film (mm)")


def test_a_chloride_by_mass_says_what_was_weighed():
    assert typed_quantity("chloride", "35 g/L NaCl", "mol/L") == pytest.approx(0.599, abs=1e-3)
    assert typed_quantity("chloride", "19000 ppm Cl", "mol/L") == pytest.approx(0.546, abs=2e-3)
    with pytest.raises(ValueError, match="of the salt or of the chloride ion"):
        typed_quantity("chloride", "35 g/L", "mol/L")
    table = Table.from_frame(pd.DataFrame({"chloride in salt water (g/L)": [19], "Cl (g/m2)": 1}))
    for column, unit, name in zip(
        table.frame, ("M", "g/m2"), ("chloride", "salt load"), strict=True
    ):
        with pytest.raises(FileError, match=r"1\.65"):
            table.numbers(column, unit, name=name)


@pytest.mark.parametrize("header", ["F", "F temp", "fTemp"])
def test_a_unit_may_come_first(header):
    table = Table.from_frame(pd.DataFrame({header: [77]}))
    assert table.numbers(header, "°C", name="temperature") == pytest.approx([25])


@pytest.mark.parametrize(
    ("name", "right", "wrong", "unit"),
    [("density", 2.7, 2700, "g/cm³"), ("density", 2700, 2.7, "kg/m3"), ("rpm", 1600, 1.6, "")],
)
def test_the_impossible_is_refused_in_any_unit(name, right, wrong, unit):
    require_possible(name, [right], unit)
    with pytest.raises(ValueError, match=f"{wrong} .* is no possible {name}"):
        require_possible(name, [right, wrong], unit)


def test_spans_skip_blanks():
    assert spans({"a": ([np.nan, 2, 1], "m"), "b": ([np.nan], "")}) == "Read a 1 to 2 m."
