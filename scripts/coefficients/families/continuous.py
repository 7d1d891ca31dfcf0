"""What the Cauchy, Student t and exponentially modified normal distributions need."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, Number, fit

TARGET = "core/src/density/continuous/coefficients.rs"


def student_height(nu: Number) -> Number:
    return mp.loggamma((nu + 1) / 2) - mp.loggamma(nu / 2) - mp.log(nu / 2) / 2


def student_height_slope(nu: Number) -> Number:
    return (mp.digamma((nu + 1) / 2) - mp.digamma(nu / 2) - 1 / nu) / 2


def mills_rest(v: Number) -> Number:
    x = 2 / v - 2
    excess = mp.npdf(x) / mp.ncdf(-x) - x
    return (1 / excess - x) / v


def constants() -> Iterator[Constant]:
    yield fit(
        "TAN_PI",
        "tan(pi q) / q, in q^2 for |q| up to 1/4.",
        lambda s: mp.tan(mp.pi * mp.sqrt(s)) / mp.sqrt(s),
        (0, 1 / 16),
        ((3, 4), (2, 2)),
    )
    yield fit(
        "STUDENT_HEIGHT",
        "nu times the log of the t density at 0 over the normal one, in 1 / nu up to 1.",
        lambda u: student_height(1 / u) / u,
        (0, 1),
        ((10, 10), (4, 4)),
    )
    yield fit(
        "STUDENT_HEIGHT_SLOPE",
        "nu^2 times the slope of that log, in 1 / nu up to 1.",
        lambda u: student_height_slope(1 / u) / u**2,
        (0, 1),
        ((9, 9), (4, 4)),
    )
    terms = mp.taylor(lambda s: mp.hyper([], [1.5], s / 16) ** -0.5, 0, 13)
    series = [float(term) for term in terms]
    yield Constant("STUDENT_SERIES", "The Taylor series of sqrt((v / 2) / sinh(v / 2)), in v^2.", [series, series[:7]])
    yield fit(
        "MILLS_REST",
        "r / v in v = 2 / (x + 2), where Mills' ratio is 1 / (x + 1 / (x + r)) and x >= 0.",
        mills_rest,
        (0, 1),
        ((11, 11), (5, 5)),
    )
