import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import Environment, Records, Result, Run
from botorch_galvanic.campaign.schedule import ENVIRONMENT, BudgetSpent, SpaceExhausted
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.learning import StopRule
from botorch_galvanic.space import ChoiceInput, NumberInput, Output, Space


def play(space, stages, budget=None, sizes=(3, 3)):
    """The records after so many batches of exact runs, or after all that there are."""
    environments, runs = [], []
    strategy = Strategy(n_environments=sizes[0], n_geometries=sizes[1])
    for _ in range(stages):
        campaign = Campaign(space, [Output("y")], Records([*environments], [*runs]), strategy)
        try:
            batch = Planning(campaign, budget).next_batch()
        except (SpaceExhausted, BudgetSpent):
            break
        for proposal in batch.proposals:
            fields = {"round": proposal.round, "point": proposal.point, "status": "done"}
            if batch.stage == ENVIRONMENT:
                environments.append(Environment(id=len(environments), **fields))
                continue
            a, b = (space.encode([proposal.point])[0] - space.bounds[0]) / np.ptp(space.bounds, 0)
            results = {"y": Result(math.exp(2 * a) + math.sin(3 * a * b))}
            runs.append(
                Run(id=len(runs), environment=proposal.environment, results=results, **fields)
            )
    return Records(environments, runs)


@st.composite
def stepped(draw, name):
    low = draw(st.sampled_from([3e-7, 0.3, 20.0, 4e5]))
    high = low * draw(st.sampled_from([1.01, 2.5, 1e3]))
    steps = draw(st.sampled_from([None, 2, 5, 30, 10**6]))
    step = steps and float(f"{(high - low) / (steps + 2):.1g}")
    return NumberInput(name, low, high, draw(st.booleans()), step, digits=3)


@settings(max_examples=10, phases=[Phase.generate])
@given(stepped("a"), stepped("b"))
def test_nothing_is_proposed_twice_and_all_can_be_set_for_any_step_or_scale(a, b):
    records = play(Space([a, b], ["a"]), 4)
    for part in (records.environments, records.runs):
        points = [tuple(record.point.values()) for record in part]
        assert len(set(points)) == len(points) > 0
    assert all(a.allows(run.point["a"]) and b.allows(run.point["b"]) for run in records.runs)


@pytest.mark.parametrize("costly", [[], ["a"]])
@pytest.mark.parametrize(
    "rule",
    [StopRule(budget=2), StopRule(budget=13), StopRule(max_cost=47.5), StopRule(max_cost=12)],
    ids=["2 runs", "13 runs", "cost 47.5", "cost 12"],
)
def test_a_budget_is_used_up_and_never_passed(rule, costly):
    space = Space([NumberInput("a", 0, 1), NumberInput("b", 0, 1)], costly)
    records = play(space, 30, Budget(8, 1, rule), sizes=(3, 3) if costly else (1, 20))
    spent, limit = (
        (len(records.runs), rule.budget) if rule.budget else (records.cost(8, 1), rule.max_cost)
    )
    assert limit - 1 < spent <= limit
    assert not records.awaiting_runs


def test_a_budget_in_scans_cuts_the_last_round():
    space = Space([NumberInput("a", 0, 1), NumberInput("b", 0, 1)], ["a"])
    records = play(space, 4, Budget(rule=StopRule(scan_budget=4)))
    assert (records.scans, len(records.runs)) == (4, 12)


@pytest.mark.parametrize(("threshold", "log"), [(0.0, False), (0.01, True)])
def test_a_threshold_at_zero_keeps_the_output_off_a_log_scale(threshold, log):
    runs = [
        Run(id=k, round=0, point={"a": a}, status="done", results={"y": Result(math.exp(-9 * a))})
        for k, a in enumerate(np.linspace(0, 0.6, 12))
    ]
    strategy = Strategy(goal="threshold", threshold=threshold)
    campaign = Campaign(Space([NumberInput("a", 0, 1)]), [Output("y")], Records([], runs), strategy)
    assert campaign.surrogate().log_output_ == log


def test_a_search_for_an_optimum_leaves_the_specimens_errors_in_the_intervals():
    space = Space([NumberInput("a", 0, 1), NumberInput("b", 0, 1)], ["a"])
    records, strategy = play(space, 2, sizes=(4, 5)), Strategy(goal="optimum", n_environments=1)
    campaign = Campaign(space, [Output("y")], records, strategy, maximize={"y": False})
    table = campaign.surrogate().predict_table(space.table([run.point for run in records.runs]))
    assert table["sd"].min() > 0.02
    assert Planning(campaign).next_batch().proposals[0].point["a"] < 0.15


def scattered(first, strategy, **fields):
    """Synthetic: four specimens with errors of 8%, and the truth at their runs."""
    settings = first.values or (0.1, 0.4, 0.6, 0.9)
    k, b = np.arange(24) // 6, np.random.default_rng(0).random(24)
    truth = (1 + k / 3) * (1.5 + np.sin(3 * b))
    y = truth * np.array([1.08, 0.92, 1.08, 0.92])[k]
    runs = [
        Run(id=i, round=0, point=point, status="done", results={"y": Result(y[i])})
        for i, point in enumerate({"a": settings[j], "b": x} for j, x in zip(k, b, strict=True))
    ]
    space = Space([first, NumberInput("b", 0, 1)], ["a"])
    return Campaign(space, [Output("y")], Records([], runs), strategy, **fields), truth


@pytest.mark.parametrize(
    ("first", "revisit"), [(NumberInput("a", 0, 1), True), (ChoiceInput("a", (*"wxyz",)), False)]
)
def test_intervals_hold_the_environments_errors(first, revisit):
    campaign, truth = scattered(first, Strategy(revisit=revisit))
    X = campaign.space.table([run.point for run in campaign.records.runs])
    low, high = campaign.surrogate().predict_interval(X, noise=False)
    assert np.mean((low < truth) & (truth < high)) > 0.9
