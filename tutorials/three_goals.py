# %% [markdown]
# # Three goals in a bakery
#
# A bakery is developing a loaf. The oven takes an hour to settle at a new **temperature**, so that
# input is costly. Once it is hot, four tins go in together, and each can have its own **time**.
# Every loaf gets a **quality** score, and has some **moisture** left.
#
# The same few bakes can answer three different questions:
#
# 1. *Accuracy:* what is the quality for any recipe?
# 2. *Threshold:* which recipes score at least 60?
# 3. *Optimum:* which recipe is best, if the loaf must keep 36% moisture? What does more
#    moisture cost? And which recipe gives exactly the loaf that a customer wants?
#
# This tutorial asks each of them through Ax. The oven is a made-up formula, so **the data are
# synthetic**.

# %%
import logging
import os
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig

from botorch_galvanic.ax import (
    error_history,
    fitted_surrogate,
    next_batch,
    staggered_strategy,
    stop_reason,
)
from botorch_galvanic.learning import StopRule

# Ax logs every trial.
logging.getLogger("ax.api.client").setLevel(logging.ERROR)
# Among the first few loaves, one on the peak is named as doubtful. A formula makes no slips.
warnings.filterwarnings("ignore", ".* but is kept, as it may be right")
ROUNDS = 3 if os.environ.get("SMOKE_TEST") else 7


def bake(temperature, time):
    """The quality score, and the moisture in per cent."""
    doneness = np.log(time / 30) + (temperature - 200) / 70
    crust = (temperature - 215) / 60
    quality = 95 / (1 + np.abs(doneness / 0.45) ** 3 + 2 * crust**2) - 12 * np.sin(time / 5) ** 2
    return {"quality": quality, "moisture": 34 - 9 * doneness + 2 * crust}


temperatures, times = np.meshgrid(np.linspace(160, 250, 91), np.linspace(12, 60, 97))
grid = pd.DataFrame({"temperature": temperatures.ravel(), "time": times.ravel()})
truth = pd.DataFrame(bake(**grid))

# %% [markdown]
# ## One loop for every goal
#
# A round has two batches. The first holds the oven's setting, and the second the four tins.
# `revisit=True` says that a temperature costs each time it is set, and may be set again. The dial
# has steps of 5 °C, and the planner keeps to them.


# %%
def campaign(objective="quality", constraints=None, **goal):
    client = Client()
    client.configure_experiment(
        [
            RangeParameterConfig("temperature", (160, 250), "float", step_size=5),
            RangeParameterConfig("time", (12, 60), "float"),
        ]
    )
    client.configure_optimization(objective, outcome_constraints=constraints)
    client.set_generation_strategy(
        staggered_strategy(["temperature"], n_environments=1, n_geometries=4, revisit=True, **goal)
    )
    loaves = []
    for _ in range(ROUNDS):
        for trial in next_batch(client):
            client.complete_trial(trial)  # The oven is hot.
        for trial, recipe in next_batch(client).items():
            result = {name: float(value) for name, value in bake(**recipe).items()}
            client.complete_trial(trial, result)
            loaves.append(recipe | result)
    return client, pd.DataFrame(loaves)


def draw(loaves, values, label, contour=None, level=None):
    _, axes = plt.subplots(figsize=(6.5, 4), layout="constrained")
    shading = axes.pcolormesh(temperatures, times, np.reshape(values, times.shape), cmap="YlGnBu")
    plt.colorbar(shading, label=label)
    if contour is not None:
        axes.contour(temperatures, times, np.reshape(contour, times.shape), [level], colors="red")
    axes.scatter("temperature", "time", data=loaves, color="white", edgecolor="k", clip_on=False)
    axes.set(xlabel="Temperature (°C)", ylabel="Time (min)")
    plt.show()


# %% [markdown]
# ## Accuracy
#
# This is the default goal. The loaves, shown as dots, spread over the whole map.

# %%
accurate, loaves = campaign()
predicted = fitted_surrogate(accurate).predict(grid)
print(f"Mean error of the map: {np.abs(predicted - truth['quality']).mean():.2f} points")
draw(loaves, predicted, "Predicted quality")

