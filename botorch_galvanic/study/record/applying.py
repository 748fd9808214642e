"""Carrying an edit of `[cell]` or `[couple]` over to what is already recorded."""

from dataclasses import replace
from typing import Any

from botorch_galvanic.io.files import Source
from botorch_galvanic.study.record.conditions import resistance_of
from botorch_galvanic.study.record.results import unsolve
from botorch_galvanic.study.record.scan_checks import check_together
from botorch_galvanic.study.record.scans import withdraw_scans
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.edits import edited_couple, edited_scans
from botorch_galvanic.study.store.records import ScanEntry
from botorch_galvanic.study.wording import numbers


def apply_edit(book: Book, applies_to: str) -> None:
    settings, ledger = book.settings, book.ledger
    if applies_to not in ("all", "later"):
        raise ValueError(f"`applies_to=` must be all or later, not {applies_to!r}.")
    edited, couple = edited_scans(settings, ledger), edited_couple(settings, ledger)
    if not (edited or couple):
        book.say("No edit of study.toml bears on what is recorded.")
    if couple:
        if applies_to == "later":
            raise ValueError(
                f"One study has one {min(couple)}, so the edit cannot be for later runs alone. Put "
                "it back, or give `applies_to='all'`."
            )
        solved = [run for run in ledger.runs.values() if run.is_solved]
        unsolve(book, solved, f"{min(couple)} was edited")
        ledger.put_fact("couple", settings.solver.basis)
    scans = [ledger.scans[number] for number in edited]
    if applies_to == "all":
        withdraw_scans(book, scans, "study.toml was corrected", reopen=False)
        again = [_read_again(book, scan, edited[scan.id]) for scan in scans]
        for scan in again:
            check_together(book, scan)
    elif scans:
        for scan in scans:
            followed = [key for key in scan.followed or () if key not in edited[scan.id]]
            ledger.put(replace(scan, followed=followed), "kept as read")
        book.say(f"Kept as read: {numbers('scan', edited)}. The edit holds from now on.")


def _read_again(book: Book, old: ScanEntry, values: dict[str, Any]) -> ScanEntry:
    """Enter `old` as a new scan, as if it had been read with `values`."""
    ledger, curve = book.ledger, book.ledger.curve(old.id)
    scan = replace(old, id=ledger.new_id(ScanEntry), **values)
    growth = scan.area_cm2 / old.area_cm2 if scan.area_cm2 and old.area_cm2 else 1.0
    resistance = old.resistance and old.resistance * growth
    if "resistance_ohm" in values:
        resistance = resistance_of(book, Source(scan.source, ledger.file(scan.file)), scan)
    scan = replace(scan, resistance=resistance)
    ledger.put(scan, "recorded")
    ledger.put_curve(scan.id, curve.replace(current_density=curve.current_density / growth))
    book.say(f"{scan.source} is read again, as scan {scan.id}.")
    return scan
