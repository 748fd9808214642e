# %% [markdown]
# # Learning from a pool, and predicting beyond it
#
# You have a table of 2,000 conditions that you could simulate, and time for about 150. Which do you
# run, when can you stop, and how far can you trust the result? This tutorial answers with data
# frames alone, in the manner of scikit-learn.
#
# The runs come from the built-in galvanic couple. Its kinetics are assumed, so **the data are
# synthetic**.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, SMALL_BOX, assumed_current
from botorch_galvanic.learning import (
    PoolLearner,
    StopRule,
    Surrogate,
    cross_validate,
    learn_pool,
    sobol_indices,
)

SMOKE_TEST = os.environ.get("SMOKE_TEST")
POOL, START, BUDGET = (200, 20, 30) if SMOKE_TEST else (2000, 30, 150)
generator = np.random.default_rng(0)


def conditions(n, box):
    """Random rows, spread evenly over each input's own scale."""
    return pd.DataFrame(
        {
            name: np.exp(generator.uniform(*np.log(ends), n))
            if name in LOG_INPUTS
            else generator.uniform(*ends, n)
            for name, ends in box.items()
        }
    )


def simulate(rows):
    """The current in mA/m."""
    return 1e3 * assumed_current(**rows)


def error(surrogate, rows):
    return np.abs(surrogate.predict(rows) - simulate(rows)).mean()


pool, test = conditions(POOL, SMALL_BOX), conditions(500, SMALL_BOX)
pool.head()

# %% [markdown]
# ## A surrogate from runs that you already have
#
# `Surrogate` takes and gives your units. Film thickness spans nearly three decades, and on a linear
# scale all the thin films would look like one point. So `fit` tries logarithms, and keeps those
# that explain the data better.

# %%
first = pool[:BUDGET]
unguided = Surrogate().fit(first, simulate(first))
print("Log inputs:", unguided.log_inputs_, "| log output:", unguided.log_output_)
print(f"Test error from {BUDGET} random runs: {error(unguided, test):.3f} mA/m")
unguided.predict_table(test[:3]).assign(truth=simulate(test[:3]))

# %% [markdown]
# ## Letting the model choose
#
# `learn_pool` starts with a space-filling design. It then picks the row that removes the most
# variance over the pool, one at a time, and calls your function for those rows only.
#
# A real study has no test set, so the history gives two estimates. `error` is what the model itself
# expects over the pool. `validation_error` predicts each of the chosen rows from the others.
# Those are the hardest to predict, so it runs high.


# %%
def label(rows):
    return simulate(pool.iloc[rows])


result = learn_pool(pool, label, budget=BUDGET, start=START)
surrogate, history = result.surrogate, result.history
print(f"Test error from {BUDGET} chosen runs: {error(surrogate, test):.3f} mA/m")

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.semilogy(history["runs"], history["validation_error"], "o-", label="validation_error")
left.semilogy(history["runs"], history["error"], "o-", label="error")
left.plot(BUDGET, error(surrogate, test), "k*", ms=12, label="Test error")
left.plot(BUDGET, error(unguided, test), "kx", ms=8, label="Test error, random runs")
left.set(xlabel="Runs", ylabel="Mean absolute error (mA/m)")
left.legend()
for rows, name, style in (
    (slice(None), "Pool", {"color": "0.8", "s": 4}),
    (result.indices[:START], "Start", {"s": 20}),
    (result.indices[START:], "Chosen", {"s": 20}),
):
    right.scatter("film_thickness", "cathode_length", data=pool.iloc[rows], label=name, **style)
right.set(xscale="log", yscale="log", xlabel="Film thickness (m)", ylabel="Cathode length (m)")
right.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
plt.show()

# %% [markdown]
# The chosen runs lean towards long cathodes. The current is largest there, so that is where a
# given relative error costs the most mA/m.
#
# ## When to stop
#
# A budget is only an upper limit. A `StopRule` ends the loop once the expected error meets a target
# in your units, or has stopped falling.

# %%
rule = StopRule(target_error=0.2, saturation=0.05)
early = learn_pool(pool, label, budget=BUDGET, start=START, stop=rule)
print(early.reason)
print(f"{len(early.indices)} runs, test error {error(early.surrogate, test):.3f} mA/m")

# %% [markdown]
# ## When results arrive later
#
# If the runs go to a cluster, use `PoolLearner`. Rows that you asked for count as pending, so the
# next request avoids them and their neighbours. Tell results in any order, and discard failures.

