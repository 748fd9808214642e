"""The labels of a pool's rows, as the results of runs."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.records import Result
from botorch_galvanic.learning.tables import Table, refuse_bad_cells

LONE_OUTPUT = "y"


def results_of(
    rows: np.ndarray, values: Table, known: list[Hashable]
) -> tuple[list[Hashable], list[dict[Any, Result]]]:
    """The names of the outputs, and the results of each row.

    `values` is a list, a frame, a matrix or `{name: list}`, with NaN for an output that a row
    lacks. `known` are the outputs of earlier labels.
    """
    if isinstance(values, Mapping):
        values = pd.DataFrame({name: np.ravel(column) for name, column in values.items()})
    elif np.ndim(values) == 2 and (
        isinstance(values, pd.DataFrame) or np.size(values) != len(rows)
    ):
        values = pd.DataFrame(values)
    else:
        lone = known[0] if len(known) == 1 else LONE_OUTPUT
        values = pd.DataFrame({lone: np.ravel(np.asarray(values, dtype=float))})
    if len(values) != len(rows):
        raise ValueError(f"{len(rows)} rows need as many labels, not {len(values)}.")
    if len(rows) == 0:
        return known, []
    names = known or list(values.columns)
    if unknown := [name for name in values if name not in names]:
        raise ValueError(f"The labels have the outputs {unknown}, but earlier ones had {names}.")
    table = values.reindex(columns=names).set_axis(rows)
    # A row may lack some outputs, but not all.
    lacking = table.isna().to_numpy() & table.notna().to_numpy().any(1, keepdims=True)
    checked = table.mask(lacking, 0.0)
    refuse_bad_cells(checked if len(names) > 1 else checked.iloc[:, 0], "The list of labels")
    cells = table.to_numpy(float, na_value=np.nan).tolist()
    named = (zip(names, row, strict=True) for row in cells)
    return names, [{name: Result(y) for name, y in row if not np.isnan(y)} for row in named]
