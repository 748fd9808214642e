"""A progress bar that appears only when work turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

QUIET_SECONDS = 3.0

_under_way = ContextVar("under_way", default=False)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Work within other work draws no bar of its own."""
    if _under_way.get():
        yield lambda amount: None
        return
    shown_from, done = time.monotonic() + QUIET_SECONDS, 0.0
    update: Callable[[float], None] | None = None
    with ExitStack() as stack:
        stack.callback(_under_way.reset, _under_way.set(True))

        def advance(amount: float) -> None:
            nonlocal done, update
            done += amount
            if update is None and time.monotonic() > shown_from:
                update = stack.enter_context(_bar(description, total))
            if update is not None:
                update(done)

        yield advance


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    # Imported late, as most work never gets this far.
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    bar = Progress(
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=hidden,
    )
    task = bar.add_task(description, total=total)
    with bar:
        yield lambda done: bar.update(task, completed=done)
