import pytest
import torch
from botorch.utils.sampling import draw_sobol_samples

from botorch_galvanic.corrosion import SMALL_BOX, assumed_current
from botorch_galvanic.test_functions import GalvanicCouple


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_it_keeps_the_batch_shape_dtype_and_device(device, dtype):
    problem = GalvanicCouple(dtype=dtype).to(device)
    X = draw_sobol_samples(problem.bounds, n=3, q=2, seed=0).requires_grad_()
    Y = problem(X)
    assert (Y.shape, Y.dtype, Y.device) == ((3, 2), dtype, X.device)
    assert Y[1, 0].item() == pytest.approx(assumed_current(*X[1, 0].tolist()), rel=1e-5)
    assert problem(X[0, 0]).shape == ()


def test_it_takes_botorchs_options():
    problem = GalvanicCouple(noise_std=1e-4, negate=True, bounds=list(SMALL_BOX.values()))
    torch.manual_seed(0)
    X = problem.bounds[1].expand(50, 4)
    assert (problem(X) + problem.evaluate_true(X)).std() == pytest.approx(1e-4, rel=0.3)
    with pytest.raises(ValueError, match="within the bounds"):
        problem(GalvanicCouple().bounds)
