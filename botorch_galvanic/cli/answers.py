"""The commands that answer from a study."""

from pathlib import Path
from typing import Annotated

import typer

from botorch_galvanic.cli import options
from botorch_galvanic.cli.options import Folder, Text, Texts, open_study, option, pairs
from botorch_galvanic.cli.printing import announce, say, tell

_ROWS_SHOWN = 20
Years = Annotated[float | None, option("--years", "The life that a depth is for.", "YEARS")]
Cycles = Annotated[int | None, option("--cycles", "Repeat the series that often.", "N")]
WeatherColumns = Annotated[
    Texts, option("--column", "The column of the time, temperature or humidity.", "NAME=COLUMN")
]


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
    say([*table.attrs["notes"], f"Wrote {target}"])


def size(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="INPUT", help="The input to size.")],
    limit: Annotated[str, option("--limit", "Such as '0.5 mm', or '100 um/year'.", "VALUE")],
    years: Years = None,
    weather: Annotated[Path | None, option("--weather", "Default: [service].", "FILE")] = None,
    cycles: Cycles = None,
    values: options.Values = None,
    output: Annotated[
        Text, option("--output", "junction_rate (default), mean_rate or an output.", "NAME")
    ] = None,
    confidence: Annotated[float, typer.Option(help="That the limit holds.")] = 0.95,
    least: Annotated[
        bool | None, option("--least/--largest", "Default: the largest, or the least gap.")
    ] = None,
    column: WeatherColumns = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the largest value of an input, or the least gap, that keeps a depth or a rate in limits.

    \b
    size DIR cathode_length --limit "0.5 mm" --years 10
    size DIR cathode_length --limit 0.5 --output mean_rate --set temperature=25
        --set humidity=90 --set "salt load=1"
    """
    study, typed = open_study(folder), pairs(values, "NAME=VALUE")
    announce("Predicting")
    found = study.size(
        name,
        limit,
        typed,
        output=output,
        confidence=confidence,
        least=least,
        years=years,
        weather=weather,
        cycles=cycles,
        columns=pairs(column, "NAME=COLUMN"),
        sheet=sheet,
        decimal=decimal,
    )
    tell(found, as_json)


def exposure(
    folder: Folder,
    weather: Annotated[
        Path | None,
        typer.Argument(metavar="[WEATHER]", help="A log or a test cycle. Default: [service]."),
    ] = None,
    values: options.Values = None,
    cycles: Cycles = None,
    years: Years = None,
    level: options.Level = 0.95,
    column: WeatherColumns = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    as_json: options.AsJson = False,
) -> None:
    """Add up the metal that is lost over a weather series or a test cycle.

    \b
    exposure DIR site.epw --set "salt load=1" --set "cathode_length=50 mm"
    exposure DIR cycle.csv --cycles 60 --set salt=NaCl --set "salt load=1" ...

    The salt load is in g/m2. A table needs a temperature, a humidity, and a time or a duration.
    """
    study, typed = open_study(folder), pairs(values, "NAME=VALUE")
    announce("Predicting")
    found = study.exposure(
        weather,
        typed,
        cycles=cycles,
        years=years,
        level=level,
        columns=pairs(column, "NAME=COLUMN"),
        sheet=sheet,
        decimal=decimal,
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
