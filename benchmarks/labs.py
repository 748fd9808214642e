"""SYNTHETIC corrosion labs: scans with a real lab's faults, and the truth beneath them.

The kinetics lie outside the family that the package fits, and depend on temperature and chloride.
Potentials are against SCE.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from scipy.special import expit

from botorch_galvanic.corrosion import Cell, CoupleSolution, PolarizationCurve, brine
from botorch_galvanic.corrosion.scans.curves import CurveFamily
from botorch_galvanic.corrosion.solver.couple import solve_cases
from botorch_galvanic.corrosion.solver.geometry import geometries

# The laws of oxygen reduction and of pitting. The fit was developed on the first two alone.
DEVELOPMENT = ("bent line", "two waves")
HELD_OUT = ("half order", "reduced oxide")
FAMILIES = DEVELOPMENT + HELD_OUT

VOLTS = np.arange(-1.45, 0.25, 0.001)


@dataclass(frozen=True)
class Specimen:
    """How one piece of metal differs from the typical one: three shifts in V, and a factor."""

    dissolution: float = 0.0
    oxygen: float = 0.0
    hydrogen: float = 0.0
    plateau: float = 1.0


TYPICAL = Specimen()


class Lab:
    """One couple of a pitting aluminium alloy, and the cell in which it is scanned.

    `cathode` is "passive" (stainless steel to titanium) or "active" (like carbon steel). `scatter`
    scales the differences between specimens: 30 mV in each cathodic line, 20 to 30 mV in
    dissolution, and 10 to 20% in the plateau. `family` is by default one of `FAMILIES`, by seed.
    """

    def __init__(
        self, seed: int, cathode: str = "passive", family: str | None = None, scatter: float = 1.0
    ) -> None:
        random = np.random.default_rng([seed, 1])
        between = random.uniform

        def log_between(low: float, high: float) -> float:
            return float(np.exp(between(np.log(low), np.log(high))))

        self.seed, self.active = seed, cathode == "active"
        self.family = family or FAMILIES[seed % len(FAMILIES)]
        self.scatter = scatter * np.array([between(0.02, 0.03), 0.03, 0.03, between(0.1, 0.2)])

        self.pitting, self.pitting_slope = between(-0.76, -0.68), between(0.015, 0.05)
        self.pitting_shift = between(0.04, 0.09), between(0, 8e-4)  # V a decade of salt; V/K
        self.anode_passive, self.salt_film = log_between(0.003, 0.03), log_between(400, 4000)
        self.half_wave = between(-0.65, -0.3) if self.active else between(-0.6, -0.33)
        self.oxygen_slope, self.form = between(0.09, 0.16), between(0, 1)
        self.hydrogen, self.hydrogen_slope = between(-1.2, -0.98), between(0.11, 0.16)
        self.passive = log_between(5e-4, 1e-2)
        self.steel, self.steel_slope = between(-0.58, -0.48), between(0.04, 0.09)
        self.activation_kelvin = between(15e3, 45e3) / 8.314
        self.unblocked = between(0.65, 1) if between() < 0.25 else 1.0

        self.still_layer = between(0.6e-3, 1e-3)
        self.layer = between(0.15e-3, 0.4e-3) if between() < 0.3 else self.still_layer
        self.resistance = log_between(5e-4, 50e-4) if between() < 0.85 else 0.0  # Ω·m², at 0.6 M
        self.wander, self.memory = between(0.01, 0.05), between(0.02, 0.1)  # relative; V
        self.overshoot = 0.0 if between() < 0.7 else 0.08  # V on the far side of rest
        self.points = 36 if between() < 0.15 else None

    def anode(
        self,
        temperature: ArrayLike,
        chloride: ArrayLike,
        specimen: Specimen = TYPICAL,
        layer: ArrayLike | None = None,
    ) -> np.ndarray:
        """The anode's current density at `VOLTS`. Its oxide limits oxygen, whatever the `layer`."""
        per_decade, per_kelvin = self.pitting_shift
        pitting = self.pitting - per_decade * np.log10(np.divide(chloride, 0.6))
        pitting = pitting - per_kelvin * np.subtract(temperature, 25) + specimen.dissolution
        decades = np.minimum((VOLTS - pitting) / self.pitting_slope, 12)
        if self.family == "bent line":
            pits = 10 ** (decades - 0.1 * np.logaddexp(0, decades))
        elif self.family == "two waves":
            pits = 1 / (10**-decades + 10 ** (-1.3 - decades / 3))
        elif self.family == "half order":
            pits = 60 * np.logaddexp(0, 1.15 * (decades - 1.8)) ** 2
        else:
            pits = 10**decades / (1 + 10**decades / 30) ** 0.4
        passive = self.anode_passive * self._warmth(temperature)
        oxygen = 1.5 * passive * 10 ** (-(VOLTS - self.pitting + 0.06) / 0.25)
        return passive + self.salt_film * np.tanh(pits / self.salt_film) - np.minimum(oxygen, 0.1)

    def cathode(
        self,
        temperature: ArrayLike,
        chloride: ArrayLike,
        layer: ArrayLike,
        specimen: Specimen = TYPICAL,
    ) -> np.ndarray:
        """The cathode's current density where oxygen crosses `layer` metres."""
        warmth = self._warmth(temperature)
        plateau = brine.limiting_current(temperature, chloride, layer)
        plateau = plateau * self.unblocked * specimen.plateau
        dissolved = brine.oxygen_solubility(temperature, chloride) / brine.oxygen_solubility(
            25, 0.6
        )
        below = self.half_wave + specimen.oxygen - VOLTS
        decades = below / self.oxygen_slope
        line = 0.2 * warmth * dissolved * 10**decades
        if self.family == "bent line":
            line = line * 10 ** (-0.25 * self.form * np.logaddexp(0, 2 * decades) / 2)
        if self.family == "reduced oxide":
            line = line * (1 + 2 * self.form * expit((below - 0.05) / 0.04))
        if self.family == "half order":
            # i = a √(1 − i / p), solved for i.
            oxygen = 2 * line * plateau / (line + np.hypot(line, 2 * plateau))
        else:
            oxygen = line * plateau / (line + plateau)
        if self.family == "two waves":
            oxygen = oxygen * (1 - 0.5 * self.form * expit((0.15 - below) / 0.04))
        hydrogen = warmth * 10 ** (
            (self.hydrogen + specimen.hydrogen - VOLTS) / self.hydrogen_slope
        )
        dissolution = self.passive * warmth * (1 + np.tanh((VOLTS + 0.2) / 0.5))
        if self.active:
            dissolution = self.dissolution(warmth, specimen.dissolution)
        return dissolution - oxygen - hydrogen / (1 + hydrogen / 100) ** 0.3

    def dissolution(self, warmth: ArrayLike, shift: float) -> np.ndarray:
        """That of an active cathode."""
        above = (VOLTS - self.steel - shift) / self.steel_slope
        return 1e3 * np.tanh(1e-3 * warmth * 10 ** np.minimum(above, 8))

    def scans(
        self,
        temperature: float,
        chloride: float,
        replicates: int = 1,
        seed: int = 0,
        rpm: float | None = None,
    ) -> tuple[list[PolarizationCurve], list[PolarizationCurve]]:
        """Scans of fresh specimens of the anode and of the cathode. Neither states its cell.

        With `rpm`, the cathode is on a rotating disk.
        """
        layer = Cell(rpm=rpm).layer(temperature, chloride) if rpm else self.layer
        environment = [round(1e3 * temperature), round(1e6 * chloride)]
        random = np.random.default_rng([self.seed, seed, *environment])
        resistance = self.resistance * np.sqrt(5.5 / brine.conductivity(temperature, chloride))
        anodes, cathodes = [], []
        for _ in range(replicates):
            first, second = (self._specimen(random) for _ in range(2))
            anode = self.anode(temperature, chloride, first)
            cathode = self.cathode(temperature, chloride, layer, second)
            anodes.append(self._scan(anode, 1, resistance, random))
            cathodes.append(self._scan(cathode, -1, resistance, random))
        return anodes, cathodes

    def truth(
        self,
        temperature: ArrayLike,
        chloride: ArrayLike,
        film_thickness: ArrayLike,
        cathode_length: ArrayLike,
        anode_length: ArrayLike = 0.01,
    ) -> CoupleSolution:
        """The couple of the typical specimens. The inputs broadcast."""
        conductivity = brine.conductivity(temperature, chloride)
        size, cases = geometries(conductivity, film_thickness, anode_length, cathode_length)
        celsius, molar = (np.broadcast_to(x, size).reshape(-1, 1) for x in (temperature, chloride))
        layer = np.minimum(cases.film_thickness, self.still_layer)[:, None]
        return solve_cases(
            lambda rows: CurveFamily(
                VOLTS, self.anode(celsius[rows], molar[rows], layer=layer[rows])
            ),
            lambda rows: CurveFamily(VOLTS, self.cathode(celsius[rows], molar[rows], layer[rows])),
            cases,
            size,
        )

    def _warmth(self, temperature: ArrayLike) -> np.ndarray:
        return np.exp(self.activation_kelvin * (1 / 298.15 - 1 / np.add(temperature, 273.15)))

    def _specimen(self, random: np.random.Generator) -> Specimen:
        *shifts, plateau = self.scatter * random.standard_normal(4)
        return Specimen(*shifts, np.exp(plateau))

    def _scan(
        self, current: np.ndarray, direction: int, resistance: float, random: np.random.Generator
    ) -> PolarizationCurve:
        rest = PolarizationCurve(VOLTS, current).corrosion_potential
        end = max(rest + 0.3, self.pitting + 0.15) if direction > 0 else -1.35
        potential = np.arange(rest - direction * self.overshoot, end, direction * 0.001)
        measured = np.maximum.accumulate(VOLTS + resistance * current)
        clean = np.interp(potential, measured, current)
        kept = np.exp(-0.001 / self.memory)
        steps = random.standard_normal(len(potential) + 500)
        wander = self.wander * lfilter([np.sqrt(1 - kept**2)], [1, -kept], steps)[500:]
        relative, absolute = random.standard_normal((2, len(potential)))
        noisy = clean * np.exp(wander + 0.01 * relative) + 2e-5 * absolute
        rows = np.linspace(0, len(potential) - 1, self.points or len(potential)).astype(int)
        return PolarizationCurve(potential[rows], noisy[rows])
