"""The doubt about a new environment that a GP of few environments does not see."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.learning.calibration import student_factor
from botorch_galvanic.learning.holdout import held_out_gp
from botorch_galvanic.models.process import Process

# With more environments than this, the GP's own calibrated SD was found to be enough.
FEW = 15


@dataclass(frozen=True)
class EnvironmentDoubt:
    """A least SD that grows with the distance from the nearest measured environment.

    Many runs in a few environments can convince a GP that a costly input does not matter, since
    another explains the same few differences. The error on left-out environments does not rest
    on that belief. It sets the SD at their usual spacing.
    """

    columns: list[int]
    width: Tensor
    sites: Tensor
    sd_per_distance: float

    def sd(self, points: Tensor) -> Tensor:
        """`... x d` -> `...`, on the model's scale."""
        distance = torch.cdist(points[..., self.columns] / self.width, self.sites).amin(-1)
        return self.sd_per_distance * distance


def environment_doubt(
    process: Process, X: Tensor, bounds: Tensor, groups: np.ndarray
) -> EnvironmentDoubt | None:
    """None unless there are a few groups, and some inputs but not all are constant within each."""
    first = np.unique(groups, return_index=True)[1]
    columns = (X[first[groups]] == X).all(0).nonzero()[:, 0].tolist()
    if not (2 <= len(first) <= FEW and 0 < len(columns) < X.shape[1]):
        return None
    width = (bounds[1] - bounds[0])[columns]
    sites = X[first][:, columns] / width
    spacing = float(torch.cdist(sites, sites).fill_diagonal_(torch.inf).amin(1).mean())
    error = float(held_out_gp(process, groups).residual.square().mean().sqrt())
    student = student_factor(len(first))
    return EnvironmentDoubt(columns, width, sites, student * error / spacing) if spacing else None
