"""One metal's kinetics in any brine, from the scans of any specimens in any brines.

At each potential, the logarithm of each reaction on specimen s is

    physics(brine_s) + level + slopes · steps(brine_s) + scatter_s + error of the fit_s.

The level is free, and the slopes and the scatter are normal. So the typical specimen in a wanted
brine is a weighted sum of the scans: their mean in one brine, and a regression over many. A draw
is the same sum over the scans' own draws, moved by what is left of the scatter and the slopes.
All scans share a draw's scores, so what they hide in common does not average out.
"""

from collections.abc import Sequence

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.electrolyte import brine
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, REPLICATES, Scores
from botorch_galvanic.corrosion.kinetics.reactions import ACTIVATION_KELVIN
from botorch_galvanic.corrosion.kinetics.tables import PARTS, STEP, Kinetics
from botorch_galvanic.corrosion.scans.scan_fit import ScanFit
from botorch_galvanic.corrosion.scans.stated_brine import Brine, StatedBrine, assumed, steps

# One standard deviation between specimens: of each reaction's potential in V, and of log(plateau).
POTENTIAL_SCATTER, PLATEAU_SCATTER = 0.03, 0.12
# That scatter for each of `PARTS` in logarithms, at ordinary Tafel slopes.
LOG_SCATTER = np.array([0.5, 1.5, 0.6, PLATEAU_SCATTER, 0.5])
# For each of `PARTS`, the prior SD of its change over a step of temperature and of chloride,
# beyond what physics gives, in units of its scatter. Pitting potentials move most.
_SLOPES = np.array([[1.5, 0.6], [1.3, 1.3], [1.0, 0.5], [0.7, 0.4], [1.2, 0.6]])
# The typical scatter counts as much as this many specimens, since two or three say little of it.
_WORTH = 4


class Hierarchy:
    """The posterior of that model, on even steps of `potential`.

    In the subscripts, p is a part, s a scan, d a draw, m a potential, and i and j are features.
    """

    def __init__(
        self, scans: Sequence[ScanFit], brines: Sequence[StatedBrine], potential: Array
    ) -> None:
        # The draws' scores go to the scans by rank, so the order of the files does not matter.
        order = sorted(range(len(scans)), key=lambda s: scans[s].rest_potential)
        specimens, stated = (
            [scans[s].kinetics(potential) for s in order],
            [brines[s] for s in order],
        )
        self._scores, self._potential = scans[0].scores, potential
        self._passivates = any(specimen.passivates for specimen in specimens)
        self._sharpness = _geometric_mean([specimen.sharpness for specimen in specimens])
        self._still_layer = _geometric_mean([specimen.deep_layer for specimen in specimens])

        self._tables = np.stack([specimen.logs for specimen in specimens], axis=1)
        self._tables -= _physics([*map(assumed, stated)])[:, :, None]
        # A scan counts for little where it only guesses at a reaction.
        precision = 1 / (1 + self._tables.var(axis=2) / LOG_SCATTER[:, None, None] ** 2)
        self._features = _features(stated)
        weighted = self._features[:, None] * precision.mT[:, :, None]
        normal = weighted @ self._features.mT[:, None] + np.diag([0, 1, 1, 1, 1])
        self._gains = np.moveaxis(np.linalg.solve(normal, weighted), 1, -1)
        self._coefficients = np.einsum("pism,psm->pim", self._gains, self._tables[:, :, 0])

    def best(self, wanted: Sequence[Brine]) -> Kinetics:
        """The best estimate, with one row for each of the `wanted` brines."""
        logs = _physics(wanted) + _features(wanted).mT @ self._coefficients
        sharpness, layer = (
            np.repeat(column[:1], len(wanted), axis=0)
            for column in (self._sharpness, self._still_layer)
        )
        return Kinetics(self._potential, logs, sharpness, layer, self._passivates)

    def draws(self, wanted: Brine) -> Kinetics:
        """The best estimate in one brine, and then each draw."""
        count, target = self._tables.shape[1], _features([wanted])
        weights = np.einsum("pi,pism->psm", target[..., 0], self._gains)
        logs = _physics([wanted]) + np.einsum("psm,psdm->pdm", weights, self._tables)

        # The scatter is partly the typical one, and partly the scans' own departures from the
        # regression, which also carry differences of shape (a wild bootstrap).
        departures = self._tables[:, :, 0] - self._features.mT @ self._coefficients
        freedom = count - np.einsum("pis,pism->pm", self._features, self._gains)
        own = weights * departures * np.sqrt(count / (_WORTH + freedom))[:, None]
        logs += _specimen_scores(count, self._scores).T @ own
        specimens = (weights**2).sum(axis=1) * _WORTH / (_WORTH + freedom)
        slopes = ((self._features @ weights - target) ** 2).sum(axis=1)
        _scatter(logs, np.sqrt(specimens + slopes), self._scores)
        return Kinetics(self._potential, logs, self._sharpness, self._still_layer, self._passivates)


def _features(brines: Sequence[StatedBrine]) -> Array:
    """Parts x features x brines: 1 for the level, then the `steps` times their slopes' SDs.

    A value that is not stated is taken to be the same unknown one in all scans that omit it.
    """
    scaled = np.tile(_SLOPES, 2)[..., None] * np.array([*map(steps, brines)]).T
    return np.pad(scaled, ((0, 0), (1, 0), (0, 0)), constant_values=1)


def _physics(brines: Sequence[Brine]) -> Array:
    """How the logarithms should vary by physics alone, up to a constant: parts x brines x 1."""
    celsius, molar = np.transpose(brines)
    warmth = -ACTIVATION_KELVIN / (celsius + brine.ZERO_CELSIUS)
    oxygen = np.log(brine.oxygen_solubility(celsius, molar))
    transport = np.log(brine.limiting_current(celsius, molar, 1.0))
    return np.stack([0 * warmth, 0 * warmth, warmth + oxygen, transport, warmth])[..., None]


def _scatter(logs: Array, sizes: Array, scores: Scores) -> None:
    """Move each draw in `logs`, in place, by `sizes` (parts x m) times the typical scatter."""
    passive, active, oxygen, transport, hydrogen = range(len(PARTS))
    # A plateau that an oxide or a coating sets lies in the oxygen line, and scatters too.
    plateau = PLATEAU_SCATTER * np.outer(scores["plateau_scatter"], sizes[transport])
    logs[[oxygen, transport]] += plateau
    logs[passive] -= LOG_SCATTER[passive] * np.outer(scores["dissolution_scatter"], sizes[passive])
    last = logs.shape[-1] - 1
    for part, source in ((active, "dissolution"), (oxygen, "oxygen"), (hydrogen, "hydrogen")):
        shifts = POTENTIAL_SCATTER * np.outer(scores[f"{source}_scatter"], sizes[part])
        places = np.clip(np.arange(last + 1) - shifts / STEP, 0, last)
        before = np.minimum(places.astype(int), last - 1)
        low, high = (np.take_along_axis(logs[part], at, axis=1) for at in (before, before + 1))
        logs[part] = low + (places - before) * (high - low)


def _specimen_scores(count: int, scores: Scores) -> Array:
    """Scans x draws scores, which weigh each specimen's departure."""
    further = np.random.default_rng(count).standard_normal((count, 1 + DRAWS))
    further[:, 0] = 0
    return np.vstack([*(scores[name] for name in REPLICATES), further])[:count]


def _geometric_mean(columns: Sequence[Array]) -> Array:
    return np.exp(np.log(columns).mean(axis=0))
