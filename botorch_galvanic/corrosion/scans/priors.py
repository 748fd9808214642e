"""What is assumed of a metal's reactions before its scan is fitted, and where the fit starts.

A parameter is centre + spread · sinh(z), with z normal, of unit variance. Those heavy tails let a
scan overrule the prior cheaply: z = 1, 2 and 3 lie 1.2, 3.6 and 10 spreads out. The mean of z is
the prior's skew.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.reactions import PARAMETERS
from botorch_galvanic.corrosion.scans.readings import SampledScan

# Ω·m² in seawater. A scan's resistance is often 5 to 50 Ω·cm², and sometimes compensated.
USUAL_RESISTANCE = 10e-4
SEAWATER_CONDUCTIVITY = 5.5  # S/m

# E-folds a volt, for 60, 120 and 135 mV a decade.
_ACTIVE_RATE, _OXYGEN_RATE, _HYDROGEN_RATE = np.log(10) / np.array([0.06, 0.12, 0.135])
_ANY_METAL = {
    "log_passive": (np.log(3e-3), 1.2),
    "log_passive_rate": (np.log(0.5), 0.7),
    "log_active_rate": (np.log(_ACTIVE_RATE), 0.4),
    "active_bend": (0.0, 0.15),
    "log_ceiling": (np.log(5e3), 0.8),
    "log_oxygen_rate": (np.log(_OXYGEN_RATE), 0.17),
    "log_sharpness": (0.0, 0.12),
    "log_hydrogen_rate": (np.log(_HYDROGEN_RATE), 0.17),
}
# In still brine, a passive metal rests far up its oxygen line, and steel, zinc and cadmium rest on
# the plateau. How far along it, no scan in that cell can show: mostly 3 e-folds, but often 8.
_OXYGEN_LEAD = {"passive": (-4.5, 1.5, 0.0), "active": (0.1, 1.15, 1.5)}  # centre, spread, skew
_HYDROGEN_DEPTH = {"passive": 0.8, "active": 0.5}  # V below rest, where the scan stops short of it
_STEEPEST = 0.003  # V an e-fold, for a branch whose own slope is lost in the noise of its drop
_PLATEAU_SPREAD = 0.3
_ONSET_SPREAD = 0.09  # V
_UNSEEN = 0.25  # V from the end of a scan to the onset of a reaction that it does not show


class Explanations(NamedTuple):
    """One row for each way to read a scan, and one column a parameter."""

    centre: Array
    spread: Array
    skew: Array
    start: Array


def explanations(
    scan: SampledScan,
    plateau: float,
    stirring: float,
    resistance: float | None,
    conductivity: float,
) -> Explanations:
    """A passive and an active metal, each with a few guesses at which part is the plateau.

    `plateau` is the one that the cell should give, which is `stirring` times that of still brine.
    `resistance` is None if it is unknown.
    """
    usual = USUAL_RESISTANCE * np.sqrt(SEAWATER_CONDUCTIVITY / conductivity)
    ohmic = (usual, 0.8 * usual) if resistance is None else (resistance, 0.0)
    x, current = scan.fit_potential, scan.fit_current
    if resistance is None:
        # No part of a scan can be steeper than its resistance allows.
        steepest = np.max((current[4:] - current[:-4]) / (x[4:] - x[:-4]))
        resistance = min(4 * usual, 0.7 / max(steepest, 1e-9))
    x = x - resistance * current
    rows = []
    for kind, guess in product(_OXYGEN_LEAD, _plateau_guesses(x, current, plateau)):
        # Stirring raises the plateau, and leaves the metal's own oxygen line where it is.
        lead_centre, lead_spread, skew = _OXYGEN_LEAD[kind]
        lead_centre -= np.log(stirring)
        lead = lead_centre + lead_spread * np.sinh(skew)
        at_rest = guess * min(np.exp(lead), 1) if kind == "active" else min(scan.scale, guess / 2)
        active = _onset(x, current, at_rest, _ACTIVE_RATE)
        if active is None:
            unseen = max(x[-1], 0) + _UNSEEN
            active = -np.log(at_rest) / _ACTIVE_RATE if kind == "active" else unseen
        hydrogen = _onset(-x[::-1], -current[::-1], guess, _HYDROGEN_RATE)
        if hydrogen is None:
            hydrogen = max(_UNSEEN - x[0], _HYDROGEN_DEPTH[kind])
        prior = _ANY_METAL | {
            "active_onset": (active, _ONSET_SPREAD),
            "oxygen_lead": (lead_centre, lead_spread),
            "log_plateau": (np.log(plateau), _PLATEAU_SPREAD),
            "hydrogen_onset": (-hydrogen, _ONSET_SPREAD),
            "resistance": ohmic,
        }
        start = {name: centre for name, (centre, _) in prior.items()}
        start |= {"oxygen_lead": lead, "log_plateau": np.log(guess), "resistance": resistance}
        if kind == "passive":
            start["log_passive"] = np.log(at_rest)
            start["oxygen_lead"] = np.log(at_rest / guess)
        rows.append(
            [(*prior[name], skew * (name == "oxygen_lead"), start[name]) for name in PARAMETERS]
        )
    return Explanations(*np.moveaxis(np.array(rows), -1, 0))


def along_anodic_line(scan: SampledScan, options: Explanations) -> Array | None:
    """The starts, moved to E = onset + log(i) / rate + R·i through the top two decades of current.

    That is linear in its unknowns, so it needs no guess. None if the scan has no such branch.
    """
    top = scan.fit_current > max(scan.fit_current[-1] / 100, 0)
    if top.sum() < 6:
        return None
    x, current, start = scan.fit_potential[top], scan.fit_current[top], options.start.copy()
    onset, rate, ohmic = map(PARAMETERS.index, ("active_onset", "log_active_rate", "resistance"))
    is_given = options.spread[0, ohmic] == 0
    given = start[0, ohmic] * is_given
    terms = np.c_[np.ones_like(x), np.log(current), current * (not is_given)]
    # The noise of the current moves the potential in proportion to the drop.
    weights = 1 / (x - x[0] + 1 / _ACTIVE_RATE)
    (level, slope, found), *_ = np.linalg.lstsq(
        terms * weights[:, None], (x - given * current) * weights
    )
    slope = max(slope, _STEEPEST)
    start[:, [onset, rate, ohmic]] = level, -np.log(slope), given + max(found, 0)
    return start


def _plateau_guesses(x: Array, current: Array, expected: float) -> list[float]:
    """The expected plateau, and the flattest part of each half of the cathodic branch."""
    size, where = -current[current < 0], x[current < 0]
    if len(size) < 6:
        return [expected]
    steepness = np.abs(np.log(size[2:] / size[:-2]) / (where[2:] - where[:-2]))
    halves = np.array_split(np.arange(len(steepness)), 2)
    return [expected, *(size[1 + half[steepness[half].argmin()]] for half in halves)]


def _onset(x: Array, current: Array, background: float, rate: float) -> float | None:
    """Where a line that rises out of the `background` passes 1 A/m², if the scan shows one."""
    if current[-1] < 2 * background:
        return None
    level = min(current[-1], 30 * background)
    return float(x[np.argmax(current >= level)] - np.log(level - background) / rate)
