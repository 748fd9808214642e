"""In which humidities the loss falls, beside four outdoor logs of galvanic sensors.

The logs give the share of the hours, and of the measured charge, in each of five classes of
humidity. Their salt was not logged. The height of the drops was SET on these logs, so this is a
fit and no independent test. The couple has the assumed kinetics.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from botorch_galvanic.corrosion import assumed_current
from botorch_galvanic.corrosion.electrolyte.salts import NACL, SEA_SALT, Salt

EDGES = np.array([40, 75.3, 85, 95, 98, 100])
HOURS = np.array(
    [
        (0.45, 0.20, 0.16, 0.05, 0.15),
        (0.49, 0.09, 0.13, 0.06, 0.23),
        (0.48, 0.14, 0.19, 0.05, 0.14),
        (0.48, 0.14, 0.19, 0.05, 0.14),
    ]
)
CHARGE = np.array(
    [
        (0.09, 0.10, 0.15, 0.10, 0.56),
        (0.01, 0.01, 0.29, 0.12, 0.56),
        (0.02, 0.02, 0.15, 0.09, 0.72),
        (0.03, 0.12, 0.31, 0.08, 0.46),
    ]
)
LOADS, CATHODES = (0.01, 0.1, 1.0), (0.005, 0.05)


def misplaced(salt: Salt, load: float, cathode: float) -> float:
    """The share of the loss in the wrong class, as a mean over the logs, at 15 °C."""
    evenly = (np.arange(12) + 0.5) / 12
    film = salt.film(EDGES[:-1, None] + np.diff(EDGES)[:, None] * evenly, load)
    current = film.share * assumed_current(15, film.chloride, film.thickness, cathode)
    loss = HOURS * current.mean(axis=1)
    return float(np.abs(loss / loss.sum(axis=1, keepdims=True) - CHARGE).sum(axis=1).mean() / 2)


def main() -> None:
    cases = list(product(LOADS, CATHODES))
    print("salt, drops (µm), mean, then", *(f"{g:g} g/m² {1e3 * m:g} mm," for g, m in cases))
    for salt, height in product((SEA_SALT, NACL), (1e-8, 5e-6, 10e-6, 20e-6, 30e-6, 60e-6)):
        shares = [misplaced(replace(salt, drop_height=height), *case) for case in cases]
        print(f"{salt.name:9}{1e6 * height:5g}", *(f"{s:6.1%}" for s in (np.mean(shares), *shares)))


if __name__ == "__main__":
    main()
