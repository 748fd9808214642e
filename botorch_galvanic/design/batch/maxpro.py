"""Maximum projection designs (Joseph, Gul and Ba)."""

import math

import numpy as np
import torch
from torch import Tensor

from botorch_galvanic.checks import checked_count
from botorch_galvanic.design.region import first_occurrences
from botorch_galvanic.models.checks import checked_bounds, checked_points
from botorch_galvanic.models.optimize import descend
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.models.threads import threads_for

MAX_POINTS = 20_000
# Past this many differences between points, polishing costs much and gains little.
MOST_POLISHED = 500_000
# The geometric mean of a gap in the unit interval is exp(-3/2). Dividing by it keeps the
# products near 1 for any number of inputs.
STRETCH = math.exp(1.5)


def maxpro(
    n: int,
    bounds: Tensor,
    existing: Tensor | None = None,
    candidates: Tensor | None = None,
    seed: int = 0,
) -> Tensor:
    """`n x d` new points that fill the box and each of its projections.

    They minimize the sum over pairs of 1 / ∏ₗ (|xᵢₗ - xⱼₗ| + λₗ)² in the unit cube. λ is 0 for an
    input whose values all differ, and 1 / levels for one with repeated values.

    Args:
        n: The number of new points.
        bounds: `2 x d`.
        existing: `m x d` points to augment. They may lie outside the bounds.
        candidates: `k x d` points to choose from, in place of the whole box.
        seed: Fixes the design.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import maxpro
        >>> maxpro(5, torch.tensor([[20.0, 0.0], [50.0, 1.0]])).shape
        torch.Size([5, 2])
    """
    n, bounds = checked_count(n, "n", least=0), checked_bounds(bounds)
    if n > MAX_POINTS:
        raise ValueError(f"n={n:,} is past the limit of {MAX_POINTS:,} points.")
    d = bounds.shape[1]
    existing = bounds.new_zeros(0, d) if existing is None else existing
    existing = checked_points(existing, "existing", d, empty=True)
    if candidates is not None:
        candidates = checked_points(candidates, "candidates", d)
        return candidates[maxpro_rows(n, bounds, candidates, existing, seed)]

    # Past the start of the sequence, which `existing` may itself be.
    pool = sobol_points(bounds.double(), len(existing) + max(2048, 4 * n), seed)[len(existing) :]
    chosen = pool[maxpro_rows(n, bounds, pool, existing, seed)]
    if n > 0 and 1 < n + len(existing) <= MOST_POLISHED / (n * d):
        unit = _polished(_unit(chosen, bounds), _unit(existing, bounds))
        chosen = torch.lerp(bounds[0].double(), bounds[1].double(), unit)
    return chosen.to(bounds).clamp(*bounds)


def maxpro_rows(n: int, bounds: Tensor, candidates: Tensor, existing: Tensor, seed: int) -> Tensor:
    """The indices of `n` distinct new candidates, each with the least sum against those so far."""
    points = _unit(torch.cat([existing.to(candidates), candidates]), bounds)
    rows = first_occurrences(points)
    known, rows = points[rows[rows < len(existing)]], rows[rows >= len(existing)]
    if n > len(rows):
        raise ValueError(f"{n} points were asked for, but only {len(rows)} candidates are new.")
    spacing = _spacing(torch.cat([known, points[rows]]))
    pool = points[rows].T.contiguous()

    total = pool.new_zeros(len(rows))
    for block in known.split(max(1, 2**17 // max(1, len(rows)))):
        total += _crowding(block, pool, spacing).sum(0)
    picks: list[int] = []
    with threads_for(0):
        for _ in range(n):
            if picks or len(known):
                pick = int(total.clamp_max(1e300).where(total >= 0, torch.inf).argmin())
            else:
                pick = int(np.random.default_rng(seed).integers(len(rows)))
            picks.append(pick)
            total += _crowding(pool[None, :, pick], pool, spacing)[0]
            total[pick] = torch.nan
    return rows[picks] - len(existing)


def _unit(X: Tensor, bounds: Tensor) -> Tensor:
    low, high = bounds.to(X.device, torch.float64)
    return (X.double() - low) / (high - low)


def _spacing(points: Tensor) -> list[float]:
    """λ for each input."""
    counts = [len(column.unique()) for column in points.T]
    return [1 / count if count < len(points) else 0.0 for count in counts]


def _crowding(A: Tensor, columns: Tensor, spacing: list[float]) -> Tensor:
    """Each pair's term of the sum, up to a constant: `p x d` and `d x q` -> `p x q`."""
    product = A.new_ones(len(A), columns.shape[1])
    for a, b, least in zip(A.T, columns, spacing, strict=True):
        product.mul_((a[:, None] - b).abs_().add_(least).mul_(STRETCH))
    return product.square_().reciprocal_()


def _polished(new: Tensor, existing: Tensor) -> Tensor:
    """Move the new points downhill on the logarithm of the sum."""
    n, d = new.shape
    spacing = [max(least, 1e-9) for least in _spacing(torch.cat([existing, new]))]
    # Steps in units of the gap between neighbours, as the sum has a pole where two values meet.
    step = 1 / (n + len(existing))

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        X = new.new_tensor(vector).view(n, d) * step
        every = torch.cat([X, existing])
        terms = _crowding(X, every.T, spacing).fill_diagonal_(0).clamp_max_(1e300)
        total = terms.sum() - terms[:, :n].sum() / 2
        gaps = X[:, None] - every
        pull = terms[..., None] * gaps.sign() / (gaps.abs() + new.new_tensor(spacing))
        return float(total.log()), (-2 * step * pull.sum(1) / total).flatten().cpu().numpy()

    start = new.flatten().cpu().numpy() / step
    lower, upper = np.zeros_like(start), np.full_like(start, 1 / step)
    vector = descend(objective, start, lower, upper, max_steps=50, tolerance=1e-3, points=n)
    return new.new_tensor(vector).view(n, d) * step
