"""The tables of a few truncated, transformed and mixed families, from their textbook formulas."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from draw import Draw
from formulas import expit
from mpmath import mp, mpf
from table import Real, Region, Table

POINTS = 6
COMPONENTS = 3

FAR = 1e4
"""The suite puts an infinite bound in the place of one of this size."""

Sample = Callable[[Draw], dict[str, Any]]
Row = list[Real]


def table(op: str, reference: Callable[..., Real], samples: Mapping[str, Sample], *logarithms: str) -> Table:
    """Each sample gives more arguments than one op takes."""
    result = Table(op, reference, [], logarithms=logarithms)

    def taken(sample: Sample, d: Draw) -> dict[str, Any]:
        d.n = POINTS
        drawn = sample(d)
        return {name: drawn[name] for name in result.args}

    regions = [Region(name, functools.partial(taken, sample)) for name, sample in samples.items()]
    return Table(op, reference, regions, logarithms=logarithms)


LAST_ROOT = [mpf(0)]
"""Differences ask for the neighbours of a point, so this is a good start."""


def root(excess: Callable[[Real], Real], slope: Callable[[Real], Real], low: Real, high: Real) -> Real:
    """Of a rising function: Newton's method, within a bracket."""
    y = LAST_ROOT[0] if low < LAST_ROOT[0] < high else (low + high) / 2
    for _ in range(4 * mp.prec):
        miss = excess(y)
        low, high = (low, y) if miss > 0 else (y, high)
        step = miss / slope(y)
        if abs(step) <= mp.ldexp(abs(y), -mp.prec // 2 - 8):
            LAST_ROOT[0] = y - step
            return y - step
        y = y - step if low < y - step < high else (low + high) / 2
    return mp.nan


def normal_mass(low: Real, high: Real, mu: Real, sigma: Real) -> Real:
    a, b = (low - mu) / sigma, (high - mu) / sigma
    return mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a)


def truncated_normal_lpdf(y: Real, mu: Real, sigma: Real, low: Real, high: Real) -> Real:
    return mp.log(mp.npdf(y, mu, sigma) / normal_mass(low, high, mu, sigma))


def truncated_normal_icdf(p: Real, mu: Real, sigma: Real, low: Real, high: Real) -> Real:
    whole = normal_mass(low, high, mu, sigma)
    bracket = max(low, min(high, mu) - 16 * sigma), min(high, max(low, mu) + 16 * sigma)
    return root(lambda y: normal_mass(low, y, mu, sigma) - p * whole, lambda y: mp.npdf(y, mu, sigma), *bracket)


def normal_interval(start: Callable[[Draw], Any], width: Callable[[Draw], Any], side: int = 0) -> Sample:
    """In deviations. With a `side`, the bound on that side is absent, and the width only places the outcome."""

    def sample(d: Draw) -> dict[str, Any]:
        mu, sigma = d.even(-2, 2), d.spread(0.5, 2)
        low = d.rounded(mu + sigma * start(d))
        high = d.rounded(low + sigma * width(d))
        bounds = {"low": -FAR if side < 0 else low, "high": FAR if side > 0 else high}
        return {"y": low + (high - low) * d.even(0.1, 0.9), "p": d.even(0.01, 0.99), "mu": mu, "sigma": sigma, **bounds}

    return sample


def near_zero(d: Draw) -> dict[str, Any]:
    """Here the type holds outcomes far closer to the bound than the cdf tells apart."""
    y = d.spread(1e-5, 0.1)
    return {"y": y, "p": y, "mu": d.even(-2, 2), "sigma": d.spread(0.5, 2), "low": y / 100, "high": FAR}


NORMAL_INTERVALS = {
    "everyday": normal_interval(lambda d: d.even(-3, 1), lambda d: d.spread(0.5, 5)),
    "far tail": normal_interval(lambda d: d.signs() * d.even(30, 50), lambda d: d.spread(0.02, 1)),
    "above": normal_interval(lambda d: d.even(5, 15), lambda d: 0.3, side=1),
    "below": normal_interval(lambda d: d.even(-15, 2), lambda d: 0.3, side=-1),
    "narrow": normal_interval(lambda d: d.even(-6, 6), lambda d: d.spread(1e3 * d.eps, 0.01)),
    "near zero": near_zero,
}


