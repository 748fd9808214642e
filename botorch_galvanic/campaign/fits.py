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
from botorch_galvanic.learning.surrogate.trends import Trend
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
        *,
        planning: bool = False,
    ) -> Surrogate:
        """The surrogate of `output` on `runs`, which all have it. `levels` are its limits.

        It allows for an error of each environment, unless it is for `planning` and the planner
        does better without. So a surrogate for planning is never one to show.
        """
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
        exact = (
            planning and np.isnan(shared_sd).all() and _plans_as_exact(X, groups, space, strategy)
        )
        slot, groups = (f"{output.name}, exact", None) if exact else (output.name, groups)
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
            ).fit(
                X, y, sd, groups, shared_sd=shared_sd, confirmed=confirmed > 0, ensemble=not exact
            )

        if self._latest.get(slot, [None])[0] != key:
            self._latest[slot] = key, self.kept(slot, key, fit)
        return self._latest[slot][1]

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


def _plans_as_exact(
    X: pd.DataFrame, groups: list[int] | None, space: Space, strategy: Strategy
) -> bool:
    """Whether the planner leaves out the environments' errors, while the data cannot show them.

    Nothing tells them from the effect of choices that were each measured once. Among a few
    environments, a search for an optimum would put its best result down to luck and never close in.
    And a setting that is revisited, such as a furnace's, rests on no specimen.
    """
    if groups is None:
        return False
    count, hopeful = max(groups) + 1, strategy.revisit or strategy.goal == "optimum"
    choices = all(isinstance(space[name], ChoiceInput) for name in space.costly)
    once_each = count == len(X[list(space.costly)].drop_duplicates())
    return (choices and once_each) or (hopeful and count < LEAST_SPECIMENS)


def announce(step: str, runs: int) -> None:
    """Say what is going on, if there are enough runs for it to take seconds."""
    if runs >= SLOW_FROM:
        # Under Ax's logger, so that its users see it. The command line shows it too.
        logger = logging.getLogger("ax.botorch_galvanic")
        logger.setLevel(logger.level or logging.INFO)
        logger.info(step)
