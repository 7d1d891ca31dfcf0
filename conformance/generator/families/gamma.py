"""The gamma and inverse gamma distributions, and the chi-square ones that are cases of them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from continuous import Sample, half_line, in_range, tables_of
from distribution import Distribution
from draw import Draw, Points
from formulas import lgamma
from incomplete import gamma_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan

At = Callable[[Draw, Points, Points, Points], Sample]
"""The point with a shape, the log of the standard gamma variable, and a scale."""


def gamma(y: Real, alpha: Real, beta: Real) -> Real:
    return alpha * mp.log(beta) - lgamma(alpha) + (alpha - 1) * mp.log(y) - beta * y


def inv_gamma(y: Real, alpha: Real, beta: Real) -> Real:
    return gamma(1 / y, alpha, beta) - 2 * mp.log(y)


def chi_square(y: Real, nu: Real) -> Real:
    return gamma(y, nu / 2, 0.5)


def inv_chi_square(y: Real, nu: Real) -> Real:
    return inv_gamma(y, nu / 2, 0.5)


def scaled(y: Real, nu: Real, s: Real) -> Real:
    return inv_gamma(y, nu / 2, nu * s * s / 2)


def bulk(at: At, name: str, shapes: Callable[[Draw], Points], wide: bool = False) -> Region:
    def sample(d: Draw) -> Sample:
        alpha = shapes(d)
        ln_x = np.log(alpha) + d.even(-4, 3) / np.sqrt(np.maximum(alpha, 1))
        return at(d, alpha, ln_x, d.spread(d.tiny, d.huge) if wide else d.spread(0.1, 10))

    return Region(name, sample)


def regions(at: At) -> list[Region]:
    return [
        bulk(at, "everyday", lambda d: d.spread(0.2, 30)),
        bulk(at, "large shape", lambda d: d.spread(30, 1e6), wide=True),
        Region("tiny shape", lambda d: at(d, d.spread(1 / d.big, 0.2), d.even(-40, 3), d.spread(1e-3, 1e3))),
        Region("small x", lambda d: at(d, d.spread(0.01, 5), -d.spread(5, 1.5 * d.ln_range), d.spread(d.tiny, d.huge))),
        Region("large x", lambda d: at(d, d.spread(0.1, 30), d.even(3, math.log(d.big)), d.spread(0.1, 10))),
    ]


def more(at: At) -> dict[str, list[Region]]:
    huge = [bulk(at, "huge shape", lambda d: d.spread(1e6, 1e3 * d.big))]
    return {"lpdf": huge} | ({"lcdf": huge, "icdf": huge} if at is scaled_at else {})


def gamma_at(d: Draw, alpha: Points, ln_x: Points, beta: Points) -> Sample:
    return {"y": in_range(d, np.exp(ln_x - np.log(beta))), "alpha": alpha, "beta": beta}


def inv_gamma_at(d: Draw, alpha: Points, ln_x: Points, beta: Points) -> Sample:
    return {"y": in_range(d, np.exp(np.log(beta) - ln_x)), "alpha": alpha, "beta": beta}


def chi_square_at(d: Draw, alpha: Points, ln_x: Points, _: Points) -> Sample:
    return {"y": in_range(d, 2 * np.exp(ln_x)), "nu": 2 * alpha}


def inv_chi_square_at(d: Draw, alpha: Points, ln_x: Points, _: Points) -> Sample:
    return {"y": in_range(d, np.exp(-ln_x) / 2), "nu": 2 * alpha}


def scaled_at(d: Draw, alpha: Points, ln_x: Points, square: Points) -> Sample:
    return {"y": in_range(d, np.exp(np.log(alpha * square) - ln_x)), "nu": 2 * alpha, "s": np.sqrt(square)}


def inverse_edges(*parameters: float) -> dict[str, list[Edge]]:
    return {"lpdf": [Edge((0, *parameters), -inf), Edge((inf, *parameters), -inf), Edge((-1, *parameters), nan)]}


GAMMA_EDGES = {
    "lpdf": [
        Edge((0, 1, 2), math.log(2), d_y=-2, d_alpha=-inf, d_beta=0.5),
        Edge((0, 2, 2), -inf, d_y=inf),
        Edge((0, 0.5, 2), inf, d_y=-inf),
        Edge((-1, 1, 2), nan),
    ],
    "lccdf": [Edge((0, 1, 2), 0, d_y=-2, d_alpha=0, d_beta=0), Edge((0, 0.5, 2), 0, d_alpha=0, d_beta=0)],
}
CHI_SQUARE_EDGES = {"lpdf": [Edge((0, 2), -math.log(2), d_y=-0.5), Edge((0, 1), inf), Edge((0, 3), -inf)]}


def tables() -> Iterator[Table]:
    def family(
        name: str,
        density: Callable[..., Real],
        tails: Callable[..., tuple[Real, Real]],
        at: At,
        edges: dict[str, list[Edge]],
    ) -> Distribution:
        return Distribution(name, density, regions(at), tails, half_line, edges, more(at))

    two, one = ([1.5, 3, 2], [(0, 1), (1, 0), (inf, 1)]), ([1.5, 3], [(0,), (inf,)])
    yield from tables_of(family("gamma", gamma, lambda y, a, b: gamma_tails(a, b * y), gamma_at, GAMMA_EDGES), *two)
    yield from tables_of(
        family("chi_square", chi_square, lambda y, nu: gamma_tails(nu / 2, y / 2), chi_square_at, CHI_SQUARE_EDGES),
        *one,
    )
    yield from tables_of(
        family("inv_gamma", inv_gamma, lambda y, a, b: gamma_tails(a, b / y)[::-1], inv_gamma_at, inverse_edges(1, 2)),
        *two,
    )
    yield from tables_of(
        family(
            "inv_chi_square",
            inv_chi_square,
            lambda y, nu: gamma_tails(nu / 2, 0.5 / y)[::-1],
            inv_chi_square_at,
            inverse_edges(1),
        ),
        [0.5, 3],
        one[1],
    )
    yield from tables_of(
        family(
            "scaled_inv_chi_square",
            scaled,
            lambda y, nu, s: gamma_tails(nu / 2, nu * s * s / (2 * y))[::-1],
            scaled_at,
            inverse_edges(1, 2),
        ),
        [3.5, 3, 2],
        two[1],
    )
