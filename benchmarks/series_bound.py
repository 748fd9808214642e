"""How far the bound from names lies above the couples of real curves.

python -m benchmarks.series_bound FILE...

Each file is a polarization curve whose name says its metal, such as AA5083.csv.
"""

import argparse
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from botorch_galvanic.comparison import compare_cathodes, compare_metals

FILMS, LENGTHS = (1e-5, 1e-4, 1e-3, 1e-2, 1.0), (1e-3, 1e-2, 0.1, 1.0)  # m


def ratios(anode: Path, cathode: Path, film: float, length: float) -> dict[str, object]:
    joint = {"temperature": 25, "chloride": 0.6, "film_thickness": film, "cathode_length": length}
    bound = compare_metals(anode.stem, cathode.stem, joint).answers[0].current_high
    current = compare_cathodes(anode, cathode, joint).answers[0].current
    return {
        "pair": f"{anode.stem}, {cathode.stem}",
        "over the estimate": bound / abs(current.value),
        "over its interval": bound / np.abs(current).max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    cases = product(combinations(parser.parse_args().files, 2), FILMS, LENGTHS)
    table = pd.DataFrame(ratios(*pair, film, length) for pair, film, length in cases)
    both = pd.concat([table, table.assign(pair="all")]).groupby("pair", sort=False)
    print(both.agg(["min", "median", "max"]).round(2).to_string())


if __name__ == "__main__":
    main()
