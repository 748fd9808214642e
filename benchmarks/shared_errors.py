"""The error of pooled kinetics in SYNTHETIC labs, by how they scan and by how many scans they make.

python -m benchmarks.shared_errors [--labs 24] [--first-seed 20000]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.labs import HELD_OUT, Lab
from botorch_galvanic.corrosion import LARGE_BOX, Cell, fit_trend

FEW, MANY, TEST_POINTS = 4, 16, 64
THIN, THICK = 1e-4, 8e-4  # m
CELLS = ("still", "still, no scatter", "bubbled", "bubbled, layer given", "disk")


def points(count: int, seed: list[int]) -> pd.DataFrame:
    """Sobol points on the logarithms of `LARGE_BOX`, so that the first few are spread out too."""
    low, high = np.log(list(LARGE_BOX.values())).T
    unit = qmc.Sobol(len(LARGE_BOX), seed=np.random.default_rng(seed)).random(count)
    return pd.DataFrame(np.exp(qmc.scale(unit, low, high)), columns=list(LARGE_BOX))


def errors(seed: int, cell: str) -> dict[str, float]:
    """One lab's mean relative errors in the current, when it scans in that one of `CELLS`."""
    lab = Lab(seed, "passive", HELD_OUT[seed % 2], scatter=float(cell != "still, no scatter"))
    bubbled = np.random.default_rng([seed, 3]).uniform(0.15e-3, 0.4e-3)
    lab.layer = bubbled if cell.startswith("bubbled") else lab.still_layer
    stated = {"disk": Cell(rpm=1600), "bubbled, layer given": Cell(diffusion_layer=bubbled)}
    known = stated.get(cell, Cell())
    anodes, cathodes = [], []
    for brine in points(MANY, [seed, 4]).to_numpy()[:, :2]:
        if known.is_known:
            lab.layer = known.layer(*brine)
        (anode,), (cathode,) = lab.scans(*brine)
        anodes.append((anode, *brine))
        cathodes.append((cathode.replace(**vars(known)), *brine))

    rows = points(TEST_POINTS, [seed, 5])
    truth = lab.truth(*rows.to_numpy().T).current
    trends = [fit_trend(anodes[:n], cathodes[:n], Cell(), LARGE_BOX) for n in (FEW, MANY)]
    few, many = (np.abs(trend.current(rows) / truth - 1) for trend in trends)
    held = [np.abs(np.log(t.current(rows) / truth)) < 1.96 * t.doubt(rows) for t in trends]
    return {
        f"{FEW} environments": few.mean(),
        f"{MANY} environments": many.mean(),
        f"{MANY}, thin films": many[rows["film_thickness"] < THIN].mean(),
        f"{MANY}, thick films": many[rows["film_thickness"] > THICK].mean(),
        f"{FEW}, within doubt": held[0].mean(),
        f"{MANY}, within doubt": held[1].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, default=24)
    parser.add_argument("--first-seed", type=int, default=20_000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.labs)
    table = pd.DataFrame({"cell": cell} | errors(seed, cell) for seed in seeds for cell in CELLS)
    print(table.groupby("cell", sort=False).mean().to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
