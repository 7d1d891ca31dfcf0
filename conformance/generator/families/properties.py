"""The mean, variance, mode, entropy and Kullback-Leibler divergence of each family that states them."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from draw import Draw, Points
from formulas import expit, lbeta, lgamma
from mpmath import mp, mpf
from table import Edge, Real, Region, Table, inf, nan

Formula = Callable[..., Real]
Sampler = Callable[[Draw, int], Points]
"""Draws a parameter for the region at this position in `REGIONS`."""

REGIONS = ["everyday", "large", "small"]
SHARE = 0.25
"""Of the usual points per region, as there are so many ops."""


def location(d: Draw, _: int) -> Points:
    return d.even(-3, 3) * d.choice(0, 1, 1)


def scale(d: Draw, region: int) -> Points:
    return d.spread(*[(0.1, 10), (10, d.big), (1 / d.big, 0.1)][region])


def moderate(d: Draw, region: int) -> Points:
    return d.spread(*[(0.2, 2), (2, 5), (1 / d.big, 0.1)][region])


def above(least: float) -> Sampler:
    """A shape at which the moments exist."""
    return lambda d, region: least + d.spread(*[(0.3, 10), (10, d.big), (0.05, 0.3)][region])


def chance(d: Draw, region: int) -> Points:
    return [d.even(0.05, 0.95), 1 - d.spread(64 * d.eps, 0.05), d.spread(1 / d.big, 0.05)][region]


def predictor(limit: float) -> Sampler:
    return lambda d, region: d.even(*[(-2, 2), (2, limit), (-limit, -2)][region])


def trials(d: Draw, region: int) -> Points:
    return d.rounded(np.floor(d.spread(*[(1, 100), (100, d.big), (1, 1e4)][region])))


@dataclass
class Family:
    """`formulas` are keyed by the suffix of an op. They take the parameters, or what `convert` makes of those."""

    name: str
    parameters: Mapping[str, Sampler]
    formulas: Mapping[str, Formula]
    convert: Callable[..., Sequence[Real]] = lambda *parameters: parameters
    edges: Mapping[str, Sequence[Edge]] = field(default_factory=dict)
    nest: Callable[[dict[str, Points]], dict[str, Points]] = lambda pair: {}
    """Changes a pair of distributions so that their divergence is finite."""

    def tables(self) -> Iterator[Table]:
        for suffix, formula in self.formulas.items():
            is_pair = suffix == "kl"
            names = [*self.parameters, *(f"other_{name}" for name in self.parameters if is_pair)]
            reference: Any = functools.partial(self.at, formula)
            reference.__signature__ = inspect.Signature([*map(parameter, names)])
            regions = [Region(name, functools.partial(self.sample, is_pair, i)) for i, name in enumerate(REGIONS)]
            if is_pair:
                regions.append(Region("nearly equal", self.nearly_equal))
            edges = functools.partial(self.all_edges, suffix, len(names))
            yield Table(f"{self.name}_{suffix}", reference, regions, edges, logarithms=("eta", "other_eta", "zi"))

    def at(self, formula: Formula, *args: Real) -> Real:
        count = len(self.parameters)
        return formula(*(x for start in range(0, len(args), count) for x in self.convert(*args[start:][:count])))

    def one(self, d: Draw, region: int) -> dict[str, Points]:
        """Outside the everyday region, some points keep an everyday value of some parameters."""
        return {name: d.either(f(d, region), f(d, region), f(d, 0)) for name, f in self.parameters.items()}

    def sample(self, is_pair: bool, region: int, d: Draw) -> dict[str, Points]:
        d.n = math.ceil(SHARE * d.n)
        return self.pair(self.one(d, region), self.one(d, region)) if is_pair else self.one(d, region)

    def nearly_equal(self, d: Draw) -> dict[str, Points]:
        d.n = math.ceil(SHARE * d.n)
        own, size = {name: d.either(f(d, 0), f(d, 1)) for name, f in self.parameters.items()}, d.spread(1e-5, 0.1)
        return self.pair(own, {name: x - (x + (x == 0)) * size * d.even(0.1, 1) for name, x in own.items()})

    def pair(self, own: dict[str, Points], other: dict[str, Points]) -> dict[str, Points]:
        pair = own | {f"other_{name}": own[name] if name == "n" else x for name, x in other.items()}
        if "mu" in pair:
            # A forward difference does not find a slope of 0.
            pair["other_mu"] = np.where(pair["mu"] == pair["other_mu"], 0.5, pair["other_mu"])
        return pair | self.nest(pair)

    def all_edges(self, suffix: str, count: int, d: Draw) -> Sequence[Edge]:
        point = [float(x[0]) for x in self.one(d, 0).values()] * (count // len(self.parameters))
        edges = [Edge((*point[:i], nan, *point[i + 1 :]), nan) for i in range(count)]
        return [*self.edges.get(suffix, ()), *edges, *([Edge(tuple(point), 0)] if suffix == "kl" else [])]


def parameter(name: str) -> inspect.Parameter:
    kind = int if name in ("n", "other_n") else Real
    return inspect.Parameter(name + "_" * (name == "lambda"), inspect.Parameter.POSITIONAL_ONLY, annotation=kind)


def normal_kl(m: Real, s: Real, m2: Real, s2: Real) -> Real:
    return mp.log(s2 / s) + (s**2 + (m - m2) ** 2) / (2 * s2**2) - 0.5


def normal_entropy(_: Real, s: Real) -> Real:
    return mp.log(2 * mp.pi * mp.e * s**2) / 2


def gamma_kl(a: Real, b: Real, a2: Real, b2: Real) -> Real:
    return (a - a2) * mp.digamma(a) - lgamma(a) + lgamma(a2) + a2 * mp.log(b / b2) + a * (b2 - b) / b


def beta_kl(a: Real, b: Real, a2: Real, b2: Real) -> Real:
    slopes = (a - a2) * mp.digamma(a) + (b - b2) * mp.digamma(b) + (a2 - a + b2 - b) * mp.digamma(a + b)
    return lbeta(a2, b2) - lbeta(a, b) + slopes


def weibull_kl(k: Real, s: Real, k2: Real, s2: Real) -> Real:
    """With negative shapes, it is Fréchet's."""
    powers = mp.log(k / k2) - k * mp.log(s) + k2 * mp.log(s2) + (k - k2) * (mp.log(s) - mp.euler / k)
    return powers + (s / s2) ** k2 * mp.gamma(k2 / k + 1) - 1


