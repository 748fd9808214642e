"""The tensor layers on a GPU, beside the same call on that machine's processor. It needs no Ax."""

from collections.abc import Callable
from functools import partial

import torch
from botorch.acquisition import qNegIntegratedPosteriorVariance
from torch import Tensor

from benchmarks.couple import stock_gp
from benchmarks.speed.harness import Contest, Job
from benchmarks.speed.smooth import scored, smooth
from botorch_galvanic.acquisition import ExpectedInformationGain, VarianceReduction
from botorch_galvanic.design import Evidence, Region, StaggeredPlanner, refine_batch
from botorch_galvanic.models import NeuralEnsemble, StaggeredModel, fit_gp
from botorch_galvanic.models.posterior.priors import sobol_points


def call_on(device: str, call: str, n: int, d: int, size: int, seed: int) -> Callable[[], Tensor]:
    """The call ends with a copy to the processor, which waits for the GPU."""
    X, Y, bounds = (part.to(device) for part in smooth(n, d, seed))
    model, points = fit_gp(X, Y, bounds), sobol_points(bounds, size, seed + 1)

    def round_() -> Tensor:
        planner, evidence = StaggeredPlanner(Region(bounds), [0, 1]), Evidence(model, X)
        return torch.cat(planner.geometries(evidence, planner.environments(evidence, 4, 10), 10))

    calls = {
        "fit": lambda: fit_gp(X, Y, bounds).posterior(points).mean,
        "ensemble": lambda: NeuralEnsemble(X, Y, bounds)(points),
        "gain": lambda: scored(ExpectedInformationGain(model, bounds), points, size),
        "variance": lambda: scored(VarianceReduction(model, bounds), points, size),
        "staggered": lambda: (
            StaggeredModel(model, range(2, d), bounds).posterior(points[:, None, :2]).variance
        ),
        "refine": lambda: refine_batch(VarianceReduction(model, bounds), points, bounds),
        "round": round_,
    }
    return lambda: calls[call]().cpu()


def both(call: str, n: int, d: int, size: int, seed: int) -> Contest:
    gpu, cpu = (call_on(device, call, n, d, size, seed) for device in ("cuda", "cpu"))
    if seed == 0:
        gpu()  # The first call loads CUDA's kernels.
    return Contest(gpu, cpu)


def against_stock(seed: int) -> Contest:
    """Both on the GPU. The peer scores a tenth of the candidates, and its time is scaled up."""
    X, Y, bounds = (part.cuda() for part in smooth(450, 4, seed))
    model, targets = stock_gp(X, Y, bounds), sobol_points(bounds, 512)
    candidates, stock = (
        sobol_points(bounds, 2000, 1),
        qNegIntegratedPosteriorVariance(model, targets),
    )

    def ours() -> Tensor:
        return scored(VarianceReduction(model, integration_points=targets), candidates, 2000).cpu()

    ours(), scored(stock, candidates[:100], 100).cpu()
    return Contest(ours, lambda: scored(stock, candidates[:200], 100).cpu(), peer_scale=10)


JOBS = [
    Job("`VarianceReduction`, 2,000 on 450", against_stock, "`qNegIntegratedPosteriorVariance`"),
    *(
        Job(
            f"{name}, on {n:,} runs of {d} inputs", partial(both, call, n, d, size), "The processor"
        )
        for n, d in ((450, 4), (5000, 12))
        for name, call, size in (
            ("`fit_gp` and 100 predictions", "fit", 100),
            ("`NeuralEnsemble`", "ensemble", 100),
            ("Information gain, 10,000 candidates", "gain", 10_000),
            ("`VarianceReduction`, 10,000 candidates", "variance", 10_000),
            ("`StaggeredModel`, 10,000 points", "staggered", 10_000),
            ("`refine_batch` of 40", "refine", 40),
            ("A round of 4 + 40", "round", 1),
        )
    ),
] * torch.cuda.is_available()