# %% [markdown]
# If only the hot, quick bakes will ever be sold, say so with `where`: a table of the recipes that
# matter. The same number of loaves then gives a better map there.

# %%
quick = grid.query("temperature >= 220 and time <= 30")
focused, loaves = campaign(where=quick)
for name, client in {"the whole map": accurate, "the quick bakes": focused}.items():
    miss = fitted_surrogate(client).predict(quick) - truth["quality"][quick.index]
    print(f"Learning {name} leaves an error of {miss.abs().mean():.2f} points in the quick bakes.")
draw(loaves, fitted_surrogate(focused).predict(grid), "Predicted quality")

# %% [markdown]
# ## A threshold
#
# For a shop it is enough to know which recipes score 60. Now the later loaves go to the edge of
# that region. The red line is the true edge, which the planner never sees.

# %%
passing, loaves = campaign(goal="threshold", threshold=60)
for name, client in {"accuracy": accurate, "threshold": passing}.items():
    wrong = (fitted_surrogate(client).predict(grid) < 60) != (truth["quality"] < 60)
    print(f"With the {name} goal, {wrong.mean():.2%} of the recipes are on the wrong side.")
chance = 1 - fitted_surrogate(passing).probability_below(grid, 60)
draw(loaves, chance, "Chance of at least 60", truth["quality"], 60)

# %% [markdown]
# A real bakery does not know the truth, so each goal estimates its own error. Here that is the
# share of the recipes on the wrong side, and a `StopRule` can hold it to a target.

# %%
print(stop_reason(passing, StopRule(target_error=0.02)) or "Bake some more.")
error_history(passing)[["round", "runs", "error"]].tail(4)

# %% [markdown]
# ## An optimum, within a limit
#
# The optimum goal follows the direction of Ax's objective, and its outcome constraints. Loaves
# above the red line are too dry. The best allowed one lies on that line, beside the peak.

# %%
best, loaves = campaign(constraints=["moisture >= 36"], goal="optimum")
print(f"The best allowed quality on the grid: {truth.query('moisture >= 36')['quality'].max():.1f}")
draw(loaves, truth["quality"], "True quality", truth["moisture"], 36)
loaves.query("moisture >= 36").nlargest(3, "quality")

# %% [markdown]
# This goal's error is the expected regret: how many points better than the best loaf so far the
# best possible one is thought to be.

# %%
error_history(best)[["round", "runs", "error"]].tail(4)

# %% [markdown]
# ## A trade-off
#
# With two objectives, the same goal traces the Pareto front: the loaves that cannot gain quality
# without losing moisture. A constraint on an objective says where the front stops to matter.

# %%
trading, loaves = campaign("quality, moisture", ["quality >= 30", "moisture >= 33"], goal="optimum")
front = truth.sort_values("moisture", ascending=False)
front = front[front["quality"] == front["quality"].cummax()]
_, axes = plt.subplots(figsize=(6.5, 4), layout="constrained")
axes.plot("moisture", "quality", "r-", data=front, label="True front")
axes.plot("moisture", "quality", "ko", data=loaves, fillstyle="none", label="Loaves")
axes.set(xlabel="Moisture (%)", ylabel="Quality")
axes.legend()
plt.show()

# %% [markdown]
# ## A target
#
# To match a rival's loaf, give its values. The best trial is then the one that comes nearest.

# %%
rival = {"quality": 60, "moisture": 37}
matching, _ = campaign("quality, moisture", goal="optimum", target=rival)
((recipe, *_),) = matching.get_pareto_frontier()
pd.Series(recipe | bake(**recipe)).round(1)

# %% [markdown]
# ## Which to choose
#
# Ask for no more than your question needs. A threshold or an optimum needs fewer runs
# than a whole map does, but its surrogate is accurate only near the edge or the peak. To map
# quality and moisture together, pass `metric=["quality", "moisture"]`.
# [Planning](../docs/planning.md) explains how each goal scores a batch.
