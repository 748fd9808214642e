"""The functions of the package uqtestfuns, and the real tables."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

FUNCTIONS = (
    *("Borehole", "OTLCircuit", "Piston", "WingWeight", "RobotArm", "Ishigami"),
    *("Friedman6D", "Sulfur", "Franke1", "Dette8D", "DetteCurved", "Welch20D"),
)
RUNS_AN_INPUT = (5, 10, 20)
TABLES = (
    *("alkox.csv", "autoam.csv", "concrete.csv", "crossed_barrel.csv"),
    *("direct_arylation.csv", "hplc.csv", "p3ht.csv"),
)
ROWS = (50, 200)
TEST_POINTS = 500


@dataclass(frozen=True)
class Problem:
    """`truth` is what errors count against, and `observed` what intervals are to hold."""

    X: pd.DataFrame
    y: np.ndarray
    test: pd.DataFrame
    truth: np.ndarray
    observed: np.ndarray
    exact: bool = False

    def error(self, predicted: np.ndarray) -> float:
        """The RMSE over the output's SD. Nobody gains from one below 0.1%."""
        return max(float(np.sqrt(np.mean((predicted - self.truth) ** 2)) / self.truth.std()), 1e-3)


def function(name: str, runs_an_input: int, noise: float, seed: int) -> Problem:
    """A Latin hypercube in the box of the inputs' central 99.8%. `noise` is a share of the SD."""
    import uqtestfuns

    f, generator = getattr(uqtestfuns, name)(), np.random.default_rng(seed)
    design = qmc.LatinHypercube(d := f.input_dimension, rng=generator).random(runs_an_input * d)
    low, high = np.array([law.icdf(np.array([1e-3, 1 - 1e-3])) for law in f.prob_input.marginals]).T
    X, test = (qmc.scale(unit, low, high) for unit in (design, generator.random((TEST_POINTS, d))))
    truth = f(test)
    y, observed = (generator.normal(values, noise * truth.std()) for values in (f(X), truth))
    return Problem(pd.DataFrame(X), y, pd.DataFrame(test), truth, observed, noise == 0)


def designs(path: Path, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """One replicate of each design of a table, whose last column is the output, in random order."""
    table = pd.read_csv(path)
    table = table.sample(frac=1, random_state=seed)
    table = table.drop_duplicates(list(table.columns[:-1]), ignore_index=True)
    X = table.iloc[:, :-1]
    text = X.select_dtypes(exclude="number").columns
    return X.astype(dict.fromkeys(text, "category")), table.iloc[:, -1].to_numpy(float)


def table(path: Path, rows: int, seed: int) -> Problem:
    """Random rows, but no more than 70% of the table. The others are the test."""
    X, y = designs(path, seed)
    n = min(rows, int(0.7 * len(y)))
    return Problem(X[:n], y[:n], X[n:], y[n:], y[n:])
