import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.labs import Lab
from botorch_galvanic.corrosion import (
    LARGE_BOX,
    Cell,
    CoupleTrend,
    fit_trend,
    simulate_scans,
    synthetic_scans,
)

LOW, HIGH = np.log(list(LARGE_BOX.values())).T
ROWS = pd.DataFrame(
    np.exp(np.random.default_rng(0).uniform(LOW, HIGH, (40, 4))), columns=list(LARGE_BOX)
)
ANODE, CATHODE = synthetic_scans(25, 0.6)
SCANS = [(ANODE, 25, 0.6)], [(CATHODE, 25, 0.6)]


@pytest.fixture(scope="module")
def trend():
    return fit_trend(*SCANS, Cell(), LARGE_BOX)


def test_thin_and_thick_films_have_doubts_of_their_own_in_a_bubbled_cell():
    anodic, cathodic = synthetic_scans(25, 0.6, Cell(diffusion_layer=2e-4))
    ranges = {"temperature": 25, "chloride": 0.6, "cathode_length": 0.05}
    ranges["film_thickness"] = (1e-5, 1e-2)
    trend = fit_trend([(anodic, 25, 0.6)], [(cathodic, 25, 0.6)], Cell(), ranges)
    films = {"film_thickness": [1e-5, 2e-5, 3e-3, 1e-2]}

    parts = trend.doubt(films, in_parts=True) / trend.doubt(films)[:, None]

    correlation = parts @ parts.T
    assert correlation.diagonal() == pytest.approx(1)
    assert min(correlation[0, 1], correlation[2, 3]) > 0.95
    assert correlation[0, 3] < 0.6


def test_in_its_own_environment_the_trend_is_the_solver():
    ranges = LARGE_BOX | {
        "temperature": 25,
        "chloride": 0.6,
        "anode_length": 0.02,
        "gap": (0, 2e-3),
    }
    trend = fit_trend(*SCANS, Cell(), ranges, "cathode-disk")
    rows = ROWS.assign(gap=np.linspace(0, 2e-3, len(ROWS)))
    lengths = rows["film_thickness"], rows["cathode_length"], 0.02
    exact = simulate_scans(
        ANODE, CATHODE, Cell(), 25, 0.6, *lengths, gap=rows["gap"], shape="cathode-disk"
    )
    assert trend.current(rows) == pytest.approx(exact.current, rel=0.05)
    assert trend.mean_rate(rows) == pytest.approx(exact.mean_rate(), rel=0.05)
    assert trend.junction_rate(rows) == pytest.approx(exact.junction_rate(), rel=0.15)


def test_pooling_learns_how_the_kinetics_vary():
    lab = Lab(0, scatter=0)
    truth = lab.truth(*ROWS.to_numpy().T).current

    def error(*environments):
        scans = [[(each[0], *at) for each in lab.scans(*at)] for at in environments]
        trend = fit_trend(*zip(*scans, strict=True), Cell(), LARGE_BOX)
        return np.abs(trend.current(ROWS) / truth - 1).mean()

    assert error((22, 0.4), (48, 0.5), (25, 5), (45, 4)) < min(0.04, error((22, 0.4)) / 2)


def test_a_brine_that_is_not_stated_is_the_usual_one():
    ranges = LARGE_BOX | {"temperature": 40, "chloride": 3.0, "cathode_length": 0.1}
    stated, unstated = (
        fit_trend([(ANODE, *brine)], SCANS[1], Cell(), ranges).current(ROWS)
        for brine in ((25, 0.6), (None, None))
    )
    assert stated == pytest.approx(unstated, rel=1e-9)


def test_the_trend_survives_json(trend):
    again = CoupleTrend.from_dict(json.loads(json.dumps(trend.to_dict())))
    assert np.array_equal(again.junction_rate(ROWS), trend.junction_rate(ROWS))
    assert np.array_equal(again.doubt(ROWS), trend.doubt(ROWS))


