"""Things to do with a running campaign that the stock `Client` has no method for."""

from collections.abc import Iterable

from ax.api.client import Client
from ax.core.base_trial import BaseTrial
from ax.generation_strategy.generation_strategy import GenerationStrategy

from botorch_galvanic.ax.compat.client import experiment_of, renew, strategy_of, update_database
from botorch_galvanic.ax.nodes import front_if_ours, front_of, snapshot_of
from botorch_galvanic.ax.notes import NOTE_KEY, is_environment_trial
from botorch_galvanic.ax.storage import make_predictive, restore_digits
from botorch_galvanic.ax.trials import latest_results
from botorch_galvanic.campaign.budget import Budget
from botorch_galvanic.campaign.planning import Planning
from botorch_galvanic.campaign.records import having
from botorch_galvanic.campaign.schedule import ENVIRONMENT
from botorch_galvanic.checks import checked_count
from botorch_galvanic.space import Point


def next_batch(client: Client) -> dict[int, Point]:
    """`client.get_next_trials` for the whole batch that is due under one of our strategies.

    Example:
        >>> from botorch_galvanic.ax import next_batch
        >>> from botorch_galvanic.demo import example_client
        >>> len(next_batch(example_client()))
        2
    """
    batch = snapshot_of(client).next_batch({})
    return client.get_next_trials(len(batch.proposals))  # type: ignore[return-value]


def next_stage(client: Client) -> str:
    """What the `client`'s next batch holds: "environments" or "runs". It creates no trial.

    As `get_next_trials` does, it raises `DataRequiredError` while the batch waits for results.

    Example:
        >>> from botorch_galvanic.ax import next_stage
        >>> from botorch_galvanic.demo import example_client
        >>> next_stage(example_client())
        'environments'
    """
    batch = snapshot_of(client).next_batch({})
    return "environments" if batch.stage == ENVIRONMENT else "runs"


def is_environment(client: Client, trial_index: int) -> bool:
    """Whether the `client`'s trial `trial_index` is an environment to measure, and not a run.

    Example:
        >>> from botorch_galvanic.ax import is_environment
        >>> from botorch_galvanic.demo import example_client
        >>> is_environment(example_client(), 0)
        False
    """
    return is_environment_trial(_trial(client, trial_index))


def more_geometries(
    client: Client, n_runs: int | None = None, environments: Iterable[int] | None = None
) -> dict[int, Point]:
    """Start a round without new environments: runs in the measured ones where they teach most.

    Args:
        client: A client with a staggered strategy, and no batch left to hand out.
        n_runs: The runs in all. By default, as many as in an ordinary round.
        environments: The trial indices of the environments to choose among. By default, all that
            are completed, and those of attached runs.

    Example:
        >>> from botorch_galvanic.ax import more_geometries
        >>> from botorch_galvanic.demo import example_client
        >>> len(more_geometries(example_client(), n_runs=3))
        3
    """
    front, planning = front_of(client), planning_among(client, environments, Budget())
    if snapshot_of(client).open_batch or planning.records.awaiting_runs:
        raise ValueError("The current round has trials left. Get them with get_next_trials first.")
    n_runs = front.settings.round_size if n_runs is None else checked_count(n_runs, "n_runs")
    if not (batch := planning.more_geometries(n_runs)).proposals:
        raise ValueError("There is no measured environment with a geometry left to run.")
    with front.handing_out(batch):
        return next_batch(client)


