import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.tribocorrosion import RegimeMap

TESTS = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (25, 2)), columns=["load", "potential"])


@pytest.mark.parametrize(("shared_scatter", "terms"), [(0.0, 2), (0.6, 1)])
def test_losses_are_fitted_apart_unless_their_scatter_cancels(shared_scatter, terms):
    generator = np.random.default_rng(1)
    true = np.array([TESTS["load"] ** 2, 3 * np.exp(np.sin(3 * TESTS["potential"]))])
    scatter = generator.lognormal(0, 0.05, (2, 25)) * generator.lognormal(0, shared_scatter, 25)
    ratio = RegimeMap().fit(TESTS, *(true * scatter)).ratio_
    mean, sd = ratio.moments(TESTS)
    errors = np.abs(mean - np.log10(true[1] / true[0]))
    assert len(ratio.terms) == terms
    assert errors.mean() < 0.03 and (errors < 3 * sd).all()
