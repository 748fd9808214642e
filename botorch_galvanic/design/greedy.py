"""Greedy choice among fixed candidates, by rank-one updates of the posterior covariance."""

import torch
from torch import Tensor

from botorch_galvanic.models.process import Process, View
from botorch_galvanic.models.threads import threads_for


class Greedy:
    """Scores `n x d` candidates while they are taken one at a time.

    A candidate's score is the weighted variance that it removes at `targets`, or its own variance
    if there are none. Taking x subtracts u uᵀ from the covariance, with u = cov(·, x) / √v(x).
    """

    def __init__(
        self,
        process: Process,
        candidates: Tensor,
        targets: View | None = None,
        weights: Tensor | None = None,
    ) -> None:
        self.process = process
        self.view = process.at(candidates)
        self.variance = process.variance(self.view)
        self.noise = process.run_noise(self.view)
        self.open = torch.ones_like(self.variance, dtype=torch.bool)
        self.updates = self.variance.new_zeros(0, len(candidates))
        self.taken = 0
        self.shared = None if targets is None else process.covariance(self.view, targets)
        if self.shared is not None and weights is not None:
            self.shared.mul_(weights.sqrt())

    def scores(self) -> Tensor:
        """`n` scores; -inf for candidates that are no longer open."""
        scores = self.variance
        if self.shared is not None:
            scores = torch.linalg.vector_norm(self.shared, dim=1).square() / (scores + self.noise)
        return scores.where(self.open, -torch.inf)

    def take(self, index: int) -> None:
        """Count candidate `index` as run."""
        run = self.view[index : index + 1]
        earlier = self.updates[: self.taken]
        sd = (self.variance[index] + self.noise[index]).sqrt()
        update = (self.process.covariance(self.view, run)[:, 0] - earlier[:, index] @ earlier) / sd
        if self.shared is not None:
            self.shared.addr_(update, self.shared[index] / sd, alpha=-1)
        self.variance = (self.variance - update.square()).clamp_min(0)
        if self.taken == len(self.updates):
            self.updates = torch.cat([earlier, earlier.new_empty(self.taken + 16, len(update))])
        self.updates[self.taken] = update
        self.taken += 1
        self.open[index] = False

    def pick(self, q: int, owners: Tensor | None = None, quota: int | None = None) -> list[int]:
        """Take the best `q` in turn, or as many as are open; at most `quota` of one owner."""
        picks: list[int] = []
        while len(picks) < q and self.open.any():
            with threads_for(len(self.process.root)):
                picks.append(int(self.scores().argmax()))
                self.take(picks[-1])
            if owners is not None and (owners[picks] == owners[picks[-1]]).sum() == quota:
                self.open &= owners != owners[picks[-1]]
        return picks
