"""Small campaigns on a smooth function with two costly inputs and two cheap ones."""

import numpy as np
import pandas as pd
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig

from botorch_galvanic.ax import attach_tables, staggered_strategy

BOX = {"temperature": (20, 50), "chloride": (0.3, 5), "film": (1e-5, 1e-2), "length": (0.1, 1)}
LOG = ["chloride", "film"]
COSTLY = ["temperature", "chloride"]


def current(temperature, chloride, film, length, **others):
    wave = 1.3 + np.sin(temperature / 9 + 3 * length)
    return 0.02 * np.exp(temperature / 25) * chloride**0.4 * film**0.3 * wave


def ranges():
    return [
        RangeParameterConfig(name, bounds, "float", scaling="log" if name in LOG else None)
        for name, bounds in BOX.items()
    ]


def random_runs(n, seed=0, scale=1.0):
    generator = np.random.default_rng(seed)
    runs = pd.DataFrame(
        {
            name: np.exp(generator.uniform(*np.log(bounds), n))
            if name in LOG
            else generator.uniform(*bounds, n)
            for name, bounds in BOX.items()
        }
    )
    return runs.assign(current=scale * current(**runs))


def configured(parameters=None, constraints=None, storage=None, objective="-current"):
    client = Client(storage_config=storage, random_seed=0)
    client.configure_experiment(parameters or ranges(), constraints, name="campaign")
    client.configure_optimization(objective)
    return client


def campaign(runs=20, scale=1.0, client=None, costly=COSTLY, sizes=(2, 3), **options):
    client = client or configured()
    client.set_generation_strategy(staggered_strategy(costly, *sizes, **options))
    if runs:
        attach_tables(client, random_runs(runs, scale=scale))
    return client


def unrefined(*arguments, **options):
    """Four times as quick to plan, for tests of the bookkeeping and not of where the points go."""
    return campaign(*arguments, refine=False, **options)


def measure(client, environments):
    for trial in environments:
        client.complete_trial(trial)
    return environments


def simulate(client, runs, function=current, scale=1.0):
    for trial, parameters in runs.items():
        client.complete_trial(trial, {"current": float(scale * function(**parameters))})
    return runs


def play_round(client, function=current, scale=1.0):
    environments = measure(client, client.get_next_trials(100))
    return environments, simulate(client, client.get_next_trials(100), function, scale)


def frame(trials):
    return pd.DataFrame.from_dict(trials, orient="index")


def predictions(client, runs, metric="current"):
    """Means and SEMs at the rows of `runs`."""
    answers = client.predict(runs[[*BOX]].to_dict("records"))
    return np.array([answer[metric] for answer in answers]).T
