import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.trench import JOINTS, dig, rule
from botorch_galvanic.corrosion import SHAPES, trench_depth


@pytest.mark.parametrize("name", ["linear, Lp 10 mm", "linear, Lp 0.1 mm", "pitting, under 1 mm"])
def test_the_depth_agrees_with_a_moving_boundary(name):
    time, depth, lost, dissolved = dig(JOINTS[name], 1e-3, growth=0.45)[[-8, -1]].T
    assert lost == pytest.approx(dissolved, rel=0.03)
    assert rule(JOINTS[name], time)[0] == pytest.approx(depth, rel=0.25)


@given(
    st.floats(1e-9, 1e-3), st.floats(1, 1e6), st.floats(1e-6, 0.1), st.sampled_from(list(SHAPES))
)
def test_the_depth_obeys_the_balance_of_metal_and_slows_with_time(mean, sharpness, film, shape):
    years = np.array([1, 2])
    depth = trench_depth(years * sharpness * mean, years * mean, film, 0.01, 0.004, 0.001, shape)
    section = mean * SHAPES[shape].anode_area(0.01, 0.004, 0.001) / SHAPES[shape].girth(0.01, 0.005)
    slack = 1 + 1e-6
    assert mean / slack <= depth[0] <= slack * min(sharpness * mean, np.sqrt(4 * section / np.pi))
    assert depth[0] < depth[1] <= 2 * slack * depth[0]


def test_no_loss_digs_no_trench_and_a_loss_cannot_be_negative():
    assert trench_depth([0, np.inf], 0, 1e-4, 0.01).tolist() == [0, 0]
    with pytest.raises(ValueError, match="mean_loss"):
        trench_depth(1e-3, -1e-4, 1e-4, 0.01)
