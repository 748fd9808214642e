"""Makes Ax's JSON and SQL storage keep every digit of an outcome, in place of ten decimals.

The numbers are stored as text, which Ax converts when it loads them, also without this package.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd
from ax.core.data import Data
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY
from ax.storage.sqa_store.with_db_settings_base import Encoder

from botorch_galvanic.ax.compat import wrapped


def store_every_digit() -> None:
    CORE_ENCODER_REGISTRY[Data] = exact_data
    # Without the `sql` extra, Ax has no encoder.
    if Encoder is not None:
        Encoder.data_to_sqa = wrapped(Encoder.data_to_sqa, _exact_row)  # type: ignore[method-assign]


def exact_data(data: Data) -> dict[str, Any]:
    return {"__type": "Data", "df": _as_text(data)}


def _exact_row(encode: Callable, encoder: Any, data: Data, *rest: Any, **options: Any) -> Any:
    row = encode(encoder, data, *rest, **options)
    row.data_json = _as_text(data).to_json()
    return row


def _as_text(data: Data) -> pd.DataFrame:
    """Pandas rounds numbers both when it writes JSON and when it reads it."""
    frame = data.full_df.copy()
    for column in frame.select_dtypes(float):
        frame[column] = [repr(number) for number in frame[column].tolist()]
    return frame
