import os

# The suite runs one worker a core, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    return torch.device(request.param)


def pytest_xdist_setupnodes():
    """The controller imports the class of each warning, in threads that can deadlock on a cycle."""
    import ax.api.client  # noqa: F401
