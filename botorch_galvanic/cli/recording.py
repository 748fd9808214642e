"""The `record` command."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from botorch_galvanic.cli import options
from botorch_galvanic.cli.options import SCAN, Text, Texts, option, pairs, repeatable
from botorch_galvanic.cli.printing import say


def record(
    folder: options.Folder,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Tables of results, bench sheets or scans."),
    ] = None,
    environment: Annotated[
        Text, option("--environment", "Its number; new; or all, for one anode scan.", "N")
    ] = None,
    metal: Annotated[
        Text, option("--metal", "The files are scans of this; or give its name.", "anode|cathode")
    ] = None,
    values: Annotated[
        Texts, repeatable("--set", "A value really used, or a run's result", "NAME=VALUE")
    ] = None,
    area_cm2: Annotated[Text, SCAN["area_cm2"]] = None,
    reference: Annotated[Text, SCAN["reference"]] = None,
    resistance_ohm: Annotated[Text, SCAN["resistance_ohm"]] = None,
    rpm: Annotated[Text, SCAN["rpm"]] = None,
    diffusion_layer: Annotated[Text, SCAN["diffusion_layer"]] = None,
    run: Annotated[Text, option("--run", "Run numbers, such as 7 or 1-5,9.", "N")] = None,
    measured: Annotated[
        bool, option("--measured", "Currents or mass losses of real couples.")
    ] = False,
    measurement: Annotated[Text, option("--measurement", "Numbers of such.", "N")] = None,
    scan: Annotated[int | None, option("--scan", "One scan to withdraw.", "N")] = None,
    failed: Annotated[bool, option("--failed", "The runs or the environment failed.")] = False,
    correct: Annotated[bool, option("--correct", "Replace what is on record.")] = False,
    withdraw: Annotated[bool, option("--withdraw", "Take an entry back.")] = False,
    confirm: Annotated[bool, option("--confirm", "These runs' results are no slips.")] = False,
    replicate: Annotated[bool, option("--replicate", "Add to what is on record.")] = False,
    applies_to: Annotated[
        Text, option("--applies-to", "The scans that an edit of study.toml is for.", "all|later")
    ] = None,
    accept: options.Accept = False,
    note: Annotated[str, option("--note", "A remark to keep with the entry.", "TEXT")] = "",
    column: options.Columns = None,
    absolute: options.Absolute = False,
    ignore_numbers: Annotated[
        bool, option("--ignore-numbers", "The table's run numbers are not this study's.")
    ] = False,
    rest_potential: Annotated[Text, SCAN["rest_potential"]] = None,
    potential_column: Annotated[Text, SCAN["potential_column"]] = None,
    current_column: Annotated[Text, SCAN["current_column"]] = None,
    potential_unit: Annotated[Text, SCAN["potential_unit"]] = None,
    current_unit: Annotated[Text, SCAN["current_unit"]] = None,
    sign: Annotated[Text, SCAN["sign"]] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Record scans, results and failures, or correct them.

    \b
    record DIR filled-in-sheet.xlsx comsol-table.txt
    record DIR a.DTA b.DTA --environment 1 --metal cathode --set temperature=31.7
    record DIR aluminium.DTA --environment all --metal anode
    record DIR --environment 2             (measured; the scans are kept elsewhere)
    record DIR --environment 3 --failed
    record DIR --run 7 --set current=1.25 --correct
    record DIR --run 7 --confirm           (a suspected slip is right)
    record DIR --run 8-10 --withdraw
    record DIR ammeter.xlsx --measured     (real couples, which correct the simulation)
    record DIR --measurement 2 --withdraw
    """
    of_scans = {name: value for name, value in options.given(locals()).items() if name in SCAN}
    study, typed, runs = (
        options.open_study(folder),
        pairs(values, "NAME=VALUE"),
        _numbers("--run", run),
    )
    couples = _numbers("--measurement", measurement)
    environment = environment and environment.lower()
    common: dict[str, Any] = {"note": note, "correct": correct, "accept": accept}
    of_files: dict[str, Any] = common | of_scans
    of_files |= {"replicate": replicate, "sheet": sheet, "decimal": decimal}
    if files and (failed or withdraw or runs or couples):
        raise ValueError("--run, --measurement, --failed and --withdraw take no file.")
    if (measured or couples) and (runs or environment or metal or confirm or applies_to):
        raise ValueError("A measurement has no run, environment or metal. Use --measurement N.")
    if of_scans and not files:
        raise ValueError("The options of a scan need its file. To change one, add --correct too.")
    if (scan is not None and not withdraw) or (withdraw and (failed or typed)):
        raise ValueError("--scan needs --withdraw, which goes with neither --failed nor --set.")

    others = files or typed or failed or withdraw or environment or metal
    if (confirm and others) or (applies_to and (others or runs or confirm)):
        raise ValueError("--confirm goes with --run alone, and --applies-to stands alone.")

    if applies_to:
        say(study.record_edit(applies_to.lower(), accept=accept))
    elif confirm:
        say(study.confirm(runs, note=note))
    elif withdraw:
        place: dict[str, Any] = {"scan": scan, "environment": environment, "metal": metal}
        say(study.withdraw(runs=runs, measurements=couples, **place, note=note))
    elif metal is not None and not failed:
        if environment is None:
            raise ValueError("Say where the scan was measured: add --environment NUMBER.")
        of_files |= {"environment": environment, "metal": metal, "values": typed}
        say(study.record_scans(*files or (), **of_files))
    elif files:
        if environment is not None and not environment.isdecimal():
            raise ValueError(f"--environment {environment} is for scans: add --metal.")
        of_files |= {"absolute": absolute, "ignore_numbers": ignore_numbers, "values": typed}
        number = int(environment) if environment else None
        columns = pairs(column, "NAME=COLUMN")
        say(
            study.record(*files, measured=measured, columns=columns, environment=number, **of_files)
        )
    elif couples or (measured and typed):
        if len(couples) > 1:
            raise ValueError(f"A typed entry is for one measurement, not {len(couples)}.")
        say(study.record_measurement(typed, *couples, failed=failed, replicate=replicate, **common))
    elif environment is not None and not runs:
        say(study.record_environment(environment, typed, failed=failed, **common))
    elif runs or typed:
        say(study.record_runs(runs, typed, failed=failed, replicate=replicate, **common))
    else:
        raise ValueError("Name a file to record, or give --run or --environment. See --help.")


def _numbers(flag: str, text: str | None) -> list[int]:
    numbers: list[int] = []
    for part in text.split(",") if text is not None else ():
        found = re.fullmatch(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", part)
        if found is None or int(found[2] or found[1]) < int(found[1]):
            raise ValueError(f"{flag} takes numbers such as 7 or 1-5,9, not {text!r}.")
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1)
    return numbers
