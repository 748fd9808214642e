"""The default surrogate beside two stock GPs, on the same points of public functions.

The functions are BoTorch's. The priors were set on others.
Coverage is that of new observations, so with their noise. A noisy function is observed twice
at each input, with a noise SD of a tenth of its own SD. Where the tuned GP fails to fit, that seed
is left out of its mean.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
import torch
from botorch.exceptions.errors import ModelFittingError
from botorch.test_functions import synthetic
from rich.progress import track

from benchmarks.couple import mean_of, stock_gp, tuned_gp
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.models.posterior.priors import sobol_points

FUNCTIONS = {
    "Six-hump camel, 2-D": (synthetic.SixHumpCamel(), False),
    "Holder table, 2-D": (synthetic.HolderTable(), False),
    "Styblinski-Tang, 3-D": (synthetic.StyblinskiTang(3), False),
    "Powell, 4-D": (synthetic.Powell(4), False),
    "Dixon-Price, 5-D": (synthetic.DixonPrice(5), False),
    "Griewank, 6-D": (synthetic.Griewank(6), False),
    "Cosine mixture, 8-D": (synthetic.Cosine8(), False),
    "Three-hump camel, 2-D, noisy": (synthetic.ThreeHumpCamel(), True),
    "Styblinski-Tang, 3-D, noisy": (synthetic.StyblinskiTang(3), True),
}
SIZES = (60, 200)


def observed(name: str, n: int, seed: int) -> tuple:
    """`X`, `y` and the bounds; test points, the truth there, and new observations of it."""
    function, noisy = FUNCTIONS[name]
    bounds, generator = function.bounds.double(), np.random.default_rng(seed)
    X = sobol_points(bounds, n // 2, seed).repeat(2, 1) if noisy else sobol_points(bounds, n, seed)
    test = torch.tensor(generator.uniform(*bounds.numpy(), (2000, function.dim)))
    truth = function.evaluate_true(test).numpy()
    noise = 0.1 * truth.std() * noisy
    y = generator.normal(function.evaluate_true(X).numpy(), noise)
    return X, y, bounds, test, truth, generator.normal(truth, noise)


def compare(name: str, n: int, seed: int) -> dict[str, float]:
    X, y, bounds, test, truth, again = observed(name, n, seed)
    ours = Surrogate().fit(X.numpy(), y).predict_table(test.numpy())
    data, error = (X, torch.tensor(y)[:, None], bounds), np.abs(ours["predicted"] - truth).mean()
    default = np.abs(mean_of(stock_gp(*data), test) - truth).mean()
    try:
        tuned = np.abs(mean_of(tuned_gp(*data), test) - truth).mean()
    except ModelFittingError:
        tuned = np.nan
    return {
        "MAE / default stock": error / default,
        "MAE / tuned stock": error / tuned,
        "coverage": ((ours["low"] <= again) & (again <= ours["high"])).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    cases = list(product(FUNCTIONS, SIZES, range(parser.parse_args().seeds)))
    index = pd.MultiIndex.from_tuples(cases, names=["function", "points", "seed"])
    table = pd.DataFrame([compare(*case) for case in track(cases)], index=index)
    means = table.groupby(["function", "points"], sort=False).mean().reset_index()
    print(means.to_markdown(index=False, floatfmt=".2f"))


if __name__ == "__main__":
    main()
