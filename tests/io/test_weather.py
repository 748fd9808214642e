# ruff: noqa: E501  (The files of the services have long lines.)
import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.io.weather import read_weather

TIMES = pd.date_range("2026-01-11 22:00", periods=60, freq="90min")
READINGS = {"temperature": np.linspace(-4.75, 10, 60), "humidity": np.linspace(70.5, 100, 60)}
CLEAN = pd.DataFrame({"hour": 1.5 * np.arange(60), **READINGS})


def stamps(form):
    return TIMES.strftime(form)


@pytest.mark.parametrize(
    "times",
    [
        {"time": TIMES},
        {"Timestamp": stamps("%Y-%m-%dT%H:%M:%SZ")},
        {"Date Time": stamps("%m/%d/%y %I:%M:%S %p")},
        {"datetime": stamps("%d.%m.%Y %H:%M")},
        {"date": stamps("%d %b %Y, %H:%M")},
        {"Date": stamps("%d/%m/%Y"), "Time": stamps("%H:%M")},
        {"Date": TIMES.normalize(), "Time": TIMES.time},
        {"Date": stamps("%Y-%m-%d"), "Hour": TIMES.hour + TIMES.minute / 60},
        {name: getattr(TIMES, name) for name in ("year", "month", "day", "hour", "minute")},
        {name: getattr(TIMES, name) for name in ("month", "day", "hour", "minute")},
        {"date": stamps("%Y-%m-%d"), "hour": TIMES.hour, "minute": TIMES.minute},
        {"date": TIMES, "hour": TIMES.hour},
        {"date": stamps("%Y-%m-%d"), "elapsed (h)": CLEAN["hour"]},
        {"Location": "pier", "time": TIMES},
        {"time (min)": 90 * np.arange(60)},
        {"timestamp": 1.77e9 + 5400 * np.arange(60)},
    ],
    ids=lambda times: " ".join(times),
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_each_way_to_write_the_time_gives_one_series(tmp_path, times, suffix):
    frame, file = pd.DataFrame(times | READINGS), tmp_path / f"log.{suffix}"
    frame.to_csv(file, index=False) if suffix == "csv" else frame.to_excel(file, index=False)
    pd.testing.assert_frame_equal(read_weather(file), CLEAN)


def test_order_offsets_units_and_missing_readings():
    log = {
        "time": ["2026-10-25 02:00+01:00", "2026-10-25 02:00+02:00", "", "2026-10-25 05:00+01:00"],
        "Outdoor (°F)": [50, 32, 40, -9999],
        "RH (fraction)": [0.9, 1, 0.5, 0.5],
    }
    weather = read_weather(pd.DataFrame(log), columns={"temperature": "Outdoor"})
    assert weather.to_numpy() == pytest.approx(np.array([[0, 0, 100], [1, 10, 90]]))


def test_a_typical_year_runs_on_from_month_to_month(tmp_path):
    (tmp_path / "tmy3.csv").write_text(
        '700000,"SOME WHERE",AK,-9.0,55.3,-160.5,7\n'
        "Date (MM/DD/YYYY),Time (HH:MM),Dry-bulb (C),Dry-bulb source,Dew-point (C),RHum (%)\n"
        "01/31/1997,23:00,4.0,E,3.0,93\n01/31/1997,24:00,4.5,E,3.0,90\n"
        "02/01/1995,01:00,-9900,?,3.0,91\n02/01/1995,02:00,-1.0,E,-1.0,100\n"
    )
    expected = [[0, 4, 93], [1, 4.5, 90], [3, -1, 100]]
    assert read_weather(tmp_path / "tmy3.csv").to_numpy().tolist() == expected


def test_an_epw_file(tmp_path):
    header = ["LOCATION,Somewhere,AK,USA", *["COMMENTS 1,a; b"] * 6, "DATA PERIODS,1,2,Data,Sunday"]
    readings = [(1.5, 80), (99.9, 81), (2.5, 999), (-3.0, 100)]
    rows = [f"1999,1,1,1,30,?9?9E0,{t},0.1,{rh},101200,0,0" for t, rh in readings]
    (tmp_path / "site.epw").write_text("\n".join(header + rows))
    assert read_weather(tmp_path / "site.epw").to_numpy().tolist() == [[0, 1.5, 80], [1.5, -3, 100]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"temperature": 290},
            "row 1, column 'temperature': 290 °C is no possible air temperature",
        ),
        ({"humidity": 0.8}, "If they are fractions"),
        ({"time": [1, 2]}, "need a unit"),
        ({"time": ["2026-01-01", "noon"]}, "row 2, column 'time': 'noon' is not a date"),
        ({"time": None, "date": "2026-01-01", "hour": [170, 290]}, "neither hours of the day"),
        ({"humidity": [90, None]}, "two different times"),
    ],
)
def test_bad_logs_name_their_cause(changes, message):
    log = {"time": TIMES[:2], "temperature": 10, "humidity": 90} | changes
    with pytest.raises(ValueError, match=message):
        read_weather(pd.DataFrame(log).dropna(axis=1, how="all"))


