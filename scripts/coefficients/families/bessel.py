"""The modified Bessel functions I0 and I1."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, Number, fit

TARGET = "core/src/special/bessel/coefficients.rs"
FAR = 8


def scaled_i0(x: Number) -> Number:
    return mp.sqrt(x) * mp.exp(-x) * mp.besseli(0, x)


def ratio_rest(x: Number) -> Number:
    return x**2 * (1 - mp.besseli(1, x) / mp.besseli(0, x)) - x / 2


def constants() -> Iterator[Constant]:
    yield fit(
        "I1_NEAR",
        "(I1(x) / x - 1/2) / x^2, in x^2 for x up to 8.",
        lambda s: (mp.besseli(1, mp.sqrt(s)) / mp.sqrt(s) - 0.5) / s,
        (0, FAR**2),
        ((13, 0), (8, 0)),
    )
    yield fit(
        "I2_NEAR",
        "I2(x) / x^2, likewise.",
        lambda s: mp.besseli(2, mp.sqrt(s)) / s,
        (0, FAR**2),
        ((14, 0), (8, 0)),
    )
    yield fit(
        "I0_FAR",
        "sqrt(x) exp(-x) I0(x), in 8 / x up to 1.",
        lambda t: scaled_i0(FAR / t),
        (0, 1),
        ((22, 0), (5, 0)),
    )
    yield fit(
        "RATIO_FAR",
        "g in I1(x) / I0(x) = 1 - 1 / (2 x) - g / x^2, in 16 / x - 1, which keeps the coefficients small.",
        lambda t: ratio_rest(2 * FAR / (t + 1)),
        (-1, 1),
        ((25, 0), (6, 0)),
        # Relative to the derivatives that it enters.
        scale=lambda t: 1,
    )
