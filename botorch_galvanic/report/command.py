"""The command line that is being carried out, and its words. It imports nothing slow."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

COMMAND: ContextVar[str | None] = ContextVar("command", default=None)
# The arguments whose flag has another name.
_FLAGS = {
    "area_cm2": "area",
    "columns": "column",
    "measurements": "measurement",
    "resistance_ohm": "resistance",
    "runs": "run",
    "values": "set",
}


@contextmanager
def running(words: Sequence[str]) -> Iterator[None]:
    token = COMMAND.set(shlex.join(words))
    try:
        yield
    finally:
        COMMAND.reset(token)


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
