"""The log gamma function, its first two derivatives, and the log beta function."""

from collections.abc import Iterator

from formulas import lbeta, lgamma
from mpmath import mp
from table import Edge, Real, Region, Table, inf, nan


def trigamma(x: Real) -> Real:
    # mpmath would step a negative argument up one by one, and its tolerance is absolute.
    if x < 0:
        return (mp.pi / mp.sinpi(x)) ** 2 - trigamma(1 - x)
    with mp.extraprec(max(0, mp.mag(x))):
        return mp.psi(1, x)


def digamma(x: Real) -> Real:
    return digamma(1 - x) - mp.pi * mp.cospi(x) / mp.sinpi(x) if x < 0 else mp.digamma(x)


def tables() -> Iterator[Table]:
    regions = [
        Region("below 4", lambda d: {"x": d.even(0.01, 4)}, strict=True),
        Region("everyday", lambda d: {"x": d.even(4, 30)}, strict=True),
        Region("any size", lambda d: {"x": d.spread(d.tiny, d.huge)}, strict=True),
        Region("extreme", lambda d: {"x": d.either(d.spread(d.min, d.tiny), d.spread(d.huge, d.max))}, strict=True),
        Region("switches", lambda d: {"x": d.around(0.5, 3, 4)}, strict=True),
        Region("negative", lambda d: {"x": -d.spread(1e-3, 1e3)}),
        Region("tiny negative", lambda d: {"x": -d.spread(d.tiny, 1e-3)}),
        Region("near poles", lambda d: {"x": d.near(-1, -2, -7)}),
    ]
    not_a_number = Edge(nan, nan, d_x=nan)
    yield Table(
        "lgamma",
        lgamma,
        [*regions, Region("near roots", lambda d: {"x": d.near(1, 2)}, strict=True)],
        [Edge(1, 0), Edge(2, 0), *(Edge(x, inf) for x in (0.0, -0.0, -1, -3, -1e30, inf, -inf)), not_a_number],
    )
    yield Table(
        "digamma",
        digamma,
        [*regions, Region("near root", lambda d: {"x": d.near(1, 1.4616321449683623)}, strict=True)],
        [
            Edge(0.0, -inf, d_x=inf),
            Edge(-0.0, inf),
            Edge(-2, nan),
            Edge(inf, inf, d_x=0),
            Edge(-inf, nan),
            not_a_number,
        ],
    )
    yield Table(
        "trigamma",
        trigamma,
        regions,
        [*(Edge(x, inf) for x in (0.0, -0.0, -1, -400)), Edge(inf, 0, d_x=0), not_a_number],
    )
    yield Table(
        "lbeta",
        lbeta,
        [
            Region("everyday", lambda d: {"a": d.spread(0.1, 50), "b": d.spread(0.1, 50)}),
            Region("any size", lambda d: {"a": d.spread(1e-6, d.big), "b": d.spread(1e-6, d.big)}),
            Region("lopsided", lambda d: {"a": d.spread(1e3, d.huge), "b": d.spread(0.1, 1e4)}),
            Region("extreme", lambda d: {"a": d.spread(d.min, d.max / 4), "b": d.spread(d.min, d.max / 4)}),
            Region("switch", lambda d: {"a": d.around(1), "b": 2.5}),
        ],
        [
            Edge((0, 2), inf),
            Edge((2, 0), inf),
            Edge((inf, 2), -inf),
            Edge((0, inf), nan),
            Edge((-1, 2), nan, d_a=nan, d_b=nan),
            Edge((nan, 2), nan),
            Edge((2, nan), nan),
        ],
    )
