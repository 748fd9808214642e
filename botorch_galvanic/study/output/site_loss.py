"""The report's opening for a study with `[service]`: the yearly loss there, for each metal."""

from itertools import product

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.electrolyte.wetness import CONDITIONS
from botorch_galvanic.report.design import band_plot
from botorch_galvanic.report.page import Block
from botorch_galvanic.study.output import axes, exposure
from botorch_galvanic.study.output.conditions import Situation, Typed
from botorch_galvanic.study.output.display import duration, in_column_units, labels
from botorch_galvanic.study.output.losses import losses
from botorch_galvanic.study.output.quantities import MEAN_RATE, quantities
from botorch_galvanic.study.plan.correction import ESTIMATE
from botorch_galvanic.study.plan.learner import Learner
from botorch_galvanic.study.store.book import Book

LEVEL = 0.95
_YEARS, _SIZES, _MOST_CURVES = (0.25, 0.5, 1, 2, 3, 5, 7, 10, 15, 20, 25), 9, 8


def own_situation(book: Book) -> Situation | None:
    """That of `[service]`, with the middle of its range for each size that it leaves open."""
    if book.settings.service is None or MEAN_RATE not in quantities(book):
        return None
    centre = axes.middle(book.settings)
    values = {name: centre[name] for name in _open_sizes(book)}
    return Typed(book.settings, values).weathered(book, None, LEVEL)


def site_loss(learner: Learner, asked: Situation, joint: list[Block]) -> list[Block]:
    """What is said of the `joint` follows the table of the losses."""
    assert asked.site is not None
    settings, sizes = learner.settings, _open_sizes(learner.book)
    # A test is judged by its own length, and weather by the year.
    found = exposure.exposure(learner, asked, None if asked.site.cycles else 1, LEVEL)
    blocks: list[Block] = [
        f"{found.lines[0]} In brackets and bands are {LEVEL:.0%} intervals.",
        exposure.loss_table(found.compared),
        *joint,
    ]
    if sizes:
        blocks.append(
            f"The {' and the '.join(sizes)} lie{'s' * (len(sizes) == 1)} in the middle of the "
            "range. Give your joint's under [service.values] in study.toml."
        )
    notes = exposure.assumptions(settings, asked.site.wet)
    if notes := [*exposure.coverage(found.compared, found.suggested_bounds), *notes]:
        blocks.append(" ".join(notes))
    choices = [row["choices"] for row in found.compared[:_MOST_CURVES]]
    if not asked.site.cycles:
        blocks.append(_curves(learner, asked, choices, None, found.years))
    return blocks + [_curves(learner, asked, choices, name, found.years) for name in sizes]


def _open_sizes(book: Book) -> list[str]:
    settings = book.settings
    fixed = (*CONDITIONS, *(settings.service.values if settings.service else ()))
    return [name for name in axes.numeric_inputs(settings) if name not in fixed]


def _curves(
    learner: Learner, asked: Situation, choices: list[dict], size: str | None, years: float
) -> Block:
    """The depth against one `size` or, without one, against the time."""
    settings = learner.settings
    steps = axes.span(settings.inputs[size], _SIZES) if size else _YEARS
    cases = list(product(choices, steps))
    points = pd.DataFrame([asked.point | own | ({size: x} if size else {}) for own, x in cases])
    times = years if size else np.array([x for _, x in cases])
    found = losses(learner, asked.mixture, points, times, LEVEL)
    has_trench = settings.solver.rate in learner.predictable
    drawn = pd.DataFrame(found.trench if has_trench else found.mean, columns=ESTIMATE).assign(
        x=in_column_units(settings, points)[size] if size else times,
        group=[", ".join(own.values()) for own, _ in cases],
    )
    after = f" in {duration(years)}" * bool(size)
    title = f"{exposure.TRENCH if has_trench else exposure.MEAN}{after} (mm)"
    log = ["x"] * (size in axes.log_inputs(settings))
    return band_plot(
        drawn, "x", "group", title, log, {"x": labels(settings)[size] if size else "years"}
    )
