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
from botorch.test_functions import multi_objective, synthetic
from botorch.test_functions.base import MultiObjectiveTestProblem
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning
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

    def client(self, objective: str = "-y", constraints: list[str] | None = None) -> Client:
        client = Client()
        client.configure_experiment([RangeParameterConfig(x, (0, 1), "float") for x in self.names])
        client.configure_optimization(objective, constraints)
        return client

    def complete(self, client: Client, trials: dict[int, dict]) -> pd.DataFrame:
        """Report the outputs of the `trials`, and return them beside the inputs."""
        table = self.table(pd.DataFrame(trials.values())[self.names].to_numpy())
        for trial, row in zip(
            trials, table.drop(columns=self.names).to_dict("records"), strict=True
        ):
            client.complete_trial(trial, row)
        return table


@dataclass(frozen=True)
class TradeOff:
    """Several outputs to minimize, with BoTorch's reference point and largest hypervolume."""

    function: MultiObjectiveTestProblem

    @property
    def reference(self) -> dict[str, float]:
        return {f"y{k}": value for k, value in enumerate(self.function.ref_point.tolist())}

    @property
    def problem(self) -> Problem:
        def outputs(unit: np.ndarray) -> dict[str, np.ndarray]:
            X = torch.lerp(*self.function.bounds.double(), torch.tensor(unit).clamp(0, 1))
            return dict(zip(self.reference, self.function.evaluate_true(X).numpy().T, strict=True))

        return Problem(self.function.dim, outputs)

    def client(self) -> Client:
        thresholds = [f"{name} <= {value}" for name, value in self.reference.items()]
        return self.problem.client(", ".join(f"-{name}" for name in self.reference), thresholds)

    def missed(self, runs: pd.DataFrame) -> float:
        """The share of the largest hypervolume that the `runs` miss."""
        Y = torch.tensor(runs[list(self.reference)].to_numpy())
        found = DominatedPartitioning(-self.function.ref_point.double(), -Y).compute_hypervolume()
        return 1 - float(found) / self.function.max_hv


HARTMANN = Problem.of(synthetic.Hartmann(3))
OPTIMA = {
    "Branin, 2-D": Problem.of(synthetic.Branin()),
    "Michalewicz, 2-D": Problem.of(synthetic.Michalewicz(2)),
    "Styblinski-Tang, 3-D": Problem.of(synthetic.StyblinskiTang(3)),
    # Off centre, so that the middle of the box is not the answer.
    "Ackley, 3-D": Problem.of(synthetic.Ackley(3, bounds=[(-10.0, 25.0)] * 3)),
    "Dixon-Price, 4-D": Problem.of(synthetic.DixonPrice(4)),
    "Shekel, 4-D": Problem.of(synthetic.Shekel()),
}
THRESHOLDS = {
    "Hartmann, 3-D": HARTMANN,
    "Six-hump camel, 2-D": Problem.of(synthetic.SixHumpCamel()),
    "Rosenbrock, 3-D": Problem.of(synthetic.Rosenbrock(3)),
    "Beale, 2-D": Problem.of(synthetic.Beale()),
}
FRONTS = {
    "Branin-Currin, 2-D": TradeOff(multi_objective.BraninCurrin()),
    "ZDT1, 4-D": TradeOff(multi_objective.ZDT1(4)),
    "DTLZ2, 4-D": TradeOff(multi_objective.DTLZ2(4)),
    "Vehicle safety, 5-D, 3 outputs": TradeOff(multi_objective.VehicleSafety()),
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
    "Hartmann of x0, x1, x2; Hartmann of x0, x3, x4": _pair(HARTMANN, HARTMANN, [0, 3, 4]),
}
