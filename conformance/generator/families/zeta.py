"""The Hurwitz zeta function and polygamma."""

import math
from collections.abc import Iterator

import numpy as np
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan

from families.log_gamma import digamma


def zeta(s: Real, q: Real) -> Real:
    """The series, and Euler-Maclaurin from so far out that it converges fast. mpmath's own tolerance is absolute."""
    total = mp.mpf(0)
    while q < s + mp.prec / 4:
        term = q**-s
        total, q = total + term, q + 1
        if q > 1 and term * (1 + q / (s - 1)) < mp.eps * abs(total):
            return total
    term, j = q**-s, 1
    total += term * (q / (s - 1) + 0.5)
    term *= s / (2 * q)
    while abs(correction := mp.bernoulli(2 * j) * term) > mp.eps * abs(total):
        total += correction
        term *= (s + 2 * j - 1) * (s + 2 * j) / (q * q * (2 * j + 1) * (2 * j + 2))
        j += 1
    return total


def polygamma(n: int, x: Real) -> Real:
    return (-1) ** (n + 1) * mp.factorial(n) * zeta(mp.mpf(n + 1), x) if n else digamma(x)


def in_range(d: Draw, n: Points) -> dict[str, Points]:
    """Where `n! / x^n` neither overflows nor underflows."""
    return {"n": n, "x": n / math.e * np.exp(d.even(-0.9, 0.9) * d.ln_range / (n + 1))}


def powers(d: Draw, s: Points) -> dict[str, Points]:
    return {"s": s, "q": np.exp(d.even(-1, 1) * d.ln_range / s)}


POLYGAMMA_REGIONS = [
    Region("orders 0 to 4", lambda d: {"n": d.whole(0, 4), "x": d.spread(0.05, 30)}, strict=True),
    Region("orders 1 to 4, any size", lambda d: in_range(d, d.whole(1, 4)), strict=True),
    Region("orders 5 to 8", lambda d: {"n": d.whole(5, 8), "x": d.spread(0.1, 30)}),
    Region("orders 9 to 30", lambda d: {"n": d.whole(9, 30), "x": d.spread(0.5, 100)}),
    Region("orders 5 to 30, any size", lambda d: in_range(d, d.whole(5, 30))),
    Region("high orders", lambda d: in_range(d, np.round(d.spread(30, 1e5)))),
    Region("switches", lambda d: {"n": np.repeat([2, 4, 8, 9], 3), "x": np.tile(d.around(1), 4)}),
    Region("negative", lambda d: {"n": d.whole(0, 12), "x": -d.spread(0.01, 100)}),
    Region("negative halves", lambda d: {"n": d.whole(1, 25), "x": -d.whole(0, 30) - 0.5}),
    Region("near poles", lambda d: {"n": d.whole(1, 4), "x": d.near(0, -1, -2, -7)}),
]
POLYGAMMA_EDGES = [
    *(Edge((n, x), inf) for n in (1, 3, 11) for x in (0.0, -0.0, -1, -400, -1e30)),
    *(Edge((n, x), value, d_x=inf) for n in (0, 2, 12) for x, value in [(0.0, -inf), (-0.0, inf)]),
    *(Edge((n, x), nan, d_x=nan) for n in (0, 2, 12) for x in (-3, -inf, nan)),
    *(Edge((n, inf), 0, d_x=0) for n in (1, 2, 9)),
    *(Edge((n, 1.5), nan, d_x=nan) for n in (-1, 1.5, inf, nan)),
    *(Edge((n, x), value) for n, x, value in [(200, 1, -inf), (201, -0.5, inf), (200, -7.25, inf), (200, -7.75, -inf)]),
    Edge((3, -inf), nan),
    Edge((1e30, 1), -inf),
    Edge((1e30, 1e30), 0),
]
ZETA_REGIONS = [
    Region("everyday", lambda d: {"s": 1 + d.spread(0.01, 20), "q": d.spread(0.1, 50)}),
    Region("near the pole", lambda d: {"s": 1 + d.spread(d.eps, 0.01), "q": d.spread(d.tiny, d.huge)}),
    Region("any q", lambda d: powers(d, 1 + d.spread(0.01, 20))),
    Region("large s", lambda d: powers(d, d.spread(20, d.big))),
    Region("most terms", lambda d: {"s": (s := d.spread(2, d.by_type(150, 30))), "q": s * d.even(0.05, 1.5)}),
    Region("Riemann's", lambda d: {"s": 1 + d.spread(0.01, 60), "q": 1}),
]
ZETA_EDGES = [
    Edge((2, 1), math.pi**2 / 6),
    Edge((2, -0.5), 4 + math.pi**2 / 2, d_s=nan),
    Edge((3, -1.5), 0.11810202582086371, d_q=-3 * (16 + 16 / 81 + math.pi**4 / 6)),
    Edge((1, 2), inf, d_s=-inf),
    *(Edge((s, q), inf) for s in (2, 2.5, 3) for q in (0.0, -0.0, -2)),
    *(
        Edge((s, q), value, d_s=0)
        for s, q, value in [(2, inf, 0), (inf, 2, 0), (inf, 1, 1), (1e30, 2, 0), (1e30, 1, 1)]
    ),
    Edge((inf, 0.5), inf),
    Edge((1e30, 0.5), inf),
    *(Edge(args, nan, d_s=nan, d_q=nan) for args in [(0.5, 1), (2.5, -0.5), (2, -inf), (nan, 1), (2, nan)]),
]


def tables() -> Iterator[Table]:
    yield Table("polygamma", polygamma, POLYGAMMA_REGIONS, POLYGAMMA_EDGES)
    yield Table("zeta", zeta, ZETA_REGIONS, ZETA_EDGES)
