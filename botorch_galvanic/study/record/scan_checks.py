"""What is checked before a scan enters the record."""

import numpy as np

from botorch_galvanic.corrosion import convert_reference, reference_potential
from botorch_galvanic.corrosion.electrolyte.brine import conductivity
from botorch_galvanic.corrosion.metals import rest_doubt
from botorch_galvanic.corrosion.scans.stated_brine import assumed, distance
from botorch_galvanic.corrosion.simulation import check_replicates
from botorch_galvanic.io import FileError, Scan
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.couple import BRINE
from botorch_galvanic.study.store.records import ScanEntry

_ONE_METAL = 1.25  # The most by which the alloys of a metal differ in depth for a charge.
_ONE_BRINE = 0.2  # 6 K, or a fifth of the chloride


def is_twin(book: Book, old: ScanEntry, entry: ScanEntry, curve: Scan) -> bool:
    """Whether two scans are the same numbers under the same conditions, however saved."""
    before, now = (
        (scan.rpm, scan.diffusion_layer, scan.resistance_ohm, reference_potential(scan.reference))
        for scan in (old, entry)
    )
    kept = book.ledger.curve(old.id)
    is_alike = before == now and kept.potential.shape == curve.potential.shape
    is_alike &= entry.brine.items() <= old.brine.items()
    is_alike = is_alike and np.allclose(kept.potential, curve.potential, atol=1e-4)
    return is_alike and np.allclose(kept.current_density, curve.current_density, atol=0)


def check_plausible(book: Book, entry: ScanEntry, curve: Scan) -> None:
    problem = _other_metal(book, entry, curve)
    for other in book.ledger.scans.values():
        # One anodic curve may serve several environments; a cathode's belongs to one.
        is_shared = other.metal == entry.metal == "anode"
        if (other.file, other.status) == (entry.file, "done") and not is_shared:
            where = f"environment {other.environment}" if other.environment else "all environments"
            problem = f"this file is already the scan of the {other.metal} in {where}"
    sign = 1 if entry.metal == "anode" else -1
    if not (sign * curve.current_density > 0).any():
        problem = f"it has no {entry.metal[:-1]}ic current, so check `metal=` and `sign=`"
    if problem and not book.consent.accept:
        raise FileError(entry.source, f"{problem}. If it is right, add `accept=True`.")


def _other_metal(book: Book, entry: ScanEntry, curve: Scan) -> str:
    """Why an anode's rate would be that of another metal. A cathode's name sets no number."""
    settings, environment = book.settings, book.ledger.environments.get(entry.environment or 0)
    point = environment.point if environment else entry.serves
    if settings.couple is None or not (metal := settings.solver.metal(entry.metal, point)):
        return ""
    doubt = rest_doubt(metal, convert_reference(curve, entry.reference, "SCE").corrosion_potential)
    if entry.metal == "cathode":
        if doubt:
            book.say(f"{entry.source}: {doubt}")
        return ""
    if doubt:
        return f"{doubt} The anode's name, density and equivalent_weight are in study.toml"
    own = settings.metals.get(
        str(point.get(settings.solver.metal_input("anode") or "")), settings.couple
    )
    ratio = own.equivalent_weight / own.density * metal.density / metal.equivalent_weight
    if 1 / _ONE_METAL < ratio < _ONE_METAL:
        return ""
    return (
        f"the anode is {metal.name}, but study.toml does not have its density, {metal.density}, "
        f"and its equivalent_weight, {metal.equivalent_weight}"
    )


def check_together(book: Book, scan: ScanEntry, new: int = 1) -> None:
    """Fit `scan` with its replicates, of which the last are `new`, and say what the fit found."""
    own = book.ledger.own_scans(scan.environment, scan.metal)
    scans = [other for other in own if other.serves == scan.serves]
    fresh = range(scans.index(scan) + 1 - new, scans.index(scan) + 1)
    if scan.environment is None:
        _check_brine(book, scans)
    try:
        fit = book.fit(scan.environment, scans)
    except ValueError as error:
        names = ", ".join(scans[at].source for at in fresh)
        if book.consent.accept:
            book.say(f"{names}: {error}")
            return
        options = "`area_cm2=`, `current_unit=`, `rpm=` and `diffusion_layer=`"
        advice = f"The options are {options}; `accept=True` keeps it as it is."
        raise FileError(names, f"{error} {advice}") from None
    if fit is None:
        return
    if not book.consent.accept:
        check_replicates(fit, [other.source for other in scans])
    for at in fresh:
        book.say(f"Scan {scans[at].id}: {fit.findings[at]}")


def _check_brine(book: Book, scans: list[ScanEntry]) -> None:
    """Shared replicates are fitted in one brine. Say which, and whether it is a guess."""
    stated = book.measured_in(scans)
    brine = "{:g} °C and {:.3g} mol/L".format(*assumed(stated))
    for scan in scans:
        own = book.measured_in([scan, *scans])
        try:
            conductivity(*assumed(own))
        except ValueError as error:
            raise FileError(scan.source, f"{error} Give the scan's own with `values=`.") from None
        if distance(stated, own) > _ONE_BRINE:
            problem = f"its replicates were measured at {brine}, and it was not"
            raise FileError(scan.source, f"{problem}. Record it for its own environment.")
    if not book.settings.solver.has_brine:
        return
    book.say(f"The shared anode is taken as measured at {brine}.")
    if unstated := [name for name, value in zip(BRINE, stated, strict=True) if value is None]:
        options = " ".join(f"`values={{{name!r}: VALUE}}`" for name in unstated)
        book.say(
            f"Nothing states its {' or '.join(unstated)}, which widens the intervals. To say, "
            f"record it again with {options} and `correct=True`."
        )
