"""Every private name of Ax that the plug-in uses, and every function of Ax that it wraps.

Ax does not promise to keep them, which is why the package caps its version.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any


def wrapped(stock: Callable, around: Callable) -> Callable:
    """A stand-in for Ax's function `stock` that calls `around(stock, ...)`. Nothing gets two."""

    @wraps(stock)
    def stand_in(*arguments: Any, **options: Any) -> Any:
        return around(stock, *arguments, **options)

    vars(stand_in)["is_stand_in"] = True
    return stock if hasattr(stock, "is_stand_in") else stand_in
