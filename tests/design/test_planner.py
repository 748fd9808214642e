from dataclasses import replace

import pytest
import torch

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.design import Evidence, Region, StaggeredPlanner, refine_batch
from botorch_galvanic.design.batch.greedy import Greedy, VarianceTally
from botorch_galvanic.models import fit_gp
from tests.gps import BOUNDS, close, points, response, stock

MODEL = stock(nu=2.5)
KNOWN = Evidence(MODEL, done=points(15))
PLANNER = StaggeredPlanner(Region(BOUNDS), environment=[0])
REDUCTION = VarianceReduction(MODEL, BOUNDS)
# 0.1 x0 + x1 <= 1.5 cuts off the corner where both are large.
CUT = (
    torch.tensor([[0.1, 1.0, 0.0]], dtype=torch.float64),
    torch.tensor([1.5], dtype=torch.float64),
)
warm_and_cold = pytest.mark.parametrize("evidence", [KNOWN, Evidence()], ids=["warm", "cold"])


def tensor(*rows):
    return torch.tensor(rows, dtype=torch.float64)


def play(planner, evidence=KNOWN, shape=(3, 4)):
    environments = planner.environments(evidence, *shape)
    return torch.cat(planner.geometries(evidence, environments, shape[1]))


@pytest.mark.parametrize(
    "acquisition", [PredictiveSD(MODEL), ExpectedInformationGain(MODEL, BOUNDS), REDUCTION]
)
def test_greedy_choice_is_the_best_given_the_earlier_picks(acquisition):
    acquisition.set_X_pending(None)
    candidates, (process, targets) = points(80, seed=3), acquisition.conditioned()[0]
    picks = Greedy(VarianceTally(process, process.at(candidates), targets)).pick(20)
    for k, pick in enumerate(picks):
        acquisition.set_X_pending(candidates[picks[:k]])
        assert acquisition(candidates[:, None]).argmax() == pick
    acquisition.set_X_pending(None)


def test_refinement_gains_and_keeps_fixed_shared_and_constrained_inputs():
    start = tensor([25, -2, 0.2], [25, -2.1, 0.4], [33, -2, 0.3], [33, -2.5, 0.5])
    region, groups = Region(BOUNDS, constraints=CUT), torch.tensor([0, 0, 1, 1])
    moved = refine_batch(REDUCTION, start, region, fixed=[2], shared=[0], groups=groups)
    assert REDUCTION(moved) > 1.1 * REDUCTION(start)
    assert moved[:, 2].equal(start[:, 2]) and moved[::2, 0].equal(moved[1::2, 0])
    assert (moved @ CUT[0].T <= 1.5).all()


@pytest.mark.parametrize("acquisition", ["eig", "sd", "variance"])
def test_a_refined_round_removes_more_variance_than_k_means_centres(acquisition):
    planner = replace(PLANNER, acquisition=acquisition)
    assert REDUCTION(play(planner)) > REDUCTION(play(replace(planner, refine=False)))


@warm_and_cold
@pytest.mark.parametrize("paper", [False, True])
def test_rounds_are_seeded_distinct_feasible_and_on_the_levels(evidence, paper):
    levels = {0: torch.arange(20, 51, 5), 2: tensor(0.1, 0.2, 0.6)}
    planner = StaggeredPlanner(
        Region(BOUNDS, levels, constraints=CUT), [0], "eig", not paper, paper
    )
    runs = play(planner, evidence)
    assert runs.equal(play(planner, evidence))
    assert len(runs.unique(dim=0)) == 12 and len(runs[:, 0].unique()) == 3
    assert (runs @ CUT[0].T <= 1.5 + 1e-9).all()
    assert all(torch.isin(runs[:, c], allowed.double()).all() for c, allowed in levels.items())


def test_the_order_of_the_costly_inputs_only_orders_the_columns():
    first, second = (
        StaggeredPlanner(Region(BOUNDS), columns, refine=False).environments(KNOWN, 3, 4)
        for columns in ([0, 2], [2, 0])
    )
    close(first, second.flip(1))


@warm_and_cold
def test_a_measured_environment_outside_the_bounds_is_kept_exactly(evidence):
    for runs in (
        PLANNER.geometries(evidence, tensor([50.6], [50.6]), 3),
        PLANNER.revisit(evidence, tensor([50.6]), 6),
    ):
        assert torch.cat(runs)[:, 0].tolist() == [50.6] * 6
        assert len(torch.cat(runs).unique(dim=0)) == 6


