"""Reference functions that several families use."""

from mpmath import mp
from table import Real


def lgamma(x: Real) -> Real:
    return mp.loggamma(x).real


def lbeta(a: Real, b: Real) -> Real:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def log1p_exp(x: Real) -> Real:
    return mp.log1p(mp.exp(x))


def log1m_exp(x: Real) -> Real:
    return mp.log(-mp.expm1(x)) if x > -1 else mp.log1p(-mp.exp(x))


def expit(x: Real) -> Real:
    return 1 / (1 + mp.exp(-x))
