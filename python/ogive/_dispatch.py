"""Sends a call to the library that its arrays belong to."""

import sys
from typing import Any, Protocol

import numpy as np

from . import _native, _numpy
from ._arrays import Array, Kernel, require_same_index

_PLAIN = (np.ndarray, float, int, np.float64, list, type(None))


class Library(Protocol):
    """A module that serves the arrays of one library, along with numbers, lists and NumPy's arrays."""

    def evaluate(self, kernel: Kernel, args: tuple[Any, ...]) -> Any:
        """The kernel's result, or a tuple if it has several."""

    def arrays(self, args: tuple[Any, ...]) -> list[Array]:
        """The arguments of one call, as arrays that this library takes."""

    def promoted(self, a: Any, b: Any) -> tuple[Array, Array]:
        """Both values as arrays of one type."""

    def detached(self, array: Array) -> Array:
        """The same elements, with no gradient."""

    def key(self, seed: Any) -> Array:
        """The last argument of a draw, from the seed that the user gave."""


def library_of(args: tuple[Any, ...]) -> Library:
    """The library of some arrays and seeds. One that the program has not imported can have none."""
    names = library_names(args)
    if len(names) > 1:
        raise TypeError("one call has arrays of both PyTorch and JAX: convert those of one to the other")
    if "torch" in names:
        from . import _torch

        return _torch
    if "jax" in names:
        from . import _jax

        return _jax
    return _numpy


def library_names(args: tuple[Any, ...]) -> set[str]:
    names = set()
    for arg in args:
        if type(arg) in _PLAIN:
            continue
        if (torch := sys.modules.get("torch")) and (isinstance(arg, torch.Tensor) or type(arg) is torch.Generator):
            names.add("torch")
        elif (jax := sys.modules.get("jax")) and isinstance(arg, jax.Array):
            names.add("jax")
    return names


def evaluate(kernel: Kernel, *args: Any) -> Any:
    for arg in args:
        if type(arg) not in _PLAIN:
            _require_aligned(args)
            return library_of(args).evaluate(kernel, args)
    return _native.evaluate(kernel, args)


def _require_aligned(args: tuple[Any, ...]) -> None:
    """Columns and frames of one length are taken to be of the same rows."""
    first: dict[int, Any] = {}
    for arg in args:
        if type(arg).__module__.startswith("pandas") and hasattr(arg, "iloc"):
            require_same_index(first.setdefault(len(arg), arg), arg, "two arguments")
