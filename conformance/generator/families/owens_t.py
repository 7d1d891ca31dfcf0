"""Owen's T function."""

import math
from collections.abc import Iterator

from mpmath import mp
from table import MINUS_ZERO, PLUS_ZERO, Edge, Real, Region, Table, inf, nan


def owens_t(h: Real, a: Real) -> Real:
    """Euler's series for atan(a), with each term times a Poisson probability. Past a = 1, by reflection."""
    if abs(a) > 1:
        p, q = mp.ncdf(-abs(h)), mp.ncdf(-abs(a * h))
        # The reflected term is below q, and its series is long where that is negligible.
        reflected = owens_t(a * h, 1 / abs(a)) if q > mp.eps * p else 0
        return mp.sign(a) * ((p + q) / 2 - p * q - reflected)
    mean, ratio = h * h * (1 + a * a) / 2, a * a / (1 + a * a)
    mass = cdf = total = mp.exp(-mean)
    factor, k, epsilon = mp.mpf(1), 0, +mp.eps
    while factor > epsilon * total:
        k += 1
        mass = mass * mean / k
        cdf += mass
        factor = factor * ratio * (2 * k) / (2 * k + 1)
        total += factor * cdf
    return total * a / (2 * mp.pi * (1 + a * a))


def tables() -> Iterator[Table]:
    yield Table(
        "owens_t",
        owens_t,
        [
            Region("everyday", lambda d: {"h": d.even(-4, 4), "a": d.even(-3, 3)}),
            Region("widest bell", lambda d: {"h": (h := d.even(5, 12)), "a": d.even(4, 9) / h}),
            Region("tail", lambda d: {"h": d.even(4, d.depth), "a": d.spread(0.01, 10)}),
            Region("small a", lambda d: {"h": d.spread(0.01, 6), "a": d.signs() * d.spread(d.tiny, 0.1)}),
            Region("large a", lambda d: {"h": (h := d.spread(1 / d.big, 1)), "a": d.spread(0.01, 8) / h}),
            Region("switch", lambda d: {"h": [0.1] * 3 + [2] * 3, "a": d.around(1, -1)}),
        ],
        [
            Edge((0, 1), 0.125, d_h=0, d_a=1 / (4 * math.pi)),
            Edge((0, inf), 0.25, d_a=0),
            Edge((1, -inf), -math.erfc(0.5**0.5) / 4, d_a=0),
            Edge((1, 0.0), PLUS_ZERO, d_h=0),
            Edge((1, -0.0), MINUS_ZERO, d_h=0),
            *(Edge((h, a), 0, d_h=0, d_a=0) for h in (inf, -inf, 1e30) for a in (0, 0.5, 2, inf)),
            *(Edge(args, nan, d_h=nan, d_a=nan) for args in [(nan, 0), (nan, 2), (0, nan), (inf, nan)]),
        ],
    )
