"""From the points as an instrument logged them to one sweep with anodic currents positive."""

import numpy as np

from botorch_galvanic.corrosion.scans.curves import PolarizationCurve

SIGNS = ("as-is", "reversed", "anodic", "cathodic", "unsigned")
MIN_POINTS = 3
# A turn of the potential by less than this share of its range is noise.
_TURN = 0.03
_NO_CURRENT = 1e-5  # as a share of the record's largest
_SHORTEST_REST = 20  # points
# At the corrosion potential |i| falls to zero along straight lines, so its mean within a few
# millivolts is far below its mean over the next tens on both sides. A passive dip is not.
_CUSP_VOLTS, _FLANK_VOLTS, _CUSP_DEPTH = 0.003, 0.06, 3.0


def sweep_of(
    potential: np.ndarray,
    current: np.ndarray,
    resting: np.ndarray,
    segments: np.ndarray,
    flagged: np.ndarray,
    applied: np.ndarray,
) -> tuple[PolarizationCurve, list[str]]:
    """The curve in a record, and a note on each kind of point that was left out.

    The last four arguments are what the instrument logged for each point: whether the cell was at
    open circuit, the number of its segment, whether it was overloaded, and the signal that it
    swept, which may be the potential itself.
    """
    everything = kept = np.arange(len(potential))
    notes: list[str] = []

    def leave_out(unwanted: np.ndarray, what: str) -> None:
        nonlocal kept
        if count := unwanted[kept].sum():
            kept = kept[~unwanted[kept]]
            notes.append(f"{what} were left out: {count}.")
        if len(np.unique(potential[kept])) < MIN_POINTS or not current[kept].any():
            needed = f"a scan needs currents at {MIN_POINTS} or more different potentials."
            raise ValueError(" ".join([needed, *notes]))

    leave_out(np.isnan(potential + current), "Rows with an empty cell")
    leave_out(resting, "Points at open circuit")
    idle = kept[_idle(applied[kept], current[kept])]
    leave_out(np.isin(everything, idle), "Points at rest, without current,")
    sweep = kept[first_sweep(applied[kept], segments[kept])]
    leave_out(~np.isin(everything, sweep), "Points outside the first sweep")
    leave_out(clipped(np.nan_to_num(current), flagged), "Points clipped by an overload")
    curve = PolarizationCurve(potential[kept], current[kept])
    if _is_noise(curve.current_density):
        raise ValueError("the current is only noise about zero, as in a record at open circuit.")
    return curve, notes


