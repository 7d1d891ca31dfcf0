# Written by generate.py from Ogive's catalogue. Do not edit.
"""Special functions, element by element. Arguments broadcast, and outside its domain a function gives NaN."""

from ._arrays import Array, Operand
from ._dispatch import evaluate

__all__ = [
    "betainc",
    "betaincc",
    "betaincinv",
    "betaln",
    "digamma",
    "erf",
    "erfc",
    "erfcx",
    "expit",
    "gammainc",
    "gammaincc",
    "gammaincinv",
    "gammaln",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "lbeta",
    "lchoose",
    "lgamma",
    "log1m_exp",
    "log1p_exp",
    "log_betainc",
    "log_betaincc",
    "log_gammainc",
    "log_gammaincc",
    "log_ndtr",
    "logaddexp",
    "logit",
    "ndtr",
    "ndtri",
    "owens_t",
    "polygamma",
    "psi",
    "softplus",
    "trigamma",
    "xlogy",
    "zeta",
]


def lgamma(x: Operand) -> Array:
    """`ln |Γ(x)|`, which is +inf at the poles."""
    return evaluate({"op": {"name": "lgamma"}}, x)


gammaln = lgamma


def digamma(x: Operand) -> Array:
    """The derivative of `lgamma`."""
    return evaluate({"op": {"name": "digamma"}}, x)


psi = digamma


def trigamma(x: Operand) -> Array:
    """The derivative of `digamma`."""
    return evaluate({"op": {"name": "trigamma"}}, x)


def polygamma(n: Operand, x: Operand) -> Array:
    """The `n`th derivative of `digamma`, for a whole `n >= 0`."""
    return evaluate({"op": {"name": "polygamma"}}, n, x)


def zeta(s: Operand, q: Operand) -> Array:
    """The Hurwitz zeta function: the sum of `(q + k)^-s` over `k >= 0`, for `s > 1`."""
    return evaluate({"op": {"name": "zeta"}}, s, q)


def lbeta(a: Operand, b: Operand) -> Array:
    """`ln B(a, b)`, the logarithm of the beta function, for `a, b >= 0`."""
    return evaluate({"op": {"name": "lbeta"}}, a, b)


betaln = lbeta


def lchoose(n: Operand, k: Operand) -> Array:
    """The logarithm of the binomial coefficient, for real numbers. It is -inf unless `0 <= k <= n`."""
    return evaluate({"op": {"name": "lchoose"}}, n, k)


def log1p_exp(x: Operand) -> Array:
    """`ln(1 + exp(x))`."""
    return evaluate({"op": {"name": "log1p_exp"}}, x)


softplus = log1p_exp


def log1m_exp(x: Operand) -> Array:
    """`ln(1 - exp(x))`, for `x <= 0`."""
    return evaluate({"op": {"name": "log1m_exp"}}, x)


def logaddexp(a: Operand, b: Operand) -> Array:
    """`ln(exp(a) + exp(b))`, without overflow."""
    return evaluate({"op": {"name": "logaddexp"}}, a, b)


def expit(x: Operand) -> Array:
    """`1 / (1 + exp(-x))`."""
    return evaluate({"op": {"name": "expit"}}, x)


def logit(p: Operand) -> Array:
    """`ln(p / (1 - p))`, the inverse of `expit`."""
    return evaluate({"op": {"name": "logit"}}, p)


def xlogy(x: Operand, y: Operand) -> Array:
    """`x ln(y)`, which is 0 where `x` is 0, unless `y` is NaN."""
    return evaluate({"op": {"name": "xlogy"}}, x, y)


def erf(x: Operand) -> Array:
    """The error function."""
    return evaluate({"op": {"name": "erf"}}, x)


def erfc(x: Operand) -> Array:
    """`1 - erf(x)`, right in the tail."""
    return evaluate({"op": {"name": "erfc"}}, x)


def erfcx(x: Operand) -> Array:
    """`exp(x^2) erfc(x)`."""
    return evaluate({"op": {"name": "erfcx"}}, x)


def ndtr(x: Operand) -> Array:
    """The standard normal cdf."""
    return evaluate({"op": {"name": "ndtr"}}, x)


def log_ndtr(x: Operand) -> Array:
    """The logarithm of `ndtr`, right even where that underflows."""
    return evaluate({"op": {"name": "log_ndtr"}}, x)


def ndtri(p: Operand) -> Array:
    """The inverse of `ndtr`."""
    return evaluate({"op": {"name": "ndtri"}}, p)


def owens_t(h: Operand, a: Operand) -> Array:
    """Owen's T function: the integral of `exp(-h^2 (1 + t^2) / 2) / (2 pi (1 + t^2))` over `t` from 0 to `a`."""
    return evaluate({"op": {"name": "owens_t"}}, h, a)


def i0(x: Operand) -> Array:
    """The modified Bessel function of the first kind, of order 0."""
    return evaluate({"op": {"name": "i0"}}, x)


def i1(x: Operand) -> Array:
    """The modified Bessel function of the first kind, of order 1."""
    return evaluate({"op": {"name": "i1"}}, x)


def i0e(x: Operand) -> Array:
    """`exp(-|x|) i0(x)`, which does not overflow."""
    return evaluate({"op": {"name": "i0e"}}, x)


def i1e(x: Operand) -> Array:
    """`exp(-|x|) i1(x)`, which does not overflow."""
    return evaluate({"op": {"name": "i1e"}}, x)


def betainc(a: Operand, b: Operand, x: Operand) -> Array:
    """The regularised incomplete beta function `I_x(a, b)`, for `a, b >= 0` and `x` in `[0, 1]`."""
    return evaluate({"op": {"name": "betainc"}}, a, b, x)


def betaincc(a: Operand, b: Operand, x: Operand) -> Array:
    """`1 - betainc(a, b, x)`, right in the tail."""
    return evaluate({"op": {"name": "betaincc"}}, a, b, x)


def log_betainc(a: Operand, b: Operand, x: Operand) -> Array:
    """The logarithm of `betainc`, right even where that underflows."""
    return evaluate({"op": {"name": "log_betainc"}}, a, b, x)


def log_betaincc(a: Operand, b: Operand, x: Operand) -> Array:
    """The logarithm of `betaincc`, right even where that underflows."""
    return evaluate({"op": {"name": "log_betaincc"}}, a, b, x)


def betaincinv(a: Operand, b: Operand, p: Operand) -> Array:
    """The `x` at which `betainc` is `p`."""
    return evaluate({"op": {"name": "betaincinv"}}, a, b, p)


def gammainc(a: Operand, x: Operand) -> Array:
    """The regularised lower incomplete gamma function `P(a, x)`, for `a, x >= 0`."""
    return evaluate({"op": {"name": "gammainc"}}, a, x)


def gammaincc(a: Operand, x: Operand) -> Array:
    """`1 - gammainc(a, x)`, right in the tail."""
    return evaluate({"op": {"name": "gammaincc"}}, a, x)


def log_gammainc(a: Operand, x: Operand) -> Array:
    """The logarithm of `gammainc`, right even where that underflows."""
    return evaluate({"op": {"name": "log_gammainc"}}, a, x)


def log_gammaincc(a: Operand, x: Operand) -> Array:
    """The logarithm of `gammaincc`, right even where that underflows."""
    return evaluate({"op": {"name": "log_gammaincc"}}, a, x)


def gammaincinv(a: Operand, p: Operand) -> Array:
    """The `x` at which `gammainc` is `p`."""
    return evaluate({"op": {"name": "gammaincinv"}}, a, p)
