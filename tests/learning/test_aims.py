import numpy as np
import pytest
import torch

from botorch_galvanic.design import Region
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import aim_of, error_columns
from tests.learning.problems import power_law

X, Y = power_law(25)
ELSEWHERE = power_law(300, seed=1)[0]
FITS = {
    "logs": Surrogate(log_inputs=["film"], log_output=True).fit(X, -Y),
    "plain": Surrogate(log_inputs=["length"], log_output=False).fit(X[:20], Y[:20]),
}
POINTS = FITS["logs"].scaled_inputs(ELSEWHERE)
REGION = Region(torch.stack(POINTS.aminmax(dim=0)), candidates=POINTS)


def test_errors_are_those_that_users_see_whatever_each_output_s_scales():
    columns = error_columns(aim_of(FITS), REGION)
    assert columns["error"] == columns["error_logs"]
    for name, surrogate in FITS.items():
        assert columns[f"error_{name}"] == pytest.approx(
            surrogate.expected_error(ELSEWHERE).absolute
        )


def test_a_threshold_and_a_limit_are_in_the_user_s_units():
    below = FITS["logs"].probability_below(ELSEWHERE, -0.1)
    columns = error_columns(aim_of(FITS, "threshold", threshold=-0.1), REGION)
    assert columns["error"] == pytest.approx(np.minimum(below, 1 - below).mean())
    (limit,) = aim_of(FITS, limits={"logs": (None, -0.1)}).limits
    np.testing.assert_allclose(
        limit.log_chance(*limit.belief.moments(POINTS)).exp(), below, atol=1e-9
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aim_of(FITS, "best"), "goal must be one of"),
        (lambda: aim_of(FITS, "threshold"), "go together"),
        (lambda: aim_of(FITS, threshold=0.25), "go together"),
        *(
            (lambda bad=bad: aim_of(FITS, "threshold", threshold=bad), "finite number")
            for bad in (np.nan, "1", [], {})
        ),
        (lambda: aim_of(FITS, limits={"plain": (2, 1)}), "no room"),
        (lambda: aim_of(FITS, "optimum", maximize={"peak": True}), "maximize names .'peak'"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
