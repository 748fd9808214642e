"""What a campaign has found so far: its surrogates, its error, and what is worth doing next."""

import copy
from collections.abc import Iterable

import pandas as pd
from ax.api.client import Client

from botorch_galvanic.ax.compat.client import experiment_of
from botorch_galvanic.ax.front import in_ax_terms
from botorch_galvanic.ax.nodes import snapshot_of
from botorch_galvanic.ax.steering import planning_among
from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.history import history, reason_to_stop, rounds_with_results
from botorch_galvanic.checks import checked_count
from botorch_galvanic.design import CostComparison
from botorch_galvanic.learning import StopRule, Surrogate
from botorch_galvanic.space import Point


def fitted_surrogate(client: Client, metric: str | None = None) -> Surrogate:
    """The strategy's model of all completed runs. It takes a frame of the parameters that vary.

    Args:
        client: A client with one of this package's strategies.
        metric: Any metric that the runs report. By default, the first that the strategy learns.

    Example:
        >>> from botorch_galvanic.ax import fitted_surrogate
        >>> from botorch_galvanic.demo import example_client
        >>> fitted_surrogate(example_client()).log_inputs_
        ['film_thickness']
    """
    campaign = snapshot_of(client).campaign
    known = sorted({*campaign.names, *experiment_of(client).metrics})
    if metric is not None and metric not in known:
        raise ValueError(f"metric={metric!r} is not among the experiment's metrics, {known}.")
    with in_ax_terms():
        return copy.copy(campaign.surrogate(metric))


def model_table(client: Client, parameters: pd.DataFrame) -> pd.DataFrame:
    """The columns of the table `parameters` that the `client`'s `fitted_surrogate` takes.

    Example:
        >>> from botorch_galvanic.ax import model_table, read_tables
        >>> from botorch_galvanic.demo import example_client
        >>> list(model_table(client := example_client(), read_tables(client)[0]))
        ['temperature', 'film_thickness']
    """
    return snapshot_of(client).campaign.space.table(parameters)


def suspect_trials(client: Client) -> dict[str, list[int]]:
    """By metric, the `client`'s trials that are set aside as slips until corrected or confirmed.

    Example:
        >>> from botorch_galvanic.ax import suspect_trials
        >>> from botorch_galvanic.demo import example_client
        >>> suspect_trials(example_client())
        {}
    """
    suspects = snapshot_of(client).campaign.suspects()
    return {name: [run.id for run in runs] for name, runs in suspects.items()}


def doubtful_trials(client: Client) -> dict[str, list[int]]:
    """By metric, the `client`'s trials that disagree with the others, but stay in the model.

    Example:
        >>> from botorch_galvanic.ax import doubtful_trials
        >>> from botorch_galvanic.demo import example_client
        >>> doubtful_trials(example_client())
        {}
    """
    doubtful = snapshot_of(client).campaign.doubtful()
    return {name: [run.id for run in runs] for name, runs in doubtful.items()}


def compare_costs(
    client: Client,
    scan_cost: float,
    simulation_cost: float,
    environments: Iterable[int] | None = None,
    *,
    measurement_cost: float | None = None,
) -> CostComparison:
    """Whether a new environment or `more_geometries` buy more for their cost.

    Args:
        client: A client with a staggered strategy and some results.
        scan_cost: The cost of measuring one environment.
        simulation_cost: The cost of one run, in the same unit.
        environments: The trial indices of the environments that can take more runs, if not all.
        measurement_cost: The cost of one of the `real_runs`, to weigh those too.

    Example:
        >>> from botorch_galvanic.ax import compare_costs
        >>> from botorch_galvanic.demo import example_client
        >>> compare_costs(example_client(), scan_cost=1e9, simulation_cost=1).best
        'geometries'
    """
    budget = Budget(scan_cost, simulation_cost, measurement_cost=measurement_cost)
    planning = planning_among(client, environments, budget)
    if (comparison := planning.compare_costs()) is None:
        raise ValueError("There are too few results yet for a model to say what a run would gain.")
    return comparison


def error_history(
    client: Client,
    scan_cost: float = 0,
    simulation_cost: float = 0,
    last: int | None = None,
    *,
    measurement_cost: float | None = None,
    fixed_parameters: Point | None = None,
) -> pd.DataFrame:
    """A row for each round that has results. Round 0 is the starting data.

    Args:
        client: A client with one of this package's strategies.
        scan_cost: The cost of measuring one environment.
        simulation_cost: The cost of one run.
        last: Only this many of the latest rounds.
        measurement_cost: The cost of one of the `real_runs`.
        fixed_parameters: As in `get_next_trials`. The errors are then those of that slice.

    Returns:
        `environments` and `runs` count those completed so far. `cost` includes the failed ones, but
        not round 0. `error` is the goal's error over the whole domain, beneath the noise, and
        `relative_error` is the same as a share; several metrics add a pair each. Two mean absolute
        errors of the first metric follow: `expected_error`, which is `error` under the goal
        "accuracy", and `validation_error`, from leaving out one environment at a time.

    Example:
        >>> from botorch_galvanic.ax import error_history
        >>> from botorch_galvanic.demo import example_client
        >>> error_history(example_client())["runs"].tolist()
        [12]
    """
    now, first = snapshot_of(client), 0 if last is None else -checked_count(last, "last")
    budget = Budget(scan_cost, simulation_cost, measurement_cost=measurement_cost)
    rounds = rounds_with_results(now.campaign)[first:]
    return history(now.campaign, budget, rounds, fixed=now.inputs_in(fixed_parameters or {}))


def stop_reason(
    client: Client,
    rule: StopRule,
    scan_cost: float = 0,
    simulation_cost: float = 0,
    *,
    measurement_cost: float | None = None,
    fixed_parameters: Point | None = None,
) -> str | None:
    """Why the campaign should stop, or None if it should go on.

    Args:
        client: A client with one of this package's strategies.
        rule: When to stop.
        scan_cost, simulation_cost, measurement_cost: As in `error_history`, for `max_cost`.
        fixed_parameters: As in `error_history`.

    Example:
        >>> from botorch_galvanic.ax import stop_reason
        >>> from botorch_galvanic.demo import example_client
        >>> from botorch_galvanic.learning import StopRule
        >>> stop_reason(example_client(), StopRule(budget=10))
        'The budget of 10 runs is spent.'
    """
    now, budget = snapshot_of(client), Budget(scan_cost, simulation_cost, rule, measurement_cost)
    campaign, fixed = now.campaign, now.inputs_in(fixed_parameters or {})
    rounds = rounds_with_results(campaign)[-rule.steps_read :]
    rows = history(campaign, budget, rounds, validate=False, fixed=fixed)
    return reason_to_stop(campaign, budget, rows)
