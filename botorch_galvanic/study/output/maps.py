"""The report's figures of each output across the inputs."""

from collections.abc import Mapping, Sequence
from itertools import product

import pandas as pd

from botorch_galvanic.io.units import with_unit
from botorch_galvanic.report.design import band_plot, heat_map
from botorch_galvanic.report.page import Block
from botorch_galvanic.space import Point
from botorch_galvanic.study.output import axes
from botorch_galvanic.study.output.display import described, in_column_units, labels, shown
from botorch_galvanic.study.output.quantities import Quantity, quantities
from botorch_galvanic.study.plan.learner import Learner

# A smooth output needs few points along an axis, but a probability can jump from 0 to 1.
_GRID, _THRESHOLD_GRID = 17, 51
_MOST_MAPPED = 3  # combinations of choices


def response_maps(learner: Learner) -> list[Block]:
    """Curves that compare the choices, and maps over pairs of numbers for the commonest ones."""
    settings = learner.settings
    outputs = [q for q in quantities(learner.book).values() if q.factor is None]
    numbers, choices = axes.numeric_inputs(settings), axes.choice_inputs(settings)
    runs = settings.space.table([run.point for run in learner.book.ledger.runs_with("done")])
    centre = axes.middle(settings) | {name: runs[name].mode()[0] for name in choices}
    count = _GRID if settings.goal.threshold is None else _THRESHOLD_GRID
    spans = {name: list(axes.span(settings.inputs[name], count)) for name in numbers}
    blocks: list[Block] = []
    for choice in choices if numbers else ():
        varied = {choice: list(runs[choice].unique()), numbers[-1]: spans[numbers[-1]]}
        blocks += _curves(learner, outputs, varied, centre)
    if len(numbers) == 1 and not choices:
        blocks += _curves(learner, outputs, spans, centre)
    mapped = runs[choices].value_counts().index[:_MOST_MAPPED] if choices else [()]
    for pair, chosen in product(axes.paired(numbers), mapped):
        held = centre | dict(zip(choices, chosen, strict=True))
        blocks += _maps(learner, outputs, {name: spans[name] for name in pair}, held)
    return blocks or ["All the inputs are choices. `predict` gives every combination of them."]


def _grid(
    learner: Learner, varied: Mapping[str, Sequence], centre: Point
) -> tuple[pd.DataFrame, pd.DataFrame, list[Block]]:
    """The rows to predict, the same in the units of the axes, and a line on what is held."""
    settings = learner.settings
    fixed = {name: value for name, value in centre.items() if name not in varied}
    grid = pd.MultiIndex.from_product(varied.values(), names=list(varied)).to_frame(index=False)
    about: list[Block] = [f"At {described(settings, fixed)}:"] if fixed else []
    return settings.space.table(grid.assign(**fixed)), in_column_units(settings, grid), about


def _curves(
    learner: Learner, outputs: list[Quantity], varied: Mapping[str, Sequence], centre: Point
) -> list[Block]:
    settings, (*group, x) = learner.settings, varied
    rows, drawn, blocks = _grid(learner, varied, centre)
    # Under names of our own, since an input may be called "low".
    drawn = drawn.rename(columns={x: "x", **dict.fromkeys(group, "group")})
    log, titles = ["x"] * (x in axes.log_inputs(settings)), {"x": labels(settings)[x]}
    tables = {output.label: output.predict(learner, rows, 0.95) for output in outputs}
    for title, below in _probability_below(learner, rows).items():
        tables[title] = pd.DataFrame(dict.fromkeys(("predicted", "low", "high"), below))
    blocks.append("The bands are 95% intervals.")
    return blocks + [
        band_plot(drawn.join(table), "x", "group" if group else None, title, log, titles)
        for title, table in tables.items()
    ]


def _maps(
    learner: Learner, outputs: list[Quantity], varied: Mapping[str, Sequence], centre: Point
) -> list[Block]:
    settings, (x, y) = learner.settings, varied
    rows, drawn, blocks = _grid(learner, varied, centre)
    main, *others = outputs
    table, below = main.predict(learner, rows, 0.95), _probability_below(learner, rows)
    if main.name == settings.solver.current and table["predicted"].max() < 0:
        # A protected anode has no rate to map.
        others = [other for other in others if other.name != settings.solver.rate]
    layers = {
        **below,
        main.label: table["predicted"],
        with_unit("width of the 95% interval", main.unit): table["high"] - table["low"],
        **{other.label: learner.predict(other.output, rows)["predicted"] for other in others},
    }
    drawn, titles = drawn.assign(**layers), labels(settings)
    log = [*axes.log_inputs(settings), *(layers.keys() - below.keys())]
    return blocks + [
        heat_map(drawn, x, y, title, log, titles, limits=(0, 1) if title in below else None)
        for title in layers
    ]


def _probability_below(learner: Learner, rows: pd.DataFrame) -> dict[str, Sequence[float]]:
    """Under a threshold goal, its title and its values."""
    settings, limit = learner.settings, learner.settings.goal.threshold
    name = settings.output.name
    if limit is None or name not in learner.predictable:
        return {}
    title = f"probability that {name} is below {shown(settings, name, limit)}"
    return {title: learner.probability_below(name, rows, limit).tolist()}