def truncated_weibull_iccdf(p: Real, alpha: Real, sigma: Real, low: Real, high: Real) -> Real:
    a, b = (mp.exp(-((bound / sigma) ** alpha)) for bound in (low, high))
    return sigma * (-mp.log(b + p * (a - b))) ** (1 / alpha)


def weibull_interval(least: float, most: float, d: Draw) -> dict[str, Any]:
    low = d.spread(least, most)
    parameters = {"alpha": d.spread(0.5, 3), "sigma": d.spread(0.5, 2)}
    return {"p": d.spread(1e-4, 0.9), "low": low, "high": low * d.spread(1.1, 4), **parameters}


def poisson_mass(low: int, high: int, rate: Real) -> Real:
    term, total = mp.exp(-rate) * rate**low / mp.factorial(low), mpf(0)
    for count in range(low, high + 1):
        total, term = total + term, term * rate / (count + 1)
        if term < total * mp.eps and count > rate:
            break
    return total


def truncated_poisson_cdf(y: int, rate: Real, low: int, high: int) -> Real:
    return poisson_mass(low, y, rate) / poisson_mass(low, high, rate)


def truncated_poisson_lpmf(y: int, lambda_: Real, low: int, high: int) -> Real:
    return mp.log(poisson_mass(y, y, lambda_) / poisson_mass(low, high, lambda_))


def truncated_poisson_lcdf(y: int, lambda_: Real, low: int, high: int) -> Real:
    return mp.log(truncated_poisson_cdf(y, lambda_, low, high))


def truncated_poisson_icdf(p: Real, lambda_: Real, low: int, high: int) -> Real:
    return next(y for y in itertools.count(low) if truncated_poisson_cdf(y, lambda_, low, high) >= p)


def counts(rate: Any, low: Any, high: Any, y: Any, d: Draw) -> dict[str, Any]:
    return {"y": y, "p": d.even(0.01, 0.99), "lambda": rate, "low": low, "high": high}


POISSON_INTERVALS: dict[str, Sample] = {
    "everyday": lambda d: counts(d.spread(1, 10), d.whole(0, 2), d.whole(7, 12), d.whole(2, 6), d),
    "no zeros": lambda d: counts(d.spread(0.01, 5), 1, FAR, d.whole(1, 3), d),
    "no zeros, tiny rate": lambda d: counts(d.spread(1e-9, 1e-4), 1, FAR, d.choice(1, 1, 2), d),
    "far tail": lambda d: counts(d.spread(5, 60), 200, d.choice(204, FAR), d.whole(200, 203), d),
}


def truncated_tables() -> Iterator[Table]:
    def share(low: Real, high: Real, mu: Real, sigma: Real, bounds: Sequence[Real]) -> Real:
        return normal_mass(low, high, mu, sigma) / normal_mass(bounds[0], bounds[1], mu, sigma)

    of_normal: dict[str, Callable[..., Real]] = {
        "lpdf": truncated_normal_lpdf,
        "cdf": lambda y, mu, sigma, low, high: share(low, y, mu, sigma, (low, high)),
        "lccdf": lambda y, mu, sigma, low, high: mp.log(share(y, high, mu, sigma, (low, high))),
        "icdf": truncated_normal_icdf,
    }
    for suffix, reference in of_normal.items():
        yield table(f"truncated_normal_{suffix}", reference, NORMAL_INTERVALS)
    places = {"everyday": (0.2, 2), "near zero": (1e-8, 1e-3), "far tail": (20, 100)}
    intervals = {name: functools.partial(weibull_interval, *place) for name, place in places.items()}
    yield table("truncated_weibull_iccdf", truncated_weibull_iccdf, intervals)
    for reference in truncated_poisson_lpmf, truncated_poisson_lcdf, truncated_poisson_icdf:
        yield table(reference.__name__, reference, POISSON_INTERVALS)


def by_slope(cdf: Callable[[Real], Real], y: Real) -> Real:
    """The log density, with no Jacobian in it."""
    return mp.log(abs(mp.diff(cdf, y, relative=False, h=mp.ldexp(1, -mp.prec))))


