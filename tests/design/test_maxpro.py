from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import qmc

from botorch_galvanic.design import maxpro
from botorch_galvanic.models.posterior.priors import sobol_points
from tests.gps import BOUNDS, points


def criterion(X, spacing=0.0):
    unit = ((X - BOUNDS[0]) / (BOUNDS[1] - BOUNDS[0])).numpy()
    return sum(1 / np.prod(abs(a - b) + spacing) ** 2 for a, b in combinations(unit, 2))


def test_a_new_design_beats_optimized_latin_hypercubes():
    cubes = [qmc.LatinHypercube(3, optimization="random-cd", rng=s).random(20) for s in range(3)]
    best = min(criterion(torch.lerp(*BOUNDS, torch.tensor(cube))) for cube in cubes)
    assert criterion(maxpro(20, BOUNDS)) < 0.8 * best


@given(st.integers(0, 12), st.integers(0, 6), st.integers(0, 99))
def test_designs_are_seeded_new_and_inside(n, m, seed):
    existing = points(m) * 1.1
    design = maxpro(n, BOUNDS, existing=existing, seed=seed)
    assert design.equal(maxpro(n, BOUNDS, existing=existing, seed=seed))
    assert len({*map(tuple, torch.cat([design, existing]).tolist())}) == n + m
    assert ((BOUNDS[0] <= design) & (design <= BOUNDS[1])).all()


def test_each_pick_is_the_candidate_with_the_least_sum():
    chosen, candidates = points(5), points(40, seed=1)
    for pick in maxpro(3, BOUNDS, existing=chosen, candidates=candidates):
        left = [c for c in candidates if not (c == chosen).all(1).any()]
        assert pick.equal(min(left, key=lambda c: criterion(torch.cat([chosen, c[None]]))))
        chosen = torch.cat([chosen, pick[None]])


def test_repeated_values_keep_the_sum_finite():
    existing, candidates = points(6), points(30, seed=1)
    existing[:, 0], candidates[:, 0] = torch.tensor([25.0, 40.0]).repeat(3), 25.0
    sums = [criterion(torch.cat([existing, c[None]]), np.array([0.5, 0, 0])) for c in candidates]
    assert maxpro(1, BOUNDS, existing, candidates)[0].equal(candidates[np.argmin(sums)])


def test_a_sobol_design_of_the_same_seed_can_be_augmented():
    existing = sobol_points(BOUNDS, 2100)
    assert torch.cdist(maxpro(3, BOUNDS, existing), existing).min() > 0


def test_many_inputs_on_any_device(device):
    bounds = torch.tensor([[0.0] * 150, [1.0] * 150], device=device)
    design = maxpro(10, bounds)
    assert (design.dtype, design.device.type) == (torch.float32, device.type)
    assert torch.pdist(design).min() > 4


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="only 2 candidates are new"):
        maxpro(3, BOUNDS, existing=points(2), candidates=points(4).repeat(2, 1))
    with pytest.raises(ValueError, match="reversed"):
        maxpro(3, BOUNDS.flip(0))
    with pytest.raises(ValueError, match="limit of 20,000"):
        maxpro(10**6, BOUNDS)
