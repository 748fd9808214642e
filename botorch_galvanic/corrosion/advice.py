"""Which measurement would narrow a couple's intervals, read from the draws."""

import numpy as np

from botorch_galvanic.corrosion.checks import Array
from botorch_galvanic.corrosion.kinetics.draws import DRAWS, REPLICATES, SCATTER, explained
from botorch_galvanic.corrosion.kinetics.hierarchy import (
    PLATEAU_SCATTER,
    POTENTIAL_SCATTER,
)
from botorch_galvanic.corrosion.kinetics.metal_fit import MetalFit
from botorch_galvanic.corrosion.kinetics.reactions import PARAMETERS
from botorch_galvanic.corrosion.scans.stated_brine import distance
from botorch_galvanic.corrosion.solver.solution import CoupleSolution

# Sources of doubt, and what removes them.
_REMEDIES = {
    (*SCATTER, *REPLICATES): "{specimens}",
    ("oxygen_lead", "log_oxygen_rate", "log_sharpness", "oxygen_bend", "explanation"): (
        "Under a thin film the {role} can reduce oxygen faster than its scan could show. "
        "A cathodic scan of it on a rotating disk"
    ),
    ("log_plateau", "blocking"): (
        "The {role}'s scan does not show its oxygen plateau clearly. A scan down to hydrogen "
        "evolution, or one on a rotating disk,"
    ),
    ("layer",): (
        "It is not certain how oxygen reached the {role} in its cell. Giving the diffusion layer, "
        "or a scan on a rotating disk,"
    ),
    ("stirring",): (
        "The {role}'s cell {was} stirred, so its scan does not show how much oxygen crosses a "
        "deep, still film. A scan in still brine, with no layer given,"
    ),
    ("resistance", "ohmic_share"): (
        "The ohmic drop in the {role}'s scan is estimated. Measuring the uncompensated resistance, "
        "and giving it,"
    ),
    PARAMETERS[: PARAMETERS.index("oxygen_lead")]: (
        "The {role}'s scan shows too little of its dissolution. A scan to higher potentials"
    ),
    ("hydrogen_onset", "log_hydrogen_rate"): (
        "The {role}'s scan shows too little of hydrogen evolution. A scan to lower potentials"
    ),
    ("extension",): (
        "The couple draws the {role} beyond its scan, where the curve is extrapolated. A wider scan"
    ),
}
# A source is named if, in some geometry, it has this share of the variance and this relative error.
_LEAST_SHARE, _LEAST_ERROR = 0.15, 0.03
_MOST_REMEDIES = 4


def advise(
    solution: CoupleSolution, anode: MetalFit, cathode: MetalFit, current: Array, junction: Array
) -> tuple[str, ...]:
    """Doubts, then remedies by their worth. `current` and `junction` are the draws' departures."""
    messages = [doubt for fit in (anode, cathode) for doubt in fit.doubts.values()]
    unusual = (scan for at, scan in enumerate(cathode.scans) if at not in cathode.faults)
    messages += dict.fromkeys(scan.caution for scan in unusual if scan.caution)
    if np.any(solution.reversed):
        where = "" if np.all(solution.reversed) else " in some geometries"
        messages.append(f"The couple is reversed{where}: the cathode is the metal that corrodes.")
    departures = np.nan_to_num(np.stack([current, junction])).reshape(2, -1, DRAWS)
    least = np.maximum(_LEAST_SHARE * departures.var(axis=-1), _LEAST_ERROR**2)
    remedies, alone = [], len(anode.scans) == len(cathode.scans) == 1
    for fit in (anode, cathode):
        was = "was" if all(scan.cell.rpm for scan in fit.scans) else "may have been"
        for sources, remedy in _REMEDIES.items():
            variance = explained(departures, fit.role, sources)
            worth = np.where(variance > least, variance, 0).max(axis=1, initial=0)
            if worth.any():
                text = remedy.format(role=fit.role, was=was, specimens=_specimens(fit, alone))
                remedies.append((*worth, f"{text} would narrow the intervals."))
    texts = list(dict.fromkeys(text for *_, text in sorted(remedies, reverse=True)))
    return (*messages, *texts[:_MOST_REMEDIES])


def _specimens(fit: MetalFit, alone: bool) -> str:
    """The draws move alike for another specimen and for another brine, so name the larger."""
    if distance(fit.measured, fit.wanted) > len(fit.scans) ** -0.5:
        return f"The {fit.role} was scanned in another brine. A scan of it in this one"
    if fit.measured[1] is None:
        return f"The brine of the {fit.role}'s scan is not stated. Stating it, or a replicate,"
    if len(fit.scans) > 1:
        return f"Specimens of the {fit.role} differ. Scanning more of them"
    which = "Each metal" if alone else f"The {fit.role}"
    return (
        f"{which} has only one scan, so a typical scatter of {1e3 * POTENTIAL_SCATTER:.0f} "
        f"mV between specimens is assumed, and of {PLATEAU_SCATTER:.0%} in the oxygen plateau. "
        "Scanning more specimens"
    )
