"""The beta distribution."""

import itertools
import math
from collections.abc import Iterator

from continuous import Sample, tables_of
from distribution import Distribution
from draw import Draw, Points
from formulas import lbeta
from incomplete import beta_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_density(y: Real, alpha: Real, beta: Real) -> Real:
    return (alpha - 1) * mp.log(y) + (beta - 1) * mp.log1p(-y) - lbeta(alpha, beta)


def bulk(d: Draw, alpha: Points, beta: Points) -> dict[str, Points]:
    return {"y": d.beta_bulk(alpha, beta, 4), "alpha": alpha, "beta": beta}


def anywhere(d: Draw, low: float, high: float) -> dict[str, Points]:
    return {"y": d.inside_unit(d.even(0, 1)), "alpha": d.spread(low, high), "beta": d.spread(low, high)}


def ends(d: Draw) -> Points:
    return d.either(d.spread(d.min, 1e-3), 1 - d.spread(d.eps, 1e-3))


REGIONS = [
    Region("everyday", lambda d: anywhere(d, 0.1, 50)),
    Region("concentrated", lambda d: bulk(d, d.spread(1e3, 1e6), d.spread(1e3, 1e6))),
    Region("lopsided", lambda d: bulk(d, d.spread(0.5, 10), d.spread(1e3, d.big))),
    Region("tiny shapes", lambda d: anywhere(d, d.tiny, 0.1)),
    Region("near the ends", lambda d: anywhere(d, 0.1, 50) | {"y": ends(d)}),
]
DENSITY_REGIONS = [
    Region("huge shapes", lambda d: bulk(d, d.spread(1e6, 1e4 * d.big), d.spread(1e6, 1e4 * d.big))),
    Region(
        "shapes near 1", lambda d: {"y": d.either(d.even(0.01, 0.99), ends(d)), "alpha": d.near(1), "beta": d.near(1)}
    ),
    Region("any size", lambda d: anywhere(d, d.tiny, d.huge) | {"y": d.either(d.even(0.01, 0.99), ends(d))}),
    Region("extreme", lambda d: anywhere(d, d.min, d.max / 1e4)),
]
DENSITY_EDGES = [
    Edge((0, 1, 3), math.log(3), d_y=-2, d_alpha=-inf, d_beta=1 / 3),
    Edge((1, 3, 1), math.log(3), d_y=2, d_alpha=1 / 3, d_beta=-inf),
    Edge((1, 1, 1), 0),
    Edge((0, 2, 2), -inf, d_y=inf),
    Edge((1, 2, 2), -inf, d_y=-inf),
    Edge((0, 0.5, 1), inf),
    Edge((1, 2, 0.5), inf),
    *(Edge(args, nan, d_alpha=nan) for args in [(1.5, 1, 2), (-0.5, 1, 2), (nan, 1, 2), (0.5, 0, 2), (0.5, 1, inf)]),
]


def unit(*_parameters: Real) -> tuple[float, float]:
    return 0, 1


def proportion(y: Real, mu: Real, kappa: Real) -> Real:
    return log_density(y, mu * kappa, (1 - mu) * kappa)


def proportion_tails(y: Real, mu: Real, kappa: Real) -> tuple[Real, Real]:
    return beta_tails(mu * kappa, (1 - mu) * kappa, y)


def as_proportion(region: Region) -> Region:
    def sample(d: Draw) -> Sample:
        drawn = region.sample(d)
        kappa = drawn["alpha"] + drawn["beta"]
        return {"y": drawn["y"], "mu": d.inside_unit(drawn["alpha"] / kappa), "kappa": kappa}

    return Region(region.name, sample)


def tables() -> Iterator[Table]:
    edges = {"lccdf": [Edge((0, 1, 3), 0, d_y=-3, d_alpha=0)], "lcdf": [Edge((1, 3, 1), 0, d_y=3, d_beta=0)]}
    family = Distribution(
        "beta",
        log_density,
        REGIONS,
        lambda y, alpha, beta: beta_tails(alpha, beta, y),
        unit,
        edges | {"lpdf": DENSITY_EDGES},
        {"lpdf": DENSITY_REGIONS},
    )
    # The density is the model for the others, and keeps all its points.
    yield next(family.tables())
    yield from itertools.islice(tables_of(family, [0.25, 2, 3], [(0, 1), (1, inf)]), 1, None)

    edges = {"lpdf": [Edge((0, 0.25, 4), math.log(3), d_y=-2), Edge((1, 0.25, 4), -inf), Edge((1.5, 0.25, 4), nan)]}
    by_name = {region.name: as_proportion(region) for region in REGIONS + DENSITY_REGIONS}
    peaked = as_proportion(Region("peaked", lambda d: bulk(d, d.spread(30, 1e3), d.spread(30, 1e3))))
    regions = [*(by_name[region.name] for region in REGIONS), peaked]
    small = as_proportion(Region("small shapes", lambda d: anywhere(d, 1e-3, 0.2)))
    more = dict.fromkeys(["lpdf", "lcdf", "linterval", "icdf"], [by_name["huge shapes"], small])
    family = Distribution("beta_proportion", proportion, regions, proportion_tails, unit, edges, more)
    yield from tables_of(family, [0.25, 0.5, 3], [(0, 1), (1, 1), (0.5, 0)])
