"""Users' frames and arrays as checked matrices."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

Table = Any
"""A pandas frame, or anything that NumPy reads as a matrix."""

Bounds = Mapping[Hashable, tuple[float, float]] | Sequence[Sequence[float]] | np.ndarray


def refuse_bad_cells(table: Table, name: str) -> None:
    """Name the first cell of a frame, series or float array that is not a finite number."""
    numeric_array = isinstance(table, np.ndarray) and table.dtype.kind == "f"
    if numeric_array and (table.ndim not in (1, 2) or np.isfinite(table).all()):
        return
    if not (numeric_array or isinstance(table, pd.DataFrame | pd.Series)):
        return
    frame = pd.DataFrame(table)
    for column, cells in frame.items():
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        if len(bad := np.flatnonzero(~np.isfinite(numbers))):
            cell = cells.iloc[bad[0]]
            what = (
                "NaN" if pd.isna(cell) else "infinity" if np.isinf(numbers[bad[0]]) else repr(cell)
            )
            where = f", column {column!r}" if table.ndim == 2 else ""
            raise ValueError(
                f"{name} has {what} in row {cells.index[bad[0]]}{where}; "
                "every value must be a finite number."
            )


def column_index(key: Hashable, names: Sequence[Hashable], option: str) -> int:
    """The position of the column that `key` names or numbers."""
    if key in names:
        return list(names).index(key)
    if isinstance(key, int | np.integer) and not isinstance(key, bool) and 0 <= key < len(names):
        return int(key)
    raise ValueError(f"{option} has the unknown column {key!r}; the columns are {list(names)}.")


def column_mask(keys: Sequence[Hashable], names: Sequence[Hashable], option: str) -> np.ndarray:
    """Which columns `keys` lists."""
    keys = [keys] if isinstance(keys, str) else keys
    return np.isin(np.arange(len(names)), [column_index(key, names, option) for key in keys])


def domain_bounds(bounds: Bounds | None, X: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
    """`2 x d`: the declared bounds, and the range of the data for the other columns."""
    result = np.stack([X.min(0), X.max(0)])
    if bounds is None:
        return result
    if not isinstance(bounds, Mapping):
        if np.shape(bounds) != result.shape:
            raise ValueError(f"bounds must have shape 2 x {len(names)}, not {np.shape(bounds)}.")
        bounds = dict(zip(names, np.asarray(bounds, dtype=float).T, strict=True))
    for key, (low, high) in bounds.items():
        if not -np.inf < low < high < np.inf:
            raise ValueError(
                f"The bounds of {key!r}, {low:g} to {high:g}, are reversed, equal or not finite: "
                "the lower bound must be below the upper bound."
            )
        result[:, column_index(key, names, "bounds")] = low, high
    return result


def group_numbers(groups: Any, n: int) -> np.ndarray:
    """A number from 0 for each of `n` rows, the same where `groups` (labels or a table) is."""
    frame = pd.DataFrame(np.asarray(groups, dtype=object) if np.ndim(groups) == 1 else groups)
    if len(frame) != n:
        raise ValueError(f"groups has {len(frame)} rows, but the data have {n}.")
    return frame.groupby(list(frame.columns), sort=False, dropna=False).ngroup().to_numpy()
