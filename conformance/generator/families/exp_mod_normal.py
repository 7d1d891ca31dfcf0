"""The exponentially modified normal distribution."""

from collections.abc import Iterator

from continuous import Sample, tables_of
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf


def excess(y: Real, mu: Real, sigma: Real, rate: Real) -> Real:
    return mp.exp(rate * (mu - y + rate * sigma**2 / 2)) * mp.ncdf((y - mu) / sigma - rate * sigma)


def log_density(y: Real, mu: Real, sigma: Real, lambda_: Real) -> Real:
    return mp.log(lambda_ * excess(y, mu, sigma, lambda_))


def tails(y: Real, mu: Real, sigma: Real, rate: Real) -> tuple[Real, Real]:
    z, shift = (y - mu) / sigma, excess(y, mu, sigma, rate)
    return mp.ncdf(z) - shift, mp.ncdf(-z) + shift


def at(d: Draw, z: Points, k: Points) -> Sample:
    sigma = d.either(d.spread(0.1, 10), d.spread(1e-6, 1e6))
    mu = d.rounded(sigma * d.choice(0, 1))
    return {"y": mu + sigma * z, "mu": mu, "sigma": sigma, "lambda": k / sigma}


def exponential(d: Draw) -> Sample:
    k = d.spread(1 / d.big, 0.1)
    return at(d, d.spread(1e-3, 100) / k, k)


REGIONS = [
    Region("everyday", lambda d: at(d, d.even(-3, 6), d.spread(0.2, 5))),
    Region("nearly normal", lambda d: at(d, d.even(-5, 5), d.spread(5, d.big))),
    Region("slow decay", lambda d: at(d, d.even(-6, 6), d.spread(1 / d.big, 0.2))),
    Region("nearly exponential", exponential),
    Region("tails", lambda d: at(d, d.signs() * d.spread(5, 1e3), d.spread(1e-2, 1e3))),
]


def tables() -> Iterator[Table]:
    edges = {"lpdf": [Edge((inf, 0, 1, 1), -inf), Edge((-inf, 0, 1, 1), -inf)]}
    family = Distribution("exp_mod_normal", log_density, REGIONS, tails, edges=edges, without=["icdf"])
    yield from tables_of(family, [0.5, 1, 2, 3], [(0, 0, 1), (0, 1, 0), (0, 1, inf)])
