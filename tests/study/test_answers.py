"""`predict`, `size`, `exposure` and the report's opening, on SYNTHETIC results of two metals."""

import json
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import qmc

from benchmarks.weather_year import OUTDOORS, direct_losses
from botorch_galvanic.corrosion import assumed_couple, salt_named
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study
from tests.comparison.test_comparison import DATA, needs_data
from tests.study.lab import add_settings, queue, small_rounds

GAINS = {"steel": 1.0, "titanium": 0.2}
AT = {"cathode": "steel", "temperature": 15, "chloride": 2, "film_thickness": 2e-4}


def flags(values):
    return [f"--set={name}={value}" for name, value in values.items()]


@pytest.fixture(scope="module")
def fasteners(tmp_path_factory):
    bounds = OUTDOORS | {"temperature": (1, 25), "cathode_length": (0.002, 0.1)}
    unit = qmc.Halton(4, rng=0).random(80)
    runs = pd.DataFrame(
        np.exp(qmc.scale(unit, *np.log(list(bounds.values())).T)), columns=list(bounds)
    )
    couple, runs["cathode"] = assumed_couple(**runs), ["steel", "steel", "titanium", "steel"] * 20
    runs["current (A/m)"] = couple.current * runs["cathode"].map(GAINS)
    runs["junction_rate (mm/year)"] = couple.junction_rate() * runs["cathode"].map(GAINS)
    study = Study.create(tmp_path_factory.mktemp("fasteners"), cathode=list(GAINS))
    small_rounds(study.folder)
    study.expand(bounds)
    study.record(runs)
    return study


@pytest.fixture
def weather():
    hour = np.arange(120)
    humidity = np.minimum(85 + 18 * np.sin(hour / 4), 100).round()
    return pd.DataFrame({"hour": hour, "temperature": (hour / 6 - 2).round(), "humidity": humidity})


def test_predict_tells_of_rows_left_out_and_takes_salt_by_mass(fasteners, tmp_path):
    file = tmp_path / "where.csv"
    file.write_text(
        "temperature,chloride wt%,film_thickness,cathode_length\n15,10,2e-4,0.05\nMean,10,2e-4,0.05"
    )
    with pytest.warns(UserWarning, match="summary: row 3"):
        found = fasteners.predict(file)
    molar = fasteners.predict(pd.DataFrame([AT | {"chloride": 1.829, "cathode_length": 0.05}]))
    name = "predicted current (mA/m)"
    assert found[name].iloc[0] == pytest.approx(molar[name].iloc[0], rel=1e-3)


def test_every_choice_is_predicted_with_both_rates(fasteners):
    where = {"temperature": [10, 20], "chloride": 2, "film_thickness": 3e-5, "cathode_length": 0.02}
    table, truth = fasteners.predict(pd.DataFrame(where)), assumed_couple(**where)
    assert table["cathode"].tolist() == ["steel", "titanium"] * 2
    for column, name, true in (
        ("predicted junction_rate", "junction_rate", truth.junction_rate()),
        ("mean rate over the anode", "mean rate", truth.mean_rate()),
    ):
        rate = table[f"{column} (mm/year)"]
        assert rate.tolist() == pytest.approx(np.outer(true, [1, 0.2]).ravel(), rel=0.1)
        assert rate.between(
            *(table[f"{name} 95% {end} (mm/year)"] for end in ("low", "high"))
        ).all()


def test_chloride_in_per_cent_is_never_taken_for_molar(fasteners):
    where = {
        "temperature": [20],
        "chloride (%)": 3.5,
        "film_thickness": 1e-4,
        "cathode_length": 0.02,
    }
    with pytest.raises(ValueError, match="%"):
        fasteners.predict(pd.DataFrame(where))


def test_the_largest_cathode_is_a_little_short_of_the_true_one(fasteners, terminal):
    sizes = [AT[name] for name in ("temperature", "chloride", "film_thickness")]
    true = brentq(lambda length: assumed_couple(*sizes, length).mean_rate() - 0.5, 0.002, 0.1)
    question = ("cathode_length", "--limit", "500 um/year", "--output", "mean_rate", *flags(AT))
    found = json.loads(terminal("size", fasteners.folder, *question, "--json"))
    assert 0.85 * true < found["value"] < true
    assert found["predicted"] < found["high"] == pytest.approx(0.5, rel=1e-3)
    bolder = fasteners.size("cathode_length", 0.5, AT, output="mean_rate", confidence=0.6)
    assert bolder.value > found["value"]


