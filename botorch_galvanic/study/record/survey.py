"""What a table of earlier results suggests for the settings of a new study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.io import Table, split_header
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.study.record import entries
from botorch_galvanic.study.store.couple import CURRENT_UNIT, SOLVER_UNITS
from botorch_galvanic.study.store.sections import choice_key
from botorch_galvanic.study.store.settings import RESERVED_NAMES
from botorch_galvanic.study.store.template import Draft

_MAX_CHOICES = 12
_READ_ANYWAY = {"status", *entries.NOTE_NAMES}
_SERIALS = ("id", "date", "no", "sample", "specimen", "#")
_LABELS = set(map(name_key, (*RESERVED_NAMES, *entries.RUN_NAMES, entries.REVISION, *_SERIALS)))


def is_galvanic(data: Table, outputs: Sequence[str]) -> bool:
    """Whether the data have the columns of the template."""
    has_current = data.find("current") or any(
        is_convertible(split_header(column)[1], CURRENT_UNIT) for column in data.frame
    )
    names = [name_key(split_header(output)[0]) for output in outputs]
    wants_current = names in ([], ["current"], ["current", "junctionrate"])
    return bool(has_current and wants_current and all(map(data.find, LARGE_BOX)))


def extend_galvanic(draft: Draft, data: Table, costly: Sequence[str]) -> None:
    """Add the data's choices and the couple's further lengths to the template's inputs."""
    known = set(map(data.find, [*draft.inputs, *draft.outputs]))
    lengths = {data.find(name): name for name in ("anode_length", "gap")}
    named = set(map(data.find, costly))
    for column in _candidates(data, draft):
        if column in known or is_convertible(split_header(column)[1], CURRENT_UNIT):
            continue
        if column in lengths:
            _add_input(draft, data, column, lengths[column], SOLVER_UNITS[lengths[column]])
        elif column in named or _unit_of_numbers(data, column) is None:
            name, unit = _name_and_unit(data, column)
            is_role = name_key(name) in ("anode", "cathode", "shape")
            _add_input(draft, data, column, name_key(name) if is_role else name, unit)
        else:
            draft.left_out[column] = "it is not an input of a couple"


def draft_from(data: Table, outputs: Sequence[str]) -> Draft:
    """Settings that follow the data: the last column of numbers is the output, unless named."""
    draft = Draft({}, {})
    columns = _candidates(data, draft)
    known_inputs = [data.find(name) for name in LARGE_BOX]
    numeric = [c for c in columns if _unit_of_numbers(data, c) is not None]
    results = [*map(data.require, outputs)] or [c for c in numeric if c not in known_inputs][-1:]
    for column in results:
        name, unit = _name_and_unit(data, column)
        draft.outputs[name] = {"unit": unit, "positive": False}
        draft.left_out.pop(column, None)
    for column in columns:
        if column not in results:
            _add_input(draft, data, column, *_name_and_unit(data, column))
    if not (results and draft.inputs):
        raise data.error(
            "it needs at least one input that varies, and a column of numbers for the result, "
            "such as 'current' or the one that `output=` names."
        )
    return draft


def _candidates(data: Table, draft: Draft) -> list[str]:
    """The columns that may be inputs or outputs."""
    stems = {column: name_key(entries.split_marked(column)[0]) for column in data.frame}
    about_others = {
        name_key(name)
        for stem in stems.values()
        for name in (*entries.error_aliases(stem), *entries.interval_names(stem))
    }
    columns = []
    for column, stem in stems.items():
        counts_rows = (data.frame[column] == data.frame.index).all()
        is_index = counts_rows and column in ("column 1", "Unnamed: 0", "index")
        if is_index or name_key(column) in _LABELS:
            if name_key(column) not in _READ_ANYWAY:
                draft.left_out[column] = "it only labels the rows"
        elif stem not in about_others and stem not in _READ_ANYWAY:
            columns.append(column)
    return columns


def _add_input(draft: Draft, data: Table, column: str, name: str, unit: str) -> None:
    is_numeric = _unit_of_numbers(data, column) is not None
    found = _number(data, column, name, unit) if is_numeric else _choice(data, column)
    if isinstance(found, str):
        draft.left_out[column] = found
    else:
        draft.inputs[name] = found


def _number(data: Table, column: str, name: str, unit: str) -> dict[str, Any] | str:
    """A numeric input, or why the column is none."""
    values = data.numbers(column, unit or None, name=name, blanks=True)
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) < 2:
        return "it never varies"
    low, high = float(levels[0]), float(levels[-1])
    # An even spread that happens to start near zero spans decades too.
    is_log = 0 < 30 * low <= high and np.median(levels) < high / 4
    return {"unit": unit, "bounds": [low, high], "scale": "log" if is_log else "linear"}


def _choice(data: Table, column: str) -> dict[str, Any] | str:
    """An input with choices, or why the column is none."""
    texts = entries.read_texts(data, column)
    choices = {choice_key(text): text for text in reversed(texts)}
    if "" in texts:
        return "it has empty cells" if any(texts) else "it is empty"
    if len(choices) < 2:
        return "it never varies"
    if len(choices) > _MAX_CHOICES:
        return f"it has {len(choices)} different texts, and a choice may start with {_MAX_CHOICES}"
    if len(choices) == len(texts):
        return "its text differs in every row"
    return {"choices": sorted(choices.values())}


def _unit_of_numbers(data: Table, column: str) -> str | None:
    """The unit in the cells, if most of them are numbers; None for a column of text."""
    texts = entries.read_texts(data, column)
    cells = [text for text in texts if text and not entries.FAILED.fullmatch(text)]
    return Table.from_frame(pd.DataFrame({"cells": cells}, dtype=object)).unit("cells")


def _name_and_unit(data: Table, column: str) -> tuple[str, str]:
    name, unit = entries.split_marked(column)
    return name, unit or _unit_of_numbers(data, column) or ""