def test_rows_that_are_left_out_are_told(tmp_path):
    (tmp_path / "log.csv").write_text("time (h),temp,RH\n0,10,80\n1,11,85\nMean,10.5,82.5\n")
    weather = read_weather(tmp_path / "log.csv")
    assert len(weather) == 2 and "Left out as a summary: row 4." in weather.attrs["notes"]


HOURS = pd.date_range("2021-01-01", periods=72, freq="h")
CELSIUS, DAMP = 8 + np.arange(72) % 7 / 2, 70 + np.arange(72) % 24
# Magnus's formula, solved for the dew point with other constants than the reader's.
GAMMA = np.log(DAMP / 100) + 17.62 * CELSIUS / (243.12 + CELSIUS)
DEW = 243.12 * GAMMA / (17.62 - GAMMA)


def lines(form):
    rows = zip(HOURS, CELSIUS, DAMP, DEW, strict=True)
    return "".join(
        form.format(
            t=t, C=C, RH=RH, dew=dew, n=n, F=1.8 * C + 32, dewF=1.8 * dew + 32, K=C + 273.15,
            dewK=dew + 273.15, C10=round(10 * C), dew10=round(10 * dew), hour=t.hour + 1,
        )
        + "\n"
        for n, (t, C, RH, dew) in enumerate(rows)
    )  # fmt: skip