def gumbel_kl(m: Real, b: Real, m2: Real, b2: Real) -> Real:
    z = (m - m2) / b2
    return mp.log(b2 / b) + mp.euler * (b / b2 - 1) + mp.exp(-z) * mp.gamma(1 + b / b2) - 1 + z


def student_entropy(nu: Real, _: Real, s: Real) -> Real:
    rise = mp.digamma((nu + 1) / 2) - mp.digamma(nu / 2)
    return (nu + 1) / 2 * rise + mp.log(mp.sqrt(nu) * s) + lbeta(nu / 2, 0.5)


def summed_entropy(mean: Real, variance: Real, last: Real, ln_mass: Formula) -> Real:
    """Out from the mean. With more than 32 counts to a deviation, strides of a quarter of it lose under 2^-400."""
    stride = 2 ** math.floor(math.log2(variance) / 2 - 2) if variance > 1024 else 1
    start, total = int(mean / stride) * stride, mpf(0)
    for counts in itertools.count(start, stride), itertools.count(start - stride, -stride):
        for k in itertools.takewhile(lambda k: 0 <= k <= last, counts):
            total -= (term := (ln := ln_mass(k)) * mp.exp(ln))
            if -term < mp.eps * total:
                break
    return total * stride


def poisson_entropy(mean: Real) -> Real:
    ln = mp.log(mean)
    return summed_entropy(mean, mean, inf, lambda k: k * ln - mean - ln_factorial(k, mp.prec))


def binomial_entropy(n: int, p: Real, q: Real) -> Real:
    def ln_mass(k: int) -> Real:
        ways = ln_factorial(n, mp.prec) - ln_factorial(k, mp.prec) - ln_factorial(n - k, mp.prec)
        return ways + k * ln_p + (n - k) * ln_q

    ln_p, ln_q = mp.log(p), mp.log(q)
    return summed_entropy(n * p, n * p * q, n, ln_mass)


@functools.cache
def ln_factorial(k: int, _precision: int) -> Real:
    return lgamma(mpf(k + 1))


def beta_mode(a: Real, b: Real) -> Real:
    return (a - 1) / (a + b - 2) if min(a, b) > 1 else int(a > b)


def skew_mean(alpha: Real) -> Real:
    return alpha * mp.sqrt(2 / (mp.pi * (1 + alpha**2)))


def centred(variance: Formula, entropy: Formula) -> dict[str, Formula]:
    """For a symmetric family with a location and a scale."""
    return {"mean": lambda m, s: m, "mode": lambda m, s: m, "variance": variance, "entropy": entropy}


