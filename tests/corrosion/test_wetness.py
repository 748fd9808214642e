import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.humidity_classes import CATHODES, LOADS, misplaced
from botorch_galvanic.corrosion import assumed_current, brine_film
from botorch_galvanic.corrosion.electrolyte.durations import durations
from botorch_galvanic.corrosion.electrolyte.salts import NACL, SEA_SALT
from botorch_galvanic.corrosion.electrolyte.wetness import CONDITIONS, wetness


def log(hour, temperature=20.0, humidity=90.0, **more):
    return pd.DataFrame({"hour": hour, "temperature": temperature, "humidity": humidity, **more})


def test_enough_sodium_chloride_forms_the_film_of_pitzers_equations():
    humidity = [75.3, 80, 91.7, 98]
    *film, share = NACL.film(humidity, 10)
    assert np.array(film) == pytest.approx(np.array(brine_film(humidity, 10)), rel=1e-3)
    assert share.tolist() == [1] * 4 and NACL.film(75.2, 10).share == 0


@given(st.floats(76, 100), st.floats(1e-4, 100))
def test_drops_hold_all_the_salt_and_are_never_too_thin(humidity, load):
    chloride, thickness, share = NACL.film(humidity, load)
    assert 58443 * chloride * thickness * share == pytest.approx(load, rel=1e-3)
    assert thickness >= NACL.drop_height and 0 < share <= 1


def test_sea_salt_is_like_sodium_chloride_when_damp_and_stays_wet_in_drier_air():
    damp = np.linspace(76, 100, 25)
    assert np.array(SEA_SALT.film(damp, 1)) == pytest.approx(np.array(NACL.film(damp, 1)), rel=0.1)
    shares = SEA_SALT.film(np.arange(30, 99), 1).share
    assert shares[0] == 0 < shares[5] and (np.diff(shares) >= 0).all()


def test_the_loss_falls_in_the_humidities_of_the_sensor_logs_that_the_drops_were_set_on():
    assert np.mean([misplaced(SEA_SALT, load, size) for load in LOADS for size in CATHODES]) < 0.15


def test_a_few_conditions_stand_for_every_hour():
    random = np.random.default_rng(0)
    hours = log(np.arange(200), random.uniform(-5, 25, 200), random.uniform(25, 100, 200))
    wet, film = wetness(hours, 3), SEA_SALT.film(hours["humidity"], 3)
    each = assumed_current(hours["temperature"].clip(lower=0), *film[:2], 0.02)
    few = wet.conditions()
    charge = few["weight"] @ assumed_current(*few[CONDITIONS].to_numpy().T, 0.02)
    assert len(few) < 60 and charge == pytest.approx(film.share @ each, rel=0.005)
    assert all(few[name].between(*ends).all() for name, ends in wet.bounds().items())


def test_dry_hours_are_left_out_and_cold_and_saturated_ones_are_counted():
    wet = wetness(log(np.arange(5), [5, -8, 0, 5, 70], [60, 90, 90, 100, 75.3]), 2, NACL)
    assert wet.wet_hours() == {"all": 4, "saturated": 1, "cold": 1, "hot": 1}
    dry = wetness(log([0, 1], humidity=20), 1)
    assert dry.conditions().empty and dry.bounds() == {}


def test_a_cold_surface_is_damper_than_the_air():
    # Water's vapour pressure is 2.339 kPa at 20 °C, and 1.706 kPa at 15 °C.
    states = wetness(log([0, 1, 2], 20, 60, surface_temperature=[15, 5, np.nan]), 1).states
    assert states["humidity"].tolist() == pytest.approx([60 * 2.339 / 1.706, 100, 60], rel=2e-3)
    assert states["temperature"].tolist() == [15, 5, 20]


def test_a_stated_brine_and_a_rows_own_salt_take_precedence():
    stages = log([0, 1, 3], 25, [np.nan, 90, 90], duration=[1, 2, 4], salt_load=[5, 100, np.nan])
    dip = {"chloride": [0.1, np.nan, np.nan], "film_thickness": [0.01, np.nan, np.nan]}
    rows = wetness(stages.assign(**dip), 10, cycles=3).conditions().sort_values("weight")
    assert rows["weight"].tolist() == [3, 6, 12]
    assert rows["film_thickness"].tolist() == pytest.approx([0.01, 605e-6, 60.5e-6])
    with pytest.raises(ValueError, match="both its chloride and its film"):
        wetness(stages.assign(chloride=0.1), 10)


def test_a_gap_is_not_charged_to_its_neighbours():
    spent, in_gaps = durations(log([0, 1, 2, 3, 6, 106, 107.0]))
    assert (spent.tolist(), in_gaps) == ([1, 1, 1, 2, 2, 1, 1], 99)


def test_readings_at_one_time_share_its_hours():
    spent, in_gaps = durations(log(np.repeat([0.0, 24, 48], 24)))
    assert (spent.tolist(), in_gaps) == ([1] * 72, 0)


@pytest.mark.parametrize("stages", [(6, 0.25, 17.75), (2, 4, 2)])
@pytest.mark.parametrize("closed", [False, True])
def test_repeated_stages_last_until_the_next_one_starts(stages, closed):
    lengths, rows = np.tile(stages, 4), 12 + closed
    starts = log(np.r_[0, lengths.cumsum()][:rows], np.resize([50, 25, 60], rows))
    spent, in_gaps = durations(starts)
    assert (spent[:12].tolist(), spent.sum(), in_gaps) == (lengths.tolist(), lengths.sum(), 0)


def test_stages_that_could_be_a_log_are_asked_about():
    for hour, is_cycle in (([0, 6, 6.25, 24], False), ([0, 2, 6], True)):
        with pytest.raises(ValueError, match="Add a column 'duration"):
            durations(log(hour), is_cycle=is_cycle)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=5))
def test_every_hour_is_either_counted_or_in_a_gap(breaks):
    steps = [*breaks, *[1] * 30]
    spent, in_gaps = durations(log(np.cumsum([0, *steps])))
    overhang = spent.sum() + in_gaps - sum(steps)
    assert spent.min() > 0 and 0 < overhang <= max(steps) + 1e-9
