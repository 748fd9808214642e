"""A study on disk, and the steps that the commands call."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from botorch_galvanic.checks import checked_count
from botorch_galvanic.execution import Simulator
from botorch_galvanic.io import write_table
from botorch_galvanic.saving import PathLike
from botorch_galvanic.space import Value
from botorch_galvanic.study.output import exporting
from botorch_galvanic.study.output.methods import OutputMethods
from botorch_galvanic.study.plan.rounds import MAX_MEASURED, Plan, plan_measurements, plan_next
from botorch_galvanic.study.plan.sheets import write_missing
from botorch_galvanic.study.record import simulation, solving
from botorch_galvanic.study.record.candidates import read_candidates
from botorch_galvanic.study.record.intake import Handed, TableLike, TableOptions
from botorch_galvanic.study.record.recorder import Recorder
from botorch_galvanic.study.record.siting import SiteWishes
from botorch_galvanic.study.record.starting import Wishes, expand_bounds, start_study
from botorch_galvanic.study.store.backup import back_up
from botorch_galvanic.study.store.book import (
    SETTINGS_FILE,
    Consent,
    load_settings,
    open_book,
    undoing,
)
from botorch_galvanic.study.store.settings import Settings

if TYPE_CHECKING:
    from ax.api.client import Client


class Study(Recorder, OutputMethods):
    """A study in a folder. Each command is a method, and each method is one transaction.

    Methods that change the record return what they did, as sentences.

    Args:
        folder: The folder of a study that `create` or the `init` command has started.

    Attributes:
        notes: What `create` did and left out, as sentences.

    Example:
        >>> from botorch_galvanic.study import Study
        >>> study = Study.create("joint", cathode=["steel", "titanium"])
        >>> Study("joint").settings.costly
        ['temperature', 'chloride', 'cathode']
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.notes: list[str] = []
        read_candidates(self.folder, load_settings(self.folder))  # Refuses now what `next` would.

    @property
    def settings(self) -> Settings:
        """What study.toml says now."""
        return load_settings(self.folder)

    @classmethod
    def create(
        cls,
        folder: PathLike,
        data: TableLike | None = None,
        *,
        output: str | Sequence[str] | None = None,
        costly: str | Sequence[str] = (),
        anode: str | Sequence[str] = (),
        cathode: str | Sequence[str] = (),
        shape: str | None = None,
        weather: PathLike | None = None,
        values: Mapping[str, Value] | None = None,
        cycles: int | None = None,
        columns: Mapping[str, str] | None = None,
        absolute: bool = False,
        accept: bool = False,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> Self:
        """Start a study. Its `notes` say what was done.

        Args:
            folder: Where to keep it. A study.toml that is already there is used as it is.
            data: Earlier results, as a file or a frame. Unless it has the columns of a couple,
                the inputs and their bounds are taken from it.
            output: The column of `data` that holds the results, or several. By default it is the
                last column of numbers.
            costly: The inputs that need a new scan when they change. By default they are
                temperature, chloride and a couple's metals.
            anode: The metal that is expected to corrode, or several to compare.
            cathode: The other metal, or several to compare, such as fasteners.
            shape: "strip" (the default), "cathode-disk" or "anode-disk".
            weather: A weather file or a test cycle of the site where the joint serves. It is copied
                into the folder, the bounds cover it, and runs are chosen for the loss there.
            values: With `weather`: the "salt load" in g/m², the "salt" if it is not sea salt, and
                any other input whose value is settled, such as "cathode_length".
            cycles: How often a test cycle is repeated.
            columns: The column of `data` for each input or output that it names otherwise. Without
                `data`, this and `sheet` and `decimal` are for `weather`.
            absolute: Record the size of each current, as for COMSOL's cathodic ones.
            accept: Let in values that were refused as doubtful.
            sheet, decimal: As in `read_table`.
        """
        handed = None if data is None else Handed.load(data, sheet, decimal)
        if weather is None and (values or cycles):
            raise ValueError("`values=` and `cycles=` describe a site, so add `weather=`.")
        of_file = (columns or {}, sheet, decimal) if data is None else ()
        site = (
            None if weather is None else SiteWishes(Path(weather), values or {}, cycles, *of_file)
        )
        wishes = Wishes(_names(output), _names(costly), _names(anode), _names(cathode), shape, site)
        reading = TableOptions(columns, absolute=absolute, ignore_numbers=True)
        notes = start_study(Path(folder), handed, wishes, reading, Consent(accept=accept))
        study = cls(folder)
        study.notes = notes
        return study

    def next(
        self, *, geometries: bool = False, anyway: bool = False, measure: int | None = None
    ) -> Plan:
        """Write the sheets of what to do now. Until something is recorded, they stay the same.

        Args:
            geometries: Plan a round in measured environments alone, with no new scans.
            anyway: Go on although the stop rule is met, or the budget is spent.
            measure: Write instead a sheet of this many real couples, the most worth measuring.
        """
        if measure is not None and (
            geometries or checked_count(measure, "`measure=`") > MAX_MEASURED
        ):
            raise ValueError(
                f"`measure=` takes 1 to {MAX_MEASURED}, and goes without `geometries=`."
            )
        with open_book(self.folder, write=True) as book:
            if measure:
                plan, writers = plan_measurements(book, measure)
            else:
                plan, writers = plan_next(book, geometries_only=geometries, anyway=anyway)
        write_missing(writers)
        return plan

    def simulate(
        self,
        simulator: Simulator | None = None,
        *,
        executor: Executor | None = None,
        timeout: float | None = None,
        accept: bool = False,
    ) -> list[str]:
        """Do the pending runs: with the built-in solver on the scans, or as `simulator(**inputs)`.

        A simulator runs on this machine's cores, or on `executor`; see `SimulatorPool`. A run that
        raises, crashes or takes over `timeout` seconds is marked failed. Each outcome is recorded
        as it arrives, so an interruption keeps the finished ones.

        Args:
            simulator: A function of the inputs, in the units of study.toml. It returns the first
                output, or a dict of outputs, each a value or a pair of a value and its standard
                error.
            executor: Any `concurrent.futures.Executor`, for a simulator of your own.
            timeout: The seconds that each of its runs may take.
            accept: Let in results of the built-in solver that are far from the earlier ones.
        """
        if simulator is not None:
            return simulation.run_simulator(self.folder, simulator, executor, timeout)
        if executor is not None or timeout is not None:
            raise ValueError("executor and timeout are for a simulator of your own.")
        with open_book(self.folder, Consent(accept=accept), write=True) as book:
            solving.solve_pending(book)
        return book.messages

    def expand(self, bounds: Mapping[str, tuple[Value | None, Value | None]]) -> list[str]:
        """Widen, narrow or shift the bounds in study.toml. All results are kept.

        Args:
            bounds: By input, the new low and high ends. None leaves an end where it is. A size that
                `[couple]` fixes, such as "gap", becomes an input, and the record keeps its value.
        """
        # The ledger commits first, and study.toml is put back if that fails.
        with ExitStack() as outer, open_book(self.folder, write=True) as book:
            outer.enter_context(undoing(self.folder / SETTINGS_FILE))
            expand_bounds(book, bounds)
        return book.messages

    def results(self) -> pd.DataFrame:
        """The runs that have a result."""
        with open_book(self.folder, write=False) as book:
            return exporting.runs_frame(book, "done")

    def measurements(self) -> pd.DataFrame:
        """The measurements of real couples that have a result."""
        with open_book(self.folder, write=False) as book:
            return exporting.measurements_frame(book, "done")

    def history(self) -> pd.DataFrame:
        """Every change to the record, oldest first."""
        with open_book(self.folder, write=False) as book:
            return exporting.history_frame(book)

    def client(self) -> "Client":
        """An Ax client rebuilt from the record. What is done to it does not change the study.

        Ax refuses very narrow ranges, so an input narrower than 2e-5 has its values multiplied
        by a power of 1,000 there.
        """
        from botorch_galvanic.study.plan.experiment import as_client
        from botorch_galvanic.study.plan.learner import Learner

        with open_book(self.folder, write=False) as book:
            campaign = Learner(book).campaign
        return as_client(campaign, book.settings.name)

    def export(self, out: PathLike | None = None, *, ax: bool = False) -> Path:
        """Write the record as plain files. Only an earlier export, unedited, is ever replaced.

        Args:
            out: A .csv or .xlsx file for the results alone, or a folder for the whole record. By
                default it is the folder `export` in the study.
            ax: Also save the Ax client in the folder.
        """
        target = Path(out or self.folder / "export")
        # A date or a version in a folder's name is no file type.
        is_file = target.suffix[1:].isalpha() and len(target.suffix) <= 5 and not target.is_dir()
        if is_file and ax:
            raise ValueError(f"`ax=True` writes into a folder, and {target} names a file.")
        with exporting.staged(self.folder, target.parent if is_file else target) as stage:
            if is_file:
                write_table(self.results(), stage / target.name)
            else:
                with open_book(self.folder, write=False) as book:
                    exporting.export_all(book, stage)
            if ax:
                from botorch_galvanic.ax import save_client

                save_client(self.client(), stage / "ax-client.json")
        return target

    def backup(self, out: PathLike) -> Path:
        """Copy the study into the new folder `out`, safely even while another command runs."""
        return back_up(self.folder, Path(out))


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
