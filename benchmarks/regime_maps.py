"""The misclassified area of regime maps, on three synthetic systems with 10% noise."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import torch
from scipy.stats import qmc
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from botorch_galvanic.design import maxpro
from botorch_galvanic.tribocorrosion import EXAMPLE_BOUNDS, RegimeMap, example_losses, regime

NOISE = 0.1
SEEDS = range(10)
AREA = qmc.Sobol(2, rng=0).random(8192)

Losses = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class System:
    """Wear and corrosion over two conditions. Designs and areas are uniform in `bounds`."""

    bounds: list[tuple[float, float]]
    model: Callable[[np.ndarray, np.ndarray], Losses]

    def scaled(self, unit: np.ndarray) -> np.ndarray:
        return qmc.scale(unit, *np.transpose(self.bounds))

    def design(self, n: int, seed: int) -> np.ndarray:
        return maxpro(n, torch.tensor(self.bounds, dtype=torch.float64).T, seed=seed).numpy()

    def regimes(self, points: np.ndarray) -> np.ndarray:
        return regime(*self.model(*points.T))

    def test(self, points: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return np.array(self.model(*points.T)) * random.lognormal(0, NOISE, (2, len(points)))

    def fit(self, points: np.ndarray, losses: np.ndarray, seed: int) -> RegimeMap:
        return RegimeMap(bounds=np.transpose(self.bounds), seed=seed).fit(points, *losses)

    def error(self, predict: Callable[[np.ndarray], np.ndarray]) -> float:
        points = self.scaled(AREA)
        return float(np.mean(predict(points) != self.regimes(points)))


def _sliding(load: np.ndarray, potential: np.ndarray) -> Losses:
    """The package's example: a passive alloy that repassivates after each stroke."""
    losses = example_losses(pd.DataFrame(dict(zip(EXAMPLE_BOUNDS, (load, potential), strict=True))))
    return losses["Kw (mg)"].to_numpy(), losses["Kc (mg)"].to_numpy()


def _slurry(speed: np.ndarray, acidity: np.ndarray) -> Losses:
    """Erosion as speed^2.6, on an amphoteric metal that dissolves in both acid and alkali."""
    solubility = 0.03 + 10 ** (0.55 * (4 - acidity)) + 10 ** (0.7 * (acidity - 10.5))
    return 0.02 * speed**2.6, 0.4 * solubility * speed**0.8


def _abrasion(concentration: np.ndarray, load: np.ndarray) -> Losses:
    """Micro-abrasion, which peaks at the load past which particles no longer enter the contact."""
    entrained = concentration / (1 + (load / (1 + 8 * concentration)) ** 4)
    return 0.004 + 3 * entrained * load, 0.02 + 0.03 * load**0.7 * (1 - concentration)


SYSTEMS = {
    "sliding": System(list(EXAMPLE_BOUNDS.values()), _sliding),
    "slurry": System([(1, 10), (2, 12)], _slurry),
    "abrasion": System([(0.01, 0.3), (0.25, 5)], _abrasion),
}


def tuned_svm(points: np.ndarray, labels: np.ndarray, seed: int) -> GridSearchCV:
    """The best of 64 settings, which like `RegimeMap` may take logs of positive conditions."""
    positive = (points > 0).all(axis=0)
    logs = FunctionTransformer(lambda X: np.where(positive, np.log(np.abs(X) + 1e-300), X))
    shared = {"scale": ["passthrough", logs], "svm__C": [1, 10, 100, 1000]}
    grid = [
        {**shared, "svm__kernel": ["rbf"], "svm__gamma": [0.03, 0.1, 0.3, 1, 3]},
        {**shared, "svm__kernel": ["poly"], "svm__degree": [1, 2, 3], "svm__coef0": [1]},
    ]
    model = Pipeline([("scale", logs), ("standardize", StandardScaler()), ("svm", SVC())])
    folds = KFold(12, shuffle=True, random_state=seed)
    return GridSearchCV(model, grid, cv=folds).fit(points, labels)


def same_tests(system: System, seed: int) -> dict[str, float]:
    """Both maps from 25 tests. The SVM gets the true regimes, and ours the noisy losses."""
    points = system.design(25, seed)
    svm = tuned_svm(points, system.regimes(points), seed)
    ours = system.fit(points, system.test(points, np.random.default_rng(seed)), seed)
    return {"SVM, 25": system.error(svm.predict), "RegimeMap, 25": system.error(ours.predict)}


def chosen_tests(system: System, seed: int) -> dict[str, float]:
    """A 6 x 6 grid, against 12 space-filling tests and three suggested batches of 4."""
    random = np.random.default_rng(seed)
    grid = system.scaled(np.array(list(product(np.linspace(0, 1, 6), repeat=2))))
    on_grid = system.fit(grid, system.test(grid, random), seed)
    points = system.design(12, seed)
    losses = system.test(points, random)
    for _ in range(3):
        batch = system.fit(points, losses, seed).suggest(4).to_numpy()
        points, losses = np.vstack([points, batch]), np.hstack([losses, system.test(batch, random)])
    chosen = system.fit(points, losses, seed)
    return {"grid, 36": system.error(on_grid.predict), "12 + 12": system.error(chosen.predict)}


def main() -> None:
    table = pd.DataFrame(
        {"system": name, **same_tests(system, seed), **chosen_tests(system, seed)}
        for (name, system), seed in product(SYSTEMS.items(), SEEDS)
    )
    means = 100 * table.groupby("system", sort=False).mean()
    means.loc["mean"] = means.mean()
    print(means.to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
