"""Counts of successes: the Bernoulli, binomial and beta-binomial distributions."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from distribution import Distribution
from draw import Draw, Points
from formulas import expit, lbeta, lgamma, log1p_exp
from incomplete import Tails, beta_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan

LN_2 = math.log(2)


def ln_choose(n: int, y: int) -> Real:
    return lgamma(n + 1) - lgamma(y + 1) - lgamma(n - y + 1) if 0 < y < n else 0


def binomial(y: int, n: int, theta: Real) -> Real:
    return ln_choose(n, y) + y * mp.log(theta) + (n - y) * mp.log1p(-theta)


def binomial_logit(y: int, n: int, eta: Real) -> Real:
    return ln_choose(n, y) - y * log1p_exp(-eta) - (n - y) * log1p_exp(eta)


def bernoulli(y: int, theta: Real) -> Real:
    return binomial(y, 1, theta)


def bernoulli_logit(y: int, eta: Real) -> Real:
    return binomial_logit(y, 1, eta)


def beta_binomial(y: int, n: int, alpha: Real, beta: Real) -> Real:
    # Without this room the terms can cancel to an exact 0, which looks stable.
    with mp.extraprec(2 * max(abs(mp.mag(alpha)), abs(mp.mag(beta)))):
        return ln_choose(n, y) + lbeta(y + alpha, n - y + beta) - lbeta(alpha, beta)


def tails(y: int, n: int, p: Real, q: Real) -> Tails:
    return beta_tails(n - y, y + 1, q, p)


def chance(d: Draw, eta: Points) -> dict[str, Points]:
    """A chance in both forms. Each family takes its own."""
    return {"eta": eta, "theta": d.inside_unit(np.exp(-np.logaddexp(0, -np.maximum(eta, 5 - d.ln_range))))}


def bulk(d: Draw, n: Points, eta: Points) -> dict[str, Points]:
    n, p = d.rounded(np.round(n)), chance(d, eta)["theta"]
    return {"y": np.minimum(d.counts(n * p, n * p * (1 - p)), below(d, n)), "n": n} | chance(d, eta)


def below(d: Draw, n: Points) -> Points:
    return np.asarray(np.minimum(n - 1, np.nextafter(n.astype(d.type), 0)))


def anywhere(d: Draw, n: Points) -> dict[str, Points]:
    n = d.rounded(np.round(n))
    return {"y": np.floor(np.minimum(d.even(0, n), below(d, n))), "n": n}


def ends(d: Draw) -> dict[str, Points]:
    n = np.round(d.spread(1, 1e6))
    return {"y": d.either(0, n), "n": n}


def only(name: str, regions: list[Region]) -> list[Region]:
    """The regions with one form of the chance."""

    def without_other(region: Region) -> Callable[[Draw], dict[str, Points]]:
        return lambda d: {key: x for key, x in region.sample(d).items() if key == name or key not in ("eta", "theta")}

    return [Region(region.name, without_other(region)) for region in regions]


def wild(d: Draw) -> Points:
    return d.signs() * d.even(20, 1.5 * d.ln_range)


def one_trial(y: Callable[[Draw], Points | int]) -> list[Region]:
    return [
        Region("everyday", lambda d: {"y": y(d)} | chance(d, d.even(-4, 4))),
        Region("near the ends", lambda d: {"y": y(d)} | chance(d, d.even(-20, 20))),
        Region("wild", lambda d: {"y": y(d)} | chance(d, wild(d))),
    ]


SUCCESSES = [Region(f"{region.name}, success", region.sample) for region in one_trial(lambda d: 1)]
ONE_OUTCOME = Region(
    "one outcome", lambda d: {"upper": (y := d.choice(0, 1)), "lower": y - 1} | chance(d, d.even(-9, 9))
)


def many_counts(d: Draw) -> dict[str, Points]:
    drawn = bulk(d, n := d.spread(4e6, 10 * d.big), d.even(-2, 2))
    lower = drawn.pop("y")
    return {"lower": lower, "upper": lower + np.floor(d.spread(250, np.sqrt(n) / 2))} | drawn


MANY_COUNTS = Region("many counts", many_counts)
REGIONS = [
    Region("everyday", lambda d: bulk(d, d.spread(2, 200), d.even(-3, 3))),
    Region("many trials", lambda d: bulk(d, d.spread(1e3, 1e6), d.even(-5, 5))),
    Region("near Poisson", lambda d: bulk(d, n := d.spread(1e3, d.big), np.log(d.spread(0.1, 100) / n))),
    Region("tails", lambda d: anywhere(d, d.spread(2, 1e4)) | chance(d, d.even(-8, 8))),
    Region("wild", lambda d: anywhere(d, d.spread(1, 50)) | chance(d, wild(d))),
]
DENSITY_REGIONS = [
    Region("none or all", lambda d: ends(d) | chance(d, d.even(-30, 30))),
    Region("huge", lambda d: bulk(d, d.spread(1e6, 1e3 * d.big), d.even(-5, 5))),
    Region("extreme", lambda d: anywhere(d, d.spread(2, d.huge)) | chance(d, wild(d))),
]
SMALLEST = Region(
    "smallest theta",
    lambda d: {"lower": (y := d.whole(0, 20)), "upper": y + d.whole(1, 2), "n": 40, "theta": d.min * d.spread(1, 30)},
)
SWITCH = Region("switch", lambda d: {"y": 1, "n": 3, "eta": d.signs() * math.log(64 / d.eps) + d.even(-1, 1)})


def shapes(d: Draw, low: float, high: float) -> dict[str, Points]:
    return {"alpha": d.spread(low, high), "beta": d.spread(low, high)}


def concentrated(d: Draw, n: Points, size: Points) -> dict[str, Points]:
    drawn = bulk(d, n, d.even(-4, 4))
    return {"y": drawn["y"], "n": drawn["n"], "alpha": size * drawn["theta"], "beta": size * (1 - drawn["theta"])}


BETA_BINOMIAL_REGIONS = [
    Region("everyday", lambda d: anywhere(d, d.spread(2, 200)) | shapes(d, 0.1, 50)),
    Region("near binomial", lambda d: concentrated(d, d.spread(2, 1e3), d.spread(1e3, d.big))),
    Region("many trials", lambda d: concentrated(d, d.spread(1e3, d.big), d.spread(1, d.big))),
    Region("none or all", lambda d: ends(d) | shapes(d, 1e-6, d.big)),
    Region("tiny shapes", lambda d: {"y": d.whole(0, 3), "n": 3} | shapes(d, d.tiny, 0.1)),
    Region("one short of all", lambda d: {"y": (n := d.whole(2, 1000)) - 1, "n": n} | shapes(d, 1e-3, d.big)),
    Region("any size", lambda d: anywhere(d, d.spread(1, d.big)) | shapes(d, d.tiny, d.huge)),
    Region(
        "almost sure",
        lambda d: {"y": 0, "n": d.whole(1, 9), "alpha": (a := d.spread(d.tiny, d.tiny**0.6)), "beta": 1 / a},
    ),
    Region("switch", lambda d: {"y": 0, "n": 5, "alpha": 0.01, "beta": d.around(1)}),
]


def tables() -> Iterator[Table]:
    yield from Distribution(
        "bernoulli",
        bernoulli,
        only("theta", one_trial(lambda d: 0)),
        lambda y, theta: (1 - theta, theta) if y == 0 else (mp.mpf(y > 0), mp.mpf(y < 0)),
        lambda theta: (0, 1),
        {
            "lpmf": [
                Edge((0, 0), 0, d_theta=-1),
                Edge((1, 1), 0, d_theta=1),
                *(Edge((1, zero), -inf, d_theta=inf) for zero in (0.0, -0.0)),
                Edge((0, 1), -inf, d_theta=-inf),
                *(Edge(args, nan) for args in [(2, 0.5), (0.5, 0.5), (1, 1.5), (1, nan)]),
            ],
            "cdf": [Edge((-1, 0.25), 0, d_theta=0), Edge((0, 1), 0, d_theta=-1), Edge((1, 0.25), 1, d_theta=0)],
            "linterval": [Edge((0, 1, 0.5), -LN_2, d_theta=2), Edge((-1, 0, 0.5), -LN_2), Edge((-1, 1, 0.5), 0)],
        },
        {"lpmf": only("theta", SUCCESSES), "linterval": only("theta", [ONE_OUTCOME])},
    ).tables()
    yield from Distribution(
        "bernoulli_logit",
        bernoulli_logit,
        only("eta", one_trial(lambda d: 0)),
        lambda y, eta: (expit(-eta), expit(eta)) if y == 0 else (mp.mpf(y > 0), mp.mpf(y < 0)),
        lambda eta: (0, 1),
        {
            "lpmf": [
                Edge((0, 0), -LN_2, d_eta=-0.5),
                Edge((1, 0), -LN_2, d_eta=0.5),
                Edge((1, inf), 0, d_eta=0),
                Edge((0, inf), -inf, d_eta=-1),
                Edge((1, nan), nan),
            ],
            "linterval": [Edge((0, 1, 0), -LN_2, d_eta=0.5), Edge((-1, 0, 0), -LN_2, d_eta=-0.5)],
        },
        {"lpmf": only("eta", SUCCESSES), "linterval": only("eta", [ONE_OUTCOME])},
    ).tables()
    yield from Distribution(
        "binomial",
        binomial,
        only("theta", REGIONS),
        lambda y, n, theta: tails(y, n, theta, 1 - theta),
        lambda n, theta: (0, n),
        {
            "lpmf": [
                Edge((0, 3, 0), 0, d_theta=-3),
                Edge((3, 3, 1), 0, d_theta=3),
                Edge((0, 0, 1), 0, d_theta=0),
                Edge((1, 3, 0), -inf, d_theta=inf),
                Edge((1, 3, 1), -inf, d_theta=-inf),
                *(Edge(args, nan, d_theta=nan) for args in [(4, 3, 0.5), (1, 2.5, 0.5), (1, 3, 1.5)]),
            ],
            "cdf": [
                *(Edge((y, 3, 0.5), value, d_theta=0) for y, value in [(-1, 0), (3, 1), (4, 1)]),
                Edge((0, 0, 0.5), 1),
                Edge((0, 3, 0), 1, d_theta=-3),
                Edge((2, 3, 1), 0, d_theta=-3),
            ],
        },
        {"lpmf": only("theta", DENSITY_REGIONS), "linterval": only("theta", [MANY_COUNTS, SMALLEST])},
    ).tables()
    yield from Distribution(
        "binomial_logit",
        binomial_logit,
        only("eta", REGIONS),
        lambda y, n, eta: tails(y, n, expit(eta), expit(-eta)),
        lambda n, eta: (0, n),
        {
            "lpmf": [
                Edge((0, 0, 2), 0, d_eta=0),
                Edge((1, 3, 1e30), -2e30, d_eta=-2),
                Edge((0, 3, -1e30), 0, d_eta=0),
                *(Edge(args, nan, d_eta=nan) for args in [(4, 3, 0), (1, 3, nan)]),
            ],
            "lcdf": [Edge((1, 3, 1e30), -2e30, d_eta=-2), Edge((1, 3, -1e30), 0, d_eta=0)],
            "lccdf": [Edge((1, 3, -1e30), -2e30, d_eta=2), Edge((3, 3, 0), -inf)],
        },
        {
            "lpmf": only("eta", DENSITY_REGIONS),
            "lcdf": [SWITCH],
            "lccdf": [SWITCH],
            "linterval": only("eta", [MANY_COUNTS]),
        },
    ).tables()
    edges = [
        Edge((0, 0, 0.5, 2), 0, d_alpha=0, d_beta=0),
        Edge((0, 0, 2, 0.5), 0, d_alpha=0, d_beta=0),
        Edge((2, 3, 1, 1), -2 * LN_2),
        *(Edge(args, nan, d_alpha=nan) for args in [(4, 3, 1, 1), (1, 3, 0, 1), (1, 3, 1, inf)]),
    ]
    yield Table("beta_binomial_lpmf", beta_binomial, BETA_BINOMIAL_REGIONS, edges)
