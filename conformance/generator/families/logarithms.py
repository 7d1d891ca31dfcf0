"""logaddexp, logit, xlogy and lchoose."""

import math
from collections.abc import Iterator

import numpy as np
from formulas import lgamma, log1p_exp
from mpmath import mp
from table import Edge, Region, Table, inf, nan


def tables() -> Iterator[Table]:
    yield Table(
        "logaddexp",
        lambda a, b: max(a, b) + log1p_exp(-abs(a - b)),
        [
            Region("everyday", lambda d: {"a": d.even(-5, 5), "b": d.even(-5, 5)}),
            Region("far apart", lambda d: {"a": d.signs() * d.spread(d.tiny, 1), "b": -d.spread(5, d.ln_range)}),
            Region("large", lambda d: {"a": (a := d.signs() * d.spread(50, d.big)), "b": a + d.even(-9, 9)}),
        ],
        [
            Edge((0, 0), math.log(2), d_a=0.5, d_b=0.5),
            *(Edge((x, x), x, d_a=0.5, d_b=0.5) for x in (inf, -inf, 1e30)),
            *(Edge((a, b), a, d_a=1, d_b=0) for a, b in [(2, -inf), (inf, 2), (inf, -inf)]),
            Edge((-inf, 2), 2, d_a=0, d_b=1),
            *(Edge(args, nan, d_a=nan, d_b=nan) for args in [(nan, 1), (inf, nan)]),
        ],
    )
    yield Table(
        "logit",
        lambda p: mp.log(p / (1 - p)),
        [
            Region("everyday", lambda d: {"p": d.even(0.02, 0.98)}, strict=True),
            Region("near 0", lambda d: {"p": d.spread(d.min, 0.1)}, strict=True),
            Region("near 1/2", lambda d: {"p": d.near(0.5)}, strict=True),
            Region("near 1", lambda d: {"p": 1 - d.spread(d.eps, 0.1)}, strict=True),
            Region("switch", lambda d: {"p": d.around(1 / 3)}, strict=True),
        ],
        [
            Edge(0.5, 0, d_p=4),
            *(Edge(p, value, d_p=inf) for p, value in [(0.0, -inf), (-0.0, -inf), (1, inf)]),
            *(Edge(p, nan) for p in (-0.5, 1.5, inf, -inf, nan)),
        ],
    )
    yield Table(
        "xlogy",
        lambda x, y: x * mp.log(y),
        [
            Region("everyday", lambda d: {"x": d.even(-5, 5), "y": d.spread(0.1, 10)}, strict=True),
            Region("any size", lambda d: {"x": d.spread(d.tiny, d.huge), "y": d.spread(d.tiny, d.huge)}, strict=True),
        ],
        [
            *(Edge((0, y), 0, d_y=0) for y in (0, -1, inf)),
            Edge((0, 2), 0, d_x=math.log(2), d_y=0),
            Edge((2, 0), -inf, d_x=-inf, d_y=inf),
            Edge((-2, inf), -inf, d_y=0),
            *(Edge(args, nan) for args in [(0, nan), (nan, 1), (1, -1), (inf, 1)]),
        ],
    )
    yield Table(
        "lchoose",
        lambda n, k: lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1),
        [
            Region("everyday", lambda d: {"n": (n := d.spread(0.5, 50)), "k": n * d.even(0.05, 0.95)}),
            Region("whole", lambda d: {"n": (n := np.round(d.spread(2, d.big))), "k": d.whole(1, n - 1)}),
            Region("few of many", lambda d: {"n": d.spread(30, d.huge), "k": d.spread(0.1, 20)}),
            Region("all but a few", lambda d: {"n": (n := d.spread(30, 1e4)), "k": n - d.spread(0.01, 20)}),
            Region("small k", lambda d: {"n": d.spread(1, 1e4), "k": d.spread(d.tiny, 0.5)}),
            Region("both small", lambda d: {"n": (n := d.spread(1 / d.big, 2)), "k": n * d.even(0.01, 0.99)}),
            Region("switch", lambda d: {"n": [1] * 3 + [9] * 3, "k": d.around(0.5, 0.5)}),
        ],
        [
            Edge((3, 0), 0, d_n=0, d_k=11 / 6),
            Edge((3, 3), 0, d_n=11 / 6, d_k=-11 / 6),
            Edge((0, 0), 0, d_n=0, d_k=0),
            Edge((inf, 0), 0),
            *(Edge((inf, k), inf) for k in (0.25, 2)),
            *(Edge(args, -inf, d_n=0, d_k=0) for args in [(3, 4), (3, -1), (-1, 0), (-2, -1), (3, inf), (3, 3.5)]),
            *(Edge(args, nan) for args in [(nan, 0), (nan, -1), (nan, 2), (3, nan), (inf, inf)]),
        ],
    )
