"""The score of a goal that is met by finding a better point than the best so far."""

import math
from dataclasses import dataclass
from functools import lru_cache

import torch
from botorch.utils.safe_math import fatplus
from botorch.utils.sampling import draw_sobol_normal_samples
from torch import Tensor

from botorch_galvanic.design.batch.greedy import VarianceTally
from botorch_galvanic.design.belief import Belief, Limit

DRAWS = 256
# An improvement is smoothed over this share of the regret, so that a batch which no draw favours
# still feels a pull.
SMOOTHING = 0.01


def log_improvement(lead: Tensor, sd: Tensor) -> Tensor:
    """log E[max(lead + sd z, 0)] for a standard normal z, also far into the tail."""
    u = (lead / sd).clamp(-1e4, 1e12)
    low = u.clamp_max(0)
    mills = math.sqrt(math.pi / 2) * torch.special.erfcx(-low / math.sqrt(2))
    tail = (low * mills).log1p() - low.square() / 2 - math.log(2 * math.pi) / 2
    body = u * torch.special.ndtr(u) + (-u.square() / 2).exp() / math.sqrt(2 * math.pi)
    return sd.log() + torch.where(u < 0, tail, body.log())


@lru_cache(maxsize=16)
def _normals(d: int, seed: int) -> Tensor:
    return draw_sobol_normal_samples(d, DRAWS, dtype=torch.float64, seed=seed)


def normal_draws(belief: Belief, points: Tensor, seed: int) -> Tensor:
    """`DRAWS x m` joint draws of the latent function at `m x d` points."""
    process, view = belief.process, belief.at(points)
    variances, axes = torch.linalg.eigh(process.covariance(view, view))
    generator = torch.Generator().manual_seed(seed)
    normals = torch.randn(DRAWS, len(points), generator=generator, dtype=torch.float64).to(axes)
    # The symmetric root, which does not turn on the signs of the axes.
    deviations = (normals @ axes * variances.clamp_min(0).sqrt()) @ axes.T
    return process.offset + process.scale * (process.mean(view) + deviations)


def _foreseen(
    belief: Belief, X: Tensor, points: Tensor, again: bool, seed: int
) -> tuple[Tensor, Tensor]:
    """Draws of the latent mean at `m` points once the runs `X` are in, and the SD left there."""
    process, runs, view = belief.process, belief.planned(X, again), belief.at(points)
    shared = process.covariance(runs, view)
    shifts = torch.linalg.solve_triangular(process.run_root(runs), shared, upper=False)
    means = process.mean(view) + _normals(len(X), seed).to(shifts) @ shifts
    variance = process.variance(view)
    # A floor, so that the chance of meeting a limit stays smooth.
    left = torch.maximum(variance - shifts.square().sum(0), 0.01 * variance)
    return process.offset + process.scale * means, abs(process.scale) * left.sqrt()


@dataclass(frozen=True)
class ImprovementScore:
    """How much better the best run is expected to be after a batch, as a share of the regret.

    A run is judged by the posterior mean there once the batch is in, so that noise and a
    specimen's own error do not count as improvement. Without them this is BoTorch's qEI.
    """

    belief: Belief
    sign: float
    limits: tuple[Limit, ...]
    incumbent: Tensor
    bar: float
    regret: float
    points: Tensor
    masses: Tensor

    @property
    def unit(self) -> float:
        return max(self.regret, 1e-9 * abs(self.belief.process.scale))

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        means, _ = _foreseen(self.belief, X, torch.cat([X, self.incumbent]), again, 0)
        bar = means[:, -1:] if len(self.incumbent) else self.bar
        gains = fatplus(self.sign * (means[:, : len(X)] - bar) / self.unit, tau=SMOOTHING)
        for number, limit in enumerate(self.limits, 1):
            gains = gains * limit.log_chance(*_foreseen(limit.belief, X, X, again, number)).exp()
        # Not a smoothed maximum, which would reward the same run made twice.
        return -torch.expm1(-gains.amax(1).mean())

    def tally(self, candidates: Tensor, again: bool) -> "ImprovementTally":
        return ImprovementTally(self, candidates, again)


class ImprovementTally:
    """Each candidate's expected improvement, if those taken so far come out as predicted."""

    def __init__(self, score: ImprovementScore, candidates: Tensor, again: bool) -> None:
        belief, process = score.belief, score.belief.process
        self.variances = VarianceTally(process, belief.planned(candidates, again))
        self.scale = abs(process.scale) / score.unit
        self.leads = score.sign * (belief.means(candidates) - score.bar) / score.unit
        self.log_chances = torch.zeros_like(self.leads)
        for limit in score.limits:
            self.log_chances += limit.log_chance(*limit.belief.moments(candidates))

    def scores(self) -> Tensor:
        variance = self.variances.variance
        sd = self.scale * variance / (variance + self.variances.noise).sqrt()
        values = log_improvement(self.leads, sd.clamp_min(1e-100)) + self.log_chances
        # Too small to count, but still in order, where the exponential would give 0.
        return torch.where(values > -200, values.exp(), math.exp(-200) * -200 / values)

    def take(self, index: int) -> None:
        self.variances.take(index)
        self.leads = self.leads - self.leads[index].clamp_min(0) * self.log_chances[index].exp()
