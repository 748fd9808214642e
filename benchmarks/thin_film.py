"""How well synthetic noisy scans, with random kinetics, give back the true current."""

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import Cell, PolarizationCurve, brine, simulate_scans, solve_couple

FILMS = np.array([7e-6, 3e-5, 2e-4, 5e-3])
CATHODES = np.array([0.01, 0.5])
SEEDS = range(1000, 1100)


def worst_error(seed: int, cell: Cell, noise: float, overshoot: float = 0.08) -> float:
    """The largest relative error over eight geometries, for one random couple.

    The cathodic scan starts `overshoot` volts above the corrosion potential, and ends at −1.4 V.
    """
    random = np.random.default_rng(seed)
    temperature, chloride = random.uniform(20, 50), random.uniform(0.3, 5.3)
    rest, exchange = random.uniform(-0.25, 0), 10 ** random.uniform(-3.3, -2)
    oxygen_slope, hydrogen_slope = random.uniform(0.07, 0.18), random.uniform(0.1, 0.2)
    hydrogen_onset, transport = random.uniform(-1.05, -0.8), random.uniform(0.6, 1.6)
    dissolution_slope, knee = random.choice([np.inf, 0.3, 0.1]), random.choice([1, 1, 2])
    anode_slope, step = random.uniform(0.03, 0.08), random.choice([0.001, 0.002, 0.005])

    def cathode(potential: np.ndarray, layer: float) -> np.ndarray:
        activation = exchange * 10 ** ((rest - potential) / oxygen_slope)
        plateau = transport * brine.limiting_current(temperature, chloride, layer)
        return (
            exchange * 10 ** ((potential - rest) / dissolution_slope)
            - (activation**-knee + plateau**-knee) ** (-1 / knee)
            - 0.02 * 10 ** ((hydrogen_onset - potential) / hydrogen_slope)
        )

    def measured(potential: np.ndarray, current: np.ndarray) -> PolarizationCurve:
        return PolarizationCurve(potential, random.normal(current, noise * abs(current) + 1e-4))

    volts = np.arange(-0.85, -0.3, 0.001)
    anode = PolarizationCurve(volts, 0.01 * (10 ** ((volts + 0.77) / anode_slope) - 1))
    volts, conductivity = np.arange(-1.2, 0.3, 0.001), brine.conductivity(temperature, chloride)
    curves = [PolarizationCurve(volts, cathode(volts, min(film, 0.8e-3))) for film in FILMS]
    true = [
        solve_couple(anode, curve, conductivity, film, 0.01, CATHODES).current
        for film, curve in zip(FILMS, curves, strict=True)
    ]

    volts = np.arange(rest + overshoot, -1.4, -step)
    scans = (
        measured(anode.potential, anode.current_density),
        measured(volts, cathode(volts, cell.diffusion_layer(temperature, chloride))),
    )
    found = simulate_scans(*scans, cell, temperature, chloride, FILMS[:, None], CATHODES)
    return float(np.abs(found.current / true - 1).max())


def _row(cell: Cell, noise: float, overshoot: float) -> dict[str, object]:
    errors = []
    for seed in SEEDS:
        try:
            errors.append(100 * worst_error(seed, cell, noise, overshoot))
        except ValueError:
            continue
    return {
        "cell": str(cell),
        "noise %": 100 * noise,
        "start mV": 1000 * overshoot,
        "median error %": np.median(errors),
        "worst error %": max(errors),
        "within 5%": np.sum(np.less_equal(errors, 5)),
        "refused": len(SEEDS) - len(errors),
    }


if __name__ == "__main__":
    settings = [
        (Cell(), 0.02, 0.08),
        (Cell(), 0.05, 0.08),
        (Cell(), 0.02, 0.0),
        (Cell(rpm=900), 0.02, 0.08),
    ]
    table = pd.DataFrame([_row(*setting) for setting in settings])
    print(table.to_markdown(index=False, floatfmt=".1f"))
