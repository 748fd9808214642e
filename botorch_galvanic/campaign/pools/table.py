"""A pool's table as a campaign's space, its labels as results, and the surrogates of its rows."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.fits import Fits
from botorch_galvanic.campaign.records import Result
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.surrogate.estimator import is_auto
from botorch_galvanic.learning.surrogate.scales import evener_in_logs
from botorch_galvanic.learning.tables import Bounds, Table, as_frame, refuse_bad_cells, space_of
from botorch_galvanic.models.methods import Method
from botorch_galvanic.space import ChoiceInput, NumberInput, Space

MAX_POOL = 5_000_000
LONE_OUTPUT = "y"


def read_pool(
    X: Table, bounds: Bounds | None, log_inputs: str | Sequence[Hashable], method: Method
) -> tuple[pd.DataFrame, Space, Bounds]:
    """The pool as a frame, the space in which its rows are spread, and its surrogates' bounds."""
    if len(X) > MAX_POOL:
        raise ValueError(f"A pool of {len(X):,} rows is past the limit of {MAX_POOL:,}.")
    table = as_frame(X)
    space = space_of(table, bounds, [] if is_auto(log_inputs) else log_inputs)
    table = _typed(space.table(table), space)
    if not isinstance(bounds, Space):
        numbers = [entry for entry in space.inputs if isinstance(entry, NumberInput)]
        bounds = {e.name: (e.low, e.high) for e in numbers if e.low < e.high}
        if is_auto(log_inputs):
            positive = [entry.name for entry in numbers if entry.low > 0]
            even = [name for name in positive if evener_in_logs(table[name].to_numpy())]
            space = space.with_logs(even)
    return table, space if method.log_scales else space.with_logs([]), bounds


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


class PoolFits(Fits):
    """`options` are the user's for `Surrogate`. An output among the `starts` is only polished."""

    def __init__(
        self, space: Space, options: Mapping[str, Any], starts: Mapping[Any, Surrogate]
    ) -> None:
        super().__init__()
        self.space, self.options, self.starts = space, options, starts

    def fitted(
        self, output: str, model: Surrogate, X: pd.DataFrame, y: np.ndarray, known: dict[str, Any]
    ) -> Surrogate:
        # What the user left open stays as the campaign has set it.
        model.set_params(**{k: v for k, v in self.options.items() if not is_auto(v)})
        return model.fit(_typed(X, self.space), y, start=self.starts.get(output))


def _typed(table: pd.DataFrame, space: Space) -> pd.DataFrame:
    """A copy whose choices are categorical, so that a fit to a few rows knows all the labels."""
    return table.astype(
        {
            e.name: pd.CategoricalDtype(e.values, e.ordered)
            if isinstance(e, ChoiceInput)
            else float
            for e in space.inputs
        }
    )
