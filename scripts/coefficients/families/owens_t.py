"""The quadrature rule of Owen's T."""

from collections.abc import Iterator

import mpmath as mp
from fitting import PRECISIONS, Constant, rounded

TARGET = "core/src/special/owens_t/coefficients.rs"


def constants() -> Iterator[Constant]:
    squares, weights = [], []
    for points, precision in zip((44, 20), PRECISIONS, strict=True):
        rule = [pair for pair in zip(*mp.gauss_quadrature(points, "legendre"), strict=True) if pair[0] > 0]
        rule.sort(reverse=True)
        squares.append([rounded(node**2, precision) for node, _ in rule])
        weights.append([rounded(weight / (2 * mp.pi), precision) for _, weight in rule])
    yield Constant("SQUARED_NODES", "Of the positive half of a Gauss-Legendre rule, from the outside in.", squares)
    yield Constant("WEIGHTS", "Their weights, over 2 pi.", weights)
