"""The incomplete gamma function, its logs and its inverse."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from draw import Draw, Points
from incomplete import gamma_quantile, gamma_tails, ln_tail
from table import Edge, Region, Table, inf, nan

Sample = dict[str, Any]


def bulk(d: Draw, a: Points, width: float) -> Sample:
    return {"a": a, "x": a * np.exp(d.even(-width, width) / np.sqrt(a))}


def by_switch(d: Draw, a: Points) -> Sample:
    return {"a": a, "x": np.maximum(a, 0.5) + d.even(0.95, 1.05)}


def times(a: Points, factor: Points) -> Sample:
    return {"a": a, "x": a * factor}


REGIONS = [
    Region("everyday", lambda d: {"a": d.spread(0.3, 50), "x": d.spread(0.1, 60)}),
    Region("whole shape", lambda d: {"a": d.whole(1, 6), "x": d.even(0, 12)}),
    Region("nearly whole", lambda d: {"a": d.near(1, 2, 3), "x": d.even(0, 6)}),
    Region("small shape", lambda d: {"a": d.spread(1e-8, 1), "x": d.spread(1e-3, 60)}),
    Region("tiny shape", lambda d: {"a": d.spread(d.min / d.eps, 1e-8), "x": d.spread(1e-3, 60)}),
    Region("medium shape", lambda d: bulk(d, d.spread(10, 300), 5)),
    Region("large shape", lambda d: bulk(d, d.spread(100, 1e6), 10)),
    Region("huge shape", lambda d: bulk(d, d.spread(d.big, d.big**2), 10)),
    Region("small x", lambda d: {"a": d.spread(1e-3, 3), "x": d.spread(d.min, 1e-3)}),
    Region("change of tail", lambda d: by_switch(d, d.spread(1e-2, 30))),
    Region("edge of the mean", lambda d: times(d.spread(32, 500), d.either(d.even(0.6, 0.63), d.even(1.5, 1.53)))),
    Region("edge of large", lambda d: times(d.by_type(64, 32) * d.even(0.98, 1.02), d.even(0.6, 1.55))),
]
FAR_TAILS = [
    Region("far tails", lambda d: times(d.spread(1e3, d.huge), d.spread(0.1, 10))),
    Region("any size", lambda d: {"a": d.spread(d.tiny, d.huge), "x": d.spread(d.tiny, d.huge)}),
    Region("largest x", lambda d: {"a": d.spread(1e-3, 10), "x": d.spread(d.max / 1e4, d.max / 8)}),
]

OUTSIDE = [(-1, 0.5), (2, -1), (nan, 0), (nan, 0.5), (2, nan)]
# With the density.
AT_ZERO = [(0.5, inf), (1, 1), (2, 0)]


def edges(empty: float, full: float, sign: int) -> list[Edge]:
    """For the lower tail or its log if `sign` is 1, else for the upper."""
    below, above = (empty, full)[::sign]
    return [
        *(Edge((a, 0), below, d_a=0, d_x=inf if below == -inf else sign * density) for a, density in AT_ZERO),
        Edge((2, inf), above, d_a=0, d_x=-1 if above == -inf else 0),
        *(Edge((0, x), above) for x in (0.5, 3, inf)),
        Edge((inf, 3), below),
        *(Edge(args, nan) for args in [*OUTSIDE, (0, 0), (inf, inf)]),
    ]


def both_tails(d: Draw) -> Points:
    return d.either(d.even(0, 1), d.spread(d.tiny, 0.1), 1 - d.spread(d.eps, 0.1))


def with_root(d: Draw, a: Points, x: Points) -> Sample:
    """The problems whose roots are about x."""
    return {"a": a, "p": d.inside_unit([float(gamma_tails(*args)[0]) for args in zip(a, x, strict=True)])}


INVERSE_REGIONS = [
    Region("everyday", lambda d: {"a": d.spread(0.3, 1e3), "p": d.even(0, 1)}),
    Region("lower tail", lambda d: {"a": d.spread(1, 1e3), "p": d.spread(d.tiny, 1e-3)}),
    Region("upper tail", lambda d: {"a": d.spread(0.1, 1e3), "p": 1 - d.spread(d.eps, 0.1)}),
    Region("small shape", lambda d: with_root(d, d.spread(1e-4, 1), d.spread(1e-12, 3))),
    Region("large shape", lambda d: {"a": d.spread(1e3, 1 / d.eps), "p": both_tails(d)}),
    Region("nearly normal", lambda d: {"a": d.spread(1, 999) / d.eps, "p": both_tails(d)}),
]
INVERSE_EDGES = [
    *(Edge((a, 0), 0, d_a=0, d_p=1 / density if density else inf) for a, density in AT_ZERO),
    Edge((2, 1), inf, d_p=inf),
    Edge((0, 0.5), 0),
    Edge((1e-9, 0.5), 0),
    Edge((inf, 0.5), inf),
    *(Edge(args, nan) for args in [*OUTSIDE, (2, 1.5)]),
]


def tables() -> Iterator[Table]:
    for op, reference, regions, cases in (
        ("gammainc", lambda a, x: gamma_tails(a, x)[0], REGIONS, edges(0, 1, 1)),
        ("gammaincc", lambda a, x: gamma_tails(a, x)[1], REGIONS, edges(0, 1, -1)),
        ("log_gammainc", lambda a, x: ln_tail(*gamma_tails(a, x)), REGIONS + FAR_TAILS, edges(-inf, 0, 1)),
        ("log_gammaincc", lambda a, x: ln_tail(*gamma_tails(a, x)[::-1]), REGIONS + FAR_TAILS, edges(-inf, 0, -1)),
    ):
        yield Table(op, reference, regions, cases, seed_name="gammainc")
    yield Table("gammaincinv", lambda a, p: gamma_quantile(a, p), INVERSE_REGIONS, INVERSE_EDGES)
