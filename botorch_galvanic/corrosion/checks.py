"""Checks on the numbers that callers pass in."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def finite(name: str, value: ArrayLike) -> Array:
    """`value` as a new array of floats, none of them NaN or infinite."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numeric: {error}") from None
    require(np.isfinite(array), array, f"{name} must be finite")
    return array


def positive(name: str, value: ArrayLike) -> Array:
    """`value` as an array of floats above zero."""
    array = finite(name, value)
    require(array > 0, array, f"{name} must be above 0")
    return array


def within(name: str, value: ArrayLike, limits: tuple[float, float], unit: str) -> Array:
    """`value` as an array of floats inside `limits`, ends included."""
    array, (low, high) = finite(name, value), limits
    require((low <= array) & (array <= high), array, f"{name} must be {low:g} to {high:g} {unit}")
    return array


def require(valid: ArrayLike, values: Array, rule: str) -> None:
    """Raise with `rule` and the first of `values` that is not `valid`."""
    broken = np.flatnonzero(np.logical_not(valid))
    if broken.size:
        where = f" at position {broken[0]}" if values.ndim else ""
        raise ValueError(f"{rule}; got {values.flat[broken[0]]:g}{where}.")


def flattened(**arrays: Array) -> tuple[tuple[int, ...], list[Array]]:
    """The shape that `arrays` broadcast to, and each of them as a vector of that size."""
    try:
        broadcast = np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"These shapes do not broadcast together: {shapes}.") from None
    return broadcast[0].shape, [array.ravel() for array in broadcast]
