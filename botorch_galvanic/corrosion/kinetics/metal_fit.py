"""A metal's scans in one environment: checked, combined, and carried to any film."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.corrosion.checks import Array, finite, positive
from botorch_galvanic.corrosion.kinetics.draws import Spread
from botorch_galvanic.corrosion.kinetics.hierarchy import Hierarchy
from botorch_galvanic.corrosion.kinetics.stray_replicates import strangers
from botorch_galvanic.corrosion.kinetics.tables import BEST, EVERY_DRAW, Kinetics, potential_grid
from botorch_galvanic.corrosion.scans.cell import STILL, Cell
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve
from botorch_galvanic.corrosion.scans.diffusion_layer import plateau_fault
from botorch_galvanic.corrosion.scans.scan_fit import ScanFit, fit_scan
from botorch_galvanic.corrosion.scans.stated_brine import Brine, StatedBrine, assumed

Scans = PolarizationCurve | Sequence[PolarizationCurve]

SHORTEST_BRANCH = 0.02  # V
MOST_REPLICATES = 50


@dataclass(frozen=True, eq=False)
class MetalFit:
    """The scans of one metal, as `fit_anode` returns them.

    Attributes:
        role: "anode" or "cathode".
        scans: For each scan, in the order given: its `rest_potential` (V), oxygen `plateau`
            (A/m²), diffusion `layer` (m) and uncompensated `resistance` (Ω·m²).
        findings: For each scan, sentences on its layer and resistance, given or estimated.
        doubts: By position, why a scan seems to be of another metal than its replicates, or has
            a plateau that was accepted although its cell cannot give it.
        measured: The °C and mol/L of the scans, with None for one that is not stated.
        wanted: Those for which the curves are given.

    Example:
        >>> from botorch_galvanic.corrosion import fit_anode, synthetic_scans
        >>> fit = fit_anode([synthetic_scans(25, 0.6, seed=seed)[0] for seed in (0, 1)])
        >>> round(fit.curve().corrosion_potential, 2), fit.doubts
        (-0.77, {})
    """

    role: str
    scans: tuple[ScanFit, ...]
    measured: StatedBrine
    wanted: Brine

    @property
    def rest_potentials(self) -> list[float]:
        """Each scan's, in V."""
        return [scan.rest_potential for scan in self.scans]

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(scan.describe(oxygen=self.role == "cathode") for scan in self.scans)

    @cached_property
    def doubts(self) -> dict[int, str]:
        return self.faults | self.strangers

    @cached_property
    def strangers(self) -> dict[int, str]:
        return strangers(self.scans, self.role)

    @property
    def faults(self) -> dict[int, str]:
        """Only a cathode's plateau is checked, since an anode's scan seldom shows its own."""
        faults = {
            position: plateau_fault(scan.plateau, scan.cell, *assumed(self.measured))
            for position, scan in enumerate(self.scans)
            if self.role == "cathode" and scan.shows_plateau
        }
        return {position: fault for position, fault in faults.items() if fault}

    def kinetics(self, potential: Array) -> Kinetics:
        """The typical specimen's reactions and their draws, at even steps of `potential` in V."""
        return Hierarchy(self.scans, [self.measured] * len(self.scans), potential).draws(
            self.wanted
        )

    @cached_property
    def _whole(self) -> Kinetics:
        grid = potential_grid(*self.rest_potentials)
        ends = [end for scan in self.scans for end in scan.corrected_range]
        wide = potential_grid(*self.rest_potentials, *ends)
        return self.kinetics(wide[(wide >= min(grid[0], *ends)) & (wide <= max(grid[-1], *ends))])

    def curve(
        self, film_thickness: float | None = None, *, service_layer: float | None = None
    ) -> PolarizationCurve:
        """The typical specimen's curve, corrected for ohmic drop, and extended around its rest.

        Args:
            film_thickness: The film in m. Without one, the curve is that in the scans' cell.
            service_layer: The most of that film that oxygen must cross, in m, if the brine flows.
        """
        return self._corrected(self._currents(BEST, film_thickness, service_layer)[0])

    def curve_interval(
        self,
        film_thickness: float | None = None,
        level: float = 0.95,
        *,
        service_layer: float | None = None,
    ) -> tuple[PolarizationCurve, PolarizationCurve]:
        """Curves of the low and the high end of the signed current density, at each potential.

        Args:
            film_thickness: As for `curve`.
            level: The probability that the interval holds the true value.
            service_layer: As for `curve`.
        """
        currents = self._currents(EVERY_DRAW, film_thickness, service_layer).T
        low, high = Spread(currents[:, 0], currents).interval(level)
        return self._corrected(low), self._corrected(high)

    def _currents(self, draws: slice, film_thickness: float | None, layer: float | None) -> Array:
        if film_thickness is None:
            layers = np.exp(np.log([scan.layers for scan in self.scans]).mean(axis=0))
            return self._whole.current(draws, layers[draws])
        film = positive("film_thickness", film_thickness).item()
        return self._whole.in_service(layer).family(draws, film).current_density

    def _corrected(self, current: Array) -> PolarizationCurve:
        return PolarizationCurve(self._whole.potential, current, resistance=0.0)


