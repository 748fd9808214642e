"""`learn_pool`: the pool loop for labels that a function can give."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.pools.learner import PoolLearner
from botorch_galvanic.checks import checked_choice, checked_count
from botorch_galvanic.design import GOALS
from botorch_galvanic.learning.stopping import StopRule
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.learning.tables import Table
from botorch_galvanic.models.interop.gp import refuse_past_limits
from botorch_galvanic.progress import progress


@dataclass(frozen=True)
class PoolResult:
    """What `learn_pool` found.

    Attributes:
        indices: The labelled rows, in order.
        labels: Their labels: an array for one output, and a frame for several.
        surrogate: The final fit of the first output.
        history: As for `PoolLearner`.
        reason: Why the loop ended.
        surrogates: The final fit of each output, by name.
        best: For the optimum goal, the best labelled row, or those of the Pareto front.

    Example:
        >>> import numpy as np
        >>> from botorch_galvanic.learning import learn_pool
        >>> pool = np.linspace(0, 1, 50)[:, None]
        >>> learn_pool(pool, lambda rows: np.sin(3 * pool[rows, 0]), budget=6).reason
        'The budget of 6 runs is spent.'
    """

    indices: np.ndarray
    labels: Any
    surrogate: Surrogate
    history: pd.DataFrame
    reason: str
    surrogates: dict[Hashable, Surrogate]
    best: np.ndarray


def learn_pool(
    X: Table,
    label: Callable[[np.ndarray], Table],
    budget: int = 450,
    method: str = "default",
    seed: int = 0,
    *,
    batch_size: int = 1,
    start: int | Table | None = None,
    stop: StopRule | None = None,
    goal: str = "accuracy",
    **options: Any,
) -> PoolResult:
    """Label the rows of the pool `X` that teach most, and fit a surrogate to them.

    Args:
        X: `n x d` candidates. Columns of text are choices.
        label: Maps an array of row positions to their values; for several outputs, to a frame or
            `{output: values}`. It gets only the chosen rows, each once.
        budget: The most rows to label.
        method: As for `Surrogate`.
        seed: Fixes every choice.
        batch_size: The rows in each call of `label` after the start.
        start: The number of MaxPro rows to start from, or the rows themselves. By default 50,
            or two thirds of a smaller budget; for a threshold or an optimum, one third.
        stop: A rule that may end the loop before the budget does. Its targets also say how
            several outputs share the runs.
        goal: "accuracy", "threshold" or "optimum".
        options: The goal's `threshold`, `maximize`, `target` or `where`, and `limits`,
            `output_bounds`, `acquisition`, `bounds`, `log_inputs` and `log_output`, as for
            `PoolLearner`.

    An exception that ends the loop carries the `PoolLearner`, with all its labels, as `learner`.

    Example:
        >>> import numpy as np
        >>> from botorch_galvanic.learning import learn_pool
        >>> pool = np.linspace(-1, 1, 201)[:, None]
        >>> result = learn_pool(pool, lambda rows: (pool[rows, 0] - 0.3) ** 2, 12, goal="optimum")
        >>> round(float(pool[result.indices[result.labels.argmin()], 0]), 1)
        0.3
    """
    rule = stop or StopRule()
    asked = min(checked_count(budget, "budget", least=2), rule.budget or budget)
    budget, batch_size = min(asked, len(X)), checked_count(batch_size, "batch_size")
    refuse_past_limits(budget, 1)
    thirds = 2 if GOALS[checked_choice(goal, "goal", list(GOALS))].everywhere else 1
    start = min(50, max(2, thirds * budget // 3)) if start is None else start
    n_start = min(start, max(2, budget)) if np.ndim(start) == 0 else np.size(start)
    if n_start > max(2, budget):
        raise ValueError(f"The {n_start} starting rows are more than the budget of {budget}.")
    options = {"targets": rule.target_error, "goal": goal} | options
    learner = PoolLearner(X, method=method, n_start=n_start, seed=seed, **options)

    try:
        first = learner.ask(n_start) if np.ndim(start) == 0 else np.asarray(start)
        reason = _run(learner, label, first, budget, batch_size, rule)
    except BaseException as error:
        # Labels are costly, so they must outlive an error or an interrupt.
        vars(error)["learner"] = learner
        error.add_note(f"The {len(learner.labels)} labels so far are in this error's `learner`.")
        raise
    spent = f"The budget of {budget} runs is spent." if budget == asked else "The pool is used up."
    surrogate = learner.surrogate
    return PoolResult(
        learner.indices,
        learner.labels,
        surrogate,
        learner.history,
        reason or spent,
        learner.surrogates,
        learner.best,
    )


def _run(
    learner: PoolLearner,
    label: Callable[[np.ndarray], Table],
    rows: np.ndarray,
    budget: int,
    batch_size: int,
    rule: StopRule,
) -> str | None:
    """Label `rows` and then the learner's picks. Returns the rule's reason, if it ends the loop."""
    with progress("Labelling", budget) as advance:
        while True:
            learner.tell(rows, label(rows.copy()))
            advance(len(rows))
            if (left := budget - len(learner.indices)) <= 0:
                return None
            if learner.update() and (reason := learner.reason_to_stop(rule)):
                return reason
            rows = learner.ask(min(batch_size, left))
