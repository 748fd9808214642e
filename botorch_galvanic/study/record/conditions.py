"""Reading a scan, and settling how it was measured: by the user's word, the file, or `[cell]`."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from botorch_galvanic.corrosion import REFERENCE_ELECTRODES, Cell, reference_potential
from botorch_galvanic.io import FileError, Scan, read_polarization
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.quantities import QUANTITIES, require_possible
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.study.record.entries import typed_number
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.edits import cell_values
from botorch_galvanic.study.store.records import Role, ScanEntry

# The options that may be typed with a unit, and their quantities.
_NUMBERS = {"area_cm2": "area", "rpm": "rpm", "resistance_ohm": "resistance"}


@dataclass(frozen=True)
class Conditions:
    """What the user says about scans. The fields are the options of `Study.record_scans`."""

    area_cm2: float | None = None
    reference: str | None = None
    rpm: float | None = None
    diffusion_layer: float | str | None = None
    resistance_ohm: float | None = None
    note: str = ""
    reading: Mapping[str, Any] = field(default_factory=dict)
    brine: Mapping[str, float] = field(default_factory=dict)  # of a shared scan, in °C and mol/L

    def __post_init__(self) -> None:
        inspect.signature(read_polarization).bind("", **self.reading)  # Catches a misspelt option.
        for option, name in _NUMBERS.items():
            if (typed := getattr(self, option)) is not None:
                value = typed_number(f"`{option}=`", typed, QUANTITIES[name].unit)
                require_possible(name, value)
                object.__setattr__(self, option, value)

    @property
    def cell(self) -> Cell | None:
        """None if the user says nothing about it."""
        if self.diffusion_layer is None:
            return None if self.rpm is None else Cell(self.rpm or None)
        layer = typed_number("`diffusion_layer=`", self.diffusion_layer, "m")
        try:
            return Cell(self.rpm or None, layer)
        except ValueError as error:
            raise ValueError(f'{error} A unit may follow the number, as in "0.3 mm".') from None


def read_scan(book: Book, source: Source, metal: Role, said: Conditions) -> tuple[ScanEntry, Scan]:
    """The curve, and an entry for it that has no number or environment yet."""
    usual = book.settings.cell
    options = {"default_area_cm2": usual.area_cm2, "reference": said.reference, **said.reading}
    curve = read_polarization(source, said.area_cm2, said.resistance_ohm, **options)
    own = {key for key in ("area_cm2", "reference") if getattr(said, key) is not None}
    reference = said.reference or _agreed_reference(source, curve.reference, usual.reference)
    reference_potential(reference)

    cell = said.cell
    if cell is None and (stated := Cell(curve.rpm, curve.diffusion_layer)).is_known:
        cell = stated
    if cell is None:
        cell = Cell(usual.rpm, usual.diffusion_layer)
    else:
        own |= {"rpm", "diffusion_layer"}

    if said.resistance_ohm is not None or curve.resistance is not None:
        own.add("resistance_ohm")

    entry = ScanEntry(
        id=0,
        environment=None,
        metal=metal,
        source=Path(source.name).name,
        file=book.ledger.archive(source),
        reference=reference,
        area_cm2=curve.area_cm2,
        rpm=cell.rpm,
        diffusion_layer=cell.diffusion_layer,
        resistance_ohm=said.resistance_ohm,
        resistance=curve.resistance,
        reading={option: v for option, v in said.reading.items() if v is not None},
        note=said.note,
    )
    if "resistance_ohm" not in own and usual.resistance_ohm is not None:
        entry = replace(entry, resistance_ohm=usual.resistance_ohm)
        entry = replace(entry, resistance=resistance_of(book, source, entry, said.area_cm2))
    return replace(entry, followed=sorted(cell_values(book.settings, entry).keys() - own)), curve


def resistance_of(
    book: Book, source: Source, scan: ScanEntry, area_cm2: float | None = None
) -> float | None:
    """What `scan.resistance_ohm` leaves in the potentials, after the instrument's compensation."""
    area = scan.area_cm2 or area_cm2 or book.settings.cell.area_cm2
    options = {"reference": scan.reference, **scan.reading}
    return read_polarization(source, area, scan.resistance_ohm, **options).resistance


def _agreed_reference(source: Source, stated: str | None, usual: str | None) -> str:
    """The study's usual electrode, unless the file speaks against it."""
    known = [name for name in REFERENCE_ELECTRODES if stated and _may_be(stated, name)]
    if usual and (not stated or reference_potential(usual) in map(reference_potential, known)):
        return usual
    if len(known) == 1 and not usual:
        return known[0]
    problem = "the reference electrode is not known"
    if stated and usual:
        problem = f"the file names the reference {stated!r}, but study.toml has {usual!r}"
    raise FileError(
        source.name,
        f"{problem}. Say which it was with `reference=`: {', '.join(REFERENCE_ELECTRODES)}.",
    )


def _may_be(stated: str, name: str) -> bool:
    """Whether a file's words, such as "Ag/AgCl" or "Calomel (0.241 V)", fit this electrode."""
    if volts := re.search(r"\((-?\d[.,]\d+) V", stated):
        return abs(float(volts[1].replace(",", ".")) - REFERENCE_ELECTRODES[name]) < 0.0025
    try:
        return reference_potential(stated) == REFERENCE_ELECTRODES[name]
    except ValueError:
        return name_key(name).startswith(name_key(stated))
