"""lgamma, digamma, trigamma, the remainder of Stirling's formula, and the sine that reflects them."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, Number, fit, parts

TARGET = "core/src/special/gamma/coefficients.rs"


def remainder(x: Number) -> Number:
    return mp.loggamma(x) - (x - 0.5) * mp.ln(x) + x - mp.ln(2 * mp.pi) / 2


def slope(x: Number) -> Number:
    return mp.digamma(x) - mp.ln(x) + 1 / (2 * x)


def constants() -> Iterator[Constant]:
    root = mp.findroot(mp.digamma, 1.46)
    yield fit(
        "LGAMMA_NEAR",
        "lgamma(1 + u) / (u (u - 1)), for u from 0 to 3.",
        lambda u: mp.loggamma(1 + u) / (u * (u - 1)),
        (0, 3),
        ((8, 8), (4, 3)),
    )
    yield fit(
        "LGAMMA_FAR",
        "x times Stirling's remainder, in 1/x^2, from x = 4.",
        lambda z: remainder(z**-0.5) * z**-0.5,
        (0, 1 / 16),
        ((7, 0), (2, 0)),
        scale=lambda z: mp.loggamma(z**-0.5) * z**-0.5,
    )
    yield parts("DIGAMMA_ROOT", "The positive root of digamma, less 1.", root - 1)
    yield fit(
        "DIGAMMA_NEAR",
        "digamma(1 + u) / (1 + u - root), for u from 0 to 3.",
        lambda u: mp.digamma(1 + u) / (1 + u - root),
        (0, 3),
        ((7, 7), (4, 3)),
    )
    yield fit(
        "DIGAMMA_FAR",
        "x^2 times the slope of Stirling's remainder, in 1/x^2, from x = 4.",
        lambda z: slope(z**-0.5) / z,
        (0, 1 / 16),
        ((7, 0), (2, 0)),
        scale=lambda z: mp.digamma(z**-0.5) / z,
    )
    yield fit(
        "TRIGAMMA",
        "x^3 (trigamma(x) - 1/x - 1/(2 x^2)), in 1/x, from x = 1.",
        lambda u: (mp.psi(1, 1 / u) - u - u * u / 2) / u**3,
        (0, 1),
        ((7, 7), (3, 3)),
        scale=lambda u: mp.psi(1, 1 / u) / u**3,
    )
    yield fit(
        "STIRLING_REMAINDER",
        "x times Stirling's remainder, in 1/x, from x = 1.",
        lambda u: remainder(1 / u) / u,
        (0, 1),
        ((7, 7), (3, 2)),
        # It is added to terms of order 1.
        scale=lambda u: 0.25 / u,
    )
    yield fit(
        "STIRLING_SLOPE",
        "x^2 times the slope of Stirling's remainder, in 1/x, from x = 1.",
        lambda u: slope(1 / u) / u**2,
        (0, 1),
        ((8, 8), (4, 3)),
        # It is added to terms of order 1/x^2.
        scale=lambda u: 0.25,
    )
    yield fit(
        "SIN_PI",
        "sin(pi r) / (pi r), in r^2, for r up to 1/2.",
        lambda z: mp.sincpi(mp.sqrt(z)),
        (0, 0.25),
        ((8, 0), (4, 0)),
    )
