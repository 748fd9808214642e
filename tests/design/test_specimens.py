"""Plans when all the runs of an environment share the error of its specimen."""

from functools import cache

import numpy as np
import pytest
import torch

from botorch_galvanic.design import CostComparison, Evidence, Region, StaggeredPlanner
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import aim_of

BOUNDS = torch.tensor([[0.0, 0.0], [1.0, 1.0]], dtype=torch.float64)
SITES = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
ON_SITES = Region(BOUNDS, {0: SITES[:, 0]})


@cache
def measured(scatter):
    X, owners = Region(BOUNDS).complete(SITES, [0], 8)
    y = (X[:, 0] + (3 * X[:, 1]).sin()).numpy()
    y += np.random.default_rng(0).normal(0, scatter, 9)[owners]
    surrogate = Surrogate(log_output=False).fit(
        X.numpy(), y, groups=owners.numpy(), shared_sd=scatter
    )
    return Evidence(done=X, aim=aim_of({"y": surrogate}))


def test_geometries_do_not_average_out_a_specimen_but_a_new_one_does():
    objective = StaggeredPlanner(Region(BOUNDS), [0]).objective(measured(0.2))
    runs = Region(BOUNDS).complete(SITES[:1], [0], 10, seed=1)[0]
    assert objective.gain(runs) < 1e-3
    # A tenth specimen, at an end, takes 10% off the variance of a fitted mean and 13% off that of
    # a fitted line. The advice sets this share against costs, which are seldom known to a third.
    assert objective.gain(runs, again=True) == pytest.approx(0.115, rel=1 / 3)
    assert objective.gain(runs, again=True) < 1.2 * objective.gain(runs[:1], again=True)


@pytest.mark.parametrize("simulation_cost", [1, 0])
def test_a_scan_is_advised_when_only_a_scan_can_help(simulation_cost):
    planner, costs = (
        StaggeredPlanner(Region(BOUNDS), [0]),
        {"scan_cost": 1e4, "simulation_cost": simulation_cost},
    )
    chosen, comparison = planner.environments_and_costs(
        measured(0.2), 2, 5, measured=SITES, **costs
    )
    assert comparison.best == "environment" and "Only a new scan" in str(comparison)
    assert chosen.equal(planner.environments(measured(0.2), 2, 5, measured=SITES))


def test_free_geometries_are_not_advised_once_they_teach_nothing():
    assert CostComparison(0.2, 8, 1e-6, 0).best == "environment"
    assert CostComparison(0.2, 8, 0.01, 0).best == "geometries"


def test_used_up_environments_are_measured_again_only_where_specimens_differ():
    planner = StaggeredPlanner(ON_SITES, [0])
    assert len(planner.environments(measured(0.0), 2, 5)) == 0
    again = planner.environments(measured(0.2), 2, 5)
    assert len(again.unique()) == 2 and torch.isin(again, SITES).all()


@pytest.mark.parametrize("seed", range(3))
def test_environments_spread_out_where_a_trend_leaves_only_the_level_in_doubt(seed):
    def trend(X):
        return np.exp(3 * X[:, 1])

    X, owners = Region(BOUNDS).complete(SITES[1::2], [0], 8, seed=seed)
    y = trend(X.numpy()) * np.random.default_rng(seed).lognormal(0, 0.001, 4)[owners]
    surrogate = Surrogate(bounds=BOUNDS.numpy(), log_inputs=[], trend=trend).fit(
        X.numpy(), y, groups=owners.numpy(), shared_sd=0.2 * y
    )
    evidence = Evidence(done=X, aim=aim_of({"y": surrogate}))
    chosen = StaggeredPlanner(Region(BOUNDS), [0], seed=seed).environments(evidence, 4, 6)
    assert chosen[:, 0].sort().values.diff().min() > 0.1
