# %% [markdown]
# # A two-stage campaign in the Ax service loop
#
# We want a surrogate of the galvanic current between stainless steel and an aluminium alloy, over
# four inputs that cost very different amounts. Each new **environment** (temperature and chloride)
# needs polarization scans in the lab. Once those exist, each **geometry** (film thickness and
# cathode length) is one simulation.
#
# Ordinary Bayesian optimization would ask for a new scan with every run. A staggered campaign asks
# for a few environments, waits for the lab, and then spends many cheap runs in each.
#
# The built-in simulator stands in for both the lab and the solver here. Its kinetics are assumed,
# so **all data in this tutorial are synthetic**.

# %%
import logging
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.exceptions.core import DataRequiredError

from botorch_galvanic.ax import (
    attach_tables,
    compare_costs,
    error_history,
    more_geometries,
    read_tables,
    real_runs,
    save_client,
    staggered_strategy,
    stop_reason,
)
from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, assumed_current
from botorch_galvanic.learning import StopRule

SMOKE_TEST = os.environ.get("SMOKE_TEST")
N_GEOMETRIES, BUDGET = (3, 20) if SMOKE_TEST else (10, 230)

# Ax logs every trial.
logging.getLogger("ax.api.client").setLevel(logging.ERROR)

# %% [markdown]
# ## Set up the client
#
# Only the last call is from this package. The scales matter, because the campaign averages its
# error over each input's declared scale. A film from 7 µm to 50 mm needs a log scale, or the thin
# films would be neglected.
#
# Ax requires an objective. Here it only names the output to learn, and its direction makes no
# difference.

# %%
ranges = [
    RangeParameterConfig(name, bounds, "float", scaling="log" if name in LOG_INPUTS else None)
    for name, bounds in LARGE_BOX.items()
]
client = Client()
client.configure_experiment(ranges)
client.configure_optimization(objective="-current")
client.set_generation_strategy(
    staggered_strategy(["temperature", "chloride"], n_environments=4, n_geometries=N_GEOMETRIES)
)

# %% [markdown]
# ## Stage one: environments
#
# These trials hold only the costly parameters. With no data yet, they are spread out evenly.

# %%
environments = client.get_next_trials(max_trials=4)
pd.DataFrame(environments).T

# %% [markdown]
# Until a scan is back there is nothing useful to propose, and the strategy says so.

# %%
try:
    client.get_next_trials(max_trials=1)
except DataRequiredError as waiting:
    print(waiting)

# %% [markdown]
# ## Save while the lab is busy
#
# Scans take days, so you will want to close Python in the meantime. `save_client` writes Ax's own
# format, and never leaves half a file. The stock loader reads it in any
# process that has imported `botorch_galvanic.ax`.

# %%
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "campaign.json")
    save_client(client, path)
    del client
    client = Client.load_from_json_file(str(path))

# %% [markdown]
# ## Report what really happened
#
# The first scan went as planned. The second bath settled 1.7 °C too warm, and the model must learn
# from the temperature that was really used. The third electrode had a crevice. The fourth scan is
# not back yet.

# %%
as_planned, too_warm, spoiled, late = environments
client.complete_trial(as_planned)
measured = environments[too_warm]["temperature"] + 1.7
client.complete_trial(too_warm, raw_data={"temperature_measured": measured})
client.mark_trial_failed(spoiled)


# %% [markdown]
# ## Stage two: geometries
#
# Geometries come for the two environments that are complete, at their measured values. The late
# one gets its own when it arrives.


# %%
def simulate(trials):
    for index, parameters in trials.items():
        client.complete_trial(index, {"current": 1e3 * float(assumed_current(**parameters))})


simulate(client.get_next_trials(max_trials=4 * N_GEOMETRIES))
client.complete_trial(late)
simulate(client.get_next_trials(max_trials=4 * N_GEOMETRIES))

runs, _ = read_tables(client)
runs.groupby(["environment_id", "temperature", "chloride"])["current"].agg(["size", "min", "max"])

# %% [markdown]
# ## Go on until a rule says stop
#
# From now on a model guides the choice. Before each round we also ask whether a new environment is
# worth its price, with a scan costing as much as five simulations. If not, the round stays in the
# environments that we have. The campaign stops at an estimated error of 0.3 mA/m, or when the
# budget of runs is spent.

