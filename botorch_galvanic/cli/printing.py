"""Printing what a command says."""

import json
import re
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import typer

# The arguments whose flag has another name.
_FLAGS = {
    "area_cm2": "area",
    "columns": "column",
    "measurements": "measurement",
    "resistance_ohm": "resistance",
    "runs": "run",
    "values": "set",
}


def say(lines: Iterable[object]) -> None:
    for line in lines:
        typer.echo(in_flags(str(line)))


def tell(answer: Any, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(asdict(answer), indent=2))
    else:
        say([answer])


def in_flags(message: str) -> str:
    """The library names an option as Python does, in backticks. Here it becomes the flag.

    >>> in_flags("Add `correct=True`, `metal='anode'`, `area_cm2=` or `values={'salt load': 1}`.")
    'Add --correct, --metal anode, --area or --set "salt load=1".'
    """

    def flag(found: re.Match[str]) -> str:
        name = "--" + _FLAGS.get(found[1], found[1]).replace("_", "-")
        value = re.sub(r"[{}']", "", found[2].replace("': ", "="))
        if value in ("", "True"):
            return name
        return f'{name} "{value}"' if " " in value else f"{name} {value}"

    return re.sub(r"`(\w+)=([^`]*)`", flag, message)


def announce(doing: str) -> None:
    """Importing torch takes seconds, before which no progress bar can appear."""
    if sys.stderr.isatty():
        typer.echo(f"{doing}...", err=True)
