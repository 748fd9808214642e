"""A progress bar that appears only when work turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import Progress

QUIET_SECONDS = 3.0


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. It is drawn on a terminal or in a notebook alone."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    task, shown_from = bar.add_task(description, total=total), time.monotonic() + QUIET_SECONDS
    visible = console.is_terminal or console.is_jupyter
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            if visible and not bar.live.is_started and time.monotonic() > shown_from:
                stack.enter_context(bar)

        yield advance
