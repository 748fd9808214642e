"""The `couple` command."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from botorch_galvanic.cli import options
from botorch_galvanic.cli.options import SCAN, Texts, given, pairs
from botorch_galvanic.cli.printing import say
from botorch_galvanic.report.command import in_flags

_PAGE = Path("couple.html")
# The options that are numbers: the quantity, and the unit of a bare number.
_QUANTITIES = {
    "area_cm2": ("area", "cm2"),
    "resistance_ohm": ("resistance", "ohm"),
    "rpm": ("rpm", "rpm"),
    "diffusion_layer": ("diffusion layer", "m"),
}


def couple(
    anode: Annotated[
        str, typer.Argument(metavar="ANODE", help="The scan, or the name, of the metal to protect.")
    ],
    cathodes: Annotated[
        list[str], typer.Argument(metavar="CATHODE...", help="Likewise for each metal to compare.")
    ],
    values: options.Values = None,
    as_json: options.AsJson = False,
    out: Annotated[Path, typer.Option(help="The page to write.", metavar="FILE")] = _PAGE,
    level: options.Level = 0.95,
    area_cm2: Annotated[Texts, SCAN["area_cm2"]] = None,
    reference: Annotated[Texts, SCAN["reference"]] = None,
    rest_potential: Annotated[Texts, SCAN["rest_potential"]] = None,
    resistance_ohm: Annotated[Texts, SCAN["resistance_ohm"]] = None,
    rpm: Annotated[Texts, SCAN["rpm"]] = None,
    diffusion_layer: Annotated[Texts, SCAN["diffusion_layer"]] = None,
    potential_column: Annotated[Texts, SCAN["potential_column"]] = None,
    current_column: Annotated[Texts, SCAN["current_column"]] = None,
    potential_unit: Annotated[Texts, SCAN["potential_unit"]] = None,
    current_unit: Annotated[Texts, SCAN["current_unit"]] = None,
    sign: Annotated[Texts, SCAN["sign"]] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    accept: options.Accept = False,
) -> None:
    """Solve a couple from its scans, or rank several cathodes. No study is needed.

    \b
    couple al.DTA steel.DTA titanium.DTA --set temperature=25 --set chloride=0.6
        --set "film_thickness=100 um" --set "cathode_length=50 mm"

    Those four values are needed. You may also set anode_length (10 mm), gap, shape (strip,
    cathode-disk or anode-disk), conductivity (S/m), service_layer (the diffusion layer in flowing
    water), anode_metal and cathode_metal.

    With names in place of scans, as in `couple aluminium steel zinc`, it says which metal
    corrodes, and gives an upper bound on the current.

    Join replicates with a plus sign: al-1.DTA+al-2.DTA. An option from --area to --sign holds for
    all scans or, as in --area steel.csv=0.785, for one.
    """
    typed = given(locals())
    from botorch_galvanic.comparison import compare_cathodes, compare_metals
    from botorch_galvanic.comparison.specimens import names_of
    from botorch_galvanic.io import read_polarization
    from botorch_galvanic.report.page import page_path

    page, joint = page_path(out), pairs(values, "NAME=VALUE")
    if _are_names([anode, *cathodes]):
        for option in filter(typed.__contains__, SCAN):
            raise ValueError(f"`{option}=` describes a scan, and these are names of metals.")
        bounds = compare_metals(anode, cathodes, joint)
        return _answer(bounds, partial(bounds.write_page, page), as_json)
    groups = [_replicates(text) for text in (anode, *cathodes)]
    files = [file for group in groups for file in group]
    stated = {name: _by_file(name, typed[name], files) for name in SCAN if name in typed}

    def scan(file: Path) -> Any:
        own = {name: by_file[file] for name, by_file in stated.items() if file in by_file}
        cell = {name: own.pop(name) for name in ("rpm", "diffusion_layer") if name in own}
        if cell.get("rpm") == 0:
            cell["rpm"] = None
        return read_polarization(file, sheet=sheet, decimal=decimal, **own).replace(**cell)

    scans = [[scan(file) for file in group] for group in groups]
    names = names_of(groups[1:], cathodes)
    comparison = compare_cathodes(
        {names_of(groups[:1], [anode])[0]: scans[0]},
        dict(zip(names, scans[1:], strict=True)),
        joint,
        level=level,
        accept=accept,
    )
    return _answer(comparison, partial(comparison.write_page, page, files), as_json)


def _answer(comparison: Any, write_page: Callable[[], Path], as_json: bool) -> None:
    if as_json:
        objects = [one | {"notes": [*map(in_flags, one["notes"])]} for one in comparison.to_dicts()]
        typer.echo(json.dumps(objects, indent=2))
    else:
        say([comparison])
    page = write_page()
    if not as_json:
        say([f"\nWrote {page}"])


def _are_names(typed: list[str]) -> bool:
    """A word with an ending or a folder is a file even if it is missing, as "steel.DTA" is."""
    paths = {text: Path(text) for text in typed}
    names = [text for text, p in paths.items() if not (p.is_file() or p.suffix or p.name != text)]
    if 0 < len(names) < len(paths):
        raise ValueError(
            f"{names[0]}: no such file. Give a scan of every metal or, for a bound, only names."
        )
    return bool(names)


def _replicates(typed: str) -> list[Path]:
    parts = [Path(part) for part in typed.split("+")]
    is_list = any(part.is_file() for part in parts) and not Path(typed).exists()
    return parts if is_list else [Path(typed)]


def _by_file(argument: str, typed: list[str], files: list[Path]) -> dict[Path, Any]:
    """Each file's value of an option. FILE=VALUE takes precedence over a value for all."""
    from botorch_galvanic.io.numbers import parse_quantity
    from botorch_galvanic.io.quantities import require_possible

    values: dict[Path, Any] = {}
    for text in sorted(typed, key=lambda text: "=" in text):
        name, _, value = text.rpartition("=")
        meant = [file for file in files if name in ("", file.name, file.stem) or Path(name) == file]
        try:
            if not meant:
                raise ValueError(f"{name} is none of the scans.")
            parsed: Any = value
            if argument in _QUANTITIES:
                quantity, unit = _QUANTITIES[argument]
                require_possible(quantity, parsed := parse_quantity(value, unit), unit)
        except ValueError as error:
            raise ValueError(f"`{argument}=`: {error}") from None
        values |= dict.fromkeys(meant, parsed)
    return values
