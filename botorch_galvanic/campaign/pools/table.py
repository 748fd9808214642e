"""A pool's table as a space, and the surrogates of its rows, which choose their own scales."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.campaign.fits import Fits
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.surrogate.estimator import is_auto
from botorch_galvanic.learning.surrogate.scales import evener_in_logs
from botorch_galvanic.learning.tables import Bounds, Table, as_frame, space_of
from botorch_galvanic.models.methods import Method
from botorch_galvanic.space import ChoiceInput, NumberInput, Space

MAX_POOL = 5_000_000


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