def test_sizing_says_when_none_or_all_or_only_some_will_do(fasteners):
    none, every = (fasteners.size("cathode_length", limit, AT) for limit in (1e-3, 1e3))
    assert (none.value, none.output) == (None, "junction_rate")
    assert str(none).startswith("No cathode_length from 2 mm to 100 mm keeps the junction_rate")
    assert every.value == 0.1 and str(every).startswith("Every cathode_length")
    # The junction rate falls as the film thickens, so the largest film is no upper limit.
    fixed = {"cathode": "steel", "temperature": 15, "chloride": 2, "cathode_length": 0.005}
    limit = float(assumed_couple(15, 2, 1e-4, 0.005).junction_rate())
    assert "Not every smaller value does" in str(fasteners.size("film_thickness", limit, fixed))
    least = fasteners.size("film_thickness", limit, fixed, least=True)
    assert 0.98e-4 < least.value < 1.5e-4


def test_a_loss_matches_solving_each_wet_hour(fasteners, weather, terminal, tmp_path):
    values = {"salt load": 1, "cathode_length": 0.05, "cathode": "steel"}
    file = write_table(weather, tmp_path / "weather.csv")
    found = json.loads(terminal("exposure", fasteners.folder, file, *flags(values), "--json"))
    mean, junction = direct_losses(weather)
    assert found["loss_mm"] == pytest.approx(mean, rel=0.1)
    assert found["junction_loss_mm"] == pytest.approx(junction, rel=0.1)
    assert found["wet_hours"] == len(weather)
    assert found["cold_hours"] > 0 < found["saturated_hours"]
    # The share decides whether to widen the study, so it is needed to a few points.
    steel = fasteners.results().query("cathode == 'steel'").rename(columns=lambda c: c.split()[0])
    chloride, film, _ = salt_named("sea salt").film(weather["humidity"], 1)
    hours = weather.assign(chloride=chloride, film_thickness=film)[[*OUTDOORS]]
    within = (hours.ge(steel[[*OUTDOORS]].min()) & hours.le(steel[[*OUTDOORS]].max())).all(axis=1)
    beyond = direct_losses(weather[~within])[0] / mean
    assert 0 < found["share_beyond_data"] == pytest.approx(beyond, abs=0.05)
    assert found["suggested_bounds"] == {"temperature": [0, 25]}

    # Twice the hours give twice the interval: nothing averages out. A gap adds nothing.
    twice = fasteners.exposure(
        pd.concat([weather, weather.assign(hour=weather["hour"] + 900)]), values
    )
    assert twice.high - twice.low == pytest.approx(2 * (found["high"] - found["low"]))
    assert (twice.gap_hours, twice.loss_mm_per_year) == pytest.approx(
        (780, found["loss_mm_per_year"])
    )
    assert fasteners.exposure(weather.assign(humidity=30), values).high == 0


def test_loss_and_depth_rise_with_the_salt_and_obey_the_balance_of_metal(fasteners, weather):
    joint = {"cathode_length": 0.005, "cathode": "steel"}
    found = [
        fasteners.exposure(weather, joint | {"salt load": load}, years=10)
        for load in (0.01, 0.1, 0.5, 1)
    ]
    assert (np.diff([(one.loss_mm, one.junction_loss_mm) for one in found], axis=0) > 0).all()
    for one in found:
        assert one.loss_mm < one.junction_loss_mm < np.sqrt(4 * 10 * one.loss_mm / np.pi)
        # A millimetre off 10 mm by 1 m of aluminium is 10 cm³.
        assert (one.mass_loss, one.mass_unit) == (pytest.approx(27 * one.loss_mm), "g/m")
    first = fasteners.exposure(weather, joint | {"salt load": 1}, years=1)
    assert 10 * first.loss_mm == pytest.approx(found[-1].loss_mm)
    assert found[-1].junction_loss_mm < 6 * first.junction_loss_mm


