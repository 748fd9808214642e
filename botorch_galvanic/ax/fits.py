"""The models of one metric on one set of runs, each fitted when it is first needed."""

from functools import cached_property

import numpy as np
from ax.utils.common.logger import get_logger

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.fitting import Fit, fit_gp_only

from .books import Entry, parameters_of
from .domain import Domain
from .precision import warn_if_rounded
from .settings import Settings

SLOW_FROM = 800


class Models:
    """`key` is equal for models that would come out the same."""

    def __init__(self, metric: str, runs: list[Entry], domain: Domain, settings: Settings) -> None:
        self.metric, self.domain, self.settings = metric, domain, settings
        self.X = domain.table(parameters_of(runs))
        results = np.array([run.results[metric] for run in runs])
        self.y, sem = results.T
        self.y_sd = None if np.isnan(sem).any() else sem
        inputs = self.X.to_numpy().tobytes()
        self.key = (inputs, results.tobytes(), domain.bounds, domain.log_columns)

    @cached_property
    def surrogate(self) -> Surrogate:
        """Runs of one environment share its error, so calibration leaves them out together."""
        costly = self.domain.indices(self.domain.environment)
        groups = self.X.iloc[:, costly] if costly else None
        return self._unfitted().fit(self.X, self.y, self.y_sd, groups)

    @cached_property
    def planning_fit(self) -> Fit:
        """The surrogate's GP. A plan needs neither the calibration nor the ensemble."""
        if "surrogate" in vars(self):
            return self.surrogate.fit_
        data = self._unfitted().scaled_data(self.X, self.y, self.y_sd)
        return fit_gp_only(data, self.settings.method)

    def _unfitted(self) -> Surrogate:
        warn_if_rounded(self.y, self.metric)
        announce(f"Fitting the model of {self.metric} to {len(self.y):,} runs.", len(self.y))
        return Surrogate(
            self.settings.method,
            bounds=self.domain.bounds,
            log_inputs=self.domain.log_columns,
            seed=self.settings.seed,
        )


def announce(step: str, runs: int) -> None:
    """Say in Ax's own log what is going on, if there are enough runs for it to take seconds."""
    if runs >= SLOW_FROM:
        get_logger("ax.botorch_galvanic").info(step)
