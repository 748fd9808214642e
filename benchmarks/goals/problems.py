"""The functions, all on the unit cube, and the runs that every arm starts from.

The first input is the costly one. The planner's constants were set on other functions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from ax.api.client import Client
from ax.api.configs import RangeParameterConfig
from botorch.test_functions import synthetic
from scipy.stats import qmc


@dataclass(frozen=True)
class Problem:
    d: int
    outputs: Callable[[np.ndarray], dict[str, np.ndarray]]
    least: float = np.nan

    @classmethod
    def of(cls, function: synthetic.SyntheticTestFunction) -> "Problem":
        def outputs(unit: np.ndarray) -> dict[str, np.ndarray]:
            X = torch.lerp(*function.bounds.double(), torch.tensor(unit).clamp(0, 1))
            return {"y": function.evaluate_true(X).numpy()}

        return cls(function.dim, outputs, function.optimal_value)

    @property
    def names(self) -> list[str]:
        return [f"x{column}" for column in range(self.d)]

    def table(self, unit: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(unit, columns=self.names).assign(**self.outputs(unit))

    def start(self, settings: int, each: int, seed: int) -> pd.DataFrame:
        """A Latin hypercube of runs, which share a few settings of the costly input."""
        unit = qmc.LatinHypercube(self.d, rng=seed).random(settings * each)
        unit[:, 0] = qmc.LatinHypercube(1, rng=seed + 1).random(settings)[:, 0].repeat(each)
        return self.table(unit)

    def held_out(self, n: int = 2**15) -> pd.DataFrame:
        return self.table(qmc.Sobol(self.d, rng=12345).random(n))

    def client(self, objective: str = "-y") -> Client:
        client = Client()
        client.configure_experiment([RangeParameterConfig(x, (0, 1), "float") for x in self.names])
        client.configure_optimization(objective)
        return client

    def complete(self, client: Client, trials: dict[int, dict]) -> pd.DataFrame:
        """Report the outputs of the `trials`, and return them beside the inputs."""
        table = self.table(pd.DataFrame(trials.values())[self.names].to_numpy())
        for trial, row in zip(
            trials, table.drop(columns=self.names).to_dict("records"), strict=True
        ):
            client.complete_trial(trial, row)
        return table


OPTIMA = {
    "Hartmann, 3-D": Problem.of(synthetic.Hartmann(3)),
    "Rosenbrock, 3-D": Problem.of(synthetic.Rosenbrock(3)),
    "Levy, 4-D": Problem.of(synthetic.Levy(4)),
    "Beale, 2-D": Problem.of(synthetic.Beale()),
    "Powell, 4-D": Problem.of(synthetic.Powell(4)),
    "Hartmann, 6-D": Problem.of(synthetic.Hartmann(6)),
}
THRESHOLDS = {
    "Hartmann, 3-D": OPTIMA["Hartmann, 3-D"],
    "Six-hump camel, 2-D": Problem.of(synthetic.SixHumpCamel()),
    "Rosenbrock, 3-D": OPTIMA["Rosenbrock, 3-D"],
    "Beale, 2-D": OPTIMA["Beale, 2-D"],
}


def _pair(first: Problem, second: Problem, columns: list[int]) -> Problem:
    """`first` of the leading inputs, and `second` of the inputs `columns`."""

    def outputs(unit: np.ndarray) -> dict[str, np.ndarray]:
        y, z = first.outputs(unit[:, : first.d]), second.outputs(unit[:, columns])
        return {"y": y["y"], "z": z["y"]}

    return Problem(max(columns) + 1, outputs)


PAIRS = {
    "Six-hump camel of x0, x1; three-hump camel of x2, x3": _pair(
        THRESHOLDS["Six-hump camel, 2-D"], Problem.of(synthetic.ThreeHumpCamel()), [2, 3]
    ),
    "Hartmann of x0, x1, x2; Hartmann of x0, x3, x4": _pair(
        OPTIMA["Hartmann, 3-D"], OPTIMA["Hartmann, 3-D"], [0, 3, 4]
    ),
}
