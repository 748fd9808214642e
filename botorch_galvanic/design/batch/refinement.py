"""Moves a whole batch uphill on a joint acquisition function."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.design.region import Region
from botorch_galvanic.models.checks import checked_points
from botorch_galvanic.models.optimize import descend


def refine_batch(
    acq_function: Callable[[Tensor], Tensor],
    X: Tensor,
    bounds: Tensor | Region,
    *,
    fixed: Sequence[int] = (),
    shared: Sequence[int] = (),
    groups: Tensor | None = None,
    max_steps: int = 50,
) -> Tensor:
    """Raise the joint value of the `q x d` batch `X` with L-BFGS.

    Args:
        acq_function: Maps `1 x q x d` to one value, differentiably; usually `VarianceReduction`.
        X: A feasible start, such as the K-means centres.
        bounds: `2 x d`, or a `Region`. Its constraints and unordered choices are kept; inputs
            with levels move freely, for the caller to snap.
        fixed: The inputs that stay as they are.
        shared: The inputs that move together for all points of a group.
        groups: `q` group numbers from 0, which `shared` needs.
        max_steps: The most L-BFGS steps.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import refine_batch
        >>> bounds = torch.tensor([[0.0], [1.0]], dtype=torch.float64)
        >>> peak = lambda X: 1 - (X - 0.3).square().sum((-2, -1))
        >>> round(float(refine_batch(peak, bounds[1:], bounds)), 3)
        0.3
    """
    region = bounds if isinstance(bounds, Region) else Region(bounds)
    X = checked_points(X, "X", region.d).detach()
    if shared and (groups is None or groups.shape != (len(X),)):
        raise ValueError(f"shared inputs need groups: one number for each of the {len(X)} points.")
    with torch.no_grad():
        size = float(acq_function(X[None]).abs()) or 1.0

    def value(batch: Tensor) -> Tensor:
        return acq_function(batch[None]).sum() / size

    return climb(
        value,
        X,
        region,
        fixed=fixed,
        shared=shared,
        groups=groups,
        max_steps=max_steps,
        tolerance=2e-4,
    )


def climb(
    value: Callable[[Tensor], Tensor],
    X: Tensor,
    region: Region,
    *,
    fixed: Sequence[int] = (),
    shared: Sequence[int] = (),
    groups: Tensor | None = None,
    max_steps: int,
    tolerance: float,
) -> Tensor:
    """`refine_batch` on the `value` of `q x d` points, until three steps gain under `tolerance`."""
    held = [*fixed, *(column for choice in region.one_hot for column in choice)]
    free = region.others(held)
    if not free:
        return X
    together = groups if shared and groups is not None else torch.arange(len(X), device=X.device)

    # Each free entry of the batch reads one slot of the vector that L-BFGS moves.
    owners = torch.arange(len(X), device=X.device)[:, None].repeat(1, len(free))
    owners[:, [column in shared for column in free]] = together[:, None]
    keys = owners * len(free) + torch.arange(len(free), device=X.device)
    slots = keys.unique(return_inverse=True)[1]
    low, high = region.bounds[:, free].to(X)
    start = X.new_zeros(int(slots.max()) + 1).index_put((slots,), (X[:, free] - low) / (high - low))
    A, b = region.binding(free)

    def batch(vector: Tensor) -> Tensor:
        moved = X.clone()
        moved[:, free] = torch.lerp(low, high, vector[slots])
        return _pulled_back(X, moved, A.to(X), b.to(X), together) if len(b) else moved

    @torch.enable_grad()
    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        vector = X.new_tensor(values).requires_grad_()
        loss = -value(batch(vector))
        (gradient,) = torch.autograd.grad(loss, vector)
        return loss.item(), gradient.nan_to_num(0, 0, 0).double().cpu().numpy()

    first = start.double().cpu().numpy()
    lower, upper = np.zeros_like(first), np.ones_like(first)
    # Each point of the batch meets a thousand integration points, so it counts tenfold.
    values = descend(
        objective, first, lower, upper, max_steps=max_steps, tolerance=tolerance, points=10 * len(X)
    )
    return batch(X.new_tensor(values))


def _pulled_back(start: Tensor, moved: Tensor, A: Tensor, b: Tensor, groups: Tensor) -> Tensor:
    """Shorten each group's step from its feasible start until A x <= b holds."""
    room = (b - start @ A.T).clamp_min(0) * (1 - 1e-9)
    used = (moved - start) @ A.T
    blocked = used > room
    share = torch.where(blocked, room / used.where(blocked, 1), 1).amin(1)
    share = share.new_ones(len(share)).scatter_reduce(0, groups, share, "amin")[groups]
    return start + share[:, None] * (moved - start)
