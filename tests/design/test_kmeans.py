import pytest
import torch
from botorch.acquisition import LogExpectedImprovement
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.design import weighted_kmeans_batch
from botorch_galvanic.models import fit_gp
from tests.gps import BOUNDS, close, points, response, stock

CANDIDATES = points(300, seed=1)
WEIGHTS = {
    "zero": lambda X: torch.zeros(len(X)),
    "one point": lambda X: (X[:, 0] == CANDIDATES[7]).all(-1).double(),
    "negative": lambda X: -X[:, 0, 0],
    "tiny": lambda X: 1e-300 * X[:, 0, 0],
}


@given(st.sampled_from(list(WEIGHTS)), st.integers(1, 20), st.integers(0, 99))
def test_batches_are_seeded_distinct_and_inside(name, q, seed):
    candidates = CANDIDATES.repeat(2, 1)
    batch = weighted_kmeans_batch(WEIGHTS[name], candidates, q=q, seed=seed)
    assert batch.equal(weighted_kmeans_batch(WEIGHTS[name], candidates, q=q, seed=seed))
    assert len(batch.unique(dim=0)) == q
    assert ((BOUNDS[0] <= batch) & (batch <= BOUNDS[1])).all()


def test_centres_are_weighted_means_of_their_clusters_in_the_unit_cube():
    batch = weighted_kmeans_batch(lambda X: X[:, 0, 2] ** 3, CANDIDATES, q=4)
    width = CANDIDATES.amax(0) - CANDIDATES.amin(0)
    member = torch.cdist(CANDIDATES / width, batch / width).argmin(1) == torch.arange(4)[:, None]
    weights = member * CANDIDATES[:, 2] ** 3
    close(batch, weights @ CANDIDATES / weights.sum(1, keepdim=True), rtol=1e-3)


def test_the_one_point_with_weight_comes_first():
    close(weighted_kmeans_batch(WEIGHTS["one point"], CANDIDATES, q=5)[0], CANDIDATES[7], rtol=1e-3)


def test_log_acquisition_values_are_exponentiated():
    improvement = LogExpectedImprovement(stock(), best_f=10.0)
    expected = weighted_kmeans_batch(lambda X: improvement(X).exp(), CANDIDATES, q=3)
    close(weighted_kmeans_batch(improvement, CANDIDATES, q=3), expected)


@pytest.mark.parametrize("kind", [PredictiveSD, ExpectedInformationGain, VarianceReduction])
def test_units_of_the_output_leave_the_batch_the_same(kind):
    X, batches = points(60), []
    for factor in (1, 1e-6, 1e6):
        model = fit_gp(X, factor * response(X), BOUNDS)
        acquisition = kind(model) if kind is PredictiveSD else kind(model, BOUNDS)
        batches.append(weighted_kmeans_batch(acquisition, CANDIDATES))
    assert batches[0].equal(batches[1]) and batches[0].equal(batches[2])


def test_a_constant_column_dtype_and_device_are_kept(device):
    candidates = CANDIDATES.float().index_fill(1, torch.tensor(0), 31.7).to(device)
    batch = weighted_kmeans_batch(lambda X: X[:, 0, 2], candidates, q=3)
    assert batch[:, 0].equal(candidates[:3, 0])


@pytest.mark.parametrize(
    ("function", "q", "message"),
    [
        (WEIGHTS["zero"], 301, "300 distinct candidates"),
        (WEIGHTS["zero"], 0, "q must be a whole number"),
        (lambda X: X[:, 0, 1].log(), 2, "NaN or infinite at the candidate"),
        (lambda X: X[:, 0], 2, "one for each"),
    ],
)
def test_bad_input_is_named(function, q, message):
    with pytest.raises(ValueError, match=message):
        weighted_kmeans_batch(function, CANDIDATES, q=q)