def real_runs(client: Client, n_runs: int = 4) -> dict[int, Point]:
    """Trials to measure on the real thing, where they teach most. No round waits for them.

    Args:
        client: A client whose strategy has a `fidelity`.
        n_runs: How many.

    Example:
        >>> from ax.api.client import Client
        >>> from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
        >>> from botorch_galvanic.ax import one_stage_strategy, real_runs
        >>> client = Client()
        >>> source = ChoiceParameterConfig("source", ["model", "lab"], "str", is_ordered=False)
        >>> client.configure_experiment([RangeParameterConfig("gap", (1, 9), "float"), source])
        >>> client.configure_optimization("current")
        >>> client.set_generation_strategy(one_stage_strategy(5, fidelity={"source": "lab"}))
        >>> for trial, run in client.get_next_trials(5).items():
        ...     _ = client.complete_trial(trial, {"current": 1 / run["gap"]})
        >>> [run["source"] for run in real_runs(client, n_runs=2).values()]
        ['lab', 'lab']
    """
    if (fidelity := snapshot_of(client).parameters.fidelity) is None:
        raise ValueError(
            "real_runs needs a choice parameter that tells a measurement from a simulation. "
            'Name it in the strategy, as fidelity={"source": "lab"}.'
        )
    count = checked_count(n_runs, "n_runs")
    return client.get_next_trials(count, fidelity.label(real=True))  # type: ignore[return-value]


def discard_trial(client: Client, trial_index: int) -> None:
    """Mark a trial failed even if it is completed, which `mark_trial_failed` refuses.

    Args:
        client: A client with any strategy.
        trial_index: The trial. An environment's runs stay unless they are discarded too.

    Example:
        >>> from botorch_galvanic.ax import discard_trial, read_tables
        >>> from botorch_galvanic.demo import example_client
        >>> discard_trial(client := example_client(), 3)
        >>> read_tables(client)[0].loc[3, "trial_status"]
        'failed'
    """
    _trial(client, trial_index).mark_failed(reason="Discarded", unsafe=True)
    update_database(client)


def confirm_trial(client: Client, trial_index: int) -> None:
    """Vouch for a run's results, so that they are never set aside as slips.

    Args:
        client: A client with any strategy.
        trial_index: The run. A value that is attached to it later is judged afresh.

    Example:
        >>> from botorch_galvanic.ax import confirm_trial
        >>> from botorch_galvanic.demo import example_client
        >>> confirm_trial(example_client(), 3)
    """
    restore_digits(client)
    trial = _trial(client, trial_index)
    reported = latest_results(experiment_of(client).lookup_data([trial_index])).values()
    values = {name: mean for results in reported for name, (mean, _) in results.items()}
    if not values:
        raise ValueError(f"Trial {trial_index} has no result to confirm.")
    known = trial.run_metadata.get(NOTE_KEY, {})
    trial.update_run_metadata({NOTE_KEY: known | {"confirmed": values}})
    update_database(client)
    if front := front_if_ours(client):
        front.forget()


def switch_strategy(client: Client, strategy: GenerationStrategy) -> GenerationStrategy | None:
    """`client.set_generation_strategy`, after which `predict` works at once.

    Args:
        client: A client with any strategy, or none.
        strategy: The new one, stock or this package's.

    Returns:
        The former strategy, to switch back to.

    Example:
        >>> from botorch_galvanic.ax import one_stage_strategy, switch_strategy
        >>> from botorch_galvanic.demo import example_client
        >>> switch_strategy(example_client(), one_stage_strategy()).name
        'Staggered'
    """
    restore_digits(client)
    former = strategy_of(client)
    renew(strategy)
    client.set_generation_strategy(strategy)
    make_predictive(client)
    return former


def planning_among(client: Client, environments: Iterable[int] | None, budget: Budget) -> Planning:
    """For further runs in the environments of these trials, or in any that is measured."""
    campaign = snapshot_of(client).campaign
    if not campaign.space.costly:
        raise ValueError("A one-stage strategy has no environments.")
    among = None if environments is None else set(environments)
    measured = [entry.id for entry in having("done", campaign.records.environments)]
    if unknown := sorted((among or set()) - set(measured)):
        raise ValueError(f"Trials {unknown} are not completed environments: {measured} are.")
    return Planning(campaign, budget, among=among)


def _trial(client: Client, index: int) -> BaseTrial:
    if index not in (trials := experiment_of(client).trials):
        raise ValueError(f"There is no trial {index}: the experiment has {len(trials)}.")
    return trials[index]
