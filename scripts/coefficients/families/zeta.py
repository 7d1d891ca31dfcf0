"""polygamma of low orders, and the Euler-Maclaurin formula for the Hurwitz zeta function."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, fit, parts, rounded

TARGET = "core/src/special/zeta/coefficients.rs"


def polygamma(n: int, degrees: tuple[int, int]) -> Constant:
    return fit(
        f"POLYGAMMA_{n}",
        f"x^2 (x^{n} |polygamma({n}, x)| - {n - 1}! - {n}!/(2 x)), in 1/x, from x = 1.",
        lambda u: (abs(mp.psi(n, 1 / u)) / u**n - mp.factorial(n - 1) * (1 + n * u / 2)) / u**2,
        (0, 1),
        ((degrees[0], degrees[0]), (degrees[1], degrees[1])),
        scale=lambda u: abs(mp.psi(n, 1 / u)) / u ** (n + 2),
    )


def constants() -> Iterator[Constant]:
    for n, degrees in enumerate([(8, 3), (9, 3), (9, 4), (9, 4), (10, 4), (10, 4), (11, 5)], start=2):
        yield polygamma(n, degrees)
    terms = [mp.bernoulli(2 * j) / mp.factorial(2 * j) for j in range(1, 11)]
    yield Constant(
        "EULER_MACLAURIN",
        "B(2 j) / (2 j)!, for j from 1 up.",
        [[rounded(term, "f64") for term in terms], [rounded(term, "f32") for term in terms[:5]]],
    )
    yield parts("INVERSE_E", "1 / e.", 1 / mp.e)
