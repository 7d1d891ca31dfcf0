"""The error function and the standard normal distribution."""

import math
from collections.abc import Iterator

from mpmath import mp
from table import MINUS_ZERO, PLUS_ZERO, Edge, Real, Region, Table, inf, nan


def erfcx(x: Real) -> Real:
    # DLMF 7.11.4
    return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 100 else mp.exp(x * x) * mp.erfc(x)


def log_ndtr(x: Real) -> Real:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2


def ndtri(p: Real) -> Real:
    """Newton's method on the log of the smaller tail, which is concave."""
    if p > 0.25:
        return -ndtri(1 - p) if p > 0.75 else mp.sqrt(2) * mp.erfinv(2 * p - 1)
    x = step = -mp.sqrt(-2 * mp.log(p))
    while abs(step) > mp.ldexp(1, -mp.prec // 2):
        tail = mp.ncdf(x)
        step = mp.log(p / tail) * tail / mp.npdf(x)
        x += step
    return x


def tables() -> Iterator[Table]:
    everyday = Region("everyday", lambda d: {"x": d.even(-4, 4)}, strict=True)
    small = Region("near 0", lambda d: {"x": d.signs() * d.spread(d.tiny, 0.5)}, strict=True)
    not_a_number = Edge(nan, nan, d_x=nan)
    slope = 2 / math.sqrt(math.pi)

    yield Table(
        "erf",
        lambda x: mp.erf(x),
        [
            everyday,
            small,
            Region("tails", lambda d: {"x": d.signs() * d.even(4, 9)}, strict=True),
            Region("switch", lambda d: {"x": d.around(-1, 1)}, strict=True),
        ],
        [
            Edge(0.0, PLUS_ZERO, d_x=slope),
            Edge(-0.0, MINUS_ZERO),
            *(Edge(x, math.copysign(1, x), d_x=0) for x in (inf, -inf, 1e30)),
            not_a_number,
        ],
    )
    yield Table(
        "erfc",
        lambda x: mp.erfc(x),
        [everyday, small, Region("tail", lambda d: {"x": d.even(4, d.by_type(27, 10))}, strict=True)],
        [Edge(0, 1, d_x=-slope), Edge(inf, 0, d_x=0), Edge(1e30, 0, d_x=0), Edge(-inf, 2, d_x=0), not_a_number],
    )
    yield Table(
        "erfcx",
        erfcx,
        [
            everyday,
            small,
            Region("right", lambda d: {"x": d.spread(4, 1e4)}, strict=True),
            Region("far right", lambda d: {"x": d.spread(1e4, d.huge)}, strict=True),
            Region("left", lambda d: {"x": -d.even(4, d.by_type(26, 9))}, strict=True),
            Region("switch", lambda d: {"x": d.around(d.by_type(1e9, 1e5))}, strict=True),
        ],
        [Edge(0, 1, d_x=-slope), Edge(inf, 0, d_x=0), Edge(-30, inf, d_x=-inf), Edge(-inf, inf), not_a_number],
    )
    yield Table(
        "ndtr",
        lambda x: mp.ncdf(x),
        [everyday, small, Region("tails", lambda d: {"x": d.signs() * d.even(4, d.depth + 2)}, strict=True)],
        [Edge(0, 0.5), Edge(-inf, 0, d_x=0), Edge(inf, 1, d_x=0), not_a_number],
    )
    yield Table(
        "log_ndtr",
        log_ndtr,
        [
            everyday,
            small,
            Region("left", lambda d: {"x": -d.spread(4, 1e4)}, strict=True),
            Region("far left", lambda d: {"x": -d.spread(1e4, d.huge)}, strict=True),
            Region("right", lambda d: {"x": d.even(4, d.depth + 2)}, strict=True),
        ],
        lambda d: [
            Edge(0, -math.log(2)),
            Edge(-d.max, -inf, d_x=d.max),
            Edge(-inf, -inf, d_x=inf),
            Edge(inf, 0, d_x=0),
            not_a_number,
        ],
    )
    yield Table(
        "ndtri",
        ndtri,
        [
            Region("everyday", lambda d: {"p": d.even(0.01, 0.99)}, strict=True),
            Region("near 1/2", lambda d: {"p": d.near(0.5)}, strict=True),
            Region("lower tail", lambda d: {"p": d.spread(1e-12, 0.1)}, strict=True),
            Region("far tail", lambda d: {"p": d.spread(d.min, 1e-12)}, strict=True),
            Region("subnormal", lambda d: {"p": d.spread(d.min * d.eps, d.min)}, strict=True),
            Region("upper tail", lambda d: {"p": 1 - d.spread(d.eps, 0.1)}, strict=True),
            Region("switches", lambda d: {"p": d.around(1 / 16, 15 / 16)}, strict=True),
        ],
        [
            Edge(0.5, 0, d_p=math.sqrt(2 * math.pi)),
            *(Edge(p, z, d_p=inf) for p, z in [(0.0, -inf), (-0.0, -inf), (1, inf)]),
            *(Edge(p, nan, d_p=nan) for p in (-0.1, 1.1, inf, nan)),
        ],
    )
