"""The points that a batch may still take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from botorch_galvanic.design.region import Region

# Distances in the unit cube. Nearer than SAME, two points are one.
SAME = 1e-4
# A run this near to a failed one would most likely fail as well.
NEAR_FAILURE = 0.02


@dataclass(frozen=True)
class Allowed:
    """Candidates on the inputs `columns`, and the points that a batch must keep away from.

    The inputs `held` are the same in all candidates, and may be off the levels.
    """

    region: Region
    columns: Sequence[int]
    candidates: Tensor
    taken: Tensor
    failed: Tensor
    margin: float
    held: Sequence[int] = ()

    @classmethod
    def left(
        cls,
        region: Region,
        columns: Sequence[int],
        candidates: Tensor,
        taken: Tensor,
        failed: Tensor,
    ) -> "Allowed":
        """The candidates that are not taken, and not near a failure unless all others are."""
        candidates = candidates[region.distance(candidates, taken, columns) > SAME]
        gap = region.distance(candidates, failed, columns)
        margin = NEAR_FAILURE if (gap > NEAR_FAILURE).any() else SAME
        return cls(region, columns, candidates[gap > margin], taken, failed, margin)

    def settled(self, batch: Tensor, feasible: Callable[[Tensor], Tensor]) -> Tensor:
        """`batch` on the levels. A point that is not allowed gives way to the nearest free one.

        Every point of a batch passes through here last, so none can repeat an earlier one.
        """
        region, columns = self.region, self.columns
        batch = self._snapped(batch)
        for row in (~feasible(batch)).nonzero()[:, 0].tolist():
            # The nearest level may lie just past a constraint, so step back inside.
            inside = self.candidates[region.nearest(batch[[row]], self.candidates, columns)[1]]
            steps = 2.0 ** torch.arange(-9, 1).to(batch)[:, None]
            path = self._snapped(torch.lerp(batch[[row]], inside, steps))
            batch[row] = torch.cat([path[feasible(path)], inside])[0]
        good = region.distance(batch, self.taken, columns) > SAME
        good &= region.distance(batch, self.failed, columns) > self.margin
        kept = torch.zeros_like(good)
        for row in good.nonzero()[:, 0].tolist():
            kept[row] = region.distance(batch[[row]], batch[kept], columns)[0] > SAME
        for row in (~kept).nonzero()[:, 0].tolist():
            used = torch.cat([self.taken, batch[kept]])
            unused = self.candidates[region.distance(self.candidates, used, columns) > SAME]
            if len(unused):
                batch[row] = unused[region.distance(unused, batch[[row]], columns).argmin()]
                kept[row] = True
        return batch[kept]

    def _snapped(self, batch: Tensor) -> Tensor:
        region, columns = self.region, list(self.columns)
        if region.candidates is not None:
            return self.candidates[region.nearest(batch, self.candidates, columns)[1]]
        whole = region.bounds[0].repeat(len(batch), 1)
        whole[:, columns] = batch
        snapped = region.snapped(whole)[:, columns]
        snapped[:, list(self.held)] = self.candidates[0, list(self.held)]
        return snapped
