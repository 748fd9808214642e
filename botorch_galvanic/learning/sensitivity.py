"""Which inputs the surrogate's output depends on."""

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.utils.validation import check_is_fitted

from botorch_galvanic.learning.surrogate import Surrogate
from botorch_galvanic.models.priors import sobol_points


def sobol_indices(surrogate: Surrogate, n: int = 2048, seed: int = 0) -> pd.DataFrame:
    """The share of the prediction's variance that is due to each input, alone and in all.

    Inputs are independent, and uniform over the domain on the surrogate's scale for each. The
    output is in the user's units. `n`, a power of 2, sets the `n (d + 2)` predictions.

    Returns:
        The columns `input`, `first_order` and `total`.
    """
    check_is_fitted(surrogate)
    fit = surrogate.fit_
    domain = fit.data.inputs.forward(fit.data.inputs.domain)
    d = domain.shape[1]
    A, B = sobol_points(domain.repeat(1, 2), n, seed).split(d, 1)
    mixed = torch.where(torch.eye(d, dtype=torch.bool)[:, None], B, A)
    values = fit.data.output.inverse(fit.mean(torch.cat([A, B, *mixed]))).reshape(d + 2, 1, n)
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
