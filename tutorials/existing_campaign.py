# %% [markdown]
# # Adding active learning to an existing campaign
#
# An optimizer spends its runs near the optimum, so its model knows little about the rest of the
# domain. That is right until someone asks "what if?" about a point far away. This tutorial takes a
# running Ax optimization, switches it to active learning for two rounds, and switches back.
#
# The problem is a made-up chemical reactor, so **the data are synthetic**. A reagent turns into the
# product, which itself decays. Loading a `catalyst` and settling the `temperature` takes half a
# day. The residence `time` and the reagent's `excess` are set by two pumps in seconds.

# %%
import logging
import os
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from ax.adapter.registry import Generators
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.generation_strategy.generation_node import GenerationNode
from ax.generation_strategy.generation_strategy import GenerationStrategy
from ax.generation_strategy.generator_spec import GeneratorSpec

from botorch_galvanic.acquisition import VarianceReduction
from botorch_galvanic.ax import next_batch, one_stage_strategy, staggered_strategy, switch_strategy

SMOKE_TEST = os.environ.get("SMOKE_TEST")
N_OPTIMIZATION, N_GEOMETRIES, N_ROUNDS = (6, 2, 1) if SMOKE_TEST else (25, 8, 2)
logging.getLogger("ax.api.client").setLevel(logging.ERROR)
# Stock optimization warns as its exact runs pile up at the optimum.
warnings.filterwarnings("ignore", message="A not p.d.|Optimization failed")

ACTIVITY = {"Pd": 1.6, "Pt": 1.0, "Ni": 0.5}


def product_yield(catalyst, temperature, time, excess):
    forming = 0.1 * ACTIVITY[catalyst] * excess * np.exp((temperature - 80) / 35)
    decaying = 0.015 * np.exp((temperature - 80) / 22)
    share = (np.exp(-decaying * time) - np.exp(-forming * time)) * forming / (forming - decaying)
    return 100 * float(share)


client = Client(random_seed=0)
client.configure_experiment(
    [
        ChoiceParameterConfig("catalyst", list(ACTIVITY), "str", is_ordered=False),
        RangeParameterConfig("temperature", (40, 120), "float", step_size=5),
        RangeParameterConfig("time", (1, 60), "float", scaling="log"),
        RangeParameterConfig("excess", (1, 3), "float"),
    ]
)
client.configure_optimization(objective="product_yield")
client.configure_generation_strategy(initialization_budget=5, initialization_random_seed=0)


def run(trials):
    for index, parameters in trials.items():
        client.complete_trial(index, {"product_yield": product_yield(**parameters)})


# %% [markdown]
# ## The campaign so far
#
# This is stock Ax. To see how well it knows the reactor as a whole, we compare `client.predict`
# with the truth at random settings.

# %%
for _ in range(N_OPTIMIZATION):
    run(client.get_next_trials(max_trials=1))

generator = np.random.default_rng(0)
test = [
    {
        "catalyst": str(generator.choice(list(ACTIVITY))),
        "temperature": float(generator.choice(np.arange(40, 125, 5))),
        "time": 60 ** generator.random(),
        "excess": generator.uniform(1, 3),
    }
    for _ in range(300)
]
truth = np.array([product_yield(**point) for point in test])


def predicted():
    return np.array([answer["product_yield"][0] for answer in client.predict(test)])


stages = {"After optimizing": predicted()}

# %% [markdown]
# ## Switch to staggered rounds
#
# `switch_strategy` returns the old strategy, so that we can go back. All trials stay, and the new
# strategy plans around them. An "environment" is whatever is costly to change, here a catalyst at a
# temperature. A round has two stages: first the environments, and then the runs in each.
# `next_batch` gives all the trials of the stage that is due. `output_bounds` keeps the predicted
# yield between 0 and 100%.

# %%
optimizer = switch_strategy(
    client,
    staggered_strategy(
        ["catalyst", "temperature"],
        n_environments=3,
        n_geometries=N_GEOMETRIES,
        output_bounds=(0, 100),
    ),
)
for _ in range(N_ROUNDS):
    for index, setup in next_batch(client).items():
        print(setup)
        client.complete_trial(index)
    run(next_batch(client))
stages["After active learning"] = predicted()

# %% [markdown]
# The predictions improve for three reasons: there are more runs, they lie where the model was
# unsure, and `predict` now uses this package's model. It all took only a few changes of set-up.

# %%
figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for axis, (title, values) in zip(axes, stages.items(), strict=True):
    axis.plot(truth, values, ".")
    axis.axline((0, 0), slope=1, color="grey", linestyle="--")
    axis.set(title=f"{title}: error {np.abs(values - truth).mean():.1f}", xlabel="True yield (%)")
axes[0].set_ylabel("Predicted yield (%)")
plt.show()

# %% [markdown]
# ## When nothing is costly
#
# The one-stage strategy chooses all inputs together.

# %%
switch_strategy(client, one_stage_strategy(batch_size=N_GEOMETRIES))
batch = next_batch(client)
run(batch)
pd.DataFrame(batch.values(), index=batch)

# %% [markdown]
# To keep Ax's own model and optimizer and change only the goal, give a stock node one of the
# acquisition functions.

# %%
spec = GeneratorSpec(Generators.BOTORCH_MODULAR, {"botorch_acqf_class": VarianceReduction})
switch_strategy(client, GenerationStrategy(nodes=[GenerationNode("VarianceReduction", [spec])]))
run(client.get_next_trials(max_trials=1))

# %% [markdown]
# ## Back to optimizing
#
# The optimizer now has every run to draw on. It ignores the environment trials, which have no
# yield. The plot shows the difference: optimization stays near the top, and active learning goes
# wherever the model is unsure.

# %%
switch_strategy(client, optimizer)
for _ in range(1 if SMOKE_TEST else 4):
    run(client.get_next_trials(max_trials=1))
print(client.get_best_parameterization(use_model_predictions=False)[0])

figure, axis = plt.subplots(figsize=(10, 4), layout="constrained")
trials = client.summarize().dropna(subset="product_yield")
for node, rows in trials.groupby("generation_node", sort=False):
    axis.plot(rows["trial_index"], rows["product_yield"], "o", label=node)
axis.set(xlabel="Trial", ylabel="Yield (%)")
figure.legend(loc="outside right upper", title="Chosen by")
plt.show()
