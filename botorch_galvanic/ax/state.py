"""What a campaign knows at one moment: its checked books, and the models fitted to them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from ax.core.experiment import Experiment
from ax.exceptions.core import DataRequiredError
from ax.utils.common.logger import get_logger

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.fitting import Fit, fit_gp_only

from .books import Books, Entry, parameters_of, read_books
from .domain import Domain
from .precision import warn_if_rounded
from .results import with_results
from .settings import Settings

LEAST_RUNS = 2
SLOW_FROM = 800

T = TypeVar("T")
Fits = dict[tuple[str, str], tuple[object, Any]]
"""By use and metric: what the latest model was fitted to, and that model."""


@dataclass(frozen=True)
class State:
    settings: Settings
    domain: Domain
    books: Books
    output: str
    fits: Fits

    @classmethod
    def read(cls, experiment: Experiment, settings: Settings, fits: Fits) -> "State":
        domain, output = Domain(experiment.search_space, settings), settings.output(experiment)
        books = read_books(experiment, settings.environment)
        return cls(
            settings, domain, with_results(books, experiment.data, domain, output), output, fits
        )

    def runs_with(self, metric: str, last_round: int | None = None) -> list[Entry]:
        return [
            run
            for run in self.books.runs
            if metric in run.results
            and math.isfinite(run.results[metric][0])
            and (last_round is None or run.round <= last_round)
        ]

    def surrogate(self, metric: str | None = None, last_round: int | None = None) -> Surrogate:
        """The calibrated model, for predictions."""

        def fit(unfitted: Surrogate, X: pd.DataFrame, y: Any, y_sd: Any) -> Surrogate:
            costly = self.domain.indices(self.domain.environment)
            return unfitted.fit(X, y, y_sd, groups=X.iloc[:, costly] if costly else None)

        return self._fitted("surrogate", metric or self.output, last_round, fit)

    def planning_fit(self) -> Fit:
        """The surrogate's GP without the calibration and the ensemble, which no plan needs."""

        def fit(unfitted: Surrogate, *data: Any) -> Fit:
            return fit_gp_only(unfitted.scaled_data(*data), unfitted.method)

        return self._fitted("planning", self.output, None, fit)

    def _fitted(self, use: str, metric: str, last_round: int | None, fit: Callable[..., T]) -> T:
        """Fits only when the data or the domain have changed, so once a round as a rule."""
        domain, runs = self.domain, self.runs_with(metric, last_round)
        if len(runs) < LEAST_RUNS:
            raise DataRequiredError(
                f"A model of {metric} needs {LEAST_RUNS} completed runs, and there are {len(runs)}."
            )
        X = domain.table(parameters_of(runs))
        results = np.array([run.results[metric] for run in runs])
        key = (X.to_numpy().tobytes(), results.tobytes(), domain.bounds, domain.log_columns)
        fitted_to, model = self.fits.get((use, metric), (None, None))
        if fitted_to == key:
            return model
        y, sem = results.T
        warn_if_rounded(y, metric)
        announce(f"Fitting the model of {metric} to {len(runs):,} runs.", len(runs))
        unfitted = Surrogate(
            self.settings.method,
            bounds=domain.bounds,
            log_inputs=domain.log_columns,
            seed=self.settings.seed,
        )
        model = fit(unfitted, X, y, None if np.isnan(sem).any() else sem)
        if len(runs) == len(self.runs_with(metric)):
            self.fits[use, metric] = (key, model)
        return model


def announce(step: str, runs: int) -> None:
    """Say in Ax's own log what is going on, if there are enough runs for it to take seconds."""
    if runs >= SLOW_FROM:
        get_logger("ax.botorch_galvanic").info(step)
