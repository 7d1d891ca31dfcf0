"""The logarithms and exponentials that every formula is built on, and the logistic functions."""

import math
from collections.abc import Iterator

from formulas import expit, log1m_exp, log1p_exp
from mpmath import mp
from table import MINUS_ZERO, PLUS_ZERO, Edge, Region, Table, inf, nan

LN_2 = math.log(2)


def tables() -> Iterator[Table]:
    small = Region("near 0", lambda d: {"x": d.signs() * d.spread(d.tiny, 0.5)}, strict=True)
    everyday = Region("everyday", lambda d: {"x": d.even(-5, 5)}, strict=True)
    any_size = Region("any size", lambda d: {"x": d.even(-d.ln_range, d.ln_range)}, strict=True)
    switches = Region(
        "switches",
        lambda d: {"x": d.around(-40, -LN_2 / 2, LN_2 / 2, d.ln_range, -d.ln_range, d.by_type(709.7, 88.7))},
        strict=True,
    )
    not_a_number = Edge(nan, nan, d_x=nan)

    yield Table(
        "ln",
        lambda x: mp.log(x),
        [
            Region("everyday", lambda d: {"x": d.even(0.1, 10)}, strict=True),
            Region("any size", lambda d: {"x": d.spread(d.min, d.max)}, strict=True),
            Region("near 1", lambda d: {"x": d.near(1)}, strict=True),
            Region("subnormal", lambda d: {"x": d.spread(d.min * d.eps, d.min)}, strict=True),
            Region("switches", lambda d: {"x": d.around(0.5**0.5, 2**0.5)}, strict=True),
        ],
        [Edge(0.0, -inf, d_x=inf), Edge(-0.0, -inf), Edge(1, 0), Edge(inf, inf, d_x=0), Edge(-1, nan), not_a_number],
    )
    yield Table(
        "ln_1p",
        lambda x: mp.log1p(x),
        [
            small,
            Region("everyday", lambda d: {"x": d.even(-0.9, 5)}, strict=True),
            Region("large", lambda d: {"x": d.spread(1, d.max)}, strict=True),
            Region("around 1/epsilon", lambda d: {"x": d.spread(0.25 / d.eps, 16 / d.eps)}, strict=True),
            Region("near -1", lambda d: {"x": d.spread(d.eps, 0.5) - 1}, strict=True),
        ],
        [Edge(0.0, PLUS_ZERO), Edge(-0.0, MINUS_ZERO), Edge(-1, -inf), Edge(-2, nan), Edge(inf, inf), not_a_number],
    )
    yield Table(
        "exp",
        lambda x: mp.exp(x),
        [small, everyday, any_size, switches],
        [Edge(0, 1, d_x=1), Edge(-inf, 0), Edge(-1e4, 0), Edge(1e4, inf), Edge(inf, inf), not_a_number],
    )
    yield Table(
        "exp_m1",
        lambda x: mp.expm1(x),
        [small, everyday, any_size, switches],
        [Edge(0.0, PLUS_ZERO), Edge(-0.0, MINUS_ZERO), Edge(-inf, -1), Edge(1e4, inf), Edge(inf, inf), not_a_number],
    )
    yield Table(
        "log1p_exp",
        log1p_exp,
        [small, everyday, any_size],
        [Edge(0, LN_2, d_x=0.5), Edge(-inf, 0, d_x=0), Edge(inf, inf, d_x=1), Edge(1e30, 1e30, d_x=1), not_a_number],
    )
    yield Table(
        "log1m_exp",
        log1m_exp,
        [
            Region("everyday", lambda d: {"x": d.even(-5, -0.01)}, strict=True),
            Region("any size", lambda d: {"x": -d.spread(d.tiny, d.ln_range)}, strict=True),
            Region("far", lambda d: {"x": d.even(-d.ln_range, -5)}, strict=True),
            Region("switch", lambda d: {"x": d.around(-LN_2)}, strict=True),
        ],
        [Edge(0.0, -inf, d_x=-inf), Edge(-0.0, -inf, d_x=-inf), Edge(-inf, 0, d_x=0), Edge(0.5, nan), not_a_number],
    )
    yield Table(
        "expit",
        expit,
        [small, everyday, any_size],
        [Edge(0, 0.5, d_x=0.25), Edge(-inf, 0, d_x=0), Edge(inf, 1, d_x=0), not_a_number],
    )
