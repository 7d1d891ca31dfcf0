"""sin, cos and atan."""

from collections.abc import Iterator

import mpmath as mp
from fitting import Constant, fit

TARGET = "core/src/real/trigonometric/coefficients.rs"


def half_pi_parts(bits: int, spare: int) -> list[float]:
    rest, found = mp.pi / 2, []
    for width in (bits - spare, bits - spare, bits - spare, bits):
        with mp.workprec(width):
            part = +rest
        found.append(float(part))
        rest -= part
    return found


def turn_digits(width: int, count: int) -> list[float]:
    with mp.workprec(width * count + 64):
        return [float(int(mp.ldexp(1 / (2 * mp.pi), width * (k + 1))) % 2**width) for k in range(count)]


def constants() -> Iterator[Constant]:
    yield Constant(
        "HALF_PI_PARTS",
        "pi / 2 as a sum, whose first three terms have 20 bits to spare in f64 and 10 in f32.",
        [half_pi_parts(53, 20), half_pi_parts(24, 10)],
    )
    yield Constant(
        "TURN_DIGITS",
        "The digits of 1 / (2 pi), in base 2^51 for f64 and 2^22 for f32.",
        [turn_digits(51, 24), turn_digits(22, 9)],
    )
    reach = (0, (mp.pi / 4) ** 2 * 1.001)
    yield fit(
        "SIN_TAIL",
        "(sin(r) / r - 1) / r^2, in r^2 for |r| up to pi / 4.",
        lambda s: (mp.sinc(mp.sqrt(s)) - 1) / s,
        reach,
        ((5, 0), (2, 0)),
        scale=lambda s: 1 / s,
    )
    yield fit(
        "COS_TAIL",
        "(cos(r) - 1) / r^2, likewise.",
        lambda s: (mp.cos(mp.sqrt(s)) - 1) / s,
        reach,
        ((6, 0), (3, 0)),
        scale=lambda s: 1 / s,
    )
    yield fit(
        "ATAN",
        "(atan(r) / r - 1) / r^2, in r^2 up to 1.",
        lambda s: (mp.atan(mp.sqrt(s)) / mp.sqrt(s) - 1) / s,
        (0, 1),
        ((6, 6), (2, 3)),
    )
