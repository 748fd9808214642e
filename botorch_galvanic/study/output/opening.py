"""The report's first sections: the metals, the geometry, the rates, and what limits them."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import qmc

from botorch_galvanic.corrosion import SHAPES
from botorch_galvanic.design.goals import KINDS
from botorch_galvanic.learning.stopping import shown_error
from botorch_galvanic.report.design import front_plot
from botorch_galvanic.report.page import Block, Section
from botorch_galvanic.report.profiles import interval_plot
from botorch_galvanic.report.quantities import IntervalEstimate, geometry, rounded
from botorch_galvanic.space import Point
from botorch_galvanic.study.output.axes import choice_inputs, middle, numeric_inputs, paired, span
from botorch_galvanic.study.output.conditions import Situation
from botorch_galvanic.study.output.display import described, shown
from botorch_galvanic.study.output.quantities import (
    MEAN_RATE,
    Quantity,
    main_rate,
    quantities,
)
from botorch_galvanic.study.output.site_loss import LEVEL, site_loss
from botorch_galvanic.study.output.status import best_entries, best_run
from botorch_galvanic.study.plan.assessment import Assessment
from botorch_galvanic.study.plan.correction import ESTIMATE
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.store.couple import BRINE, LENGTHS, SOLVER_UNITS
from botorch_galvanic.study.store.records import ROLES, listed
from botorch_galvanic.study.store.settings import Settings

_MOST_COMBINATIONS = 12
_SAMPLE, _MOST_CORNER_INPUTS, _LEVELS = 128, 6, 65


def at_a_glance(learner: Learner, assessment: Assessment, site: Situation | None) -> Section:
    """With a site, its loss takes the place of the rates in the middle and at the worst."""
    about: list[Block] = [*_joint(learner.settings), *_goal(learner, assessment)]
    blocks = site_loss(learner, site, about) if site else [*about, *_rates(learner)]
    return Section("At a glance", blocks)


def _rates(learner: Learner) -> list[Block]:
    settings, known = learner.settings, quantities(learner.book)
    combinations, centre = _combinations(learner), middle(settings)
    rows = pd.DataFrame([combination | centre for combination in combinations])
    estimates = {name: _estimates(learner, quantity, rows) for name, quantity in known.items()}
    leading = known[main_rate(settings, known)]
    table = rows[choice_inputs(settings)].assign(
        **{known[name].label: list(map(str, column)) for name, column in estimates.items()}
    )
    order = np.argsort([estimate.value for estimate in estimates[leading.name]], kind="stable")
    place = f"In the middle of the ranges ({described(settings, centre)})" if centre else "Overall"
    blocks: list[Block] = [f"{place}, with {LEVEL:.0%} intervals in brackets:", table.iloc[order]]
    currents = estimates.get(settings.solver.current, []) if settings.couple else []
    if any(current.value < 0 for current in currents):
        blocks.append(
            "A negative current is a reversed couple: the cathode corrodes, and protects the anode."
        )
    if len(rows) > 1:
        named = {", ".join(combinations[at].values()): estimates[leading.name][at] for at in order}
        blocks.append(interval_plot(named, leading.label))
    if settings.couple and centre:
        worst = [_worst(learner, leading, combinations[at]) for at in order]
        blocks += [f"The highest {leading.name} within the ranges:", pd.DataFrame(worst)]
    return blocks


def accuracy(learner: Learner, assessment: Assessment, scan_advice: list[str]) -> Section:
    settings, errors = learner.settings, dict(assessment.errors)
    for name in learner.predictable:
        if name not in errors:
            expected = learner.surrogate(name).expected_error(_whole_domain(learner))
            unit = settings.unit(name)
            errors[name] = shown_error(expected.absolute, expected.relative, unit=unit)
    # The outputs of one front or target share one error.
    shared: dict[tuple[str, str, str], list[str]] = {}
    for name, error in errors.items():
        goal = learner.campaign.goals.get(name)
        meaning = f" That is {words}." if goal and (words := KINDS[goal].error_meaning) else ""
        shared.setdefault((error, meaning, meaning or name), []).append(name)
    blocks: list[Block] = [
        f"Estimated error of {' and '.join(names)}: {error}.{meaning}"
        for (error, meaning, _), names in shared.items()
    ]
    blocks += assessment.suspect_lines()
    blocks += _uncovered(learner)
    blocks += [assessment.advice] if assessment.advice else []
    blocks += ["For the runs of the latest environments:", scan_advice] if scan_advice else []
    return Section("What limits the accuracy", blocks)


def _joint(settings: Settings) -> list[str]:
    if settings.couple is None:
        return []
    metals = []
    for role in ROLES:
        name = settings.solver.metal_input(role)
        choices = name and settings.inputs[name].choices
        metals.append(f"The {role} is {_either(choices or [getattr(settings.couple, role)])}.")
    ends = {name: np.array(settings.inputs[name].limits) for name in numeric_inputs(settings)}
    sizes = {}
    for name in LENGTHS:
        if settings.solver.knows(name):
            size = settings.solver.value(ends, name)
            sizes[name] = tuple(size) if name in ends else size
    shapes = [geometry(SHAPES[name], sizes) for name in settings.solver.shapes if name in SHAPES]
    others = [
        f"{name} {shown(settings, name, low)} to {shown(settings, name, high)}"
        for name, (low, high) in ends.items()
        if name not in sizes
    ] + [
        f"{name} {rounded(getattr(settings.couple, name))} {SOLVER_UNITS[name]}"
        for name in BRINE
        if name not in settings.inputs and settings.solver.knows(name)
    ]
    return [" ".join([*metals, *shapes, *[f"Conditions: {', '.join(others)}."] * bool(others)])]


def _either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _goal(learner: Learner, assessment: Assessment) -> list[Block]:
    settings, limit = learner.settings, learner.settings.goal.threshold
    name = settings.output.name
    if best := best_run(learner.book, assessment):
        return [best, *_front(learner, assessment)]
    if limit is None or name not in learner.predictable:
        return []
    below = learner.probability_below(name, _whole_domain(learner), limit)
    safe, unsafe = np.mean(below >= LEVEL), np.mean(below <= 1 - LEVEL)
    rest = " The rest is still open." if safe + unsafe < 0.995 else ""
    return [
        f"With {LEVEL:.0%} confidence, the {name} is below {shown(settings, name, limit)} in "
        f"{safe:.0%} of the domain, and above it in {unsafe:.0%}.{rest}"
    ]


def _front(learner: Learner, assessment: Assessment) -> list[Block]:
    """With several objectives, the best trade-offs among all the runs, for each pair of them."""
    settings, names = learner.settings, list(learner.settings.maximize)
    if len(names) < 2 or not (best := best_entries(learner.book, assessment)):
        return []
    runs, front = (
        pd.DataFrame([run.values for run in some]).reindex(columns=names)
        for some in (learner.book.ledger.runs_with("done"), best)
    )
    ways = {name: "higher" if settings.maximize[name] else "lower" for name in names}
    titles = {name: f"{settings.label(name)}; {ways[name]} is better" for name in names}
    rows = [
        {"": listed([run])}
        | {name: shown(settings, name, value) for name, value in (run.values | run.point).items()}
        for run in best
    ]
    return [
        "They are the Pareto front: by the surrogate's estimate, no other run is better in every "
        "objective. The points are the reported results.",
        *(front_plot(runs, front, x, y, titles) for x, y in paired(names)),
        pd.DataFrame(rows),
    ]


def _combinations(learner: Learner) -> list[Point]:
    """The combinations of choices that have the most results, or one empty one."""
    names, runs = choice_inputs(learner.settings), learner.book.ledger.runs_with("done")
    counts = Counter(tuple(run.point[name] for name in names) for run in runs)
    return [dict(zip(names, key, strict=True)) for key, _ in counts.most_common(_MOST_COMBINATIONS)]


def _estimates(learner: Learner, quantity: Quantity, rows: pd.DataFrame) -> list[IntervalEstimate]:
    table = quantity.predict(learner, rows, LEVEL)
    return [IntervalEstimate(*row) for row in table[ESTIMATE].to_numpy()]


def _sample(settings: Settings, choices: Point, *, corners: bool = False) -> pd.DataFrame:
    """Points that fill the numeric ranges evenly."""
    names = numeric_inputs(settings)
    steps = (_LEVELS * qmc.Sobol(len(names), rng=0).random(_SAMPLE)).astype(int)
    if corners and len(names) <= _MOST_CORNER_INPUTS:
        steps = np.vstack([steps, list(product((0, -1), repeat=len(names)))])
    columns = {
        name: span(settings.inputs[name], _LEVELS)[steps[:, at]] for at, name in enumerate(names)
    }
    return pd.DataFrame(columns, index=range(len(steps))).assign(**choices)


def _whole_domain(learner: Learner) -> pd.DataFrame:
    parts = [_sample(learner.settings, choices) for choices in _combinations(learner)]
    return learner.settings.space.table(pd.concat(parts))


def _worst(learner: Learner, quantity: Quantity, choices: Point) -> dict[str, str]:
    settings = learner.settings
    rows = _sample(settings, choices, corners=True)
    row = rows.iloc[[np.argmax(quantity.predict(learner, rows, LEVEL)["predicted"])]]
    where = {name: shown(settings, name, row[name].item()) for name in numeric_inputs(settings)}
    if settings.solver.current in learner.predictable:
        currents = learner.surrogate(settings.solver.current).predict(settings.space.table(rows))
        if quantity.name in (settings.solver.rate, MEAN_RATE) and currents.max() < 0:
            return choices | {quantity.label: "none: the anode is protected throughout"}
    return choices | {quantity.label: str(_estimates(learner, quantity, row)[0])} | where


def _uncovered(learner: Learner) -> list[str]:
    """Choices with little or no evidence, and ranges of which the runs span under two thirds."""
    settings, lines = learner.settings, []
    runs = settings.space.table([run.point for run in learner.book.ledger.runs_with("done")])
    for name, spec in settings.inputs.items():
        if spec.choices:
            if missing := [choice for choice in spec.choices if choice not in set(runs[name])]:
                lines.append(f"There are no results yet for the {name} {_either(missing)}.")
            places = runs[settings.costly].drop_duplicates()
            if name in places and places.shape[1] > 1:
                once = places[name].drop_duplicates(keep=False)
                lines += [f"The results for {choice} rest on one environment." for choice in once]
            continue
        ends = runs[name].min(), runs[name].max()
        if np.ptp(span(spec, _LEVELS).searchsorted(ends)) < 2 * _LEVELS / 3:
            reach = " to ".join(dict.fromkeys(shown(settings, name, end) for end in ends))
            lines.append(f"The runs cover only {name} {reach}. The rest is extrapolated.")
    return lines
