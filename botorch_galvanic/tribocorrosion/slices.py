"""Cuts a map over any number of conditions into panels over two."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter, minimum_filter

from botorch_galvanic.report.regimes import Panel, class_map

PIXELS = 40_000
MOST_PANELS = 4
STRIDE = 4  # Pixels between the points of a first, coarse look at a map.

# Conditions -> each row's class, and its probability where the model has one.
Classifier = Callable[[pd.DataFrame], tuple[ArrayLike, ArrayLike | None]]


@dataclass(frozen=True)
class Slicer:
    """Draws over `x` and `y`. Each further condition gets a figure, the others at their medians."""

    tests: pd.DataFrame
    x: str
    y: str
    log: Collection[str]

    def figures(
        self,
        name: str,
        classify: Classifier,
        classes: Collection[str],
        observed: ArrayLike,
        suggested: pd.DataFrame | None = None,
        colours: Sequence[str] = (),
    ) -> dict[str, go.Figure]:
        """The figures of one map, with the tests marked by their `observed` classes."""
        others = [column for column in self.tests if column not in (self.x, self.y)]
        stars = self.tests[:0] if suggested is None else suggested
        figures = {}
        for varied in others or [None]:
            held = self.tests[[column for column in others if column != varied]].median()
            panels = list(self._panels(classify, varied, held, np.asarray(observed), stars))
            figure = class_map(panels, list(classes), self.x, self.y, self.log, colours)
            figures[f"{name} by {varied}" if len(others) > 1 else name] = figure
        return figures

    def _panels(
        self,
        classify: Classifier,
        varied: str | None,
        held: pd.Series,
        observed: np.ndarray,
        stars: pd.DataFrame,
    ) -> Iterator[Panel]:
        levels = np.zeros(1) if varied is None else np.unique(self.tests[varied])
        if varied is not None and len(levels) > MOST_PANELS:
            levels = self._spaced(varied, 3)
        side = round(np.sqrt(PIXELS / len(levels)))
        xs, ys = self._spaced(self.x, side), self._spaced(self.y, side)
        grid = pd.DataFrame({self.x: np.tile(xs, side), self.y: np.repeat(ys, side)})

        def nearest(points: pd.DataFrame, level: float) -> pd.DataFrame:
            drawn = points[[self.x, self.y]].set_axis(["x", "y"], axis=1).reset_index(drop=True)
            if varied is None:
                return drawn
            scale = np.log if varied in self.log else np.asarray
            gaps = np.abs(scale(points[[varied]].to_numpy()) - scale(levels))
            return drawn[levels[gaps.argmin(axis=1)] == level]

        for level in levels:
            for column, value in {**held, **({} if varied is None else {varied: level})}.items():
                grid[column] = value
            classes, chances = _image(classify, grid[self.tests.columns], side)
            tests = nearest(self.tests, level)
            yield Panel(
                "" if varied is None else f"{varied} = {level:.3g}",
                xs,
                ys,
                classes,
                chances,
                tests.assign(label=observed[tests.index]),
                nearest(stars, level),
            )

    def _spaced(self, column: str, count: int) -> np.ndarray:
        space = np.geomspace if column in self.log else np.linspace
        return space(self.tests[column].min(), self.tests[column].max(), count)


def _image(
    classify: Classifier, grid: pd.DataFrame, side: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The classes and their probabilities on a square `grid`.

    Most of a map is of one colour, so it is worked out in full only where a coarse look varies.
    """
    pixels = np.arange(side**2).reshape(side, side)
    lines = np.unique([*range(0, side, STRIDE), side - 1])
    nearest = np.abs(np.arange(side)[:, None] - lines).argmin(axis=1)
    shape, enlarged = (len(lines), len(lines)), np.ix_(nearest, nearest)
    names, chances = classify(grid.iloc[pixels[np.ix_(lines, lines)].ravel()])
    names = np.reshape(np.asarray(names, dtype=object), shape)
    shades = np.ones(shape) if chances is None else np.reshape(chances, shape)
    colours = 2 * pd.factorize(names.ravel())[0].reshape(shape) + shades
    varies = (maximum_filter(colours, 3) - minimum_filter(colours, 3) > 0.01)[enlarged]
    names, shades = names[enlarged], shades[enlarged]
    if varies.any():
        names[varies], closer = classify(grid.iloc[pixels[varies]])
        shades[varies] = 1 if closer is None else closer
    return names.astype(str), None if chances is None else shades
