"""Families with a simple cumulative hazard: exponential, Rayleigh, Weibull, Fréchet and Pareto."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from continuous import Sample, half_line, hazard_tails, in_range, tables_of
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def exponential(y: Real, beta: Real) -> Real:
    return mp.log(beta) - beta * y


def rayleigh(y: Real, sigma: Real) -> Real:
    return mp.log(y / sigma**2) - (y / sigma) ** 2 / 2


def weibull(y: Real, alpha: Real, sigma: Real) -> Real:
    return mp.log(alpha / sigma) + (alpha - 1) * mp.log(y / sigma) - (y / sigma) ** alpha


def frechet(y: Real, alpha: Real, sigma: Real) -> Real:
    return mp.log(alpha / sigma) - (alpha + 1) * mp.log(y / sigma) - (y / sigma) ** -alpha


def pareto(y: Real, y_min: Real, alpha: Real) -> Real:
    return mp.log(alpha / y) + alpha * mp.log(y_min / y)


def lomax(y: Real, mu: Real, lambda_: Real, alpha: Real) -> Real:
    return mp.log(alpha / lambda_) - (alpha + 1) * mp.log1p((y - mu) / lambda_)


def regions(at: Callable[[Draw, Points, Points, Points], Sample], shaped: bool = True) -> list[Region]:
    """`at` gives the point with a log hazard, a scale and a shape."""

    def region(name: str, ln_h: Callable[[Draw], Points], wide: bool = False) -> Region:
        return Region(
            name, lambda d: at(d, ln_h(d), d.spread(d.tiny, d.huge) if wide else d.spread(0.1, 10), d.spread(0.3, 8))
        )

    def any_shape(d: Draw) -> Sample:
        shape = d.either(d.spread(1 / d.big, 0.3), d.spread(8, d.big**0.5))
        return at(d, d.even(-5, 2) * np.minimum(1, 3 * shape), d.spread(0.1, 10), shape)

    return [
        region("everyday", lambda d: d.even(-3, 2)),
        region("small hazard", lambda d: -d.spread(3, 2 * d.ln_range), wide=True),
        region("large hazard", lambda d: d.spread(2, math.log(d.big))),
        region("any scale", lambda d: d.even(-3, 2), wide=True),
        *([Region("any shape", any_shape)] if shaped else []),
    ]


def above(d: Draw, low: Points, gap: Points) -> Points:
    return d.rounded(low + np.maximum(in_range(d, gap), 4 * d.eps * abs(low)))


def lomax_point(d: Draw, ln_h: Points, scale: Points, alpha: Points) -> Sample:
    gap = in_range(d, scale * np.expm1(np.exp(ln_h) / alpha))
    mu = d.rounded(d.either(np.minimum(gap, scale), scale) * d.choice(-2, 0.5, 1))
    return {"y": above(d, mu, gap), "mu": mu, "lambda": scale, "alpha": alpha}


EXPONENTIAL = regions(lambda d, t, beta, _: {"y": in_range(d, np.exp(t) / beta), "beta": beta}, shaped=False)
RAYLEIGH = regions(lambda d, t, sigma, _: {"y": in_range(d, np.exp(t / 2) * sigma), "sigma": sigma}, shaped=False)
WEIBULL = regions(lambda d, t, sigma, k: {"y": in_range(d, np.exp(t / k) * sigma), "alpha": k, "sigma": sigma})
FRECHET = regions(lambda d, t, sigma, k: {"y": in_range(d, np.exp(-t / k) * sigma), "alpha": k, "sigma": sigma})
PARETO = regions(lambda d, t, low, k: {"y": above(d, low, low * np.expm1(np.exp(t) / k)), "y_min": low, "alpha": k})


def tables() -> Iterator[Table]:
    edges = {
        "lpdf": [Edge((0, 2), math.log(2), d_y=-2, d_beta=0.5), Edge((inf, 2), -inf), Edge((-1, 2), nan)],
        "cdf": [Edge((0, 2), 0, d_y=2, d_beta=0)],
        "lccdf": [Edge((0, 2), 0, d_y=-2, d_beta=0)],
        "linterval": [Edge((0, inf, 2), 0, d_lower=-2)],
        "icdf": [Edge((0, 2), 0, d_p=0.5, d_beta=0)],
    }
    family = Distribution(
        "exponential", exponential, EXPONENTIAL, lambda y, beta: hazard_tails(beta * y), half_line, edges
    )
    yield from tables_of(family, [0.5, 2], [(0,), (inf,)])

    edges = {"lpdf": [Edge((0, 2), -inf, d_y=inf), Edge((inf, 2), -inf), Edge((-1, 2), nan)]}
    family = Distribution(
        "rayleigh", rayleigh, RAYLEIGH, lambda y, sigma: hazard_tails((y / sigma) ** 2 / 2), half_line, edges
    )
    yield from tables_of(family, [1.5, 2], [(0,), (inf,)])

    edges = {
        "lpdf": [
            Edge((0, 1, 2), -math.log(2), d_y=-0.5, d_alpha=-inf, d_sigma=-0.5),
            Edge((0, 2, 2), -inf, d_y=inf),
            Edge((0, 0.5, 2), inf, d_y=-inf),
            Edge((1e30, 50, 1), -inf),
            Edge((-1, 1, 2), nan),
        ],
        "cdf": [Edge((1e30, 50, 1), 1, d_y=0, d_alpha=0, d_sigma=0)],
        "lccdf": [Edge((0, 1, 2), 0, d_y=-0.5, d_alpha=0, d_sigma=0)],
    }
    family = Distribution("weibull", weibull, WEIBULL, lambda y, k, s: hazard_tails((y / s) ** k), half_line, edges)
    yield from tables_of(family, [1.5, 3, 2], [(0, 1), (1, 0), (inf, 1)])

    edges = {"lpdf": [Edge((0, 1, 2), -inf), Edge((inf, 1, 2), -inf), Edge((-1, 1, 2), nan)]}
    family = Distribution(
        "frechet", frechet, FRECHET, lambda y, k, s: hazard_tails((s / y) ** k)[::-1], half_line, edges
    )
    yield from tables_of(family, [2.5, 3, 2], [(0, 1), (1, 0), (inf, 1)])

    edges = {
        "lpdf": [Edge((2, 2, 4), math.log(2), d_y=-2.5, d_y_min=2), Edge((1, 2, 4), -inf), Edge((inf, 2, 4), -inf)],
        "lccdf": [Edge((2, 2, 4), 0, d_y=-2, d_y_min=2, d_alpha=0)],
    }
    family = Distribution(
        "pareto", pareto, PARETO, lambda y, low, k: hazard_tails(k * mp.log(y / low)), lambda low, _: (low, inf), edges
    )
    yield from tables_of(family, [3, 2, 1.5], [(0, 1), (1, 0)])

    edges = {"lpdf": [Edge((1, 1, 2, 4), math.log(2), d_y=-2.5), Edge((0, 1, 2, 4), nan), Edge((inf, 1, 2, 4), -inf)]}
    family = Distribution(
        "pareto_type_2",
        lomax,
        regions(lomax_point),
        lambda y, mu, scale, k: hazard_tails(k * mp.log1p((y - mu) / scale)),
        lambda mu, *_: (mu, inf),
        edges,
    )
    yield from tables_of(family, [3, 2, 1.5, 2], [(inf, 1, 1), (0, 0, 1), (0, 1, 0)])
