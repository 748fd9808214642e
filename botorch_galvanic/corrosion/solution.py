"""What the couple solver returns."""

from dataclasses import dataclass

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.rates import (
    ALUMINIUM_DENSITY,
    ALUMINIUM_EQUIVALENT_WEIGHT,
    corrosion_rate,
)


@dataclass(frozen=True)
class Profile:
    """Values along one metal. The last axis runs from the junction to the metal's far end."""

    distance: Array  # m
    potential: Array  # V
    current_density: Array  # A/m², anodic positive


@dataclass(frozen=True)
class CoupleSolution:
    """Currents per unit width in A/m, both positive, in the shape of the geometries."""

    current: Array
    cathodic_current: Array
    anode: Profile
    cathode: Profile

    def mean_rate(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
    ) -> Array:
        """The galvanic corrosion rate in mm/year, averaged over the anode."""
        mean = self.current / self.anode.distance[..., -1]
        return corrosion_rate(mean, equivalent_weight, density)

    def junction_rate(
        self,
        equivalent_weight: float = ALUMINIUM_EQUIVALENT_WEIGHT,
        density: float = ALUMINIUM_DENSITY,
    ) -> Array:
        """The galvanic corrosion rate in mm/year where the anode meets the cathode."""
        return corrosion_rate(self.anode.current_density[..., 0], equivalent_weight, density)
