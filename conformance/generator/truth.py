"""The value, gradients and sensitivities of a reference formula at a point, by differences in high precision."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from draw import Draw
from mpmath import mp, mpf
from table import Real, Table

MAX_BITS = 10_000

Truth = tuple[Real, Real]
"""A result, and its sensitivity: the sum of |x df/dx| over the real arguments x."""


def truths(table: Table, point: Sequence[Any], draw: Draw) -> list[Truth]:
    """For the value, then for the gradient in each real number of the point."""
    names = [name for name, arg in zip(table.args, point, strict=True) for _ in range(np.size(arg))]
    numbers = [float(x) for arg in point for x in np.ravel(arg)]
    whole = table.whole
    real = [i for i, name in enumerate(names) if name not in whole]
    start = [mpf(x) if i in real else int(x) for i, x in enumerate(numbers)]
    step = mpf(draw.step)
    sizes = {i: mpf(max(abs(numbers[i]), 1 if names[i] in table.logarithms else 0)) for i in real}
    sizes |= {i: min(sizes[i], mpf(1)) for i in real if names[i] in table.angles}
    # An argument of 0 has no size of its own, and may be added to any of the others.
    smallest = min([1, *filter(None, sizes.values())])
    steps = {i: step * (sizes[i] or smallest) for i in real}

    def at(*moved: int) -> Real:
        flat = iter(x + steps[i] * moved.count(i) if i in moved else x for i, x in enumerate(start))
        try:
            result = table.reference(*(nested(flat, np.shape(arg)) for arg in point))
        except ZeroDivisionError:
            return mp.nan
        return mp.nan if isinstance(result, mp.mpc) else mpf(result)

    # Room for two differences, and for the sum of any argument and 1.
    bits = (200 if draw.wide else 128) + max(abs(math.frexp(x)[1]) for x in numbers)
    floor = mpf(draw.min) / draw.eps
    while bits < MAX_BITS:
        with mp.workprec(bits + 64):
            better = at()
        with mp.workprec(bits):
            base = at()
            noise = abs(base - better) + mp.ldexp(abs(base) or 1, -bits)
            if mp.isfinite(noise) and noise < step**2 * max(abs(base), floor):
                once = {i: at(i) for i in real}
                second = {}
                for i, j in itertools.combinations_with_replacement(real, 2):
                    second[i, j] = second[j, i] = abs(at(i, j) - once[i] - once[j] + base)
                moving = [i for i in real if sizes[i]]
                found = [(base, sum(abs(once[i] - base) for i in moving) / step)]
                found += [
                    ((once[i] - base) / steps[i], sum(second[i, j] for j in moving) / steps[i] / step) for i in real
                ]
                scales = [abs(value) + sensitivity + floor for value, sensitivity in found]
                if all(256 * noise < step * steps[i] * scale for i, scale in zip(real, scales[1:], strict=True)):
                    return found
        bits *= 2
    raise ArithmeticError(f"{table.op} has no finite, stable value at {dict(zip(table.args, point, strict=True))}")


def nested(flat: Any, shape: tuple[int, ...]) -> Any:
    """The next numbers, as nested lists of this shape."""
    return [nested(flat, shape[1:]) for _ in range(shape[0])] if shape else next(flat)
