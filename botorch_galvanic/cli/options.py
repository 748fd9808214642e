"""Arguments that several commands share, and the printing of what a step says."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from botorch_galvanic.study import Study


def option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, show_default=False)


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Sheet = Annotated[str | None, option("--sheet", "The sheet, if a workbook has several.", "NAME")]
Decimal = Annotated[
    str | None, option("--decimal", "The decimal mark, if the numbers leave it open.", ".|,")
]
Columns = Annotated[
    list[str] | None,
    option("--column", "The table's column for an input or the output.", "NAME=COLUMN"),
]
Absolute = Annotated[bool, option("--absolute", "Record the size of negative (cathodic) results.")]
Accept = Annotated[bool, option("--accept", "Let in values that were refused as doubtful.")]


def open_study(folder: Path) -> "Study":
    from botorch_galvanic.study import Study

    return Study(folder)


def pairs(typed: Iterable[str] | None, form: str) -> dict[str, str]:
    """Arguments of the form NAME=VALUE."""
    found = {}
    for text in typed or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise ValueError(f"{text!r} must have the form {form}.")
        found[name.strip()] = value.strip()
    return found


def say(lines: Iterable[object]) -> None:
    for line in lines:
        typer.echo(str(line))
