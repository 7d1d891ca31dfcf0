"""The normal distribution and its kin."""

import math
from collections.abc import Iterator

import numpy as np
from continuous import Sample, half_line, in_range, placed, straddling, tables_of
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf


def std_normal(y: Real) -> Real:
    return -(y * y + mp.log(2 * mp.pi)) / 2


def std_tails(y: Real) -> tuple[Real, Real]:
    smaller = mp.ncdf(-abs(y))
    return (smaller, 1 - smaller) if y < 0 else (1 - smaller, smaller)


def normal(y: Real, mu: Real, sigma: Real) -> Real:
    return std_normal((y - mu) / sigma) - mp.log(sigma)


def normal_tails(y: Real, mu: Real, sigma: Real) -> tuple[Real, Real]:
    return std_tails((y - mu) / sigma)


def lognormal(y: Real, mu: Real, sigma: Real) -> Real:
    return normal(mp.log(y), mu, sigma) - mp.log(y)


def skew_normal(y: Real, xi: Real, omega: Real, alpha: Real) -> Real:
    return normal(y, xi, omega) + mp.log(2 * mp.ncdf(alpha * (y - xi) / omega))


def far(d: Draw) -> Points:
    return d.signs() * d.spread(d.depth, d.big)


def logged(d: Draw, z: Points, mu: Points, sigma: Points) -> Sample:
    return {"y": in_range(d, np.exp(mu + sigma * z)), "mu": mu, "sigma": sigma}


STANDARD = [
    Region("everyday", lambda d: {"y": d.even(-4, 4)}),
    Region("centre", lambda d: {"y": d.signs() * d.spread(d.tiny, 0.1)}),
    Region("tails", lambda d: {"y": d.signs() * d.spread(3, d.depth)}),
    Region("far tails", lambda d: {"y": far(d)}),
]
LOGNORMAL = [
    Region("everyday", lambda d: logged(d, d.even(-4, 4), d.even(-3, 3), d.spread(0.1, 3))),
    Region("narrow", lambda d: logged(d, d.even(-4, 4), d.even(-1, 1), d.spread(d.eps**0.5, 0.1))),
    Region("wide", lambda d: logged(d, d.even(-2, 2), d.even(-1, 1), d.spread(3, d.ln_range / 3))),
    Region("tails", lambda d: logged(d, d.signs() * d.spread(3, 100), d.even(-3, 3), d.spread(0.1, 0.7))),
    Region("any scale", lambda d: logged(d, d.even(-15, 15), d.even(-0.8, 0.8) * d.ln_range, d.spread(0.1, 1))),
]
SKEW = placed(
    far,
    lambda d: {"alpha": d.signs() * d.either(d.spread(0.1, 10), d.spread(d.eps**2, 0.1), d.spread(10, d.big))},
    ("xi", "omega"),
)
BAD = [(0, 0), (0, -1), (0, inf), (inf, 1)]


def tables() -> Iterator[Table]:
    edges = {"lpdf": [Edge(inf, -inf), Edge(-inf, -inf)], "cdf": [Edge(0, 0.5)], "icdf": [Edge(0.5, 0)]}
    family = Distribution("std_normal", std_normal, STANDARD, std_tails, edges=edges, beyond_inverse=["far tails"])
    yield from tables_of(family, [0.5], [])

    edges = {"lpdf": [Edge((inf, 0, 1), -inf), Edge((2, 2, 1), -math.log(math.tau) / 2, d_y=0, d_sigma=-1)]}
    family = Distribution(
        "normal",
        normal,
        placed(far),
        normal_tails,
        edges=edges,
        more_regions=straddling(),
        beyond_inverse=["far tails"],
    )
    yield from tables_of(family, [0.5, 1, 2], BAD)

    edges = {"lpdf": [Edge((0, 0, 1), -inf), Edge((inf, 0, 1), -inf)], "lccdf": [Edge((0, 0, 1), 0, d_y=0)]}
    family = Distribution(
        "lognormal", lognormal, LOGNORMAL, lambda y, *rest: normal_tails(mp.log(y), *rest), half_line, edges
    )
    yield from tables_of(family, [0.5, 1, 2], BAD)

    edges = {"lpdf": [Edge((inf, 0, 1, 0), -inf), Edge((-inf, 0, 1, 2), -inf)]}
    family = Distribution("skew_normal", skew_normal, SKEW, edges=edges)
    yield from tables_of(family, [0.5, 1, 2, 3], [(0, 0, 1), (0, 1, inf)])
