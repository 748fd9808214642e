"""The commands of a study, apart from `record`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from botorch_galvanic.cli.options import (
    Absolute,
    Accept,
    Columns,
    Decimal,
    Folder,
    Sheet,
    open_study,
    option,
    pairs,
    say,
)

_ROWS_SHOWN = 20


def _announce(doing: str) -> None:
    """Importing Ax takes seconds, before which no progress bar can appear."""
    if sys.stderr.isatty():
        typer.echo(f"{doing}...", err=True)


def init(
    folder: Folder,
    data: Annotated[Path | None, option("--data", "Results to start from.", "FILE")] = None,
    output: Annotated[
        str | None, option("--output", "The data's column of results (default: the last).", "NAME")
    ] = None,
    costly: Annotated[
        list[str] | None, option("--costly", "An input that needs a lab scan; repeatable.", "NAME")
    ] = None,
    column: Columns = None,
    absolute: Absolute = False,
    accept: Accept = False,
    sheet: Sheet = None,
    decimal: Decimal = None,
) -> None:
    """Start a study, with a commented study.toml to edit."""
    from botorch_galvanic.study import Study

    study = Study.create(
        folder,
        data,
        output=output,
        costly=costly or (),
        columns=pairs(column, "NAME=COLUMN"),
        absolute=absolute,
        accept=accept,
        sheet=sheet,
        decimal=decimal,
    )
    say(study.notes)


def next_sheets(
    folder: Folder,
    geometries: Annotated[
        bool, option("--geometries", "Plan more runs in measured environments, and no new scans.")
    ] = False,
    anyway: Annotated[bool, option("--anyway", "Go on although the stop rule is met.")] = False,
) -> None:
    """Write the bench sheet or the run sheet of what to do now."""
    _announce("Planning")
    say([open_study(folder).next(geometries=geometries, anyway=anyway)])


def simulate(folder: Folder, accept: Accept = False) -> None:
    """Do the pending runs with the built-in solver, on the scans."""
    say(open_study(folder).simulate(accept=accept))


def status(
    folder: Folder, as_json: Annotated[bool, option("--json", "Print JSON.")] = False
) -> None:
    """Show where the study stands, and what to do."""
    found = open_study(folder).status()
    say([json.dumps(asdict(found), indent=2) if as_json else found])


def expand(
    folder: Folder,
    bounds: Annotated[
        list[str],
        typer.Argument(metavar="NAME=LOW:HIGH", help="New bounds; an end left out stays."),
    ],
) -> None:
    """Widen the bounds of inputs, keeping all results."""
    ends = {}
    for name, text in pairs(bounds, "NAME=LOW:HIGH").items():
        low, colon, high = text.partition(":")
        if not colon:
            raise ValueError(f"'{name}={text}' must have the form NAME=LOW:HIGH.")
        ends[name] = (low, high)
    say(open_study(folder).expand(ends))


def predict(
    folder: Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of conditions.")],
    out: Annotated[
        Path | None, option("--out", "A .csv or .xlsx file (default: DIR/predictions.csv).", "FILE")
    ] = None,
    level: Annotated[float, typer.Option(help="The probability of the interval.")] = 0.95,
    column: Columns = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
) -> None:
    """Predict the output and the corrosion rate, with intervals.

    FILE has a column for each input. `humidity` (%) and `salt load` (g/m2) may take the place of
    chloride and film thickness.
    """
    from botorch_galvanic.io import write_table

    study, columns = open_study(folder), pairs(column, "NAME=COLUMN")
    target = study.output_path(out or folder / "predictions.csv", file)
    _announce("Predicting")
    table = study.predict(file, level=level, columns=columns, sheet=sheet, decimal=decimal)
    write_table(table, target)
    say([table.head(_ROWS_SHOWN).to_string(index=False, float_format="{:.4g}".format, na_rep="")])
    if outside := table["extrapolation"].sum():
        say([f"Outside the data, so less certain: {outside:,} of {len(table):,} rows."])
    say([f"Wrote {target}"])


def export(
    folder: Folder,
    out: Annotated[
        Path | None,
        option("--out", "A folder (default: DIR/export), or .csv or .xlsx for results.", "PATH"),
    ] = None,
    ax: Annotated[bool, option("--ax", "Also save the Ax client as JSON.")] = False,
) -> None:
    """Write out the results, the history and the original files."""
    say([f"Wrote {open_study(folder).export(out, ax=ax)}"])


def report(
    folder: Folder,
    out: Annotated[Path | None, option("--out", "Default: DIR/report.html.", "FILE")] = None,
) -> None:
    """Write one offline HTML page, which says whether to stop."""
    _announce("Fitting and drawing")
    page = open_study(folder).report(out)
    say([f"Wrote {page}"])
