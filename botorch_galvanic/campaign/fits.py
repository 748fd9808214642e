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
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.surrogate.trends import Trend
from botorch_galvanic.space import Output, Space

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
        """The surrogate of `output` on `runs`, which all have it.

        `levels` are its thresholds, targets and limits.
        """
        real = np.array([run.real for run in runs], dtype=bool)
        if (simulated := int((~real).sum())) < LEAST_RUNS:
            raise ResultsNeeded(
                f"A model of {output.name} needs {LEAST_RUNS} completed runs, "
                f"and there are {simulated}."
            )
        X = space.table([run.point for run in runs])
        results = [run.results[output.name] for run in runs]
        data = np.array([(r.value, r.sd, r.shared_sd, r.confirmed) for r in results], dtype=float)
        y, sd, shared_sd, confirmed = data.T
        groups, scale = specimens(runs, space), _scale(output, y, levels)
        options = (space, scale, strategy.method, strategy.seed, strategy.revisit, groups)
        content = repr(options).encode() + b"".join(
            map(np.ndarray.tobytes, (space.encode(X), data, real))
        )
        key = hashlib.sha256(content).hexdigest()

        def fit() -> Surrogate:
            announce(f"Fitting the model of {output.name} to {len(y):,} runs.", len(y))
            # After the domain was narrowed, most runs may lie outside it.
            model = Surrogate(
                strategy.method, bounds=space.covering(X), trend=trend, seed=strategy.seed, **scale
            )
            known = {
                "y_sd": sd,
                "groups": groups,
                "shared_sd": shared_sd,
                "repeatable": strategy.revisit,
                "confirmed": confirmed > 0,
                "fidelity": real,
            }
            return self.fitted(output.name, model, X, y, known)

        if self._latest.get(output.name, [None])[0] != key:
            self._latest[output.name] = key, self.kept(output.name, key, fit)
        return self._latest[output.name][1]

    def fitted(
        self, output: str, model: Surrogate, X: pd.DataFrame, y: np.ndarray, known: dict[str, Any]
    ) -> Surrogate:
        """The `model` of `output` once fitted, with what else is `known` of its rows."""
        return model.fit(X, y, **known)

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


def _scale(output: Output, y: np.ndarray, levels: Sequence[Any]) -> dict[str, Any]:
    """The options of a `Surrogate` that say which values `output` can take.

    A level at or across zero says that the output may get there, though no result has yet. A log
    scale would rule that out.
    """
    options: dict[str, Any] = {"output_bounds": output.bounds}
    if output.positive:
        return options | {"nonnegative": True}
    wanted = np.hstack([np.array(level, dtype=float) for level in levels])
    beyond = (y.min() >= 0 and (wanted <= 0).any()) or (y.max() <= 0 and (wanted >= 0).any())
    return options | ({"log_output": False} if beyond else {})


def announce(step: str, runs: int) -> None:
    """Say what is going on, if there are enough runs for it to take seconds."""
    if runs >= SLOW_FROM:
        # Under Ax's logger, so that its users see it. The command line shows it too.
        logger = logging.getLogger("ax.botorch_galvanic")
        logger.setLevel(logger.level or logging.INFO)
        # Ax's format needs this field, which its own loggers add.
        logger.info(step, extra={"output_name": logger.name})
