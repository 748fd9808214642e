"""What a campaign knows at one moment: its checked books, and the models fitted to them."""

import math
from dataclasses import dataclass

import numpy as np
from ax.core.experiment import Experiment
from ax.exceptions.core import DataRequiredError

from botorch_galvanic.learning import Surrogate

from .books import Books, Entry, parameters_of, read_books
from .domain import Domain
from .precision import warn_if_rounded
from .results import with_results
from .settings import Settings

LEAST_RUNS = 2

Fits = dict[str, tuple[object, Surrogate]]
"""By metric: the latest surrogate, after what it was fitted to."""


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
        """Refitted only when its data or the domain have changed, so once a round as a rule."""
        metric, domain = metric or self.output, self.domain
        runs = self.runs_with(metric, last_round)
        if len(runs) < LEAST_RUNS:
            raise DataRequiredError(
                f"A model of {metric} needs {LEAST_RUNS} completed runs, and there are {len(runs)}."
            )
        X = domain.table(parameters_of(runs))
        results = np.array([run.results[metric] for run in runs])
        key = (X.to_numpy().tobytes(), results.tobytes(), domain.bounds, domain.log_columns)
        if metric in self.fits and self.fits[metric][0] == key:
            return self.fits[metric][1]
        y, sem = results.T
        warn_if_rounded(y, metric)
        costly = X.iloc[:, domain.indices(domain.environment)] if domain.environment else None
        surrogate = Surrogate(
            self.settings.method,
            bounds=domain.bounds,
            log_inputs=domain.log_columns,
            seed=self.settings.seed,
        ).fit(X, y, y_sd=None if np.isnan(sem).any() else sem, groups=costly)
        if len(runs) == len(self.runs_with(metric)):
            self.fits[metric] = (key, surrogate)
        return surrogate
