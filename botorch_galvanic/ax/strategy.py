"""Generation strategies for `Client.set_generation_strategy`."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

import pandas as pd
from ax.generation_strategy.generation_strategy import GenerationStrategy

from botorch_galvanic.ax.nodes import StageNode
from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.campaign.schedule import ENVIRONMENT, GEOMETRY, ONE_STAGE
from botorch_galvanic.checks import checked_count
from botorch_galvanic.design.goals import GOAL_OPTIONS
from botorch_galvanic.learning.surrogate.trends import Trend

_OF_TWO_STAGES = {"environment", "n_environments", "n_geometries", "revisit"}


def staggered_strategy(
    environment: Sequence[str],
    n_environments: int = 4,
    n_geometries: int = 10,
    seed: int = 0,
    *,
    goal: str = "accuracy",
    metric: str | Sequence[str] | None = None,
    target_error: Mapping[str, float] | None = None,
    output_bounds: Any = None,
    fidelity: Mapping[str, Any] | None = None,
    revisit: bool = False,
    candidates: pd.DataFrame | None = None,
    trend: Trend | Mapping[str, Trend] | None = None,
    acquisition: str = "eig",
    refine: bool = True,
    method: str = "default",
    max_pending: int | None = 0,
    **goal_options: Any,
) -> GenerationStrategy:
    """Rounds of `n_environments` costly settings, then `n_geometries` runs in each one measured.

    Args:
        environment: The costly parameters. All the others make up the geometry.
        n_environments: Environments a round.
        n_geometries: Runs in each environment.
        seed: The same seed and trials give the same batch.
        goal: "accuracy" learns the output everywhere, "threshold" learns where it crosses a limit,
            and "optimum" follows the objective, or traces the Pareto front of several. Outcome
            constraints count under each.
        metric: The metric or metrics to learn, if not the objective.
        target_error: The error that is good enough, by metric. Of several metrics, the one that is
            furthest from its target gets most attention.
        output_bounds: `(low, high)` that the output cannot pass, for the first metric or by metric.
            Either end may be None.
        fidelity: A choice parameter and its label for the real thing, as `{"source": "lab"}`.
            Rounds are simulations, at its other label, and `real_runs` gives measurements.
        revisit: Whether an environment costs each time it is set, as a furnace's temperature does.
            It may then be set again, and a round never has more than `n_environments` settings.
            A setting is also less likely than a specimen to have an error of its own.
        candidates: The only runs that can be made, with a column for each parameter that varies.
        trend: A cheap model that the GP corrects, for the first metric or by metric. It takes a
            frame of the parameters that vary, and returns a value for each row.
        acquisition: "eig" (information gain), "sd" (predictive SD) or "variance" (reduction).
        refine: Whether to move the K-means centres so that they leave the least variance.
        method: "paper" uses linear scales, an RBF kernel fused with the neural ensemble and
            MaxPro candidates, and never refines.
        max_pending: How many trials may still be pending when the next round starts. None: any.
        **goal_options: `threshold` is the limit or limits to learn, and `target` the value to come
            near, each for the first metric or by metric. `where` is a frame of the conditions that
            matter: some or all parameters, and perhaps a column "weight".

    Example:
        >>> from ax.api.client import Client
        >>> from ax.api.configs import RangeParameterConfig as Range
        >>> from botorch_galvanic.ax import staggered_strategy
        >>> client = Client()
        >>> parameters = [Range("heat", (20, 50), "int"), Range("gap", (1, 9), "int")]
        >>> client.configure_experiment(parameters)
        >>> client.configure_optimization("current")
        >>> client.set_generation_strategy(staggered_strategy(["heat"], n_environments=2))
        >>> [list(point) for point in client.get_next_trials(10).values()]
        [['heat'], ['heat']]
    """
    if environment is None or len(environment) == 0:
        raise ValueError(
            "environment is empty. Name the costly parameters, or use one_stage_strategy()."
        )
    options = dict(locals())
    _refuse_unknown(options.pop("goal_options"), "A strategy", set())
    outputs = _with_targets(options.pop("target_error"))
    return strategy_with(NodeSettings(**options, **goal_options, outputs=outputs))


def one_stage_strategy(
    batch_size: int = 10,
    seed: int = 0,
    *,
    acquisition: str = "variance",
    max_pending: int | None = None,
    target_error: Mapping[str, float] | None = None,
    **options: Any,
) -> GenerationStrategy:
    """Batches of `batch_size` runs, for a problem in which no input is costly.

    Args:
        batch_size: Runs a batch.
        seed: The same seed and trials give the same batch.
        acquisition: "variance" (reduction), "eig" (information gain) or "sd" (predictive SD).
        max_pending: How many trials may still be pending when the next batch starts. None: any.
        target_error: The error that is good enough, by metric.
        **options: The other keywords of `staggered_strategy`, except `revisit`.

    Example:
        >>> from botorch_galvanic.ax import one_stage_strategy
        >>> one_stage_strategy(8, goal="threshold", threshold=0.25).name
        'ActiveLearning'
    """
    _refuse_unknown(options, "A one-stage strategy", _OF_TWO_STAGES)
    settings = NodeSettings(
        n_environments=1,
        n_geometries=checked_count(batch_size, "batch_size"),
        seed=seed,
        acquisition=acquisition,
        max_pending=max_pending,
        outputs=_with_targets(target_error),
        **options,
    )
    return strategy_with(settings)


def strategy_with(settings: NodeSettings) -> GenerationStrategy:
    stages = [ENVIRONMENT, GEOMETRY] if settings.environment else [ONE_STAGE]
    name = "Staggered" if settings.environment else ONE_STAGE
    return GenerationStrategy(name=name, nodes=[StageNode(stage, settings) for stage in stages])


def _refuse_unknown(options: Mapping[str, Any], strategy: str, without: set[str]) -> None:
    known = {*signature(staggered_strategy).parameters, *GOAL_OPTIONS} - {"goal_options", *without}
    if unknown := options.keys() - known:
        raise ValueError(f"{strategy} takes {sorted(known)}, not {sorted(unknown)}.")


def _with_targets(targets: Mapping[str, float] | None) -> dict[str, dict[str, float]] | None:
    if not isinstance(targets, Mapping | None):
        raise ValueError(f"target_error must give an error for each metric, not {targets!r}.")
    return targets and {str(name): {"target": float(error)} for name, error in targets.items()}  # type: ignore[return-value]
