"""What a campaign knows at one moment: its checked books, and the models fitted to them."""

import math
from dataclasses import dataclass

from ax.core.experiment import Experiment
from ax.exceptions.core import DataRequiredError

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.fitting import Fit

from .books import Books, Entry, read_books
from .domain import Domain
from .fits import Models
from .results import with_results
from .settings import Settings

LEAST_RUNS = 2


@dataclass(frozen=True)
class State:
    settings: Settings
    domain: Domain
    books: Books
    output: str
    fits: dict[str, Models]

    @classmethod
    def read(cls, experiment: Experiment, settings: Settings, fits: dict[str, Models]) -> "State":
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
        metric = metric or self.output
        runs = self.runs_with(metric, last_round)
        is_latest = len(runs) == len(self.runs_with(metric))
        return self._models(metric, runs, remember=is_latest).surrogate

    def planning_fit(self) -> Fit:
        return self._models(self.output, self.runs_with(self.output), remember=True).planning_fit

    def _models(self, metric: str, runs: list[Entry], remember: bool) -> Models:
        """New ones only when the data or the domain have changed, so once a round as a rule."""
        if len(runs) < LEAST_RUNS:
            raise DataRequiredError(
                f"A model of {metric} needs {LEAST_RUNS} completed runs, and there are {len(runs)}."
            )
        models = Models(metric, runs, self.domain, self.settings)
        if metric in self.fits and self.fits[metric].key == models.key:
            return self.fits[metric]
        if remember:
            self.fits[metric] = models
        return models