def test_a_released_trend_opens_and_gives_what_it_gave():
    kept = json.loads((Path(__file__).parent / "released" / "trend_format_1.json").read_text())
    trend = CoupleTrend.from_dict(kept["trend"])
    assert trend.current(kept["rows"]) == pytest.approx(kept["current"], rel=1e-12)
    assert trend.junction_rate(kept["rows"]) == pytest.approx(kept["junction_rate"], rel=1e-12)
    with pytest.raises(ValueError, match="without its doubt"):
        trend.doubt(kept["rows"])


def test_the_trend_goes_on_smoothly_past_its_ranges(trend):
    lengths = np.geomspace(0.003, 1.5, 200)
    at = {"temperature": 55, "chloride": 0.2, "film_thickness": 0.05, "cathode_length": lengths}
    slopes = np.diff(np.log(trend.current(at))) / np.diff(np.log(lengths))
    assert np.all((slopes > 0.3) & (slopes < 1.1))
    assert np.abs(np.diff(slopes)).max() < 0.2


def test_a_reversed_couple_has_a_negative_trend():
    trend = fit_trend(*SCANS[::-1], Cell(), LARGE_BOX)
    assert np.all(trend.current(ROWS) < 0)
    assert not trend.junction_rate(ROWS).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: fit_trend([], SCANS[1], Cell(), LARGE_BOX), "at least one scan"),
        (lambda _: fit_trend(*SCANS, Cell(), {"temperature": 25}), "ranges must name"),
        (lambda _: fit_trend(*SCANS, Cell(), LARGE_BOX | {"gap": (-1, 1)}), "gap must be"),
        (lambda trend: trend.current({"temperature": 25}), "needs these inputs"),
        (lambda trend: trend.current(ROWS.assign(chloride=0.0)), "chloride must be above 0"),
        (lambda _: CoupleTrend.from_dict({"format": 3}), "format 1 or 2"),
    ],
)
def test_bad_input_is_refused(trend, call, message):
    with pytest.raises(ValueError, match=message):
        call(trend)


def one_joint(anodes, cathodes, brine=(45, 4.0), film=1e-5, **options):
    ranges = dict(zip(LARGE_BOX, (*brine, film, 0.1), strict=True))
    return fit_trend(anodes, cathodes, Cell(), ranges, **options)


@pytest.mark.parametrize("service_layer", [None, 1e-4])
def test_the_trend_and_its_doubt_are_the_couple_and_its_interval(service_layer):
    anodes, cathodes = Lab(3).scans(25, 0.6, replicates=2)
    couple = simulate_scans(
        *(anodes, cathodes, Cell(), 25, 0.6, 2e-3, 0.1),
        anode_brine=(40, None),
        service_layer=service_layer,
    )
    scans = [(a, 40, None) for a in anodes], [(c, 25, 0.6) for c in cathodes]
    trend = one_joint(*scans, (25, 0.6), 2e-3, service_layer=service_layer)
    assert trend.current({}) == pytest.approx(couple.current, rel=0.01)
    assert trend.doubt({}) == pytest.approx(couple.current_sd / couple.current, rel=0.01)
    junction = couple.junction_rate_sd() / couple.junction_rate()
    assert trend.doubt({}, "junction") == pytest.approx(junction, rel=0.01)


def test_the_doubt_grows_away_from_the_brines_that_were_scanned(trend):
    thin = {"film_thickness": 1e-5, "cathode_length": 0.1}
    near, far = trend.doubt(thin | {"temperature": [25, 50], "chloride": [0.6, 5.3]})
    assert far > 1.5 * near


def test_replicates_of_an_anode_from_another_brine_leave_the_doubt_about_its_change():
    cathodes = [(synthetic_scans(45, 4.0)[1], 45, 4.0)]

    def variance(count, *brine):
        return one_joint([(ANODE, *brine)] * count, cathodes).doubt({}) ** 2

    # Against the same scan taken as made in the cathode's brine, where only specimens differ.
    averaged_out = variance(1, 45, 4.0) - variance(4, 45, 4.0)
    assert variance(4, 25, 0.6) < variance(1, 25, 0.6) - averaged_out / 2
    assert variance(4, 25, 0.6) > variance(1, 45, 4.0) + 2 * averaged_out
    # A brine that is not stated is taken as the usual one, with more doubt.
    assert variance(4, None, None) > variance(4, 25, 0.6) + averaged_out
