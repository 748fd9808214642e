"""The last section of every page: what a reviewer needs to check it, and to make it again."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from botorch_galvanic.report.command import COMMAND
from botorch_galvanic.report.page import Block, Section
from botorch_galvanic.saving import PathLike


def basis_section(
    call: str,
    *,
    files: Iterable[PathLike | tuple[str, bytes]] = (),
    conversions: Iterable[str] = (),
    constants: Mapping[str, str] | None = None,
    checked: Iterable[str] = (),
    unchecked: Iterable[str] = (),
) -> Section:
    """The section "Basis", with the version and the date.

    Args:
        call: The Python function that makes the page. A running command takes its place.
        files: Those that were read: paths, or pairs of a name and the content.
        conversions: Sentences on how their numbers were read and converted.
        constants: The value of each constant that was used, with its unit.
        checked: Sentences on what measurements have confirmed.
        unchecked: Sentences on what they have not.
    """
    made = {
        "Program": f"botorch_galvanic {version('botorch_galvanic')}",
        "Date": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        "Command": COMMAND.get() or f"{call}, from Python",
    }
    blocks: list[Block] = [pd.DataFrame(made.items(), columns=["made with", ""])]
    for title, sentences in (
        ("Checked against measurements", list(checked) or ["Nothing on this page."]),
        ("Not checked", unchecked),
        ("Conversions", conversions),
    ):
        if items := list(dict.fromkeys(sentences)):
            blocks += [f"{title}:", items]
    if constants:
        blocks.append(pd.DataFrame(constants.items(), columns=["constant", "value"]))
    if rows := list(dict.fromkeys(map(_file_row, files))):
        blocks.append(pd.DataFrame(rows, columns=["file", "bytes", "SHA-256 begins"]))
    return Section("Basis", blocks)


def _file_row(file: PathLike | tuple[str, bytes]) -> tuple[str, str, str]:
    name, content = file if isinstance(file, tuple) else (file, Path(file).read_bytes())
    return Path(name).name, f"{len(content):,}", hashlib.sha256(content).hexdigest()[:16]
