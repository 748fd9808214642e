"""The surrogates of a campaign. One fit of an output serves until its data change."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.records import Run
from botorch_galvanic.campaign.schedule import ResultsNeeded
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.design.planner import LEAST_SPECIMENS
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import scale_options
from botorch_galvanic.learning.trends import Trend
from botorch_galvanic.space import ChoiceInput, Output, Space

LEAST_RUNS = 2
SLOW_FROM = 800


class Fits:
    """Keeps the latest surrogate of each output. A front may keep them longer, in `kept`."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[str, Surrogate]] = {}

    def surrogate(
        self,
        output: Output,
        runs: Sequence[Run],
        space: Space,
        strategy: Strategy,
        trend: Trend | None,
        levels: Sequence[Any],
    ) -> Surrogate:
        """The surrogate of `output` on `runs`, which all have it. `levels` are its limits."""
        if len(runs) < LEAST_RUNS:
            raise ResultsNeeded(
                f"A model of {output.name} needs {LEAST_RUNS} completed runs, "
                f"and there are {len(runs)}."
            )
        X = space.table([run.point for run in runs])
        results = [run.results[output.name] for run in runs]
        data = np.array([(r.value, r.sd, r.shared_sd, r.confirmed) for r in results], dtype=float)
        y, sd, shared_sd, confirmed = data.T
        groups = specimens(runs, space)
        settings, unstated = X[list(space.costly)], np.isnan(shared_sd).all()
        if groups and unstated and _taken_as_exact(settings, max(groups) + 1, space, strategy):
            groups = None
        scale: dict[str, Any] = (
            {"nonnegative": True} if output.positive else scale_options(y, *levels)
        )
        options = (space, scale, strategy.method, strategy.seed, groups)
        content = repr(options).encode() + space.encode(X).tobytes() + data.tobytes()
        key = hashlib.sha256(content).hexdigest()

        def fit() -> Surrogate:
            announce(f"Fitting the model of {output.name} to {len(y):,} runs.", len(y))
            return Surrogate(
                strategy.method,
                # After the domain was narrowed, most runs may lie outside it.
                bounds=space.covering(X),
                trend=trend,
                seed=strategy.seed,
                **scale,
            ).fit(X, y, sd, groups, shared_sd=shared_sd, confirmed=confirmed > 0)

        if self._latest.get(output.name, [None])[0] != key:
            self._latest[output.name] = key, self.kept(output.name, key, fit)
        return self._latest[output.name][1]

    def kept(self, output: str, key: str, fit: Callable[[], Surrogate]) -> Surrogate:
        """The surrogate that `fit` makes. With the same trend, equal keys mean equal fits."""
        return fit()


def specimens(runs: Sequence[Run], space: Space) -> list[int] | None:
    """A number for each run, the same where runs rest on one measurement of an environment."""
    if not space.costly:
        return None
    numbers: dict[tuple, int] = {}
    labels = ((run.environment, *(run.point[name] for name in space.costly)) for run in runs)
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def _taken_as_exact(settings: pd.DataFrame, count: int, space: Space, strategy: Strategy) -> bool:
    """Whether an error of each of `count` environments is left out, as the data cannot show it.

    Nothing tells it from the effect of a choice that was measured once. And a setting that is
    revisited, such as a furnace's, rests on no specimen, so its error waits for evidence.
    """
    if all(isinstance(space[name], ChoiceInput) for name in space.costly):
        return count == len(settings.drop_duplicates())
    return strategy.revisit and count < LEAST_SPECIMENS


def hopeful(surrogate: Surrogate) -> Surrogate:
    """For a search among a few environments, the fit in which they have no errors of their own.

    The honest fit would put the best result down to luck, and the search would never close in.
    """
    data = surrogate.fit_.data
    if (
        data.groups is None
        or data.shared_sd is not None
        or data.groups.max() + 1 >= LEAST_SPECIMENS
    ):
        return surrogate
    exact = Surrogate(**surrogate.get_params(deep=False))
    return exact.fit(data.table, data.y, data.y_sd, confirmed=data.confirmed, ensemble=False)


def announce(step: str, runs: int) -> None:
    """Say what is going on, if there are enough runs for it to take seconds."""
    if runs >= SLOW_FROM:
        # Under Ax's logger, so that its users see it. The command line shows it too.
        logger = logging.getLogger("ax.botorch_galvanic")
        logger.setLevel(logger.level or logging.INFO)
        logger.info(step)
