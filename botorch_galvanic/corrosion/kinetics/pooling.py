"""One metal's kinetics in any environment, from its scans in a few."""

from collections.abc import Sequence

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.reactions import ACTIVATION_KELVIN
from botorch_galvanic.corrosion.kinetics.replicates import precision
from botorch_galvanic.corrosion.kinetics.tables import Kinetics

# For each of `PARTS`, the prior SD of its logarithm's change over 15 K and over an e-fold of
# chloride, beyond what `_expected` gives. Pitting potentials move most.
_SLOPE_SD = np.array([[0.4, 0.3], [1.0, 2.0], [0.3, 0.3], [0.04, 0.04], [0.3, 0.3]])


def pool(specimens: Sequence[Kinetics], measured: Array, wanted: Array) -> Kinetics:
    """Kinetics with one row for each of the `wanted` environments.

    `measured` and `wanted` have columns of °C and mol/L. At each potential, each reaction's
    logarithm is a Bayesian linear regression on temperature and log chloride, so that a few
    scattered specimens give their mean, and many give the slopes too.
    """
    tables = np.concatenate([specimen.logs[:, :1] for specimen in specimens], axis=1)
    weights = np.concatenate([precision(specimen) for specimen in specimens], axis=1)
    features = _features(measured)
    normal = np.einsum("psm,si,sj->pmij", weights, features, features)
    normal[..., [1, 2], [1, 2]] += _SLOPE_SD[:, None] ** -2
    moments = np.einsum("psm,si->pmi", weights * (tables - _expected(measured)), features)
    coefficients = np.linalg.solve(normal, moments[..., None])[..., 0]
    shared = np.log([(each.sharpness[0, 0], each.still_layer[0, 0]) for each in specimens])
    sharpness, still_layer = np.exp(shared.mean(axis=0))[:, None, None] * np.ones((len(wanted), 1))
    logs = _expected(wanted) + np.einsum("pmi,wi->pwm", coefficients, _features(wanted))
    passivates = any(specimen.passivates for specimen in specimens)
    return Kinetics(specimens[0].potential, logs, sharpness, still_layer, passivates)


def _features(environments: Array) -> Array:
    celsius, molar = environments.T
    return np.column_stack([np.ones_like(celsius), (celsius - 35) / 15, np.log(molar)])


def _expected(environments: Array) -> Array:
    """How the logarithms should vary by physics alone, up to a constant: `PARTS` x rows x 1."""
    celsius, molar = environments.T
    warmth = -ACTIVATION_KELVIN / (celsius + brine.ZERO_CELSIUS)
    oxygen = np.log(brine.oxygen_solubility(celsius, molar))
    transport = np.log(brine.limiting_current(celsius, molar, 1.0))
    return np.stack([0 * warmth, 0 * warmth, warmth + oxygen, transport, warmth])[..., None]