def test_the_doubts_of_the_drops_and_of_dry_air_widen_the_interval(fasteners, weather):
    def spread(humidity, load, salt):
        values = {"salt load": load, "salt": salt, "cathode_length": 0.02, "cathode": "steel"}
        found = fasteners.exposure(weather.assign(temperature=15, humidity=humidity), values)
        return found.high / found.low if found.high else None

    film, drops, dry = spread(85, 20, "NaCl"), spread(85, 0.1, "NaCl"), spread(50, 0.1, "sea salt")
    # Drops nine times as high wet a ninth as much, and pass up to three times the current.
    assert film < 1.5 and 3 < drops < 9 and 1.5 * drops < dry and spread(50, 1, "NaCl") is None


def test_a_typed_cycle_equals_its_log(fasteners, terminal, tmp_path):
    stages = pd.DataFrame({"temperature": [25, 15, 22], "humidity": [100, 85, 50]})
    typed = write_table(stages.assign(**{"duration (h)": [6, 1, 17]}), tmp_path / "typed.csv")
    hourly = stages.loc[np.tile(stages.index.repeat([6, 1, 17]), 60)].assign(hour=range(1440))
    starts = hourly[hourly["humidity"].diff() != 0]
    joint = {"salt load": 1, "cathode_length": 0.02, "cathode": "steel"}
    asked = ("exposure", fasteners.folder, typed, "--cycles", 60, *flags(joint), "--json")
    found = json.loads(terminal(*asked))
    for log in (hourly, starts):
        same = fasteners.exposure(log, joint)
        for key in ("hours", "gap_hours", "loss_mm", "high", "junction_loss_mm", "mass_loss"):
            assert found[key] == pytest.approx(getattr(same, key))


def test_a_dip_is_its_stated_film_and_other_columns_are_named(fasteners):
    dip = {"temperature": [15], "chloride": 2, "film_thickness (um)": 200, "duration (h)": 8766}
    joint = {"cathode_length": 0.02, "cathode": "steel"}
    found = fasteners.exposure(pd.DataFrame(dip | {"rain (mm)": 1}), joint)
    true = assumed_couple(15, 2, 2e-4, 0.02).mean_rate()
    assert found.loss_mm == pytest.approx(true, rel=0.05) and "rain (mm)" in str(found)
    assert found.high / found.low < 1.5 and "salt" not in found.lines[0]


def test_predict_and_exposure_agree_on_a_lasting_humidity(fasteners, weather):
    joint = {"salt load": 0.5, "cathode_length": 0.02}
    table = fasteners.predict(pd.DataFrame({"temperature": 15, "humidity": [20, 85]} | joint))
    found = fasteners.exposure(weather.assign(temperature=15, humidity=85), joint, years=1)
    assert [row["choices"] for row in found.compared] == [{"cathode": "titanium"}, found.choices]
    rates = table[["mean rate over the anode (mm/year)", "mean rate 95% high (mm/year)"]]
    expected = [[0, 0], [0, 0], *([row["loss_mm"], row["high"]] for row in found.compared[::-1])]
    assert rates.to_numpy() == pytest.approx(np.array(expected))
    assert 0.1 < table["wetted share"].iloc[-1] < 0.12


def test_a_size_keeps_the_depth_over_its_life_for_every_metal(
    fasteners, weather, terminal, tmp_path
):
    file = write_table(weather, tmp_path / "weather.csv")
    question = ("--limit", "2.5 mm", "--years", 10, "--weather", file, "--set", "salt load=0.2")
    found = json.loads(terminal("size", fasteners.folder, "cathode_length", *question, "--json"))
    titanium, steel = found["compared"]
    assert titanium["value"] > steel["value"] == found["value"] > 0.002
    joint = {"salt load": 0.2, "cathode_length": found["value"]}
    there = fasteners.exposure(weather, joint, years=10, level=0.9)
    assert there.junction_high == pytest.approx(2.5, rel=1e-3) and there.junction_high <= 2.5


