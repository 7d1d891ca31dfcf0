"""The cdfs of the skew normal and the beta-binomial distribution, whose densities have their tables elsewhere."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from continuous import Sample, tables_of, thinned
from distribution import Distribution
from draw import Draw, Points
from mpmath import mp, mpf
from table import Edge, Real, Region, Table, nan

from families.binomial import beta_binomial
from families.normal import skew_normal
from families.owens_t import owens_t

FAR = 100
"""From this `a h` up, the asymptotic series of a thin tail holds thousands of bits."""


def thin_tail(h: Real, a: Real) -> Real:
    """`ndtr(-h) - 2 T(h, a)`, for `h, a >= 0`."""
    square, radius = (a * h) ** 2, h * h * (1 + a * a)
    if a * h < FAR:
        with mp.extraprec(int(square)):
            return mp.ncdf(-h) - 2 * owens_t(h, a)
    # Watson's lemma for the integral of e^-v / ((radius + 2 v) sqrt(square + 2 v)).
    k, root = 0, 1 / mp.sqrt(square)
    term = total = root / radius
    while abs(term) > mp.eps * total:
        k += 1
        root *= (1 - 2 * k) / square
        total += (term := (root - 2 * k * term) / radius)
    return h * mp.exp(-radius / 2) * total / mp.pi


def skew_tails(y: Real, xi: Real, omega: Real, alpha: Real) -> tuple[Real, Real]:
    h, lean = abs(y - xi) / omega, alpha if y < xi else -alpha
    outer = thin_tail(h, lean) if lean >= 0 else 2 * mp.ncdf(-h) - thin_tail(h, -lean)
    return (outer, 1 - outer) if y < xi else (1 - outer, outer)


def skewed(d: Draw, z: Points, alpha: Points) -> dict[str, Any]:
    omega = d.spread(0.1, 10)
    return {"y": omega * z, "xi": 0, "omega": omega, "alpha": d.signs() * alpha}


SKEW = [
    Region("everyday", lambda d: skewed(d, d.even(-2.5, 2.5), d.spread(0.1, 4)) | {"xi": d.even(-0.1, 0.1)}),
    Region("tails", lambda d: skewed(d, d.signs() * d.even(2, 10), d.spread(1e-3, 1))),
    Region("nearly half normal", lambda d: skewed(d, d.signs() * d.spread(0.1, 5) / (a := d.spread(4, 1e5)), a)),
    Region("far tails", lambda d: skewed(d, d.signs() * d.spread(10 * FAR, 1e4), d.spread(0.2, 10))),
]


def summed_tails(y: int, n: int, alpha: Real, beta: Real) -> tuple[Real, Real]:
    masses = [mpf(1)]
    for k in range(n):
        masses.append(masses[-1] * (n - k) * (k + alpha) / ((k + 1) * (n - k - 1 + beta)))
    lower, upper = mp.fsum(masses[: y + 1]), mp.fsum(masses[y + 1 :])
    return lower / (lower + upper), upper / (lower + upper)


def counted(d: Draw, most: int, low: float, high: float) -> Sample:
    n = np.floor(d.spread(2, most))
    return {"y": np.floor(d.even(0, 0.999) * n), "n": n, "alpha": d.spread(low, high), "beta": d.spread(low, high)}


COUNTS = [
    Region("everyday", lambda d: counted(d, 50, 0.2, 20)),
    Region("near binomial", lambda d: counted(d, 50, 1e3, 1e5)),
    Region("small shapes", lambda d: counted(d, 50, 1e-3, 0.2)),
    Region("more trials", lambda d: counted(d, 500, 0.5, 100)),
]


def tables() -> Iterator[Table]:
    edges = {"cdf": [Edge((0, 0, 1, 0), 0.5), Edge((0, 0, 1, 1), 0.25), Edge((0, 0, 1, -1), 0.75)]}
    family = Distribution("skew_normal", skew_normal, SKEW, skew_tails, edges=edges, without=["lpdf", "icdf"])
    yield from tables_of(family, [0.5, 1, 2, 3], [(0, 0, 1)])

    edges = {"cdf": [Edge((-1, 3, 1, 1), 0), Edge((1, 3, 1, 1), 0.5), Edge((3, 3, 1, 1), 1), Edge((1, 1e5, 1, 1), nan)]}
    regions = [*map(thinned, COUNTS)]
    yield from Distribution(
        "beta_binomial", beta_binomial, regions, summed_tails, lambda n, *shapes: (0, n), edges, without=["lpmf"]
    ).tables()
