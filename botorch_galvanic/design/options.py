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
class Options:
    """Candidates on the inputs `columns`, and the points that a batch must keep away from."""

    region: Region
    columns: Sequence[int]
    candidates: Tensor
    taken: Tensor
    failed: Tensor
    margin: float

    @classmethod
    def left(
        cls,
        region: Region,
        columns: Sequence[int],
        candidates: Tensor,
        taken: Tensor,
        failed: Tensor,
    ) -> "Options":
        """The candidates that are not taken, and not near a failure unless all others are."""
        candidates = candidates[region.distance(candidates, taken, columns) > SAME]
        gap = region.distance(candidates, failed, columns)
        margin = NEAR_FAILURE if (gap > NEAR_FAILURE).any() else SAME
        return cls(region, columns, candidates[gap > margin], taken, failed, margin)

    def settled(self, batch: Tensor, feasible: Callable[[Tensor], Tensor]) -> Tensor:
        """`batch`, with each point that is not allowed replaced by the nearest unused candidate."""
        region, columns = self.region, self.columns
        good = feasible(batch) & (region.distance(batch, self.taken, columns) > SAME)
        good &= region.distance(batch, self.failed, columns) > self.margin
        batch, kept = batch.clone(), torch.zeros_like(good)
        for row in good.nonzero()[:, 0].tolist():
            kept[row] = region.distance(batch[[row]], batch[kept], columns)[0] > SAME
        for row in (~kept).nonzero()[:, 0].tolist():
            used = torch.cat([self.taken, batch[kept]])
            unused = self.candidates[region.distance(self.candidates, used, columns) > SAME]
            if len(unused):
                batch[row] = unused[region.distance(unused, batch[[row]], columns).argmin()]
                kept[row] = True
        return batch[kept]
