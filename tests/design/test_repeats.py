"""Nothing is proposed twice or off its levels, unless a setting may be repeated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from botorch_galvanic.design import Evidence, Region, StaggeredPlanner
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import aim_of
from botorch_galvanic.space import ChoiceInput, LinearConstraint, NumberInput, Space
from tests.gps import BOUNDS, points, stock

GOALS = [{}, {"goal": "threshold", "threshold": 0.5}, {"goal": "optimum"}]


def random_input(name, generator):
    unit = 10.0 ** generator.integers(-9, 7)
    low, high = unit * generator.integers(1, 4), unit * generator.choice([5, 12, 900])
    kinds = [
        {"step": unit},
        {"step": 2 * unit},
        {"step": unit / 1000},
        {"digits": 3},
        {"digits": 1},
    ]
    if (kind := generator.integers(6)) == 5:
        return ChoiceInput(name, tuple("pqrs"[: generator.integers(2, 5)]))
    return NumberInput(name, low, high, log=bool(generator.integers(2)), **kinds[kind])


def rounds(space, count, options, candidates=None, seed=0, **settings):
    """The environments and the runs of each round, as the values that a lab would set."""
    region, costly = Region.of(space, candidates=candidates), space.only(space.costly)
    done, measured, evidence = [], [], Evidence()
    for number in range(count):
        planner = StaggeredPlanner(
            region, space.positions(space.costly), seed=seed + number, **settings
        )
        known = torch.tensor(costly.encode(measured))
        sites = costly.points(planner.environments(evidence, 2, 3, measured=known).numpy())
        plan = planner.geometries(evidence, torch.tensor(costly.encode(sites)), 3)
        runs = space.points(torch.cat(plan).numpy()) if plan else []
        if plan:
            assert np.array_equal(space.encode(runs), torch.cat(plan)), "rounded after planning"
        yield sites, runs
        done, measured = done + runs, measured + sites
        X = space.encode(done)
        y = np.sin(
            3
            * ((X - space.bounds[0]) / np.ptp(space.bounds, axis=0))
            @ np.linspace(1, 0.3, X.shape[1])
        )
        surrogate = Surrogate(bounds=space, log_output=False).fit(pd.DataFrame(done), y)
        evidence = Evidence(done=torch.tensor(X), aim=aim_of({"y": surrogate}, **options))


def repeats(points):
    return pd.DataFrame(points).duplicated().sum()


@pytest.mark.parametrize("seed", range(9))
def test_no_environment_or_run_is_proposed_twice_for_any_step_or_scale(seed):
    generator = np.random.default_rng(seed)
    space = Space([random_input(name, generator) for name in "eg"], costly=["e"])
    played = list(rounds(space, 3, GOALS[seed % 3], seed=seed))
    sites, runs = ([point for one in played for point in one[stage]] for stage in (0, 1))
    assert len(sites) == min(6, len(space["e"].levels))
    assert len(runs) == len(sites) * min(3, len(space["g"].levels))
    assert repeats(sites) == repeats(runs) == 0
    assert all(space.allows(run, "eg") for run in runs)


def test_a_setting_that_costs_each_time_comes_back_until_its_runs_are_used_up():
    space = Space([ChoiceInput("e", tuple("pqr")), NumberInput("g", 1, 4, step=1)], costly=["e"])
    played = list(rounds(space, 4, GOALS[2], repeats=True))
    runs = [run for _, batch in played for run in batch]
    assert len(runs) == 12 and repeats(runs) == 0 and played[-1] == ([], [])
    for sites, batch in played:
        assert len(sites) == len({run["e"] for run in batch}) <= 2


@pytest.mark.parametrize("options", GOALS)
def test_both_stages_keep_to_a_list_of_candidates(options):
    generator = np.random.default_rng(0)
    listed = pd.DataFrame({"e": generator.uniform(1, 9, 7).repeat(5), "g": generator.random(35)})
    inputs = [NumberInput("e", 1, 9), NumberInput("g", 0, 1)]
    space = Space(inputs, ["e"], [LinearConstraint({"g": 1}, 0.95)])
    runs = pd.DataFrame([run for _, batch in rounds(space, 2, options, listed) for run in batch])
    assert len(runs.merge(listed.query("g <= 0.95"))) == len(runs.drop_duplicates()) == 12


def test_fine_levels_are_refined_as_continuous_inputs_are_even_against_a_constraint():
    cut = torch.tensor([[0.1, 1.0, 0.0]]), torch.tensor([1.0])
    free = StaggeredPlanner(Region(BOUNDS, constraints=cut))
    levels = {c: torch.linspace(*ends, 3001) for c, ends in enumerate(BOUNDS.T.tolist())}
    fine = replace(free, region=Region(BOUNDS, levels, constraints=cut))
    evidence = Evidence(stock(nu=2.5), points(15))
    runs, gain = fine.batch(evidence, 6), free.objective(evidence).gain
    assert runs.equal(fine.region.snapped(runs)) and fine.region.feasible(runs, range(3)).all()
    assert gain(runs) > 0.99 * gain(free.batch(evidence, 6))
