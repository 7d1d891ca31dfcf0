"""Sends a call to the library that its arrays belong to."""

from typing import Any, Protocol

import numpy as np

from . import _native, _numpy
from ._arrays import Array, Kernel

_PLAIN = (np.ndarray, float, int, np.float64, list)


class Library(Protocol):
    """A module that serves the arrays of one library, along with numbers, lists and NumPy's arrays."""

    def evaluate(self, kernel: Kernel, args: tuple[Any, ...]) -> Any:
        """The kernel's result, or a tuple if it has several."""

    def as_array(self, value: object) -> Array:
        """The value as an array of this library."""

    def promoted(self, a: Any, b: Any) -> tuple[Array, Array]:
        """Both values as arrays of one type."""

    def detached(self, array: Array) -> Array:
        """The same elements, with no gradient."""

    def key(self, seed: Any) -> Array:
        """The last argument of a draw, from the seed that the user gave."""


def library_of(args: tuple[Any, ...]) -> Library:
    return _numpy


def evaluate(kernel: Kernel, *args: Any) -> Any:
    for arg in args:
        if type(arg) not in _PLAIN:
            return library_of(args).evaluate(kernel, args)
    return _native.evaluate(kernel, args)
