"""The negative binomial distribution in its other forms: by shape and rate, by its mean, and with extra zeros."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from distribution import Distribution
from draw import Draw
from formulas import expit, log1p_exp
from incomplete import Tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan

from families.neg_binomial_2_log import (
    DENSITY_REGIONS,
    INTERVAL_REGIONS,
    REGIONS,
    TAIL_REGIONS,
    WILD,
    log_density,
    more,
    tails,
)

Point = Mapping[str, Any]


def by_rate(y: int, alpha: Real, beta: Real) -> Real:
    return log_density(y, mp.log(alpha / beta), alpha)


def by_mean(y: int, mu: Real, phi: Real) -> Real:
    return log_density(y, mp.log(mu), phi)


def inflated(y: int, eta: Real, phi: Real, zi: Real) -> Real:
    plain = log_density(y, eta, phi)
    if y:
        return plain - log1p_exp(zi)
    missing = -expit(-zi) * mp.expm1(plain)
    return mp.log1p(-missing) if missing < 0.5 else mp.log(expit(zi) + expit(-zi) * mp.exp(plain))


def inflated_tails(y: int, eta: Real, phi: Real, zi: Real) -> Tails:
    lower, upper = tails(y, eta, phi)
    return expit(zi) + expit(-zi) * lower, expit(-zi) * upper


def converted(regions: Sequence[Region], convert: Callable[[Draw, Point], Point]) -> list[Region]:
    def of(region: Region) -> Region:
        return Region(region.name, lambda d: convert(d, region.sample(d)))

    return [of(region) for region in regions]


def clipped_exp(d: Draw, x: Any) -> Any:
    return np.exp(np.clip(x, -d.ln_range, d.ln_range))


def counts(point: Point) -> Point:
    return {name: x for name, x in point.items() if name not in ("eta", "phi")}


def to_rate(d: Draw, point: Point) -> Point:
    return {**counts(point), "alpha": point["phi"], "beta": clipped_exp(d, np.log(point["phi"]) - point["eta"])}


def to_mean(d: Draw, point: Point) -> Point:
    return {**counts(point), "mu": clipped_exp(d, point["eta"]), "phi": point["phi"]}


def with_zeros(d: Draw, point: Point) -> Point:
    return {**point, "zi": d.even(-4, 4)}


def wild_zeros(d: Draw) -> Point:
    return {**WILD.sample(d), "zi": d.signs() * d.spread(1, 1.5 * d.ln_range)}


def tables() -> Iterator[Table]:
    refused = [Edge(args, nan) for args in [(-1, 1, 1), (1, -1, 1), (1, inf, 1), (1, 1, 0), (1, nan, 1)]]
    geometric = [Edge((0, 1, 1), -math.log(2)), Edge((2, 1, 1), -math.log(8)), *refused]
    edges = {"lpmf": geometric, "cdf": [Edge((-1, 1, 1), 0), Edge((1, 1, 1), 0.75), Edge((inf, 1, 1), 1)]}
    yield from Distribution(
        "neg_binomial",
        by_rate,
        converted(REGIONS, to_rate),
        lambda y, alpha, beta: tails(y, mp.log(alpha / beta), alpha),
        lambda *parameters: (0, inf),
        edges,
        more(
            converted(DENSITY_REGIONS, to_rate), converted(TAIL_REGIONS, to_rate), converted(INTERVAL_REGIONS, to_rate)
        ),
    ).tables()
    yield from Distribution(
        "neg_binomial_2",
        by_mean,
        converted(REGIONS, to_mean),
        lambda y, mu, phi: tails(y, mp.log(mu), phi),
        lambda *parameters: (0, inf),
        edges,
        more(
            converted(DENSITY_REGIONS, to_mean), converted(TAIL_REGIONS, to_mean), converted(INTERVAL_REGIONS, to_mean)
        ),
    ).tables()
    wild = [Region("wild", wild_zeros)]
    yield from Distribution(
        "zero_inflated_neg_binomial_2_log",
        inflated,
        converted(REGIONS, with_zeros),
        inflated_tails,
        lambda *parameters: (0, inf),
        {
            "lpmf": [
                Edge((0, 0, 1, 0), math.log(0.75), d_eta=-1 / 6, d_zi=1 / 6),
                Edge((0, 1e30, 2, 0), -math.log(2), d_eta=0, d_phi=0, d_zi=0.5),
                Edge((0, 0, 1, 1e30), 0, d_eta=0, d_zi=0),
                Edge((1, 0, 1, 1e30), -1e30, d_zi=-1),
                Edge((1, 0, 1, nan), nan),
            ],
            "cdf": [Edge((-1, 0, 1, 0), 0), Edge((0, 0, 1, 0), 0.75)],
        },
        more(wild, wild, converted(INTERVAL_REGIONS, with_zeros)),
    ).tables()
