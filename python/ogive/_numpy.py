"""NumPy as a `Library`."""

import operator
import secrets
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, numeric

evaluate = _native.evaluate


def arrays(args: tuple[Any, ...]) -> list[Array]:
    return [numeric(arg) for arg in args]


def promoted(a: Any, b: Any) -> tuple[Array, Array]:
    a, b = numeric(a), numeric(b)
    dtype = np.result_type(a, b)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def detached(array: Array) -> Array:
    return array


def key(seed: Any) -> int:
    if seed is None:
        seed = secrets.randbits(64)
    elif isinstance(seed, np.random.Generator):
        seed = seed.integers(2**64, dtype=np.uint64)
    bits = operator.index(seed)
    if not 0 <= bits < 2**64:
        raise ValueError(f"the seed is {bits}, but must be from 0 to 2**64 - 1")
    # The same bits as an i64.
    return bits - 2**64 * (bits >= 2**63)
