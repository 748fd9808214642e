from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone

from botorch_galvanic.design import StaggeredPlanner
from botorch_galvanic.tribocorrosion import REGIMES, ClusterMap, RegimeMap, regime

GRID = np.array(list(product(np.linspace(0, 1, 5), repeat=2)))
PROBES = np.random.default_rng(0).random((2000, 2))


def losses(points, noise=0.0):
    """The ratio rises from 0.01 to 100 along the diagonal."""
    scatter = np.random.default_rng(1).lognormal(0, noise, (2, len(points)))
    return np.array([10 ** (1 - 2 * points[:, 0]), 10 ** (2 * points[:, 1] - 1)]) * scatter


@pytest.fixture(scope="module")
def fitted():
    return RegimeMap().fit(GRID, *losses(GRID, 0.1))


def test_the_map_is_right_and_knows_where_it_may_not_be(fitted):
    right = fitted.predict(PROBES) == regime(*losses(PROBES))
    chances = fitted.predict_proba(PROBES)
    assert right.mean() > 0.96
    assert chances.sum(axis=1) == pytest.approx(1) and chances.min() >= 0
    assert chances.max(axis=1)[~right].mean() < 0.85 < chances.max(axis=1)[right].mean()
    assert 0.05 <= fitted.scatter_ < 0.2


def test_the_unit_of_the_losses_makes_no_difference(fitted):
    scaled = clone(fitted).fit(GRID.tolist(), *(1e-9 * losses(GRID, 0.1)))
    assert scaled.predict_proba(PROBES) == pytest.approx(fitted.predict_proba(PROBES), abs=1e-3)


def test_suggestions_go_to_the_boundary():
    ratio = 10 ** (0.5 - 0.9 * np.exp(-6 * GRID[:, 0]) + 0.1 * np.sin(5 * GRID[:, 1]))
    model = RegimeMap().fit(GRID, np.ones(25), ratio)
    batch = model.suggest(4)
    assert batch.equals(model.suggest(4)) and len(batch.round(2).drop_duplicates()) == 4
    assert batch[0].between(0, 0.25).all() and batch[1].between(0, 1).all()
    true = 0.5 - 0.9 * np.exp(-6 * batch[0]) + 0.1 * np.sin(5 * batch[1])
    assert true.abs().mean() < np.abs(np.log10(ratio)).mean() / 4  # Evenly spread tests lie so far.


def test_two_suggestions_on_one_spot_do_not_cost_the_others(fitted, monkeypatch):
    refined, plan = [[0.1, 0.9], [0.5, 0.5], [0.5, 0.505]], StaggeredPlanner.batch

    def piled(planner, *request):
        return torch.tensor(refined, dtype=float) if planner.refine else plan(planner, *request)

    monkeypatch.setattr(StaggeredPlanner, "batch", piled)
    batch = fitted.suggest(3).to_numpy()
    assert batch[:2].tolist() == refined[:2] and np.abs(batch[2] - 0.5).max() > 0.02


def test_named_conditions_bounds_and_logs():
    points = np.random.default_rng(2).random((30, 3))
    table = pd.DataFrame({"load": 10 ** (2 * points[:, 0]), "pH": points[:, 1], "v": points[:, 2]})
    model = RegimeMap(bounds={"load": (5, 200)}, log_conditions=["load"])
    model.fit(table, *losses(points))
    assert np.mean(model.predict(table[["v", "pH", "load"]]) == regime(*losses(points))) > 0.9
    assert model.predict(table.to_numpy()).tolist() == model.predict(table).tolist()
    assert model.suggest(5)["load"].between(5, 200).all()
    with pytest.raises(ValueError, match="must be"):
        model.predict(table.rename(columns={"v": "speed"}))


def test_replicates_are_held_out_together():
    points = np.repeat(PROBES[:6], 3, axis=0)
    alternating = np.repeat([0.01, 100, 0.3, 100, 0.01, 3], 3) * np.tile([0.99, 1, 1.01], 6)
    for model in (RegimeMap(), ClusterMap(kernel="rbf", C=100, gamma=50)):
        held = model.fit(points, 1 / np.sqrt(alternating), np.sqrt(alternating)).cross_validate()
        assert np.mean(held["observed"] == held["predicted"]) < 0.7


def test_zero_losses_fall_in_the_outer_regimes():
    wear, corrosion = losses(GRID)
    wear[GRID.sum(axis=1) > 1.7], corrosion[GRID.sum(axis=1) < 0.3] = 0, 0
    wear[12] = corrosion[12] = 0
    model = RegimeMap().fit(GRID, wear, corrosion)
    assert model.predict([[0, 0], [0.4, 0.4], [0.6, 0.6], [1, 1]]).tolist() == list(REGIMES)
    assert len(model.tests_) == 24


@pytest.mark.parametrize(
    ("wear", "corrosion", "expected"),
    [(1, 0, "wear"), (0, 1, "corrosion"), (1, 1, "wear-corrosion"), (1, 3, "corrosion-wear")],
)
@pytest.mark.parametrize("sizes", [np.ones(5), np.arange(1.0, 6)])
def test_five_tests_in_one_regime(wear, corrosion, expected, sizes):
    data = PROBES[:5], wear * sizes, corrosion * sizes
    model = RegimeMap().fit(*data)
    assert set(model.predict(PROBES)) == {expected}
    assert len(model.suggest(3).round(2).drop_duplicates()) == 3
    assert set(ClusterMap(kernel="linear").fit(*data).predict_mechanism(PROBES)) == {expected}


def test_five_tests_give_a_sensible_map():
    points = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [0.4, 0.5]])
    predicted = RegimeMap().fit(points, *losses(points, 0.1)).predict(PROBES)
    assert np.mean(predicted == regime(*losses(PROBES))) > 0.75


@pytest.mark.parametrize("model", [RegimeMap(), ClusterMap()])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(Kc=[1, 1, -1, 1]), "corrosion, row 2: -1 is negative"),
        (lambda t: t.assign(Kw=[1, np.nan, 1, 1]), "row 1, column 'wear'"),
        (lambda t: t.assign(pH=[1, 2, 3, None]), "row 3, column 'pH'"),
        (lambda t: t.assign(pH=7), "'pH' is 7 in every test"),
        (lambda t: t[:2], "3 or more different conditions, not 2"),
        (lambda t: t.assign(Kw=0, Kc=0), "3 or more different conditions, not 0"),
        (lambda t: pd.concat([t] * 600), "limit of 2,000"),
    ],
)
def test_bad_tests_are_refused(model, change, message):
    table = change(pd.DataFrame({"load": [1, 2, 3, 4], "pH": [3, 9, 5, 7], "Kw": 1, "Kc": 2}))
    with pytest.raises(ValueError, match=message):
        model.fit(table[["load", "pH"]], table["Kw"], table["Kc"])


def test_an_unfitted_map_says_so():
    with pytest.raises(ValueError, match="not fitted"):
        RegimeMap().predict([[1, 2]])


@pytest.mark.parametrize(("loss", "factor"), [(0, 10), (1, 0.1)])
def test_a_slip_is_set_aside_and_named(fitted, loss, factor):
    slipped = losses(GRID, 0.1)
    slipped[:, 0], slipped[loss, 11] = 0, factor * slipped[loss, 11]
    model = RegimeMap().fit(GRID, *slipped)
    assert (model.suspects_.tolist(), fitted.suspects_.tolist()) == ([11], [])
    assert np.mean(model.predict(PROBES) == regime(*losses(PROBES))) > 0.95
    assert 11 not in model.cross_validate().index
