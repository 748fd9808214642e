"""The half of `Study` that enters, corrects and withdraws what the lab reports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from botorch_galvanic.io import Table
from botorch_galvanic.io.files import Source
from botorch_galvanic.saving import PathLike
from botorch_galvanic.space import Value
from botorch_galvanic.study.plan.checking import check_measurements
from botorch_galvanic.study.record import environments, intake, scans
from botorch_galvanic.study.record.applying import apply_edit
from botorch_galvanic.study.record.conditions import Conditions
from botorch_galvanic.study.record.entries import MEASUREMENT, typed_point
from botorch_galvanic.study.record.intake import Handed, TableLike, TableOptions
from botorch_galvanic.study.record.results import confirm_runs, withdraw_runs
from botorch_galvanic.study.store.book import Book, Consent, open_book
from botorch_galvanic.study.store.records import MeasurementEntry, ScanEntry

Values = Mapping[str, Value]
_NOTHING_NEW = "That is already on record."


class Recorder:
    """The methods that change the record. Values are in the study's units, or text like "50 µm"."""

    folder: Path

    def record(
        self,
        *tables: TableLike,
        measured: bool = False,
        columns: Mapping[str, str] | None = None,
        environment: int | None = None,
        values: Values | None = None,
        absolute: bool = False,
        ignore_numbers: bool = False,
        area_cm2: float | None = None,
        reference: str | None = None,
        rpm: float | None = None,
        diffusion_layer: float | str | None = None,
        resistance_ohm: float | None = None,
        note: str = "",
        correct: bool = False,
        replicate: bool = False,
        accept: bool = False,
        **reading: Any,
    ) -> list[str]:
        """Record tables of results or filled-in bench sheets, as files or frames.

        Args:
            *tables: Files or frames. If any is refused, none is recorded.
            measured: The rows are measurements of real couples, which correct the simulation. Each
                has a current, or a "mass loss" and a "duration". A "humidity" and a "salt load" may
                give its film, and a strip's "width" turns a whole specimen's value into one per m.
            columns: The table's column for each input or output that it names otherwise.
            environment: The environment of rows that state neither their run nor all their inputs.
            values: The inputs that such rows lack.
            absolute: Record the size of each current, as for COMSOL's cathodic ones.
            ignore_numbers: The table's run numbers are not this study's.
            area_cm2, reference, rpm, diffusion_layer, resistance_ohm: As in `record_scans`, for a
                bench sheet's rows that leave them blank.
            note: A remark to keep with rows that have none.
            correct: Replace what is on record.
            replicate: Add to what is on record: a scan, or a run at the same inputs.
            accept: Let in values that were refused as doubtful.
            **reading: `sheet` and `decimal` as in `read_table`, and for a bench sheet's scans the
                further options of `read_polarization`.
        """
        how = TableOptions(columns, environment, values, absolute, ignore_numbers, note, measured)
        conditions = Conditions(
            area_cm2, reference, rpm, diffusion_layer, resistance_ohm, note, reading
        )
        loaded = [Handed.load(t, reading.get("sheet"), reading.get("decimal")) for t in tables]
        with open_book(self.folder, Consent(correct, replicate, accept), write=True) as book:
            before = dict(book.ledger.measurements)
            for handed in loaded:
                intake.record_table(book, handed, how, conditions)
        return self._with_checks(book, before) or [_NOTHING_NEW]

    def _with_checks(self, book: Book, before: Mapping[int, MeasurementEntry]) -> list[str]:
        """What was done and, if the measurements have changed, how the study's predictions fare."""
        if book.ledger.measurements == before:
            return book.messages
        try:
            return [*book.messages, *check_measurements(self.folder)]
        except ValueError as error:
            return [*book.messages, f"That is on record, but the study cannot be fitted: {error}"]

    def record_scans(
        self,
        *files: PathLike,
        environment: int | str,
        metal: str | None,
        values: Values | None = None,
        area_cm2: float | None = None,
        reference: str | None = None,
        rpm: float | None = None,
        diffusion_layer: float | str | None = None,
        resistance_ohm: float | None = None,
        note: str = "",
        correct: bool = False,
        replicate: bool = False,
        accept: bool = False,
        **reading: Any,
    ) -> list[str]:
        """Record the scans of one metal, and say what they show of their cell.

        Args:
            *files: Potentiostat files or tables. Several are replicates.
            environment: Its number; "new", at `values`; or "all", for an anode that serves all.
            metal: "anode", "cathode", or the metal's name in study.toml. The cathode's scan makes
                the environment measured.
            values: The costly inputs as really used, where they differ from the sheet. With
                "all", the temperature and the chloride at which the anode was scanned.
            area_cm2: The exposed area. This and the next four override the file and study.toml.
            reference: The reference electrode, such as "SCE".
            rpm: The speed of a rotating disk, or 0 for still brine.
            diffusion_layer: In m, or as text such as "0.3 mm".
            resistance_ohm: The uncompensated resistance, or 0 if the scans are corrected for it.
            note: A remark to keep with the scans.
            correct: Replace the scans or the values that are on record.
            replicate: Add to the scans that are on record.
            accept: Let in scans or values that were refused as doubtful.
            **reading: Further options of `read_polarization`.
        """
        sources = [Source.read(file) for file in files]
        conditions = Conditions(
            area_cm2, reference, rpm, diffusion_layer, resistance_ohm, note, reading
        )
        with open_book(self.folder, Consent(correct, replicate, accept), write=True) as book:
            scans.record_for(book, sources, environment, metal, values or {}, conditions)
        return book.messages

    def record_environment(
        self,
        environment: int | str,
        values: Values | None = None,
        *,
        failed: bool = False,
        note: str = "",
        correct: bool = False,
        accept: bool = False,
    ) -> list[str]:
        """Mark an environment measured, without handing in its scans, or failed.

        Args:
            environment: Its number, or "new".
            values: The costly inputs as really used, where they differ from the sheet.
            failed: It could not be measured.
            note: A remark to keep with it.
            correct: Change an environment that is on record. Its runs then have to be redone.
            accept: Let in values that are far outside their bounds.
        """
        with open_book(self.folder, Consent(correct, accept=accept), write=True) as book:
            used = typed_point(book.settings, values or {}, book.settings.costly)
            found = environments.find_environment(book, environment, used)
            if failed:
                environments.fail_environment(book, found, note)
            else:
                environments.update_environment(book, found, used, measured=True, note=note)
        return book.messages or [_NOTHING_NEW]

    def record_runs(
        self,
        runs: Sequence[int],
        values: Values | None = None,
        *,
        failed: bool = False,
        note: str = "",
        correct: bool = False,
        replicate: bool = False,
        accept: bool = False,
    ) -> list[str]:
        """Give one run its results, or mark runs failed.

        Args:
            runs: Their numbers, or none for a run that was never proposed.
            values: The results by output, with a standard error under a name such as
                "current error". A run that was never proposed needs its inputs here too.
            failed: The runs gave no result.
            note: A remark to keep with them.
            correct: Replace what is on record.
            replicate: Add a run at the same inputs as an earlier one.
            accept: Let in values that were refused as doubtful.
        """
        if len(runs) > 1 and not failed:
            raise ValueError(f"A typed result is for one run, not {len(runs)}.")
        with open_book(self.folder, Consent(correct, replicate, accept), write=True) as book:
            handed = intake.typed_rows(book, runs, values or {}, failed)
            intake.record_table(book, handed, TableOptions(note=note), Conditions())
        return book.messages

    def record_measurement(
        self,
        values: Values | None = None,
        measurement: int | None = None,
        *,
        failed: bool = False,
        note: str = "",
        correct: bool = False,
        replicate: bool = False,
        accept: bool = False,
    ) -> list[str]:
        """Type in one measurement of a real couple, or correct it.

        Args:
            values: Whatever the columns of a table of measurements could hold; see `record`.
            measurement: Its number, if it is on a sheet or on record.
            failed: It gave no result.
            note: A remark to keep with it.
            correct: Replace what is on record.
            replicate: Add a measurement in the same conditions as an earlier one.
            accept: Let in values that were refused as doubtful.
        """
        row = pd.DataFrame({MEASUREMENT: [measurement], "status": ["failed" * failed]})
        handed = Handed(Table(row.astype({MEASUREMENT: float}), "Typed entry", rows=[0]))
        with open_book(self.folder, Consent(correct, replicate, accept), write=True) as book:
            before = dict(book.ledger.measurements)
            intake.record_table(book, handed, TableOptions(values=values, note=note), Conditions())
        return self._with_checks(book, before)

    def record_edit(self, applies_to: str, *, accept: bool = False) -> list[str]:
        """Say what an edit of `[cell]` or `[couple]` in study.toml means for the record.

        Args:
            applies_to: "all" if the old value was a mistake: the scans are read again, and the
                runs that rested on it return to the queue. "later" if the cell has changed.
            accept: Let in scans that are doubtful under the new value.
        """
        with open_book(self.folder, Consent(accept=accept), write=True, applying_edit=True) as book:
            apply_edit(book, applies_to)
        return book.messages

    def confirm(self, runs: Sequence[int], *, note: str = "") -> list[str]:
        """Vouch for results that were named as suspects, so that the surrogate uses them.

        Args:
            runs: The numbers of their runs.
            note: A remark to keep with them.
        """
        with open_book(self.folder, write=True) as book:
            confirm_runs(book, runs, note)
        return book.messages

    def withdraw(
        self,
        *,
        runs: Sequence[int] = (),
        measurements: Sequence[int] = (),
        scan: int | None = None,
        environment: int | str | None = None,
        metal: str | None = None,
        note: str = "",
    ) -> list[str]:
        """Take something back. The runs that rested on it return to the queue.

        Args:
            runs: Runs whose results are wrong. Those that are still waiting leave the queue.
            measurements: Likewise, measurements of real couples.
            scan: The number of one scan.
            environment: An environment, with its scans and runs; or "all", for the shared scans.
            metal: With `environment`, only its scans of this metal.
            note: The reason, for the history.
        """
        if bool(runs) + bool(measurements) + (scan is not None) + (environment is not None) != 1:
            raise ValueError(
                "Say what to withdraw: one of `runs=`, `measurements=`, `scan=` and `environment=`."
            )
        with open_book(self.folder, write=True) as book:
            if runs:
                withdraw_runs(book, runs, note)
            elif measurements:
                withdraw_runs(book, measurements, note, MeasurementEntry)
            elif scan is not None:
                scans.withdraw_scans(book, [book.ledger.get(ScanEntry, scan)], note)
            elif metal is not None or environment == scans.EVERYWHERE:
                scans.withdraw_scans(book, scans.held_scans(book, environment, metal), note)
            else:
                found = environments.find_environment(book, str(environment), {})
                environments.close_environment(book, replace(found, status="withdrawn", note=note))
        return book.messages
