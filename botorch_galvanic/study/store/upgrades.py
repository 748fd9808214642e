"""Runs as the earlier formats of the ledger stored them, brought up to date a step at a time."""

from collections.abc import Mapping
from typing import Any

from botorch_galvanic.io import split_header
from botorch_galvanic.study.store.records import SOLVER, ScanEntry

Fields = dict[str, Any]


def upgraded_run(
    fields: Fields, version: int, meaning: list[str], scans: Mapping[int, ScanEntry]
) -> Fields:
    """`meaning` is the ledger's fact of that name."""
    if version < 2:
        fields = _with_several_results(fields, meaning)
    if version < 3:
        fields = _with_solved(fields)
        # Until format 3, the solver kept a cell's stated diffusion layer under thicker films too.
        layers = [scans[number].diffusion_layer for number in fields["scans"]]
        fields["superseded"] = bool(fields["solved"] and any(layers))
    return fields


def _with_several_results(fields: Fields, meaning: list[str]) -> Fields:
    """Format 1 had one output, which its meaning names last."""
    label = meaning[-1].removeprefix("the output ")
    output = split_header(label)[0] if label.endswith(")") else label
    result, earlier = fields.pop("result"), fields["retracted"]
    return fields | {
        "results": {} if result is None else {output: {"value": result}},
        "retracted": [{} if value is None else {output: value} for value in earlier],
    }


def _with_solved(fields: Fields) -> Fields:
    """Only the solver's results had intervals, but its one result from format 1 had none."""
    first = list(fields["results"])[:1] if fields["source"] == SOLVER else []
    return fields | {"solved": list(fields.get("intervals") or first)}
