"""The incomplete beta and gamma functions."""

from collections.abc import Iterator
from fractions import Fraction

import mpmath as mp
import numpy as np
from fitting import PRECISIONS, Constant, fit, rounded
from numpy.polynomial import Polynomial

from families.gamma import remainder

TARGET = "core/src/special/incomplete/coefficients.rs"
ORDERS = (18, 8)


def exact(*coefficients: int) -> Polynomial:
    return Polynomial(np.array([Fraction(c) for c in coefficients], object))


def uniform_terms(order: int) -> list[Fraction]:
    """The Taylor coefficients of eta / u, where u du/deta = eta (1 + s u - k u^2) and s^2 = 1 - 4 k.

    That of eta^j is s^(j % 2) times a polynomial in k of degree j // 2. The polynomials follow one another.
    """
    k, zero = exact(0, 1), exact(0)

    def product(left: list[Polynomial], right: list[Polynomial], j: int, indices: range) -> Polynomial:
        return sum((left[i] * right[j - i] * (1 - 4 * k) ** (i % 2 * (j - i) % 2) for i in indices), zero)

    # Of u / eta, and of its reciprocal.
    u, f = [exact(1)], [exact(1)]
    for j in range(1, order + 1):
        slope = u[j - 1] * (1 - 4 * k) ** ((j - 1) % 2) - k * product(u, u, j - 2, range(j - 1))
        u.append(slope / (j + 2) - product(u, u, j, range(1, j)) / 2)
        f.append(-product(u, f, j, range(1, j + 1)))
    return [Fraction([*f[j].coef, *[0] * j][i]) for j in range(order + 1) for i in range(j // 2 + 1)]


def constants() -> Iterator[Constant]:
    # Both fits are much closer than a value needs, as their slopes are used too.
    yield fit(
        "LN_FACTORIAL",
        "lgamma(1 + a) / a, for a up to 1.",
        lambda a: mp.loggamma(1 + a) / a,
        (0, 1),
        ((7, 7), (4, 3)),
        scale=lambda a: 1,
    )
    yield fit(
        "SMOOTH_REMAINDER",
        "x times Stirling's remainder, in 1/x, from x = 1.",
        lambda u: remainder(1 / u) / u,
        (0, 1),
        ((9, 8), (4, 3)),
        scale=lambda u: 1 / u,
    )
    yield Constant(
        "UNIFORM",
        "The terms of the uniform expansion: for j = 0, 1, 2 and so on, a polynomial of degree j / 2.",
        [[rounded(float(c), p) for c in uniform_terms(order)] for p, order in zip(PRECISIONS, ORDERS, strict=True)],
    )
