"""The incomplete beta and gamma functions and their inverses, at `mp.prec` bits and for shapes of any size.

mpmath's own are slow or fail for large shapes. The loops here run on gmpy2's numbers, which are much quicker.
"""

import functools
import itertools
from collections.abc import Callable

import gmpy2 as g
from mpmath import mp, mpf
from table import Real

Tails = tuple[Real, Real]
"""The lower and the upper tail, each with a small relative error unless a shape is tiny."""

# From this variance up, a point near the mean is reached by a Taylor series from this many deviations out.
LARGE, DEVIATIONS = 2000, 12


def to_gmpy(x: Real) -> Real:
    mantissa, exponent = mpf(x).man_exp
    return g.mpfr(mantissa) * g.exp2(exponent)


def from_gmpy(x: Real) -> Real:
    mantissa, exponent = x.as_mantissa_exp()
    return mp.ldexp(mpf(int(mantissa)), int(exponent))


def continued_fraction(term: Callable[[int], Real]) -> Real:
    """1 + a1/(1 + a2/(1 + ...)) for ak = term(k), by the ratios of successive numerators and denominators."""
    value, above, below, tolerance = g.mpfr(1), g.mpfr(1), g.mpfr(0), g.exp2(-mp.prec)
    for k in itertools.count(1, 2):
        before = value
        for a in term(k), term(k + 1):
            above, below = 1 + a / above, 1 / (1 + a * below)
            value *= above * below
        if k > 1 and abs(value - before) <= tolerance * abs(value):
            return value


def integral(slope: tuple[Real, Real], width: tuple[Real, Real, Real], reach: Real) -> Real:
    """Of f from 0 to `reach`, where f(0) = 1 and f' / f is the ratio of the polynomials `slope` and `width`."""
    before, term, total, tolerance = g.mpfr(0), g.mpfr(1), g.mpfr(1), g.exp2(-mp.prec)
    for k in itertools.count(1):
        rise = (slope[0] - (k - 1) * width[1]) * term + (slope[1] - (k - 2) * width[2]) * reach * before
        before, term = term, rise * reach / (k * width[0])
        total += term / (k + 1)
        if abs(term) + abs(before) < tolerance:
            return total * reach


def guarded(*shapes: Real) -> Real:
    """A gmpy2 context with room for what cancels."""
    return g.context(precision=mp.prec + 64 + max(0, *map(mp.mag, shapes)))


def lower_beta(a: Real, b: Real, x: Real, y: Real) -> Real:
    """The lower tail over x^a y^b / B(a, b), for x up to about the mean."""
    size = a * b / (a + b)
    if size < LARGE or a * y - b * x > DEVIATIONS / 2 * g.sqrt(size):

        def term(k: int) -> Real:  # DLMF 8.17.23
            m = k // 2
            return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + (k - 1)) * (a + k))

        return 1 / (a * continued_fraction(term))
    reach = -DEVIATIONS * g.sqrt(size) / (a + b)
    far = g.exp(a * g.log1p(reach / x) + b * g.log1p(-reach / y)) * lower_beta(a, b, x + reach, y - reach)
    return far - integral(((a - 1) * y - (b - 1) * x, 2 - a - b), (x * y, y - x, -1), reach) / (x * y)


@functools.lru_cache(100_000)
def beta_parts(a: Real, b: Real, x: Real, y: Real, _precision: int) -> tuple[Tails, Real]:
    """The tails, and their slope in ln(x / y)."""
    if x * (b + 1) > y * (a + 1):
        (upper, lower), kernel = beta_parts(b, a, y, x, mp.prec)
        return (lower, upper), kernel
    with guarded(a, b):
        a, b, x, y = map(to_gmpy, (a, b, x, y))
        x, y = (x, 1 - x) if x < y else (1 - y, y)
        ln_kernel = a * g.log(x) + b * g.log(y) + g.lgamma(a + b)[0] - g.lgamma(a)[0] - g.lgamma(b)[0]
        ratio = lower_beta(a, b, x, y)
    return tails_from(ln_kernel, ratio)


def tails_from(ln_kernel: Real, ratio: Real) -> tuple[Tails, Real]:
    # Only mpmath's exponents are unbounded.
    with mp.extraprec(64 + max(0, g.get_exp(ln_kernel))):
        kernel = mp.exp(from_gmpy(ln_kernel))
        tail = kernel * from_gmpy(ratio)
    return (+tail, 1 - tail), +kernel


