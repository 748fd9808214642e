"""Each goal's score and error against an independent answer, and what it does to a plan."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.design import (
    Accuracy,
    Aim,
    Belief,
    Evidence,
    Limit,
    Optimum,
    Region,
    StaggeredPlanner,
    Threshold,
)
from botorch_galvanic.models import fit_gp
from tests.gps import BOUNDS, close, points, stock

REGION = Region(BOUNDS)
MODEL = stock(nu=2.5)
MODEL.likelihood.noise = 1e-4
RUNS = points(15)
BELIEF = Belief.of(MODEL, RUNS)
SQUARE = torch.tensor([[0.0, 0.0], [1.0, 1.0]], dtype=torch.float64)
SEEN = Region(SQUARE).sample(14)
A, B = SEEN.T


def known(y, X=SEEN):
    return Belief.of(fit_gp(X, y[:, None], SQUARE), X)


def played(aim, shape=(2, 4), region=None, **options):
    planner, evidence = (
        StaggeredPlanner(region or Region(SQUARE), [0], **options),
        Evidence(done=SEEN, aim=aim),
    )
    return torch.cat(planner.geometries(evidence, planner.environments(evidence, *shape), shape[1]))


def draws(X, n=2000):
    torch.manual_seed(0)
    return MODEL.posterior(X).rsample(torch.Size([n]))[..., 0].detach()


def test_the_accuracy_score_is_the_share_of_the_variance_removed():
    score, batch = Accuracy(BELIEF).score(REGION, 0), points(4, seed=1)
    removed = VarianceReduction(MODEL, integration_points=score.points)(batch[None])[0]
    close(score(batch, False), removed / MODEL.posterior(score.points).variance.mean(), rtol=1e-5)


@pytest.mark.parametrize("levels", [[9.0], [7.0, 9.0, 9.2]])
def test_the_misclassified_share_is_that_of_posterior_draws(levels):
    X, edges = points(300, seed=2), torch.tensor(levels, dtype=torch.float64)
    predicted = MODEL.posterior(X).mean[:, 0].detach()
    wrong = (torch.bucketize(draws(X), edges) != torch.bucketize(predicted, edges)).double().mean()
    error = Threshold(BELIEF, levels).shortfall(Region(BOUNDS, candidates=X)).error
    assert error == pytest.approx(float(wrong), rel=0.03)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_regret_is_that_of_posterior_draws(sign):
    X = torch.cat([RUNS, points(100, seed=2)])
    values, best = sign * draws(X), (sign * MODEL.posterior(RUNS).mean).argmax()
    error = Optimum(BELIEF, sign > 0).shortfall(Region(BOUNDS, candidates=X)).error
    assert error == pytest.approx(float((values.amax(1) - values[:, best]).mean()), rel=0.12)


def test_a_threshold_draws_runs_to_each_of_its_contours():
    runs = played(Aim({"y": Threshold(known(A + B + 0.1 * (5 * B).sin()), [0.6, 1.4])}))
    y = runs.sum(1) + 0.1 * (5 * runs[:, 1]).sin()
    gaps = (y[:, None] - y.new_tensor([0.6, 1.4])).abs()
    assert gaps.amin(0).max() < 0.1 and gaps.amin(1).median() < 0.15


def test_a_threshold_on_a_sum_follows_the_sum():
    parts = [
        known((3 * A).sin() + 0.05 * (9 * B).sin()),
        known((2 * B).exp() + 0.05 * (9 * A).sin()),
    ]
    points = Threshold(parts, [3.0]).score(Region(SQUARE), 0).points
    assert ((3 * points[:, 0]).sin() + (2 * points[:, 1]).exp() - 3).abs().median() < 0.15


@pytest.mark.parametrize("level", [-np.inf, 1e6])
def test_a_threshold_out_of_reach_still_gives_a_full_round(level):
    goal = Threshold(known(A + B), [level])
    assert len(played(Aim({"y": goal})).unique(dim=0)) == 8
    assert goal.shortfall(Region(SQUARE)).error == 0


BOWL = known((A - 0.8) ** 2 + (B - 0.7) ** 2 + 0.05 * (7 * A * B).sin())
MASS = known(A + B + 0.02 * (5 * A).sin())


@pytest.mark.parametrize(
    "goal", [Accuracy(BOWL), Threshold(BOWL, [0.4]), Optimum(BOWL)], ids=lambda g: g.name
)
def test_limits_count_under_every_goal(goal):
    free, bound = (played(Aim({"y": goal}, limits)) for limits in ([], [Limit(MASS, high=0.8)]))
    assert (bound.sum(1) < 0.9).sum() >= 6
    assert bound.sum(1).mean() < free.sum(1).mean()


def test_with_no_allowed_run_yet_the_optimum_looks_for_one():
    least = float((A + B).min())
    runs = played(Aim({"y": Optimum(BOWL)}, [Limit(MASS, high=0.6 * least)]), (1, 3))
    assert runs.sum(1).min() < 0.7 * least


def test_a_limit_that_no_run_meets_is_not_a_regret_of_nothing():
    aim = Aim({"y": Optimum(BOWL)}, [Limit(MASS, high=-5)])
    assert aim.shortfalls(Region(SQUARE))["y"].relative == 1
    assert len(played(aim, (1, 2))) == 2


def test_a_best_run_outside_a_narrowed_region_is_not_the_one_to_beat():
    corner = Region(SQUARE * 0.4)
    assert played(Aim({"y": Optimum(BOWL)}), (1, 2), corner).sum(1).max() > 0.78
    assert Optimum(BOWL).shortfall(corner).error > 0.01


def test_the_output_furthest_from_its_target_leads_whatever_its_units():
    def shares(factor, targets):
        goals = [
            Accuracy(known(y), target=t)
            for y, t in zip((A.exp() * B, factor * (9 * B).sin() * A), targets, strict=True)
        ]
        return [
            share
            for share, goal in Aim(dict(enumerate(goals))).shares(Region(SQUARE))
            if goal.target == targets[1]
        ]

    assert shares(1, (None, None)) == pytest.approx(shares(1e-9, (None, None)))
    assert shares(1, (1.0, 0.5))[0] > 0.9 > 0.1 > sum(shares(1, (1e-5, 0.5)))


def test_the_units_of_the_output_leave_a_threshold_s_round_the_same():
    y = A * (4 * B).sin()
    first, second = (played(Aim({"y": Threshold(known(f * y), [0.2 * f])})) for f in (1, 1e-9))
    close(first, second, atol=1e-3)


def test_pending_runs_send_the_search_for_an_optimum_elsewhere():
    planner, evidence = (
        StaggeredPlanner(REGION),
        Evidence(done=RUNS, aim=Aim({"y": Optimum(BELIEF)})),
    )
    first = planner.batch(evidence, 1)
    assert REGION.distance(planner.batch(replace(evidence, pending=first), 1), first) > 0.05
