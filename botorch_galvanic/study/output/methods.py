"""The part of `Study` that answers: where it stands, what it predicts, and its report."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from botorch_galvanic.io import write_file
from botorch_galvanic.io.files import MAX_ROWS
from botorch_galvanic.report.quantities import checked_level
from botorch_galvanic.saving import PathLike
from botorch_galvanic.space import Value
from botorch_galvanic.study.output import exposure, sizing, status
from botorch_galvanic.study.output.conditions import Typed, read_conditions, spans_read
from botorch_galvanic.study.output.losses import require_loss
from botorch_galvanic.study.output.quantities import checked_by, predictions, require_results
from botorch_galvanic.study.record.intake import Handed, TableLike
from botorch_galvanic.study.store.book import SHEETS_FOLDER, Book, open_book

if TYPE_CHECKING:
    from botorch_galvanic.study.plan.learner import Learner


class OutputMethods:
    folder: Path

    def status(self) -> status.Status:
        """Where the study stands, and what to do next. Nothing is fitted."""
        with open_book(self.folder, write=False) as book:
            return status.study_status(book)

    def predict(
        self,
        conditions: TableLike,
        *,
        level: float = 0.95,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """The table with each output, the mean corrosion rate, and their intervals.

        The intervals are for typical specimens, beneath the errors of single scans and runs. Under
        a threshold goal the table also has `probability_below`. `extrapolation` marks the rows
        that lie beyond the study's runs. `attrs["notes"]` has the sentences that `predict` prints.

        Args:
            conditions: A file or a frame with a column for each input. Humidity (%) and salt load
                (g/m²) may take the place of chloride and film thickness, and a column "salt" may
                say "NaCl". Without a column for a choice, such as the metal, each row is
                predicted for every choice.
            level: The probability of the intervals.
            columns: The table's column for an input that it calls otherwise.
            sheet, decimal: As in `read_table`.
        """
        checked_level(level)
        table = Handed.load(conditions, sheet, decimal, MAX_ROWS).table.announced()
        with open_book(self.folder, write=False) as book:
            cases, shown = read_conditions(table, book.settings, columns, level)
            learner = _learner(book)
        answers = predictions(learner, cases, shown, level)
        answers.attrs["notes"] = [
            *filter(None, [spans_read(book.settings, cases)]),
            *checked_by(book),
        ]
        return answers

    def size(
        self,
        input: str,
        limit: Value,
        values: Mapping[str, Value] | None = None,
        *,
        output: str | None = None,
        confidence: float = 0.95,
        least: bool | None = None,
        years: float | None = None,
        weather: TableLike | None = None,
        cycles: int | None = None,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> sizing.Sizing:
        """The largest value of one input, in its bounds, that keeps a depth or a rate in limits.

        Args:
            input: The input to size, such as "cathode_length".
            limit: In the unit of `output`, or text with a unit, such as "100 um/year". With
                `years` or in weather it is a depth, in mm or such as "0.5 mm".
            values: A value for each other input, as in `exposure`. "humidity" and "salt load" may
                give the film. Choices that are left out are compared.
            output: What is limited: an output, or "mean_rate". By default it is the depth at the
                junction, or the junction rate, or else the mean rate, or else the main output.
            confidence: The probability, above 0.5, with which the limit must hold.
            least: Whether to find the least value. By default only a gap is sized that way.
            years: The life. In weather it is one year by default, or else the `cycles`.
            weather: As in `exposure`. That of `[service]` is taken unless `values` set a
                temperature, a humidity, a chloride or a film, which then last throughout.
            cycles, columns, sheet, decimal: As in `exposure`.
        """
        with open_book(self.folder, write=False) as book:
            asked = sizing.Question(
                book,
                input,
                limit,
                values,
                output=output,
                confidence=confidence,
                least=least,
                years=years,
                weather=weather,
                cycles=cycles,
                columns=columns,
                sheet=sheet,
                decimal=decimal,
            )
            learner = _learner(book)
        return asked.answer(learner)

    def exposure(
        self,
        weather: TableLike | None = None,
        values: Mapping[str, Value] | None = None,
        *,
        cycles: int | None = None,
        years: float | None = None,
        level: float = 0.95,
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> exposure.Exposure:
        """The metal that the anode loses to the couple over a weather series or a test cycle.

        Args:
            weather: What `read_weather` reads. By default it is the file of `[service]`.
            values: The "salt load" on the surface in g/m², the "salt" ("sea salt" or "NaCl"), and
                each input that the weather does not set, such as "cathode_length". Those of
                `[service]` are the defaults. Choices that are left out are compared.
            cycles: How often the series is repeated.
            years: Give the loss after that many years of such weather.
            level: The probability of the intervals.
            columns: The table's column for "time", "temperature", "humidity" and the like.
            sheet, decimal: As in `read_table`.
        """
        checked_level(level)
        with open_book(self.folder, write=False) as book:
            require_loss(book, years)
            asked = Typed(book.settings, values).weathered(
                book,
                weather,
                level,
                cycles=cycles,
                columns=columns,
                sheet=sheet,
                decimal=decimal,
            )
            learner = _learner(book)
        return exposure.exposure(learner, asked, years, level)

    def report(self, out: PathLike | None = None) -> Path:
        """Write an offline page to `out`, or else report.html, and renew what `status` shows."""
        from botorch_galvanic.report.page import page_path
        from botorch_galvanic.study.output.reporting import report_page

        return write_file(page_path(out or self.folder / "report.html"), report_page(self.folder))

    def output_path(self, out: PathLike, *inputs: PathLike) -> Path:
        """`out` as a path for a table, unless it is a sheet or one of the table's `inputs`."""
        target = Path(out)
        is_sheet = target.resolve().parent == (self.folder / SHEETS_FOLDER).resolve()
        if target.exists() and (is_sheet or any(map(target.samefile, inputs))):
            raise ValueError(
                f"Writing {target} would replace your own entries. Choose another `out=`."
            )
        return target


def _learner(book: Book) -> "Learner":
    """Called last, so that a faulty question is refused before the slow import of torch."""
    require_results(book)
    from botorch_galvanic.study.plan.learner import Learner

    return Learner(book)