GAMMA: dict[str, Formula] = {
    "mean": lambda a, b: a / b,
    "variance": lambda a, b: a / b**2,
    "mode": lambda a, b: max(a - 1, 0) / b,
    "entropy": lambda a, b: a - mp.log(b) + lgamma(a) + (1 - a) * mp.digamma(a),
    "kl": gamma_kl,
}
INV_GAMMA: dict[str, Formula] = {
    "mean": lambda a, b: b / (a - 1),
    "variance": lambda a, b: b**2 / ((a - 1) ** 2 * (a - 2)),
    "mode": lambda a, b: b / (a + 1),
    "entropy": lambda a, b: a + mp.log(b) + lgamma(a) - (1 + a) * mp.digamma(a),
    "kl": gamma_kl,
}
WEIBULL: dict[str, Formula] = {
    "mean": lambda k, s: s * mp.gamma(1 + 1 / k),
    "variance": lambda k, s: s**2 * (mp.gamma(1 + 2 / k) - mp.gamma(1 + 1 / k) ** 2),
    "mode": lambda k, s: s * (1 - 1 / k) ** (1 / k) if 1 / k < 1 else 0,
    "entropy": lambda k, s: mp.euler * (1 - 1 / k) + mp.log(s / abs(k)) + 1,
    "kl": weibull_kl,
}
LOMAX: dict[str, Formula] = {
    "mean": lambda m, s, a: m + s / (a - 1),
    "variance": lambda m, s, a: s**2 * a / ((a - 1) ** 2 * (a - 2)),
    "mode": lambda m, s, a: m,
    "entropy": lambda m, s, a: mp.log(s / a) + 1 + 1 / a,
}
BETA: dict[str, Formula] = {
    "mean": lambda a, b: a / (a + b),
    "variance": lambda a, b: a * b / ((a + b) ** 2 * (a + b + 1)),
    "mode": beta_mode,
    "entropy": lambda a, b: -beta_kl(a, b, mpf(1), mpf(1)),
    "kl": beta_kl,
}
BINOMIAL: dict[str, Formula] = {
    "mean": lambda n, p, q: n * p,
    "variance": lambda n, p, q: n * p * q,
    "mode": lambda n, p, q: min(mp.floor((n + 1) * p), n),
    "entropy": binomial_entropy,
    "kl": lambda n, p, q, _, p2, q2: n * (p * mp.log(p / p2) + q * mp.log(q / q2)),
}
POISSON: dict[str, Formula] = {
    "mean": lambda m: m,
    "variance": lambda m: m,
    "mode": mp.floor,
    "entropy": poisson_entropy,
    "kl": lambda m, m2: m * mp.log(m / m2) + m2 - m,
}
NEG_BINOMIAL: dict[str, Formula] = {
    "mean": lambda m, phi: m,
    "variance": lambda m, phi: m + m**2 / phi,
    "mode": lambda m, phi: mp.floor(max(phi - 1, 0) * m / phi),
}
PLACED, SHAPES = {"mu": location, "sigma": scale}, {"alpha": scale, "beta": scale}
LOG, SHORT_LOG = predictor(25), predictor(4)


def nearby(name: str, pair: dict[str, Points]) -> dict[str, Points]:
    """Within a factor of 4, as the divergence of extreme values grows like the factorial of that ratio."""
    return {f"other_{name}": np.clip(pair[f"other_{name}"], pair[name] / 4, pair[name] * 4)}


def powers_in_range(pair: dict[str, Points]) -> dict[str, Points]:
    reach = np.exp(np.minimum(4 / pair["alpha"], 9))
    return nearby("alpha", pair) | {
        "other_sigma": np.clip(pair["other_sigma"], pair["sigma"] / reach, pair["sigma"] * reach)
    }


def shift_in_range(pair: dict[str, Points]) -> dict[str, Points]:
    reach = 4 * pair["beta"]
    return nearby("beta", pair) | {"other_mu": np.clip(pair["other_mu"], pair["mu"] - reach, pair["mu"] + reach)}


