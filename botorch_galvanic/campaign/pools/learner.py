"""Active learning on a fixed pool of candidates."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.fits import LEAST_RUNS
from botorch_galvanic.campaign.history import history, rounds_with_results
from botorch_galvanic.campaign.pools.rows import Chooser, domain_of, space_filling
from botorch_galvanic.campaign.pools.table import PoolFits, read_pool, results_of
from botorch_galvanic.campaign.records import Records, Run
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.checks import by_output, checked_choice, checked_count
from botorch_galvanic.design import CRITERIA, Conditions
from botorch_galvanic.design.goals import GOAL_OPTIONS
from botorch_galvanic.learning import StopRule, Surrogate
from botorch_galvanic.learning.aims import Limits, checked_limits
from botorch_galvanic.learning.tables import Bounds, Table
from botorch_galvanic.models.interop.gp import refuse_past_limits
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import Output

# A round ends when the labels have grown by this much. The model is then chosen anew.
ROUND_GROWTH = 1.2
# A goal whose weights follow the results needs them sooner, so its model is polished in between.
FOLLOWING_GROWTH = 1.04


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
        maximize: For the optimum goal: whether higher is better, or `{output: bool}`. With several
            outputs in that, it traces their Pareto front.
        limits: `{output: (low, high)}`, with None for no limit. Only rows that meet them count,
            and such an output is learned only as far as its limits need.
        targets: The first output's target error, or `{output: error}`. The output that is furthest
            from its target gets most of the runs.
        output_bounds: The least and the most that the first output can be, or `{output: ends}`.
        options: The goal's own. `threshold` is a level or a list of them, and `target` a value to
            come near; each may be given by output. `where` is a table of the conditions that
            matter, with some or all inputs and perhaps a `weight`.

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
        maximize: bool | Mapping[Any, bool] = False,
        limits: Limits | None = None,
        targets: float | Mapping[Any, float] | None = None,
        output_bounds: Any = None,
        **options: Any,
    ) -> None:
        self._preset, self.method, self.seed, self.goal = method_named(method), method, seed, goal
        acquisition = acquisition or self._preset.pool_acquisition
        self.acquisition = checked_choice(acquisition, "acquisition", [*CRITERIA, "random"])
        self.n_start = checked_count(n_start, "n_start", least=2)
        if unknown := sorted(options.keys() - set(GOAL_OPTIONS)):
            raise ValueError(f"A pool has no option {unknown}. Those of goals are {GOAL_OPTIONS}.")
        self._strategy = Strategy(
            seed=seed,
            acquisition="variance" if acquisition == "random" else acquisition,
            method=method,
            goal=goal,
            output_bounds=output_bounds,
            **options,
        )
        self._maximize, self._limits, self._targets = (
            maximize,
            checked_limits(limits or {}),
            targets,
        )
        self._table, self._space, bounds = read_pool(X, bounds, log_inputs, self._preset)
        refuse_past_limits(self.n_start, len(self._space.columns))
        if self._strategy.where:
            Conditions.of(self._space, self._strategy.where)
        self._model = {"bounds": bounds, "log_inputs": log_inputs, "log_output": log_output}
        self._domain = domain_of(self._table, self._space, seed)[1]
        self._generator = np.random.default_rng(seed)
        self._free = np.ones(len(self._table), dtype=bool)
        self._names: list[Any] = []
        self._runs: dict[int, Run] = {}
        self._pending: list[int] = []
        self._round, self._round_start = 1, 0
        self._working: Campaign | None = None
        self._final: Campaign | None = None
        self._chooser: Chooser | None = None

    @property
    def indices(self) -> np.ndarray:
        """The labelled rows, in the order told."""
        return np.array(list(self._runs), dtype=int)

    @property
    def labels(self) -> Any:
        """Their labels: an array for one output, and a frame for several."""
        cells = [
            {k: result.value for k, result in run.results.items()} for run in self._runs.values()
        ]
        frame = pd.DataFrame(cells, index=self.indices, columns=self._names, dtype=float)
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
        leave-one-out error on the chosen rows, which are the hard ones; it includes the noise.
        Each row is by the latest model, given only the labels up to then.
        """
        self.update()
        return self._history(self._final or self._working)

    @property
    def goals(self) -> dict[Any, str]:
        """The kind of goal of each output that is being learned, once there are labels."""
        return self._campaign({}).goals if self._runs else {}

    @property
    def best(self) -> np.ndarray:
        """For the optimum goal, the labelled rows that are predicted to be best within the limits.

        That is the optimum, the row nearest to the target, or those of the Pareto front.
        """
        return np.array([run.id for run in self._current().best_runs()], dtype=int)

    @property
    def surrogates(self) -> dict[Hashable, Surrogate]:
        """A `Surrogate` for each output by name, fitted to all its labels so far."""
        campaign = self._current()
        return {k: campaign.surrogate(k) for k in self._names if campaign.records.with_result(k)}

    @property
    def surrogate(self) -> Surrogate:
        """That of the first output."""
        return next(iter(self.surrogates.values()))

    def ask(self, n: int = 1) -> np.ndarray:
        """The next `n` rows to label, or as many as are left. Pending rows count as labelled."""
        n = min(checked_count(n, "n"), int(self._free.sum()))
        refuse_past_limits(len(self._runs) + len(self._pending) + n, self._table.shape[1])
        self.update()
        start = self.n_start - len(self._runs) - len(self._pending)
        count = n if start >= n or not self._can_fit else max(start, 0)
        picks = []
        if count:
            free, taken = np.flatnonzero(self._free), np.flatnonzero(~self._free)
            picks = space_filling(self._table, self._space, free, taken, count, self.seed)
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
        self._names, results = results_of(rows, values, self._names)
        points = self._table.iloc[rows].to_dict("records")
        for row, point, found in zip(rows.tolist(), points, results, strict=True):
            self._runs[row] = Run(
                id=row, round=self._round, point=point, status="done", results=found
            )
        self._close(rows)
        self._final = None

    def discard(self, indices: Table) -> None:
        """Give up on the rows `indices`, whose runs failed. They are not asked for again."""
        self._close(self._rows(indices))

    def update(self) -> bool:
        """Refit if the labels have grown enough. Returns whether `history` gained a row."""
        n = len(self._runs)
        if n < self.n_start or not self._can_fit:
            return False
        ends = n >= ROUND_GROWTH * self._round_start
        growth = ROUND_GROWTH if self._strategy.kind.everywhere else FOLLOWING_GROWTH
        stale = n > self._fitted if self._preset.refit_each_label else n >= growth * self._fitted
        if ends or (stale and self.acquisition != "random"):
            # Without scales to choose, a search would only train networks that no choice uses.
            self._refit(search=ends and self._preset.log_scales)
        if ends:
            self._round, self._round_start = self._round + 1, n
        return ends

    def reason_to_stop(self, rule: StopRule) -> str | None:
        """Why the `rule` ends the campaign after its last round, or None."""
        self.update()
        rows = pd.DataFrame({"runs": [len(self._runs)], "error": np.nan})
        if self._working is None or not rule.reads_errors:
            return replace(rule, target_error=None).reason(rows)
        return rule.reason(self._history(self._working, rule.steps_read), self._working.goals)

    @property
    def _can_fit(self) -> bool:
        return self._working is not None or (
            bool(self._runs)
            and all(len(self._records.with_result(name)) >= LEAST_RUNS for name in self._names)
        )

    @property
    def _fitted(self) -> int:
        return 0 if self._working is None else len(self._working.records.runs)

    @property
    def _records(self) -> Records:
        return Records(runs=list(self._runs.values()))

    def _campaign(self, starts: Mapping[Any, Surrogate]) -> Campaign:
        """The labels so far. An output that only has limits is learned as far as they need."""
        names, limits = self._names, by_output(self._limits, "limits", self._names)
        targets = by_output(self._targets, "targets", names)
        maximize = by_output(self._maximize, "maximize", names)
        options = (targets, maximize, self._strategy.threshold, self._strategy.target)
        named = {names[0], *(name for one in options if isinstance(one, Mapping) for name in one)}
        outputs = [Output(name, target=targets.get(name)) for name in names]
        return Campaign(
            self._space,
            [one for one in outputs if one.name in named or one.name not in limits],
            self._records,
            self._strategy,
            maximize,
            limits,
            fits=PoolFits(self._space, self._model, starts),
            pool=self._domain,
        )

    def _current(self) -> Campaign:
        if not self._runs:
            raise ValueError("There are no labels yet; ask for rows and tell their values.")
        self._final = self._final or self._campaign({})
        return self._final

    def _refit(self, *, search: bool) -> None:
        if search or self._working is None:
            self._working = self._current()
        else:
            self._working = self._campaign(self._working.surrogates())
        self._chooser = None

    def _history(self, campaign: Campaign | None, last: int | None = None) -> pd.DataFrame:
        columns = ["runs", "error", "validation_error", "relative_error"]
        if campaign is None:
            return pd.DataFrame(columns=columns)
        rounds = rounds_with_results(campaign)[-last if last else 0 :]
        rows = history(campaign, Budget(), rounds, validate=last is None)
        each = [column for column in rows if column.startswith(("error_", "relative_error_"))]
        return rows[[*columns, *each]].dropna(subset="error", ignore_index=True)

    def _pick(self) -> int:
        if self.acquisition == "random":
            return int(self._generator.choice(np.flatnonzero(self._free)))
        if self._chooser is None or self._chooser.spent:
            self._working = self._working or self._current()
            free = np.flatnonzero(self._free)
            unfitted = np.append(self.indices[self._fitted :], self.pending)
            self._chooser = Chooser(self._working, self._table, free, unfitted, self._generator)
        return self._chooser.pick()

    def _rows(self, indices: Table) -> np.ndarray:
        rows, n = np.asarray(indices).reshape(-1), len(self._table)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n):
            raise ValueError(f"Rows are positions from 0 to {n - 1}, not {rows}.")
        if len(set(rows)) < len(rows) or any(row in self._runs for row in rows):
            raise ValueError(f"Each row takes one label, but {rows} would label one twice.")
        return rows.astype(int)

    def _close(self, rows: np.ndarray) -> None:
        if self._free[rows].any():
            self._chooser = None
        self._free[rows] = False
        closed = set(rows.tolist())
        self._pending = [row for row in self._pending if row not in closed]