# %%
rule = StopRule(budget=BUDGET, target_error=0.3)
while (reason := stop_reason(client, rule)) is None:
    comparison = compare_costs(client, scan_cost=5, simulation_cost=1)
    print(comparison)
    if comparison.best == "environment":
        for index in client.get_next_trials(max_trials=4):
            client.complete_trial(index)
        simulate(client.get_next_trials(max_trials=4 * N_GEOMETRIES))
    else:
        simulate(more_geometries(client))
print(reason)

# %% [markdown]
# ## What was chosen
#
# Later geometries lean towards long cathodes. The current is larger there, and so is the error
# in mA/m.

# %%
runs, environments = read_tables(client)
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
colours = {"cmap": "viridis", "vmin": 1, "vmax": runs["round_index"].max()}
scanned = environments[environments["trial_status"] == "completed"]
left.scatter("temperature", "chloride", c="round_index", s=70, data=scanned, **colours)
left.set(xlabel="Temperature (°C)", ylabel="Chloride (mol/L)", yscale="log", title="Environments")
dots = right.scatter("film_thickness", "cathode_length", c="round_index", data=runs, **colours)
right.set(xlabel="Film thickness (m)", ylabel="Cathode length (m)", title="Geometries")
right.loglog()
figure.colorbar(dots, label="Round", ticks=runs["round_index"].unique())
plt.show()

# %% [markdown]
# ## How good is it?
#
# A real campaign has no test set, so `error_history` gives two estimates of the error. The stop
# rule uses the one from the model's own standard deviation (SD), which covers the whole domain but
# is only as good as the model. As a check, each environment is also predicted from the others,
# which is pessimistic while there are few of them. Here we can compare both with the true error,
# from the simulator.

# %%
generator = np.random.default_rng(0)
test = pd.DataFrame(
    {
        name: np.exp(generator.uniform(*np.log(bounds), 300))
        if name in LOG_INPUTS
        else generator.uniform(*bounds, 300)
        for name, bounds in LARGE_BOX.items()
    }
)
truth = 1e3 * assumed_current(**test)
predicted = np.array([answer["current"][0] for answer in client.predict(test.to_dict("records"))])
history = error_history(client)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.semilogy("runs", "validation_error", "o-", data=history, label="One environment left out")
left.semilogy("runs", "expected_error", "s-", data=history, label="From the model's SD")
left.semilogy(len(runs), np.abs(predicted - truth).mean(), "k*", ms=12, label="True, at the end")
left.set(xlabel="Runs", ylabel="Mean absolute error (mA/m)")
left.legend()
right.loglog(truth, predicted, ".")
right.axline((1, 1), (10, 10), color="grey", linestyle="--")
right.set(xlabel="Simulated current (mA/m)", ylabel="Predicted current (mA/m)")
plt.show()

# %% [markdown]
# ## Correct it with a few real couples
#
# More simulations cannot remove an error that they all share. Suppose that real couples draw more
# current than the simulator says, most of all when warm, and that an ammeter reads them to 5%.
# A choice parameter tells the two sources apart, and `real_runs` says which couples to build.


# %%
def real_current(temperature, **others):
    return 1e3 * assumed_current(temperature, **others) * (1.2 + (temperature - 20) / 50)


both = Client()
source = ChoiceParameterConfig("source", ["simulator", "lab"], "str", is_ordered=False)
both.configure_experiment([*ranges, source])
both.configure_optimization(objective="-current")
both.set_generation_strategy(
    staggered_strategy(["temperature", "chloride"], fidelity={"source": "lab"})
)
attach_tables(both, runs.assign(source="simulator"), environments)

errors, in_the_lab = [], test.assign(source="lab").to_dict("records")
for measured in range(3 if SMOKE_TEST else 7):
    for index, couple in real_runs(both, n_runs=1).items() if measured else ():
        del couple["source"]
        reading = real_current(**couple) * generator.normal(1, 0.05)
        both.complete_trial(index, {"current": float(reading)})
    predicted = [answer["current"][0] for answer in both.predict(in_the_lab)]
    errors.append(100 * np.abs(predicted / real_current(**test) - 1).mean())

figure, axis = plt.subplots(figsize=(6, 3.5), layout="constrained")
axis.plot(errors, "o-")
axis.set(xlabel="Couples measured", ylabel="Error against real couples (%)", ylim=(0, None))
plt.show()
