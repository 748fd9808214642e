"""One scan, freed of its cell: of the ohmic drop, and of the layer that oxygen crossed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.draws import Scores, interval, scores
from botorch_galvanic.corrosion.kinetics.tables import Kinetics
from botorch_galvanic.corrosion.scans.cell import CONVECTION_LAYER, Cell
from botorch_galvanic.corrosion.scans.curves import PolarizationCurve
from botorch_galvanic.corrosion.scans.diffusion_layer import (
    scan_layer,
    still_layer,
    transport_share,
)
from botorch_galvanic.corrosion.scans.posterior import Ensemble, fit_reactions
from botorch_galvanic.corrosion.scans.priors import explanations
from botorch_galvanic.corrosion.scans.readings import SampledScan, sample_scan

# A bend that follows Ohm's law within the first misfit is ohmic; beyond the second, the metal's.
_OHMIC, _NOT_OHMIC = 0.085, 0.13
# Relative doubt about a Tafel slope, where a line is carried beyond what was measured.
_EXTENSION_DOUBT, _OXYGEN_BEND = 0.15, 0.1
_DROP_TOLERANCE = 1.2  # a measured resistance may be this many times the true one
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_PLAINLY_SEEN = 2.5  # the widest factor between the ends of the interval of a plateau that shows
_UNUSUAL = 4  # a factor between the plateau and the cell's that deserves a word


@dataclass(frozen=True, eq=False)
class ScanFit:
    """What one scan says of its metal and its cell.

    Attributes:
        rest_potential: V, where the current is zero.
        plateau: The oxygen plateau in A/m². Where the scan hides it, this is the cell's.
        expected_plateau: 4 F D C / δ in A/m², for the given layer or else for still brine.
        layer: The diffusion layer in m, as given or estimated.
        resistance: The Ω·m² for which the curve is corrected, as given or estimated.
    """

    sampled: SampledScan
    ensemble: Ensemble
    cell: Cell
    given_resistance: float | None
    expected_plateau: float
    full_transport: float  # 4 F D C, in A/m
    layers: Array  # of each draw
    scores: Scores

    @property
    def rest_potential(self) -> float:
        return self.sampled.rest

    @property
    def plateau(self) -> float:
        return float(np.exp(self.ensemble.reactions.log_plateau[0, 0]))

    @property
    def shows_plateau(self) -> bool:
        low, high = _ends(self.ensemble.reactions.log_plateau[:, 0])
        return high - low < np.log(_PLAINLY_SEEN)

    @property
    def layer(self) -> float:
        return float(self.layers[0])

    @property
    def resistance(self) -> float:
        return float(self._resistances[0, 0])

    @property
    def corrected_range(self) -> tuple[float, float]:
        """The lowest and highest potentials that the metal itself reached."""
        scan = self.sampled
        low, high = scan.rest + (scan.potential - self.resistance * scan.current)[[0, -1]]
        return min(low, high), max(low, high)

    @cached_property
    def _resistances(self) -> Array:
        """The part of each draw's fitted resistance that is the cell's, and not the metal's own."""
        fitted = self.ensemble.reactions.resistance
        if self.given_resistance is not None:
            return fitted
        ohmic = (_NOT_OHMIC - self.ensemble.ohmic_misfit) / (_NOT_OHMIC - _OHMIC)
        share = np.clip(ohmic, 0, 1.5) + 0.5 * self.scores["ohmic_share"]
        return fitted * np.clip(share, 0, 1)[:, None]

    def kinetics(self, potential: Array) -> Kinetics:
        """The scan itself, split into reactions in the proportions of each draw's fit.

        The parts add up to the measured current, whatever the fit's errors. The fit decides only
        how much of it is oxygen, and how the curve goes on past its ends.
        """
        scan, reactions = self.sampled, self.ensemble.reactions
        fitted, corrected, gains = self._matched
        x = np.tile(potential - scan.rest, (len(fitted), 1))
        inside = np.clip(x, corrected[:, :1], corrected[:, -1:])
        beyond = (x - inside) * np.exp(_EXTENSION_DOUBT * self.scores["extension"])[:, None]
        anodic, cathodic = (_interpolate(inside, corrected, gain) for gain in gains)
        x = _interpolate(inside, corrected, fitted) + beyond * self._end_slopes(beyond)
        passive, active, _, _ = reactions.lines(np.minimum(x, scan.peak))
        _, _, lead, hydrogen = reactions.lines(x)
        line, transport = (part + cathodic for part in self._oxygen(lead))
        return Kinetics(
            potential,
            np.stack([passive + anodic, active + anodic, line, transport, hydrogen + cathodic]),
            np.exp(reactions.log_sharpness),
            still_layer(self.layers, self.cell, self.scores)[:, None],
            passivates=bool(np.isfinite(scan.peak)),
        )

    def _oxygen(self, lead: Array) -> tuple[Array, Array]:
        """The logarithms of what the surface could reduce, and of the plateau times the layer."""
        reactions = self.ensemble.reactions
        lead = lead + np.maximum(lead, 0) * _OXYGEN_BEND * self.scores["oxygen_bend"][:, None]
        sharpness, layers = np.exp(reactions.log_sharpness), self.layers[:, None]
        efficiency = np.exp(reactions.log_plateau) * layers / self.full_transport
        share = transport_share(efficiency[:, 0], self.scores)[:, None]
        surface = np.logaddexp(-sharpness * lead, np.log(1 - share + 1e-300))
        return (
            reactions.log_plateau - surface / sharpness,
            reactions.log_plateau + np.log(layers) - np.log(share) / sharpness,
        )

    def _end_slopes(self, beyond: Array) -> Array:
        """How fast the fit's potential moves with the corrected one, at the scan's nearer end."""
        fitted, corrected, _ = self._matched
        low, high = (np.diff(fitted) / np.diff(corrected))[:, [0, -1]].T
        return np.where(beyond < 0, low[:, None], high[:, None])

    @cached_property
    def _matched(self) -> tuple[Array, Array, tuple[Array, Array]]:
        """Each point's potential in the fit and as corrected, and log(scan / fit)."""
        scan, reactions = self.sampled, self.ensemble.reactions
        # The drop is taken from the fitted current, since noise times R would fold the curve back.
        x = np.arange(min(scan.potential[0], 0) - 0.05, max(scan.potential[-1], 0) + 0.05, 0.003)
        dropped = x + reactions.resistance * reactions.net(np.minimum(x, scan.peak))
        measured = np.broadcast_to(scan.potential, (len(dropped), len(scan.potential)))
        fitted = _interpolate(measured, dropped, np.broadcast_to(x, dropped.shape))
        share = self._resistances / np.maximum(reactions.resistance, 1e-30)
        corrected = measured + share * (fitted - measured)

        passive, active, _, _ = reactions.currents(np.minimum(fitted, scan.peak))
        _, _, oxygen, hydrogen = reactions.currents(fitted)
        anodic, cathodic = passive + active + 1e-30, oxygen + hydrogen + 1e-30
        gains = (
            np.where(scan.current > 0, scan.current + cathodic, anodic) / anodic,
            np.where(scan.current <= 0, anodic - scan.current, cathodic) / cathodic,
        )
        return fitted, corrected, (_smooth(np.log(gains[0])), _smooth(np.log(gains[1])))

    def describe(self, oxygen: bool) -> str:
        """The resistance and, with `oxygen`, the layer, and where each came from."""
        return " ".join([*([self._describe_layer()] * oxygen), self._describe_resistance()])

    def _describe_layer(self) -> str:
        layer = f"{1e3 * self.layer:.2g} mm"
        if self.cell.is_known:
            found = f"The diffusion layer is {layer}, " + (
                f"from {self.cell.rpm:g} rpm." if self.cell.diffusion_layer is None else "as given."
            )
        elif self.shows_plateau:
            low, high = np.exp(_ends(np.log(1e3 * self.layers)))
            found = (
                f"The diffusion layer is about {layer} ({low:.2g} to {high:.2g}), estimated from "
                f"the oxygen plateau of {self.plateau:.3g} A/m²."
            )
        else:
            found = (
                f"The scan hides its oxygen plateau, so the diffusion layer is taken as {layer}."
            )
        return f"{found} {self.caution}".strip()

    @property
    def caution(self) -> str:
        """A sentence on a plateau that is possible but unusual for the cell, or nothing."""
        share = self.plateau / self.expected_plateau
        if not self.shows_plateau or 1 / _UNUSUAL < share < _UNUSUAL:
            return ""
        cause = "hard stirring" if share > 1 else "a blocked surface"
        return (
            f"The oxygen plateau is {share:.3g} times that of {self.cell}. That is taken to mean "
            f"{cause}; check that the electrode's area and the current's unit are right."
        )

    def _describe_resistance(self) -> str:
        ohms = f"{1e4 * self.resistance:.3g} Ω·cm²"
        if self.given_resistance == 0:
            return "The scan is already corrected for ohmic drop."
        if self.given_resistance is not None:
            return f"The uncompensated resistance is {ohms}, as given."
        low, high = np.maximum(_ends(1e4 * self._resistances[:, 0]), 0)
        if low > high / 10:
            return (
                f"The uncompensated resistance is about {1e4 * self.resistance:.0f} Ω·cm² "
                f"({low:.0f} to {high:.0f}), estimated from the scan's bend."
            )
        return (
            f"The scan shows no clear ohmic drop. Its uncompensated resistance may be up to "
            f"{np.ceil(high):.0f} Ω·cm², and {1e4 * self.resistance:.0f} is assumed."
        )


