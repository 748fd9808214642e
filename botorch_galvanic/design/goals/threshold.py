"""The goal of knowing where an output crosses given levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from botorch_galvanic.checks import by_output
from botorch_galvanic.design.belief import Belief
from botorch_galvanic.design.conditions import systematic
from botorch_galvanic.design.goals.base import Goal, Request, Shortfall
from botorch_galvanic.design.goals.options import checked_threshold, checked_where
from botorch_galvanic.design.goals.variance import DeviationScore, normalized
from botorch_galvanic.design.region import Region

# The surveyed points are thinned to this many, drawn where the side of a level is in doubt.
KEPT = 512
# Points within this many SDs of a level count most. Runs that close in place the boundary best.
NEARNESS = 0.5
# The weights have heavy tails, those of Student's t, to allow for a GP that is too sure.
FREEDOM = 10


@dataclass(frozen=True)
class Threshold(Goal):
    """Learn which side of each level an output lies on. The error is the share misclassified.

    After a batch, a point is misclassified about in proportion to the SD that is left there, times
    today's density of the output at the levels. A batch scores the fall in that sum.

    Attributes:
        beliefs: The output, or the independent parts whose latent values sum to it.
        levels: The latent thresholds.
        target: The share that is good enough. It sets this goal's share among several.
        limits: The outcome constraints. Only points that meet them count.
        where: The `Conditions` that count, if not the whole region.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import Belief, Region, Threshold
        >>> from botorch_galvanic.models import fit_gp
        >>> X = torch.linspace(0, 1, 9, dtype=torch.float64)[:, None]
        >>> goal = Threshold(Belief.of(fit_gp(X, X.exp(), X[[0, -1]])), levels=[2.0])
        >>> goal.shortfall(Region(X[[0, -1]])).error < 0.01
        True
    """

    levels: Sequence[float]

    name = "threshold"
    options: ClassVar = {"threshold": checked_threshold, "where": checked_where}
    error_meaning = "the share of the conditions that is on the wrong side of the threshold"
    error_name = "misclassified share"
    in_output_units = False
    draws = 8192

    @classmethod
    def about(cls, request: Request) -> tuple[type[Goal], dict[Any, Any]]:
        """The levels of each output that `request` gives any for."""
        return cls, by_output(request.options["threshold"], "threshold", request.outputs)

    @classmethod
    def asked(
        cls, wishes: Mapping[Any, Any], beliefs: Mapping[Any, Belief], request: Request
    ) -> dict[Any, Goal]:
        """A goal for the levels of each output in `wishes`, given `beliefs` and `request`."""
        levels = {name: torch.tensor(one, dtype=torch.float64) for name, one in wishes.items()}
        return {
            name: cls((beliefs[name],), beliefs[name].latent(one.view(-1)).tolist())
            for name, one in levels.items()
        }

    def score(self, region: Region, seed: int) -> DeviationScore:
        """The doubt that batches remove near the levels in `region`; `seed` fixes its points."""
        points, log_counts = self.counted(region, seed)
        gaps, sd = self._gaps(points)
        doubt = (-(FREEDOM + 1) / 2 * ((gaps / NEARNESS).square() / FREEDOM).log1p()).logsumexp(1)
        losses = normalized(doubt + log_counts)
        rows, counts = _thinned(losses)
        return DeviationScore(
            self.beliefs, points[rows], normalized(counts.log() - 2 * sd[rows].log())
        )

    def shortfall(self, region: Region, seed: int = 0) -> Shortfall:
        """The share of `region` expected on the wrong side of a level; `seed` fixes its points."""
        points, log_counts = self.counted(region, seed)
        gaps, _ = self._gaps(points)
        above, below = (side.where(side > 0, torch.inf).amin(1) for side in (gaps, -gaps))
        wrong = torch.special.ndtr(-above) + torch.special.ndtr(-below)
        share = float(normalized(log_counts) @ wrong)
        return Shortfall(share, share, 1.0)

    def _gaps(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """From the mean up to each level in SDs, `m x levels`, and the `m` SDs."""
        means, sds = zip(*(belief.moments(points) for belief in self.beliefs), strict=True)
        mean, sd = torch.stack(means).sum(0), torch.stack(sds).norm(dim=0)
        levels = torch.as_tensor(self.levels, dtype=mean.dtype, device=mean.device)
        return ((levels - mean[:, None]) / sd[:, None]).clamp(-1e9, 1e9), sd


def _thinned(shares: Tensor) -> tuple[Tensor, Tensor]:
    """Systematic resampling: at most `KEPT` rows, and how much of the total each stands for."""
    if len(shares) <= KEPT:
        return torch.arange(len(shares), device=shares.device), shares
    rows, counts = systematic(shares, KEPT).unique(return_counts=True)
    return rows, counts.to(shares)
