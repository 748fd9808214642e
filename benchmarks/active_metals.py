"""Whether the intervals hold for metals that corrode on their oxygen plateau, under thin films.

The labs are SYNTHETIC. A scan of such a metal hides how fast it could reduce oxygen, and that sets
its potential under a film, whether it is the cathode or the anode.

python -m benchmarks.active_metals [--labs 100] [--first-seed 20000] [--development]
"""

import argparse

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.labs import DEVELOPMENT, HELD_OUT, TYPICAL, VOLTS, Lab, Specimen
from benchmarks.scan_intervals import summary, trial

THIN_FILMS = (7e-6, 2e-5)  # m


class ActiveMetal(Lab):
    """A lab whose `cathode` is like a steel, with a law of dissolution for each `family`.

    At rest in still brine, its surface could reduce up to e⁸ times the oxygen that reaches it.
    """

    def __init__(self, seed: int, family: str, rest: tuple[float, float]) -> None:
        super().__init__(seed, "active", family)
        between = np.random.default_rng([seed, 3]).uniform
        self.steel, self.steel_slope = between(*rest), between(0.04, 0.11)
        self.oxygen_slope, self.turn = between(0.055, 0.16), between(1, 2.5)
        self.half_wave = self.steel + between(0, 8) * self.oxygen_slope / np.log(10)
        self.hydrogen = self.steel - between(0.35, 0.6)

    def dissolution(self, warmth: ArrayLike, shift: float) -> np.ndarray:
        decades = np.minimum((VOLTS - self.steel - shift) / self.steel_slope, 8)
        if self.family == "bent line":  # A film of products slows it.
            line = 10 ** (decades - 0.3 * np.logaddexp(0, 2 * (decades - self.turn)) / 2)
        elif self.family == "two waves":  # Pits join in.
            line = 10**decades + 10 ** (self.turn + 2 * (decades - self.turn))
        elif self.family == "half order":  # Its slope steepens all along.
            line = 10 ** (decades + 0.15 * (np.hypot(decades, self.turn) - self.turn))
        else:  # A blocked share of the surface opens.
            line = 10**decades * (0.6 + 0.8 / (1 + np.exp(-2 * decades)))
        return 2e3 * np.tanh(0.2 * warmth * line / 2e3)


class ActiveAnode(Lab):
    """Such a metal as the anode of a passive cathode, in that cathode's cell."""

    def __init__(self, seed: int, family: str) -> None:
        super().__init__(seed, "passive", family)
        self.metal = ActiveMetal(seed + 1_000_000, family, rest=(-0.7, -0.45))
        self.half_wave += 0.15
        self.pitting = self.metal.steel + 0.15  # The scan goes on to 0.3 V above rest.

    def anode(
        self,
        temperature: ArrayLike,
        chloride: ArrayLike,
        specimen: Specimen = TYPICAL,
        layer: ArrayLike | None = None,
    ) -> np.ndarray:
        layer = self.layer if layer is None else layer
        return self.metal.cathode(temperature, chloride, layer, specimen)


def labs(role: str, seeds: range, families: tuple[str, ...]) -> list[Lab]:
    if role == "anode":
        return [ActiveAnode(seed, families[seed % 2]) for seed in seeds]
    return [ActiveMetal(seed, families[seed % 2], rest=(-0.65, -0.4)) for seed in seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, default=100, help="labs a role")
    parser.add_argument("--first-seed", type=int, default=20_000)
    parser.add_argument("--development", action="store_true", help="use the other kinetics")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.labs)
    table = {}
    for role in ("cathode", "anode"):
        each = labs(role, seeds, DEVELOPMENT if options.development else HELD_OUT)
        trials = pd.concat(trial(lab, 1 + lab.seed // 2 % 2, THIN_FILMS) for lab in each)
        table[f"active {role}"] = summary(trials)
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    main()
