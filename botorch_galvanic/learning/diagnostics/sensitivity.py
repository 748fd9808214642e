"""Which inputs the surrogate's output depends on."""

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.utils.validation import check_is_fitted

from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.models.posterior.priors import sobol_points
from botorch_galvanic.space import ChoiceInput, Input, Space


def sobol_indices(
    surrogate: Surrogate, n: int = 2048, seed: int = 0, *, space: Space | None = None
) -> pd.DataFrame:
    """The share of the prediction's variance that is due to each input, alone and in all.

    Inputs are independent, and uniform over the domain on the surrogate's scale for each. A choice
    is one input, whose labels are equally likely. The output is in the user's units.

    Args:
        surrogate: A fitted surrogate.
        n: A power of 2. It takes `n (d + 2)` predictions.
        seed: Fixes the sample.
        space: The domain to sample, with the same inputs, in place of the surrogate's own.

    Returns:
        The columns `input`, `first_order` and `total`.

    Example:
        >>> from botorch_galvanic.learning import Surrogate, sobol_indices
        >>> X = [[a, b] for a in range(4) for b in range(4)]
        >>> surrogate = Surrogate().fit(X, [3 * a - b for a, b in X])
        >>> sobol_indices(surrogate)["total"].round(1).tolist()
        [0.9, 0.1]
    """
    check_is_fitted(surrogate)
    fit, own = surrogate.fit_, surrogate.space_
    if space is not None and set(space.names) != set(own.names):
        raise ValueError(f"space has the inputs {space.names}, but the surrogate has {own.names}.")
    domain = own if space is None else space.with_logs(surrogate.log_inputs_)
    inputs = [domain[name] for name in own.names]
    d = len(inputs)
    cube = torch.tensor([[0.0] * 2 * d, [1.0] * 2 * d], dtype=torch.float64)
    A, B = sobol_points(cube, n, seed).split(d, 1)
    mixed = torch.where(torch.eye(d, dtype=torch.bool)[:, None], B, A)
    shares = torch.cat([A, B, *mixed]).numpy().T
    columns = zip(own.inputs, inputs, shares, strict=True)
    points = np.hstack([model.encode(_spread(entry, part)) for model, entry, part in columns])
    values = fit.data.output.inverse(fit.mean(torch.from_numpy(points))).reshape(d + 2, 1, n)
    first_order = total = np.zeros(d)
    if np.ptp(values) > 1e-9 * np.abs(values).max():
        first_order = total = np.ones(d)
        if d > 1:
            samples = {"f_A": values[0], "f_B": values[1], "f_AB": values[2:]}
            indices = stats.sobol_indices(func=samples, n=n)
            first_order, total = indices.first_order.clip(0, 1), indices.total_order.clip(0, 1)
    return pd.DataFrame(
        {"input": surrogate.input_names_, "first_order": first_order, "total": total}
    )


def _spread(entry: Input, shares: np.ndarray) -> np.ndarray:
    """The values of an input, at these `shares` of its range."""
    if isinstance(entry, ChoiceInput):
        return entry.levels[(shares * len(entry.values)).astype(int)]
    low, high = entry.encode([entry.low, entry.high])
    return entry.decode(low + (high - low) * shares[:, None])
