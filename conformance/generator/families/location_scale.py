"""The logistic, Gumbel and double exponential distributions."""

import math
from collections.abc import Iterator

from continuous import Sample, hazard_tails, placed, straddling, tables_of
from distribution import Distribution
from draw import Draw, Points
from formulas import expit, log1p_exp
from mpmath import mp
from table import Edge, Real, Table, inf, nan


def logistic(y: Real, mu: Real, sigma: Real) -> Real:
    z = (y - mu) / sigma
    return -z - 2 * log1p_exp(-z) - mp.log(sigma)


def logistic_tails(y: Real, mu: Real, sigma: Real) -> tuple[Real, Real]:
    return expit((y - mu) / sigma), expit((mu - y) / sigma)


def gumbel(y: Real, mu: Real, beta: Real) -> Real:
    z = (y - mu) / beta
    return -z - mp.exp(-z) - mp.log(beta)


def gumbel_tails(y: Real, mu: Real, beta: Real) -> tuple[Real, Real]:
    return hazard_tails(mp.exp((mu - y) / beta))[::-1]


def skewed(y: Real, mu: Real, sigma: Real, tau: Real) -> Real:
    return mp.log(2 * tau * (1 - tau) / sigma) - 2 * (1 - tau if y < mu else tau) * abs(y - mu) / sigma


def skewed_tails(y: Real, mu: Real, sigma: Real, tau: Real) -> tuple[Real, Real]:
    outer = mp.exp(skewed(y, mu, sigma, tau)) * sigma / (2 * (1 - tau if y < mu else tau))
    return (outer, 1 - outer) if y < mu else (1 - outer, outer)


def laplace(y: Real, mu: Real, sigma: Real) -> Real:
    return -abs(y - mu) / sigma - mp.log(2 * sigma)


def laplace_tails(y: Real, mu: Real, sigma: Real) -> tuple[Real, Real]:
    return skewed_tails(y, mu, sigma, mp.mpf(0.5))


def far(d: Draw) -> Points:
    return d.signs() * d.either(d.spread(d.depth, d.ln_range), d.spread(d.ln_range, d.big))


def skews(d: Draw) -> Sample:
    return {"tau": d.either(d.even(0.05, 0.95), d.spread(1 / d.big, 0.05), 1 - d.spread(1 / d.big, 0.05))}


BAD = [(0, 0), (0, inf), (-inf, 1)]


def tables() -> Iterator[Table]:
    edges = {"lpdf": [Edge((1, 1, 1), -math.log(4), d_y=0), Edge((inf, 0, 1), nan)], "icdf": [Edge((0.5, 3, 2), 3)]}
    family = Distribution("logistic", logistic, placed(far), logistic_tails, edges=edges, more_regions=straddling())
    yield from tables_of(family, [0.5, 1, 2], BAD)

    edges = {
        "lpdf": [Edge((inf, 0, 1), -inf), Edge((-inf, 0, 1), -inf), Edge((-1e4, 0, 1), -inf)],
        "cdf": [Edge((-1e4, 0, 1), 0, d_y=0, d_beta=0)],
        "lccdf": [Edge((-1e4, 0, 1), 0, d_y=0, d_beta=0)],
    }
    regions = placed(lambda d: abs(far(d)), names=("mu", "beta"))
    family = Distribution("gumbel", gumbel, regions, gumbel_tails, edges=edges, beyond_inverse=["far tails"])
    yield from tables_of(family, [0.5, 1, 2], BAD)

    edges = {
        "lpdf": [Edge((1, 1, 2), -math.log(4), d_y=0, d_sigma=-0.5)],
        "cdf": [Edge((1, 1, 2), 0.5, d_y=0.25, d_sigma=0)],
    }
    family = Distribution(
        "double_exponential", laplace, placed(far), laplace_tails, edges=edges, more_regions=straddling()
    )
    yield from tables_of(family, [0.5, 1, 2], BAD)

    edges = {
        "lpdf": [Edge((inf, 0, 1, 0.25), -inf)],
        "cdf": [Edge((1, 1, 1, 0.25), 0.25, d_y=0.375, d_tau=1)],
        "icdf": [Edge((0.25, 3, 1, 0.25), 3)],
    }
    family = Distribution(
        "skew_double_exponential", skewed, placed(far, skews), skewed_tails, edges=edges, more_regions=straddling(skews)
    )
    yield from tables_of(family, [0.5, 1, 2, 0.25], [(0, 0, 0.5), (0, 1, 0), (0, 1, 1)])
