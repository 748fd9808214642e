"""Small synthetic tables."""

import numpy as np
import pandas as pd


def power_law(n, seed=0):
    """A product of powers of two wide inputs, times a wave in a third."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "angle": generator.uniform(0.01, 3, n),
            "film": 10 ** generator.uniform(-5, -2, n),
            "length": 10 ** generator.uniform(-2, 0, n),
        }
    )
    ratio = X["film"] / X["length"] ** 2
    return X, (
        X["length"] * np.sqrt(ratio / (ratio + 0.01)) * np.exp(np.sin(2 * X["angle"]))
    ).to_numpy()


def wave(n, seed=0, noise=0.0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(0.01, 1, (n, 2))
    return X, np.sin(6 * X[:, 0]) + X[:, 1] ** 2 + noise * generator.normal(size=n)