LCD = "STATION,DATE,HourlyDewPointTemperature,HourlyDryBulbTemperature,HourlyRelativeHumidity\n"
# The services' layouts, with made-up values.
DOWNLOADS = {
    "NSRDB": "Source,Location ID,City,Latitude,Longitude,Time Zone,Elevation,Temperature Units\n"
    "NSRDB,1,-,39.7,-105.2,-7,1820,c\nYear,Month,Day,Hour,Minute,Temperature,Dew Point,GHI\n"
    + lines("{t:%Y,%m,%d,%H},30,{C},{dew},0"),
    "PVGIS": "Latitude (decimal degrees): 45.000\nElevation (m): 250.0\nmonth,year\n"
    + "".join(f"{month},2009\n" for month in range(1, 13))
    + "time(UTC),T2m,RH,G(h),SP\n"
    + lines("{t:%Y%m%d:%H%M},{C},{RH},0.0,99573.0")
    + "\nT2m: air temperature (degree Celsius)\nWD10m: direction (0 = N, 90 = E)\n\nPVGIS, 2001-2020",
    "Open-Meteo": "latitude,longitude,elevation,utc_offset_seconds,timezone\n52.5,13.4,38.0,0,GMT\n\n"
    "time,temperature_2m (°F),is_day (),rain (mm),snow (cm)\n2021-01-01T10:15,40.1,1,0.00,0.00\n\n"
    "time,temperature_2m (°F),relative_humidity_2m (%),temperature_80m (°F),rain (mm)\n"
    + lines("{t:%Y-%m-%dT%H:%M},{F},{RH},1,0.00")
    + "\ntime,temperature_2m_max (°F)\n2021-01-01,50\n2021-01-02,51\n",
    "NOAA LCD": LCD + lines("1,{t:%Y-%m-%dT%H}:56:00,{dewF:.0f},{F},{RH}") + "1,2021-01-03T23:59:00,*,39s,",
    "NOAA LCD 2": LCD + lines("1,{t:%Y-%m-%dT%H}:56:00,{dew:.1f},{C},{RH}"),
    "NOAA ISD": '"STATION","DATE","LATITUDE","WND","TMP","DEW","RH1"\n'
    + lines('"1","{t:%Y-%m-%dT%H:%M:%S}","36.15","050,1,N,0010,1","{C10:+05},1","{dew10:+05},1",')
    + '"1","2021-01-04T00:00:00","36.15","050,1,N,0010,1","+9999,9","+0010,1","024,M,078,9,4"',
    "NOAA ISD, a selection": '"DATE","REPORT_TYPE","DEW","TMP"\n'
    + lines('"{t:%Y-%m-%dT%H:%M:%S}","FM-15","{dew10:+05},1","{C10:+05},1"'),
    "NOAA ISD-Lite": lines("{t:%Y %m %d %H}{C10:6}{dew10:6} 10217   250    46     8 -9999 -9999"),
    "NOAA buoy": "#YY  MM DD hh mm WDIR WSPD GST  ATMP  WTMP  DEWP\n#yr  mo dy hr mn degT m/s m/s   degC  degC  degC\n"
    + lines("{t:%Y %m %d %H} 50 120  5.0 6.0 {C} 999.0 {dew:.1f}"),
    "DWD": "STATIONS_ID;MESS_DATUM;  QN;PP_10;TT_10;TM5_10;RF_10;TD_10;eor\n"
    + lines("   44;{t:%Y%m%d%H%M};   3; -999; {C}; 1.0; {RH}; {dew:.1f};eor"),
    "KNMI": "BRON: KNMI\n\nYYYYMMDD = datum (YYYY=jaar,MM=maand,DD=dag);\nT = Temperatuur (in 0.1 graden)\n"
    "VV = zicht (0=minder dan 100m, 1=100-200m, 2=200-300m,..., 50=5-6km, 56=6-7km, 57=7-8km)\n\n"
    "# STN,YYYYMMDD,   HH,   DD,    T,  T10,   TD,   RH,    U,    M\n\n"
    + lines("  260,{t:%Y%m%d},{hour:5},  240,{C10:5},     ,{dew10:5},   -1,{RH:5},    0"),
    "Canada": '"Station Name","Date/Time (LST)","Year","Month","Day","Time (LST)","Temp (°C)",'
    '"Temp Flag","Dew Point Temp (°C)","Rel Hum (%)","Rel Hum Flag","Hmdx"\n'
    + lines('"HALIFAX","{t:%Y-%m-%d %H:%M}",{t:"%Y","%m","%d","%H:%M"},"{C}","","{dew:.1f}","{RH}","",""'),
    "ERA5": "valid_time,d2m,t2m,latitude\n" + lines("{t},{dewK},{K},55.25"),
    "HOBOware": '"Plot Title: 1234"\n"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 12, SEN S/N: 12, LBL: pier)",'
    '"RH, % (LGR S/N: 12, SEN S/N: 12)","End Of File (LGR S/N: 12)"\n'
    + lines("{n},{t:%m/%d/%y %I:%M:%S %p},{F:.3f},{RH:.3f},")
    + "73,01/03/21 11:20:10 PM,,,Logged",
    "HOBOware, in German": '"Anz.";"Datum Zeit, GMT+01:00";"Temp., °C (LGR S/N: 1)";"RH, % (LGR S/N: 1)"\n'
    + lines("{n};{t:%d/%m/%y %H:%M:%S};{C:.3f};{RH:.3f}").replace(".", ","),
    "A logger's report": "Logger,RC-4\nMax,11.0,93.0\nMin,8.0,70.0\nTime,Temperature(°C),Humidity(%RH)\n"
    + lines("{t},{C},{RH}")
    + "\nSamples,72\nExported,2021-03-05 10:00\n",
    "Campbell, with arrays": '"TOA5","Pier","CR1000"\n"TIMESTAMP","RECORD","Temp_Avg(1)","RH(1)"\n'
    '"TS","RN","degC","percent"\n"","","Avg","Smp"\n' + lines('"{t}",{n},{C},{RH}'),
    "HOBOlink": 'Line#,Date,"Temperature (S-THB 12:34-1), *F, Pier","RH (S-THB 12:34-2), %, Pier"\n'
    + lines("{n},{t:%m/%d/%y %H:%M:%S},{F},{RH}"),
    "HOBOconnect": "#,Date-Time (CDT),Ch:1 - Temperature   (°C),Ch:2 - RH   (%),Dew Point   (°C)\n"
    + lines("{n},{t:%m/%d/%Y %H:%M:%S},{C},{RH},{dew:.2f}"),
    "Campbell": '"TOA5","Pier","CR1000","1234","CR1000.Std.32","CPU:w.CR1","5555","Hourly"\n'
    '"TIMESTAMP","RECORD","BattV_Min","PTemp_C_Avg","AirTF_Avg","RH","RH_Max","WS_ms_Avg"\n'
    '"TS","RN","Volts","Deg C","Deg F","%","%","meters/second"\n"","","Min","Avg","Avg","Smp","Max","Avg"\n'
    + lines('"{t}",{n},12.5,20.1,{F},{RH},100,"NAN"'),
}  # fmt: skip


