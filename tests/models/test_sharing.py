"""The error that runs share, against dense algebra written out here."""

import pytest
import torch

from botorch_galvanic.models import fit_gp
from botorch_galvanic.models.interop.reading import read_processes
from tests.gps import BOUNDS, close, points, response

GROUPS = torch.arange(48) // 6
X = torch.cat([points(8, seed=2)[GROUPS, :1], points(48)[:, 1:]], 1)
DRAWS = torch.randn(8, 1, generator=torch.Generator().manual_seed(0)).double()
Y = response(X) + 0.5 * DRAWS[GROUPS] * (1 + X[:, 2:] / 4)


@pytest.fixture(scope="module")
def model():
    known = torch.full_like(Y, 0.04)
    return fit_gp(X, Y, BOUNDS, kernel="oblique", groups=GROUPS, shared_Yvar=known)


def test_the_process_is_the_models_own_posterior(model):
    test, (process,) = points(20, seed=1), read_processes(model)
    mean, sd = process.marginals(test)
    close(mean, model.posterior(test).mean[:, 0], rtol=1e-6)
    close(sd.square(), model.posterior(test).variance[:, 0], rtol=1e-5)


@pytest.mark.parametrize(
    ("again", "labels"), [(False, [0, 0, 8, 8, 9]), (True, [7.5, 7.5, 8, 8, 9])]
)
def test_planned_runs_share_an_error_by_their_environment(model, again, labels):
    (process,), runs = read_processes(model), points(5, seed=3)
    runs[:2, 0], runs[3, 0] = X[0, 0], runs[2, 0]
    unit = model.input_transform(torch.cat([X, runs]))
    specimens = torch.cat([GROUPS, torch.tensor(labels)])
    shared = process.shared
    assert float(shared.offsets.min()) == pytest.approx(0.04 / process.scale**2)
    error = shared.terms(unit, unit) + shared.offsets[0]
    K = model.covar_module(unit).to_dense() + error * (specimens[:, None] == specimens)
    seen = K[:48, :48] + model.likelihood.noise.diag()
    expected = K[48:, 48:] - K[48:, :48] @ torch.linalg.solve(seen, K[:48, 48:])
    view = process.runs(runs, again)
    close(process.covariance(view, view), expected, atol=1e-7)
    close(process.variance(view[1:]), expected.diagonal()[1:], atol=1e-7)


def test_a_new_specimen_teaches_more_than_further_geometries(model):
    (process,), runs = read_processes(model), points(10, seed=3)
    runs[:, 0] = X[0, 0]
    after = [process.after(runs, again) for again in (False, True)]
    before, same, fresh = (p.variance(p.at(runs)).mean() for p in (process, *after))
    assert before - fresh > 3 * (before - same) > 0


def test_calibration_stretches_the_sd_alone(model):
    (process,), test = read_processes(model), points(20, seed=1)
    (mean, sd), (same, wide) = process.marginals(test), process.calibrated(3.0).marginals(test)
    close(same, mean)
    close(wide, 3 * sd)


def test_a_trend_that_is_right_but_for_its_units_is_followed_beyond_the_data():
    def trend(X):
        return (X[:, 0] / 2).sin() * X[:, 1].square()

    model = fit_gp(X[:12], 5 + 1e3 * trend(X[:12])[:, None], BOUNDS, trend=trend)
    close(model.posterior(X[12:]).mean[:, 0], 5 + 1e3 * trend(X[12:]), atol=1e-2)