def fit_scan(
    scan: PolarizationCurve,
    role: str,
    cell: Cell,
    temperature: float,
    chloride: float,
) -> ScanFit:
    """Fit one scan of the anode or the cathode. The same scan is not fitted twice."""
    points = scan.potential.tobytes(), scan.current_density.tobytes()
    return _fit_scan(*points, scan.resistance, role, cell.of(scan), temperature, chloride)


@lru_cache(maxsize=128)
def _fit_scan(
    potential: bytes,
    current: bytes,
    resistance: float | None,
    role: str,
    cell: Cell,
    temperature: float,
    chloride: float,
) -> ScanFit:
    sampled = sample_scan(PolarizationCurve(np.frombuffer(potential), np.frombuffer(current)))
    _check_resistance(sampled, resistance or 0)
    layer = cell.layer(temperature, chloride)
    own = scores(role)
    expected = float(brine.limiting_current(temperature, chloride, layer))
    conductivity = float(brine.conductivity(temperature, chloride))
    options = explanations(sampled, expected, CONVECTION_LAYER / layer, resistance, conductivity)
    ensemble = fit_reactions(sampled, options, own)
    plateaus = np.exp(ensemble.reactions.log_plateau[:, 0])
    layers = scan_layer(plateaus, cell, temperature, chloride, own)
    return ScanFit(sampled, ensemble, cell, resistance, expected, expected * layer, layers, own)


def _check_resistance(scan: SampledScan, resistance: float) -> None:
    for end in (0, -1):
        drop, travel = abs(resistance * scan.fit_current[end]), abs(scan.fit_potential[end])
        if drop > _DROP_TOLERANCE * max(travel, np.ptp(scan.potential) / 10):
            raise ValueError(
                f"A resistance of {1e4 * resistance:.3g} Ω·cm² would drop {drop:.3g} V at "
                f"{scan.fit_current[end]:.3g} A/m², where the scan is only {travel:.3g} V from "
                "rest. Check the resistance and the area, or whether the instrument has already "
                "compensated for it."
            )


def _ends(values: Array) -> tuple[float, float]:
    low, high = interval(np.asarray(values[0]), values[1:], 0.95)
    return float(low), float(high)


def _interpolate(x: Array, known_x: Array, known_y: Array) -> Array:
    return np.array([np.interp(*row) for row in zip(x, known_x, known_y, strict=True)])


def _smooth(rows: Array) -> Array:
    padded = np.pad(rows, ((0, 0), (2, 2)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, len(_SMOOTHING), axis=1) @ _SMOOTHING
