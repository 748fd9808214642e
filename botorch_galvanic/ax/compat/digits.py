"""Makes Ax's storage keep every digit of a campaign's outcomes, in place of ten decimals.

The numbers are stored as text, which Ax converts when it loads them, also without this package.
"""

import copy
import json
from collections import OrderedDict
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import pandas as pd
from ax.core.data import Data
from ax.core.experiment import Experiment
from ax.storage.json_store.registry import CORE_ENCODER_REGISTRY
from ax.storage.sqa_store.with_db_settings_base import Decoder, Encoder

from botorch_galvanic.ax.compat import wrapped
from botorch_galvanic.ax.compat.membership import has_used_our_strategies

_STORED_AS_TEXT = "botorch_galvanic_stored_as_text"
# Ax encodes a table for its database without saying whose it is.
_as_text_now = ContextVar("as_text_now", default=False)


def store_every_digit() -> None:
    CORE_ENCODER_REGISTRY[Experiment] = wrapped(CORE_ENCODER_REGISTRY[Experiment], _to_json)
    # Without the `sql` extra, Ax has no encoder.
    if Encoder is None:
        return
    from ax.storage.sqa_store import save

    for holder, name, around in (
        (save, "save_or_update_data_for_trials", _saving_trials),
        (Encoder, "experiment_data_to_sqa", _saving_experiment),
        (Encoder, "data_to_sqa", _to_row),
        (Decoder, "experiment_from_sqa", _from_rows),
    ):
        setattr(holder, name, wrapped(getattr(holder, name), around))


def with_every_digit(encode: Callable[[Experiment], dict], experiment: Experiment) -> dict:
    """The loader joins the tables of all trials anyway, and one large table is far quicker."""
    without_data = copy.copy(experiment)
    without_data.data = Data()
    table = {"__type": "Data", "df": _as_text(experiment.data)}
    tables = {} if experiment.data.empty else {0: OrderedDict({0: table})}
    return encode(without_data) | {"data_by_trial": tables}


def _keeps_digits(experiment: Experiment) -> bool:
    return _STORED_AS_TEXT in experiment._properties or has_used_our_strategies(experiment)


def _to_json(encode: Callable, experiment: Experiment) -> dict:
    return with_every_digit(encode, experiment) if _keeps_digits(experiment) else encode(experiment)


def _saving_trials(save: Callable, experiment: Experiment, *rest: Any, **options: Any) -> Any:
    token = _as_text_now.set(_keeps_digits(experiment))
    try:
        return save(experiment, *rest, **options)
    finally:
        _as_text_now.reset(token)


def _saving_experiment(encode: Callable, encoder: Any, experiment: Experiment) -> Any:
    return _saving_trials(encode.__get__(encoder), experiment)


def _to_row(encode: Callable, encoder: Any, data: Data, *rest: Any, **options: Any) -> Any:
    row = encode(encoder, data, *rest, **options)
    if _as_text_now.get():
        row.data_json = _as_text(data).to_json()
    return row


def _from_rows(decode: Callable, decoder: Any, experiment_sqa: Any, *rest: Any, **more: Any) -> Any:
    """A load writes the experiment back, which must not round what is stored as text."""
    experiment = decode(decoder, experiment_sqa, *rest, **more)
    means = (m for row in experiment_sqa.data for m in json.loads(row.data_json)["mean"].values())
    if isinstance(next(means, None), str):
        experiment._properties[_STORED_AS_TEXT] = True
    return experiment


def _as_text(data: Data) -> pd.DataFrame:
    """Pandas rounds numbers both when it writes JSON and when it reads it."""
    frame = data.full_df.copy()
    for column in frame.select_dtypes(float):
        frame[column] = [repr(number) for number in frame[column].tolist()]
    return frame
