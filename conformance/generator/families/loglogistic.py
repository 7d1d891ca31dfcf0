"""The log-logistic distribution."""

import math
from collections.abc import Iterator

import numpy as np
from continuous import Sample, half_line, in_range, tables_of
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_density(y: Real, alpha: Real, beta: Real) -> Real:
    return mp.log(beta / alpha * (y / alpha) ** (beta - 1) / (1 + (y / alpha) ** beta) ** 2)


def tails(y: Real, alpha: Real, beta: Real) -> tuple[Real, Real]:
    return 1 / (1 + (alpha / y) ** beta), 1 / (1 + (y / alpha) ** beta)


def at(d: Draw, logit: Points, alpha: Points, beta: Points) -> Sample:
    return {"y": in_range(d, alpha * np.exp(logit / beta)), "alpha": alpha, "beta": beta}


def any_shape(d: Draw) -> Sample:
    beta = d.either(d.spread(1 / d.big, 0.3), d.spread(8, d.big**0.5))
    return at(d, d.even(-4, 4) * np.minimum(1, 3 * beta), d.spread(0.1, 10), beta)


REGIONS = [
    Region("everyday", lambda d: at(d, d.even(-4, 4), d.spread(0.1, 10), d.spread(0.4, 8))),
    Region("tails", lambda d: at(d, d.signs() * d.spread(4, 2 * d.ln_range), d.spread(0.1, 10), d.spread(0.4, 20))),
    Region("any scale", lambda d: at(d, d.even(-4, 4), d.spread(d.tiny, d.huge), d.spread(0.4, 8))),
    Region("any shape", any_shape),
]
EDGES = {
    "lpdf": [
        Edge((0, 2, 1), -math.log(2), d_y=-1, d_alpha=-0.5, d_beta=-inf),
        Edge((0, 2, 2), -inf, d_y=inf),
        Edge((0, 2, 0.5), inf, d_y=-inf),
        Edge((-1, 2, 1), nan),
    ],
    "cdf": [Edge((0, 2, 1), 0, d_y=0.5), Edge((2, 2, 3), 0.5, d_y=0.375, d_beta=0)],
    "icdf": [Edge((0.5, 2, 3), 2)],
}


def tables() -> Iterator[Table]:
    family = Distribution("loglogistic", log_density, REGIONS, tails, half_line, EDGES)
    yield from tables_of(family, [1.5, 2, 3], [(0, 1), (1, 0), (1, inf)])
