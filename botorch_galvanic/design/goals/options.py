"""Checks of the options that goals take. Each gives plain values, which JSON can hold."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

MAX_CONDITIONS = 200_000


def checked_threshold(threshold: Any) -> Any:
    """A level or a list of them, or such by output."""
    if threshold is None:
        raise ValueError("`goal='threshold'` and `threshold=` go together, but there is no level.")
    return _each(threshold, _finite("A threshold must be a finite number, or a list of them", 1))


def checked_target(target: Any) -> Any:
    """A value, or one by output."""
    return None if target is None else _each(target, _finite("A target must be a finite number", 0))


def checked_where(where: Any) -> dict[Any, list] | None:
    """A table of conditions, as a list of values for each column."""
    if where is None:
        return None
    if isinstance(where, Mapping) and all(np.ndim(cells) == 0 for cells in where.values()):
        where = [where]
    try:
        table = pd.DataFrame(where)
    except (ValueError, TypeError) as error:
        raise ValueError(f"`where` must be a table of conditions: {error}") from None
    if not 0 < len(table) <= MAX_CONDITIONS:
        raise ValueError(f"`where` must have 1 to {MAX_CONDITIONS:,} rows, not {len(table):,}.")
    if not table.columns.is_unique:
        raise ValueError(f"The columns of `where` repeat: {list(table.columns)}.")
    for name, cells in table.items():
        if cells.isna().any():
            raise ValueError(f"`where` has no {name} in row {cells.index[cells.isna()][0]}.")
    return {_plain(name): cells.tolist() for name, cells in table.items()}


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def _each(option: Any, check: Callable[[Any], Any]) -> Any:
    if isinstance(option, Mapping) and option:
        return {_plain(name): check(value) for name, value in option.items()}
    return check(option)


def _finite(rule: str, ndim: int) -> Callable[[Any], Any]:
    def check(given: Any) -> Any:
        values = np.asarray(given)
        numbers = values.dtype.kind in "iuf" and values.ndim <= ndim and values.size
        if not (numbers and np.isfinite(values).all()):
            raise ValueError(f"{rule}, not {given!r}.")
        return values.astype(float).tolist()

    return check
