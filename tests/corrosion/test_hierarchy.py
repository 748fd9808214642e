"""Scans of several specimens and brines. The scans are SYNTHETIC."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.labs import Lab
from botorch_galvanic.corrosion import Cell, PolarizationCurve, brine, simulate_scans, solve_couple
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, scores
from botorch_galvanic.corrosion.kinetics.hierarchy import Hierarchy
from botorch_galvanic.corrosion.kinetics.tables import PARTS, Kinetics, potential_grid

FILMS = np.array([2e-5, 1e-3])


def metal(oxygen, dissolution, celsius, molar, layer=8e-4, lowest=-1.3):
    volts = np.arange(lowest, dissolution + 0.16, 0.002)
    warmth = np.exp(0.04 * (celsius - 25))
    dissolved = brine.oxygen_solubility(celsius, molar) / brine.oxygen_solubility(25, 0.6)
    line = 0.01 * warmth * dissolved * 10 ** ((oxygen - volts) / 0.134)
    cathodic = 1 / (1 / line + 1 / brine.limiting_current(celsius, molar, layer))
    cathodic += 0.01 * warmth * 10 ** ((-1 - volts) / 0.148)
    return PolarizationCurve(volts, 0.002 + 0.02 * 10 ** ((volts - dissolution) / 0.04) - cathodic)


@pytest.mark.parametrize("wanted", [(20, 5.3), (48, 4.4), (48, 0.4)])
def test_a_protected_anode_reduces_the_oxygen_of_the_films_brine(wanted):
    aluminium, zinc = (-0.75, -0.76), (-0.6, -1.0)
    scans = metal(*aluminium, 25, 0.6, lowest=-1.0), metal(*zinc, *wanted)
    found = simulate_scans(*scans, Cell(), *wanted, 2e-5, 0.05, anode_brine=(25, 0.6))
    truth = solve_couple(
        *(metal(*each, *wanted, 2e-5) for each in (aluminium, zinc)),
        conductivity=brine.conductivity(*wanted),
        film_thickness=2e-5,
        anode_length=0.01,
        cathode_length=0.05,
    )
    assert found.current == pytest.approx(truth.current, rel=0.3)
    assert not any("anode's cell may have been stirred" in note for note in found.messages)


def test_the_interval_covers_a_pitting_potential_that_moves_with_the_brine():
    held = []
    for lab in (Lab(seed, scatter=0.5) for seed in range(6)):
        scans = lab.scans(20, 0.3)[0], lab.scans(50, 5.3)[1]
        found = simulate_scans(*scans, Cell(), 50, 5.3, FILMS, 0.05, anode_brine=(20, 0.3))
        low, high = found.potential_interval()
        truth = lab.truth(50, 5.3, FILMS, 0.05).potential
        held.append((low < truth) & (truth < high))
    assert np.all(held)


def exact_scan(level):
    """One whose fit has no doubt, and whose passive current has that logarithm."""

    def kinetics(volts):
        logs, ones = np.full((len(PARTS), 1 + DRAWS, len(volts)), level), np.ones((1 + DRAWS, 1))
        return Kinetics(volts, logs, ones, ones, passivates=False)

    return SimpleNamespace(rest_potential=level, scores=scores("anode"), kinetics=kinetics)


@pytest.mark.parametrize("count", [1, 3, 12])
def test_the_hierarchy_is_kriging_with_a_free_level(count):
    random = np.random.default_rng(count)
    brines = random.uniform([10, 0.3], [50, 5], (count + 1, 2))
    steps = np.c_[1.5 * brines[:, 0] / 30, 0.6 * np.log(brines[:, 1])]
    # In units of the passive current's scatter, 0.5. A huge variance frees the level.
    prior = 1e7 + steps @ steps.T
    weights = np.linalg.solve(prior[:-1, :-1] + np.eye(count), prior[:-1, -1])
    levels, stated = random.normal(-5, 0.5, count), [*map(tuple, brines[:-1])]
    grid, passive = potential_grid(0.0), PARTS.index("passive")

    metal = Hierarchy([*map(exact_scan, levels)], stated, grid)
    assert metal.best([brines[-1]]).logs[passive] == pytest.approx(weights @ levels, rel=1e-5)
    drawn = metal.draws(tuple(brines[-1])).logs[passive, :, 0]
    assert drawn[0] == pytest.approx(weights @ levels, rel=1e-5)
    # The scans' own scatter is an estimate, so only one scan gives the textbook's variance exactly.
    sd = 0.5 * np.sqrt(prior[-1, -1] - weights @ prior[:-1, -1])
    assert drawn[1:].std() == pytest.approx(sd, rel=1e-4 if count == 1 else 0.3)
