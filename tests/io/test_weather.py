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
        ({"temperature": 290}, "row 1, column 'temperature': 290 °C is no temperature of the air"),
        ({"humidity": 0.8}, "If they are fractions"),
        ({"time": [1, 2]}, "need a unit"),
        ({"time": ["2026-01-01", "noon"]}, "row 2, column 'time': 'noon' is not a date"),
        ({"time": ["10:00", "11:00"]}, "'10:00' is not a date"),
        ({"time": None, "date": "2026-01-01", "hour": [100, 200]}, "neither hours of the day"),
        ({"humidity": [90, None]}, "two different times"),
    ],
)
def test_bad_logs_name_their_cause(changes, message):
    log = {"time": TIMES[:2], "temperature": 10, "humidity": 90} | changes
    with pytest.raises(ValueError, match=message):
        read_weather(pd.DataFrame(log).dropna(axis=1, how="all"))


def test_rows_that_are_left_out_are_told(tmp_path):
    (tmp_path / "log.csv").write_text("time (h),temp,RH\n0,10,80\n1,11,85\nMean,10.5,82.5\n")
    with pytest.warns(UserWarning, match="summary: row 4"):
        assert len(read_weather(tmp_path / "log.csv")) == 2