def test_the_studys_own_site_is_the_default_and_opens_the_report(fasteners, weather, tmp_path):
    study = Study(fasteners.backup(tmp_path / "copy"))
    write_table(weather, study.folder / "coast.csv")
    add_settings(study.folder, '[service]\nweather = "coast.csv"\nsalt_load = 0.5\nsalt = "NaCl"')
    joint = {"cathode_length": 0.01, "salt load": 0.5, "salt": "NaCl"}
    add_settings(study.folder, "[service.values]\ncathode_length = 0.01")
    own = study.exposure(years=1)
    assert own.compared == fasteners.exposure(weather, joint, years=1).compared
    assert "coast.csv with 0.5 g/m² of NaCl" in str(study.size("cathode_length", 2, years=10))
    assert "coast.csv" not in str(study.size("cathode_length", 20, AT))
    page = study.report().read_text("utf-8").split("<body>")[1]
    _, glance, *_, basis = page.split('<section id="')
    assert "<p>The loss in a year under the weather of coast.csv" in glance[:110]
    assert f"{own.loss_mm * 1e3:.3g} µm" in glance and "The highest" not in glance
    assert all(word in basis for word in ("coast.csv", "study.toml", "8.99", "Not checked"))
    paragraphs = [text for text in re.findall("<p.*?>(.*?)</p>", page) if text.endswith(".")]
    assert len(paragraphs) == len(set(paragraphs)) and "No measurement" in paragraphs[0]


@pytest.mark.parametrize(
    ("limit", "options", "message"),
    [
        ("0.5 mm", {}, "needs a life"),
        (0.5, {"years": 0}, "above 0"),
        (0.5, {"years": 5, "output": "current"}, "the limit is a depth"),
        (0.5, {"cycles": 5}, "needs `weather=`"),
    ],
)
def test_a_faulty_life_names_its_cause(fasteners, limit, options, message):
    with pytest.raises(ValueError, match=message):
        fasteners.size("cathode_length", limit, AT, **options)


@pytest.mark.parametrize(
    ("command", "values", "message"),
    [
        ("exposure", {"cathode": "steel", "cathode_length": 0.05}, '--set "salt load=1"'),
        ("exposure", {"salt load": 1}, "Give the cathode_length (m)"),
        ("exposure", {"salt load": 1, "salt": "KCl"}, "'sea salt' or 'NaCl', not 'KCl'"),
        ("exposure", {"salt load": 1, "temperature": 20}, "'temperature' cannot be set here"),
        ("size", AT | {"cathode_length": 0.05}, "'cathode_length' cannot be set here"),
        ("size", {"cathode": "steel", "temperature": 15, "humidity": 90}, "salt load together"),
    ],
)
def test_a_faulty_question_names_its_cause(
    fasteners, weather, terminal, tmp_path, command, values, message
):
    file = write_table(weather, tmp_path / "weather.csv")
    arguments = [file] if command == "exposure" else ["cathode_length", "--limit", 1]
    assert message in terminal.refused(command, fasteners.folder, *arguments, *flags(values))


def test_measurements_move_every_answer_and_stand_in_the_report(fasteners, weather, tmp_path):
    study, joint = (
        Study(fasteners.backup(tmp_path / "copy")),
        {"salt load": 1, "cathode_length": 0.02},
    )
    before = study.exposure(weather, joint)
    assert "No measurement" in str(before) and "No measurement" in str(study.status())
    real = pd.DataFrame({"temperature": [5, 12, 20], "chloride": [1, 4, 2], "film_thickness": 2e-5})
    real["cathode_length"] = 0.02
    real["current (A/m)"], real["cathode"] = 1.5 * assumed_couple(**real).current, "steel"
    study.record(real, measured=True)
    after = study.exposure(weather, joint)
    assert after.loss_mm / before.loss_mm == pytest.approx(1.5, rel=0.1)
    assert 1.2 < after.junction_loss_mm / before.junction_loss_mm < 1.5
    page = study.report().read_text("utf-8")
    assert "current predicted without it" in page.split('<section id="')[2]
    for text in (page, str(after), str(study.status())):
        assert "No measurement" not in text
    assert "Measurement 3: current" in str(study.status())


def test_the_report_opens_with_the_metals(fasteners, tmp_path):
    fasteners.report(tmp_path / "r.html")
    _, glance, accuracy, *_ = (tmp_path / "r.html").read_text("utf-8").split('<section id="')
    assert glance.index("<td>titanium") < glance.index("<td>steel")
    assert "The cathode is steel or titanium" in glance
    assert "film thickness 3 µm to 300 µm, anode length 10 mm" in glance
    assert "junction_rate (mm/year)" in glance
    assert "Estimated error of junction_rate" in accuracy and "%" in accuracy