def continuous() -> Iterator[Family]:
    yield Family("normal", PLACED, centred(lambda m, s: s**2, normal_entropy) | {"kl": normal_kl})
    formulas: dict[str, Formula] = {
        "mean": lambda m, s: mp.exp(m + s**2 / 2),
        "variance": lambda m, s: (mp.exp(s**2) - 1) * mp.exp(2 * m + s**2),
        "mode": lambda m, s: mp.exp(m - s**2),
        "entropy": lambda m, s: m + normal_entropy(m, s),
        "kl": normal_kl,
    }
    yield Family("lognormal", {"mu": location, "sigma": moderate}, formulas)
    formulas = {
        "mean": lambda m, s, a: m + s * skew_mean(a),
        "variance": lambda m, s, a: s**2 * (1 - skew_mean(a) ** 2),
    }
    yield Family(
        "skew_normal", {"xi": location, "omega": scale, "alpha": lambda d, r: d.signs() * scale(d, r)}, formulas
    )
    formulas = {"mean": lambda m, s, r: m + 1 / r, "variance": lambda m, s, r: s**2 + 1 / r**2}
    yield Family("exp_mod_normal", PLACED | {"lambda": scale}, formulas)
    formulas = {
        "mode": lambda m, s: m,
        "entropy": lambda m, s: mp.log(4 * mp.pi * s),
        "kl": lambda m, s, m2, s2: mp.log(((s + s2) ** 2 + (m - m2) ** 2) / (4 * s * s2)),
    }
    yield Family("cauchy", PLACED, formulas)
    formulas = {"mean": lambda nu, m, s: m, "variance": lambda nu, m, s: s**2 * nu / (nu - 2)}
    edges = {
        "mean": [Edge((1, 0, 1), nan, d_mu=nan), Edge((inf, 3, 1), 3)],
        "variance": [Edge((1, 0, 1), nan), Edge((2, 0, 1), inf), Edge((inf, 0, 3), 9, d_nu=0, d_sigma=6)],
        "entropy": [Edge((inf, 0, 1), math.log(math.tau * math.e) / 2, d_nu=0, d_sigma=1)],
    }
    yield Family("student_t", {"nu": above(2)} | PLACED, formulas, edges=edges)
    yield Family(
        "student_t", {"nu": scale} | PLACED, {"mode": lambda nu, m, s: m, "entropy": student_entropy}, edges=edges
    )
    yield Family("logistic", PLACED, centred(lambda m, s: (mp.pi * s) ** 2 / 3, lambda m, s: mp.log(s) + 2))
    formulas = centred(lambda m, s: 2 * s**2, lambda m, s: mp.log(2 * s) + 1)
    formulas["kl"] = lambda m, s, m2, s2: mp.log(s2 / s) + (abs(m - m2) + s * mp.exp(-abs(m - m2) / s)) / s2 - 1
    yield Family("double_exponential", PLACED, formulas)
    formulas = {
        "mean": lambda m, s, t: m + s / (2 * t) - s / (2 * (1 - t)),
        "variance": lambda m, s, t: s**2 * (1 - 2 * t + 2 * t**2) / (2 * t * (1 - t)) ** 2,
        "mode": lambda m, s, t: m,
        "entropy": lambda m, s, t: 1 - mp.log(2 * t * (1 - t) / s),
    }
    yield Family("skew_double_exponential", PLACED | {"tau": chance}, formulas)
    formulas = centred(lambda m, s: (mp.pi * s) ** 2 / 6, lambda m, s: mp.log(s) + mp.euler + 1)
    formulas |= {"mean": lambda m, s: m + mp.euler * s, "kl": gumbel_kl}
    yield Family("gumbel", {"mu": location, "beta": scale}, formulas, nest=shift_in_range)
    yield Family("exponential", {"beta": scale}, GAMMA, lambda b: (mpf(1), b))
    yield Family("gamma", SHAPES, GAMMA)
    yield Family("gamma_log", {"eta": predictor(12), "shape": scale}, GAMMA, lambda eta, a: (a, a / mp.exp(eta)))
    yield Family("chi_square", {"nu": scale}, GAMMA, lambda nu: (nu / 2, mpf(0.5)))
    edges = {"mean": [Edge((1, 2), inf)], "variance": [Edge((2, 2), inf), Edge((0.5, 2), inf)]}
    yield Family("inv_gamma", {"alpha": above(2), "beta": scale}, INV_GAMMA, edges=edges)
    yield Family("inv_chi_square", {"nu": above(4)}, INV_GAMMA, lambda nu: (nu / 2, mpf(0.5)))
    yield Family(
        "scaled_inv_chi_square", {"nu": above(4), "s": scale}, INV_GAMMA, lambda nu, s: (nu / 2, nu * s**2 / 2)
    )
    yield Family("weibull", {"alpha": above(0.1), "sigma": scale}, WEIBULL, nest=powers_in_range)
    yield Family("frechet", {"alpha": above(2), "sigma": scale}, WEIBULL, lambda k, s: (-k, s), edges, powers_in_range)
    yield Family("rayleigh", {"sigma": scale}, WEIBULL, lambda s: (mpf(2), s * mp.sqrt(2)))
    yield Family(
        "pareto",
        {"y_min": scale, "alpha": above(2)},
        LOMAX | {"kl": lambda m, _, a, m2, __, a2: a2 * mp.log(m / m2) + mp.log(a / a2) + a2 / a - 1},
        lambda m, a: (m, m, a),
        {"mean": [Edge((2, 1), inf)], "variance": [Edge((2, 2), inf)], "kl": [Edge((1, 2, 1.5, 2), inf)]},
        lambda pair: {"other_y_min": np.minimum(pair["y_min"] * (1 - 1e-6), pair["other_y_min"])},
    )
    yield Family("pareto_type_2", {"mu": location, "lambda": scale, "alpha": above(2)}, LOMAX)
    edges = {"mode": [Edge((1, 1), nan), Edge((1, 2), 0), Edge((2, 1), 1)], "entropy": [Edge((1, 1), 0, d_alpha=0)]}
    yield Family("beta", SHAPES, BETA, edges=edges)
    yield Family("beta_proportion", {"mu": chance, "kappa": scale}, BETA, lambda m, k: (m * k, (1 - m) * k))
    yield Family(
        "beta_proportion_logit",
        {"eta": predictor(12), "kappa": scale},
        BETA,
        lambda e, k: (expit(e) * k, expit(-e) * k),
    )
    formulas = {
        "mean": lambda a, b: (a + b) / 2,
        "variance": lambda a, b: (b - a) ** 2 / 12,
        "entropy": lambda a, b: mp.log(b - a),
        "kl": lambda a, b, a2, b2: mp.log((b2 - a2) / (b - a)),
    }
    yield Family(
        "uniform",
        {"alpha": lambda d, region: -scale(d, region), "beta": scale},
        formulas,
        edges={"mean": [Edge((1, 1), nan)], "kl": [Edge((0, 2, 0, 1), inf), Edge((0, 1, 2, 1), nan)]},
        nest=lambda pair: {
            f"other_{end}": pair[end] + abs(pair[f"other_{end}"] - pair[end]) * np.sign(pair[end]) for end in SHAPES
        },
    )


