"""The geometric distribution."""

from collections.abc import Iterator

import numpy as np
from continuous import Sample, hazard_tails, thinned
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_mass(y: int, theta: Real) -> Real:
    return mp.log(theta) + y * mp.log1p(-theta)


def tails(y: int, theta: Real) -> tuple[Real, Real]:
    return hazard_tails((y + 1) * -mp.log1p(-theta))


def at(means: Points, theta: Points) -> Sample:
    """The outcome that is so many `means` from 0."""
    return {"y": np.floor(means / theta), "theta": theta}


def rare(d: Draw) -> Sample:
    return at(d.spread(1e-4, 20), d.spread(1 / d.big, 1e-2))


REGIONS = [
    Region("everyday", lambda d: at(d.even(0, 4), d.even(0.05, 0.9))),
    Region("rare success", rare),
    Region("tiny chance", lambda d: {"y": d.whole(0, 9), "theta": d.spread(d.tiny, 1e-3)}),
    Region("nearly sure", lambda d: {"y": d.whole(0, 4), "theta": 1 - d.spread(4 * d.eps, 0.1)}),
    Region("far tail", lambda d: at(d.spread(10, 1e4), d.even(0.01, 0.9))),
]
EDGES = {
    "lpmf": [
        Edge((0, 1), 0, d_theta=1),
        Edge((2, 1), -inf, d_theta=-inf),
        *(Edge(args, nan, d_theta=nan) for args in [(-1, 0.5), (0.5, 0.5), (1, 0), (1, 1.5), (1, nan)]),
    ],
    "cdf": [Edge((-1, 0.5), 0), Edge((inf, 0.5), 1), Edge((0, 1), 1, d_theta=1), Edge((2, 1), 1, d_theta=0)],
    "lccdf": [Edge((2, 1), -inf)],
}


def tables() -> Iterator[Table]:
    yield from Distribution("geometric", log_mass, [*map(thinned, REGIONS)], tails, lambda _: (0, inf), EDGES).tables()
