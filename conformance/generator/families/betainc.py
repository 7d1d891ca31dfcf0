"""The incomplete beta function, its logs and its inverse."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from draw import Draw, Points
from incomplete import beta_quantile, beta_tails, ln_tail
from table import Edge, Region, Table, inf, nan

Sample = dict[str, Any]


def either_way(d: Draw, a: Any, b: Any, x: Any) -> Sample:
    """Half of the points mirrored, where 1 - x keeps enough of x."""
    mirror = (d.signs() > 0) & (x > 64 * d.eps)
    return {"a": np.where(mirror, b, a), "b": np.where(mirror, a, b), "x": d.inside_unit(np.where(mirror, 1 - x, x))}


def bulk(d: Draw, a: Points, b: Points, width: float) -> Sample:
    return either_way(d, a, b, d.beta_bulk(a, b, width))


def by_switch(d: Draw, a: Points, b: Points, factor: Any) -> Sample:
    """At a multiple of the odds at which the tails change places."""
    return either_way(d, a, b, 1 / (1 + (b + 1) / (a + 1) / factor))


def by_uniform_switch(d: Draw) -> Sample:
    a, b = d.spread(500, 1e5), d.spread(500, 1e5)
    return by_switch(d, a, b, np.exp(-d.even(3.2, 3.7) * np.sqrt(1 / a + 1 / b)))


def by_size_switch(d: Draw) -> Sample:
    size, ratio = d.by_type(400, 100) * d.even(0.97, 1.03), d.spread(1, 1e3)
    return bulk(d, size * (1 + 1 / ratio), size * (1 + ratio), 3.6)


def past_the_mean(d: Draw) -> Sample:
    b = d.spread(1e3, d.max / 1e10)
    return {"a": d.spread(1e-3, 50), "b": b, "x": d.spread(0.05, 70) / b}


REGIONS = [
    Region("everyday", lambda d: {"a": d.spread(0.3, 50), "b": d.spread(0.3, 50), "x": d.even(0, 1)}),
    Region("whole shapes", lambda d: {"a": d.whole(1, 6), "b": d.whole(1, 6), "x": d.even(0, 1)}),
    Region("nearly whole", lambda d: either_way(d, d.spread(0.1, 9), d.near(1, 2, 3), d.even(0, 1))),
    Region("small shapes", lambda d: {"a": d.spread(1e-8, 1), "b": d.spread(1e-8, 1), "x": d.even(0, 1)}),
    Region("tiny shapes", lambda d: either_way(d, d.spread(d.tiny, 1e-8), d.spread(d.tiny, 100), d.even(0, 1))),
    Region("medium shapes", lambda d: bulk(d, d.spread(10, 1e3), d.spread(10, 1e3), 5)),
    Region("large shapes", lambda d: bulk(d, d.spread(100, 1e6), d.spread(100, 1e6), 8)),
    Region("huge shapes", lambda d: bulk(d, d.spread(d.big, 1e5 * d.big), d.spread(d.big, 1e5 * d.big), 8)),
    Region("lopsided", lambda d: bulk(d, d.spread(0.5, 10), d.spread(1e3, 1e6), 2.5)),
    Region("one huge shape", past_the_mean),
    Region("small x", lambda d: {"a": d.spread(1e-3, 3), "b": d.spread(1e-3, 1e3), "x": d.spread(d.min, 1e-3)}),
    Region("change of tail", lambda d: by_switch(d, d.spread(1e-3, 9), d.spread(1e-3, 1e4), d.even(0.97, 1.03))),
    Region("shape near 1", lambda d: by_switch(d, d.near(1), d.spread(1e-3, 1e4), d.spread(0.3, 3))),
    Region("edge of the mean", by_uniform_switch),
    Region("edge of large", by_size_switch),
]
FAR_TAILS = Region("far tails", lambda d: either_way(d, d.spread(1e3, d.huge), d.spread(1e-6, d.huge), d.even(0, 1)))

OUTSIDE = [(-1, 2, 0.5), (2, -1, 0.5), (2, 3, -0.1), (2, 3, 1.1), (nan, 3, 0), (2, nan, 1), (2, 3, nan)]
NO_LIMIT = [(0, 0, 0.5), (inf, inf, 0.5)]
INVALID = [Edge(args, nan) for args in OUTSIDE + NO_LIMIT]
# With the density, at x = 0.
AT_ZERO: list[tuple[tuple[float, float, float], float]] = [((0.5, 3, 0), inf), ((1, 3, 0), 3), ((2, 3, 0), 0)]
ALL_BELOW = [(0, 3, 0.5), (2, inf, 0.5), (0, inf, 0.5), (2, 0, 1), (inf, 3, 1)]


def edges(empty: float, full: float, sign: int) -> list[Edge]:
    """For the lower tail or its log if `sign` is 1, else for the upper."""
    below, above = (empty, full)[::sign]
    at_ends: list[tuple[Any, float, float]] = [((a, b, 0), below, sign * density) for (a, b, _), density in AT_ZERO]
    at_ends += [((b, a, 1), above, sign * density) for (a, b, _), density in AT_ZERO]
    return [
        *(Edge(args, value, d_a=0, d_b=0, d_x=sign * inf if value == -inf else d_x) for args, value, d_x in at_ends),
        *(Edge(args, above) for args in ALL_BELOW),
        *(Edge((b, a, 1 - x), below) for a, b, x in ALL_BELOW),
        *INVALID,
    ]


def with_root(d: Draw, a: Points, b: Points, x: Points) -> Sample:
    """The problems whose roots are about x."""
    return {"a": a, "b": b, "p": d.inside_unit([float(beta_tails(*args)[0]) for args in zip(a, b, x, strict=True)])}


def both_tails(d: Draw) -> Points:
    return d.either(d.even(0, 1), d.spread(d.tiny, 0.1), 1 - d.spread(d.eps, 0.1))


INVERSE_REGIONS = [
    Region("everyday", lambda d: {"a": d.spread(0.3, 1e3), "b": d.spread(0.3, 1e3), "p": d.even(0, 1)}),
    Region("lower tail", lambda d: {"a": d.spread(1, 1e3), "b": d.spread(0.3, 1e3), "p": d.spread(d.tiny, 1e-3)}),
    Region("upper tail", lambda d: {"a": d.spread(0.1, 99), "b": d.spread(1, 1e4), "p": 1 - d.spread(d.eps, 0.1)}),
    Region("small shapes", lambda d: with_root(d, d.spread(1e-4, 1), d.spread(1e-4, 9), d.spread(1e-9, 0.3))),
    Region("lopsided", lambda d: {"a": d.spread(1, 30), "b": d.spread(1e3, d.big), "p": both_tails(d)}),
    Region("large shapes", lambda d: {"a": d.spread(1e3, d.big), "b": d.spread(1e3, d.big), "p": both_tails(d)}),
    Region(
        "nearly normal",
        lambda d: {"a": d.spread(1, 999) / d.eps, "b": d.spread(9, 1e4) / d.eps, "p": both_tails(d)},
    ),
]
INVERSE_EDGES = [
    *(Edge((a, b, 0), 0, d_a=0, d_b=0, d_p=1 / density if density else inf) for (a, b, _), density in AT_ZERO),
    *(Edge((b, a, 1), 1, d_a=0, d_b=0, d_p=1 / density if density else inf) for (a, b, _), density in AT_ZERO),
    *(Edge(args, 0) for args in [(0, 3, 0.5), (2, inf, 0.5), (1e-9, 3, 0.5)]),
    *(Edge(args, 1) for args in [(2, 0, 0.5), (inf, 3, 0.5), (3, 1e-9, 0.5)]),
    *INVALID,
]


def tables() -> Iterator[Table]:
    halves = [Edge((shape, shape, 0.5), 0.5) for shape in (1e-30, 1e8, 1e15, 3e38)]
    for op, reference, regions, cases in (
        ("betainc", lambda a, b, x: beta_tails(a, b, x)[0], REGIONS, edges(0, 1, 1) + halves),
        ("betaincc", lambda a, b, x: beta_tails(a, b, x)[1], REGIONS, edges(0, 1, -1) + halves),
        ("log_betainc", lambda a, b, x: ln_tail(*beta_tails(a, b, x)), [*REGIONS, FAR_TAILS], edges(-inf, 0, 1)),
        (
            "log_betaincc",
            lambda a, b, x: ln_tail(*beta_tails(a, b, x)[::-1]),
            [*REGIONS, FAR_TAILS],
            edges(-inf, 0, -1),
        ),
    ):
        yield Table(op, reference, regions, cases, seed_name="betainc")
    yield Table("betaincinv", lambda a, b, p: beta_quantile(a, b, p)[0], INVERSE_REGIONS, INVERSE_EDGES)