def discrete() -> Iterator[Family]:
    edges = {
        "entropy": [Edge(0, 0), Edge(1, 0)],
        "kl": [
            Edge((0, 0), 0),
            Edge((0.5, 0), inf),
            Edge((0.5, 1), inf),
            Edge((1, 0.5), math.log(2), d_other_theta=-2),
        ],
    }
    yield Family("bernoulli", {"theta": chance}, BINOMIAL, lambda p: (1, p, 1 - p), edges)
    edges = {
        "entropy": [Edge(inf, 0, d_eta=0), Edge(-1e4, 0, d_eta=0)],
        "kl": [Edge((inf, inf), 0), Edge((-inf, 0), math.log(2), d_eta=0), Edge((0, -2e4), 1e4 - math.log(2))],
    }
    yield Family("bernoulli_logit", {"eta": LOG}, BINOMIAL, lambda e: (1, expit(e), expit(-e)), edges)
    yield Family("bernoulli_probit", {"eta": predictor(7)}, BINOMIAL, lambda e: (1, mp.ncdf(e), mp.ncdf(-e)))
    yield Family(
        "bernoulli_cloglog", {"eta": SHORT_LOG}, BINOMIAL, lambda e: (1, -mp.expm1(-mp.exp(e)), mp.exp(-mp.exp(e)))
    )
    edges = {
        "entropy": [Edge((0, 0.5), 0), Edge((3, 0), 0), Edge((3, 1), 0)],
        "kl": [Edge((3, 0.5, 2, 0.5), inf), Edge((2, 0.5, 3, 0.5), nan), Edge((0, 0.5, 0, 1), 0)],
    }
    yield Family("binomial", {"n": trials, "theta": chance}, BINOMIAL, lambda n, p: (n, p, 1 - p), edges)
    yield Family("binomial_logit", {"n": trials, "eta": predictor(9)}, BINOMIAL, lambda n, e: (n, expit(e), expit(-e)))
    formulas: dict[str, Formula] = {
        "mean": lambda n, a, b: n * a / (a + b),
        "variance": lambda n, a, b: n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1)),
        "mode": lambda n, a, b: min(mp.floor((n + 1) * beta_mode(a, b)), n),
    }
    yield Family("beta_binomial", {"n": trials} | SHAPES, formulas, edges={"mode": [Edge((4, 1, 1), 4)]})
    edges = {"entropy": [Edge(0, 0), Edge(inf, inf)], "kl": [Edge((0, 2), 2), Edge((2, 0), inf), Edge((0, 0), 0)]}
    yield Family("poisson", {"lambda": scale}, POISSON, edges=edges)
    edges = {"entropy": [Edge(-inf, 0, d_eta=0)], "kl": [Edge((-inf, 0), 1, d_eta=0), Edge((0, -inf), inf)]}
    yield Family("poisson_log", {"eta": LOG}, POISSON, lambda eta: (mp.exp(eta),), edges)
    yield Family("neg_binomial", SHAPES, NEG_BINOMIAL, lambda a, b: (a / b, a))
    edges = {"variance": [Edge((2, inf), 2, d_mu=1, d_phi=0)], "mode": [Edge((2.5, inf), 2)]}
    yield Family("neg_binomial_2", {"mu": scale, "phi": scale}, NEG_BINOMIAL, edges=edges)
    yield Family(
        "neg_binomial_2_log", {"eta": predictor(9), "phi": scale}, NEG_BINOMIAL, lambda e, phi: (mp.exp(e), phi)
    )
    formulas = {
        "mean": lambda m, phi, kept: kept * m,
        "variance": lambda m, phi, kept: kept * (m + m**2 / phi + m**2) - (kept * m) ** 2,
    }
    yield Family(
        "zero_inflated_neg_binomial_2_log",
        {"eta": predictor(9), "phi": scale, "zi": LOG},
        formulas,
        lambda eta, phi, zi: (mp.exp(eta), phi, expit(-zi)),
    )


