"""From the points as an instrument logged them to one sweep with anodic currents positive."""

import numpy as np

# A turn of the potential by less than this share of its range is noise.
_TURN = 0.03
# At the corrosion potential |i| falls to zero along straight lines, so its mean within a few
# millivolts is far below its mean over the next tens on both sides. A passive dip is not.
_CUSP_VOLTS, _FLANK_VOLTS, _CUSP_DEPTH = 0.003, 0.06, 3.0


class UnknownSign(ValueError):
    """The currents have one sign, and their shape does not tell which branch they are."""


def first_sweep(potential: np.ndarray) -> np.ndarray:
    """The positions of the points up to the first reversal of the potential.

    A step to the starting potential is left out. A second branch that restarts from the rest
    potential is kept, and so is everything in a table that is not in the order of a scan.
    """
    legs = _legs(potential)
    steps = np.abs(np.diff(potential))
    swept = [
        at
        for at, (start, end) in enumerate(legs)
        if end - start >= 4 and steps[start:end].max() < 0.9 * steps[start:end].sum()
    ]
    if not swept or sum(legs[at][1] - legs[at][0] for at in swept) < len(potential) / 2:
        return np.arange(len(potential))
    start, end = legs[swept[0]]
    kept = np.arange(start, end + 1)
    travel = potential[end] - potential[start]
    if end + 1 < len(potential) and steps[end] > 0.5 * abs(travel):
        following = np.arange(end + 1, legs[swept[0] + 1][1] + 1)
        kept = np.append(kept, following[(potential[following] - potential[start]) * travel < 0])
    return kept


def _legs(potential: np.ndarray) -> list[tuple[int, int]]:
    """The first and last position of each stretch in which the potential runs one way."""
    turn = _TURN * np.ptp(potential)
    moved = potential[np.argmax(np.abs(potential - potential[0]) > turn)] - potential[0]
    direction = 1.0 if moved >= 0 else -1.0
    legs, start, furthest, record = [], 0, 0, direction * potential[0]
    for at, value in enumerate(potential.tolist()):
        if direction * value > record:
            furthest, record = at, direction * value
        elif direction * value < record - turn:
            legs.append((start, furthest))
            start, furthest, direction = furthest, at, -direction
            record = direction * value
    return [*legs, (start, len(potential) - 1)]


def anodic_positive(
    potential: np.ndarray, current: np.ndarray, signs: str
) -> tuple[np.ndarray, str]:
    """The currents with anodic ones positive, and a note if that took a change.

    `potential` is sorted and unique. `signs` is as in `Export`.
    """
    reversed_note = "The file has cathodic currents positive, so its signs were reversed."
    if current.min() < 0 < current.max():
        # Where each sign lies tells more than the slope, which passivation turns over.
        weights = np.sqrt(np.abs(current))
        high, low = (
            np.average(potential[side], weights=weights[side])
            for side in (current > 0, current < 0)
        )
        # A fast scan's charging current can mimic that, so a make's own rule needs more against it.
        keeps_rule = signs == "anodic positive" and np.mean(np.diff(_medians(current)) < 0) < 0.9
        return (current, "") if high > low or keeps_rule else (-current, reversed_note)
    size = np.abs(current)
    if signs == "unknown" and (cusp := _cusp(potential, size)) is not None:
        note = f"The currents have no sign; those below {cusp:.3f} V were taken as cathodic."
        return size * np.sign(potential - cusp), note
    trend = _trend(size)
    is_plainly_cathodic = trend < 0 and current.min() < 0
    if abs(trend) < 0.7 and signs == "unknown" and not is_plainly_cathodic:
        raise UnknownSign
    if trend == 0 or signs == "anodic positive":
        return current, ""
    signed = np.sign(trend) * size
    branch = "anodic" if trend > 0 else "cathodic"
    note = f"The scan is one branch, which its slope shows to be {branch}; the sign was set so."
    return signed, "" if np.array_equal(signed, current) else note


def _medians(values: np.ndarray) -> np.ndarray:
    """The course of `values` in at most 20 steps, free of noise."""
    return np.array([np.median(part) for part in np.array_split(values, min(len(values), 20))])


def _trend(size: np.ndarray) -> float:
    """From 1 for a size that only grows with potential to -1 for one that only falls."""
    changes = np.diff(np.log(np.maximum(_medians(size), 1e-9 * size.max())))
    return float(changes.sum() / np.abs(changes).sum()) if changes.any() else 0.0


def _cusp(potential: np.ndarray, size: np.ndarray) -> float | None:
    """The potential at which unsigned currents pass through zero, if they do."""
    total, own = np.append(0, np.cumsum(size)), np.arange(len(size))
    far_low, near_low, near_high, far_high = (
        np.searchsorted(potential, potential + shift)
        for shift in (-_FLANK_VOLTS, -_CUSP_VOLTS, _CUSP_VOLTS, _FLANK_VOLTS)
    )
    # A coarse table still has flanks of three points.
    far_low = np.minimum(far_low, np.maximum(own - 3, 0))
    far_high = np.maximum(far_high, np.minimum(own + 4, len(size)))

    def mean(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return (total[last] - total[first]) / np.maximum(last - first, 1)

    flank = np.minimum(mean(far_low, near_low), mean(near_high, far_high))
    centre = mean(near_low, near_high)
    depth = flank / np.maximum(centre, 1e-12 * size.max())
    best = int(depth.argmax())
    if depth[best] < _CUSP_DEPTH:
        return None
    around = slice(far_low[best], far_high[best])
    least = np.flatnonzero(size[around] == size[around].min()) + far_low[best]
    at = least[len(least) // 2]
    if size[at] == 0 or not 0 < at < len(size) - 1:
        return float(potential[at])
    # Zero lies between the least current and the smaller of its neighbours.
    other = at - 1 if size[at - 1] < size[at + 1] else at + 1
    return float(np.average(potential[[at, other]], weights=size[[other, at]]))
