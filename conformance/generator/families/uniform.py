"""The uniform distribution."""

import math
from collections.abc import Iterator
from typing import Any

from continuous import Sample, tables_of
from distribution import Distribution
from draw import Draw
from mpmath import mp
from table import Edge, Real, Region, Table, inf


def log_density(y: Real, alpha: Real, beta: Real) -> Real:
    return -mp.log(beta - alpha)


def tails(y: Real, alpha: Real, beta: Real) -> tuple[Real, Real]:
    return (y - alpha) / (beta - alpha), (beta - y) / (beta - alpha)


def at(share: Any, alpha: Any, beta: Any) -> Sample:
    return {"y": (1 - share) * alpha + share * beta, "alpha": alpha, "beta": beta}


def below_zero(d: Draw) -> Sample:
    alpha = -d.spread(1, d.huge)
    return {"y": alpha * d.spread(d.tiny, 0.1), "alpha": alpha, "beta": 0}


REGIONS = [
    Region("everyday", lambda d: at(d.even(0.01, 0.99), d.even(-5, 1), d.even(1.5, 5))),
    Region("near the bottom", lambda d: at(d.spread(d.tiny, 0.1), 0, d.spread(d.tiny, d.huge))),
    Region("near the top", below_zero),
    Region("widest", lambda d: at(d.even(0.01, 0.99), -d.max * d.even(0.3, 0.9), d.max * d.even(0.3, 0.9))),
]
EDGES = {
    "lpdf": [
        *(Edge((y, 1, 3), -math.log(2), d_y=0, d_alpha=0.5, d_beta=-0.5) for y in (1, 3)),
        *(Edge((y, 1, 3), -inf) for y in (-inf, 0, 4)),
    ],
    "cdf": [Edge((1, 1, 3), 0, d_y=0.5, d_alpha=-0.5, d_beta=0), Edge((3, 1, 3), 1, d_y=0.5, d_alpha=0, d_beta=-0.5)],
    "icdf": [Edge((0, 1, 3), 1, d_p=2, d_alpha=1, d_beta=0), Edge((1, 1, 3), 3, d_p=2, d_alpha=0, d_beta=1)],
}


def tables() -> Iterator[Table]:
    family = Distribution("uniform", log_density, REGIONS, tails, lambda alpha, beta: (alpha, beta), EDGES)
    yield from tables_of(family, [1.5, 1, 3], [(1, 1), (2, 1), (-inf, 2)])
