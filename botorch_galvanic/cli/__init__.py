"""The `botorch-galvanic` command: argument parsing and printing only.

Commands import what they need when they run, so that `--help` and `status` start at once.
"""

import atexit
import gc
import logging
import sqlite3
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

import typer

from botorch_galvanic.cli import answers, couple, recording, showcase, steps
from botorch_galvanic.report.command import in_flags, running

app = typer.Typer(
    help="Learn a galvanic corrosion surrogate from few lab scans and simulations.\n\n"
    "For one joint in one environment, `couple` goes from scans to an answer.\n\n"
    "For a range of conditions, start a study with `init`. Then repeat `next`, the work on its "
    "sheet, and `record` (or `simulate`), until it says to stop. `report`, `predict`, `size` and "
    "`exposure` give the results.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("couple")(couple.couple)
app.command("demo")(showcase.demo)
app.command("init")(steps.init)
app.command("next")(steps.next_sheets)
app.command("record")(recording.record)
for _step in (
    steps.simulate,
    answers.status,
    steps.expand,
    answers.predict,
    answers.size,
    answers.exposure,
    steps.export,
    steps.backup,
    answers.report,
):
    app.command()(_step)
app.command("map")(showcase.regime_map)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. Bad input ends in one message and the status 1."""
    if arguments is None:
        # The process is ours. Sweeping torch's objects for cycles, as they load and again at the
        # exit, would take over a second.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        if not sys.flags.dev_mode:
            sys.excepthook = _unforeseen
            # What a failed write left open fails again as it is cleared away.
            sys.unraisablehook = lambda _: None
    with suppress(AttributeError):
        # A pipe on Windows may have no way to write a µ.
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # As it is imported, Ax announces a database that no command uses.
    logging.getLogger("ax.storage.sqa_store.with_db_settings_base").disabled = True
    slow_steps = logging.getLogger("ax.botorch_galvanic")
    slow_steps.addFilter(_tell_plainly)
    usual_form, warnings.formatwarning = warnings.formatwarning, _plain_warning
    try:
        with running(["botorch-galvanic", *(sys.argv[1:] if arguments is None else arguments)]):
            app(arguments, prog_name="botorch-galvanic")
    except ValueError as error:
        sys.exit(_complain(str(error)))
    except MemoryError:
        sys.exit(_complain("there is not enough memory for this. Try fewer rows."))
    except sqlite3.Error as error:
        sys.exit(_complain(f"the study's ledger could not be used: {error}."))
    except OSError as error:
        place = error.filename2 or error.filename
        hint = " Is it open in another program?" * isinstance(error, PermissionError)
        reason = error.strerror or str(error)
        sys.exit(_complain(f"{place}: {reason}.{hint}" if place else reason))
    finally:
        slow_steps.removeFilter(_tell_plainly)
        warnings.formatwarning = usual_form


def _unforeseen(kind: type[BaseException], error: BaseException, _trace: object) -> None:
    advice = "This is a fault in botorch-galvanic. To see where, run it with PYTHONDEVMODE=1."
    _complain(f"{kind.__name__}: {error}\n{advice}")


def _tell_plainly(record: logging.LogRecord) -> bool:
    """The plug-in tells of slow steps in Ax's log, whose prefix means nothing to a lab."""
    typer.echo(record.getMessage(), err=True)
    return False


def _plain_warning(message: Warning | str, *_place: object, **_source: object) -> str:
    """A warning, such as of rows left out of a table, without the line of code that gave it."""
    return f"{in_flags(str(message))}\n"


def _complain(message: str) -> int:
    typer.echo(f"Error: {in_flags(message)}", err=True)
    return 1
