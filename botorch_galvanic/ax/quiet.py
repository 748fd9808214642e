"""Keeping Ax's notes on single trials away from people who never see a trial."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet_ax() -> Iterator[None]:
    """Ax logs every trial that it makes or completes."""
    logger = logging.getLogger("ax.api.client")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
