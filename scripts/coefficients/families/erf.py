"""The error function, its scaled complement and the normal quantile."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, Number, fit

TARGET = "core/src/special/erf/coefficients.rs"
CENTRE = mp.mpf(7) / 16
TAIL_START = mp.mpf(9) / 4


def excess(x: Number) -> Number:
    return 1 / (mp.exp(x * x) * mp.erfc(x)) - mp.sqrt(mp.pi) * x


def centre(s: Number) -> Number:
    q = mp.sqrt(CENTRE**2 - s)
    return (mp.sqrt(2) * mp.erfinv(2 * q) / q - mp.sqrt(2 * mp.pi)) / q**2


def tail(t: Number) -> Number:
    r = t + TAIL_START
    return r - mp.findroot(lambda z: mp.ln(mp.ncdf(-z)) + r * r / 2, r - mp.ln(2.5 * r) / r)


def constants() -> Iterator[Constant]:
    # The powers of a variable with a long range make the normal equations ill conditioned.
    with mp.workdps(200):
        yield from fits()


def fits() -> Iterator[Constant]:
    yield fit(
        "ERF_NEAR",
        "erf(x) / x - 1, in x^2, for x up to 1.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        (0, 1),
        ((11, 0), (6, 0)),
        scale=lambda _: 1,
    )
    yield fit(
        "ERFCX_EXCESS",
        "1 / erfcx(x) - sqrt(pi) x, for x from 0 up.",
        excess,
        (0, 1),
        ((10, 11), (5, 6)),
        warp=lambda t: 3 * t / (1 - t),
    )
    yield fit(
        "NDTRI_CENTRE",
        "(ndtri(1/2 + q) / q - sqrt(2 pi)) / q^2, in (7/16)^2 - q^2.",
        centre,
        (0, CENTRE**2),
        ((7, 8), (3, 3)),
        scale=lambda _: 12,
    )
    yield fit(
        "NDTRI_TAIL",
        "r + ndtri(exp(-r^2 / 2)), in r - 9/4, for r up to 39.",
        tail,
        (mp.ln(TAIL_START), mp.ln(39)),
        ((10, 10), (4, 4)),
        scale=lambda t: t + 1.4,
        warp=lambda v: mp.exp(v) - TAIL_START,
    )
