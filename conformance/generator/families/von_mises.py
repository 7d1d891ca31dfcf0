"""The von Mises distribution."""

import math
from collections.abc import Iterator

from continuous import Sample, thinned
from draw import Draw
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_density(y: Real, mu: Real, kappa: Real) -> Real:
    return kappa * mp.cos(y - mu) - mp.log(2 * mp.pi * mp.besseli(0, kappa))


def concentrated(d: Draw) -> Sample:
    kappa, mu = d.spread(20, d.big), d.choice(0, 0, 1)
    return {"y": mu + d.even(-4, 4) / kappa**0.5, "mu": mu, "kappa": kappa}


REGIONS = [
    Region("everyday", lambda d: {"y": d.even(-4, 4), "mu": d.even(-3, 3), "kappa": d.spread(0.1, 20)}),
    Region("nearly uniform", lambda d: {"y": d.even(-4, 4), "mu": d.even(-3, 3), "kappa": d.spread(d.tiny, 0.1)}),
    Region("concentrated", concentrated),
    Region("switch", lambda d: {"y": d.even(-0.5, 0.5), "mu": 0, "kappa": d.even(5, 10)}),
    Region("many turns", lambda d: {"y": d.spread(10, 1e4), "mu": d.even(-3, 3), "kappa": d.spread(0.1, d.big)}),
]
EDGES = [
    Edge((1, 1, 0), -math.log(2 * math.pi), d_y=0, d_mu=0, d_kappa=1),
    *(Edge(args, nan) for args in [(inf, 0, 1), (0, inf, 1), (0, 0, -1), (0, 0, inf), (0, 0, nan)]),
]


def tables() -> Iterator[Table]:
    yield Table("von_mises_lpdf", log_density, [*map(thinned, REGIONS)], EDGES)