def squashed(reach: float, d: Draw) -> dict[str, Any]:
    x, loc, scale = d.even(-reach, reach), d.even(-2, 2), d.signs() * d.spread(0.5, 4)
    parameters = {"mu": x + d.even(-3, 3), "sigma": d.spread(0.3, 3), "loc": loc, "scale": scale}
    return {"y": np.tanh(x), "bounded": loc + scale / (1 + np.exp(-x)), "p": d.spread(1e-6, 0.99), **parameters}


def weibull(reach: float, d: Draw) -> dict[str, Any]:
    parameters = {"alpha": d.spread(0.5, 2), "sigma": d.spread(0.5, 2), "exponent": d.signs() * d.spread(0.7, 3)}
    return {"y": d.spread(1 / reach, reach), **parameters}


def power_weibull_lccdf(y: Real, alpha: Real, sigma: Real, exponent: Real) -> Real:
    hazard = (y ** (1 / exponent) / sigma) ** alpha
    return -hazard if exponent > 0 else mp.log1p(-mp.exp(-hazard)) if hazard > 1 else mp.log(-mp.expm1(-hazard))


def transformed_tables() -> Iterator[Table]:
    def mapped(samples: Mapping[str, Sample], y: Callable[[dict[str, Any]], Any]) -> dict[str, Sample]:
        def moved(sample: Sample, d: Draw) -> dict[str, Any]:
            drawn = sample(d)
            return drawn | {"y": y(drawn)}

        return {name: functools.partial(moved, sample) for name, sample in samples.items()}

    def bounded_lpdf(y: Real, mu: Real, sigma: Real, loc: Real, scale: Real) -> Real:
        return by_slope(lambda y: mp.ncdf(mp.log((y - loc) / (loc + scale - y)), mu, sigma), y)

    def bounded_icdf(p: Real, mu: Real, sigma: Real, loc: Real, scale: Real) -> Real:
        return loc + scale * expit(mu + mp.sign(scale) * sigma * mp.sqrt(2) * mp.erfinv(2 * p - 1))

    def power_lpdf(y: Real, alpha: Real, sigma: Real, exponent: Real) -> Real:
        return by_slope(lambda y: mp.exp(-((y ** (1 / exponent) / sigma) ** alpha)), y)

    normals = {"everyday": functools.partial(squashed, 2), "saturated": functools.partial(squashed, 7)}
    weibulls = {"everyday": functools.partial(weibull, 3), "tails": functools.partial(weibull, 100)}
    yield table(
        "tanh_normal_lpdf", lambda y, mu, sigma: by_slope(lambda y: mp.ncdf(mp.atanh(y), mu, sigma), y), normals
    )
    yield table("tanh_normal_lcdf", lambda y, mu, sigma: mp.log(mp.ncdf(mp.atanh(y), mu, sigma)), normals)
    yield table("affine_sigmoid_normal_lpdf", bounded_lpdf, mapped(normals, lambda drawn: drawn["bounded"]))
    yield table("affine_sigmoid_normal_icdf", bounded_icdf, normals)
    yield table("power_weibull_lpdf", power_lpdf, weibulls)
    yield table("power_weibull_lccdf", power_weibull_lccdf, weibulls)
    yield table(
        "log_weibull_lpdf",
        lambda y, alpha, sigma: by_slope(lambda y: mp.exp(-((mp.exp(y) / sigma) ** alpha)), y),
        mapped(weibulls, lambda drawn: np.log(drawn["y"])),
        "y",
    )
    yield table(
        "exp_truncated_normal_lpdf",
        lambda y, mu, sigma, low, high: truncated_normal_lpdf(mp.log(y), mu, sigma, low, high) - mp.log(y),
        mapped({name: NORMAL_INTERVALS[name] for name in ("everyday", "above")}, lambda drawn: np.exp(drawn["y"])),
    )


def mixed(weights: Row, terms: Row) -> Real:
    return mp.fdot(weights, terms) / mp.fsum(weights)


def of_normals(each: Callable[..., Real], y: Real, logits: Row, mu: Row, sigma: Row) -> Real:
    return mixed([mp.exp(x) for x in logits], [each(y, *pair) for pair in zip(mu, sigma, strict=True)])


def normal_mixture_quantile(sign: int, ln_p: Real, logits: Row, mu: Row, sigma: Row) -> Real:
    """From the lower tail for a `sign` of 1, and from the upper for -1."""
    rest = logits, [sign * x for x in mu], sigma
    tail = functools.cache(lambda y: of_normals(mp.ncdf, y, *rest))
    return sign * root(lambda y: mp.log(tail(y)) - ln_p, lambda y: of_normals(mp.npdf, y, *rest) / tail(y), -500, 500)


