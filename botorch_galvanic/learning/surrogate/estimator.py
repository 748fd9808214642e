"""`Surrogate`: the models behind a scikit-learn interface, in the user's units."""

from collections.abc import Hashable, Sequence
from copy import copy
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from botorch.models.model import Model
from scipy.special import ndtri
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data
from torch import Tensor

from botorch_galvanic.learning.storage import files
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import ExpectedError, Fit
from botorch_galvanic.learning.surrogate.fitting import add_ensemble, calibrated_fit
from botorch_galvanic.learning.surrogate.scales import OutputScale, log_columns, refuse_nonpositive
from botorch_galvanic.learning.surrogate.trends import TableTrend, Trend
from botorch_galvanic.learning.tables import (
    Bounds,
    Table,
    as_frame,
    checked_output_bounds,
    group_numbers,
    known_errors,
    matrix_of,
    measured_rows,
    refuse_bad_cells,
    row_mask,
    space_of,
)
from botorch_galvanic.models import FittedGP
from botorch_galvanic.models.interop.gp import refuse_past_limits
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import Space


class Surrogate(RegressorMixin, BaseEstimator):
    """A regressor with calibrated intervals, for frames or arrays of numbers and text.

    Args:
        method: "default" is a GP on chosen scales. "paper" is an RBF GP on linear scales, fused
            with the neural ensemble, that knows neither shared errors nor slips.
        bounds: The domain, as `{column: (low, high)}` or `2 x d`; else the range of the data.
            A `Space` also declares the log scales and the choices.
        log_inputs: The columns on a log scale. With "auto", the evidence decides.
        log_output: Whether to model log |y|. With "auto", the evidence decides between that, y
            and its square root. If y holds zeros or both signs, its log turns linear near zero.
        output_bounds: The least and the greatest value that the output can have, either of which
            may be None. Predictions and intervals stop there, and nowhere else.
        nonnegative: True declares a lower bound of 0.
        trend: A cheap model for the GP to correct. It takes a table like `X` and gives a value
            for each row. The data decide how far it is followed. If it has a method
            `doubt`, that gives in the same way the SD of an error that all rows share with it,
            or a column of SDs for each of several independent errors.
        seed: Fixes the ensemble and the folds.

    Attributes:
        suspects_: The positions of the rows that were set aside as slips.
        doubtful_: Those of the rows that stand out, but may be real, and so stay in.
        space_: The inputs, with the bounds, scales and choices that the model uses.
        log_inputs_: The columns that are on a log scale.
        log_output_: Whether the output is.
        noise_sd_: The SD of a run's own error, on the model's scale.
        output_scale_: Its `forward` and `inverse` map the output to the model's scale and back.
        gp_: The BoTorch GP, at `scaled_inputs` and on that scale, before calibration.
        model_: `gp_`, or its fusion with the ensemble, or its correction by measurements.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.learning import Surrogate
        >>> X = pd.DataFrame({"metal": ["steel", "brass"] * 6, "length": range(1, 13)})
        >>> y = X["length"] * X["metal"].map({"steel": 2.0, "brass": 3.0})
        >>> new = pd.DataFrame({"metal": ["brass"], "length": [5]})
        >>> Surrogate().fit(X, y).predict(new).round().tolist()
        [15.0]
    """

    fit_: Fit

    def __init__(
        self,
        method: str = "default",
        *,
        bounds: Bounds | None = None,
        log_inputs: str | Sequence[Hashable] = "auto",
        log_output: str | bool = "auto",
        output_bounds: tuple[float | None, float | None] | None = None,
        nonnegative: str | bool = False,
        trend: Trend | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.bounds = bounds
        self.log_inputs = log_inputs
        self.log_output = log_output
        self.output_bounds = output_bounds
        self.nonnegative = nonnegative
        self.trend = trend
        self.seed = seed

    def fit(
        self,
        X: Table,
        y: Table,
        y_sd: Table = None,
        groups: Table = None,
        *,
        shared_sd: Table = None,
        repeatable: bool = False,
        confirmed: Table = None,
        fidelity: Table = None,
        start: "Surrogate | None" = None,
        ensemble: bool | None = None,
    ) -> Self:
        """Fit to `n x d` inputs and `n` outputs.

        Args:
            X: At most 10,000 rows. A column of text, or a categorical one, is a choice.
            y: Any sign and magnitude.
            y_sd: The known SD of the outputs' noise, one for all or one each. Where it is None
                or NaN, the noise is estimated.
            groups: A label for each row, or a table of them. The rows of a group share an
                error, as those of one scan do. Its size is estimated, and may be nil.
            shared_sd: The SD of an error that each row is known to share with its group.
            repeatable: Whether the groups are settings that can be made again, and not specimens.
                An error of their own is then as likely as none, before the data are seen.
            confirmed: The rows that are known to be no slips: positions, or a flag for each.
            fidelity: For each row, 1 if it is a measurement of the real thing, and 0 if it is a
                simulation of it. Predictions are then of the real thing.
            start: A surrogate of the same inputs. Its scales and kernel are kept and polished,
                which is much quicker than a new search.
            ensemble: Whether to train the neural ensemble, and fuse it in where it helps. That
                takes seconds. By default only the paper's method does so.
        """
        method = method_named(self.method)
        table = self._table(X, reset=True)
        refuse_bad_cells(y, "y")
        y = check_X_y(np.zeros((len(table), 1)), y, y_numeric=True)[1].astype(float)
        space = space_of(table, self.bounds, [] if is_auto(self.log_inputs) else self.log_inputs)
        refuse_past_limits(len(y), len(space.columns))
        trend = self._checked_trend(takes_frames=isinstance(X, pd.DataFrame))
        n, matrix = len(y), matrix_of(table, space)
        refuse_nonpositive(matrix, log_columns(space), space.columns)
        data = ScaledData(
            space,
            self._declared_output(y),
            matrix,
            y,
            known_errors(y_sd, n, "y_sd"),
            known_errors(shared_sd, n, "shared_sd"),
            None if groups is None else group_numbers(groups, n),
            None if trend is None else trend(table),
            None if confirmed is None else row_mask(confirmed, n, "confirmed"),
            measured_rows(fidelity, n),
            repeatable,
        )
        warm = None if start is None else data.on_scales_of(start.fit_.data)
        choose = method.log_scales and warm is None
        self.fit_ = calibrated_fit(
            warm or data,
            method,
            trend,
            open_inputs=choose and self._chooses_inputs,
            open_output=choose and is_auto(self.log_output),
            start=start.fit_.estimate.best if start is not None and warm else None,
        )
        if ensemble is None:
            ensemble = method.always_fuse and start is None
        # Networks know nothing of a discrepancy.
        if ensemble and not data.measured.any():
            add_ensemble(self.fit_, self.seed, always=method.always_fuse)
        return self

    def predict(
        self, X: Table, return_std: bool = False, *, noise: bool = True, real: bool = True
    ) -> Any:
        """The prediction at each row, which is the median.

        Args:
            X: Rows like those that were fitted.
            return_std: Whether to return the SDs too.
            noise: Whether the SD is that of a new run, on a new specimen if there are groups.
                If not, it is that of the function beneath those errors.
            real: False gives the simulation, without the correction that measurements bring.
        """
        points = self.scaled_inputs(X)
        if not return_std:
            return self.output_scale_.inverse(self.fit_.mean(points, real=real))
        mean, sd = self.fit_.moments(points, noise=noise, real=real)
        return self.output_scale_.inverse(mean), self.output_scale_.sd(mean, sd)

    def predict_interval(
        self, X: Table, level: float = 0.95, *, noise: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high end of each row's interval.

        Args:
            X: Rows like those that were fitted.
            level: The probability that the interval holds.
            noise: As for `predict`.
        """
        table = self.predict_table(X, level, noise=noise)
        return table["low"].to_numpy(), table["high"].to_numpy()

    def predict_table(
        self, X: Table, level: float = 0.95, *, noise: bool = True, real: bool = True
    ) -> pd.DataFrame:
        """Everything at once: the columns `predicted`, `sd`, `low`, `high` and `outside`.

        Args:
            X: Rows like those that were fitted.
            level: The probability that the interval holds.
            noise: As for `predict`.
            real: As for `predict`.
        """
        moments = self.fit_.moments(self.scaled_inputs(X), noise=noise, real=real)
        table = summary(self.output_scale_, *moments, level)
        table["outside"] = self.is_outside(X)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def probability_below(self, X: Table, limit: Table, *, noise: bool = False) -> np.ndarray:
        """The probability that the output at each row lies below a limit.

        Args:
            X: Rows like those that were fitted.
            limit: In the output's units; one for all rows, or one each.
            noise: Whether to ask about a new run, in place of the function beneath the noise.
        """
        points, limits = self.scaled_inputs(X), np.asarray(limit, dtype=float)
        if limits.shape not in ((), (len(points),)) or np.isnan(limits).any():
            raise ValueError(f"limit must be one number, or one for each of {len(points)} rows.")
        return self.output_scale_.probability_below(*self.fit_.moments(points, noise=noise), limits)

    def expected_error(self, X: Table) -> ExpectedError:
        """The mean absolute error of the predictions, against the function beneath the noise.

        Args:
            X: Rows that stand for where predictions will be wanted.
        """
        points = self.scaled_inputs(X)
        return self.fit_.error(points)

    def held_out_measurements(self, level: float = 0.95) -> pd.DataFrame:
        """Each measurement of the real thing, beside its prediction from all the other rows.

        Args:
            level: The probability that an interval holds.

        Returns:
            The columns `measured`, `predicted`, `sd`, `low` and `high`, by the rows' positions.
        """
        check_is_fitted(self)
        data, rows = self.fit_.data, np.flatnonzero(self.fit_.data.measured)
        held = self.fit_.held_out(self.fit_.groups)[rows].widened(self.fit_.sd_scale)
        table = summary(data.output, data.latent[rows] - held.residual, held.sd, level)
        table.insert(0, "measured", data.y[rows])
        return table.set_axis(rows)

    def is_outside(self, X: Table) -> np.ndarray:
        """Whether each row lies beyond the range of the training data in any input.

        Args:
            X: Rows like those that were fitted.
        """
        X, seen = self._matrix(X), self.fit_.data.X
        slack = 1e-9 * np.abs(seen).min(0) + 1e-12 * np.ptp(seen, axis=0)
        return ((seen.min(0) - slack > X) | (seen.max(0) + slack < X)).any(1)

    def given(self, rows: Table) -> Self:
        """The same GP and calibration, given only some of the training rows. It fits nothing.

        Args:
            rows: Their positions, or a flag for each training row.
        """
        check_is_fitted(self)
        mask = row_mask(rows, len(self.fit_.kept), "rows")
        if not (mask & self.fit_.kept).any():
            raise ValueError("rows must hold at least one that is neither a suspect nor measured.")
        part = copy(self)
        part.fit_ = self.fit_.given(np.flatnonzero(mask))
        return part

    def scaled_inputs(self, X: Table) -> Tensor:
        """Rows as `gp_` and `model_` take them.

        Args:
            X: Rows in the user's units.
        """
        X, space = self._matrix(X), self.space_
        logs = log_columns(space)
        if not self._chooses_inputs:
            refuse_nonpositive(X, logs, space.columns)
        # Where the fit chose the log, not the user, zero is a fair question; it lies far outside.
        far = 1e-3 * 10 ** space.bounds[0, logs]
        X[:, logs] = np.log10(np.where(X[:, logs] > 0, X[:, logs], far))
        return torch.from_numpy(X)

    def error_weights(self, points: Tensor) -> Tensor:
        """Weights for the variance of `gp_`, to count it in the output's units.

        Args:
            points: `m x d`, as `gp_` takes them.
        """
        return self.fit_.error_weights(points)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted surrogate with its training data. Of your own trend, only the name.

        Args:
            path: The JSON file to write.
        """
        check_is_fitted(self)
        files.save(path, self.get_params(deep=False), self.fit_)

    @classmethod
    def load(cls, path: str | PathLike[str], trend: Trend | None = None) -> Self:
        """Read what `save` wrote. Nothing in the file is executed.

        Args:
            path: The JSON file.
            trend: Your own trend, if the surrogate was fitted with one.
        """
        options, fit = files.load(path, trend)
        surrogate, names = cls(**options), fit.data.space.names
        surrogate.fit_, surrogate.n_features_in_ = fit, len(names)
        if all(isinstance(name, str) for name in names):
            surrogate.feature_names_in_ = np.array(names, dtype=object)
        return surrogate

    @property
    def suspects_(self) -> np.ndarray:
        return self.fit_.suspects

    @property
    def doubtful_(self) -> np.ndarray:
        return self.fit_.doubtful

    @property
    def space_(self) -> Space:
        return self.fit_.data.space

    @property
    def input_names_(self) -> list[Hashable]:
        return self.space_.names

    @property
    def gp_(self) -> FittedGP:
        return self.fit_.gp

    @property
    def model_(self) -> Model:
        return self.fit_.model

    @property
    def output_scale_(self) -> OutputScale:
        return self.fit_.data.output

    @property
    def log_inputs_(self) -> list[Hashable]:
        return [entry.name for entry in self.space_.inputs if entry.log]

    @property
    def log_output_(self) -> bool:
        return self.output_scale_.log

    @property
    def noise_sd_(self) -> float:
        return self.fit_.noise_sd

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    @property
    def _chooses_inputs(self) -> bool:
        return is_auto(self.log_inputs) and not isinstance(self.bounds, Space)

    def _table(self, X: Table, *, reset: bool) -> pd.DataFrame:
        """`X` as a frame whose columns are the inputs, in order and by their names."""
        table, declared = as_frame(X), self.bounds if isinstance(self.bounds, Space) else None
        if isinstance(X, pd.DataFrame):
            if declared is not None:
                X = table = declared.table(X)
            elif not reset and set(X.columns) == set(self.input_names_):
                X = table = X[self.input_names_]
        named = isinstance(X, pd.DataFrame)
        validate_data(
            self, table if named else table.to_numpy(), reset=reset, skip_check_array=True
        )
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return table.set_axis(list(names) if declared is None else declared.names, axis=1)

    def _matrix(self, X: Table) -> np.ndarray:
        check_is_fitted(self)
        return matrix_of(self._table(X, reset=False), self.space_)

    def _checked_trend(self, *, takes_frames: bool) -> TableTrend | None:
        if self.trend is not None and not callable(self.trend):
            raise ValueError(f"trend must be a function of a table, not {self.trend!r}.")
        return None if self.trend is None else TableTrend(self.trend, takes_frames)

    def _declared_output(self, y: np.ndarray) -> OutputScale:
        for name in ("log_output", "nonnegative"):
            if (value := getattr(self, name)) not in (True, False, "auto"):
                raise ValueError(f"{name} must be True, False or 'auto', not {value!r}.")
        low, high = checked_output_bounds(self.output_bounds)
        # Noise may carry a result past a bound, but not most of them past the bounds' own width.
        if (
            low is not None
            and high is not None
            and np.mean((y < 2 * low - high) | (y > 2 * high - low)) > 0.5
        ):
            raise ValueError(
                f"`output_bounds` are {low:g} to {high:g}, but the results run from {y.min():g} "
                f"to {y.max():g}. Are they in another unit?"
            )
        if self.nonnegative and not is_auto(self.nonnegative):
            low = max(low or 0.0, 0.0)
        linear = OutputScale(low=low, high=high)
        if is_auto(self.log_output) or not self.log_output:
            return linear
        if y.min() < 0 < y.max() or not y.any():
            raise ValueError(
                f"log_output=True needs outputs of one sign, "
                f"but y runs from {y.min():g} to {y.max():g}."
            )
        return linear.logarithmic(y)


def summary(scale: OutputScale, mean: np.ndarray, sd: np.ndarray, level: float) -> pd.DataFrame:
    """Latent means and SDs as `predicted`, `sd`, `low` and `high` in the user's units."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level}.")
    low, high = scale.interval(mean, ndtri((1 + level) / 2) * sd)
    columns = {"predicted": scale.inverse(mean), "sd": scale.sd(mean, sd), "low": low, "high": high}
    return pd.DataFrame(columns)


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"
