"""The beta distribution."""

import math
from collections.abc import Iterator

from distribution import Distribution
from draw import Draw, Points
from formulas import lbeta
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_density(y: Real, alpha: Real, beta: Real) -> Real:
    return (alpha - 1) * mp.log(y) + (beta - 1) * mp.log1p(-y) - lbeta(alpha, beta)


def bulk(d: Draw, alpha: Points, beta: Points) -> dict[str, Points]:
    return {"y": d.beta_bulk(alpha, beta, 4), "alpha": alpha, "beta": beta}


def anywhere(d: Draw, low: float, high: float) -> dict[str, Points]:
    return {"y": d.inside_unit(d.even(0, 1)), "alpha": d.spread(low, high), "beta": d.spread(low, high)}


def ends(d: Draw) -> Points:
    return d.either(d.spread(d.min, 1e-3), 1 - d.spread(d.eps, 1e-3))


REGIONS = [
    Region("everyday", lambda d: anywhere(d, 0.1, 50)),
    Region("concentrated", lambda d: bulk(d, d.spread(1e3, 1e6), d.spread(1e3, 1e6))),
    Region("lopsided", lambda d: bulk(d, d.spread(0.5, 10), d.spread(1e3, d.big))),
    Region("tiny shapes", lambda d: anywhere(d, d.tiny, 0.1)),
    Region("near the ends", lambda d: anywhere(d, 0.1, 50) | {"y": ends(d)}),
]
DENSITY_REGIONS = [
    Region("huge shapes", lambda d: bulk(d, d.spread(1e6, 1e4 * d.big), d.spread(1e6, 1e4 * d.big))),
    Region(
        "shapes near 1", lambda d: {"y": d.either(d.even(0.01, 0.99), ends(d)), "alpha": d.near(1), "beta": d.near(1)}
    ),
    Region("any size", lambda d: anywhere(d, d.tiny, d.huge) | {"y": d.either(d.even(0.01, 0.99), ends(d))}),
    Region("extreme", lambda d: anywhere(d, d.min, d.max / 1e4)),
]
DENSITY_EDGES = [
    Edge((0, 1, 3), math.log(3), d_y=-2, d_alpha=-inf, d_beta=1 / 3),
    Edge((1, 3, 1), math.log(3), d_y=2, d_alpha=1 / 3, d_beta=-inf),
    Edge((1, 1, 1), 0),
    Edge((0, 2, 2), -inf, d_y=inf),
    Edge((1, 2, 2), -inf, d_y=-inf),
    Edge((0, 0.5, 1), inf),
    Edge((1, 2, 0.5), inf),
    *(Edge(args, nan, d_alpha=nan) for args in [(1.5, 1, 2), (-0.5, 1, 2), (nan, 1, 2), (0.5, 0, 2), (0.5, 1, inf)]),
]


def tables() -> Iterator[Table]:
    yield from Distribution(
        "beta",
        log_density,
        REGIONS,
        support=lambda alpha, beta: (0, 1),
        edges={"lpdf": DENSITY_EDGES},
        more_regions={"lpdf": DENSITY_REGIONS},
    ).tables()
