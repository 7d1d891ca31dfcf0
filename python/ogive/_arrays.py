"""What counts as an array, and how anything that does becomes one that the native code can read."""

import operator
from collections.abc import Sequence
from numbers import Real
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Operand: TypeAlias = ArrayLike
"""A number, a list, a pandas column, or an array of NumPy, PyTorch or JAX."""

Array: TypeAlias = Any
"""An array of the operands' library. From NumPy, a result with no axes is a NumPy number."""

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

Axes: TypeAlias = Shape | None
"""One axis, several, or None for all."""

Kernel: TypeAlias = dict[str, dict[str, Any]]
"""What to compute, as `src/kernel` reads it."""


def numeric(value: object) -> NDArray[Any]:
    """A plain array of real numbers in this machine's byte order. It is a copy only where it must be."""
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError("an array has masked elements: fill them, as by `x.filled(np.nan)`, or leave them out")
    array = np.asarray(value)
    if array.dtype == object and all(isinstance(element, Real) for element in array.flat):
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        held = f"an array of {array.dtype}" if array.ndim else type(value).__name__
        raise TypeError(f"an argument must hold real numbers of at most 64 bits, but is {held}")
    if array.dtype.isnative and array.flags.aligned and not any(step % array.itemsize for step in array.strides):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def require_same_index(first: Any, second: Any, names: str) -> None:
    """Pandas would match rows by their labels, and Ogive matches them by position."""
    if not first.index.equals(second.index):
        raise ValueError(
            f"the indexes of {names} differ: "
            "align them, as by `reindex`, or pass `to_numpy()` to match rows by position"
        )


def integers(shape: Shape) -> list[int]:
    """A shape or some axes, where one number stands for a list of one."""
    if isinstance(shape, int):
        return [shape]
    # The test for a tuple is many times as fast as that for any sequence.
    if isinstance(shape, (tuple, Sequence)):
        return [operator.index(each) for each in shape]
    return [operator.index(shape)]
