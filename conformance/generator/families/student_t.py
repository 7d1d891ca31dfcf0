"""Student's t distribution, and the Cauchy distribution, which is a case of it."""

import math
from collections.abc import Iterator

import numpy as np
from continuous import Sample, placed, straddling, tables_of
from distribution import Distribution
from draw import Draw, Points
from formulas import lbeta
from incomplete import beta_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf


def student(y: Real, nu: Real, mu: Real, sigma: Real) -> Real:
    return -(nu + 1) / 2 * mp.log1p(((y - mu) / sigma) ** 2 / nu) - lbeta(nu / 2, 0.5) - mp.log(nu * sigma**2) / 2


def student_tails(y: Real, nu: Real, mu: Real, sigma: Real) -> tuple[Real, Real]:
    square = ((y - mu) / sigma) ** 2
    smaller = beta_tails(nu / 2, 0.5, nu / (nu + square), square / (nu + square))[0] / 2
    return (smaller, 1 - smaller) if y < mu else (1 - smaller, smaller)


def cauchy(y: Real, mu: Real, sigma: Real) -> Real:
    return mp.log(sigma / (mp.pi * (sigma**2 + (y - mu) ** 2)))


def cauchy_tails(y: Real, mu: Real, sigma: Real) -> tuple[Real, Real]:
    return mp.atan2(sigma, mu - y) / mp.pi, mp.atan2(sigma, y - mu) / mp.pi


def far(d: Draw) -> Points:
    return d.signs() * d.spread(d.depth, d.huge)


def freedom(d: Draw) -> Sample:
    return {"nu": d.either(d.spread(0.3, 40), d.even(1, 20))}


def at(d: Draw, z: Points, nu: Points) -> Sample:
    sigma = d.spread(0.1, 10)
    return {"y": d.signs() * z * sigma, "nu": nu, "mu": 0, "sigma": sigma}


def switch(d: Draw) -> Sample:
    nu = d.spread(1, 1e3)
    return at(d, np.sqrt(nu * d.even(0.8, 2.2)), nu)


def apart(d: Draw) -> Sample:
    """The ratio of the outcome to the scale may overflow."""
    return {"y": d.signs() * d.spread(d.tiny, d.max / 16), "mu": 0, "sigma": d.spread(1e4 * d.min, d.tiny)}


def wide(d: Draw) -> Sample:
    """An interval that is much wider than its distance from the centre, and yet holds little."""
    mu, sigma, far_end = d.choice(0, 0, 3), d.spread(0.1, 10), d.signs() * d.spread(0.1, d.big)
    ends = mu + sigma * np.sort([far_end, far_end * d.signs() * d.spread(1 / d.big, 1)], axis=0)
    return {"lower": ends[0], "upper": ends[1], "nu": d.spread(1 / d.big, 0.05), "mu": mu, "sigma": sigma}


STUDENT = [
    *placed(far, freedom),
    Region("nearly normal", lambda d: at(d, d.spread(1e-3, d.depth), d.spread(16, d.big**2))),
    Region("small nu", lambda d: {"y": d.spread(0.1, d.big), "nu": d.spread(0.05, 0.3), "mu": 0, "sigma": 1}),
    Region("between methods", switch),
]
CAUCHY = [*placed(far), Region("ratio out of range", apart)]


def tables() -> Iterator[Table]:
    edges = {
        "lpdf": [Edge((inf, 3, 0, 1), -inf, d_y=0), Edge((2, 1, 2, 1), -math.log(math.pi), d_y=0, d_sigma=-1)],
        "cdf": [Edge((2, 1, 2, 1), 0.5, d_y=1 / math.pi, d_nu=0, d_sigma=0), Edge((0, 40, 0, 1), 0.5, d_nu=0)],
        "icdf": [Edge((0.5, 1, 2, 1), 2, d_p=math.pi, d_nu=0, d_sigma=0), Edge((1e-30, 0.01, 0, 1), -inf)],
    }
    out_of_range = [Region("ratio out of range", lambda d: {**apart(d), **freedom(d)})]
    huge = Region("huge nu", lambda d: at(d, d.spread(1e-3, d.huge), d.spread(d.big, d.max / 4)))
    tiny = Region("tiny nu", lambda d: at(d, d.spread(1 / d.big, d.big), d.spread(1 / d.big, 0.3)))
    more = straddling(freedom) | {"lpdf": [*out_of_range, huge, tiny], "lcdf": [*out_of_range, tiny], "icdf": [tiny]}
    more["linterval"] += [*out_of_range, tiny, Region("wide for a tiny nu", wide)]
    family = Distribution("student_t", student, STUDENT, student_tails, edges=edges, more_regions=more)
    yield from tables_of(family, [0.5, 3, 1, 2], [(0, 0, 1), (-inf, 0, 1), (3, 0, 0)])

    edges = {
        "lpdf": [Edge((inf, 0, 1), -inf, d_y=0)],
        "cdf": [Edge((2, 2, 1), 0.5, d_y=1 / math.pi, d_sigma=0), Edge((3, 2, 1), 0.75)],
        "icdf": [Edge((0.5, 2, 1), 2, d_p=math.pi), Edge((0.75, 2, 1), 3)],
    }
    family = Distribution("cauchy", cauchy, CAUCHY, cauchy_tails, edges=edges, more_regions=straddling())
    yield from tables_of(family, [0.5, 1, 2], [(0, 0), (inf, 1)])