def normal_mixture_variance(logits: Row, mu: Row, sigma: Row) -> Real:
    first, second = (of_normals(f, 0, logits, mu, sigma) for f in (lambda _, m, s: m, lambda _, m, s: m * m + s * s))
    return second - first**2


def normals(logits: float, gap: float, reach: float, d: Draw) -> dict[str, Any]:
    """The outcomes lie up to `reach` deviations from the first component."""
    shape = (POINTS, COMPONENTS)
    mu, sigma = d.rng.uniform(-1, 1, shape) + gap * np.arange(-1, 2), d.rng.uniform(0.5, 2, shape)
    points = {"y": mu[:, 0] + sigma[:, 0] * d.even(-reach, reach), "p": d.even(0, 1), "ln_p": -d.spread(0.01, reach**2)}
    columns = {name: x[:, None] for name, x in points.items()}
    return {"logits": d.rng.uniform(-logits, logits, shape), "mu": mu, "sigma": sigma, **columns}


def poissons(most: float, d: Draw) -> dict[str, Any]:
    weights, rates = d.rng.uniform(0.1, 3, (POINTS, COMPONENTS)), most ** d.rng.uniform(0, 1, (POINTS, COMPONENTS))
    weights[0, 1] = 0
    points = {"y": d.counts(rates[:, 0], rates[:, 0]), "p": d.even(0, 1)}
    return {"weights": weights, "lambda": rates, **{name: x[:, None] for name, x in points.items()}}


def poisson_mixture(low: int, high: int, weights: Row, rates: Row) -> Real:
    return mixed(weights, [poisson_mass(low, high, rate) for rate in rates])


def poisson_mixture_lpmf(y: int, weights: Row, lambda_: Row) -> Real:
    (count,) = np.ravel(y).tolist()
    return mp.log(poisson_mixture(count, count, weights, lambda_))


def poisson_mixture_lccdf(y: int, weights: Row, lambda_: Row) -> Real:
    (count,) = np.ravel(y).tolist()
    return mp.log(poisson_mixture(count + 1, int(FAR), weights, lambda_))


def poisson_mixture_icdf(p: Row, weights: Row, lambda_: Row) -> Real:
    cdfs = itertools.accumulate(poisson_mixture(y, y, weights, lambda_) for y in itertools.count())
    return next(y for y, cdf in enumerate(cdfs) if cdf >= p[0])


def mixture_tables() -> Iterator[Table]:
    sizes = {"everyday": (2, 1, 3), "well separated": (2, 30, 3), "far tails": (2, 1, 40), "uneven": (25, 2, 3)}
    samples = {name: functools.partial(normals, *size) for name, size in sizes.items()}
    of_normal: dict[str, Callable[..., Real]] = {
        "lpdf": lambda y, logits, mu, sigma: mp.log(of_normals(mp.npdf, y[0], logits, mu, sigma)),
        "cdf": lambda y, logits, mu, sigma: of_normals(mp.ncdf, y[0], logits, mu, sigma),
        "lcdf": lambda y, logits, mu, sigma: mp.log(of_normals(mp.ncdf, y[0], logits, mu, sigma)),
        "icdf": lambda p, logits, mu, sigma: normal_mixture_quantile(1, mp.log(p[0]), logits, mu, sigma),
        "ilccdf": lambda ln_p, logits, mu, sigma: normal_mixture_quantile(-1, ln_p[0], logits, mu, sigma),
        "mean": lambda logits, mu, sigma: of_normals(lambda _, m, s: m, 0, logits, mu, sigma),
        "variance": normal_mixture_variance,
    }
    for suffix, reference in of_normal.items():
        yield table(f"normal_mixture_{suffix}", reference, samples, "logits")
    rates = {"everyday": functools.partial(poissons, 10), "well separated": functools.partial(poissons, 80)}
    for reference in poisson_mixture_lpmf, poisson_mixture_lccdf, poisson_mixture_icdf:
        yield table(reference.__name__, reference, rates)


def combinator_tables() -> Iterator[Table]:
    return itertools.chain(truncated_tables(), transformed_tables(), mixture_tables())
