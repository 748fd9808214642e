"""The score of a search: the share of the regret that a batch removes, draw by draw."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from botorch_galvanic.design.belief import Belief, Limit
from botorch_galvanic.design.goals.paths import CandidatePaths, Paths

Merit = Callable[[Sequence[Tensor]], Tensor]
"""Each output's `s x m` values in the user's units -> `s x m`, where more is better."""

# So that a batch which no draw favours still feels a pull, a gain is smoothed over this share of
# the regret, and a limit over this share of an SD.
GAIN_SMOOTHING, LIMIT_SMOOTHING = 0.01, 0.1
# A draw with next to no regret counts as having this share of the mean.
LEAST_REGRET = 0.01


class RegretScore:
    """In a draw of the outputs, the regret is the best point's merit less the best run's.

    A batch scores the mean of 1 - exp(-gain / regret) over the draws. So a draw whose optimum is
    just beside the best run counts as much as one with a high peak in a far corner.

    Attributes:
        points: The `m x d` contenders for the best point, and after them the runs.
        masses: The share of the draws in which each of them is the best.
        merits: `s x m`, with no regard to the limits.
        top: `s`, the merit of the best point that meets the limits.
    """

    def __init__(
        self,
        beliefs: Sequence[Belief],
        limits: Sequence[Limit],
        merit: Merit,
        contenders: Tensor,
        runs: Tensor,
        count: int,
        seed: int,
    ) -> None:
        self.merit, self.limits, self.sought = merit, limits, beliefs
        self.points = torch.cat([contenders, runs])
        # An output that is both sought and limited is drawn once.
        drawn = {id(one): one for one in (*beliefs, *(limit.belief for limit in limits))}
        self.paths = {
            key: Paths(belief, self.points, count, seed + number)
            for number, (key, belief) in enumerate(drawn.items())
        }
        self.merits = self._merits({key: paths.values for key, paths in self.paths.items()})
        # Any point that meets the limits is better than one that does not.
        worst = self.merits.amin(1, keepdim=True) - self.merits.std()
        counted = self.merits
        for limit in limits:
            counted = counted.where(limit.holds(self.paths[id(limit.belief)].values), worst)
        self.bar = torch.cat([worst, counted[:, len(contenders) :]], 1).amax(1, keepdim=True)
        self.top, winners = counted.max(1)
        regrets = self.top[:, None] - self.bar
        usual = regrets.mean() + 1e-9 * self.merits.std() + 1e-300
        self.unit = regrets + LEAST_REGRET * usual
        masses = winners.bincount((regrets / self.unit)[:, 0], len(self.points)) + 1e-300
        self.masses = masses / masses.sum()

    def __call__(self, X: Tensor, again: bool) -> Tensor:
        # Not a smoothed maximum, which would reward the same run made twice.
        return self.shares({key: paths.at(X) for key, paths in self.paths.items()}).amax(1).mean()

    def tally(self, candidates: Tensor, again: bool) -> "RegretTally":
        return RegretTally(self, candidates)

    def shares(self, drawn: dict[int, tuple[Tensor, Tensor]]) -> Tensor:
        """What each of `q` runs removes in each draw, given every output's values and SDs there."""
        lead = (self._merits({key: one[0] for key, one in drawn.items()}) - self.bar) / self.unit
        return self.within_limits(-torch.expm1(-_smooth_plus(lead, GAIN_SMOOTHING)), drawn)

    def within_limits(self, shares: Tensor, drawn: dict[int, tuple[Tensor, Tensor]]) -> Tensor:
        """`shares`, in the draws where the runs meet the limits."""
        for limit in self.limits:
            values, sd = drawn[id(limit.belief)]
            room = torch.minimum(values - limit.low, limit.high - values) / sd
            room = room.clamp(-1e9, 1e9)
            shares = shares * _smooth_plus(room, LIMIT_SMOOTHING) / _size(room, LIMIT_SMOOTHING)
        return shares

    def _merits(self, latent: dict[int, Tensor]) -> Tensor:
        return self.merit([belief.values(latent[id(belief)]) for belief in self.sought])


class RegretTally:
    """What each candidate adds to those taken so far."""

    def __init__(self, score: RegretScore, candidates: Tensor) -> None:
        self.score, self.reached = score, torch.zeros_like(score.bar)
        self.paths = {key: CandidatePaths(paths, candidates) for key, paths in score.paths.items()}
        # Once the runs so far leave nothing to gain, one that meets the limits still comes first.
        chances = score.within_limits(torch.ones_like(score.bar), self._drawn()).mean(0)
        self._least = 1e-8 * chances.round()

    def scores(self) -> Tensor:
        return (self._shares - self.reached).clamp_min_(0).mean(0) + self._least

    def take(self, index: int) -> None:
        self.reached = self.reached.maximum(self._shares[:, index, None])
        for paths in self.paths.values():
            paths.take(index)
        del self._shares

    @cached_property
    def _shares(self) -> Tensor:
        return self.score.shares(self._drawn())

    def _drawn(self) -> dict[int, tuple[Tensor, Tensor]]:
        return {key: (paths.values(), paths.sd) for key, paths in self.paths.items()}


def _size(x: Tensor, width: float) -> Tensor:
    return (x.square() + width**2).sqrt()


def _smooth_plus(x: Tensor, width: float) -> Tensor:
    """(x + √(x² + width²)) / 2, without its cancellation far below zero."""
    return x.relu() + width**2 / 2 / (_size(x, width) + x.abs())
