"""The reactions on a cathode, and their currents."""

from dataclasses import dataclass

import numpy as np

from botorch_galvanic.corrosion.checks import Array

LN10 = np.log(10)


@dataclass(frozen=True)
class Reactions:
    """Each reaction's current density (A/m²) at `origin` volts, and its decades per volt.

    Oxygen reduction joins its activation current a and its plateau p as (a⁻ˢ + p⁻ˢ)^(−1/s), with
    s the `sharpness`. At 1 that is Koutecký and Levich's law.
    """

    origin: float
    activation: float
    activation_rate: float
    plateau: float
    dissolution: float
    dissolution_rate: float = 0.0
    hydrogen: float = 0.0
    hydrogen_rate: float = 0.0
    sharpness: float = 1.0

    def parts(self, potential: Array, plateau_factor: Array | float = 1.0) -> dict[str, Array]:
        """The size of each reaction's current density, with the plateau scaled."""
        decades = LN10 * (potential - self.origin)
        activation = np.log(self.activation) - self.activation_rate * decades
        plateau = np.log(self.plateau * plateau_factor)
        resistance = np.logaddexp(-self.sharpness * activation, -self.sharpness * plateau)
        return {
            "oxygen": np.exp(-resistance / self.sharpness),
            "hydrogen": self.hydrogen * np.exp(-self.hydrogen_rate * decades),
            "dissolution": self.dissolution * np.exp(self.dissolution_rate * decades),
        }

    def current(self, potential: Array, plateau_factor: Array | float = 1.0) -> Array:
        """The net current density, anodic positive."""
        parts = self.parts(potential, plateau_factor)
        return parts["dissolution"] - parts["oxygen"] - parts["hydrogen"]
