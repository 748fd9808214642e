"""The command line that is being carried out, for a page to quote. It imports nothing slow."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

COMMAND: ContextVar[str | None] = ContextVar("command", default=None)


@contextmanager
def running(words: Sequence[str]) -> Iterator[None]:
    token = COMMAND.set(shlex.join(words))
    try:
        yield
    finally:
        COMMAND.reset(token)
