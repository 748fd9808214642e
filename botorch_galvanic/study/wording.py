"""Counts and lists of numbers in sentences."""

from collections.abc import Iterable
from itertools import groupby


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def numbers(noun: str, values: Iterable[int]) -> str:
    """Such as "runs 1-10, 14"."""
    ordered = sorted(values)
    stretches = [
        [value for _, value in group]
        for _, group in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0])
    ]
    parts = [f"{part[0]}-{part[-1]}" if len(part) > 1 else str(part[0]) for part in stretches]
    shown = parts[:12] + ["..."] * (len(parts) > 12)
    return f"{noun}{'' if len(ordered) == 1 else 's'} {', '.join(shown)}"
