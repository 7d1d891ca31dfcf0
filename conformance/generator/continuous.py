"""What the tables of the continuous families have in common."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from distribution import Distribution, log_first
from draw import Draw, Points
from mpmath import mp, mpf
from table import Edge, Real, Region, Table, inf, nan

Sample = Mapping[str, Any]

SHARE = 0.4
"""Of the usual points per region, as there are so many ops."""


def tables_of(family: Distribution, example: Sequence[float], bad: Sequence[Sequence[float]]) -> Iterator[Table]:
    """The family's tables, with the edges that all share. `example` is an outcome with its parameters, and `bad`
    lists parameters that are refused."""
    y, *parameters = example
    names = [f"d_{parameter.name.rstrip('_')}" for parameter in family.parameters]
    refused = [*bad, *([*parameters[:i], nan, *parameters[i + 1 :]] for i in range(len(parameters)))]
    leading = {"linterval": (y, inf), "icdf": (0.5,)}
    stated = limits(family, y, parameters, dict.fromkeys(names, 0)) if family.tails else {}
    for table in family.tables():
        suffix = table.op.removeprefix(f"{family.name}_")
        if suffix in family.thin_quantiles:
            yield table
            continue
        first = leading.get(suffix, (y,))
        invalid = [(nan, *first[1:], *parameters), *((*first, *others) for others in refused)]
        shared = [*stated.get(suffix, ()), *(Edge(args, nan, **dict.fromkeys(names, nan)) for args in invalid)]
        own = family.edges.get(suffix, ())
        assert not callable(own)
        yield dataclasses.replace(table, regions=[*map(thinned, table.regions)], edges=[*own, *shared])


def limits(family: Distribution, y: float, rest: Sequence[float], flat: dict[str, int]) -> dict[str, list[Edge]]:
    low, high = map(float, family.support(*rest))
    below, above = sorted({-inf, low - 1}), sorted({inf, high + 1})
    with mp.workprec(100):
        tails = family.both(*map(mpf, (y, *rest)))
        ln_lower, ln_upper = float(log_first(*tails)), float(log_first(*tails[::-1]))

    def ends(at_low: float, at_high: float) -> list[Edge]:
        outside = [Edge((x, *rest), at_low if x < y else at_high, d_y=0, **flat) for x in below + above]
        return [*outside, Edge((low, *rest), at_low), Edge((high, *rest), at_high)]

    return {
        "cdf": ends(0, 1),
        "lcdf": ends(-inf, 0),
        "lccdf": ends(0, -inf),
        "linterval": [
            Edge((-inf, inf, *rest), 0, d_lower=0, d_upper=0, **flat),
            Edge((-inf, y, *rest), ln_lower, d_lower=0),
            Edge((y, inf, *rest), ln_upper, d_upper=0),
            Edge((low, high, *rest), 0),
            Edge((y, y, *rest), -inf),
            Edge((-inf, low, *rest), -inf),
            Edge((high, inf, *rest), -inf),
            Edge((inf, y, *rest), nan),
        ],
        "icdf": [Edge((0, *rest), low), Edge((1, *rest), high), Edge((-0.5, *rest), nan), Edge((1.5, *rest), nan)],
    }


def thinned(region: Region) -> Region:
    def sample(draw: Draw) -> Sample:
        draw.n = math.ceil(SHARE * draw.n)
        return region.sample(draw)

    return dataclasses.replace(region, sample=sample)


def hazard_tails(h: Real) -> tuple[Real, Real]:
    return -mp.expm1(-h), mp.exp(-h)


def half_line(*_parameters: Real) -> tuple[float, float]:
    return 0, inf


def placed(
    far: Callable[[Draw], Points],
    shapes: Callable[[Draw], Sample] = lambda d: {},
    names: tuple[str, str] = ("mu", "sigma"),
) -> list[Region]:
    """The regions of a location-scale family, whose standard outcome reaches out to `far`."""

    def at(d: Draw, z: Points, mu: Any, sigma: Points) -> Sample:
        return {"y": mu + sigma * z, names[0]: mu, names[1]: sigma, **shapes(d)}

    def any_scale(d: Draw) -> Sample:
        sigma = d.spread(d.tiny, d.huge)
        return at(d, d.even(-4, 4), d.rounded(sigma * d.choice(0, 1, -30)), sigma)

    return [
        Region("everyday", lambda d: at(d, d.even(-4, 4), d.even(-3, 3), d.spread(0.1, 10))),
        Region("centre", lambda d: at(d, d.signs() * d.spread(d.eps**2, 0.1), 0, d.spread(0.1, 10))),
        Region("tails", lambda d: at(d, d.signs() * d.spread(3, d.depth), d.even(-1, 1), d.spread(0.1, 10))),
        Region("far tails", lambda d: at(d, far(d), 0, d.spread(1e-3, 1e3))),
        Region("any scale", any_scale),
    ]


def straddling(shapes: Callable[[Draw], Sample] = lambda d: {}) -> dict[str, list[Region]]:
    """Intervals about a location of 0, whose ends hold their probability to its last place."""

    def sample(d: Draw) -> Sample:
        size = d.either(d.spread(d.eps**2, 1e-3), d.spread(1e-3, 1), d.spread(1, 8))
        return {"lower": -size * d.even(0.1, 1), "upper": size, "mu": 0, "sigma": d.spread(0.8, 2), **shapes(d)}

    return {"linterval": [Region("about the centre", sample)]}


def in_range(d: Draw, x: Any) -> Points:
    return d.rounded(np.clip(x, 16 * d.min, d.max / (16 * d.big)))
