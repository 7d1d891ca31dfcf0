"""Families that are there for their GLMs: probit, complementary log-log, gamma and beta regression."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from continuous import Sample, hazard_tails, in_range, tables_of
from distribution import Distribution, log_first
from draw import Draw, Points
from formulas import expit
from incomplete import Tails
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan

from families import beta, gamma

Etas = Callable[[Draw], Points]


def one_trial(name: str, chances: Callable[[Real], Tails], etas: dict[str, Etas], slope: float) -> Iterator[Table]:
    """`chances` gives those of a 0 and of a 1. `slope` is that of the log chance of a 1 where `eta` is -inf."""

    def log_mass(y: int, eta: Real) -> Real:
        return log_first(*chances(eta)[:: 1 - 2 * y])

    def regions(suffix: str, y: int) -> list[Region]:
        def region(name: str, eta: Etas) -> Region:
            return Region(name + suffix, lambda d: {"y": y, "eta": eta(d)})

        return [region(*item) for item in etas.items()]

    edges = [
        Edge((1, inf), 0, d_eta=0),
        Edge((0, -inf), 0, d_eta=0),
        Edge((0, inf), -inf, d_eta=-inf),
        Edge((1, -inf), -inf, d_eta=slope),
        Edge((1, 1e30), 0, d_eta=0),
        *(Edge(args, nan, d_eta=nan) for args in [(2, 0), (0.5, 0), (1, nan)]),
    ]
    either = Region("one outcome", lambda d: {"upper": (y := d.choice(0, 1)), "lower": y - 1, "eta": d.even(-4, 3)})
    yield from Distribution(
        name,
        log_mass,
        regions("", 0),
        lambda y, eta: chances(eta) if y == 0 else (mp.mpf(y > 0), mp.mpf(y < 0)),
        lambda eta: (0, 1),
        {"lpmf": edges, "cdf": [Edge((0, inf), 0, d_eta=0), Edge((0, -inf), 1, d_eta=0), Edge((1, 2), 1, d_eta=0)]},
        {"lpmf": regions(", success", 1), "linterval": [either]},
    ).tables()


PROBITS: dict[str, Etas] = {
    "everyday": lambda d: d.even(-3, 3),
    "tails": lambda d: d.signs() * d.spread(3, d.depth),
    "far tails": lambda d: d.signs() * d.spread(d.depth, 1e4),
}
CLOGLOGS: dict[str, Etas] = {
    "everyday": lambda d: d.even(-3, 2),
    "rare": lambda d: -d.spread(2, 1.5 * d.ln_range),
    "almost sure": lambda d: d.even(2, math.log(1.5 * d.ln_range)),
    "switch": lambda d: d.around(-2),
}


def gamma_log(y: Real, eta: Real, shape: Real) -> Real:
    return gamma.gamma(y, shape, shape * mp.exp(-eta))


def gamma_log_at(d: Draw, shape: Points, ln_x: Points, mean: Points) -> Sample:
    return {"y": in_range(d, np.exp(ln_x + np.log(mean / shape))), "eta": np.log(mean), "shape": shape}


def wild_mean(d: Draw) -> Sample:
    """`y` over the mean leaves the range of the type, and on one side a small shape brings it back."""
    eta = d.either(d.spread(d.ln_range, 1e6), -math.log(d.max) - d.even(0, 10))
    return {"y": d.spread(0.1, 10), "eta": eta, "shape": np.where(eta < 0, d.spread(1e-12, 1e-7), d.spread(0.1, 10))}


def proportion_logit(y: Real, eta: Real, kappa: Real) -> Real:
    return beta.log_density(y, expit(eta) * kappa, expit(-eta) * kappa)


def as_logit(region: Region) -> Region:
    def sample(d: Draw) -> Sample:
        drawn = region.sample(d)
        a, b = drawn["alpha"], drawn["beta"]
        return {"y": drawn["y"], "eta": np.log(a) - np.log(b), "kappa": a + b}

    return Region(region.name, sample)


def wild_logit(d: Draw) -> Sample:
    eta = d.signs() * d.either(d.even(20, 1.5 * d.ln_range), -math.log(d.min) + d.even(-20, 20))
    return {"y": d.either(d.even(0.01, 0.99), beta.ends(d)), "eta": eta, "kappa": d.spread(1e-12, 1e12)}


def tables() -> Iterator[Table]:
    yield from one_trial("bernoulli_probit", lambda eta: (mp.ncdf(-eta), mp.ncdf(eta)), PROBITS, inf)
    yield from one_trial("bernoulli_cloglog", lambda eta: hazard_tails(mp.exp(eta))[::-1], CLOGLOGS, 1)

    bad = [(0, 0), (0, inf), (inf, 1), (-inf, 1)]
    regions = [*gamma.regions(gamma_log_at), *gamma.more(gamma_log_at)["lpdf"], Region("wild mean", wild_mean)]
    edges = [Edge((1, 0, 1), -1, d_y=-1, d_eta=0), Edge((1, -1e30, 2), -inf), *(Edge((y, 0, 1), nan) for y in (0, inf))]
    yield from tables_of(Distribution("gamma_log", gamma_log, regions, edges={"lpdf": edges}), [1.5, 0.5, 2], bad)

    regions = [*map(as_logit, beta.REGIONS + beta.DENSITY_REGIONS[:2]), Region("wild mean", wild_logit)]
    edges = [Edge((0.5, -1e30, 2), -1e30, d_eta=1), *(Edge((y, 0, 1), nan) for y in (0, 1))]
    family = Distribution("beta_proportion_logit", proportion_logit, regions, edges={"lpdf": edges})
    yield from tables_of(family, [0.25, 0.5, 3], bad)