def test_the_report_names_a_metal_that_rests_on_one_environment(tmp_path):
    runs = pd.DataFrame({"metal": ["steel"] * 8 + ["brass"] * 4, "heat": np.repeat([1, 3, 2], 4)})
    runs["load"] = [1, 2, 3, 4] * 3
    study = Study.create(
        tmp_path, runs.assign(wear=runs.eval("heat + load")), costly=["metal", "heat"]
    )
    small_rounds(tmp_path)
    page = study.report().read_text("utf-8")
    assert "brass rest on one environment" in page and "steel rest on" not in page


def rig(folder, goal):
    load, speed = qmc.scale(qmc.Halton(2, rng=0).random(40), [1, 1], [5, 3]).T
    runs = pd.DataFrame({"load": load, "speed": speed, "wear": load * speed})
    study = Study.create(folder, runs)
    edit = (folder / "study.toml").read_text("utf-8").replace("# [goal]", f"[goal]\n{goal}")
    (folder / "study.toml").write_text(edit, "utf-8")
    return study, runs


def test_a_threshold_goal_gives_probabilities(tmp_path):
    study, _ = rig(tmp_path, 'kind = "threshold"\nthreshold = 6')
    below = study.predict(pd.DataFrame({"load": [2, 4], "speed": 2}))["probability_below"]
    assert below.tolist() == pytest.approx([1, 0], abs=0.01)
    assert "probability that wear is below 6" in study.report().read_text("utf-8")


def test_a_slip_is_named_and_is_never_the_best_run(tmp_path):
    study, runs = rig(tmp_path, 'kind = "optimum"\ndirection = "maximize"')
    slip = int(runs["wear"].argsort()[20]) + 1
    study.record_runs([slip], {"wear": 10 * runs["wear"][slip - 1]}, correct=True, accept=True)
    page = study.report().read_text("utf-8")
    for text in (page, str(study.status())):
        assert f"the wear of run {slip}," in text
        assert f"The best run so far is run {runs['wear'].argmax() + 1}," in text


def test_the_report_draws_the_front_of_two_objectives(tmp_path):
    load, speed = qmc.Halton(2, rng=0).random(20).T
    runs = pd.DataFrame({"load": load, "speed": speed, "wear": load + speed, "grip": load**0.5})
    study = Study.create(tmp_path, runs, output=["wear", "grip"])
    directions = 'direction = {wear = "minimize", grip = "maximize"}'
    add_settings(tmp_path, f'[goal]\nkind = "optimum"\n{directions}')
    glance = study.report().read_text("utf-8").split('<section id="')[1]
    wear, grip = runs[["wear", "grip"]].to_numpy().T
    beaten = ((wear[:, None] > wear) & (grip[:, None] < grip)).any(axis=1)
    assert set(re.findall(r"<td>run (\d+)", glance)) == set(map(str, np.flatnonzero(~beaten) + 1))
    assert "Pareto front" in glance and "grip; higher is better" in glance
    assert "The best trade-offs so far are runs" in str(study.status())


def test_a_study_that_cannot_be_written_to_still_reports(tmp_path, monkeypatch):
    study, _ = rig(tmp_path / "study", 'kind = "accuracy"')
    # File modes do not bind an administrator, so the database itself is opened for reading only.
    connect, ledger = sqlite3.connect, study.folder / "ledger.sqlite"
    address, before = f"{ledger.as_uri()}?mode=ro", ledger.read_bytes()
    monkeypatch.setattr(sqlite3, "connect", lambda _, **o: connect(address, **o | {"uri": True}))
    assert "At a glance" in study.report(tmp_path / "r.html").read_text("utf-8")
    assert ledger.read_bytes() == before


@needs_data
def test_published_curves_go_through_predict_and_the_report(tmp_path):
    study = Study.create(tmp_path)
    small_rounds(tmp_path)
    study.record_scans(DATA / "curves" / "AA5083.csv", environment="all", metal="anode")
    brine = {"temperature": 25, "chloride": 0.6}
    steel = DATA / "curves" / "AISI4340.csv"
    study.record_scans(steel, environment="new", metal="cathode", values=brine)
    films = np.geomspace(2e-5, 5e-3, 6)
    queue(study, 1, [{"film_thickness": film, "cathode_length": 0.05} for film in films])
    study.simulate()
    table = study.predict(study.results())
    assert table["current (mA/m)"].between(table["95% low (mA/m)"], table["95% high (mA/m)"]).all()
    assert "cathode under a film of 100" in study.report().read_text("utf-8")
