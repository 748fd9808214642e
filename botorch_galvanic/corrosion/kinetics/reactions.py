"""The reactions on a metal in brine, as functions of the potential above its rest potential."""

from typing import NamedTuple

import numpy as np

from botorch_galvanic.corrosion.checks import Array

ACTIVATION_KELVIN = 30e3 / 8.314  # the usual 30 kJ/mol of a cathodic reaction
LARGEST_LOG = np.log(1e6)  # of A/m²: far above any scan, and far below overflow
_KNEE = 3.0  # the e-folds either side of 1 A/m² over which dissolution bends


class Reactions(NamedTuple):
    """Columns of parameters, one row a draw. Currents are in A/m², and rates in e-folds a volt.

    With x the potential above rest, the net current is

        passive(x) + active(x) − oxygen(x) − hydrogen(x).

    Each is a Tafel line. Active dissolution may bend, and levels off at a ceiling; a straight line
    would pass its misfit on to oxygen, which the scan hides. Oxygen reduction joins its line a and
    its plateau p as (a⁻ˢ + p⁻ˢ)^(−1/s), which is Koutecký and Levich's law at s = 1.
    """

    log_passive: Array  # at rest
    log_passive_rate: Array
    active_onset: Array  # the x at which the line passes 1 A/m²
    log_active_rate: Array
    active_bend: Array  # its tanh is the share by which the rate is higher at high currents
    log_ceiling: Array
    oxygen_lead: Array  # log(a / p) at rest: positive for a metal that corrodes on its plateau
    log_oxygen_rate: Array
    log_plateau: Array
    log_sharpness: Array
    hydrogen_onset: Array
    log_hydrogen_rate: Array
    resistance: Array  # Ω·m², between the metal and the reference electrode

    @classmethod
    def from_rows(cls, rows: Array) -> "Reactions":
        return cls(*rows.T[..., None])

    def lines(self, x: Array) -> tuple[Array, Array, Array, Array]:
        """The logarithms of the passive and the active current, of a / p, and of hydrogen."""
        passive = self.log_passive + np.exp(self.log_passive_rate) * x
        straight = np.exp(self.log_active_rate) * (x - self.active_onset)
        active = straight + np.tanh(self.active_bend) * (_knee(straight) - _KNEE)
        hydrogen = np.exp(self.log_hydrogen_rate) * (self.hydrogen_onset - x)
        return (
            np.minimum(passive, LARGEST_LOG),
            active - softplus(active - self.log_ceiling),
            self.oxygen_lead - np.exp(self.log_oxygen_rate) * x,
            np.minimum(hydrogen, LARGEST_LOG),
        )

    def currents(self, x: Array) -> tuple[Array, Array, Array, Array]:
        """The sizes of the passive, active, oxygen and hydrogen currents."""
        passive, active, lead, hydrogen = self.lines(x)
        sharpness = np.exp(self.log_sharpness)
        oxygen = self.log_plateau - softplus(-sharpness * lead) / sharpness
        return np.exp(passive), np.exp(active), np.exp(oxygen), np.exp(hydrogen)

    def net(self, x: Array) -> Array:
        """The net current density, anodic positive."""
        passive, active, oxygen, hydrogen = self.currents(x)
        return passive + active - oxygen - hydrogen

    def linearized(self, measured: Array, current: Array) -> tuple[Array, Array, Array]:
        """At a scan's points: the net current, its slope, and its gradient in the parameters."""
        x = measured - self.resistance * current
        passive, active, oxygen, hydrogen = self.currents(x)
        passive_rate, active_rate = np.exp(self.log_passive_rate), np.exp(self.log_active_rate)
        oxygen_rate, hydrogen_rate = np.exp(self.log_oxygen_rate), np.exp(self.log_hydrogen_rate)
        capped = active * active / np.exp(self.log_ceiling)
        log_share = np.log(oxygen + 1e-300) - self.log_plateau
        on_line = -oxygen * np.expm1(np.exp(self.log_sharpness) * log_share)
        straight, bend = active_rate * (x - self.active_onset), np.tanh(self.active_bend)
        knee, passive_slope = _knee(straight), passive_rate * passive
        active_slope = active_rate * (1 + bend * straight / knee) * (active - capped)
        oxygen_slope, hydrogen_slope = oxygen_rate * on_line, hydrogen_rate * hydrogen
        slope = passive_slope + active_slope + oxygen_slope + hydrogen_slope
        gradient = Reactions(
            log_passive=passive,
            log_passive_rate=passive_slope * x,
            active_onset=-active_slope,
            log_active_rate=active_slope * (x - self.active_onset),
            active_bend=(1 - bend**2) * (knee - _KNEE) * (active - capped),
            log_ceiling=capped,
            oxygen_lead=-on_line,
            log_oxygen_rate=oxygen_slope * x,
            log_plateau=-oxygen,
            log_sharpness=oxygen * log_share - on_line * (self.oxygen_lead - oxygen_rate * x),
            hydrogen_onset=-hydrogen_slope,
            log_hydrogen_rate=hydrogen_slope * (x - self.hydrogen_onset),
            resistance=-slope * current,
        )
        return passive + active - oxygen - hydrogen, slope, np.stack(gradient, axis=-2)


PARAMETERS = Reactions._fields


def _knee(straight: Array) -> Array:
    return np.sqrt(straight * straight + _KNEE**2)


def softplus(x: Array) -> Array:
    """log(1 + eˣ), several times faster than `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
