"""How the two metals lie beside each other, and the sizes of each case to solve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.corrosion.checks import Array, finite, flattened, positive, require


@dataclass(frozen=True)
class Shape:
    """A layout in which the anode, the gap and the cathode follow each other along one line.

    Attributes:
        name: What `shape=` calls it.
        description: The layout in plain words.
        unit: The unit of its current.
        inputs: What each length means in this layout.
        girth: How wide the surface is across that line, from the distances to the anode's far
            end and to the cathode's far end. The mesh and the areas follow from it.
    """

    name: str
    description: str
    unit: str
    inputs: Mapping[str, str]
    girth: Callable[[Array, Array], Array]

    def anode_area(
        self, anode_length: ArrayLike, cathode_length: ArrayLike, gap: ArrayLike = 0.0
    ) -> Array:
        """The anode's area from lengths in m, so that the current divided by it is in A/m²."""
        half = np.divide(anode_length, 2)
        return 2 * half * self.girth(half, half + np.add(gap, cathode_length))

    def cathode_area(
        self, anode_length: ArrayLike, cathode_length: ArrayLike, gap: ArrayLike = 0.0
    ) -> Array:
        """The cathode's area, likewise."""
        half = np.divide(cathode_length, 2)
        return 2 * half * self.girth(half + np.add(gap, anode_length), half)


def _inputs(anode: str, cathode: str) -> dict[str, str]:
    return {
        "film_thickness": "film thickness",
        "anode_length": anode,
        "cathode_length": cathode,
        "gap": "insulating gap",
    }


SHAPES = {
    shape.name: shape
    for shape in (
        Shape(
            "strip",
            "two flat strips side by side",
            "A/m",
            _inputs("anode length", "cathode length"),
            lambda to_anode_end, _: np.ones_like(to_anode_end),
        ),
        Shape(
            "cathode-disk",
            "a disk of the cathode in a ring of the anode",
            "A",
            _inputs("width of the anode ring", "radius of the cathode disk"),
            lambda _, to_cathode_end: 2 * np.pi * to_cathode_end,
        ),
        Shape(
            "anode-disk",
            "a disk of the anode in a ring of the cathode",
            "A",
            _inputs("radius of the anode disk", "width of the cathode ring"),
            lambda to_anode_end, _: 2 * np.pi * to_anode_end,
        ),
    )
}


def shape_named(name: str) -> Shape:
    """The shape that `name` stands for."""
    return SHAPES[checked_choice(name, "shape", list(SHAPES))]


@dataclass(frozen=True)
class Cases:
    """Geometries of one shape, one entry each, in S/m and m."""

    conductivity: Array
    film_thickness: Array
    anode_length: Array
    cathode_length: Array
    gap: Array
    shape: Shape

    def __len__(self) -> int:
        return len(self.gap)

    @property
    def anode_area(self) -> Array:
        return self.shape.anode_area(self.anode_length, self.cathode_length, self.gap)

    @property
    def cathode_area(self) -> Array:
        return self.shape.cathode_area(self.anode_length, self.cathode_length, self.gap)

    def take(self, rows: np.ndarray) -> Self:
        """The cases at those positions."""
        columns = {name: column for name, column in vars(self).items() if name != "shape"}
        return replace(self, **{name: column[rows] for name, column in columns.items()})

    def describe(self, case: int | np.integer) -> str:
        return (
            f"a film of {self.film_thickness[case]:g} m "
            f"and a cathode of {self.cathode_length[case]:g} m"
        )


def geometries(
    conductivity: ArrayLike,
    film_thickness: ArrayLike,
    anode_length: ArrayLike,
    cathode_length: ArrayLike,
    gap: ArrayLike = 0.0,
    shape: str = "strip",
) -> tuple[tuple[int, ...], Cases]:
    """Check the sizes, and return the array shape that they broadcast to, and the cases."""
    gaps = finite("gap", gap)
    require(gaps >= 0, gaps, "gap must be 0 or more")
    size, (kappa, film, anode, cathode, gaps) = flattened(
        conductivity=positive("conductivity", conductivity),
        film_thickness=positive("film_thickness", film_thickness),
        anode_length=positive("anode_length", anode_length),
        cathode_length=positive("cathode_length", cathode_length),
        gap=gaps,
    )
    return size, Cases(kappa, film, anode, cathode, gaps, shape_named(shape))
