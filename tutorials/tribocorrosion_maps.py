# %% [markdown]
# # Mapping tribocorrosion regimes with few tests
#
# A metal that is rubbed in a corrosive liquid loses mass by wear, $K_w$, and by corrosion, $K_c$.
# Their ratio says which remedy will work: a harder surface where wear dominates, a more noble one
# where corrosion does. The ratio is divided into four *regimes*, from pure wear to pure corrosion.
# A mechanism map shows which regime holds under which working conditions.
#
# Each test takes hours, so we start from 12, and let the map choose the next ones.
# **All data here are synthetic**, from a model of wear and repassivation. That lets us compare
# each map with the truth.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from botorch_galvanic.tribocorrosion import (
    EXAMPLE_BOUNDS,
    REGIMES,
    ClusterMap,
    RegimeMap,
    example_losses,
    example_tests,
    map_file,
    mass_balance,
    regime,
)

ROUNDS = 1 if os.environ.get("SMOKE_TEST") else 3
CONDITIONS = list(EXAMPLE_BOUNDS)

tests = example_tests(12)
tests[CONDITIONS].join(mass_balance(tests["Kw (mg)"], tests["Kc (mg)"]))

# %% [markdown]
# ## A map that knows where it is unsure
#
# A classifier would see only each test's regime. `RegimeMap` fits a Gaussian process to
# $\log(K_c / K_w)$ itself, so every test also says how far away the next boundary is. That gives
# each regime a probability, which we draw as the strength of its colour.

# %%
axes = [np.linspace(*EXAMPLE_BOUNDS[name], 120) for name in CONDITIONS]
grid = pd.DataFrame(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2), columns=CONDITIONS)
true_losses = example_losses(grid)
truth = regime(true_losses["Kw (mg)"], true_losses["Kc (mg)"])
colours = ListedColormap(["#0072B2", "#56B4E9", "#E69F00", "#D55E00"])


def fit(model, tests):
    return model.fit(tests[CONDITIONS], tests["Kw (mg)"], tests["Kc (mg)"])


def draw(ax, title, regimes, probability=1.0):
    image = colours(pd.Index(REGIMES).get_indexer(regimes))
    image[:, 3] = np.clip(2 * probability - 1, 0, 1)
    extent = np.ravel(list(EXAMPLE_BOUNDS.values()))
    ax.imshow(image.reshape(120, 120, 4), origin="lower", extent=extent, aspect="auto")
    ax.set(title=title, xlabel=CONDITIONS[0], ylabel=CONDITIONS[1])


def compare(model, tests, suggested=None):
    table = model.predict_table(grid)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    draw(left, "The truth", truth)
    title = f"{len(tests)} tests: {np.mean(table['regime'] != truth):.1%} of the area is wrong"
    draw(right, title, table["regime"], table["probability"])
    right.plot(*tests[CONDITIONS].to_numpy().T, "ko", clip_on=False)
    if suggested is not None:
        right.plot(*suggested.to_numpy().T, "w*", markersize=15, mec="k", clip_on=False)
    keys = [plt.Rectangle((0, 0), 1, 1, color=colour) for colour in colours.colors]
    figure.legend(keys, REGIMES, loc="outside lower center", ncols=4)
    plt.show()


model = fit(RegimeMap(bounds=EXAMPLE_BOUNDS), tests)
compare(model, tests, suggested=model.suggest(4))

# %% [markdown]
# ## Let the map choose the next tests
#
# The stars are the four tests that would together do most to settle the pale boundaries. They come
# from the planner's threshold goal, and can run in parallel. Here the synthetic model stands in for
# the lab, with 10% scatter.

# %%
random = np.random.default_rng(1)
for _ in range(ROUNDS):
    batch = model.suggest(4)
    results = example_losses(batch) * random.lognormal(0, 0.1, (4, 4))
    tests = pd.concat([tests, batch.join(results).assign(source="synthetic")], ignore_index=True)
    model = fit(model, tests)
compare(model, tests)

# %% [markdown]
# In the lab there is no truth to compare with, so predict each test from the others. Expect a
# modest score: we placed tests on the boundaries, where scatter alone decides their regime.

# %%
held_out = model.cross_validate()
pd.crosstab(held_out["observed"], held_out["predicted"])

# %% [markdown]
# ## A mistyped loss
#
# One misplaced decimal point would bend the whole map. Here we make one test's wear ten times too
# large. The map leaves that test out and names it as a *slip*, until we correct it or pass it as
# `confirmed`. With so few tests, about one such slip in ten passes for a real feature, so still
# check your table.

# %%
mistyped = tests.copy()
mistyped.loc[3, "Kw (mg)"] *= 10
mistyped.iloc[fit(RegimeMap(bounds=EXAMPLE_BOUNDS), mistyped).suspects_]

# %% [markdown]
# ## The cluster map
#
# `ClusterMap` is the method of Ramachandran (2020). K-means groups the tests by their losses, and
# a support vector machine spreads the groups over the conditions. It answers another question:
# which conditions behave alike, in the size of the loss as well as in its kind.

# %%
clusters = fit(ClusterMap(), tests)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
clusters.selection_.plot(x="K", y="silhouette", marker="o", ax=left, title="Choosing K")
for name, rows in tests.groupby(clusters.classes_[clusters.labels_]):
    right.scatter(rows["Kw (mg)"], rows["Kc (mg)"], label=name)
right.set(xlabel="Kw (mg)", ylabel="Kc (mg)", title="The clusters")
right.legend()
plt.show()

# %% [markdown]
# ## Everything on one page
#
# `map_file` is the command `botorch-galvanic map`. It adds wastage and synergy maps, and writes a
# page that opens offline. The plotly figures are in `result.maps.figures`.

# %%
with tempfile.TemporaryDirectory() as folder:
    tests.to_csv(Path(folder, "tests.csv"), index=False)
    result = map_file(Path(folder, "tests.csv"), x="load", y="potential", out=folder)
result.maps.suggestions
