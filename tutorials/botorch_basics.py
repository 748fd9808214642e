# %% [markdown]
# # Active learning in plain BoTorch
#
# An optimizer asks where a function is best. Active learning asks where the next run would teach
# most about the function *everywhere*. This tutorial shows the acquisition functions that do so,
# and the staggered model, on a made-up function of two inputs that we can draw.
#
# Think of the first input as a temperature that takes a day to set, and of the second as a length
# that costs nothing to change. All data here are synthetic.

# %%
import os

import matplotlib.pyplot as plt
import torch
from botorch.acquisition.fixed_feature import FixedFeatureAcquisitionFunction
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from botorch.utils.sampling import draw_sobol_samples

from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD, VarianceReduction
from botorch_galvanic.design import maxpro, weighted_kmeans_batch
from botorch_galvanic.models import StaggeredModel, fit_gp

SMOKE_TEST = os.environ.get("SMOKE_TEST")
SIDE, N_ROUNDS, N_REPEATS = (15, 2, 1) if SMOKE_TEST else (60, 7, 8)
# Stop a little short of each peak, where round-off in the information gain stalls the line search.
SEARCH = {"num_restarts": 2 if SMOKE_TEST else 8, "raw_samples": 128, "options": {"pgtol": 1e-4}}
torch.manual_seed(0)

bounds = torch.tensor([[0.0, 0.0], [1.0, 1.0]], dtype=torch.float64)


def f(X):
    temperature, length = X[..., :1], X[..., 1:]
    return torch.sin(7 * temperature) * (1 + length) + torch.cos(5 * length + 3 * temperature)


axis = torch.linspace(0, 1, SIDE, dtype=torch.float64)
grid = torch.cartesian_prod(axis, axis)


def draw(panel, values, title, runs):
    image = panel.contourf(axis, axis, values.detach().view(SIDE, SIDE).T, levels=20)
    plt.colorbar(image, ticks=plt.MaxNLocator(5))
    panel.scatter(*runs.T, c="white", edgecolors="black", clip_on=False, zorder=3)
    panel.set(title=title, xlabel="Temperature (costly)", ylabel="Length (cheap)")


def mark(panel, points):
    panel.scatter(*points.T, marker="*", s=300, c="red", clip_on=False, zorder=4)


# %% [markdown]
# ## A first model
#
# `maxpro` spreads points so that they also differ in each input taken alone. No run is then wasted
# if one input turns out not to matter. Ours cover only the cooler part of the domain, as when an
# old study is extended.
#
# `fit_gp` fits a Gaussian process (GP). It chooses a kernel, and returns a `SingleTaskGP`. Any
# BoTorch GP of your own works as well.

# %%
old_bounds = torch.tensor([[0.0, 0.0], [0.65, 1.0]], dtype=torch.float64)
train_X = maxpro(16, old_bounds, seed=0)
model = fit_gp(train_X, f(train_X), bounds)

_, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
draw(panels[0], f(grid), "The function", train_X)
draw(panels[1], model.posterior(grid).mean, "The model's mean", train_X)
plt.show()

# %% [markdown]
# ## Three ways to score a run
#
# - `PredictiveSD` is how unsure the model is *at* the point.
# - `ExpectedInformationGain` is what the run teaches about the function's mean over the domain.
# - `VarianceReduction` is how much variance the run removes, averaged over the domain.
#
# They are ordinary acquisition functions, so `optimize_acqf` finds their best point (the star).

# %%
criteria = {
    "Predictive SD": PredictiveSD,
    "Information gain": lambda model: ExpectedInformationGain(model, bounds),
    "Variance reduction": lambda model: VarianceReduction(model, bounds),
}

_, panels = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
for panel, (name, criterion) in zip(panels, criteria.items(), strict=True):
    acquisition = criterion(model)
    best, _ = optimize_acqf(acquisition, bounds, q=1, **SEARCH)
    draw(panel, acquisition(grid[:, None]), name, train_X)
    mark(panel, best)
plt.show()

# %% [markdown]
# The standard deviation (SD) is largest in a far corner. But most of a corner's surroundings lie
# outside the domain, so a run there teaches little about other points. The other two criteria count
# what a run teaches about its neighbours, and so stay further in.
#
# ## Batches
#
# The four best points of a map would all sit on one peak. There are two ways to spread them.
# `weighted_kmeans_batch` scores each candidate once, and takes the centres of clusters that are
# weighted by those scores. Sequential `optimize_acqf` picks one point at a time, and treats the
# earlier ones as pending. That costs more, but it avoids points that would teach the same thing.

