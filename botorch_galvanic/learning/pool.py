"""Active learning on a fixed pool of candidates."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from botorch_galvanic.checks import by_output, checked_choice, checked_count
from botorch_galvanic.design import CRITERIA, GOALS, Aim
from botorch_galvanic.learning.aims import (
    Limits,
    Thresholds,
    aim_of,
    check_goal,
    error_columns,
    scale_options,
)
from botorch_galvanic.learning.chooser import Chooser, domain_rows, pool_region, space_filling
from botorch_galvanic.learning.diagnostics.validation import cross_validate
from botorch_galvanic.learning.labels import Labels
from botorch_galvanic.learning.surrogate.estimator import Surrogate, is_auto
from botorch_galvanic.learning.surrogate.scales import evener_in_logs
from botorch_galvanic.learning.tables import Bounds, Table, as_frame, space_of
from botorch_galvanic.models.interop.gp import refuse_past_limits
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import ChoiceInput, NumberInput, Space

MAX_POOL = 5_000_000
# The history gains a row, and the hyperparameters are polished, when the labels grow by this much.
STEP_GROWTH = 1.2
# A goal whose weights follow the results needs them sooner.
FOLLOWING_GROWTH = 1.04
# Scales and kernel are chosen anew at this growth; with few labels that is cheap, and unsteady.
SEARCH_GROWTH = 1.9
EARLY_SEARCH_GROWTH = 1.4
STEADY_FROM = 110


class PoolLearner:
    """Ask for rows of the pool `X`, and tell their labels whenever they arrive, in any order.

    Args:
        X: `n x d` candidates, a frame or an array. Columns of text are choices. Rows are known by
            their position.
        method: As for `Surrogate`.
        acquisition: "variance" (the default's), "eig" (the paper's), "sd" or "random". Other goals
            than accuracy, and `limits`, use their own score in place of the first three.
        n_start: The number of MaxPro rows before the acquisition takes over.
        bounds: As for `Surrogate`; the domain is the pool's by default.
        log_inputs: As for `Surrogate`.
        log_output: As for `Surrogate`.
        seed: Fixes every choice.
        goal: "accuracy", "threshold" or "optimum". It is about the first output, unless its option
            names others. The rest are learned for accuracy.
        threshold: For that goal: a level or a list of them, or `{output: levels}`.
        maximize: For the optimum goal: whether higher is better, or `{output: bool}`.
        limits: `{output: (low, high)}`, with None for no limit. Only rows that meet them count,
            and such an output is learned only as far as its limits need.
        targets: The first output's target error, or `{output: error}`. The output that is furthest
            from its target gets most of the runs.

    Example:
        >>> import numpy as np
        >>> from botorch_galvanic.learning import PoolLearner
        >>> pool = np.linspace(0, 1, 101)[:, None]
        >>> learner = PoolLearner(pool, n_start=6, goal="threshold", threshold=0.25)
        >>> rows = learner.ask(6)
        >>> learner.tell(rows, pool[rows, 0] ** 2)
        >>> round(float(pool[learner.ask(), 0][0]), 1)
        0.5
    """

    def __init__(
        self,
        X: Table,
        *,
        method: str = "default",
        acquisition: str | None = None,
        n_start: int = 50,
        bounds: Bounds | None = None,
        log_inputs: str | Sequence[Hashable] = "auto",
        log_output: str | bool = "auto",
        seed: int = 0,
        goal: str = "accuracy",
        threshold: Thresholds | None = None,
        maximize: bool | Mapping[Any, bool] = False,
        limits: Limits | None = None,
        targets: float | Mapping[Any, float] | None = None,
    ) -> None:
        check_goal(goal, threshold)
        self._preset, self.method, self.seed, self.goal = method_named(method), method, seed, goal
        acquisition = acquisition or self._preset.pool_acquisition
        self.acquisition = checked_choice(acquisition, "acquisition", [*CRITERIA, "random"])
        self.n_start = checked_count(n_start, "n_start", least=2)
        self._options: dict[str, Any] = {"threshold": threshold, "maximize": maximize}
        self._limits, self._targets = limits or {}, targets
        if len(X) > MAX_POOL:
            raise ValueError(f"A pool of {len(X):,} rows is past the limit of {MAX_POOL:,}.")
        table = as_frame(X)
        space = space_of(table, bounds, [] if is_auto(log_inputs) else log_inputs)
        refuse_past_limits(self.n_start, len(space.columns))
        self._table = _typed(space.table(table), space)
        if not isinstance(bounds, Space):
            numbers = [entry for entry in space.inputs if isinstance(entry, NumberInput)]
            bounds = {e.name: (e.low, e.high) for e in numbers if e.low < e.high}
            if is_auto(log_inputs) and self._preset.log_scales:
                even = [
                    e.name
                    for e in numbers
                    if e.low > 0 and evener_in_logs(self._table[[e.name]].to_numpy())[0]
                ]
                space = space.with_logs(even)
        self._start_space = space
        self._template = Surrogate(
            method, bounds=bounds, log_inputs=log_inputs, log_output=log_output, seed=seed
        )
        self._generator = np.random.default_rng(seed)
        self._free = np.ones(len(table), dtype=bool)
        self._labels = Labels()
        self._pending: list[int] = []
        self._history: list[dict[str, float]] = []
        self._working: dict[Hashable, Surrogate] = {}
        self._final: dict[Hashable, Surrogate] = {}
        self._chooser: Chooser | None = None
        self._fitted = self._searched = 0

    @property
    def indices(self) -> np.ndarray:
        """The labelled rows, in the order told."""
        return np.array(list(self._labels.by_row), dtype=int)

    @property
    def labels(self) -> Any:
        """Their labels: an array for one output, and a frame for several."""
        frame = self._labels.frame
        return frame if frame.shape[1] > 1 else frame.to_numpy().ravel().copy()

    @property
    def pending(self) -> np.ndarray:
        """The rows that were asked for and not yet told."""
        return np.array(self._pending, dtype=int)

    @property
    def history(self) -> pd.DataFrame:
        """A row each time the labels grow by a fifth.

        `error` is the goal's error over the pool, for the function beneath the noise, and
        `relative_error` the same as a share. With several outputs those are the first's, and each
        has `error_<name>` and `relative_error_<name>`. `validation_error` is the first output's
        10-fold error on the chosen rows, which are the hard ones; it includes the noise.
        """
        self.update()
        empty = ["runs", "error", "validation_error", "relative_error"]
        return pd.DataFrame(self._history, columns=None if self._history else empty)

    @property
    def goals(self) -> dict[Hashable, str]:
        """The goal of each output that is being learned, once there is a fit."""
        aim = self._aim(self._working).goals if self._working else {}
        return {name: goal.name for name, goal in aim.items()}

    @property
    def surrogates(self) -> dict[Hashable, Surrogate]:
        """A `Surrogate` for each output by name, fitted to all its labels so far."""
        if not self._labels:
            raise ValueError("There are no labels yet; ask for rows and tell their values.")
        if not self._final:
            self._final = self._fit({}, final=True)
            self._record(self._final)
        return self._final

    @property
    def surrogate(self) -> Surrogate:
        """That of the first output."""
        return next(iter(self.surrogates.values()))

    def ask(self, n: int = 1) -> np.ndarray:
        """The next `n` rows to label, or as many as are left. Pending rows count as labelled."""
        n = min(checked_count(n, "n"), int(self._free.sum()))
        refuse_past_limits(len(self._labels) + len(self._pending) + n, self._table.shape[1])
        self.update()
        start = self.n_start - len(self._labels) - len(self._pending)
        count = n if start >= n or not self._can_fit else max(start, 0)
        picks = []
        if count:
            free, taken = np.flatnonzero(self._free), np.flatnonzero(~self._free)
            picks = space_filling(self._table, self._start_space, free, taken, count, self.seed)
            self._chooser = None
        for k in range(n):
            picks += [self._pick()] if k >= count else []
            self._free[picks[k]] = False
            self._pending.append(int(picks[k]))
        return np.array(picks, dtype=int)

    def tell(self, indices: Table, values: Table) -> None:
        """Give the labels of rows, asked for or not.

        Args:
            indices: The positions of the rows.
            values: A label for each. For several outputs, a frame or `{output: values}`, with NaN
                for an output that a row lacks. The first call sets the outputs and their order.
        """
        rows = self._rows(indices)
        self._labels.add(rows, values)
        self._close(rows)
        self._final = {}

    def discard(self, indices: Table) -> None:
        """Give up on the rows `indices`, whose runs failed. They are not asked for again."""
        self._close(self._rows(indices))

    def update(self) -> bool:
        """Refit if the labels have grown enough. Returns whether `history` gained a row."""
        n, steps = len(self._labels), len(self._history)
        if n >= self.n_start:
            due = not self._history or n >= STEP_GROWTH * self._history[-1]["runs"]
            growth = STEP_GROWTH if GOALS[self.goal].everywhere else FOLLOWING_GROWTH
            stale = (
                n > self._fitted if self._preset.refit_each_label else n >= growth * self._fitted
            )
            if (due or (stale and self.acquisition != "random")) and self._can_fit:
                self._refit()
                if due:
                    self._record(self._working)
        return len(self._history) > steps

    @property
    def _can_fit(self) -> bool:
        return bool(self._working) or (
            len(self._labels) > 1 and self._labels.frame.count().min() > 1
        )

    def _fit(
        self, starts: Mapping[Hashable, Surrogate], *, final: bool = False
    ) -> dict[Hashable, Surrogate]:
        columns = {name: column.dropna() for name, column in self._labels.frame.items()}
        levels = by_output(self._options["threshold"], "threshold", columns)

        def fitted(name: Hashable, y: pd.Series) -> Surrogate:
            model = clone(self._template)
            if is_auto(model.log_output):
                model.set_params(
                    **scale_options(y.to_numpy(), levels.get(name), self._limits.get(name))
                )
            return model.fit(self._table.iloc[y.index], y, start=starts.get(name), ensemble=final)

        return {name: fitted(name, y) for name, y in columns.items() if len(y)}

    def _refit(self) -> None:
        n = len(self._labels)
        growth = EARLY_SEARCH_GROWTH if n < STEADY_FROM else SEARCH_GROWTH
        # Without scales to choose, a search would only train networks that no choice uses.
        search = self._preset.log_scales and n >= growth * self._searched
        self._working = self._fit({} if search else self._working)
        self._fitted, self._searched, self._chooser = n, n if search else self._searched, None

    def _aim(self, surrogates: Mapping[Hashable, Surrogate]) -> Aim:
        first, *others = surrogates
        targets = by_output(self._targets, "targets", surrogates)
        named = [targets, *(o for o in self._options.values() if isinstance(o, Mapping))]
        wanted = [n for n in others if n not in self._limits or any(n in one for one in named)]
        return aim_of(
            surrogates,
            self.goal,
            outputs=[first, *wanted],
            limits=self._limits,
            targets=targets,
            **self._options,
        )

    def _record(self, surrogates: Mapping[Hashable, Surrogate]) -> None:
        first, n = next(iter(surrogates.values())), len(self._labels)
        if first.fit_.groups.max() == 0 or len(surrogates) < len(self._labels.names):
            return
        rows = domain_rows(len(self._table), np.random.default_rng(self.seed))
        errors = error_columns(self._aim(surrogates), pool_region(self._table, first, rows))
        # Given all its rows, it is the GP alone, whose folds need no training.
        validation = cross_validate(first.given(np.arange(len(first.fit_.groups))), seed=self.seed)
        self._history = [row for row in self._history if row["runs"] < n]
        self._history.append(
            {"runs": n, "error": errors["error"], "validation_error": validation.mae} | errors
        )

    def _pick(self) -> int:
        if self.acquisition == "random":
            return int(self._generator.choice(np.flatnonzero(self._free)))
        if self._chooser is None or self._chooser.spent:
            if not self._working:
                self._refit()
            self._chooser = Chooser(
                self._aim(self._working),
                next(iter(self._working.values())),
                self._table,
                np.flatnonzero(self._free),
                np.append(self.indices[self._fitted :], self.pending),
                self.acquisition,
                self._generator,
            )
        return self._chooser.pick()

    def _rows(self, indices: Table) -> np.ndarray:
        rows, n = np.asarray(indices).reshape(-1), len(self._table)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n):
            raise ValueError(f"Rows are positions from 0 to {n - 1}, not {rows}.")
        if len(set(rows)) < len(rows) or any(row in self._labels.by_row for row in rows):
            raise ValueError(f"Each row takes one label, but {rows} would label one twice.")
        return rows.astype(int)

    def _close(self, rows: np.ndarray) -> None:
        if self._free[rows].any():
            self._chooser = None
        self._free[rows] = False
        closed = set(rows.tolist())
        self._pending = [row for row in self._pending if row not in closed]


def _typed(table: pd.DataFrame, space: Space) -> pd.DataFrame:
    """A copy whose choices are categorical, so that a fit to a few rows knows all the labels."""
    return table.astype(
        {
            e.name: pd.CategoricalDtype(e.values, e.ordered)
            if isinstance(e, ChoiceInput)
            else float
            for e in space.inputs
        }
    )
