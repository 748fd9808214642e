"""Greedy choice among fixed candidates, by rank-one updates of the posterior covariance."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from botorch_galvanic.models.posterior.process import Process, View
from botorch_galvanic.models.threads import threads_for


class Tally(Protocol):
    """The worth of each of `n` candidates, while they are taken one at a time."""

    def scores(self) -> Tensor:
        """`n` values, given the candidates taken so far."""

    def take(self, index: int) -> None:
        """Count candidate `index` as run."""


class VarianceTally:
    """The weighted variance that each run removes at `targets`, or its own if there are none.

    Taking x subtracts u uᵀ from the covariance, with u = cov(·, x) / √v(x).
    """

    def __init__(
        self,
        process: Process,
        runs: View,
        targets: View | None = None,
        weights: Tensor | None = None,
    ) -> None:
        self.process, self.runs = process, runs
        self.variance = process.variance(runs)
        self.noise = process.run_noise(runs)
        self.updates = self.variance.new_zeros(0, len(self.variance))
        self.taken = 0
        self.shared = None if targets is None else process.covariance(runs, targets)
        if self.shared is not None and weights is not None:
            self.shared.mul_(weights.sqrt())

    def scores(self) -> Tensor:
        if self.shared is None:
            return self.variance
        return torch.linalg.vector_norm(self.shared, dim=1).square() / (self.variance + self.noise)

    def take(self, index: int) -> None:
        run = self.runs[index : index + 1]
        earlier = self.updates[: self.taken]
        sd = (self.variance[index] + self.noise[index]).sqrt()
        update = (self.process.covariance(self.runs, run)[:, 0] - earlier[:, index] @ earlier) / sd
        if self.shared is not None:
            self.shared.addr_(update, self.shared[index] / sd, alpha=-1)
        self.variance = (self.variance - update.square()).clamp_min(0)
        if self.taken == len(self.updates):
            self.updates = torch.cat([earlier, earlier.new_empty(self.taken + 16, len(update))])
        self.updates[self.taken] = update
        self.taken += 1


class TallySum:
    """A weighted sum of tallies of the same candidates."""

    def __init__(self, parts: Sequence[tuple[float, Tally]]) -> None:
        self.parts = parts

    def scores(self) -> Tensor:
        return torch.stack([share * tally.scores() for share, tally in self.parts]).sum(0)

    def take(self, index: int) -> None:
        for _, tally in self.parts:
            tally.take(index)


class Greedy:
    """Takes the best open candidate of a tally, again and again."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.open = torch.ones_like(tally.scores(), dtype=torch.bool)
        self.taken = 0

    def pick(self, q: int, owners: Tensor | None = None, quota: int | None = None) -> list[int]:
        """Take the best `q` in turn, or as many as are open; at most `quota` of one owner."""
        picks: list[int] = []
        with threads_for(0):
            while len(picks) < q and self.open.any():
                best = int(self.tally.scores().where(self.open, -torch.inf).argmax())
                self.tally.take(best)
                self.open[best] = False
                picks.append(best)
                if owners is not None and (owners[picks] == owners[best]).sum() == quota:
                    self.open &= owners != owners[best]
        self.taken += len(picks)
        return picks
