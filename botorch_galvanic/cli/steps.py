"""The commands on a study, apart from `record`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from botorch_galvanic.cli import options
from botorch_galvanic.cli.options import Folder, Text, Texts, open_study, option, pairs, repeatable
from botorch_galvanic.cli.printing import announce, say, tell

_ROWS_SHOWN = 20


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
    columns: options.Columns = None,
    absolute: options.Absolute = False,
    accept: options.Accept = False,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Start a study, with a commented study.toml to edit.

    \b
    init DIR
    init DIR --data earlier.xlsx
    init DIR --cathode steel --cathode titanium --shape cathode-disk
    """
    arguments: dict[str, Any] = options.given(locals()) | {"columns": pairs(columns, "NAME=COLUMN")}
    from botorch_galvanic.study import Study

    say(Study.create(**arguments).notes)


def next_sheets(
    folder: Folder,
    geometries: Annotated[
        bool, option("--geometries", "Plan more runs in measured environments, and no new scans.")
    ] = False,
    anyway: Annotated[bool, option("--anyway", "Go on although the stop rule is met.")] = False,
) -> None:
    """Write the bench sheet or the run sheet of what to do now."""
    announce("Planning")
    say([open_study(folder).next(geometries=geometries, anyway=anyway)])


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


def status(folder: Folder, as_json: options.AsJson = False) -> None:
    """Show where the study stands, and what to do."""
    tell(open_study(folder).status(), as_json)


def predict(
    folder: Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of conditions.")],
    out: Annotated[
        Path | None, option("--out", "A .csv or .xlsx file (default: DIR/predictions.csv).", "FILE")
    ] = None,
    level: options.Level = 0.95,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Predict the outputs and the corrosion rates, with intervals.

    FILE has a column for each input. `humidity` (%) and `salt load` (g/m2) may take the place of
    chloride and film thickness. Without a column for a choice, each choice is predicted.
    """
    from botorch_galvanic.io import write_table

    study, columns = open_study(folder), pairs(column, "NAME=COLUMN")
    target = study.output_path(out or folder / "predictions.csv", file)
    announce("Predicting")
    table = study.predict(file, level=level, columns=columns, sheet=sheet, decimal=decimal)
    write_table(table, target)
    say([table.head(_ROWS_SHOWN).to_string(index=False, float_format="{:.4g}".format, na_rep="")])
    if outside := table["extrapolation"].sum():
        say([f"Outside the data, so less certain: {outside:,} of {len(table):,} rows."])
    say([f"Wrote {target}"])


def size(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="INPUT", help="The input to size.")],
    limit: Annotated[str, option("--limit", "Such as 0.5, or '100 um/year'.", "VALUE")],
    values: options.Values = None,
    output: Annotated[
        Text, option("--output", "junction_rate (default), mean_rate or an output.", "NAME")
    ] = None,
    confidence: Annotated[float, typer.Option(help="That the limit holds.")] = 0.95,
    least: Annotated[
        bool | None, option("--least/--largest", "Default: the largest, or the least gap.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the largest value of an input, or the least gap, that keeps a rate under a limit.

    \b
    size DIR cathode_length --limit 0.5 --output mean_rate --set temperature=25
        --set humidity=90 --set "salt load=1"
    """
    study, typed = open_study(folder), pairs(values, "NAME=VALUE")
    announce("Predicting")
    found = study.size(name, limit, typed, output=output, confidence=confidence, least=least)
    tell(found, as_json)


def exposure(
    folder: Folder,
    weather: Annotated[
        Path, typer.Argument(metavar="WEATHER", help="A TMY3 or EPW file, or a table.")
    ],
    values: options.Values = None,
    level: options.Level = 0.95,
    column: Annotated[
        Texts, option("--column", "The column of the time, temperature or humidity.", "NAME=COLUMN")
    ] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    as_json: options.AsJson = False,
) -> None:
    """Add up the metal that is lost over a weather series.

    \b
    exposure DIR site.epw --set "salt load=1" --set "cathode_length=50 mm"

    The salt load is in g/m2. A table needs a time, a temperature and a relative humidity.
    """
    study, typed = open_study(folder), pairs(values, "NAME=VALUE")
    columns = pairs(column, "NAME=COLUMN")
    announce("Predicting")
    found = study.exposure(
        weather, typed, level=level, columns=columns, sheet=sheet, decimal=decimal
    )
    tell(found, as_json)


def report(
    folder: Folder,
    out: Annotated[Path | None, option("--out", "Default: DIR/report.html.", "FILE")] = None,
) -> None:
    """Write one offline HTML page: the rates, their accuracy, and whether to stop."""
    announce("Fitting and drawing")
    page = open_study(folder).report(out)
    say([f"Wrote {page}"])
