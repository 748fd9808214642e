"""What is checked as a value is recorded, which takes no fit: its sign, and its unit.

A result is held against what the earlier ones suggest in its own conditions. Smaller slips are
left to the surrogate, which sets them aside and names them.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.space import ChoiceInput, Point
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import RunEntry
from botorch_galvanic.study.store.sections import JUNCTION_RATE
from botorch_galvanic.study.store.settings import Settings

# Neighbouring units differ by a factor of 1,000, and honest results rarely by this much.
_WRONG_UNIT = 60.0
_SEVERAL = 3
# Prior SDs of a result's logarithm: across a number's bounds, by choice, and what is left over.
_SLOPE, _CHOICE, _SCATTER = 1.0, 2.0, 0.5

Sample = tuple[Point, float]


def far_outside(book: Book, point: Point, *, is_real: bool = False) -> tuple[str, str] | None:
    """An input so far beyond its bounds that its unit is in doubt, and the reason to give.

    A real couple may be measured in any usual conditions, however narrow the bounds are.
    """
    solver = book.settings.solver
    usual = {name: np.array(ends) for name, ends in LARGE_BOX.items() if solver.has_inputs(name)}
    usual = solver.as_inputs(usual) if is_real else {}
    for name, value in point.items():
        spec = book.settings.inputs[name]
        if not (isinstance(value, str) or book.consent.accept):
            ends = [*spec.limits, *usual.get(name, ())]
            low, high = min(ends), max(ends)
            least = low / 10 if spec.scale == "log" else low - 2 * (high - low)
            if not least <= value <= high + 2 * (high - low):
                return name, (
                    f"{name} of {book.settings.show(name, value)} is far outside its bounds, "
                    f"{spec.limits[0]:g} to {spec.limits[1]:g}. Check the unit, or add "
                    "`accept=True` if it is right."
                )
    return None


def impossible(book: Book, output: str, values: Sequence[float]) -> tuple[int, str] | None:
    """The position of the first value that study.toml rules out, and the reason to give."""
    low, high = book.settings.outputs[output].bounds
    # A measured yield of 101% is scatter, and one of 850% is not.
    for at, value in enumerate(values):
        if low is not None and high is not None and abs(2 * value - low - high) > 2 * (high - low):
            shown = book.settings.show(output, value)
            return at, f"{shown} is far past its bounds in study.toml, {low:g} to {high:g}"
    may_be_zero = output == JUNCTION_RATE  # Its partner may protect the anode.
    wrong = [at for at, value in enumerate(values) if value < 0 or not (value or may_be_zero)]
    if not (wrong and book.settings.outputs[output].positive) or book.may_be_reversed(output):
        return None
    shown = book.settings.show(output, values[wrong[0]])
    return wrong[0], f"{shown} is not positive, as study.toml asks"


def samples(runs: Iterable[RunEntry], output: str) -> list[Sample]:
    return [(run.point, run.results[output].value) for run in runs if output in run.results]


def doubts(
    settings: Settings, output: str, earlier: Sequence[Sample], new: Sequence[Sample]
) -> list[str]:
    """For each new value of an output, why it contradicts the earlier ones, or else ""."""
    if not (new and any(value for _, value in earlier)):
        return [""] * len(new)
    choices = [name for name, spec in settings.inputs.items() if spec.choices]
    alike: dict[tuple, list[float]] = {}
    for point, value in earlier:
        alike.setdefault(tuple(point[name] for name in choices), []).append(value)
    spans = {key: (min(values), max(values), len(values)) for key, values in alike.items()}
    expected, limits = _expected_sizes(settings, earlier, [point for point, _ in new])
    ratios = np.abs([value for _, value in new]) / expected
    is_positive = settings.outputs[output].positive and min(value for _, value in earlier) > 0
    # An output that may change its sign may well be near zero once, but hardly in all of several.
    are_small = min(len(new), len(earlier)) >= _SEVERAL and (ratios * limits < 1).all()

    def reason(point: Point, value: float, ratio: float, limit: float) -> str:
        shown = settings.show(output, value)
        low, high, count = spans.get(tuple(point[name] for name in choices), (0, 0, 0))
        if count >= _SEVERAL and low * high > 0 > low * value:
            side, of = "positive" if low > 0 else "negative", " of its kind" * bool(choices)
            return f"{shown} has the wrong sign: all {count} earlier results{of} are {side}"
        largest = max(-low, high) * (1 if is_positive else _WRONG_UNIT)
        is_small = (abs(value) < (low or np.inf)) if is_positive else are_small
        if (ratio > limit and abs(value) > largest) or (0 < ratio < 1 / limit and is_small):
            factor, way = (ratio, "larger") if ratio > 1 else (1 / ratio, "smaller")
            times = f"{float(f'{factor:.2g}'):,.9g} times {way}"
            return f"{shown} is about {times} than the other results suggest for its conditions"
        return ""

    return [reason(*sample, *found) for sample, *found in zip(new, ratios, limits, strict=True)]


def _expected_sizes(
    settings: Settings, earlier: Sequence[Sample], points: Sequence[Point]
) -> tuple[np.ndarray, np.ndarray]:
    """The size to expect at each point, and the ratio to it from which a unit is in doubt.

    This is Bayesian linear regression of the logarithms, which needs no torch.
    """
    known, values = zip(*(sample for sample in earlier if sample[1]), strict=True)
    X, logs = _features(settings, known), np.log(np.abs(values))
    centre, level = X.mean(axis=0), logs.mean()
    X, at = X - centre, _features(settings, points) - centre
    spread = np.linalg.inv(X.T @ X + _SCATTER**2 * np.eye(X.shape[1]))
    weights = spread @ X.T @ (logs - level)
    scatter = (np.sum((logs - level - X @ weights) ** 2) + 2 * _SCATTER**2) / (len(logs) + 2)
    variance = scatter + _SCATTER**2 * np.sum(at @ spread * at, axis=1)
    return np.exp(level + at @ weights), np.maximum(_WRONG_UNIT, np.exp(3 * np.sqrt(variance)))


def _features(settings: Settings, points: Sequence[Point]) -> np.ndarray:
    """Scaled so that each weight has a prior SD of 1."""
    table, parts = settings.space.table(points), []
    for entry in settings.space.inputs:
        cells = table[entry.name].to_numpy()
        if isinstance(entry, ChoiceInput):
            parts.append(_CHOICE * (cells[:, None] == np.array(entry.values, dtype=object)))
        else:
            low, high = entry.bounds
            parts.append(_SLOPE * ((entry.encode(cells) - low) / (high - low)).clip(-2, 3))
    return np.hstack(parts).astype(float)
