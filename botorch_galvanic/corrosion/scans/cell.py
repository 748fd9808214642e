"""The cell in which a scan was measured: its oxygen transport and its reference electrode."""

import math
import re
from dataclasses import dataclass

from botorch_galvanic.corrosion.checks import positive, within
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve

# The depth in metres beyond which natural convection keeps still brine saturated with air.
CONVECTION_LAYER = 0.8e-3
LAYER_LIMITS = (1e-6, 1e-2)  # m

# Volts against the standard hydrogen electrode at 25 °C.
REFERENCE_ELECTRODES = {
    "SHE": 0.0,
    "SCE": 0.241,
    "Ag/AgCl saturated": 0.197,
    "Ag/AgCl 3.5 M": 0.205,
    "Ag/AgCl 3 M": 0.210,
    "Ag/AgCl 1 M": 0.236,
    "Cu/CuSO4": 0.316,
}
_OTHER_NAMES = {"NHE": "SHE", "saturated calomel": "SCE", "CSE": "Cu/CuSO4"}
_OTHER_NAMES |= {"standard hydrogen": "SHE", "normal hydrogen": "SHE"}


@dataclass(frozen=True)
class Cell:
    """What is known of the way that oxygen reached the metal during a scan.

    With neither attribute, the diffusion layer is estimated from the scan's oxygen plateau.

    Attributes:
        rpm: The speed of a rotating disk electrode.
        diffusion_layer: The layer that oxygen crossed, in m. It takes precedence over `rpm`.

    Example:
        >>> from botorch_galvanic.corrosion import Cell
        >>> round(1e6 * Cell(rpm=1600).layer(25, 0.6))
        15
    """

    rpm: float | None = None
    diffusion_layer: float | None = None

    def __post_init__(self) -> None:
        if self.rpm is not None:
            positive("rpm", self.rpm)
        if self.diffusion_layer is not None:
            within("diffusion_layer", self.diffusion_layer, LAYER_LIMITS, "m")

    @property
    def is_known(self) -> bool:
        """Whether the layer is given, or follows from the speed."""
        return self.rpm is not None or self.diffusion_layer is not None

    def of(self, scan: PolarizationCurve) -> "Cell":
        """The cell of one `scan`, whose own speed or layer takes precedence over this cell's."""
        own = Cell(scan.rpm, scan.diffusion_layer)
        return own if own.is_known else self

    def layer(self, temperature: float, chloride: float) -> float:
        """The layer in m: as given, or Levich's 1.61 D^⅓ ν^⅙ ω^−½, or that of still brine.

        Args:
            temperature: °C.
            chloride: mol/L.
        """
        if self.diffusion_layer is not None:
            return float(self.diffusion_layer)
        if self.rpm is None:
            return CONVECTION_LAYER
        diffusivity = brine.oxygen_diffusivity(temperature, chloride)
        kinematic = brine.viscosity(temperature, chloride) / brine.density(chloride)
        spin = 2 * math.pi * self.rpm / 60
        levich = 1.61 * diffusivity ** (1 / 3) * kinematic ** (1 / 6) / math.sqrt(spin)
        return min(float(levich), CONVECTION_LAYER)

    def __str__(self) -> str:
        if self.diffusion_layer is not None:
            return f"a diffusion layer of {1e3 * self.diffusion_layer:.3g} mm"
        return "a still cell" if self.rpm is None else f"a disk at {self.rpm:g} rpm"


STILL = Cell()


def reference_potential(name: str) -> float:
    """The V against SHE of the electrode `name`: one of `REFERENCE_ELECTRODES`, however spelt.

    Example:
        >>> from botorch_galvanic.corrosion import reference_potential
        >>> reference_potential("Ag/AgCl (sat. KCl)")
        0.197
    """
    for spelling, known in {**{key: key for key in REFERENCE_ELECTRODES}, **_OTHER_NAMES}.items():
        if _letters(spelling) == _letters(name):
            return REFERENCE_ELECTRODES[known]
    raise ValueError(
        f"The reference electrode {name!r} must be one of: {', '.join(REFERENCE_ELECTRODES)}."
    )


def convert_reference(curve: PolarizationCurve, source: str, target: str) -> PolarizationCurve:
    """`curve`, measured against the reference electrode `source`, on the scale of `target`.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_anode, convert_reference
        >>> round(convert_reference(assumed_anode(), "SCE", "SHE").corrosion_potential, 3)
        -0.529
    """
    shift = reference_potential(source) - reference_potential(target)
    return curve.replace(potential=curve.potential + shift)


def _letters(name: str) -> str:
    """What is left of a name without its case, punctuation and optional words."""
    text = str(name).casefold().replace("₄", "4").replace(",5", ".5")
    return re.sub(r"kcl|electrode|urated|'d|\.0|\.(?!\d)|[^a-z0-9.]", "", text)