# %%
acquisition = VarianceReduction(model, bounds)
candidates = draw_sobol_samples(bounds, n=512, q=1, seed=0).squeeze(1)
batches = {
    "Weighted K-means": weighted_kmeans_batch(acquisition, candidates, q=4),
    "Sequential": optimize_acqf(acquisition, bounds, q=4, sequential=True, **SEARCH)[0],
}

variance = model.posterior(grid).variance.mean().item()
_, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for panel, (name, batch) in zip(panels, batches.items(), strict=True):
    share = acquisition(batch).item() / variance
    draw(panel, acquisition(grid[:, None]), f"{name}: removes {share:.0%} of the variance", train_X)
    mark(panel, batch)
plt.show()

# %% [markdown]
# ## The staggered model
#
# Those batches need four temperatures, so four days. We would rather set one temperature and try
# several lengths at it. The temperature must then be chosen before the lengths are known.
#
# `StaggeredModel` averages the GP over the length. The result is again a GP, of the temperature
# alone, and the same acquisition functions apply to it. Stage one uses it to pick the temperature.
# Stage two fixes that temperature with BoTorch's `FixedFeatureAcquisitionFunction`, and picks the
# lengths.

# %%
staggered = StaggeredModel(model, marginalize=[1], bounds=bounds)
stage_one = ExpectedInformationGain(staggered, staggered.bounds)
temperature = optimize_acqf(stage_one, staggered.bounds, q=1, **SEARCH)[0].item()

stage_two = FixedFeatureAcquisitionFunction(acquisition, d=2, columns=[0], values=[temperature])
lengths, _ = optimize_acqf(stage_two, bounds[:, 1:], q=3, **SEARCH)
batch = torch.cat([torch.full_like(lengths, temperature), lengths], dim=1)

_, panels = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
with torch.no_grad():
    average = staggered.posterior(axis[:, None])
    mean, sd = average.mean[:, 0], average.variance[:, 0].sqrt()
    panels[1].plot(axis, stage_one(axis[:, None, None]))
panels[0].plot(axis, f(grid).view(SIDE, SIDE).mean(1), "k--", label="Truth")
panels[0].plot(axis, mean, label="Staggered model")
panels[0].fill_between(axis, mean - 2 * sd, mean + 2 * sd, color="C0", alpha=0.2, label="±2 SD")
panels[0].set(title="The mean over the length", xlabel="Temperature (costly)")
panels[0].legend()
panels[1].axvline(temperature, color="red")
panels[1].set(title="Stage one", xlabel="Temperature (costly)", ylabel="Information gain (nats)")
draw(panels[2], acquisition(grid[:, None]), "Stage two", train_X)
mark(panels[2], batch)
plt.show()

# %% [markdown]
# On the hot side the truth runs along the edge of the model's band: extrapolation is unsafe.
# The runs still go to the right place, because the model is least sure there.
#
# ## Does it pay?
#
# The loop is: fit, choose a batch, run it. We repeat it from several starting designs, with each
# criterion and with random points, and measure the error against the true function.
#
# Each batch is picked from the candidates with `optimize_acqf_discrete`, which is quicker than
# `optimize_acqf` and needs no tolerances.


# %%
def errors_by_round(name, seed):
    X, errors = maxpro(16, old_bounds, seed=seed), []
    for round_ in range(N_ROUNDS + 1):
        model = fit_gp(X, f(X), bounds)
        errors.append((model.posterior(grid[:, None]).mean[:, 0] - f(grid)).abs().mean().item())
        if round_ == N_ROUNDS:
            break
        if name == "Random":
            batch = torch.rand(2, 2, dtype=torch.float64)
        else:
            batch, _ = optimize_acqf_discrete(criteria[name](model), q=2, choices=candidates)
        X = torch.cat([X, batch])
    return errors


_, panel = plt.subplots(figsize=(6, 4), layout="constrained")
for name in [*criteria, "Random"]:
    errors = torch.tensor([errors_by_round(name, seed) for seed in range(N_REPEATS)])
    panel.semilogy(16 + 2 * torch.arange(N_ROUNDS + 1), errors.quantile(0.5, 0), "o-", label=name)
panel.set(xlabel="Runs", ylabel=f"Mean absolute error (median of {N_REPEATS})")
panel.legend()
plt.show()

# %% [markdown]
# Variance reduction aims at the error everywhere, so start with it when you want a surrogate.
# Information gain aims at one number, the domain's mean. The SD is the cheapest to compute, but it
# favours the boundary, and with more inputs nearly all of the domain is near a boundary.
#
# You rarely need to write the two stages yourself: `staggered_strategy` runs them inside Ax, as the
# tutorial `ax_campaign` shows.
