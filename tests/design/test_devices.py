"""Our own GP, with groups and a trend, under each goal: the same on any device."""

import pytest
import torch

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
from tests.gps import BOUNDS, close, points, response

GROUPS = torch.arange(36) // 6
X = torch.cat([points(6, seed=2)[GROUPS, :1], points(36)[:, 1:]], 1)
Y = response(X) + 0.1 * GROUPS.double().sin()[:, None]
LEVEL = float(Y.median())
AIMS = {
    "accuracy": lambda belief: Aim({"y": Accuracy(belief)}),
    "threshold": lambda belief: Aim({"y": Threshold(belief, [LEVEL])}),
    "optimum": lambda belief: Aim({"y": Optimum(belief)}),
    "limit": lambda belief: Aim({"y": Optimum(belief)}, [Limit(belief, low=LEVEL)]),
}


def fitted(device):
    data = (part.to(device) for part in (X, Y, BOUNDS))
    return fit_gp(*data, kernel="oblique", groups=GROUPS.to(device), trend=lambda X: X[:, 1])


@pytest.mark.parametrize("goal", AIMS)
def test_a_round_stays_on_the_device_and_expects_the_same_error(device, goal):
    aim, reference = (AIMS[goal](Belief.of(fitted(on), X.to(on))) for on in (device, "cpu"))
    region = Region(BOUNDS.to(device))
    error, expected = aim.shortfalls(region)["y"], reference.shortfalls(Region(BOUNDS))["y"]
    assert error.error == pytest.approx(expected.error, rel=0.05)
    planner, evidence = StaggeredPlanner(region, [0]), Evidence(done=X.to(device), aim=aim)
    runs = torch.cat(planner.geometries(evidence, planner.environments(evidence, 2, 3), 3))
    assert runs.device.type == device.type and len(runs) == 6 and region.holds(runs).all()


def test_the_posterior_is_the_same_on_any_device(device):
    test = points(9, seed=1)
    found, expected = fitted(device).posterior(test.to(device)), fitted("cpu").posterior(test)
    close(found.mean.cpu(), expected.mean, rtol=1e-6)
    close(found.variance.cpu(), expected.variance, rtol=1e-5)