@warm_and_cold
def test_failed_and_pending_points_are_not_proposed_again(evidence):
    first = PLANNER.environments(evidence, 2, 3)
    runs = PLANNER.geometries(evidence, first[:1], 3)[0]
    for state in ("failed", "pending"):
        assert (
            torch.cdist(PLANNER.environments(evidence, 2, 3, **{state: first}), first).min() > 0.5
        )
        again = PLANNER.geometries(replace(evidence, **{state: runs}), first[:1], 3)[0]
        assert PLANNER.region.distance(again, runs).min() > 0.02


@warm_and_cold
def test_a_used_up_grid_gives_a_short_batch(evidence):
    region = Region(BOUNDS, {0: tensor(20, 50), 1: tensor(-3, -1), 2: tensor(0.1, 0.6)})
    planner, corners = StaggeredPlanner(region), torch.cartesian_prod(*BOUNDS.T)
    assert planner.batch(replace(evidence, done=corners[:5]), 10).unique(dim=0).equal(corners[5:])
    assert len(planner.batch(replace(evidence, done=corners), 10)) == 0


@pytest.mark.parametrize("q", [3, 4])
def test_the_first_environments_do_not_confound_their_inputs(q):
    for seed in range(5):
        chosen = StaggeredPlanner(Region(BOUNDS), [0, 1], seed=seed).environments(Evidence(), q, 5)
        assert chosen.T.corrcoef()[0, 1].abs() < 0.7


def test_a_mixture_that_fills_next_to_none_of_its_box_is_planned():
    bounds = tensor([0] * 10, [1] * 10)
    region = Region(bounds, constraints=(torch.ones(1, 10), tensor(1)))
    X = region.sample(30)
    runs = play(
        StaggeredPlanner(region, [0]), Evidence(fit_gp(X, response(X, bounds), bounds), X), (2, 3)
    )
    assert len(runs.unique(dim=0)) == 6 and runs.sum(1).max() <= 1 + 1e-9 and runs.min() >= 0


def test_unordered_choices_stay_one_hot():
    bounds = tensor([0, 0, 0, 0], [1, 1, 1, 1])
    region = Region(bounds, one_hot=[[0, 1, 2]])
    X = region.sample(12)
    runs = play(
        StaggeredPlanner(region, [0, 1, 2]), Evidence(fit_gp(X, response(X, bounds), bounds))
    )
    assert runs[:, :3].sort().values.tolist() == [[0, 0, 1]] * 12


def test_units_of_the_output_leave_the_round_the_same():
    X = points(40)
    rounds = [
        play(PLANNER, Evidence(fit_gp(X, f * response(X), BOUNDS), X)) for f in (1, 1e-6, 1e6)
    ]
    assert rounds[0].equal(rounds[1]) and rounds[0].equal(rounds[2])


def test_weights_draw_runs_to_where_errors_count():
    planner = StaggeredPlanner(Region(BOUNDS))
    runs = planner.batch(replace(KNOWN, weights=lambda X: (X[:, 0] > 42).double()), 5)
    assert runs[:, 0].min() > 40


def test_environments_reach_variance_that_sits_in_one_corner():
    model = stock(nu=2.5)
    model.covar_module.base_kernel.lengthscale = torch.tensor([0.02, 0.5, 0.5])
    evidence = Evidence(model, weights=lambda X: (X[:, 0] > 48).double())
    assert PLANNER.environments(evidence, 1, 5).item() > 48


def test_costs_decide_between_a_new_environment_and_more_geometries():
    measured = tensor([22.0], [26.0])
    X = Region(BOUNDS).complete(measured, [0], 4)[0]
    evidence = Evidence(fit_gp(X, response(X), BOUNDS), X)
    cheap, dear = (
        PLANNER.compare_costs(evidence, measured, 5, scan_cost=cost, simulation_cost=1)
        for cost in (0.5, 1e9)
    )
    assert 1 > cheap.environment_gain > cheap.geometry_gain > 0
    assert (cheap.best, dear.best) == ("environment", "geometries")
    assert (cheap.environment_cost, cheap.geometry_cost) == (5.5, 5)


def test_the_device_follows_the_region(device):
    planner = StaggeredPlanner(Region(BOUNDS.to(device), {2: tensor(0.1, 0.6)}), [0])
    assert play(planner, Evidence(stock().to(device))).device.type == device.type


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: StaggeredPlanner(Region(BOUNDS), [0, 1, 2]), "other side empty"),
        (lambda: StaggeredPlanner(Region(BOUNDS), [0], "ei"), "acquisition must be one of"),
        (lambda: PLANNER.environments(KNOWN, 100, 100), "limit of 2,000"),
        (
            lambda: Region(BOUNDS, constraints=(CUT[0], tensor(-9))).sample(5),
            "meets the constraints",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_runs_from_the_planners_own_sobol_sequence_leave_it_environments():
    done = Region(BOUNDS).sample(300)
    assert len(PLANNER.environments(Evidence(MODEL, done=done), 3, 4)) == 3
