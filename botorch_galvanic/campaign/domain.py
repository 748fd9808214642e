"""Where a campaign's runs may go: its space, or a fixed list of candidates in it."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from botorch_galvanic.design import Region
from botorch_galvanic.space import ChoiceInput, Point, Space


def region_of(
    space: Space, candidates: Mapping[str, list] | None, fixed: Point
) -> tuple[Space, Region]:
    """The space whose levels give the exact values to propose, and its region for the planner."""
    if candidates is None:
        return space, Region.of(space, fixed)
    table = space.table(pd.DataFrame(candidates))
    for entry in space.inputs:
        cells = table[entry.name]
        if isinstance(entry, ChoiceInput):
            table = table[cells.isin(entry.values)]
        elif len(bad := cells[pd.to_numeric(cells, errors="coerce").isna()]):
            raise ValueError(
                f"candidates has {bad.iloc[0]!r} in row {bad.index[0]} of {entry.name}, "
                "which takes numbers."
            )
        else:
            table = table[cells.astype(float).between(entry.low, entry.high)]
    if table.empty:
        raise ValueError("None of the candidates lies within the bounds and the choices.")
    # A list overrides any steps.
    inputs = [
        entry
        if isinstance(entry, ChoiceInput)
        else replace(entry, values=tuple(table[entry.name].unique()))
        for entry in space.inputs
    ]
    listed = replace(space, inputs=inputs)
    return listed, Region.of(listed, fixed, table)
