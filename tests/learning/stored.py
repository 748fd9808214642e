"""The trends that the stored surrogates of format 2 were fitted with."""

import numpy as np


def doubted(X):
    return np.exp(np.sin(7 * X["bath"]) + 2 * X["gap"] ** 2)


doubted.doubt = lambda X: 0.2 * X["gap"] * doubted(X)


def swinging(X):
    return doubted(X) * np.exp(np.sin(40 * X["bath"]))