# %%
learner = PoolLearner(pool, n_start=START)
rows = learner.ask(START)
learner.tell(rows, label(rows))

monday, tuesday = learner.ask(5), learner.ask(5)
learner.tell(tuesday, label(tuesday))
learner.discard(monday[:1])
print(f"{len(learner.indices)} rows are labelled, and {learner.pending} are pending.")

# %% [markdown]
# ## Checking the surrogate
#
# `cross_validate` leaves out a tenth of the runs at a time, and predicts them from the rest. Look
# at the coverage as well as the error: about 95% of the runs should lie in their intervals. If
# several runs share one lab scan, pass `environment=["temperature", "chloride"]`, so that they are
# left out together.
#
# `sobol_indices` splits the variance of the prediction among the inputs. An input's first-order
# index is the share that it causes alone. Its total adds the share that it causes together with
# other inputs.

# %%
validation = cross_validate(surrogate, folds=10)
print(validation)

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
held = validation.predictions
left.vlines(
    held["observed"], held["low"] - held["observed"], held["high"] - held["observed"], "0.8"
)
left.plot(held["observed"], validation.errors, ".")
left.axhline(0, color="black", lw=1)
left.set(xscale="log", xlabel="Current (mA/m)", ylabel="Held-out error, 95% interval (mA/m)")
sobol_indices(surrogate).plot.barh(x="input", ax=right, xlabel="Share of the variance", ylabel="")
plt.show()

# %% [markdown]
# ## Beyond the data
#
# Validation speaks only for the box that the runs cover. Below, the cathode grows to twice the
# longest in the pool, and the chloride falls to under a third of the lowest. `predict_table` flags
# each row that lies beyond the runs in any input.

# %%
centre = {"temperature": 35.0, "chloride": 2.0, "film_thickness": 1e-3, "cathode_length": 0.2}
sweeps = {"cathode_length": "Cathode length (m)", "chloride": "Chloride (mol/L)"}
_, panels = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for panel, (name, title) in zip(panels, sweeps.items(), strict=True):
    x = np.linspace(*LARGE_BOX[name], 200)
    sweep = pd.DataFrame(centre | {name: x})
    table = surrogate.predict_table(sweep)
    panel.plot(x, simulate(sweep), "k--", label="Truth")
    panel.plot(x, table["predicted"], label="Surrogate")
    panel.fill_between(x, table["low"], table["high"], color="C0", alpha=0.25, label="95% interval")
    shade = {"transform": panel.get_xaxis_transform(), "color": "C3", "alpha": 0.1}
    panel.fill_between(x, 0, 1, where=table["outside"], label="Flagged as outside", **shade)
    panel.set(xlabel=title, ylabel="Current (mA/m)")
panel.legend()
plt.show()

# %% [markdown]
# The error grows outside, and the intervals widen with it. But they were calibrated inside, and a
# model cannot know of physics that its data never showed. So heed the flag, however narrow the
# interval is.
#
# The cure is a few runs out there. We pool the old runs with candidates from the large box, tell
# the learner what we know, and ask for 40 more.

# %%
wide = pd.concat([pool.iloc[result.indices], conditions(POOL, LARGE_BOX)], ignore_index=True)
learner = PoolLearner(wide, n_start=START)
learner.tell(np.arange(BUDGET), result.labels)
for _ in range(4):
    rows = learner.ask(10)
    learner.tell(rows, simulate(wide.iloc[rows]))

far = conditions(1000, LARGE_BOX)
truth, flagged = simulate(far), surrogate.is_outside(far)
summary = {}
for name, model in (("Before", surrogate), ("After 40 runs", learner.surrogate)):
    low, high = model.predict_interval(far)
    for part, rows in (("inside", ~flagged), ("outside", flagged)):
        summary[name, part] = {
            "Error (mA/m)": error(model, far[rows]),
            "In the 95% interval": np.mean(((low <= truth) & (truth <= high))[rows]),
        }
pd.DataFrame(summary).T.round(3)

# %% [markdown]
# Here any row could be run at the same cost. When temperature and chloride each need a lab scan,
# use the staggered strategy of the tutorial `ax_campaign`.
#
# ## Keeping the result
#
# A surrogate saves as JSON. Loading it runs no code from the file.

# %%
with tempfile.TemporaryDirectory() as folder:
    learner.surrogate.save(Path(folder, "surrogate.json"))
    loaded = Surrogate.load(Path(folder, "surrogate.json"))
print(f"Test error of the loaded surrogate: {error(loaded, test):.3f} mA/m")
