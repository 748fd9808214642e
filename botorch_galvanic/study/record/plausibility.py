"""What is checked as a value is recorded, which takes no fit: its sign, and its unit.

Smaller slips are left to the surrogate, which sets them aside and names them.
"""

from collections.abc import Sequence

import numpy as np

from botorch_galvanic.space import Point
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.sections import JUNCTION_RATE
from botorch_galvanic.study.store.settings import Settings

# Neighbouring units differ by a factor of 1,000, and honest results rarely by this much.
_WRONG_UNIT = 60.0
_FEWEST_FOR_SIGN = 3


def far_outside(book: Book, point: Point) -> tuple[str, str] | None:
    """An input so far beyond its bounds that its unit is in doubt, and the reason to give."""
    for name, value in point.items():
        spec = book.settings.inputs[name]
        if not (isinstance(value, str) or book.consent.accept):
            low, high = spec.limits
            least = low / 10 if spec.scale == "log" else low - 2 * (high - low)
            if not least <= value <= high + 2 * (high - low):
                return name, (
                    f"{name} of {book.settings.show(name, value)} is far outside its bounds, "
                    f"{low:g} to {high:g}. Check the unit, or add `accept=True` if it is right."
                )
    return None


def impossible(book: Book, output: str, values: Sequence[float]) -> tuple[int, str] | None:
    """The position of the first value that study.toml rules out, and the reason to give."""
    may_be_zero = output == JUNCTION_RATE  # Its partner may protect the anode.
    wrong = [at for at, value in enumerate(values) if value < 0 or not (value or may_be_zero)]
    if not (wrong and book.settings.outputs[output].positive) or book.may_be_reversed(output):
        return None
    shown = book.settings.show(output, values[wrong[0]])
    return wrong[0], f"{shown} is not positive, as study.toml asks"


def doubts(
    settings: Settings, output: str, earlier: Sequence[float], new: Sequence[float]
) -> list[str]:
    """For each new value of an output, why it contradicts the earlier ones, or else ""."""
    known, values = np.array(earlier, dtype=float), np.array(new, dtype=float)
    if not (known.any() and len(values)):
        return [""] * len(values)
    sign = np.sign(known[0]) if len(set(np.sign(known))) == 1 else 0
    ratios, limit = _sizes(known, values, positive=settings.outputs[output].positive and sign > 0)

    def reason(value: float, ratio: float) -> str:
        shown = settings.show(output, value)
        if len(known) >= _FEWEST_FOR_SIGN and sign * value < 0:
            side = "positive" if sign > 0 else "negative"
            return f"{shown} has the wrong sign: all {len(known)} earlier results are {side}"
        if ratio and not 1 / limit <= ratio <= limit:
            factor, way = (ratio, "larger") if ratio > 1 else (1 / ratio, "smaller")
            times = f"{float(f'{factor:.2g}'):,.9g} times {way}"
            return f"{shown} is about {times} than the other results suggest"
        return ""

    return list(map(reason, values, ratios))


def _sizes(known: np.ndarray, new: np.ndarray, *, positive: bool) -> tuple[np.ndarray, float]:
    """Each new size over the usual one, and the ratio from which its unit is in doubt."""
    if positive:
        level = np.exp(np.log(known).mean())
        spread = max(known.max() / level, level / known.min())
        return np.abs(new) / level, max(_WRONG_UNIT, 3 * spread)
    ratios = np.abs(new) / np.abs(known).max()
    # One result may well be near zero, but hardly all of several.
    floor = min(ratios.max(), 1) if min(len(new), len(known)) >= _FEWEST_FOR_SIGN else 1
    return np.maximum(ratios, floor), _WRONG_UNIT
