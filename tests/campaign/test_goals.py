"""Each goal and option from the records to the batch, on synthetic functions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.history import history, reason_to_stop
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import Environment, Records, Result, Run
from botorch_galvanic.campaign.schedule import ENVIRONMENT, BudgetSpent, holding_up
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.learning import StopRule, learn_pool
from botorch_galvanic.space import NumberInput, Output, Space

INPUTS = [NumberInput("a", 0, 1), NumberInput("b", 0, 1)]
POOL = pd.DataFrame(qmc.Sobol(2, rng=1).random(1024), columns=["a", "b"])


def with_runs(campaign, function, points, round_=0, environments=None, **fields):
    runs = list(campaign.records.runs)
    for point, parent in zip(points, environments or [None] * len(points), strict=True):
        results = {name: Result(float(y)) for name, y in function(**point).items()}
        run = Run(id=len(runs), round=round_, point=point, status="done", results=results)
        runs.append(replace(run, environment=parent, **fields))
    return replace(campaign, records=replace(campaign.records, runs=runs))


def started(function, costly=(), n=8, maximize=None, **options):
    outputs = [Output(name) for name in function(a=0.5, b=0.5)]
    strategy = Strategy(**{"n_environments": 1, "n_geometries": 4} | options)
    campaign = Campaign(Space(INPUTS, costly), outputs, Records(), strategy, maximize or {})
    return with_runs(campaign, function, POOL[:n].to_dict("records"))


def played(campaign, function, stages, fixed=None):
    for _ in range(stages):
        batch = Planning(campaign, fixed=fixed).next_batch()
        points, round_ = [p.point for p in batch.proposals], batch.proposals[0].round
        if batch.stage != ENVIRONMENT:
            parents = [p.environment for p in batch.proposals]
            campaign = with_runs(campaign, function, points, round_, parents)
            continue
        known = list(campaign.records.environments)
        for point in points:
            known.append(Environment(id=len(known), round=round_, point=point, status="done"))
        campaign = replace(campaign, records=replace(campaign.records, environments=known))
    return campaign


def sloped(a, b):
    return {"y": 2 * a + (b - 0.4 - 0.3 * a) ** 2}


def opposed(a, b):
    return {"u": (a - 0.2) ** 2 + (b - 0.3) ** 2, "v": (a - 0.8) ** 2 + (b - 0.7) ** 2}


def rippled(a, b):
    return {"y": np.sin(9 * a) * np.cos(7 * b) + a}


def test_a_search_seeks_the_best_within_its_slice_and_stops_by_it():
    fixed = {"a": 1.0}
    campaign = started(sloped, n=16, goal="optimum", maximize={"y": False}, n_geometries=2)
    assert campaign.best_runs(fixed) == [] != campaign.best_runs()
    campaign = played(campaign, sloped, 2, fixed)
    (best,) = campaign.best_runs(fixed)
    assert best.point == pytest.approx({"a": 1.0, "b": 0.7}, abs=0.02)
    errors = history(campaign, Budget(), [0, 2], validate=False, fixed=fixed)["relative_error"]
    assert errors[0] == 1 and errors[1] < 0.02


@pytest.mark.parametrize("costly", [[], ["a"]])
def test_a_front_is_traced_and_its_error_falls(costly):
    options = {"goal": "optimum", "revisit": True, "maximize": {"u": False, "v": False}}
    campaign = played(started(opposed, costly, **options), opposed, 8 if costly else 3)
    front = pd.DataFrame([run.point for run in campaign.best_runs()])
    assert len(front) >= 7 and front["a"].is_monotonic_increasing | bool(costly)
    assert front["a"].min() < 0.4 and front["a"].max() > 0.6
    # The front is the line between the two wells, where the distances to them sum to the least.
    detour = sum(np.sqrt(y) for y in opposed(**front).values()) / np.hypot(0.6, 0.4) - 1
    assert detour.median() < 0.05
    budget = Budget(rule=StopRule(target_relative_error=0.3))
    rows = history(campaign, budget, [0, campaign.records.last_round], validate=False)
    assert rows["error"][1] < 0.7 * rows["error"][0]
    assert reason_to_stop(campaign, budget, rows).count("The missed hypervolume, ") == 1


def test_a_limit_on_an_objective_is_the_front_s_reference():
    campaign = started(opposed, goal="optimum", maximize={"u": False, "v": False})
    campaign = played(replace(campaign, limits={"u": (None, 0.1)}), opposed, 2)
    later = [run.results["u"].value for run in campaign.records.runs[8:]]
    assert np.mean(np.less(later, 0.1)) >= 0.75
    assert all(run.results["u"].value < 0.101 for run in campaign.best_runs())


@pytest.mark.parametrize("target", [0.15, {"u": 0.1, "v": 0.3}])
def test_a_target_is_met_for_one_output_or_several(target):
    campaign = played(started(opposed, goal="optimum", target=target), opposed, 3)
    wanted = target if isinstance(target, dict) else {"u": target}
    for predicted in (True, False):
        (best,) = campaign.best_runs(predicted=predicted)
        assert {k: best.results[k].value for k in wanted} == pytest.approx(wanted, abs=0.005)


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_runs_and_errors_follow_the_conditions_that_matter(columns, refine):
    where = POOL[(POOL["a"] > 0.75) & (POOL["b"] < 0.5)]
    table = pd.concat([where, 1 - where])[columns].assign(weight=np.repeat([1, 0], len(where)))
    campaign = started(rippled, ["a"], where=table, refine=refine, n_environments=3)
    campaign = played(campaign, rippled, 2)
    runs = pd.DataFrame([run.point for run in campaign.records.runs[8:]])
    assert runs["a"].min() > 0.7
    assert not refine or (runs["b"].max() < 0.6) == ("b" in columns)
    if "b" in columns:
        error = history(campaign, Budget(), [1], validate=False)["error"][0]
        assert error == pytest.approx(campaign.surrogate().expected_error(where).absolute)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": 1}, "goal='optimum'.* go together"),
        ({"goal": "optimum", "target": np.nan}, "finite number"),
        ({"goal": "optimum", "where": {"a": [1]}}, "go together"),
        ({"where": {"c": [1]}}, r"among the inputs .* has \['c'\]"),
        ({"where": {"weight": [1]}}, "no input"),
        ({"where": {"a": [1, None]}}, "no a in row 1"),
        ({"where": {"a": ["warm"]}}, "not a finite number"),
        ({"where": {"a": [1, 0], "weight": [1, -1]}}, "none negative"),
        ({"where": {"a": []}}, "must have 1 to"),
        ({"output_bounds": (1, 0)}, "no room"),
        ({"output_bounds": 5}, r"must be \(low, high\)"),
    ],
)
def test_bad_options_are_refused_before_any_run(options, message):
    with pytest.raises(ValueError, match=message):
        started(sloped, n=0, **options)
    with pytest.raises(ValueError, match=message):
        learn_pool(POOL, pytest.fail, 10, **options)


def test_a_pool_traces_a_front_meets_a_target_and_follows_conditions():
    def label(function):
        return lambda rows: function(**POOL.iloc[rows])

    search = {"budget": 20, "batch_size": 4, "start": 8, "goal": "optimum"}
    front = learn_pool(POOL, label(opposed), maximize={"u": False, "v": False}, **search)
    assert len(front.best) >= 10 and front.history["error"].iloc[-1] < 0.1
    near = learn_pool(POOL, label(sloped), target=1.2, **search)
    assert abs(sloped(**POOL.iloc[near.best[0]])["y"] - 1.2) < 0.003
    local = learn_pool(POOL, label(rippled), 16, start=8, where=POOL[POOL["a"] < 0.2])
    assert POOL["a"][local.indices[8:]].max() < 0.3


def test_declared_bounds_reach_the_surrogate_of_a_campaign_and_of_a_pool():
    campaign = started(sloped, output_bounds={"y": (0, 1.5)}, n=0)
    campaign = with_runs(campaign, sloped, POOL[POOL["a"] < 0.6][:9].to_dict("records"))
    pool = learn_pool(
        POOL, lambda rows: POOL["a"].clip(0, 0.6).iloc[rows], 12, output_bounds=(None, 0.6)
    )
    assert campaign.surrogate().predict_table(POOL)["high"].max() == 1.5
    assert pool.surrogate.predict_table(POOL)["high"].max() == 0.6


def simulated(a, b):
    return {"y": np.exp(a + np.sin(2 * b))}


def real(a, b):
    return {"y": 1.5 * np.exp(0.4 * a) * simulated(a, b)["y"]}


def test_measurements_correct_the_simulation_and_hold_up_nothing():
    campaign = played(started(simulated, ["a"], n=0, n_environments=4), simulated, 2)
    points = [p.point for p in Planning(campaign).measurements(4).proposals]
    assert len(pd.DataFrame(points).drop_duplicates()) == 4
    waiting = with_runs(campaign, lambda a, b: {}, points, 2, real=True, status="pending")
    assert holding_up(waiting.records) == []
    assert Planning(waiting).measurements(1).proposals[0].point not in points
    measured = with_runs(campaign, real, points, 2, real=True)
    assert np.abs(measured.surrogate().predict(POOL) / real(**POOL)["y"] - 1).mean() < 0.07
    rows = history(measured, Budget(1, 0, measurement_cost=10), [1, 2])
    assert rows["runs"].tolist() == [16, 16] and rows["cost"].tolist() == [4, 44]
    assert Planning(measured).next_batch().stage == ENVIRONMENT


@pytest.mark.parametrize("goal", ["accuracy", "optimum"])
def test_a_measurement_is_advised_unless_it_costs_too_much(goal):
    campaign = started(simulated, ["a"], n=0, n_environments=4, goal=goal, maximize={"y": True})
    campaign = played(campaign, simulated, 2)
    cheap, dear = (
        Planning(campaign, Budget(8, 1, measurement_cost=cost)).compare_costs() for cost in (8, 1e9)
    )
    assert cheap.best == "measurement" != dear.best and "one measurement removes" in str(dear)


def test_measurements_keep_to_the_budget():
    campaign = started(simulated)
    budget = Budget(rule=StopRule(max_cost=25), measurement_cost=10)
    assert len(Planning(campaign, budget).measurements(4).proposals) == 2
    with pytest.raises(BudgetSpent):
        Planning(campaign, replace(budget, measurement_cost=30)).measurements(1)
