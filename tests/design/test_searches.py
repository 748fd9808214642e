"""The searches against independent answers: draws of the model, and BoTorch's hypervolume."""

import pytest
import torch
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning

from botorch_galvanic.design import Aim, Belief, Evidence, Front, Optimum, Region, StaggeredPlanner
from botorch_galvanic.design.goals.paths import CandidatePaths, Paths
from botorch_galvanic.models import fit_gp
from tests.design.test_goals import BELIEF, MODEL, REGION, SEEN, SQUARE, A, B, known
from tests.gps import close, points


def test_draws_extend_to_further_points_with_the_posterior_s_covariance():
    first, further = points(20, seed=3), points(3, seed=4)
    paths = Paths(BELIEF, first, 40_000, 0)
    values = torch.cat([paths.values, paths.at(further)[0]], 1)
    posterior = MODEL.posterior(torch.cat([first, further])).distribution
    size = float(posterior.variance.detach().max())
    close(values.mean(0), posterior.mean, atol=1e-6)
    close(values.T.cov(), posterior.covariance_matrix, atol=0.04 * size)


def test_candidates_taken_in_turn_have_the_draws_of_the_batch():
    paths, batch = Paths(BELIEF, points(20, seed=3), 64, 0), points(3, seed=4)
    listed, joint = CandidatePaths(paths, batch), paths.at(batch)[0]
    for k in range(3):
        close(listed.values()[:, k], joint[:, k], atol=1e-3)
        listed.take(k)


def test_the_gains_of_a_greedy_choice_sum_to_the_score_of_its_batch():
    score = Optimum(BELIEF, True).score(REGION, 0)
    batch = score.points[[0, 40, 140]]
    tally, total = score.tally(batch, False), 0
    for k in range(3):
        total += tally.scores()[k]
        tally.take(k)
    close(total, score(batch, False), rtol=0.01)


@pytest.mark.parametrize("k", [2, 3])
def test_a_front_s_error_is_the_share_of_the_hypervolume_that_is_missed(k):
    def outputs(X):
        return torch.cdist(X, X.new_tensor([[0.2, 0.2], [0.8, 0.3], [0.5, 0.9]])[:k]).square()

    def volume(X):
        return DominatedPartitioning(-0.5 * X.new_ones(k), -outputs(X)).compute_hypervolume()

    dense, listed = Region(SQUARE).sample(60, seed=1), Region(SQUARE).sample(110)
    beliefs = [Belief.of(fit_gp(dense, y[:, None], SQUARE), listed[:6]) for y in outputs(dense).T]
    error = (
        Front(beliefs, [False] * k, [0.5] * k).shortfall(Region(SQUARE, candidates=listed)).error
    )
    assert error == pytest.approx(float(1 - volume(listed[:6]) / volume(listed)), rel=0.1)


def test_a_batch_spreads_along_the_front_and_not_only_to_its_ends():
    beliefs = [known((A - at) ** 2 + (B - 0.5) ** 2) for at in (0.1, 0.9)]
    aim = Aim(dict.fromkeys("uv", Front(beliefs, [False, False])))
    runs = StaggeredPlanner(Region(SQUARE)).batch(Evidence(done=SEEN, aim=aim), 5)
    assert (runs[:, 1] - 0.5).abs().max() < 0.05
    assert ((runs[:, 0] - 0.5).abs() < 0.33).sum() >= 3 and runs[:, 0].std() > 0.15
