"""Cross-validation of a fitted surrogate."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from botorch_galvanic.checks import checked_count
from botorch_galvanic.learning.surrogate.estimator import Surrogate, summary
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.fusing import held_out_networks
from botorch_galvanic.learning.surrogate.holdout import random_folds
from botorch_galvanic.learning.tables import Table, column_index, group_numbers

# The ensemble has no closed form, so it is retrained for at most this many folds.
MOST_REFITS = 10


@dataclass(frozen=True)
class Validation:
    """Held-out predictions of the training rows, in the user's units.

    Attributes:
        predictions: A row for each, with `observed`, `predicted`, `sd`, `low` and `high`.
        suspects: The positions of the rows that were set aside as slips. No summary counts them.

    Example:
        >>> from botorch_galvanic.learning import Surrogate, cross_validate
        >>> surrogate = Surrogate().fit([[x] for x in range(1, 13)], [x**2 for x in range(1, 13)])
        >>> list(cross_validate(surrogate).predictions)
        ['observed', 'predicted', 'sd', 'low', 'high']
    """

    predictions: pd.DataFrame
    suspects: Sequence[int] = ()

    @property
    def _counted(self) -> pd.DataFrame:
        return self.predictions.drop(self.predictions.index[list(self.suspects)])

    @property
    def errors(self) -> pd.Series:
        return self._counted["predicted"] - self._counted["observed"]

    @property
    def mae(self) -> float:
        return float(self.errors.abs().mean())

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.errors.pow(2).mean()))

    @property
    def relative_error(self) -> float:
        """The MAE over the mean of |y|, which stays finite where y crosses zero."""
        size = float(self._counted["observed"].abs().mean())
        return self.mae / size if size else 0.0

    @property
    def coverage(self) -> float:
        """The share of the observations that lie inside their intervals."""
        table = self._counted
        return float(table["observed"].between(table["low"], table["high"]).mean())

    def __repr__(self) -> str:
        return (
            f"Validation(mae={self.mae:.4g}, rmse={self.rmse:.4g}, "
            f"relative_error={self.relative_error:.3g}, coverage={self.coverage:.3g})"
        )


def cross_validate(
    surrogate: Surrogate,
    folds: int | Literal["loo"] = 10,
    groups: Table = None,
    *,
    environment: Sequence[Hashable] = (),
    level: float = 0.95,
    seed: int = 0,
) -> Validation:
    """Predict each training row without its fold. Scales and hyperparameters stay as fitted.

    Rows of one group are always left out together, so `folds="loo"` with `environment` is
    leave-one-environment-out. Without groups, those given to `fit` count, or else rows with the
    same inputs.

    Args:
        surrogate: A fitted surrogate.
        folds: Their number, or "loo" for one a group.
        groups: A label for each row, or a table of them.
        environment: The columns whose values make a group, in place of `groups`.
        level: The probability of the intervals.
        seed: Fixes the folds.

    Example:
        >>> from botorch_galvanic.learning import Surrogate, cross_validate
        >>> surrogate = Surrogate().fit([[x] for x in range(1, 13)], [x**2 for x in range(1, 13)])
        >>> cross_validate(surrogate, "loo").relative_error < 0.05
        True
    """
    check_is_fitted(surrogate)
    fit = surrogate.fit_
    if len(environment):
        if groups is not None:
            raise ValueError("Pass groups or environment, not both.")
        names = surrogate.input_names_
        keys = [environment] if isinstance(environment, str) else environment
        costly = [names[column_index(key, names, "environment")] for key in keys]
        groups = fit.data.X[:, fit.data.space.positions(costly)]
    labels = fit.groups if groups is None else group_numbers(groups, len(fit.data.y))
    if np.ptp(labels) == 0:
        raise ValueError("Cross-validation needs at least two groups of rows, and there is one.")
    if folds != "loo":
        labels = random_folds(labels, checked_count(folds, "folds (or 'loo')", least=2), seed)
    return _validation(fit, labels, level, surrogate.seed)


def _validation(fit: Fit, folds: np.ndarray, level: float, seed: int) -> Validation:
    """The validation of `fit` on the given fold of each row."""
    data, kept, bare = fit.data, fit.kept, fit.held_out(folds)
    held = bare.widened(fit.sd_scale)
    residual, sd = held.residual.copy(), held.sd
    if fit.fusion is not None:
        networks = held_out_networks(data.rows(kept), folds[kept] % MOST_REFITS, seed)
        fused = fit.fusion.combine(bare[kept], networks)
        residual[kept], sd[kept] = fused.residual, fused.sd
    table = summary(data.output, data.latent - residual, sd, level)
    table.insert(0, "observed", data.y)
    return Validation(table, fit.suspects.tolist())
