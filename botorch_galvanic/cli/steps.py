"""The commands that start, advance and copy a study, apart from `record`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from botorch_galvanic.cli import options
from botorch_galvanic.cli.options import Folder, Text, Texts, open_study, option, pairs, repeatable
from botorch_galvanic.cli.printing import announce, say


def init(
    folder: Folder,
    data: Annotated[Path | None, option("--data", "Results to start from.", "FILE")] = None,
    output: Annotated[
        Texts, repeatable("--output", "The data's column of results (default: the last)")
    ] = None,
    costly: Annotated[Texts, repeatable("--costly", "An input that needs a lab scan")] = None,
    anode: Annotated[
        Texts, option("--anode", "The metal that corrodes; repeat to compare.", "NAME")
    ] = None,
    cathode: Annotated[
        Texts, option("--cathode", "The other metal; repeat to compare.", "NAME")
    ] = None,
    shape: Annotated[
        Text, option("--shape", "strip (default), cathode-disk or anode-disk.", "NAME")
    ] = None,
    weather: Annotated[
        Path | None, option("--weather", "The site's weather, which then steers.", "FILE")
    ] = None,
    values: Annotated[
        Texts, repeatable("--set", "The site's salt load (g/m2) or salt, or a size", "NAME=VALUE")
    ] = None,
    cycles: Annotated[int | None, option("--cycles", "Repeats of a test cycle.", "N")] = None,
    columns: options.Columns = None,
    absolute: options.Absolute = False,
    accept: options.Accept = False,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Start a study, with a commented study.toml to edit.

    \b
    init DIR
    init DIR --weather site.epw --set "salt load=1"
    init DIR --data earlier.xlsx
    init DIR --cathode steel --cathode titanium --shape cathode-disk
    """
    arguments: dict[str, Any] = options.given(locals()) | {"columns": pairs(columns, "NAME=COLUMN")}
    arguments["values"] = pairs(values, "NAME=VALUE")
    from botorch_galvanic.study import Study

    say(Study.create(**arguments).notes)


def next_sheets(
    folder: Folder,
    geometries: Annotated[
        bool, option("--geometries", "Plan more runs in measured environments, and no new scans.")
    ] = False,
    anyway: Annotated[bool, option("--anyway", "Go on although the stop rule is met.")] = False,
    measure: Annotated[
        int | None, option("--measure", "List the real couples most worth measuring.", "N")
    ] = None,
) -> None:
    """Write the bench sheet or the run sheet of what to do now."""
    announce("Planning")
    say([open_study(folder).next(geometries=geometries, anyway=anyway, measure=measure)])


def simulate(folder: Folder, accept: options.Accept = False) -> None:
    """Do the pending runs with the built-in solver, on the scans."""
    say(open_study(folder).simulate(accept=accept))


def expand(
    folder: Folder,
    bounds: Annotated[
        list[str],
        typer.Argument(metavar="NAME=LOW:HIGH", help="New bounds; an end left out stays."),
    ],
) -> None:
    """Widen, narrow or shift the bounds of inputs, keeping all results."""
    ends = {}
    for name, text in pairs(bounds, "NAME=LOW:HIGH").items():
        low, colon, high = text.partition(":")
        if not colon:
            raise ValueError(f"'{name}={text}' must have the form NAME=LOW:HIGH.")
        ends[name] = (low, high)
    say(open_study(folder).expand(ends))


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


def backup(
    folder: Folder,
    out: Annotated[Path, typer.Argument(metavar="COPY", help="A new folder for the copy.")],
) -> None:
    """Copy the study safely, even while another command runs."""
    say([f"Wrote {open_study(folder).backup(out)}"])