@pytest.mark.parametrize("service", DOWNLOADS)
def test_downloads_are_read_without_options(tmp_path, service):
    (file := tmp_path / "download.txt").write_text(DOWNLOADS[service], "utf-8")
    weather = read_weather(file)
    assert weather["hour"].tolist() == list(range(72))
    np.testing.assert_allclose(weather["temperature"], CELSIUS)
    np.testing.assert_allclose(weather["humidity"], DAMP, atol=0.4)


def test_a_services_codes_hold_in_any_letter_case(tmp_path):
    (file := tmp_path / "knmi.txt").write_text(DOWNLOADS["KNMI"].lower())
    np.testing.assert_allclose(read_weather(file).iloc[:, 1:], np.c_[CELSIUS, DAMP])


def test_a_name_that_has_had_two_units_is_asked_about():
    log = pd.DataFrame(
        {"DATE": HOURS, "HourlyDryBulbTemperature": 41, "HourlyRelativeHumidity": 90}
    )
    with pytest.raises(ValueError, match="older files have °F"):
        read_weather(log)
    told = read_weather(log, columns={"temperature": "HourlyDryBulbTemperature (°F)"})
    assert told["temperature"].tolist() == [5] * 72


def test_a_winter_at_51_degrees_is_questioned_and_a_test_chamber_is_not():
    days = pd.date_range("2026-01-01", periods=24 * 60, freq="h")
    for header in ("temperature", "temperature (°C)"):
        log = pd.DataFrame({"time": days, header: 51.0, "RH": 80})
        with pytest.raises(ValueError, match="51 °C on average is no weather"):
            read_weather(log)
        assert len(read_weather(log, columns={"temperature": "temperature (°C)"})) == len(days)
        assert len(read_weather(log.assign(**{header: np.where(days.hour < 6, 35, 60)}))) == len(
            days
        )


def test_a_cold_spell_in_fahrenheit_is_not_taken_for_celsius():
    log = pd.DataFrame({"time": HOURS, "Temp": 27 + np.arange(72) % 22, "RH": 80})
    with pytest.raises(ValueError, match="If these are °F"):
        read_weather(log)
    with pytest.raises(ValueError, match="the file mentions F"):
        read_weather(log.assign(RH=20, **{"Temp unit": "F"}))
    weather = read_weather(log.drop(columns="RH").assign(**{"Dew point (°F)": 20}))
    assert weather["temperature"].to_numpy() == pytest.approx((log["Temp"] - 32) / 1.8)


def test_stages_have_durations_and_may_state_their_brine():
    cycle = {
        "stage": ["fog", "dry"],
        "duration": ["15 min", "17.75 h"],
        "T (°F)": [95, 140],
        "RH": [None, 30],
        "NaCl (g/L)": [58.443, None],
        "film (µm)": [100, None],
    }
    stages = read_weather(pd.DataFrame(cycle))
    expected = [[0, 35, np.nan, 0.25, 1, 1e-4], [0.25, 60, 30, 17.75, np.nan, np.nan]]
    np.testing.assert_allclose(stages, expected)
    assert stages.attrs["unused"] == ["stage"]


def test_two_stations_or_a_twelve_hour_clock_are_not_folded_together():
    one = pd.DataFrame({"time": HOURS, "temperature": CELSIUS, "RH": DAMP})
    with pytest.raises(ValueError, match="Keep one station"):
        read_weather(pd.concat([one, one.assign(RH=50)]))
    with pytest.raises(ValueError, match="12-hour clock"):
        read_weather(one.assign(time=HOURS.strftime("%Y-%m-%d %I:%M")))


def test_a_deposition_rate_or_a_chloride_without_a_film_is_named_as_unused():
    extra = {"salt load (mg/m2/day)": 40, "chloride (mg/m2/day)": 25}
    log = read_weather(pd.DataFrame({"hour": [0, 1], "temperature": 9, "humidity": 90} | extra))
    assert log.shape == (2, 3) and log.attrs["unused"] == list(extra)
