"""The list of the only runs that can be made, where study.toml names one."""

from pathlib import Path

import numpy as np
import pandas as pd

from botorch_galvanic.io import load_table
from botorch_galvanic.study.record.entries import read_filled
from botorch_galvanic.study.store.settings import Settings


def read_candidates(folder: Path, settings: Settings) -> pd.DataFrame | None:
    """A column for each input, under its name and in the study's unit."""
    if settings.rounds.candidates is None:
        return None
    table, columns = load_table(folder / settings.rounds.candidates).announced(), {}
    if table.frame.empty:
        raise table.error("it lists no candidates.")
    within = np.ones(len(table.frame), dtype=bool)
    for name, spec in settings.inputs.items():
        values = columns[name] = read_filled(table, table.require(name), name, settings)
        if spec.bounds:
            within &= (values >= spec.bounds[0]) & (values <= spec.bounds[1])
    if not within.any():
        raise table.error("none of the candidates lies within the bounds of study.toml.")
    return pd.DataFrame(columns).drop_duplicates(ignore_index=True)
