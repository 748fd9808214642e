"""Users' frames and arrays as checked matrices."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from botorch_galvanic.space import ChoiceInput, Input, NumberInput, Space

Table = Any
"""A pandas frame, or anything that NumPy reads as a matrix."""

Bounds = Mapping[Hashable, tuple[float, float]] | Sequence[Sequence[float]] | np.ndarray | Space

# A column of text with more different numbers than this is one of numbers, with a bad cell.
MOST_NUMERIC_LABELS = 8


def as_frame(X: Table) -> pd.DataFrame:
    """`X` as a frame with rows and columns. It may hold text."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    cells = np.asarray(X)
    if cells.ndim == 2 and cells.dtype.kind in "OU" and any(isinstance(c, str) for c in cells.flat):
        return pd.DataFrame(np.array(X, dtype=object))
    refuse_bad_cells(X, "X")
    return pd.DataFrame(check_array(X, dtype=np.float64, input_name="X"))


def space_of(table: pd.DataFrame, bounds: Bounds | None, logs: Sequence[Hashable] = ()) -> Space:
    """The inputs of `table`: a choice for each column of text, and a number for each other.

    Numbers have the declared `bounds`, or else the range of the table. `logs` lists columns.
    """
    names = list(table.columns)
    logs = [
        name for name, on in zip(names, column_mask(logs, names, "log_inputs"), strict=True) if on
    ]
    if isinstance(bounds, Space):
        return bounds.with_logs([e.name for e in bounds.inputs if e.log or e.name in logs])
    ends = _declared_bounds(bounds, names)
    inputs: list[Input] = []
    for name, cells in table.items():
        if (choice := _choice(name, cells)) is None:
            x = _numbers(cells)
            low, high = ends.get(name, (float(x.min()), float(x.max())))
            inputs.append(NumberInput(name, low, high, log=name in logs))
        elif name in ends or name in logs:
            raise ValueError(f"{name!r} holds text, so it can have no bounds and no log scale.")
        else:
            inputs.append(choice)
    return Space(inputs)


def matrix_of(table: pd.DataFrame, space: Space) -> np.ndarray:
    """The checked `n x d` columns of `space`: numbers in the user's units, and choices encoded."""
    return np.hstack(
        [
            entry.encode(table[entry.name].tolist())
            if isinstance(entry, ChoiceInput)
            else _numbers(table[entry.name])[:, None]
            for entry in space.inputs
        ]
    )


def _numbers(cells: pd.Series) -> np.ndarray:
    if cells.dtype != np.float64 or not np.isfinite(cells.to_numpy()).all():
        refuse_bad_cells(cells.to_frame(), "X")
    return cells.to_numpy(float)


def _choice(name: Hashable, cells: pd.Series) -> ChoiceInput | None:
    """None for a column of numbers, even if they are written as text or a few cells are bad."""
    if cells.dtype.kind != "O":
        return None
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels, ordered = cells.cat.categories.tolist(), bool(cells.cat.ordered)
    else:
        labels, ordered = sorted(cells.dropna().unique().tolist(), key=str), False
        numeric = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").notna().sum()
        if numeric == len(labels) or numeric > max(MOST_NUMERIC_LABELS, len(labels) / 2):
            return None
    for row in cells.index[cells.isna()]:
        raise ValueError(f"X has an empty cell in row {row}, column {name!r}.")
    return ChoiceInput(name, tuple(labels), ordered)


def _declared_bounds(bounds: Any, names: list[Hashable]) -> dict[Hashable, tuple[float, float]]:
    if bounds is not None and not isinstance(bounds, Mapping):
        if np.shape(bounds) != (2, len(names)):
            raise ValueError(f"bounds must have shape 2 x {len(names)}, not {np.shape(bounds)}.")
        bounds = dict(zip(names, np.asarray(bounds, dtype=float).T, strict=True))
    ends = {}
    for key, (low, high) in (bounds or {}).items():
        if not -np.inf < low < high < np.inf:
            raise ValueError(
                f"The bounds of {key!r}, {low:g} to {high:g}, are reversed, equal or not finite: "
                "the lower bound must be below the upper bound."
            )
        ends[names[column_index(key, names, "bounds")]] = float(low), float(high)
    return ends


def known_errors(sd: Table, n: int, name: str) -> np.ndarray | None:
    """`n` SDs, with NaN for those that are not known; None if none is."""
    if sd is None:
        return None
    values = pd.Series(np.ravel(sd)).to_numpy(float, na_value=np.nan)
    if len(values) not in (1, n) or ((values < 0) | np.isinf(values)).any():
        raise ValueError(
            f"{name} must be one finite SD of at least 0, or one for each of {n} rows, "
            "with NaN for those that are unknown."
        )
    return None if np.isnan(values).all() else np.full(n, values)


def row_mask(rows: Table, n: int, name: str) -> np.ndarray:
    """Which of `n` rows are meant, by their positions or by a flag for each."""
    given = np.asarray(rows).ravel()
    if given.dtype == bool and len(given) == n:
        return given.copy()
    if len(given) and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= n):
        raise ValueError(f"{name} must hold positions from 0 to {n - 1}, or a flag for each row.")
    return np.isin(np.arange(n), given)


def measured_rows(fidelity: Table, n: int) -> np.ndarray | None:
    """Which of `n` rows are measurements among simulations; None if all are of one kind."""
    if fidelity is None:
        return None
    flags = pd.Series(np.ravel(fidelity))
    if len(flags) != n or not flags.astype(object).isin([0, 1]).all():
        raise ValueError(
            f"fidelity must hold, for each of the {n} rows, 1 for a measurement of the real thing "
            "or 0 for a simulation of it."
        )
    return flags.to_numpy(bool) if flags.nunique() > 1 else None


def checked_output_bounds(bounds: Any) -> tuple[float | None, float | None]:
    """The least and the greatest output, with None where there is no limit."""
    try:
        ends = zip((None, None) if bounds is None else bounds, (-np.inf, np.inf), strict=True)
        low, high = (default if end is None else float(end) for end, default in ends)
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise ValueError(
            f"`output_bounds` must be a lower and a higher number, either of which may be None, "
            f"not {bounds!r}."
        )
    return (low if np.isfinite(low) else None), (high if np.isfinite(high) else None)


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


def group_numbers(groups: Any, n: int) -> np.ndarray:
    """A number from 0 for each of `n` rows, the same where `groups` (labels or a table) is."""
    frame = pd.DataFrame(np.asarray(groups, dtype=object) if np.ndim(groups) == 1 else groups)
    if len(frame) != n:
        raise ValueError(f"groups has {len(frame)} rows, but the data have {n}.")
    return frame.groupby(list(frame.columns), sort=False, dropna=False).ngroup().to_numpy()