class CathodeFit(MetalFit):
    """A `MetalFit` with the figures of oxygen reduction, each a mean over the replicates.

    Attributes:
        plateau: The measured oxygen plateau, in A/m².
        expected_plateau: 4 F D C / δ for the given layer, or else for still brine.
        tafel_slope: Volts a decade of oxygen reduction under activation control.
        relative_error: Root mean square, of the fitted reactions against the scan.

    Example:
        >>> from botorch_galvanic.corrosion import Cell, fit_cathode, synthetic_scans
        >>> fit = fit_cathode(synthetic_scans(25, 0.6)[1], Cell(), 25, 0.6)
        >>> print(f"{fit.plateau:.2f} A/m², {fit.tafel_slope:.2f} V a decade")
        0.20 A/m², 0.13 V a decade
    """

    @property
    def plateau(self) -> float:
        return float(np.mean([scan.plateau for scan in self.scans]))

    @property
    def expected_plateau(self) -> float:
        return float(np.mean([scan.expected_plateau for scan in self.scans]))

    @property
    def tafel_slope(self) -> float:
        rates = [scan.ensemble.reactions.log_oxygen_rate[0, 0] for scan in self.scans]
        return float(np.log(10) / np.exp(np.mean(rates)))

    @property
    def relative_error(self) -> float:
        return float(np.mean([scan.ensemble.misfit for scan in self.scans]))

    def parts(self, potential: ArrayLike) -> dict[str, Array]:
        """The sizes in A/m² of the fitted reactions in the cell, at `potential` in V."""
        volts = finite("potential", potential)
        each = [
            scan.ensemble.reactions.currents(volts.ravel() - scan.rest_potential)
            for scan in self.scans
        ]
        sizes = np.array(each)[:, :, 0].prod(axis=0) ** (1 / len(each))
        passive, active, oxygen, hydrogen = sizes.reshape(4, *volts.shape)
        return {"oxygen": oxygen, "hydrogen": hydrogen, "dissolution": passive + active}


def fit_anode(
    scan: Scans, cell: Cell = STILL, temperature: float = 25.0, chloride: float = 0.6
) -> MetalFit:
    """Correct an anode's scans for ohmic drop, and combine them.

    Args:
        scan: A curve, or replicates on one reference scale.
        cell: The cell of the scans that do not carry their own.
        temperature: Of the measurement, in °C.
        chloride: Of the measurement, in mol/L.

    Raises:
        ValueError: If a scan has no anodic branch, or cannot have the resistance that it states.

    Example:
        >>> from botorch_galvanic.corrosion import fit_anode, synthetic_scans
        >>> scan = synthetic_scans(25, 0.6)[0].replace(resistance=0.0)
        >>> fit_anode(scan).findings
        ('The scan is already corrected for ohmic drop.',)
    """
    return MetalFit("anode", *_fit_each(scan, "anode", cell, temperature, chloride))


def carry_anode(scans: Scans, cell: Cell, measured: StatedBrine, wanted: Brine) -> MetalFit:
    """Fit an anode's scans in their own brine, for use in `wanted`."""
    return replace(fit_anode(scans, cell, *assumed(measured)), measured=measured, wanted=wanted)


def fit_cathode(
    scan: Scans, cell: Cell, temperature: float, chloride: float, *, accept: bool = False
) -> CathodeFit:
    """Split a cathode's scans into oxygen, hydrogen and dissolution, and combine them.

    `scan`, `cell`, `temperature` and `chloride` are as in `fit_anode`. With `accept`, a plateau
    that the cell cannot give is used all the same, as for a coated cathode, and is in `doubts`.

    Raises:
        ValueError: If a scan has no cathodic branch, or a plateau that its cell cannot give.

    Example:
        >>> from botorch_galvanic.corrosion import Cell, fit_cathode, synthetic_scans
        >>> fit = fit_cathode(synthetic_scans(25, 0.6)[1], Cell(), 25, 0.6)
        >>> round(float(fit.curve(film_thickness=2e-4)(-0.7) / fit.curve()(-0.7)))
        4
    """
    fit = CathodeFit("cathode", *_fit_each(scan, "cathode", cell, temperature, chloride))
    for position, fault in () if accept else fit.faults.items():
        which = f"Replicate {position + 1}: " * (len(fit.scans) > 1)
        raise ValueError(f"{which}{fault} If they are right, add `accept=True`.")
    return fit


def _fit_each(
    scans: Scans, role: str, cell: Cell, temperature: float, chloride: float
) -> tuple[tuple[ScanFit, ...], Brine, Brine]:
    """Each scan's fit, and their brine as that measured and that wanted."""
    curves = list(scans) if isinstance(scans, Sequence) else [scans]
    if not 0 < len(curves) <= MOST_REPLICATES:
        raise ValueError(f"The {role} needs 1 to {MOST_REPLICATES} scans; got {len(curves)}.")
    if not isinstance(cell, Cell):
        raise ValueError(f"cell must be a Cell, such as Cell(); got {type(cell).__name__}.")
    brine = finite("temperature", temperature), finite("chloride", chloride)
    if any(value.size != 1 for value in brine):
        raise ValueError("Scans belong to one temperature and one chloride; got several.")
    for curve in curves:
        _check_branch(curve, role)
    celsius, molar = (value.item() for value in brine)
    fits = tuple(fit_scan(curve, role, cell, celsius, molar) for curve in curves)
    return fits, (celsius, molar), (celsius, molar)


def _check_branch(curve: object, role: str) -> None:
    if not isinstance(curve, PolarizationCurve):
        raise ValueError(
            f"The {role} must be a PolarizationCurve, or a list of them; "
            f"got {type(curve).__name__}."
        )
    sign, end = (1, -1) if role == "anode" else (-1, 0)
    span = sign * (curve.potential[end] - curve.corrosion_potential)
    if span < SHORTEST_BRANCH or not (sign * curve.current_density > 0).any():
        raise ValueError(
            f"The scan has no {role[:-1]}ic branch: its current is {role[:-1]}ic over less than "
            f"{1e3 * SHORTEST_BRANCH:.0f} mV. Check that it is the {role}'s scan, and that anodic "
            "currents are positive."
        )
