import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.corrosion import brine_film
from botorch_galvanic.corrosion.electrolyte.wetness import durations, wetness


def test_dry_hours_are_left_out_and_cold_and_saturated_ones_are_counted():
    temperature, humidity = np.array([[5, -8, 0, 5, 5], [60, 90, 90, 100, 75.3]])
    found = wetness(np.arange(5.0), temperature, humidity, 2)
    assert (found.hours, found.cold_hours, found.saturated_hours) == (5, 1, 1)
    assert (found.temperature.tolist(), found.duration.tolist()) == ([0, 5, 5], [2, 1, 1])
    assert found.film_thickness == pytest.approx(brine_film([90, 75.3, 98], 2)[1])


def test_a_dry_series_has_no_wet_conditions():
    assert wetness(np.arange(2.0), np.full(2, 20.0), np.full(2, 40.0), 1).duration.size == 0


def test_a_gap_is_not_charged_to_its_neighbours():
    spent, in_gaps = durations(np.array([0, 1, 2, 3, 6, 106, 107.0]))
    assert (spent.tolist(), in_gaps) == ([1, 1, 1, 2, 2, 1, 1], 99)


def test_readings_at_one_time_share_its_hours():
    spent, in_gaps = durations(np.repeat([0.0, 24, 48], 24))
    assert (spent.tolist(), in_gaps) == ([1] * 72, 0)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=30))
def test_every_hour_is_either_counted_or_in_a_gap(steps):
    spent, in_gaps = durations(np.cumsum([0, *steps]))
    overhang = spent.sum() + in_gaps - sum(steps)
    assert spent.min() > 0 and 0 < overhang <= max(steps) + 1e-9
