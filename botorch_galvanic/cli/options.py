"""Arguments that several commands share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from botorch_galvanic.study import Study


Text = str | None
Texts = list[str] | None


def option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, show_default=False)


def repeatable(name: str, help: str, metavar: str = "NAME") -> Any:
    return option(name, f"{help}; repeatable.", metavar)


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Sheet = Annotated[Text, option("--sheet", "The sheet, if a workbook has several.", "NAME")]
Decimal = Annotated[
    Text, option("--decimal", "The decimal mark, if the numbers leave it open.", ".|,")
]
Columns = Annotated[
    Texts, option("--column", "The table's column for an input or the output.", "NAME=COLUMN")
]
Values = Annotated[Texts, repeatable("--set", "A value", "NAME=VALUE")]
AsJson = Annotated[bool, option("--json", "Print JSON.")]
Level = Annotated[float, typer.Option(help="The probability of the intervals.")]
Absolute = Annotated[bool, option("--absolute", "Record the size of negative (cathodic) results.")]
Accept = Annotated[bool, option("--accept", "Let in values that were refused as doubtful.")]

# How scans are read, by the library's name. `couple` takes each once a file, and `record` once.
SCAN = {
    "area_cm2": option("--area", "The scans' exposed area.", "CM2"),
    "reference": option("--reference", "Their reference electrode.", "NAME"),
    "rest_potential": option("--rest-potential", "For scans against the open circuit.", "VOLTS"),
    "resistance_ohm": option("--resistance", "Uncompensated; 0 if corrected for.", "OHM"),
    "rpm": option("--rpm", "The disk's speed; 0 for still brine.", "RPM"),
    "diffusion_layer": option("--diffusion-layer", 'In m, or such as "0.3 mm".', "LENGTH"),
    "potential_column": option("--potential-column", "In a scan.", "NAME"),
    "current_column": option("--current-column", "In a scan.", "NAME"),
    "potential_unit": option("--potential-unit", "V or mV.", "UNIT"),
    "current_unit": option("--current-unit", "Such as uA or A/cm2.", "UNIT"),
    "sign": option("--sign", "as-is, reversed, anodic, cathodic, unsigned.", "HOW"),
}


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's `locals()` that have a value, to pass on under the same names."""
    return {name: value for name, value in arguments.items() if value is not None}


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
