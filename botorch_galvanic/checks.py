"""Checks of plain arguments, which every layer shares."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

MAX_ROUND = 2_000


def checked_count(value: int, name: str, least: int = 1) -> int:
    """`value` as a whole number of at least `least`."""
    if (
        value is None
        or isinstance(value, str)
        or not least <= value < float("inf")
        or value != int(value)
    ):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_choice(value: str, name: str, choices: Sequence[str]) -> str:
    """`value`, if it is one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def refuse_large_round(environments: int, geometries: int) -> None:
    """Planning takes time as the cube of a round's runs."""
    if environments * geometries > MAX_ROUND:
        raise ValueError(
            f"{environments} x {geometries} runs are past the limit of {MAX_ROUND:,} a round."
        )


def by_output(option: Any, name: str, outputs: Collection[Hashable]) -> dict[Any, Any]:
    """An `option` that is given by output, or else is meant for the first of the `outputs`."""
    if not isinstance(option, Mapping):
        return {} if option is None else {next(iter(outputs)): option}
    refuse_unknown_outputs(option, name, outputs)
    return dict(option)


def refuse_unknown_outputs(
    named: Iterable[Hashable], option: str, outputs: Collection[Hashable]
) -> None:
    """The `option` may name only some of the `outputs`."""
    if unknown := [output for output in named if output not in outputs]:
        raise ValueError(f"{option} names {unknown}, but the outputs are {list(outputs)}.")
