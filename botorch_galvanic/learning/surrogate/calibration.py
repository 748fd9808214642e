"""The width of intervals, from held-out residuals."""

import numpy as np
from scipy.special import ndtri, stdtrit

from botorch_galvanic.learning.surrogate.holdout import HeldOut
from botorch_galvanic.models.inference.average import Estimate

# The model's own SD counts as much as this many held-out groups.
PRIOR_WORTH = 2
# However many the rows, real residuals have tails as heavy as these degrees of freedom give.
LIGHTEST_TAILS = 20


def flattery(estimate: Estimate, groups: np.ndarray) -> float:
    """How much larger new residuals are than held-out ones, whose rows set the hyperparameters.

    Each costs a share of the rows, and each that is about the environment a share of the groups.
    """
    environment = estimate.group_freedom / len(np.unique(groups))
    return 1 + 2 * estimate.freedom / len(groups) + environment / 2


def calibration(
    held: HeldOut, groups: np.ndarray, flattered: float = 1.0, stated: np.ndarray | float = 0.0
) -> float:
    """The factor on the SD with which 95% intervals should cover new groups.

    The unknown factor has a conjugate prior about 1, and each held-out group is one observation of
    it. A new residual then follows Student's t. Small residuals never narrow the SD: they vouch
    only for points as near to the rows as those are to each other, and not for a stated error.
    A variance that is `stated` for each row was not estimated, so it has neither t nor flattery.
    """
    count = len(np.unique(groups)) - 1
    variance = max((PRIOR_WORTH + count * np.mean(held.z**2)) / (PRIOR_WORTH + count), 1)
    reach = stdtrit(min(PRIOR_WORTH + count, LIGHTEST_TAILS), 0.975) / ndtri(0.975)
    known = np.minimum(stated / held.sd**2, 1).mean() / variance
    return float(np.sqrt(variance * (known + (1 - known) * (flattered * reach) ** 2)))
