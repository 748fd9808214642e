"""A batch from K-means, weighted by an acquisition function."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController
from torch import Tensor

from botorch_galvanic.checks import checked_count
from botorch_galvanic.design.region import distinct
from botorch_galvanic.models.checks import checked_points
from botorch_galvanic.models.compat import is_log_valued
from botorch_galvanic.progress import progress

# Weights are rounded to this share of the largest, so that round-off cannot change the batch.
# It is also the least weight, so that q clusters exist when fewer points have any.
RESOLUTION = 2.0**-20

# Found after the import above, so that scikit-learn's own thread pool is among them.
_POOLS = ThreadpoolController()


def weighted_kmeans_batch(
    acq_function: Callable[[Tensor], Tensor], candidates: Tensor, q: int = 10, seed: int = 0
) -> Tensor:
    """The centres of `q` clusters of the candidates, each weighted by its acquisition value.

    Clustering is in the unit cube of the candidates. The centres are distinct, and lie in the
    candidates' convex hull.

    Args:
        acq_function: Maps `b x 1 x d` to `b`. Values of BoTorch's log acquisition functions are
            exponentiated; if others are negative, the least counts as zero.
        candidates: `n x d`.
        q: The size of the batch.
        seed: Fixes the batch.

    Returns:
        `q x d`, the cluster with the most weight first.

    Example:
        >>> import torch
        >>> from botorch_galvanic.design import weighted_kmeans_batch
        >>> candidates = torch.linspace(0, 1, 101)[:, None]
        >>> centres = weighted_kmeans_batch(lambda X: (X > 0.5).sum((1, 2)), candidates, q=2)
        >>> sorted(round(x, 1) for x in centres.flatten().tolist())
        [0.6, 0.9]
    """
    q, points = checked_count(q, "q"), distinct(checked_points(candidates, "candidates").detach())
    if q > len(points):
        raise ValueError(f"q={q} is more than the {len(points)} distinct candidates.")
    weights = _weights(acq_function, points)
    low, high = points.double().aminmax(dim=0)
    unit = ((points - low) / torch.where(high > low, high - low, 1)).cpu().numpy()
    # One thread: the order of a parallel sum would change the last digits from run to run.
    with _POOLS.limit(limits=1):
        clusters = KMeans(q, n_init=3, random_state=seed % 2**32).fit(unit, sample_weight=weights)
    order = np.argsort(-np.bincount(clusters.labels_, weights, minlength=q), kind="stable")
    centres = torch.lerp(low, high, low.new_tensor(clusters.cluster_centers_[order]))
    return centres.clamp(low, high).to(points)


def _weights(acq_function: Callable[[Tensor], Tensor], points: Tensor) -> np.ndarray:
    parts = []
    with torch.no_grad(), progress("Scoring candidates", len(points)) as advance:
        for block in points[:, None].split(2048):
            parts.append(acq_function(block).flatten())
            advance(len(block))
    values = torch.cat(parts)
    if len(values) != len(points):
        raise ValueError(
            f"acq_function gave {len(values)} values for {len(points)} candidates; it must give "
            "one for each."
        )
    values = values.double()
    if is_log_valued(acq_function):
        values = (values - values.max().nan_to_num()).exp()
    if not values.isfinite().all():
        bad = points[~values.isfinite()][0].tolist()
        raise ValueError(f"acq_function is NaN or infinite at the candidate {bad}.")
    values = values - values.min().clamp_max(0)
    share = values / values.max() if values.any() else torch.ones_like(values)
    return ((share / RESOLUTION).round().clamp_min(1) * RESOLUTION).cpu().numpy()
