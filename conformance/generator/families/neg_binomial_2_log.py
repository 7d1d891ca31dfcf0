"""The negative binomial distribution, by the log of its mean."""

from collections.abc import Iterator, Sequence

import numpy as np
from distribution import Distribution
from draw import Draw, Points
from formulas import lgamma, log1p_exp
from incomplete import Tails, beta_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def log_density(y: int, eta: Real, phi: Real) -> Real:
    ways = lgamma(y + phi) - lgamma(phi) - lgamma(y + 1)
    return ways - phi * log1p_exp(eta - mp.log(phi)) - y * log1p_exp(mp.log(phi) - eta)


def tails(y: int, eta: Real, phi: Real) -> Tails:
    mu = mp.exp(eta)
    return beta_tails(phi, y + 1, phi / (mu + phi), mu / (mu + phi))


def more(
    for_density: Sequence[Region], for_tails: Sequence[Region], for_intervals: Sequence[Region]
) -> dict[str, Sequence[Region]]:
    vast = [region for region in for_tails if region.name == "vast phi"]
    intervals = [*for_tails, *for_intervals]
    return {"lpmf": for_density, "cdf": vast, "lcdf": for_tails, "lccdf": for_tails, "linterval": intervals}


def bulk(d: Draw, mean: Points, phi: Points) -> dict[str, Points]:
    return {"y": d.counts(mean, mean + mean * mean / phi), "eta": np.log(mean), "phi": phi}


def many_counts(d: Draw) -> dict[str, Points]:
    """Where the mass falls like a power, an interval from near 0 holds little of its tail."""
    lower, width = np.floor(d.spread(0.3, 1e3)), np.floor(d.spread(200, d.big))
    phi = d.either(d.spread(1 / d.big, 1e-3), d.spread(1e-3, 1))
    return {"lower": lower, "upper": lower + width, "eta": np.log(width * phi) + d.even(-1, 25), "phi": phi}


REGIONS = [
    Region("everyday", lambda d: bulk(d, d.spread(0.05, 300), d.spread(0.1, 100))),
    Region("near Poisson", lambda d: bulk(d, d.spread(0.05, 300), d.spread(1e3, d.big))),
    Region("0 and 1", lambda d: {"y": d.choice(0, 1), "eta": d.even(-30, 10), "phi": d.spread(1e-3, d.big)}),
    Region("large counts", lambda d: bulk(d, d.spread(1e4, 1e6), d.spread(1, 1e4))),
    Region("tiny phi", lambda d: {"y": d.whole(0, 9), "eta": d.even(-5, 5), "phi": d.spread(d.tiny, 0.1)}),
]
WILD = Region(
    "wild eta",
    lambda d: {
        "y": d.either(d.whole(0, 1), d.whole(2, 50)),
        "eta": d.signs() * d.even(20, 1.5 * d.ln_range),
        "phi": d.spread(0.1, 100),
    },
)
TAIL_REGIONS = [
    WILD,
    Region("tails", lambda d: {"y": np.floor(d.spread(0.5, 1e4)), "eta": d.even(-5, 9), "phi": d.spread(0.1, 1e5)}),
    Region("huge phi", lambda d: bulk(d, d.spread(0.05, 1e5), d.spread(d.big, d.big**2))),
    Region("vast phi", lambda d: bulk(d, d.spread(0.05, 300), d.spread(d.big**2, 1e3 * d.huge))),
    Region("switch at even odds", lambda d: bulk(d, mean := d.spread(0.1, 1e4), mean * d.spread(0.8, 1.25))),
    Region(
        "switch in the tail",
        lambda d: {"y": (y := np.round(d.spread(2, 300))), "eta": d.even(-5, 0), "phi": y / d.even(0.6, 0.8)},
    ),
]
INTERVAL_REGIONS = [Region("many counts", many_counts)]
DENSITY_REGIONS = [
    Region("huge counts", lambda d: bulk(d, d.spread(1e6, 1e3 * d.big), d.spread(1, 1e3 * d.big))),
    Region("huge phi", lambda d: bulk(d, d.spread(0.05, 300), d.spread(d.big, d.max))),
    Region("tiny mean", lambda d: {"y": d.whole(0, 4), "eta": d.even(-40, -5), "phi": d.spread(0.1, 1e4)}),
    WILD,
    Region("switch", lambda d: {"y": 3, "eta": d.around(d.by_type(230, 27), -d.by_type(230, 27)), "phi": 2.5}),
    Region(
        "extreme",
        lambda d: {
            "y": d.either(d.whole(0, 3), np.round(d.spread(1, d.huge))),
            "eta": d.even(-d.ln_range, d.ln_range),
            "phi": d.spread(d.min, d.max / 1e4),
        },
    ),
]
DENSITY_EDGES = [
    Edge((0, -1e30, 2), 0, d_eta=0, d_phi=0),
    Edge((3, -1e30, 2), -3e30, d_eta=3),
    Edge((3, 1e30, 2), -2e30, d_eta=-2, d_phi=-1e30),
    *(Edge(args, nan, d_eta=nan) for args in [(-1, 0, 1), (1, inf, 1), (1, nan, 1), (1, 0, 0)]),
]


def tables() -> Iterator[Table]:
    yield from Distribution(
        "neg_binomial_2_log",
        log_density,
        REGIONS,
        tails,
        support=lambda eta, phi: (0, inf),
        edges={"lpmf": DENSITY_EDGES},
        more_regions=more(DENSITY_REGIONS, TAIL_REGIONS, INTERVAL_REGIONS),
    ).tables()
