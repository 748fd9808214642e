"""What the couple solver returns."""

from dataclasses import dataclass

import numpy as np

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.rates import (
    ALUMINIUM_DENSITY,
    ALUMINIUM_EQUIVALENT_WEIGHT,
    corrosion_rate,
)


@dataclass(frozen=True)
class Profile:
    """Values along one metal. The last axis runs from the junction to the metal's far end.

    Attributes:
        distance: From the metal's edge at the junction, in m.
        potential: In V.
        current_density: In A/m², anodic positive.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_couple
        >>> profile = assumed_couple(25, 0.6, 1e-4, 0.05).anode
        >>> print(f"{profile.distance[-1]:.3f} m")
        0.010 m
    """

    distance: Array
    potential: Array
    current_density: Array


@dataclass(frozen=True)
class CoupleSolution:
    """A solved couple. Each array has the shape of the geometries.

    Attributes:
        current: What leaves the anode. It is negative where the couple is reversed.
        cathodic_current: What enters the cathode, which is the same within the solver's error.
        anode: The profile along the anode.
        cathode: The profile along the cathode.
        anode_area: In m² or, for a strip, in m² per metre of junction.
        cathode_area: Likewise.
        unit: Of the currents: "A/m" for a strip, and "A" for a disk.

    Example:
        >>> from botorch_galvanic.corrosion import assumed_couple
        >>> solution = assumed_couple(25, 0.6, 1e-4, 0.05)
        >>> print(f"{solution.potential:.2f} V", solution.junction_rate() > solution.mean_rate())
        -0.66 V True
    """

    current: Array
    cathodic_current: Array
    anode: Profile
    cathode: Profile
    anode_area: Array
    cathode_area: Array
    unit: str

    @property
    def potential(self) -> Array:
        """The couple potential in V: at the junction or, across a gap, midway between its sides."""
        return (self.anode.potential[..., 0] + self.cathode.potential[..., 0]) / 2

    @property
    def reversed(self) -> np.ndarray:
        """Where the cathode corrodes and protects the anode."""
        return self.current < 0

    def mean_rate(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Array:
        """The galvanic corrosion rate in mm/year, averaged over a metal; 0 if it is protected.

        Args:
            equivalent_weight: The metal's, in g per mole of electrons.
            density: The metal's, in g/cm³.
            metal: "anode", or "cathode" for the one that corrodes in a reversed couple.
        """
        area = self.anode_area if _is_anode(metal) else -self.cathode_area
        return np.maximum(self.current / area, 0) * corrosion_rate(1, equivalent_weight, density)

    def junction_rate(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
        metal: str = "anode",
    ) -> Array:
        """As `mean_rate(equivalent_weight, density, metal)`, but at the metal's edge."""
        edge = (self.anode if _is_anode(metal) else self.cathode).current_density[..., 0]
        return np.maximum(edge, 0) * corrosion_rate(1, equivalent_weight, density)


def _is_anode(metal: str) -> bool:
    return checked_choice(metal, "metal", ("anode", "cathode")) == "anode"