def _idle(potential: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Long stretches without current, in which the potential drifts far slower than it is swept."""
    idle = np.abs(current) <= _NO_CURRENT * np.abs(current).max()
    pace = np.ptp(potential[~idle]) / np.sum(~idle)
    for first, end in np.flatnonzero(np.diff(idle, prepend=False, append=False)).reshape(-1, 2):
        drift = abs(potential[end - 1] - potential[first]) / (end - first)
        idle[first:end] = end - first >= _SHORTEST_REST and drift < pace / 2
    return idle


def _is_noise(current: np.ndarray) -> bool:
    """Whether the sign keeps changing, and the course is no larger than the scatter about it."""
    flickers = len(current) >= 40 and np.mean(current[1:] * current[:-1] < 0) > 1 / 3
    return bool(flickers and np.ptp(_medians(current)) < 4 * np.median(np.abs(np.diff(current))))


def first_sweep(potential: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """The positions of the first real sweep, and of any branch that extends it.

    The record is cut into legs, each measured by how many hundredths of the whole range it visits.
    Rests, holds and ramps to the start visit few. A table in no scan's order is kept whole.
    """
    level = np.round(100 * (potential - potential.min()) / np.ptp(potential)).astype(int)
    legs = _legs(potential, segments)
    sizes = [len(set(level[leg])) for leg in legs]
    if max(sizes) < 5 or sum(len(leg) for leg in legs if len(leg) >= 5) < len(potential) / 2:
        return np.arange(len(potential))
    main = next(at for at, size in enumerate(sizes) if 4 * size >= max(sizes))
    kept = _without_rest(legs[main], level)
    falls = potential[kept[-1]] < potential[kept[0]]
    # A leg that ends where the sweep starts is only the way there.
    earlier = [leg for leg in legs[:main] if leg[-1] != legs[main][0]]
    for leg in [*earlier[::-1], *legs[main + 1 :]]:
        is_new = (potential[leg] < potential[kept].min()) | (potential[leg] > potential[kept].max())
        returns = leg[0] >= legs[main][-1] and len(set(level[leg[~is_new]])) > sizes[main] / 2
        # After an anodic sweep the surface has changed, so nothing of the way back counts.
        if len(set(level[leg[is_new]])) > 3 and (falls or not returns):
            kept = np.append(kept, _without_rest(leg[is_new], level))
        if returns:
            break
    return kept


def _legs(potential: np.ndarray, segments: np.ndarray) -> list[np.ndarray]:
    """Stretches that run one way within one segment, without a jump. An apex belongs to two."""
    turn, steps = _TURN * np.ptp(potential), np.abs(np.diff(potential))
    cuts = np.diff(segments) != 0
    if steps.sum() > np.ptp(potential) + turn:  # Otherwise it is one sweep, perhaps with gaps.
        cuts |= steps > max(turn, 10 * np.median(steps[steps > 0]))
    legs = []
    for part in np.split(np.arange(len(potential)), np.flatnonzero(cuts) + 1):
        values = potential[part] - potential[part[0]]
        values *= np.sign(values[np.argmax(np.abs(values) > turn)])
        start, furthest, record, direction = 0, 0, 0.0, 1
        for at, value in enumerate(values.tolist()):
            if direction * value >= record:
                furthest, record = at, direction * value
            elif direction * value < record - turn:
                legs.append(part[start : furthest + 1])
                start, furthest, record, direction = furthest, at, -direction * value, -direction
        legs.append(part[start:])
    return legs


def _without_rest(leg: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The leg from where it gets going: at rest or on hold, many points crowd on few levels."""
    counts = np.bincount(level[leg])
    usual, visited = int(np.median(counts[counts > 0])), np.count_nonzero(counts)
    crowded = np.flatnonzero(counts[level[leg]] > 10 + 5 * usual)
    early = crowded[np.abs(level[leg[crowded]] - level[leg[0]]) < visited / 5]
    return leg[early[-1] + 1 - usual :] if len(early) else leg


def clipped(current: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Flagged points at which the current stands still. Instruments also flag sound ones."""
    repeats = np.diff(current) == 0
    at_limit = flagged & (np.abs(current) > 0.997 * np.abs(current).max())
    stands_still = np.r_[repeats, False] | np.r_[False, repeats]
    return (flagged & stands_still) | (at_limit & (at_limit.sum() > 2))


def anodic_positive(
    curve: PolarizationCurve, signs: str, sign: str | None = None
) -> tuple[np.ndarray, str]:
    """The currents with anodic ones positive, and a note if that took a change.

    `signs` is the instrument's rule: "anodic positive", "either" or "unknown". `sign` is one of
    `SIGNS` if the user has said how to take the currents.
    """
    potential, current = curve.potential, curve.current_density
    size = np.abs(current)
    if sign is not None:
        above_least = np.sign(np.arange(len(size)) - size.argmin())
        return (current, -current, size, -size, size * above_least)[SIGNS.index(sign)], ""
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
    if signs == "unknown" and (cusp := _cusp(potential, size)) is not None:
        note = f"The currents have no sign; those below {cusp:.3f} V were taken as cathodic."
        return size * np.sign(potential - cusp), note
    trend = _trend(size)
    is_plainly_cathodic = trend < 0 and current.min() < 0
    if abs(trend) < 0.7 and signs == "unknown" and not is_plainly_cathodic:
        raise ValueError(
            "the currents all have one sign, and the curve's shape does not show which branch "
            "it is. Say so with `sign=`: anodic, cathodic, or unsigned for both."
        )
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