def others() -> Iterator[Family]:
    formulas: dict[str, Formula] = {
        "mean": lambda s: s * mp.sqrt(2 / mp.pi),
        "variance": lambda s: s**2 * (1 - 2 / mp.pi),
        "mode": lambda s: mpf(0),
        "entropy": lambda s: mp.log(mp.pi * mp.e * s**2 / 2) / 2,
        "kl": lambda s, s2: normal_kl(0, s, 0, s2),
    }
    yield Family("half_normal", {"sigma": scale}, formulas)
    formulas = {
        "mode": lambda s: mpf(0),
        "entropy": lambda s: mp.log(2 * mp.pi * s),
        "kl": lambda s, s2: mp.log((s + s2) ** 2 / (4 * s * s2)),
    }
    yield Family("half_cauchy", {"sigma": scale}, formulas)
    formulas = {
        "mean": lambda a, b: a / mp.sincpi(1 / b),
        "variance": lambda a, b: a**2 * (1 / mp.sincpi(2 / b) - 1 / mp.sincpi(1 / b) ** 2),
        "mode": lambda a, b: a * ((b - 1) / (b + 1)) ** (1 / b),
        "entropy": lambda a, b: mp.log(a / b) + 2,
    }
    edges = {"mean": [Edge((2, 1), inf)], "variance": [Edge((2, 2), inf)], "mode": [Edge((2, 1), 0)]}
    yield Family("loglogistic", {"alpha": scale, "beta": above(2)}, formulas, edges=edges)
    formulas = {
        "mean": lambda m, k: m,
        "variance": lambda m, k: 1 - mp.besseli(1, k) / mp.besseli(0, k),
        "mode": lambda m, k: m,
        "entropy": lambda m, k: mp.log(2 * mp.pi * mp.besseli(0, k)) - k * mp.besseli(1, k) / mp.besseli(0, k),
    }
    yield Family("von_mises", {"mu": location, "kappa": scale}, formulas)
    formulas = {
        "mean": lambda p: 1 / p - 1,
        "variance": lambda p: (1 - p) / p**2,
        "mode": lambda p: mpf(0),
        "entropy": lambda p: -mp.log(p) - (1 / p - 1) * mp.log1p(-p),
        "kl": lambda p, p2: mp.log(p / p2) + (1 / p - 1) * (mp.log1p(-p) - mp.log1p(-p2)),
    }
    yield Family("geometric", {"theta": chance}, formulas, edges={"entropy": [Edge(1, 0)]})


def tables() -> Iterator[Table]:
    for family in *continuous(), *discrete(), *others():
        yield from family.tables()
