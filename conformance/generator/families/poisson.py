"""The Poisson distribution, by its mean and by the log of that."""

from collections.abc import Callable, Iterator

import numpy as np
from distribution import Distribution
from draw import Draw, Points
from formulas import lgamma
from incomplete import Tails, gamma_tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def poisson_log(y: int, eta: Real) -> Real:
    return y * eta - mp.exp(eta) - lgamma(y + 1)


def poisson(y: int, lambda_: Real) -> Real:
    return y * mp.log(lambda_) - lambda_ - lgamma(y + 1)


def tails(y: int, mean: Real) -> Tails:
    return gamma_tails(y + 1, mean)[::-1]


def bulk(d: Draw, mean: Points) -> tuple[Points, Points]:
    return d.counts(mean, mean, 4), mean


SAMPLERS: dict[str, Callable[[Draw], tuple[Points, Points]]] = {
    "everyday": lambda d: bulk(d, d.spread(0.05, 300)),
    "large counts": lambda d: bulk(d, d.spread(1e3, 1e7)),
    "tails": lambda d: (np.floor(d.spread(0.5, 1e4)), d.spread(1e-3, 1e4)),
    "tiny mean": lambda d: (d.whole(0, 4), d.either(d.spread(1e3 * d.min, 1e-3), d.spread(1e-3, 0.1))),
    "huge counts": lambda d: bulk(d, d.spread(1e7, 1e3 * d.big)),
    "extreme": lambda d: (np.floor(d.spread(0.5, d.huge)), d.spread(d.min, d.huge)),
}


def regions(name: str, form: Callable[[Points], Points]) -> list[Region]:
    def region(label: str) -> Region:
        return Region(label, lambda d: {"y": (drawn := SAMPLERS[label](d))[0], name: form(drawn[1])})

    return [region(label) for label in SAMPLERS]


def many_counts(name: str, form: Callable[[Points], Points]) -> Region:
    def sample(d: Draw) -> dict[str, Points]:
        lower, mean = bulk(d, d.spread(1e6, 10 * d.big))
        return {"lower": lower, "upper": lower + np.floor(d.spread(250, np.sqrt(mean))), name: form(mean)}

    return Region("many counts", sample)


def tables() -> Iterator[Table]:
    plain, logs = regions("lambda", lambda mean: mean), regions("eta", np.log)
    yield from Distribution(
        "poisson",
        poisson,
        plain[:4],
        tails,
        lambda mean: (0, inf),
        {
            "lpmf": [
                Edge((0, 0), 0, d_lambda=-1),
                *(Edge((2, zero), -inf, d_lambda=inf) for zero in (0.0, -0.0)),
                *(Edge((y, inf), -inf, d_lambda=-1) for y in (0, 2)),
                *(Edge(args, nan, d_lambda=nan) for args in [(-1, 1), (0.5, 1), (1, -1), (1, nan)]),
            ],
            "cdf": [Edge((-1, 2), 0), Edge((0, 0), 1, d_lambda=-1), Edge((2, 0), 1, d_lambda=0), Edge((2, inf), 0)],
        },
        {"lpmf": plain[4:], "linterval": [many_counts("lambda", lambda mean: mean)]},
    ).tables()
    wild = Region("wild eta", lambda d: {"y": d.whole(0, 9), "eta": -d.even(0.5, 1.5) * d.ln_range})
    yield from Distribution(
        "poisson_log",
        poisson_log,
        [*logs[:4], wild],
        lambda y, eta: tails(y, mp.exp(eta)),
        lambda eta: (0, inf),
        {
            "lpmf": [
                Edge((0, -inf), 0, d_eta=0),
                Edge((2, -inf), -inf, d_eta=2),
                Edge((2, -1e30), -2e30, d_eta=2),
                *(Edge((y, eta), -inf, d_eta=-inf) for y in (0, 2) for eta in (1e4, inf)),
                Edge((1, nan), nan),
            ],
            "cdf": [Edge((2, eta), value, d_eta=0) for eta, value in [(-inf, 1), (1e4, 0), (inf, 0)]],
            "lccdf": [Edge((2, -1e30), -3e30, d_eta=3), Edge((2, -inf), -inf), Edge((2, 1e4), 0, d_eta=0)],
        },
        {"lpmf": logs[4:], "linterval": [many_counts("eta", np.log)]},
    ).tables()
