from itertools import product

import numpy as np
import pytest

from botorch_galvanic.corrosion import LARGE_BOX, assumed_couple, assumed_current


def test_every_corner_of_the_box_solves():
    solution = assumed_couple(*np.transpose(list(product(*LARGE_BOX.values()))))
    assert np.all((solution.current > 1e-4) & (solution.current < 0.2))
    assert solution.cathodic_current == pytest.approx(solution.current, rel=1e-6)


def test_a_short_cathode_under_deep_brine_is_limited_by_oxygen():
    assert assumed_current(25, 0.6, 0.05, 0.01) == pytest.approx(0.2 * 0.01, rel=0.03)


@pytest.mark.parametrize("column", range(4))
def test_the_current_has_no_jitter(column):
    inputs = [30, 2, 1e-4, 0.05]
    inputs[column] = inputs[column] * np.geomspace(1, 1.5, 40)
    assert np.abs(np.diff(np.log(assumed_current(*inputs)), 3)).max() < 1e-4
