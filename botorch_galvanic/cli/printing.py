"""Printing what a command says."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import typer

from botorch_galvanic.report.command import in_flags


def say(lines: Iterable[object]) -> None:
    for line in lines:
        typer.echo(in_flags(str(line)))


def tell(answer: Any, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(asdict(answer), indent=2))
    else:
        say([answer])


def announce(doing: str) -> None:
    """Importing torch takes seconds, before which no progress bar can appear."""
    if sys.stderr.isatty():
        typer.echo(f"{doing}...", err=True)