def beta_tails(a: Real, b: Real, x: Real, one_minus_x: Real = None) -> Tails:
    y = 1 - mpf(x) if one_minus_x is None else one_minus_x
    if x == 0 or y == 0:
        return mpf(y == 0), mpf(x == 0)
    return beta_parts(mpf(a), mpf(b), mpf(x), mpf(y), mp.prec)[0]


def outer_gamma(a: Real, x: Real, is_upper: bool) -> Real:
    """A tail over x^a e^-x / Gamma(a)."""
    if a >= LARGE and abs(x - a) < DEVIATIONS / 2 * g.sqrt(a):
        reach = DEVIATIONS * g.sqrt(a) * (1 if is_upper else -1)
        far = g.exp(a * g.log1p(reach / x) - reach) * outer_gamma(a, x + reach, is_upper)
        return far + abs(integral((a - 1 - x, -1), (x, 1, 0), reach)) / x
    if is_upper:  # DLMF 8.9.2
        return 1 / (x * continued_fraction(lambda k: (k // 2 + (1 - a) * (k % 2)) / x))
    if a < LARGE:  # DLMF 8.11.4
        terms = itertools.accumulate(itertools.count(1), lambda term, k: term * x / (a + k), initial=g.mpfr(1))
        tolerance = g.exp2(-mp.prec - 8)
        return sum(itertools.takewhile(lambda term: term > tolerance, terms)) / a
    # DLMF 8.9.1
    return 1 / (a * continued_fraction(lambda k: (-a - k // 2 if k % 2 else k // 2) * x / ((a + k - 1) * (a + k))))


@functools.lru_cache(100_000)
def gamma_parts(a: Real, x: Real, _precision: int) -> tuple[Tails, Real]:
    """The tails, and their slope in ln(x)."""
    is_upper = x - a > 20
    with guarded(a, x):
        a, x = to_gmpy(a), to_gmpy(x)
        ln_kernel, ratio = a * g.log(x) - x - g.lgamma(a)[0], outer_gamma(a, x, is_upper)
    (tail, rest), kernel = tails_from(ln_kernel, ratio)
    return ((rest, tail) if is_upper else (tail, rest)), kernel


def gamma_tails(a: Real, x: Real) -> Tails:
    if x == 0 or mp.isinf(x):
        return mpf(x != 0), mpf(x == 0)
    return gamma_parts(mpf(a), mpf(x), mp.prec)[0]


def ln_tail(tail: Real, other: Real) -> Real:
    return mp.log(tail) if tail < other else mp.log1p(-other)


ROOTS: dict[tuple[float, ...], Real] = {}
"""Roots by their rounded problems: a start for the neighbours that differences ask for."""


def solve(parts: Callable[[Real], tuple[Tails, Real]], shapes: tuple[Real, ...], p: Real) -> Real:
    """The w at which the lower tail is p, by Newton's method on a log tail. That is concave, so this converges."""
    key, side = (*map(float, shapes), float(p), float(1 - p)), int(p > 0.5)
    w, spread = ROOTS.get(key, mpf(0)), 1 / mp.sqrt(1 + min(shapes))
    while True:
        tails, kernel = parts(w)
        excess = mp.log(tails[side] / (1 - p if side else p))
        step, limit = excess * tails[side] / kernel * (1 if side else -1), max(spread, abs(w))
        w += max(-limit, min(limit, step))
        if max(abs(excess), abs(step)) < mp.sqrt(mp.eps) / 256:
            ROOTS[key] = w
            return w


def beta_quantile(a: Real, b: Real, p: Real) -> tuple[Real, Real]:
    """x and 1 - x."""

    def point(w: Real) -> tuple[Real, Real]:
        odds = (a + 1) / (b + 1) * mp.exp(w)
        return odds / (1 + odds), 1 / (1 + odds)

    a, b = mpf(a), mpf(b)
    return point(solve(lambda w: beta_parts(a, b, *point(w), mp.prec), (a, b), mpf(p)))


def gamma_quantile(a: Real, p: Real) -> Real:
    a = mpf(a)
    return (a + 1) * mp.exp(solve(lambda w: gamma_parts(a, (a + 1) * mp.exp(w), mp.prec), (a,), mpf(p)))
